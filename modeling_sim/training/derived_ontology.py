"""An ontology for data that comes without one."""

import re
from collections import Counter
from typing import Any

from ..dialogue import Dialogue, Turn
from ..ontology import Ontology
from ..slot import Slot
from ..text import DONTCARE, label_key, split_values
from .invented_values import kind_of
from .labels import all_turns, single_goals
from .phrases import SlotPhrases

_FEWEST_FOR_TEXT = 5  # dialogues that set a slot; fewer cannot show whether its values recur
# A list of these would be out of date at once, or would publish a customer's details.
_NEVER_LISTED = {
    "date": r"\d{4}-\d\d-\d\d",
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "phone": r"[+(0](?:[ ().-]{0,2}\d){7,15}|\d{3}[ .-]\d{3}[ .-]\d{4}",
}


def default_ontology(dialogues: list[Dialogue], base: Ontology | None = None, lists_only: bool = False) -> Ontology:
    """That of the dialogues that have none of their own or, if all have, the first one's."""
    plain = [dialogue for dialogue in dialogues if not dialogue.ontology]
    return derive_ontology(plain, base, lists_only) if plain else dialogues[0].ontology


def derive_ontology(dialogues: list[Dialogue], base: Ontology | None = None, lists_only: bool = False) -> Ontology:
    """The labels of the dialogues. If `base` has all their slots it is extended, and otherwise lends those that it has.

    A slot whose labels mostly occur in one dialogue each, as names do, becomes `text`, and its labels stay out.
    """
    turns = all_turns(dialogues)
    labels: dict[str, list[str]] = {}
    spellings = {label_key(slot): slot for slot in base.slots} if base else {}
    for dialogue in dialogues:
        goals: dict[tuple[str, str], tuple[str, str]] = {}
        for slot, value in (goal for turn in dialogue.turns for goal in _labels(turn)):
            goals.setdefault((label_key(slot), label_key(value)), (slot, value))
        for slot, value in goals.values():
            labels.setdefault(spellings.setdefault(label_key(slot), slot), []).append(value)
    if not labels:
        raise ValueError(f"{turns[0].place}: no turn here or below has a goal in its 'state'")
    several = {label_key(s) for turn in turns for s, value in (turn.state or {}).items() if split_values(value)[1:]}
    content = _inherited(base, labels)
    for slot, values in labels.items():
        known = content["informable"].get(slot)
        if known is None:
            content["informable"][slot] = _derive_slot(slot, values, label_key(slot) in several, lists_only)
        elif base and not base.slots[slot].open and not base.slots[slot].type:
            (known["values"] if isinstance(known, dict) else known).extend(dict.fromkeys(values))
    content["requestable"] = [*content["requestable"], *dict.fromkeys(r for turn in turns for r in turn.requests)]
    tasks = [task for dialogue in dialogues for task in dict.fromkeys(turn.task for turn in dialogue.turns) if task]
    if not _mostly_unique(tasks):  # else the field holds something of the user's own, such as a ticket's number
        content["tasks"] = dict.fromkeys(tasks, "") | content.get("tasks", {})
    return Ontology(content)


def _labels(turn: Turn) -> list[tuple[str, str]]:
    """A slot that was only spoken to in vain is known by `dontcare`, which every slot has."""
    return [*single_goals(turn.state), *single_goals(turn.refused), *((slot, DONTCARE) for slot in turn.unclear or ())]


def _inherited(base: Ontology | None, labels: dict[str, list[str]]) -> dict[str, Any]:
    if base and labels.keys() <= base.slots.keys():
        return base.to_dict()
    shared = [slot for slot in base.slots.values() if slot.name in labels] if base else []
    tasks = {slot.task: base.tasks[slot.task] for slot in shared if slot.task} if base else {}
    return {"informable": {slot.name: slot.definition() for slot in shared}, "requestable": [], "tasks": tasks}


def _derive_slot(name: str, values: list[str], multiple: bool, lists_only: bool) -> Any:
    slot = Slot(name, list(dict.fromkeys(values)), multiple=multiple)
    given = [value for value in values if label_key(value) != DONTCARE]
    if given and not lists_only:
        fitting = (kind for kind, shape in _NEVER_LISTED.items() if all(re.fullmatch(shape, value) for value in given))
        slot.type = next(fitting, None)
        is_personal = kind_of(Slot(name), SlotPhrases()) in ("person", "address") and len(set(given)) == len(given)
        if not slot.type and (is_personal or _mostly_unique(given)):
            slot.type = "time" if all(map(Slot(name, type="time").unlisted, given)) else "text"
    return slot.definition()


def _mostly_unique(values: list[str]) -> bool:
    counts = Counter(map(label_key, values))
    return counts.total() >= _FEWEST_FOR_TEXT and sum(count == 1 for count in counts.values()) > counts.total() / 2
