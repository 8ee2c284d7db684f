"""Decides what each column of a CSV file holds, and refuses where that would be a guess."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

IGNORED = "#"
SLOT = "slot:"

_PLAIN_FIELDS = ("now", "refused", "unclear", "candidates")  # they have one name each, which a slot may have too
_CONFIDENCES = ("confidence", "joint confidence")  # beside a tracker's own labels, for whoever corrects them
_NAMES = {
    "id": ("id", "dialogue", "dialogue id", "dialog", "dialog id", "conversation", "conversation id", "dialogue idx"),
    "turn": ("turn", "turn id", "turn idx", "turn index", "turn number"),
    "user": ("user", "user text", "utterance", "user utterance", "transcript"),
    "system": ("system", "system text", "system utterance", "system response"),
    "system_acts": ("system acts", "acts"),
    "asr": ("asr",),
    "state": ("state", "goal"),
    "informs": ("informs",),
    "requests": ("requests", "request", "requested", "requested slots"),
    **{name: (name,) for name in _PLAIN_FIELDS},
    IGNORED: ("note", "notes", "comment", "comments", "remark", "remarks", "annotator", "timestamp", *_CONFIDENCES),
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names}
_NEVER_SLOTS = ("dialogue id", "user", "system", "system acts", "asr", "requests")
_PERHAPS_CONTEXT = ("system", "request", "agent", "assistant", "bot")
_MIN_SAID_SHARE = 1 / 3
_STEM_LETTERS = 5  # "moderately" says "moderate", and "Gdańska" says "Gdańsk"


@dataclass(frozen=True)
class CsvOptions:
    labels: str | None = None  # whether a row has the whole "state", or only its "changes"
    encoding: str | None = None
    slots: Sequence[str] = ()  # the columns that hold slots; the others are then ignored
    known: Mapping[str, Any] = field(default_factory=dict)  # the `informable` of an ontology file
    has_tasks: bool = False

    def is_slot(self, heading: str) -> bool:
        return _as_words(heading) in map(_as_words, self.slots or self.known)

    def definition(self, slot: str) -> Mapping[str, Any]:
        """The slot as an object, which is empty if the ontology lacks it."""
        return self._definitions.get(_as_words(slot), {})

    def lists(self, slot: str, value: str) -> bool:
        return value.strip().lower() in self.definition(slot).get("values", ())

    @cached_property
    def _definitions(self) -> dict[str, Mapping[str, Any]]:
        definitions: dict[str, Mapping[str, Any]] = {}
        for name, entry in self.known.items():
            definition = entry if isinstance(entry, Mapping) else {"values": entry}
            listed = {str(value).lower() for value in definition.get("values", ())}
            definitions[_as_words(name)] = {**definition, "values": listed}
        return definitions


def field_of(heading: str) -> str | None:
    return _FIELDS.get(_as_words(heading))


def can_head_a_column(slot: str) -> bool:
    """Whether a column of this name would be read as the slot, and take no field's place."""
    is_reserved = field_of(slot) not in (None, IGNORED) or _as_words(slot) in ("task", "split")
    return not is_reserved and not re.match(r"[#=+\-@']", slot)


