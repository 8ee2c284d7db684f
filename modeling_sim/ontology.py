"""The tasks, slots and values to track."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .dialogue import describe, read_label, read_list
from .schemas import as_ontology_content
from .slot import MAX_NAME_CHARACTERS, NUMERIC_TYPES, TYPES, Slot
from .text import DONTCARE, join_values, label_key, split_values
from .tool_calls import check_tools

MAX_VALUES = 200_000
MAX_SLOTS = 1_000
MAX_DESCRIPTION_CHARACTERS = 2_000

_OPTIONAL_KEYS = ("tasks", "aliases", "slot_aliases", "tools")
_KEYS = ("informable", "requestable", *_OPTIONAL_KEYS)
_SLOT_KEYS = ("values", "type", "open", "description", "examples", "task", "multiple", "min", "max")
_BOOLEAN_SPELLINGS = {"yes": "true", "no": "false"}

type ValueParaphrases = dict[str, dict[str, list[str]]]  # by slot and value


class Pair(NamedTuple):
    """A goal (`value` None clears the slot), or a request for `slot`."""

    slot: str
    value: str | None
    request: bool = False


class Ontology:
    """An immutable, checked ontology. docs/data.md has its format."""

    def __init__(self, content: Any) -> None:
        content = as_ontology_content(content) or content
        if not isinstance(content, Mapping):
            raise ValueError(f"an ontology must be an object, not {describe(content)}")
        refuse_unknown_keys(content, _KEYS, "an ontology")
        informable = content.get("informable")
        if not isinstance(informable, Mapping):
            raise ValueError("an ontology needs 'informable': an object from each slot to its list of values")
        requestable = read_list(content.get("requestable"), "'requestable'")
        # WoZ's files repeat the requestable slots as a pseudo-slot.
        defined = {slot: entry for slot, entry in informable.items() if (slot, entry) != ("request", requestable)}
        lists = (entry.get("values") if isinstance(entry, Mapping) else entry for entry in defined.values())
        _check_size(sum(len(values) for values in lists if isinstance(values, list | tuple)), MAX_VALUES, "values")
        _check_size(max(len(defined), len(requestable)), MAX_SLOTS, "slots")
        if not defined:
            raise ValueError("the ontology has no informable slot")

        self.tasks = _read_tasks(content.get("tasks") or {})
        self._tasks = _spellings(self.tasks, "a task")
        self._slots = _unique_spellings(defined, "slot")
        self._requests = _spellings(requestable, "a requestable slot")
        self._values: dict[str, dict[str, str]] = {}
        entries = zip(self._slots.values(), defined.values(), strict=True)
        self.slots = {name: self._read_slot(name, entry) for name, entry in entries}
        self.informable = {name: slot.values for name, slot in self.slots.items()}
        self.requestable = list(self._requests.values())
        self.spoken_names: dict[str, str] = {}  # lets training read a slot's name in other words
        self.paraphrases: ValueParaphrases | None = None  # lets training read with others than the checkpoint's
        with within("'aliases'"):
            self.aliases = self._read_aliases(content.get("aliases") or {})
        with within("'slot_aliases'"):
            self.slot_aliases = self._read_slot_aliases(content.get("slot_aliases") or {})
        self.tools = check_tools(content.get("tools") or {}, self.tasks, self.slots)

    @classmethod
    def load(cls, source: Any) -> Ontology:
        """From a dictionary, a schema or tools, the path of a JSON file that holds one, or another ontology."""
        if type(source) is cls:
            return source
        content = ontology_content(source)
        if not isinstance(source, str | os.PathLike):
            return cls(content)
        with within(str(source)):
            return cls(content)

    def to_dict(self) -> dict[str, Any]:
        """A copy that is the caller's to edit."""
        optional = {key: getattr(self, key) for key in _OPTIONAL_KEYS if getattr(self, key)}
        informable = {name: slot.definition() for name, slot in self.slots.items()}
        return {"informable": informable, "requestable": list(self.requestable), **deepcopy(optional)}

    def slot(self, name: str) -> str:
        """The ontology's spelling of a slot; an unknown one is an error that names the nearest."""
        return _look_up(name, self._slots, "an informable slot")

    def request(self, name: str) -> str:
        return _look_up(name, self._requests, "a requestable slot")

    def task(self, name: str) -> str:
        return _look_up(name, self._tasks, "a task")

    def value(self, slot: str, value: str) -> str:
        """The listed spelling, a typed value's standard one or, in an open slot, the words as they are."""
        if found := self.find_value(slot, value):
            return found
        definition, values = self.slots[slot], split_values(value) or [""]
        wrong = next((one for one in values if not self.find_value(slot, one)), None)
        if wrong is None:
            cause = f"cannot have {DONTCARE} beside a value" if definition.multiple else 'needs "multiple": true'
            raise ValueError(f"{slot!r} is given {len(values)} values, and {cause}")
        if definition.open or definition.parsed:
            raise ValueError(f"a value of {slot!r} must be {definition.expected()}, not {wrong!r:.80}")
        return _look_up(wrong, self._values[slot], f"a value of {slot!r}")

    def find_slot(self, name: str) -> str | None:
        """The ontology's spelling of a slot, or None. Unlike an error's search for the nearest, this is quick."""
        return self._slots.get(label_key(name))

    def find_request(self, name: str) -> str | None:
        return self._requests.get(label_key(name))

    def find_task(self, name: str) -> str | None:
        return self._tasks.get(label_key(name))

    def find_value(self, slot: str, value: str) -> str | None:
        if slot not in self.slots:
            return None
        definition, values = self.slots[slot], split_values(value)
        if len(values) > 1:
            found = [self.find_value(slot, one) or "" for one in values]
            return join_values(found) if definition.multiple and all(found) and DONTCARE not in found else None
        key = label_key(value)
        if definition.type == "boolean":
            key = _BOOLEAN_SPELLINGS.get(key, key)
        return self._values[slot].get(key) or definition.unlisted(value)

    def listed(self, slot: str, key: str) -> str | None:
        """The listed spelling of the value that has this `label_key`; `dontcare` is listed in every slot."""
        return self._values[slot].get(key)

    def usable(self, paraphrases: ValueParaphrases) -> ValueParaphrases:
        """Those of its own slots, but for any that is itself a value: a list may have grown since they were written."""
        return {
            slot: {
                value: [text for text in texts if not self.listed(slot, label_key(text))]
                for value, texts in by_value.items()
            }
            for slot, by_value in paraphrases.items()
            if slot in self.slots
        }

    def spellings(self, slot: str, value: str) -> list[str]:
        return [value, *self.aliases.get(slot, {}).get(value, ())]

    @cached_property
    def pairs(self) -> list[Pair]:
        """For each slot: cleared, `dontcare` and its listed values. Then the requests."""
        goals = [Pair(slot, value) for slot, values in self.informable.items() for value in (None, DONTCARE, *values)]
        return goals + [Pair(slot, None, True) for slot in self.requestable]

    @cached_property
    def ambiguous_values(self) -> set[str]:
        """Values that, said alone, do not tell which slot is meant."""
        values = [value for values in self.informable.values() for value in values]
        owners = Counter(map(label_key, values)) + Counter(("yes", "no", "true", "false"))
        return {value for value in values if owners[label_key(value)] > 1}

    def _read_slot(self, name: str, entry: Any) -> Slot:
        if not isinstance(entry, Mapping):
            entry = {"values": read_list(entry, f"the values of {name!r}")}
        refuse_unknown_keys(entry, _SLOT_KEYS, f"the slot {name!r}")
        kind, is_open = entry.get("type"), entry.get("open", False)
        with within(f"the slot {name!r}"):
            if (kind is None) == ("values" not in entry):
                raise ValueError("it needs either 'values' or a 'type'")
            if kind is not None and kind not in TYPES:
                raise ValueError(f"the type {kind!r:.60} is not one of {', '.join(TYPES)}")
            if not isinstance(is_open, bool) or (kind and "open" in entry):
                raise ValueError("'open' is true or false, and goes with 'values'")
            multiple = entry.get("multiple", False)
            if not isinstance(multiple, bool) or (multiple and kind == "boolean"):
                raise ValueError("'multiple' is true or false, and does not go with a boolean")
            bounds = _read_bounds(entry)
            task = None if entry.get("task") is None else self.task(read_label(entry["task"], "'task'"))
            examples = list(_spellings(read_list(entry.get("examples"), "'examples'"), "an example").values())
            description = _read_description(entry.get("description"))
        listed = ("true", "false") if kind == "boolean" else read_list(entry.get("values"), f"the values of {name!r}")
        self._values[name] = _spellings(listed, f"a value of {name!r}", {DONTCARE: DONTCARE})
        values = list(self._values[name].values())[1:]
        return Slot(name, values, kind, is_open or kind == "text", description, examples, task, multiple, *bounds)

    def _read_aliases(self, aliases: Any) -> dict[str, dict[str, list[str]]]:
        if not isinstance(aliases, Mapping) or not all(isinstance(entry, Mapping) for entry in aliases.values()):
            raise ValueError("it must look like {slot: {value: [other names]}}")
        result: dict[str, dict[str, list[str]]] = {}
        for name, entry in aliases.items():
            slot = self.slot(read_label(name, "a slot"))
            for value, others in entry.items():
                names = _spellings(read_list(others, f"the aliases of {value!r}"), f"an alias of {value!r}")
                listed = _look_up(read_label(value, "a value"), self._values[slot], f"a value of {slot!r}")
                result.setdefault(slot, {})[listed] = list(names.values())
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


