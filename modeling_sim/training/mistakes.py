"""Finds the turn at which each mistake begins. One that merely lasts into later turns is not counted again."""

from typing import NamedTuple

from ..dialogue import Dialogue, Turn, read_values
from ..text import label_key, split_values
from ..tracking import Result
from .metrics import Outcomes


class Confusion(NamedTuple):
    kind: str  # "state", "request", "task", "refused" or "unclear"
    slot: str
    gold: str | None
    predicted: str | None


class Mistake(NamedTuple):
    confusion: Confusion
    dialogue: Dialogue
    number: int  # of the turn, from 1
    result: Result

    @property
    def turn(self) -> Turn:
        return self.dialogue.turns[self.number - 1]


def find_mistakes(outcomes: Outcomes) -> list[list[Mistake]]:
    """For each dialogue that has any, its mistakes in order."""
    found, scored = [], set(outcomes.slots)
    states = zip(outcomes.gold, outcomes.predicted, strict=True)
    for dialogue, results in zip(outcomes.dialogues, outcomes.results, strict=True):
        mistakes: list[Mistake] = []
        lasting: list[Confusion] = []
        for number, (turn, result) in enumerate(zip(dialogue.turns, results, strict=True), 1):
            standing = _differences("state", *next(states))
            if turn.task and turn.task != result.get("task"):
                standing.append(Confusion("task", "", turn.task, result.get("task")))
            standing += [confusion for confusion in _refusals(turn, result) if confusion.slot in scored]
            passing = _requests(turn, result) + [c for c in _unclear(turn, result) if c.slot in scored]
            mistakes += [Mistake(c, dialogue, number, result) for c in standing + passing if c not in lasting]
            lasting = standing
        if mistakes:
            found.append(mistakes)
    return found


def _differences(kind: str, gold: dict[str, str], predicted: dict[str, str]) -> list[Confusion]:
    slots = [slot for slot in gold | predicted if gold.get(slot) != predicted.get(slot)]
    return [Confusion(kind, slot, gold.get(slot), predicted.get(slot)) for slot in slots]


def _requests(turn: Turn, result: Result) -> list[Confusion]:
    gold, predicted = ({name: name for name in names} for names in (turn.requests, result["requests"]))
    return [confusion._replace(slot="") for confusion in _differences("request", gold, predicted)]


def _refusals(turn: Turn, result: Result) -> list[Confusion]:
    def keys(value: str | None) -> set[str]:
        return set(map(label_key, split_values(value or "")))

    if turn.refused is None:
        return []
    predicted = {slot: read_values(values, slot) for slot, values in result.get("refused", {}).items()}
    return [c for c in _differences("refused", turn.refused, predicted) if keys(c.gold) != keys(c.predicted)]


def _unclear(turn: Turn, result: Result) -> list[Confusion]:
    """As in the scores, it counts which slots are unclear, and not the words."""
    if turn.unclear is None:
        return []
    predicted = {slot: doubt["text"] for slot, doubt in result.get("unclear", {}).items()}
    return [c for c in _differences("unclear", turn.unclear, predicted) if None in (c.gold, c.predicted)]