def read_header(header: list[str], rows: list[list[str]], options: CsvOptions, place: str) -> dict[int, str]:
    """What each column holds: a field, IGNORED, or SLOT and a name."""
    header = [heading.strip() for heading in header]
    for slot in options.slots:
        if _as_words(slot) not in map(_as_words, header):
            raise ValueError(f"{place}: --csv-slots names {slot!r}, but the columns are {', '.join(header)}")
    fields: list[str | None] = []
    goals = [number for number, name in enumerate(header) if field_of(name) == "state" and _holds_goals(rows, number)]
    for number, heading in enumerate(header):
        is_field = number in goals or (goals and field_of(heading) in _PLAIN_FIELDS)
        is_slot = options.is_slot(heading) and _as_words(heading) not in _NEVER_SLOTS and not is_field
        fields.append(SLOT + heading if is_slot else field_of(heading))
    if fields.count("id") > 1:  # then a bare "id" numbers the rows
        fields = [IGNORED if heading.lower() == "id" else field for heading, field in zip(header, fields, strict=True)]

    if any(held and held.startswith(SLOT) for held in fields):
        # Beside columns that are known to be slots, a column of goals counts only if it has any, and was not left out.
        for number, held in enumerate(fields):
            if held in ("state", "informs") and (options.slots or not _holds_goals(rows, number)):
                fields[number] = IGNORED
    if "id" not in fields:
        raise ValueError(f"{place}: the dialogue's id has a slot's name; call its column 'dialogue_id'")
    has_goal_column = "state" in fields or "informs" in fields
    # Among columns that are slots, "task" may be one more, unless the ontology has tasks and no such slot.
    if has_goal_column or options.has_tasks:
        fields = [
            "task" if heading.lower() == "task" and not held else held
            for heading, held in zip(header, fields, strict=True)
        ]
    columns = {}
    for number, (heading, held) in enumerate(zip(header, fields, strict=True)):
        if held is None and heading.lower() == "split":
            raise ValueError(f"{place}: splits go in files of their own (train.csv, test.csv), not in a column")
        if held is None and has_goal_column and heading.lower().startswith(_PERHAPS_CONTEXT):
            raise ValueError(f"{place}: the column {heading!r} would be ignored; rename it, or put # before its name")
        if heading or (number == 0 and len(header) > 1):  # pandas leaves its index without a heading
            could_be_slot = heading and not heading.startswith(("#", "Unnamed: ")) and not options.slots
            held = held or (SLOT + heading if could_be_slot else IGNORED)
            columns[number] = IGNORED if has_goal_column and held.startswith(SLOT) else held
    named = [held.lower() for held in columns.values() if held != IGNORED]
    for held in named:
        if named.count(held) > 1:
            raise ValueError(f"{place}: two columns hold {held.removeprefix(SLOT)!r}")
    if not has_goal_column and not any(held.startswith(SLOT) for held in named):
        raise ValueError(f"{place}: no 'state' column, and no column for any slot")
    return columns


def refuse_doubtful_slots(
    columns: dict[int, str], dialogues: list[list[dict]], options: CsvOptions, place: str
) -> None:
    """A column that no ontology or flag vouches for is a slot only if its values are things that people say."""
    slots = [held.removeprefix(SLOT) for held in columns.values() if held.startswith(SLOT)]
    doubtful = [slot for slot in slots if not options.is_slot(slot) and not _is_spoken_of(slot, dialogues)]
    if doubtful:
        likely = " ".join(repr(slot) for slot in slots if slot not in doubtful) or "NAME ..."
        raise ValueError(
            f"{place}: the column(s) {', '.join(map(repr, doubtful))} may not be slots: the dialogues seldom say their "
            f"values. Choose the slots with --csv-slots {likely}, or put # before the name of a column to ignore. "
            "The system's text goes in a column named 'system'"
        )


def values_of(goal: Mapping[str, Any], slot: str) -> list[str]:
    held = goal.get(slot, [])
    return list(map(str, held if isinstance(held, list) else [held]))


def _holds_goals(rows: list[list[str]], column: int) -> bool:
    return any(re.search("[={]", row[column]) for row in rows if column < len(row))


def _is_spoken_of(slot: str, dialogues: list[list[dict]]) -> bool:
    said: list[bool] = []
    for turns in dialogues:
        text, seen = "", {"dontcare"}
        for turn in turns:
            text += f" {turn['system']} {turn['user']} {turn['asr']}".lower()
            for value in sorted(set(values_of(turn["state"], slot)) - seen):
                seen.add(value)
                name = slot if value.lower() in ("yes", "no", "true", "false") else value
                said.append(all(word[:_STEM_LETTERS] in text for word in _as_words(name).split()))
    return sum(said) >= _MIN_SAID_SHARE * len(said)


@lru_cache(maxsize=4096)
def _as_words(heading: str) -> str:
    return " ".join(re.sub(r"[-_]", " ", heading).lower().split())
