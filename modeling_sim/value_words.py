"""Reads a text as one byte a word, so that the grammar of typed values is matched by tiny, fast patterns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from .text import matching_form, plain_form


def _numbered(groups: str, start: int) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups.split(), start) for word in group.split("/")}


WEEKDAYS = _numbered(
    "monday/mon tuesday/tue/tues wednesday/wed/weds/wensday thursday/thu/thur/thurs friday/fri saturday/sat sunday/sun",
    start=0,
)
MONTHS = _numbered(
    "january/jan february/feb/febuary march/mar april/apr may june/jun july/jul august/aug september/sep/sept "
    "october/oct november/nov december/dec",
    start=1,
)
ORDINALS = {"thirtieth": 30} | _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    start=1,
)
_SPELT = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
# Each group is read as its first word.
_SPELLINGS = (
    "a/an tomorrow/tomorrows/tmrw/tmr/tmw/tmrow/tomoz/tomo/tomorow/tommorow/tommorrow/2moro/2morrow next/nxt "
    "today/todays/2day/tdy tonight/tonights/tonite/2nite yesterday/yesterdays/yday day/days week/weeks/wk/wks "
    "fortnight/fortnights month/months/mth/mths year/years/yr/yrs hour/hours/hr/hrs/h minute/minutes/min/mins "
    "until/till/til/untill/through/thru noon/midday christmas/xmas eve/eves morning/mornings evening/evenings "
    "afternoon/afternoons/arvo dinner/supper lunch/lunchtime million/millions/mil/mn/mln billion/bn x/× dash/–/—"
)
_USUAL_SPELLING = {word: group.split("/")[0] for group in _SPELLINGS.split() for word in group.split("/")}
_USUAL_SPELLING |= {f"{word}s": word for word in WEEKDAYS if word.endswith("day")}

_DIGIT_ORDINAL = re.compile(r"\d{1,2}(?:st|nd|rd|th)", re.ASCII)
# These are one word to text.WORD and two to the grammar, as in "7pm", "5kg", "x2" and "may25".
_GLUED = re.compile(r"(\d+(?:st|nd|rd|th)?+)([a-z]+)|([a-z]+)(\d+(?:st|nd|rd|th)?)", re.ASCII)
_FRENCH_CLOCK = re.compile(r"\d\d?h\d\d", re.ASCII)
_GLUED_UNITS = (
    "x p g kg kgs kilo kilos lb lbs oz l ml cl mg km mi miles cm mm ft mb gb tb kw kwh w v cc mph sqm sqft pc pcs "
    "pax pp ppl people persons adults kids guests nights bed beds br yo mo sec secs star stars c f "
    "usd gbp eur euro euros dollars pounds quid bucks"
)
GLUING_UNITS = frozenset(_GLUED_UNITS.split())
_GLUES_BEFORE = frozenset(["x", "at", "for", "usd", "gbp", "eur", "rs", *MONTHS])
_MAX_DIGITS = 15
_SHAPES = re.compile(
    r"(?P<YEAR>(?:19|20)\d\d)|(?P<DIGITS>\d{3,4})|(?P<CLOCK>[012]?\d:[0-5]\d(?::[0-5]\d)?)"
    rf"|(?P<DOTTED>[012]?\d\.[0-5]\d)|(?P<FIGURE>\d{{1,3}}(?:,\d{{3}}){{1,4}}(?:\.\d+)?|\d{{1,{_MAX_DIGITS}}}(?:\.\d+)?)",
    re.ASCII,
)
_SMALL_KINDS = ((24, "UP_TO_24"), (31, "UP_TO_31"), (59, "UP_TO_59"), (99, "UP_TO_99"))

OTHER = 0
TAKEN = 1
_symbols: dict[str, int] = {}
_unused_symbols = iter(range(TAKEN + 1, 256))


def symbol(name: str) -> int:
    """The byte for a word of the grammar, or for a kind of word, which is named in capitals."""
    if name not in _symbols:
        _symbols[name] = next(_unused_symbols)
    return _symbols[name]


def add_kind(kind: str, words: Iterable[str]) -> None:
    _symbols.update(dict.fromkeys(words, symbol(kind)))


def _kind_of_whole(number: int) -> str:
    return next((kind for limit, kind in _SMALL_KINDS if number <= limit), "FIGURE")


_SMALL = {word: int(matching_form(word)) for word in _SPELT.split()}
_SMALL |= {digits: number for number in range(100) for digits in (str(number), f"{number:02}")}
for _word, _number in _SMALL.items():
    add_kind(_kind_of_whole(_number), [_word])
add_kind("TWENTY", ["twenty"])
add_kind("THIRTY", ["thirty"])
add_kind("WEEKDAY", WEEKDAYS)
add_kind("MONTH", MONTHS)
add_kind("ORDINAL", ORDINALS)


def number_of(word: str) -> float:
    """The value of any word of a numeric kind, such as "07", "1,250.5", "twenty-one", "3rd" or "third"."""
    if word in _SMALL:
        return _SMALL[word]
    if word in ORDINALS:
        return ORDINALS[word]
    return float(word[:-2] if _DIGIT_ORDINAL.fullmatch(word) else matching_form(word))


def _symbol_by_shape(word: str) -> int:
    if word in _symbols:
        return _symbols[word]
    if shape := _SHAPES.fullmatch(word):
        return symbol(shape.lastgroup or "")
    if _DIGIT_ORDINAL.fullmatch(word):
        return symbol("ORDINAL")
    if (" " in word or "-" in word) and word.isascii() and (digits := matching_form(word)).isdigit():
        return symbol(_kind_of_whole(int(digits)))
    return OTHER


def _pieces(word: str) -> list[str]:
    word = plain_form(word)
    if word.isalpha() or word.isdigit():
        return [_USUAL_SPELLING.get(word, word)]
    if _FRENCH_CLOCK.fullmatch(word):
        return [word.replace("h", ":")]
    if word not in _USUAL_SPELLING and (glued := _GLUED.fullmatch(word)):
        digits, suffix, prefix, later_digits = glued.groups()
        if prefix in _GLUES_BEFORE:
            return [prefix, later_digits]
        suffix = _USUAL_SPELLING.get(suffix, suffix)
        if suffix in GLUING_UNITS or (suffix in _symbols and suffix != "a"):  # "12a" is a seat or a house
            return [digits, suffix]
    return [_USUAL_SPELLING.get(word, word)]


class Words:
    """A text's words in lower case and usual spelling, each with its symbol and its place."""

    def __init__(self, text: str, places: Iterable[re.Match[str]]) -> None:
        self.text = text
        self.places: list[re.Match[str]] = []
        self.forms: list[str] = []
        symbols = bytearray()
        for place in places:
            word = place[0].lower()
            word = _USUAL_SPELLING.get(word, word)
            known = _symbols.get(word, OTHER)
            if known or word.isalpha() or len(word) == 1:
                self.places.append(place)
                self.forms.append(word)
                symbols.append(known)
                continue
            for piece in _pieces(word):
                self.places.append(place)
                self.forms.append(piece)
                symbols.append(_symbol_by_shape(piece))
        self.symbols = bytes(symbols)

    def form(self, index: int) -> str:
        return self.forms[index] if 0 <= index < len(self.forms) else ""

    def gap_before(self, index: int) -> str:
        """What stands between two words. A hyphen is found here, since it is no word."""
        if not 0 < index < len(self.places):
            return " "
        return self.text[self.places[index - 1].end() : self.places[index].start()]

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The range of the words that these characters touch."""
        return bisect_right(self.places, start, key=re.Match.end), bisect_left(self.places, end, key=re.Match.start)
