"""Rules for typed values: patterns over words, each with a function that reads what it matched.

A pattern is a regular expression whose atoms are words, kinds of word (in capitals) and quoted signs. `<name: ...>`
is a named group. A rule is tried only on a text that holds a word of the atom or group marked with `!`. No pattern
repeats without bound, so the time is linear in the text.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from .value_words import TAKEN, Words, number_of, symbol


class Reading(NamedTuple):
    span: tuple[int, int]  # in words
    values: Sequence[str]
    sure: bool


class Phrase:
    """The words that a rule matched."""

    def __init__(self, words: Words, match: re.Match[bytes], now: datetime) -> None:
        self.words, self.match, self.now = words, match, now
        self.span, self._groups = match.span, match.re.groupindex

    def __getitem__(self, group: str) -> str:
        """A group's words, or nothing where the pattern or the text has no such group."""
        if group not in self._groups:
            return ""
        start, end = self.span(group)
        return " ".join(self.words.forms[start:end]) if start < end else ""

    def whole(self, group: str) -> int:
        """The sum of a group's numbers, as in "twenty first"."""
        start, end = self.span(group)
        return int(sum(map(number_of, self.words.forms[start:end])))

    @property
    def before(self) -> str:
        return self.words.form(self.match.start() - 1)

    @property
    def after(self) -> str:
        return self.words.form(self.match.end())

    def hyphen_before(self, group: str) -> bool:
        return "-" in self.words.gap_before(self.match.start(group))

    def means(self, values: Sequence[str], sure: bool = True, group: str | int = 0) -> list[Reading]:
        return [Reading(self.span(group), values, sure)] if values else []


Reader = Callable[[Phrase], list[Reading]]

_SHORTHANDS = {
    "TENS": "(TWENTY|THIRTY)",
    "UNDER_32": "(UP_TO_24|UP_TO_31|TWENTY|THIRTY)",
    "UNDER_60": "(UP_TO_24|UP_TO_31|TWENTY|THIRTY|UP_TO_59)",
    "SMALL": "(UP_TO_24|UP_TO_31|TWENTY|THIRTY|UP_TO_59|UP_TO_99)",
    "NUMBER": "(TWENTY|THIRTY|UP_TO_24|UP_TO_31|UP_TO_59|UP_TO_99|DIGITS|YEAR|DOTTED|FIGURE)",
}
_SHORTHAND = re.compile("|".join(_SHORTHANDS))
_KEY = re.compile(r"(?<!\?)!(\([^()]*\)|\w+|'.')")
_ATOM = re.compile(r"<\w+:|'(.)'|(\w+)")
_PART = re.compile(r"<(\w+):|\(\?[!=]|'(.)'|(\w+)|\S")
_PUNCTUATION = {"(": "(?:", ">": ")", "!": ""}


def _expanded(pattern: str) -> str:
    return _SHORTHAND.sub(lambda name: _SHORTHANDS[name[0]], pattern)


def symbols_of(pattern: str) -> set[int]:
    return {symbol(sign or word) for sign, word in set(_ATOM.findall(_expanded(pattern))) if sign or word}


def _translated(part: re.Match[str]) -> str:
    group, sign, word = part.groups()
    if group:
        return f"(?P<{group}>"
    return f"\\x{symbol(sign or word):02x}" if sign or word else _PUNCTUATION.get(part[0], part[0])


class _Rule:
    def __init__(self, pattern: str, read: Reader, shares: bool) -> None:
        self.read, self.shares = read, shares
        pattern = _expanded(pattern)
        (key,) = _KEY.findall(pattern)
        self.keys = symbols_of(key)
        self.source = pattern
        symbols_of(pattern)  # a word needs its symbol before any text is read

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile("".join(map(_translated, _PART.finditer(self.source))).encode(), re.DOTALL)


def take(symbols: bytearray, span: tuple[int, int]) -> None:
    """Hides words from every later rule."""
    symbols[span[0] : span[1]] = [TAKEN] * (span[1] - span[0])


class Grammar:
    """The rules of one type. An earlier rule takes its words from later ones, so longer phrases come first."""

    def __init__(self) -> None:
        self._rules: list[_Rule] = []
        self._rules_by_key: dict[int, list[int]] = {}

    def rule(self, *patterns: str, shares: bool = False) -> Callable[[Reader], Reader]:
        """A rule that `shares` leaves the words of its unsure readings to later rules."""

        def register(read: Reader) -> Reader:
            for pattern in patterns:
                rule = _Rule(pattern, read, shares)
                for key in rule.keys:
                    self._rules_by_key.setdefault(key, []).append(len(self._rules))
                self._rules.append(rule)
            return read

        return register

    def compile(self) -> list[re.Pattern[bytes]]:
        """The rules' patterns, which are otherwise compiled one by one, as texts need them."""
        return [rule.pattern for rule in self._rules]

    @cached_property
    def _other_symbols(self) -> bytes:
        return bytes(byte for byte in range(256) if byte not in self._rules_by_key)

    def read(self, words: Words, free: bytearray, now: datetime) -> Iterator[Reading]:
        """The readings of the words that are still `free` when the first is asked for."""
        keys = free.translate(None, self._other_symbols)
        if not keys:
            return
        symbols = free.copy()
        for index in sorted(set().union(*map(self._rules_by_key.__getitem__, keys))):
            rule = self._rules[index]
            match = rule.pattern.search(symbols)
            while match:
                try:
                    readings = rule.read(Phrase(words, match, now))
                except OverflowError:  # a day beyond the calendar's ends is no value
                    readings = []
                for reading in readings:
                    if reading.sure or not rule.shares:
                        take(symbols, reading.span)
                yield from readings
                match = rule.pattern.search(symbols, readings[-1].span[1] if readings else match.start() + 1)
