"""Numbers in English: figures, words, lengths of time and head counts."""

import re

from .value_grammar import Grammar, Phrase, Reading, symbols_of
from .value_words import add_kind, number_of

QUANTITIES = Grammar()

# How many of a unit, for the rules of dates and times as well.
COUNT = "<count: (a? couple of?|a? few|a|NUMBER (and a half)?)>"
_VAGUE_COUNTS = {"a": 1, "couple": 2, "few": 3}

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "grand": 1e3, "million": 1e6, "m": 1e6}
_SCALES |= {"billion": 1e9}
_SMALLER_UNITS = {"week": 7, "fortnight": 14, "hour": 60, "year": 12}
_NAMED_NUMBERS = {"once": 1, "twice": 2, "single": 1, "couple": 2, "pair": 2, "both": 2, "few": 3, "half": 0.5}
_NAMED_NUMBERS |= {"none": 0, "nil": 0, "nobody": 0, "fiver": 5, "tenner": 10}
_COMPANIONS = (
    "wife husband partner girlfriend boyfriend gf bf fiance fiancee spouse friend mate colleague coworker boss son "
    "daughter mum mom mother dad father brother sister cousin aunt uncle grandma grandad granddad grandson "
    "granddaughter niece nephew child kid baby toddler infant teenager boy girl"
)
_COUNTED_THINGS = (
    "adult person guest passenger traveller traveler room suite ticket seat bag suitcase bottle box case pack "
    "packet glass cup slice portion piece copy bed bedroom kilo pound litre liter pint mile dog cat car bike"
)
add_kind("COMPANION", _COMPANIONS.split())
add_kind("THING", _COUNTED_THINGS.split())
_MAX_DECIMALS = 9
_CODE_BEFORE = re.compile(r"(?:[A-Z]|\d[A-Za-z]+|[A-Za-z]\d+)-\Z")
_CODE_AFTER = re.compile(r"(?:-\d{1,20})?-(?:[A-Z]{1,3}\b|[A-Za-z]{1,8}\d)")
_DECIMAL_COMMA = re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+),\d\d(?!\d|,\d)", re.ASCII)
_GROUPED_BY_BLANKS = re.compile(r"[1-9]\d{0,2}(?:(?:[\u00a0\u202f\u2009]\d{3})+|(?: \d{3})? 000)", re.ASCII)
_CODE_REACH = 12  # characters


def count_of(phrase: Phrase, unit: int = 1) -> int:
    """The value of the group `COUNT`, in whole `unit`s."""
    start, end = phrase.span("count")
    words = phrase.words.forms[start:end]
    vague = [_VAGUE_COUNTS[word] for word in words if word in _VAGUE_COUNTS]
    if words[0] in _VAGUE_COUNTS:
        return vague[-1] * unit
    return round((number_of(words[0]) + 0.5 * (words[-1] == "half")) * unit)


def written_number(number: float) -> str:
    return str(int(number)) if number == int(number) else f"{number:.{_decimals(number)}f}".rstrip("0").rstrip(".")


def _decimals(number: float) -> int:
    """As many as a float holds beside the whole part, so that 1.1 times 1,000 is 1100."""
    return max(1, min(_MAX_DECIMALS, 15 - len(str(int(abs(number))))))


def _means(phrase: Phrase, number: float, sure: bool = True) -> list[Reading]:
    return phrase.means([written_number(number)], sure)


_OTHERS = "((my|our|a|the)? SMALL THING? (COMPANION|friends|others|kids|children|colleagues|people|more)?"
_OTHERS += "|(my|our|a|the)? (COMPANION|parents))"
_SINGLE_HEADS = frozenset(_COMPANIONS.split())
_SMALL_NUMBERS = symbols_of("SMALL")
_AND = "(and|plus|'&'|'+'|with|',' and?)"


@QUANTITIES.rule(
    f"!(me|myself) {_AND} {_OTHERS} ({_AND} {_OTHERS})? ({_AND} {_OTHERS})?",
    f"(my|a) !(COMPANION|parents) ({_AND} {_OTHERS})? (and|'&') (i|me|myself) ({_AND} {_OTHERS})?",
    "with (my|a) !(COMPANION|parents)",
    shares=True,
)
def _head_count(phrase: Phrase) -> list[Reading]:
    start, end = phrase.span()
    heads, is_counted = 1, False
    for word, kind in zip(phrase.words.forms[start:end], phrase.words.symbols[start:end], strict=True):
        if word in _SINGLE_HEADS or word == "parents":
            heads += 0 if is_counted else 1 + (word == "parents")
        elif word in ("and", "plus", "&", "+", "with", ","):
            is_counted = False
        elif kind in _SMALL_NUMBERS:
            heads, is_counted = heads + int(number_of(word)), True
    return _means(phrase, heads, sure=False)


@QUANTITIES.rule("(just|only) for? !(me|myself)", "!(myself|alone|solo)", "(on|by) my !own", "for !me (?! and)")
def _alone(phrase: Phrase) -> list[Reading]:
    return _means(phrase, 1, sure=False)


@QUANTITIES.rule(
    "<half: half> a? <unit: !(hour|year)>",
    "<quarter: a? !quarter> of a <unit: hour>",
    f"{COUNT} <unit: !(week|fortnight|hour|year)> (<more: and a half>|and? <minutes: UNDER_60> minute)? (?! old)",
    shares=True,
)
def _length_in_smaller_units(phrase: Phrase) -> list[Reading]:
    """A slot may count nights where the user speaks of weeks, or minutes where they speak of hours."""
    unit = _SMALLER_UNITS[phrase["unit"]]
    if not phrase["count"]:
        return _means(phrase, unit / (2 if phrase["half"] else 4), sure=False)
    length = count_of(phrase, unit) + unit // 2 * bool(phrase["more"]) + phrase.whole("minutes")
    return _means(phrase, length, sure=False)


