"""The official joint goal accuracy of Schema-Guided Dialogue."""

import re
from collections.abc import Collection
from statistics import fmean

from rapidfuzz.fuzz import token_sort_ratio

from ..dialogue import Dialogue, Turn, read_label
from ..ontology import Ontology
from ..tracking import Result


def official_scores(dialogues: list[Dialogue], results: list[list[Result]], seen: Collection[str]) -> dict[str, float]:
    """Means over frames, a frame being one service in one turn; `seen` are the services of the training schema."""
    frames = [
        (task in seen, frame_score(turn, result, task, dialogue.ontology))
        for dialogue, own in zip(dialogues, results, strict=True)
        for turn, result in zip(dialogue.turns, own, strict=True)
        for task in turn.scored_tasks
    ]
    groups = {"all": (True, False), "seen": (True,), "unseen": (False,)}
    scores = {name: [score for is_seen, score in frames if is_seen in kinds] for name, kinds in groups.items()}
    return {name: fmean(values) for name, values in scores.items() if values}


def frame_score(turn: Turn, result: Result, task: str, ontology: Ontology) -> float:
    """The product over the task's slots: 0 or 1 for a listed value, and the best fuzzy match for text."""
    score, gold = 1.0, turn.state or {}
    for name in {*gold, *result["state"]}:
        slot = ontology.slots.get(name)
        if not (slot.task == task if slot else name.startswith(f"{task}-")):
            continue
        if slot is None or name not in gold or name not in result["state"]:
            return 0.0
        said = read_label(result["state"][name], name)
        spellings = [gold[name], *(value for other, value in turn.also if other == name)]
        score *= max(_likeness(said, right) for right in spellings) if slot.open else said == gold[name]
    return score


def _likeness(one: str, other: str) -> float:
    """As the official script has it: in whole percent, without the letters of Latin-1 or any punctuation."""
    one, other = (re.sub(r"\W", " ", re.sub("[\x80-\xff]", "", text)).lower() for text in (one, other))
    return round(token_sort_ratio(one, other)) / 100
