"""Proposes the numbers, dates, times and contact details of an English text. The model decides what they fill."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from .contacts import find_emails, find_phones
from .dates import DATES, find_numeric_dates
from .quantities import QUANTITIES
from .text import WORD
from .times import TIMES, find_iso_times
from .value_grammar import Reading, take
from .value_words import TAKEN, Words

# Two moments that share no part, and the characters on each side of a value that can bear on its date.
_UNLIKE_MOMENTS = datetime(2001, 2, 6, 3, 7), datetime(2030, 9, 20, 16, 41)
_CONTEXT = 80


class Parsed(NamedTuple):
    start: int  # in characters, covering whole words of text.WORD
    end: int
    type: str
    values: tuple[str, ...]  # canonical text, likeliest first
    sure: bool  # False where the words are often something else, as a bare "4" is seldom a time


def compile_grammars() -> None:
    """Takes some milliseconds, once, which would otherwise slow the first turns to need each rule."""
    for grammar in (DATES, TIMES, QUANTITIES):
        grammar.compile()


def find_values(text: str, types: Collection[str], now: datetime, places: Sequence[re.Match[str]] = ()) -> list[Parsed]:
    """The proposals of these types, in the text's order. Unsure ones may overlap others.

    `places` are the matches of text.WORD, if the caller has them.
    """
    words = Words(text, places or WORD.finditer(text))
    free = bytearray(words.symbols)
    found: list[Parsed] = []

    def propose(kind: str, reading: Reading) -> None:
        if kind in types:
            start, end = words.places[reading.span[0]].start(), words.places[reading.span[1] - 1].end()
            found.append(Parsed(start, end, kind, tuple(reading.values), reading.sure))

    for reading in find_iso_times(words):  # in "2027-01-03T18:30", one word belongs to the date as well
        propose("time", reading)
        take(free, (reading.span[0] + 1, reading.span[1]))
    # Every type is read, wanted or not, because "7pm" is no number even where no slot takes a time.
    for kind, readings in (
        ("email", find_emails(words)),
        ("date", find_numeric_dates(words, now.date())),
        ("phone", find_phones(words)),
        ("date", DATES.read(words, free, now)),
        ("time", TIMES.read(words, free, now)),
    ):
        for reading in readings:
            if TAKEN not in free[slice(*reading.span)]:
                propose(kind, reading)
                if reading.sure:
                    take(free, reading.span)
    if "integer" in types or "number" in types:
        for reading in QUANTITIES.read(words, free, now):
            if whole := [value for value in reading.values if "." not in value]:
                propose("integer", Reading(reading.span, whole, reading.sure))
            propose("number", reading)
    return sorted(found)


def is_relative(text: str, parsed: Parsed) -> bool:
    """Whether the value depends on the present, as those of "3 March" and "in an hour" do."""
    if parsed.type not in ("date", "time"):
        return False
    offset = max(parsed.start - _CONTEXT, 0)
    nearby, span = text[offset : parsed.end + _CONTEXT], (parsed.start - offset, parsed.end - offset)
    earlier, later = (
        [other.values[0] for other in find_values(nearby, [parsed.type], moment) if other[:2] == span]
        for moment in _UNLIKE_MOMENTS
    )
    return earlier != later
