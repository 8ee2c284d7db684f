"""The tracker-output format that the DSTC2 challenge's scorer reads."""

import math
from typing import Any

from ..dialogue import Dialogue
from ..tracking import Result, Tracker


def tracker_output(
    tracker: Tracker, dialogues: list[Dialogue], results: list[list[Result]], dataset: str, seconds: float
) -> dict[str, Any]:
    sessions = []
    beliefs = tracker.beliefs([dialogue.turns for dialogue in dialogues])
    for dialogue, turn_results, turn_beliefs in zip(dialogues, results, beliefs, strict=True):
        turns, pending = [], set[str]()
        for turn, result, belief in zip(dialogue.turns, turn_results, turn_beliefs, strict=True):
            # The challenge counts a request until the system answers it.
            pending = pending - {act.slot for act in turn.system_acts if act.act == "inform"} | set(result["requests"])
            # Rounded down, since the scorer refuses a sum above 1.
            goals = {
                slot: {
                    value: math.floor(p * 1e5 * (1 - 1e-5)) / 1e5 for value, p in values.items() if value is not None
                }
                for slot, values in belief.items()
            }
            requested = dict.fromkeys(sorted(pending), 1.0)
            turns.append({"goal-labels": goals, "method-label": {"none": 1.0}, "requested-slots": requested})
        sessions.append({"session-id": dialogue.id, "turns": turns})
    return {"dataset": dataset, "wall-time": seconds, "sessions": sessions}