@QUANTITIES.rule("(<count: SMALL>|a) (hour|day|week|month|year|THING) and a !half")
def _units_and_a_half(phrase: Phrase) -> list[Reading]:
    return _means(phrase, (phrase.whole("count") or 1) + 0.5)


@QUANTITIES.rule("<whole: SMALL>? <above: UP_TO_24> !'/' <below: UP_TO_24>", shares=True)
def _fraction(phrase: Phrase) -> list[Reading]:
    above, below = phrase.whole("above"), phrase.whole("below")
    return _means(phrase, phrase.whole("whole") + above / below, False) if 0 < above < below else []


_SCALE = "!(dozen|hundred|thousand|k|grand|million|m|billion)"


@QUANTITIES.rule(f"(<half: half a?>|{COUNT})? <scale: {_SCALE}> (and? <rest: SMALL|FIGURE>)?")
def _scaled(phrase: Phrase) -> list[Reading]:
    word = phrase["scale"]
    scale = int(_SCALES[word])
    if word in ("k", "m", "grand") and not (phrase["half"] or phrase["count"]):
        return []
    number = scale / 2 if phrase["half"] else count_of(phrase, scale) if phrase["count"] else scale
    start, end = phrase.span()
    if phrase["rest"][:1].isalpha() and word in ("hundred", "thousand", "million"):
        number += number_of(phrase["rest"])
    else:
        end = phrase.span("scale")[1]
    values = [written_number(number)]
    if word == "m" and phrase["count"][:1].isdigit():  # metres or minutes
        values.append(written_number(number / scale))
    return [Reading((start, end), values, word != "m" and phrase["count"] != "a")]


@QUANTITIES.rule("<whole: NUMBER> !(pounds|dollars|euros|quid) and? <cents: SMALL> (cents|pence|p|(?= '.'|','|'?')|$)")
def _money_with_cents(phrase: Phrase) -> list[Reading]:
    return _means(phrase, phrase.whole("whole") + phrase.whole("cents") / 100)


@QUANTITIES.rule("NUMBER !',' SMALL")
def _decimal_comma(phrase: Phrase) -> list[Reading]:
    """As in "12,50" and "1.500,50", but not in a list such as "10,12,14"."""
    start, text = phrase.words.places[phrase.match.start()].start(), phrase.words.text
    if text[start - 1 : start] == "," or not (written := _DECIMAL_COMMA.match(text, start)):
        return []
    return _means(phrase, float(written[0].replace(".", "").replace(",", ".")))


@QUANTITIES.rule("(SMALL|DIGITS) !DIGITS DIGITS?")
def _grouped_by_blanks(phrase: Phrase) -> list[Reading]:
    """A plain blank may part two numbers, as in "2 500 ml bottles", but not before a zero."""
    places = phrase.words.places
    written = phrase.words.text[places[phrase.match.start()].start() : places[phrase.match.end() - 1].end()]
    return _means(phrase, int("".join(written.split()))) if _GROUPED_BY_BLANKS.fullmatch(written) else []


@QUANTITIES.rule("!'.' <decimals: SMALL>")
def _decimal_without_zero(phrase: Phrase) -> list[Reading]:
    start, gap_before = phrase.match.start(), phrase.words.gap_before
    is_decimal = phrase["decimals"].isdigit() and gap_before(start) and not gap_before(start + 1)
    return _means(phrase, float(f"0.{phrase['decimals']}")) if is_decimal else []


@QUANTITIES.rule("<whole: NUMBER> !point <decimals: UP_TO_24 UP_TO_24? UP_TO_24?|SMALL>")
def _spelt_decimal(phrase: Phrase) -> list[Reading]:
    start, end = phrase.span("decimals")
    decimals = "".join(str(int(number_of(word))) for word in phrase.words.forms[start:end])
    return _means(phrase, float(f"{phrase.whole('whole')}.{decimals}"))


def is_in_code(phrase: Phrase, group: str) -> bool:
    text, place = phrase.words.text, phrase.words.places[phrase.match.start(group)]
    start, end = place.span()
    if text[start - 1 : start] != "-" and text[end : end + 1] != "-":
        return False
    return bool(_CODE_BEFORE.search(text[max(start - _CODE_REACH, 0) : start]) or _CODE_AFTER.match(text, end))


@QUANTITIES.rule("<minus: '-'|minus|negative>? <number: !NUMBER> <half: and a half|'½'>?")
def _plain(phrase: Phrase) -> list[Reading]:
    word = phrase["number"]
    is_padded = word[0] == "0" and word.isdigit() and len(word) > len("07")
    if is_padded or is_in_code(phrase, "number"):
        return []
    number = number_of(word) + 0.5 * bool(phrase["half"])
    return _means(phrase, -number if phrase["minus"] else number, word != "one")


@QUANTITIES.rule("a? <name: !(once|twice|single|couple|pair|both|few|half|none|nil|nobody|fiver|tenner)> (of us)?")
def _named(phrase: Phrase) -> list[Reading]:
    return _means(phrase, _NAMED_NUMBERS[phrase["name"]], sure=False)


@QUANTITIES.rule(
    "<one: !a> (?= .? .? (THING|COMPANION|night|day|week|month|year|hour|minute))",
    "<one: (my|our) !COMPANION>",
)
def _one_of_a_thing(phrase: Phrase) -> list[Reading]:
    return _means(phrase, 1, sure=False)


@QUANTITIES.rule("!(no|without) (?= any? (kids|children|adults|guests|pets|bags|luggage|THING|COMPANION))")
def _none_of_a_thing(phrase: Phrase) -> list[Reading]:
    return _means(phrase, 0, sure=False)
