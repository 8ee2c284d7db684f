"""Times of day in English."""

import re
from collections.abc import Iterator
from datetime import timedelta

from .quantities import COUNT, count_of, is_in_code
from .value_grammar import Grammar, Phrase, Reading
from .value_words import GLUING_UNITS, Words, add_kind, number_of, symbol

TIMES = Grammar()

_HOUR, _HALF_DAY, _DAY = 60, 12 * 60, 24 * 60
# Of an hour's two readings, the likelier is the one nearer to the middle of the part of the day that is named.
_MIDDLES = {"am": 5.5, "pm": 17.5, "morning": 5.5, "afternoon": 15.5, "evening": 18.5, "night": 22.5, "noon": 12.5}
_MIDDLES |= {"tonight": 21.5, "breakfast": 8.5, "brunch": 11.5, "lunch": 13.5, "dinner": 18.5, "midnight": 0.5}
_MIDDLE_OF_WAKING_HOURS = 13.5  # 8 to 11 are in the morning, and 12 to 7 after noon
add_kind("MEAL", ["breakfast", "brunch", "dinner"])
_HINTS = bytes(map(symbol, ["MEAL", "lunch", "morning", "afternoon", "evening", "night", "tonight"]))
_IS_HINT = bytes(byte in _HINTS for byte in range(256))
_HINT_REACH = 40  # words

_ISO_TIME = re.compile(r"T(?<=-\d\dT)((?:[01]\d|2[0-3]):[0-5]\d)(?::\d\d)?", re.ASCII)
_CLOCK = "(UP_TO_24 ((':'|'.'|hour|oh|o)? UNDER_60)?|CLOCK|DOTTED|DIGITS|YEAR)"
_KEYED_CLOCK = "(?=!(UP_TO_24|CLOCK|DOTTED|DIGITS|YEAR))" + _CLOCK
_MERIDIEM = "(am|pm|(a|p) '.' m '.'?|p m?)"
_PART = "((in the|at|this)? <part: morning|afternoon|evening|night|noon|midnight>)"
_ENDING = f"<oclock: oclock|o clock>? <ish: ish>? <meridiem: {_MERIDIEM}>? {_PART}?"
_LEADS_TO_A_TIME = {"at", "@", "by", "until", "around", "about", "before", "after"}
_SIGNS_OF_AN_AMOUNT = {"$", "£", "€", "-", "x", "#"}
_UNITS = GLUING_UNITS | {"day", "week", "month", "year", "minute", "night", "%", "$", "£", "€", "k", "grand", "million"}
_UNITS |= {"adult", "child", "children", "person", "room", "rooms", "ticket", "tickets", "friends", "hundred", "dozen"}


def _clock(text: str) -> tuple[int, int] | None:
    """The hour and minute of "7", "7:30", "0730", "seven thirty" or "seven oh five"."""
    if text.isdigit():
        hour, minute = divmod(int(text), 100) if len(text) > 2 else (int(text), 0)
        return (hour, minute) if hour <= 24 and minute < _HOUR else None
    words = text.replace(":", " ").replace(".", " ").split()
    first, *rest = (word for word in words if word not in ("hour", "oh", "o"))
    minutes = rest[:1] if first.isdigit() else rest
    hour, minute = int(number_of(first)), int(sum(map(number_of, minutes)))
    if minutes and minute < 10 and len(minutes[0]) != 2 and words[1] not in ("oh", "o"):  # "4 2" and "four two"
        return None
    return (hour, minute) if hour <= 24 and minute < _HOUR else None


def _implied_middle(phrase: Phrase) -> float:
    words, start = phrase.words, phrase.match.start()
    offset = max(start - _HINT_REACH, 0)
    is_hint = words.symbols[offset : start + _HINT_REACH].translate(_IS_HINT)
    if 1 not in is_hint:
        return _MIDDLE_OF_WAKING_HOURS
    places = [offset + place for place, flag in enumerate(is_hint) if flag]
    # A greeting and a length of stay say nothing of the time.
    places = [place for place in places if words.form(place - 1) not in ("good", "a", "per", "one", "1")]
    places = [place for place in places if place or words.form(1) not in (",", "!")]
    if not places:
        return _MIDDLE_OF_WAKING_HOURS
    return _MIDDLES[words.forms[min(places, key=lambda place: abs(place - start))]]


