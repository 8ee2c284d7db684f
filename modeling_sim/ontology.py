"""The slots and values to track, and where each sits in the model's outputs."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .dialogue import describe, read_label, read_list

DONTCARE = "dontcare"
MAX_VALUES = 200_000
MAX_SLOTS = 1_000
MAX_NAME_CHARACTERS = 500
BLOCK = 32

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS = {str(n): word for n, word in enumerate(f"{_NUMBERS} seventeen eighteen nineteen twenty".split())}
_DONTCARE_SPELLINGS = {"dontcare", "dont care", "don't care", "don’t care", "do not care", "dont_care"}


class Pair(NamedTuple):
    """A goal (`value` None clears the slot), or a request for `slot`."""

    slot: str
    value: str | None
    request: bool = False


def label_key(label: str) -> str:
    """Labels that differ only in case or blanks share a key."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if key.endswith(".0") and key[:-2].removeprefix("-").isdigit():  # a whole number, as spreadsheets write it
        return key[:-2]
    return DONTCARE if key in _DONTCARE_SPELLINGS else key


def name_as_words(name: str) -> str:
    """`train_leaveAt` is read as "train leave at"."""
    return re.sub(r"[-_./\s]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower() or name


class Ontology:
    """An immutable, checked ontology.

    Goals are laid out in a grid of blocks of `BLOCK` cells, no block shared between slots, so that sums over a slot
    need neither a loop nor padding to the largest slot. A slot's cells are: cleared, `dontcare`, then its values.
    """

    def __init__(self, content: Any) -> None:
        if not isinstance(content, Mapping):
            raise ValueError(f"an ontology must be an object, not {describe(content)}")
        _refuse_unknown_keys(content, ("informable", "requestable", "aliases", "slot_aliases"), "an ontology")
        informable = content.get("informable")
        if not isinstance(informable, Mapping):
            raise ValueError("an ontology needs 'informable': an object from each slot to its list of values")
        requestable = read_list(content.get("requestable"), "'requestable'")
        # WoZ's files repeat the requestable slots as a pseudo-slot.
        listed = {
            slot: read_list(values, f"the values of {slot!r}")
            for slot, values in informable.items()
            if not (slot == "request" and values == requestable)
        }
        _check_size(sum(map(len, listed.values())), MAX_VALUES, "values")
        _check_size(max(len(listed), len(requestable)), MAX_SLOTS, "slots")
        if not listed:
            raise ValueError("the ontology has no informable slot")

        self._slots = _spellings(listed, "a slot")
        if len(self._slots) < len(listed):
            keys = [label_key(str(slot)) for slot in listed]
            raise ValueError(f"the slot {max(keys, key=keys.count)!r} is repeated")
        self._requests = _spellings(requestable, "a requestable slot")
        self._values: dict[str, dict[str, str]] = {slot: {DONTCARE: DONTCARE} for slot in self._slots.values()}
        for slot, values in listed.items():
            _spellings(values, f"a value of {slot!r}", self._values[self.slot(read_label(slot, "a slot"))])
        self.informable = {slot: list(values.values())[1:] for slot, values in self._values.items()}
        self.requestable = list(self._requests.values())
        with _within("'aliases'"):
            self.aliases = self._read_aliases(content.get("aliases") or {})
        with _within("'slot_aliases'"):
            self.slot_aliases = self._read_slot_aliases(content.get("slot_aliases") or {})
        self._lay_out()

    @classmethod
    def load(cls, source: Any) -> "Ontology":
        """From a dictionary, the path of a JSON file, or another ontology."""
        if not isinstance(source, str | os.PathLike):
            return cls(ontology_content(source))
        content = ontology_content(source)
        with _within(str(source)):
            return cls(content)

    def to_dict(self) -> dict[str, Any]:
        aliases = {key: getattr(self, key) for key in ("aliases", "slot_aliases") if getattr(self, key)}
        informable = {slot: list(values) for slot, values in self.informable.items()}  # the caller's to edit
        return {"informable": informable, "requestable": list(self.requestable), **deepcopy(aliases)}

    def slot(self, name: str) -> str:
        """The ontology's spelling of a slot; an unknown one is an error that names the nearest."""
        return _look_up(name, self._slots, "an informable slot")

    def request(self, name: str) -> str:
        return _look_up(name, self._requests, "a requestable slot")

    def value(self, slot: str, value: str) -> str:
        return _look_up(value, self._values[slot], f"a value of {slot!r}")

    def find_slot(self, name: str) -> str | None:
        """The ontology's spelling of a slot, or None. Unlike an error's search for the nearest, this is quick."""
        return self._slots.get(label_key(name))

    def find_request(self, name: str) -> str | None:
        return self._requests.get(label_key(name))

    def find_value(self, slot: str, value: str) -> str | None:
        return self._values.get(slot, {}).get(label_key(value))

    def spellings(self, slot: str, value: str) -> list[str]:
        return [value, *self.aliases.get(slot, {}).get(value, ())]

    def with_number_words(self) -> "Ontology":
        """With "two" as an alias of 2, and so on; the same object if that adds nothing."""
        missing = [
            (slot, value)
            for slot, values in self.informable.items()
            for value in values
            if value in _NUMBER_WORDS and _NUMBER_WORDS[value] not in self.spellings(slot, value)
        ]
        aliases = {slot: dict(entry) for slot, entry in self.aliases.items()}
        for slot, value in missing:
            aliases.setdefault(slot, {})[value] = [*self.spellings(slot, value)[1:], _NUMBER_WORDS[value]]
        return Ontology({**self.to_dict(), "aliases": aliases}) if missing else self

    @cached_property
    def ambiguous_values(self) -> set[str]:
        """Values that, said alone, do not tell which slot is meant."""
        values = [value for values in self.informable.values() for value in values]
        owners = Counter(map(label_key, values)) + Counter(("yes", "no", "true", "false"))
        return {value for value in values if owners[label_key(value)] > 1}

    def _read_aliases(self, aliases: Any) -> dict[str, dict[str, list[str]]]:
        if not isinstance(aliases, Mapping) or not all(isinstance(entry, Mapping) for entry in aliases.values()):
            raise ValueError("it must look like {slot: {value: [other names]}}")
        result: dict[str, dict[str, list[str]]] = {}
        for name, entry in aliases.items():
            slot = self.slot(read_label(name, "a slot"))
            for value, others in entry.items():
                names = _spellings(read_list(others, f"the aliases of {value!r}"), f"an alias of {value!r}")
                result.setdefault(slot, {})[self.value(slot, read_label(value, "a value"))] = list(names.values())
        _check_size(sum(len(names) for entry in result.values() for names in entry.values()), MAX_VALUES, "aliases")
        return result

    def _read_slot_aliases(self, aliases: Any) -> dict[str, list[str]]:
        if not isinstance(aliases, Mapping):
            raise ValueError("it must look like {slot: [other names]}")
        result = {}
        for name, others in aliases.items():
            slot = _look_up(read_label(name, "a slot"), self._requests | self._slots, "a slot")
            names = _spellings(read_list(others, f"the aliases of {name!r}"), f"an alias of {name!r}")
            result[slot] = list(names.values())
        _check_size(sum(map(len, result.values())), MAX_VALUES, "aliases of slots")
        return result

    def _lay_out(self) -> None:
        self.cells: dict[tuple[str, str | None], int] = {}
        block_slots: list[int] = []
        for index, (slot, values) in enumerate(self.informable.items()):
            first = len(block_slots) * BLOCK
            self.cells.update({(slot, value): cell for cell, value in enumerate([None, DONTCARE, *values], first)})
            block_slots += [index] * -(-(len(values) + 2) // BLOCK)
        self.block_slots = np.array(block_slots)
        self.goal_cells = np.fromiter(self.cells.values(), np.int64)
        self.goal_of_cell = {cell: goal for goal, cell in self.cells.items()}
        self.pairs = [Pair(*goal) for goal in self.cells] + [Pair(slot, None, True) for slot in self.requestable]

    def empty_belief(self, dialogues: int = 1) -> np.ndarray:
        """[dialogues, blocks, BLOCK], with every slot certainly unset."""
        belief = np.zeros((dialogues, len(self.block_slots) * BLOCK), np.float32)
        belief[:, [self.cells[slot, None] for slot in self.informable]] = 1
        return belief.reshape(dialogues, -1, BLOCK)


def ontology_content(source: Any) -> Any:
    """What an `ontology=` argument holds, unchecked."""
    if not isinstance(source, str | os.PathLike):
        return source.to_dict() if hasattr(source, "to_dict") else source
    try:
        return json.loads(Path(source).read_bytes(), object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise ValueError(f"{source}: not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r} is repeated")
    return dict(pairs)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _refuse_unknown_keys(content: Mapping[str, Any], known: tuple[str, ...], owner: str) -> None:
    for key in content:
        if key not in known:
            meant = get_close_matches(str(key).strip().lower(), known, 1)
            advice = f"did you mean {meant[0]!r}?" if meant else f"it may have {', '.join(map(repr, known))}"
            raise ValueError(f"{owner} has the unknown key {key!r}; {advice}")


def _check_size(size: int, limit: int, things: str) -> None:
    if size > limit:
        raise ValueError(f"the ontology has {size:,} {things}; the limit is {limit:,}")


def _spellings(labels: Iterable[Any], field: str, found: dict[str, str] | None = None) -> dict[str, str]:
    """The first spelling of each label, by key."""
    found = {} if found is None else found
    for label in labels:
        text = read_label(label, field)
        if not 0 < len(text) <= MAX_NAME_CHARACTERS:
            raise ValueError(f"{field} must have 1 to {MAX_NAME_CHARACTERS} characters, not {len(text):,}")
        found.setdefault(label_key(text), text)
    return found


def _look_up(label: str, spellings: dict[str, str], role: str) -> str:
    key = label_key(label)
    if key in spellings:
        return spellings[key]
    nearest = "".join(f"; the nearest is {spellings[near]!r}" for near in get_close_matches(key, spellings, 1, 0))
    raise ValueError(f"{label!r:.80} is not {role} in the ontology{nearest}")
