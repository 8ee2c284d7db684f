"""The page's ontology editor: the text that it starts with, the place of an error, and what an edit changed."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from convert.json_files import parse_json

from ..dialogue import describe, printable
from ..ontology import Ontology, Slot
from ..text import DONTCARE

_QUOTED_CHARACTERS = 30  # on each side of an error
_NAMED_DIFFERENCES = 8
_OFFERED_VALUES = 50  # a value of a longer list is typed, not chosen


class OntologyError(ValueError):
    """`place` has the line, the column, and the text on either side of it."""

    def __init__(self, cause: str, text: str, position: int) -> None:
        line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
        super().__init__(f"line {line}, column {column}: {cause}")
        # A missing comma is noticed only where the next line starts, so the quote reaches back over line breaks.
        before = re.sub(r"\s+", " ", text[:position])
        before = f"…{before[-_QUOTED_CHARACTERS:]}" if len(before) > _QUOTED_CHARACTERS else before
        after = text[position : position + _QUOTED_CHARACTERS].partition("\n")[0]
        self.place = {"line": line, "column": column, "before": printable(before), "after": printable(after)}


@lru_cache(maxsize=4)  # every request brings the ontology again
def read_text(text: str) -> Ontology:
    try:
        content = parse_json(text)
        if not isinstance(content, dict | list):  # least of all a path: the page must not choose which file is read
            raise ValueError(f"an ontology must be an object, not {describe(content)}")
        return Ontology.load(content)
    except json.JSONDecodeError as error:
        raise OntologyError(f"not valid JSON: {error.msg}", text, error.pos) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except ValueError as error:
        # The ontology's errors quote the key under which the fault lies before anything else.
        named = re.search("'([^']+)'", str(error))
        if named and (key := re.search(rf'"{re.escape(named[1])}"\s*:', text)):
            raise OntologyError(str(error), text, key.start()) from None
        raise


def as_text(content: dict[str, Any]) -> str:
    """JSON with a line for each slot."""

    def on_one_line(key: str, value: Any) -> str:
        return json.dumps({key: value}, ensure_ascii=False)[1:-1]

    sections = []
    for key, section in content.items():
        if isinstance(section, dict):
            entries = ",\n".join(f"    {on_one_line(name, entry)}" for name, entry in section.items())
            sections.append(f'  "{key}": {{\n{entries}\n  }}')
        else:
            sections.append(f"  {on_one_line(key, section)}")
    return "{\n" + ",\n".join(sections) + "\n}\n"


def differences(before: Ontology, after: Ontology) -> str:
    """Such as "Added slot date. Removed food value thai."; a slot's values go without saying when it comes or goes."""
    shared = [slot for slot in after.slots if slot in before.slots]
    old, new = _parts(before, shared), _parts(after, shared)
    groups = {
        "Added": [name for name in new if name not in old],
        "Removed": [name for name in old if name not in new],
        "Changed": [name for name in new if name in old and new[name] != old[name]],
    }
    sentences = []
    for verb, names in groups.items():
        more = f" and {len(names) - _NAMED_DIFFERENCES:,} more" if len(names) > _NAMED_DIFFERENCES else ""
        if names:
            sentences.append(f"{verb} {', '.join(names[:_NAMED_DIFFERENCES])}{more}.")
    return printable(" ".join(sentences)) or "Nothing was added or removed."


def form_fields(ontology: Ontology) -> dict[str, Any]:
    """What the form for correcting a turn offers."""
    slots = [_form_field(slot) for slot in ontology.slots.values()]
    return {"slots": slots, "tasks": list(ontology.tasks), "requestable": ontology.requestable}


def _form_field(slot: Slot) -> dict[str, Any]:
    return {
        "name": slot.name,
        "label": printable(slot.name),
        "values": [*slot.values[:_OFFERED_VALUES], DONTCARE],
        "closed": 0 < len(slot.values) <= _OFFERED_VALUES and not slot.open,
        "multiple": slot.multiple,
        "format": slot.expected() if slot.parsed else "",
    }


def _parts(ontology: Ontology, detailed: list[str]) -> dict[str, Any]:
    """Everything that an edit can add or remove, by name, with its settings."""
    parts: dict[str, Any] = {f"task {name}": description for name, description in ontology.tasks.items()}
    parts |= {f"slot {name}": replace(slot, values=[]) for name, slot in ontology.slots.items()}
    names = [f"{slot} value {value}" for slot in detailed for value in ontology.slots[slot].values]
    names += [f"request {name}" for name in ontology.requestable]
    for aliases in (*ontology.aliases.values(), ontology.slot_aliases):
        names += [f"alias {alias} of {name}" for name, others in aliases.items() for alias in others]
    return parts | dict.fromkeys(names)