def _said_middle(phrase: Phrase) -> float | None:
    if meridiem := phrase["meridiem"]:
        return _MIDDLES[meridiem[0] + "m"]
    return _MIDDLES.get(phrase["part"])


def _nearest_first(minutes: int, middle: float) -> list[int]:
    morning = minutes % _HALF_DAY
    is_morning = not 6 < abs(morning // _HOUR - middle) < 18
    return [morning, morning + _HALF_DAY] if is_morning else [morning + _HALF_DAY, morning]


def _written(*times: int) -> list[str]:
    return [f"{minutes % _DAY // _HOUR:02}:{minutes % _HOUR:02}" for minutes in times]


def _readings(phrase: Phrase, clock: str, shift: int = 0, has_ending: bool = True) -> list[str]:
    parts = _clock(clock)
    if parts is None:
        return []
    minutes = parts[0] * _HOUR + parts[1]
    middle = _said_middle(phrase) if has_ending else None
    if not 1 <= parts[0] <= 12 or (clock[0] == "0" and middle is None):
        return _written(minutes + shift)
    if middle is not None:
        return _written(_nearest_first(minutes, middle)[0] + shift)
    return _written(*_nearest_first(minutes + shift, _implied_middle(phrase)))


def find_iso_times(words: Words) -> Iterator[Reading]:
    if ":" in words.text:
        for match in _ISO_TIME.finditer(words.text):
            yield Reading(words.covering(*match.span()), [match[1]], True)


_LENGTH = f"({COUNT} <unit: !(hour|minute)> (<half: and a half>|and? <minutes: UNDER_60> minute)?)"
_PART_OF_HOUR = "(<fraction: half|a? quarter of> a? !hour)"


@TIMES.rule(
    f"in (about|around)? a? {_PART_OF_HOUR}",
    f"{_PART_OF_HOUR} (from now|<back: ago>)",
    f"in (about|around)? {_LENGTH} time?",
    f"{_LENGTH} (from now|<back: ago>)",
)
def _counted_from_now(phrase: Phrase) -> list[Reading]:
    if phrase["fraction"]:
        minutes = _HOUR // (2 if phrase["fraction"] == "half" else 4)
    else:
        minutes = count_of(phrase, _HOUR if phrase["unit"] == "hour" else 1) + _HOUR // 2 * bool(phrase["half"])
        minutes += phrase.whole("minutes")
    then = phrase.now + timedelta(minutes=-minutes if phrase["back"] else minutes)
    return phrase.means(_written(then.hour * _HOUR + then.minute))


_NAMED_HOURS = {"noon": "12", "midnight": "0"}
_HOUR_NAME = "<hour: UP_TO_24|noon|midnight>"


@TIMES.rule(
    f"(a? <name: quarter|half>|<count: UNDER_32> <unit: minute>?) <way: !(past|after|to|until|before)> {_HOUR_NAME} "
    + _ENDING,
    f"<name: !half> {_HOUR_NAME} (?! hour|day|minute) {_ENDING}",
    shares=True,
)
def _minutes_from_an_hour(phrase: Phrase) -> list[Reading]:
    """Where "5 to 7" may be a range, its ends are proposed too."""
    way = phrase["way"]
    minutes = {"quarter": 15, "half": 30}.get(phrase["name"]) or phrase.whole("count")
    sure = bool(phrase["name"] or phrase["unit"]) or way == "past"
    if not sure:
        if minutes % 5 or not minutes or way == "until" or (phrase.before == "between"):
            return []
        sure = way == "to" and phrase.before in ("at", "by")
    shift = -minutes if way in ("to", "until", "before") else minutes
    if phrase["hour"] == "noon":
        return phrase.means(_written(_HALF_DAY + shift), sure)
    return phrase.means(_readings(phrase, _NAMED_HOURS.get(phrase["hour"], phrase["hour"]), shift), sure)


_RANGE_END = "<end: UP_TO_24|CLOCK|DOTTED>"


@TIMES.rule(
    f"<start: UP_TO_24|CLOCK|DOTTED> <to: to|until|and|or|dash>? {_RANGE_END} "
    f"(?=!(am|pm|a|p|in)) (<meridiem: {_MERIDIEM}>|{_PART})"
)
def _start_of_range(phrase: Phrase) -> list[Reading]:
    """In "between 11 and 2pm", the start is the last 11 o'clock before the end."""
    start, ends = _clock(phrase["start"]), _readings(phrase, phrase["end"])
    if not (start and ends and (phrase["to"] or phrase.hyphen_before("end"))) or not 1 <= start[0] <= 12:
        return []
    end = int(ends[0][:2]) * _HOUR + int(ends[0][3:])
    minutes = end - (end - start[0] * _HOUR - start[1]) % _HALF_DAY
    values = _written(minutes, minutes + _HALF_DAY)
    if phrase["to"] == "or" or (phrase["to"] == "to" and end - minutes > 9 * _HOUR):  # "move it from 8 to 7pm"
        values = _readings(phrase, phrase["start"])
    sure = phrase.before in ("between", "from") or not phrase["to"] or not phrase["start"].isalnum()
    return phrase.means(values, sure, "start")


def _is_sure(phrase: Phrase, clock: str) -> bool:
    if phrase["meridiem"] or phrase["oclock"] or ":" in clock:
        return phrase["meridiem"] != "p"  # "50p" is money
    if clock.isdigit() and len(clock) == len("0930") and clock[0] == "0":
        return phrase.before in _LEADS_TO_A_TIME
    if (" " in phrase["ending"] and phrase["part"]) or phrase["part"] in _NAMED_HOURS:
        return phrase.before != "for"  # "a table for 4 in the evening"
    return phrase.before == "at" and ("." in clock or " " in clock)


def _counts_something(phrase: Phrase) -> bool:
    return phrase.after in _UNITS or (phrase.after == "hour" and len(phrase["clock"]) != len("1400"))


@TIMES.rule(f"<clock: {_KEYED_CLOCK}> <ending: {_ENDING}>")
def _clock_time(phrase: Phrase) -> list[Reading]:
    clock, (start, end) = phrase["clock"], phrase.span("clock")
    if phrase.before in _SIGNS_OF_AN_AMOUNT or is_in_code(phrase, "clock"):
        return []
    if end - start == 1 and not phrase["ending"] and ":" not in clock and _counts_something(phrase):
        return []
    if end - start > 1:
        # "2-10", "for 2. 10 is fine" and "4 ten" are two numbers.
        gaps = "".join(map(phrase.words.gap_before, range(start + 1, end)))
        is_in_digits = clock[0].isdigit()
        if is_in_digits != clock[-1].isdigit() or ("." in clock and gaps) or (is_in_digits and "-" in gaps):
            clock = ""
        is_party_and_hour = phrase.before == "for" and phrase["meridiem"] and clock[-3:] in (" 10", " 11", " 12")
        if is_party_and_hour or not (clock and _clock(clock)):
            values = _readings(phrase, phrase.words.forms[start], has_ending=False)
            return [Reading((start, start + 1), values, False)] if values else []
    if phrase["ending"] == "night" and clock in ("1", "one"):
        return []
    return phrase.means(_readings(phrase, clock), _is_sure(phrase, clock))


@TIMES.rule("<name: !(noon|midnight)>")
def _named_time(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written(_HALF_DAY if phrase["name"] == "noon" else 0))


@TIMES.rule("right? !(now|asap|immediately)")
def _now(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written(phrase.now.hour * _HOUR + phrase.now.minute), sure=False)
