"""E-mail addresses and phone numbers, which are kept as typed. Their layout is checked, and not whether they exist."""

import re
from collections.abc import Iterator

from .value_grammar import Reading
from .value_words import Words

_EMAIL = re.compile(r"(?<![\w%+])[^\W_][\w.%+'-]{0,63}+@(?:[^\W_][\w-]{0,62}+\.){1,8}[^\W\d_]{2,24}+(?![\w@])")
_MAX_LOCAL_PART, _MAX_DOMAIN = 64, 255

_MAY_HOLD_PHONE = re.compile(r"[0-9][0-9 ().-]{5}")
_PHONE = re.compile(
    r"(?=[+(\d])(?<![\w$£€+])(?<!\d[.,:/])(?<!\w-)(?:"
    r"(?P<american>(?:\+?1[ .-]?)?(?:\(\d{3}\)[ -]?|\d{3}[ .-])\d{3}[ .-]?\d{4})"
    r"|(?P<international>(?:\+ ?\d{1,3}|\(\+\d{1,3}\))[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d{1,14}+(?:[ .-]\d{2,10}+){0,5})"
    r"|(?P<national>(?:\(0\d{1,4}\) ?\d{3,8}+|0\d{1,5}+[ .-]\d{2,8}+)(?:[ .-]\d{2,8}+){0,3})"
    r"|(?P<local>\d{3}[.-]\d{4})"
    r"|\d{2,15}+(?:[ .-]\d{2,8}+){0,4}"
    r")(?!\w|[.,:/-]\d| ?[ap]m\b)"
)
_PHONE_DIGITS = range(7, 16)
_MIN_NATIONAL_DIGITS = 9
_ROUND_RANGE = re.compile(r"\d+0-\d+0")  # "500-1000" is more often a budget


def find_emails(words: Words) -> Iterator[Reading]:
    text, end = words.text, 0
    while (at := text.find("@", end)) >= 0:
        start = max(end, at - _MAX_LOCAL_PART)
        match = _EMAIL.search(text, start, at + _MAX_DOMAIN)
        end = match.end() if match else at + 1
        if match:
            yield Reading(words.covering(*match.span()), [match[0]], True)


def find_phones(words: Words) -> Iterator[Reading]:
    if not _MAY_HOLD_PHONE.search(words.text):
        return
    for match in _PHONE.finditer(words.text):
        digits = sum(map(str.isdigit, match[0]))
        if digits in _PHONE_DIGITS:
            layout = match.lastgroup
            doubtful = _ROUND_RANGE.fullmatch(match[0]) or (layout == "national" and digits < _MIN_NATIONAL_DIGITS)
            yield Reading(words.covering(*match.span()), [match[0]], bool(layout) and not doubtful)
