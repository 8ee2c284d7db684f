"""Splits text into words, and gives names and utterances alike one form for matching."""

import re
import unicodedata
from collections.abc import Iterable

DONTCARE = "dontcare"
# Inside the package a slot's value is one string, even when it has several. No label has this character, since
# reading a label turns it into a blank.
_VALUE_SEPARATOR = "\x1f"

_UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_NUMBER_WORDS = {word: number for number, word in enumerate(["zero", *_UNITS, *_TEENS])}
_NUMBER_WORDS |= {word: 10 * number for number, word in enumerate(_TENS, 2)}

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_UNITS)})\b)?|{'|'.join(_TEENS + _UNITS)})\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
# The lookahead spares almost every word the rest of the pattern.
_SPELT_NUMBER = (
    r"(?=[A-Za-z]++[ -](?i:hundred|thousand|one|two|three|four|five|six|seven|eight|nine))"
    rf"(?i:(?:{_BELOW_1000}|a) thousand\b(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
)
_GROUPED_NUMBER = r"\d{1,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,20})?"
_CLOCK_OR_DECIMAL = r"\d{1,20}(?:[:.]\d{1,20}){1,4}"
_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_LETTER = r"[^\W_\u3040-\u30ff\u3400-\u9fff]"  # scripts written without blanks are read a character at a time
_LETTERS = rf"{_LETTER}{{1,64}}+(?:['’\u0300-\u036f{_INVISIBLE}]{_LETTER}{{0,20}}+){{0,8}}+"
# A hyphen is a blank, except in "-5" and "B-".
_SIGN = r"(?<![\w-])(?<!\d )-(?=\d)|(?:(?<=\b[A-Za-z])|(?<=\b[A-Za-z]{2}))-(?![\w-])"
# The lookahead spares a blank the rest of the pattern.
WORD = re.compile(
    rf"(?! )(?:{_SPELT_NUMBER}|{_GROUPED_NUMBER}|{_CLOCK_OR_DECIMAL}|{_LETTERS}|[^\s_{_INVISIBLE}-]|{_SIGN})"
)

_UNSEEN = re.compile(f"[{_INVISIBLE}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode gives these letters no decomposition into a letter and an accent.
_STROKED_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_DONTCARE_SPELLINGS = {"dontcare", "dont care", "don't care", "don’t care", "do not care", "dont_care"}


def plain_form(word: str) -> str:
    """The form under which a word's vector is looked up: the same for "Don't", "don’t" and "dont"."""
    if not word.isascii():
        visible = _UNSEEN.sub("", word.encode(errors="replace").decode())
        word = unicodedata.normalize("NFKC", visible).replace("’", "'")
    return word.lower().replace("'", "") or word


def matching_form(word: str) -> str:
    """The same for "Café" and "cafe", for "1,500" and "fifteen hundred", and for "09:00" and "9:00"."""
    form = plain_form(word)
    if not form.isascii():
        form = _ACCENTS.sub("", unicodedata.normalize("NFD", form.casefold())).translate(_STROKED_LETTERS) or form
    if form[0].isdigit():
        return re.sub(r"^0(?=\d:)", "", form.replace(",", ""))
    if form in _NUMBER_WORDS or " " in form or "-" in form[1:]:
        return str(_spelt_number(form))
    return form


def matching_words(text: str) -> list[str]:
    return [matching_form(word) for word in WORD.findall(text)]


def plain_words(text: str) -> list[str]:
    return [plain_form(word) for word in WORD.findall(text)]


def label_key(label: str) -> str:
    """Labels that differ only in case or blanks share a key. Unlike in matching, "José" and "Jose" stay apart."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if key.endswith(".0") and key[:-2].removeprefix("-").isdigit():  # a whole number, as spreadsheets write it
        return key[:-2]
    return DONTCARE if key in _DONTCARE_SPELLINGS else key


def join_values(values: Iterable[str]) -> str:
    """Several values as one string, which does not depend on their order."""
    by_key = {label_key(value): value for value in values}
    return _VALUE_SEPARATOR.join(by_key[key] for key in sorted(by_key))


def split_values(value: str) -> list[str]:
    return value.split(_VALUE_SEPARATOR) if value else []


def name_as_words(name: str) -> str:
    """`train_leaveAt` is read as "train leave at"."""
    return re.sub(r"[-_./\s]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower() or name


def _spelt_number(form: str) -> int | str:
    thousands, rest = 0, 0
    for word in re.split("[ -]", form):
        if word == "thousand":
            thousands, rest = 1000 * max(rest, 1), 0
        elif word == "hundred":
            rest = 100 * max(rest, 1)
        elif word in _NUMBER_WORDS:
            rest += _NUMBER_WORDS[word]
        elif word not in ("a", "and"):
            return form  # a ligature or a symbol that Unicode spells with a blank
    return thousands + rest
