"""A slot's definition, and the values that its type allows."""

import math
import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from .text import DONTCARE

MAX_NAME_CHARACTERS = 500
NUMERIC_TYPES = ("integer", "number")
PARSED_TYPES = (*NUMERIC_TYPES, "date", "time", "email", "phone")  # their candidates come from parsers
TYPES = ("text", "boolean", *PARSED_TYPES)

_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d{0,30})(\.\d+)?([eE][-+]?\d{1,2})?")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00)?)?")
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?")
_EXPECTED = {"integer": "a whole number", "number": "a number", "date": "a date such as 2027-01-03"}
_EXPECTED |= {"time": "a time such as 18:30"}


@dataclass
class Slot:
    """Inside the package every value is text; a boolean slot lists "true" and "false"."""

    name: str
    values: list[str] = field(default_factory=list)
    type: str | None = None
    open: bool = False  # whether it can hold words that are not listed, as every `text` slot can
    description: str = ""
    examples: list[str] = field(default_factory=list)
    task: str | None = None
    multiple: bool = False
    min: float | None = None
    max: float | None = None

    @property
    def parsed(self) -> bool:
        return self.type in PARSED_TYPES

    def definition(self) -> list[str] | dict[str, Any]:
        """As an ontology file has it."""
        kind = {"type": self.type} if self.type else {"open": self.open}
        more = {"multiple": self.multiple, "description": self.description, "examples": list(self.examples)}
        given: dict[str, Any] = {key: value for key, value in {**kind, **more, "task": self.task}.items() if value}
        given |= {key: bound for key, bound in (("min", self.min), ("max", self.max)) if bound is not None}
        if self.type:
            return given
        return {"values": list(self.values), **given} if given else list(self.values)

    def unlisted(self, value: str) -> str | None:
        """The one spelling in which the slot holds a value that it does not list, or None if it cannot hold it."""
        if not 0 < len(value) <= MAX_NAME_CHARACTERS:
            return None
        if self.type in NUMERIC_TYPES:
            return self._number(value)
        if self.type == "date":
            return _date(value)
        if self.type == "time":
            return f"{int(match[1]):02}:{match[2]}" if (match := _TIME.fullmatch(value)) else None
        return value if self.open or self.parsed else None

    def expected(self) -> str:
        """What `unlisted` accepts, for a message."""
        bounds = (f" {word} {bound}" for word, bound in (("from", self.min), ("up to", self.max)) if bound is not None)
        return _EXPECTED.get(self.type or "", f"text of 1 to {MAX_NAME_CHARACTERS} characters") + "".join(bounds)

    def typed(self, value: str) -> Any:
        """A value as results give it."""
        if value != DONTCARE and self.type == "boolean":
            return value == "true"
        if value != DONTCARE and self.type in NUMERIC_TYPES:
            return int(value) if value.lstrip("-").isdigit() else float(value)
        return value

    def _number(self, value: str) -> str | None:
        if not _NUMBER.fullmatch(value) or not any(map(str.isdigit, value.lower().partition("e")[0])):
            return None
        digits = value.replace(",", "")
        number = int(digits) if digits.lstrip("-+").isdigit() else float(digits)
        is_whole = number == math.floor(number)
        if (self.min is not None and number < self.min) or (self.max is not None and number > self.max):
            return None
        return str(int(number)) if is_whole else repr(number) if self.type == "number" else None


def _date(value: str) -> str | None:
    match = _DATE.fullmatch(value)
    try:
        return date.fromisoformat(match[1]).isoformat() if match else None
    except ValueError:
        return None
