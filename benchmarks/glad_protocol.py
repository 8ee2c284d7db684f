"""WoZ as GLAD (Zhong et al., 2018) scores it, which the SIM paper follows.

It is only for comparing with published figures: its ontology is made of the labels of all splits, test included.
"""

import json
import statistics
from pathlib import Path
from typing import Any

_SPELLINGS = {"center": "centre", "areas": "area"}


def glad_ontology(woz: Path) -> dict[str, Any]:
    values: dict[str, set[str]] = {}
    for split in ("train", "validate", "test"):
        for slot, value in (label for turn in _turns(woz, split) for label in turn["turn_label"]):
            values.setdefault(_spelt(slot), set()).add(_spelt(value))
    requestable = sorted(values.pop("request"))
    informable = {slot: sorted(own - {"dontcare"}) for slot, own in values.items() if slot}
    return {"informable": informable, "requestable": requestable}


def glad_joint_goal(woz: Path, predictions: list[dict[str, Any]]) -> float:
    """On the test split, against each turn's `belief_state`; our own score accumulates the turn labels instead."""
    results = (result for dialogue in predictions for result in dialogue["turns"])
    right = []
    for turn, result in zip(_turns(woz, "test"), results, strict=True):
        goals = (goal for entry in turn["belief_state"] if entry["act"] != "request" for goal in entry["slots"])
        right.append({(_spelt(slot), _spelt(value)) for slot, value in goals} == set(result["state"].items()))
    return statistics.mean(right)


def _turns(woz: Path, split: str) -> list[dict[str, Any]]:
    dialogues = json.loads((woz / f"woz_{split}_en.json").read_text(encoding="utf-8"))
    return [turn for dialogue in dialogues for turn in dialogue["dialogue"]]


def _spelt(label: str) -> str:
    return _SPELLINGS.get(label.strip(), label.strip())