def _read_tasks(tasks: Any) -> dict[str, str]:
    if not isinstance(tasks, Mapping):
        raise ValueError("'tasks' must look like {task: description}")
    _check_size(len(tasks), MAX_SLOTS, "tasks")
    return dict(zip(_unique_spellings(tasks, "task").values(), map(_read_description, tasks.values()), strict=True))


def _read_bounds(entry: Mapping[str, Any]) -> tuple[float | None, float | None]:
    low, high = entry.get("min"), entry.get("max")
    for bound in (bound for bound in (low, high) if bound is not None):
        if entry.get("type") not in NUMERIC_TYPES or type(bound) not in (int, float) or not abs(bound) < math.inf:
            raise ValueError("'min' and 'max' are numbers, and go with the types integer and number")
    if low is not None and high is not None and low > high:
        raise ValueError(f"'min', {low}, is above 'max', {high}")
    return low, high


def _read_description(description: Any) -> str:
    if not (description is None or (isinstance(description, str) and len(description) <= MAX_DESCRIPTION_CHARACTERS)):
        raise ValueError(f"a description is text of at most {MAX_DESCRIPTION_CHARACTERS:,} characters")
    return description or ""


def _unique_spellings(names: Mapping[Any, Any], kind: str) -> dict[str, str]:
    spellings = _spellings(names, f"a {kind}")
    if len(spellings) < len(names):
        keys = Counter(label_key(str(name)) for name in names)
        raise ValueError(f"the {kind} {keys.most_common(1)[0][0]!r} is repeated")
    return spellings


def ontology_content(source: Any) -> Any:
    """What an `ontology=` argument holds, unchecked."""
    if not isinstance(source, str | os.PathLike):
        return as_ontology_content(source) or (source.to_dict() if hasattr(source, "to_dict") else source)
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
def within(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def refuse_unknown_keys(content: Mapping[str, Any], known: tuple[str, ...], owner: str) -> None:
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
    listed = spellings.keys() - {DONTCARE}
    nearest = "".join(f"; the nearest is {spellings[near]!r}" for near in get_close_matches(key, listed, 1, 0))
    raise ValueError(f"{label!r:.80} is not {role} in the ontology{nearest}")
