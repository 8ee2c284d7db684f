"""Dates in English, resolved against the present."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from .calendar_days import (
    WEEK,
    coming,
    end_of_month,
    in_month,
    in_week,
    latest,
    months_later,
    on_day,
    on_day_of_month,
    on_month_day,
)
from .quantities import COUNT, count_of
from .value_grammar import Grammar, Phrase, Reading
from .value_words import MONTHS, WEEKDAYS, Words

DATES = Grammar()

_NTH = "(TENS? ORDINAL)"
_DAY = f"({_NTH}|UNDER_32)"
_WEEKDAY = "(<weekday: WEEKDAY> '.'? ','?)"
_YEAR = "('.'? ','? of? <year: YEAR>)?"
_TO = "<to: to|until|and|or|dash|'&'|'-'>?"
_NOT_A_COUNT = "(?! am|pm|oclock|ish|people|adults|guests|nights|day|week|hour|minute|'%')"
_NAMED_MONTH = "<month: !MONTH>"

_STEPS = {"last": -1, "previous": -1, "this": 0, "the": 0, "": 0, "next": 1, "following": 1}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "year": 12}
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_HOLIDAYS = {
    "christmas": (12, 25),
    "christmas eve": (12, 24),
    "boxing": (12, 26),
    "new year": (1, 1),
    "new year eve": (12, 31),
    "nye": (12, 31),
    "valentines": (2, 14),
    "halloween": (10, 31),
}
_ALSO_OTHER_WORDS = {"sat", "sun", "wed", "mon", "may"}
_FRIDAY, _SATURDAY = 4, 5

_MAY_HOLD_NUMERIC_DATE = re.compile(r"[-/.](?<=[0-9].)[0-9]")
_NUMERIC_DATE = re.compile(
    r"(?=\d)(?<![\w$£€+])(?<!\d[.,:/])(?:"
    r"(?<!\w-)(?P<iso_year>[12]\d{3})([-/.])(?P<iso_month>\d\d?)\2(?P<iso_day>\d\d?)(?=T\d|\b)"
    r"|(?P<first>\d\d?)(?:/|(?<!-\d)(?<!-\d\d)(?=[-.]\d\d?[-.]\d\d)[-.])(?P<second>\d\d?)"
    r"(?:[-/.](?P<year>[12]\d{3}|\d\d)(?!/))?\b(?!-\d+\b(?!/))"
    r")(?![./:]\d)",
    re.ASCII,
)
_LAST_YEAR_OF_THIS_CENTURY = 45  # "14/03/46" is in 1946


def _written(days: Iterable[date]) -> list[str]:
    return list(dict.fromkeys(map(date.isoformat, days)))


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year <= _LAST_YEAR_OF_THIS_CENTURY else 1900)


def find_numeric_dates(words: Words, today: date) -> Iterator[Reading]:
    """With a year, the day is first taken to lead the month. Without one, the sooner reading is the likelier."""
    if not _MAY_HOLD_NUMERIC_DATE.search(words.text):
        return
    for match in _NUMERIC_DATE.finditer(words.text):
        sure = True
        if match["iso_year"]:
            days = on_day(*map(int, match.group("iso_year", "iso_month", "iso_day")))
        elif match["year"]:
            first, second, year = map(int, match.group("first", "second", "year"))
            days = on_day(_full_year(year), second, first) + on_day(_full_year(year), first, second)
        else:
            first, second = map(int, match.group("first", "second"))
            orders = sorted(filter(None, [on_month_day(today, second, first), on_month_day(today, first, second)]))
            days = [order[0] for order in orders] + [day for order in orders for day in order[1:]]
            sure = len(match[0]) > len("1/2") and match[0] != "24/7"
        if days:
            yield Reading(words.covering(*match.span()), _written(days), sure)


def _days_in_named_month(phrase: Phrase, group: str) -> list[date]:
    return _in_the_year(phrase, MONTHS[phrase["month"]], phrase.whole(group))


def _in_the_year(phrase: Phrase, month: int, day: int) -> list[date]:
    today = phrase.now.date()
    if phrase["year"]:
        return on_day(phrase.whole("year"), month, day)
    if phrase["step"]:
        return on_day(today.year + _STEPS[phrase["step"]], month, day)
    return on_month_day(today, month, day)


def _is_range(phrase: Phrase) -> bool:
    return bool(phrase["to"]) or (phrase.hyphen_before("end") and phrase["first"] not in ("twenty", "thirty"))


_SHORT_YEAR = "<comma: ','>? <mark: '''|'’'|'/'|UP_TO_24|TWENTY>? <year: SMALL>"
_CENTURIES = {"nineteen": 1900, "twenty": 2000}


@DATES.rule(
    f"the? <day: {_DAY}> (of|'/')? {_NAMED_MONTH} {_SHORT_YEAR}",
    f"{_NAMED_MONTH} the? <day: {_DAY}> {_SHORT_YEAR}",
)
def _date_with_a_short_year(phrase: Phrase) -> list[Reading]:
    """Two digits after a date are more often a time or a count, so something must show that they are a year."""
    mark, year = phrase["mark"], phrase.whole("year")
    has_two_digits = phrase["year"].isdigit() and len(phrase["year"]) == 2
    is_hyphenated = phrase.hyphen_before("month") and phrase.hyphen_before("year")
    is_long_ago = year > _LAST_YEAR_OF_THIS_CENTURY and not phrase["comma"] and phrase.after in ("", ".", ",")
    if mark in _CENTURIES and not phrase["year"].isdigit() and year >= 10:
        year += _CENTURIES[mark]
    elif not has_two_digits or mark.isalnum() or not (mark or is_hyphenated or is_long_ago):
        return []
    return phrase.means(_written(on_day(_full_year(year), MONTHS[phrase["month"]], phrase.whole("day"))))


@DATES.rule(
    f"<start: the? <first: {_DAY}>> {_TO} <end: the? <day: {_DAY}> of? {_NAMED_MONTH} {_YEAR}>",
    f"<start: {_NAMED_MONTH} '.'? the? <first: {_DAY}>> {_TO} <end: the? <day: {_DAY}> (?! of? MONTH) {_YEAR}> "
    + _NOT_A_COUNT,
)
def _range_in_one_month(phrase: Phrase) -> list[Reading]:
    if not _is_range(phrase):
        return []
    month_is_last = phrase.span("month") > phrase.span("day")
    # In "3 March to 7 April" and "4 March and 2 rooms", only one of the numbers belongs to the month.
    if (phrase.before in MONTHS and month_is_last) or (phrase.before[:1].isdigit() and not month_is_last):
        return []
    starts, ends = _days_in_named_month(phrase, "first"), _days_in_named_month(phrase, "day")
    first, last = phrase.whole("first"), phrase.whole("day")
    if month_is_last:
        starts = [start for end in ends for start in in_month(end, -int(first > last), first)]
    else:
        ends = [end for start in starts for end in in_month(start, int(first > last), last)]
    if not (starts and ends):
        return []
    sure = phrase["to"] not in ("and", "or", "&") or phrase.before == "between"
    return phrase.means(_written(starts), sure or not month_is_last, "start") + phrase.means(
        _written(ends), sure or month_is_last, "end"
    )


_WHICH_YEAR = f"(<step: next|this|last> year|{_YEAR})"


@DATES.rule(
    f"{_WEEKDAY}? the? <day: {_DAY}> <of: of>? {_NAMED_MONTH} (?=<more: {_DAY} {_NOT_A_COUNT}>?) {_WHICH_YEAR}",
    f"{_WEEKDAY}? {_NAMED_MONTH} '.'? the? <day: {_DAY}> (?! am|pm|oclock) {_WHICH_YEAR}",
)
def _day_and_month(phrase: Phrase) -> list[Reading]:
    is_bare = phrase["day"].isdigit() and not (phrase["of"] or phrase["weekday"])
    if is_bare and phrase["more"] and phrase.before in ("at", "for"):  # "for 4 March 12"
        return []
    days = _days_in_named_month(phrase, "day")
    if phrase["weekday"]:
        days.sort(key=lambda day: day.weekday() != WEEKDAYS[phrase["weekday"]] or day < phrase.now.date())
    may_be_a_verb = phrase["month"] == "may" and phrase.after in ("be", "have", "not", "come", "need")
    return phrase.means(_written(days), not may_be_a_verb)


@DATES.rule(f"{_WEEKDAY}? the? <day: {_DAY}> of? <step: this|next|last> !month")
def _day_of_a_near_month(phrase: Phrase) -> list[Reading]:
    days = in_month(phrase.now.date(), _STEPS[phrase["step"]], phrase.whole("day"))
    return phrase.means(_written(days), not phrase["day"].isdigit())


@DATES.rule(
    "the? <edge: !(end|start|beginning)> of <step: the|this|next|last>? month",
    "the? <edge: end|start|beginning> of <month: !MONTH>",
    "the? <edge: last> !day of (<step: the|this|next|last> month|<month: MONTH>)",
)
def _edge_of_month(phrase: Phrase) -> list[Reading]:
    today = phrase.now.date()
    is_end = phrase["edge"] in ("end", "last")
    if phrase["month"]:
        months = (MONTHS[phrase["month"]] - today.month) % 12
    else:
        months = _STEPS[phrase["step"]] or int(not is_end and phrase["step"] != "this")
    return phrase.means(_written([end_of_month(today, months)] if is_end else in_month(today, months, 1)))


@DATES.rule(f"(this|next|coming)? <weekday: !WEEKDAY> '.'? ','? (the <day: {_DAY}>|<nth: {_NTH}>)")
def _weekday_and_day(phrase: Phrase) -> list[Reading]:
    today = phrase.now.date()
    days = on_day_of_month(today, phrase.whole("day" if phrase["day"] else "nth"))
    # A weekday that fits only far ahead is more likely a slip.
    days.sort(key=lambda day: day.weekday() != WEEKDAYS[phrase["weekday"]] or not today <= day < today + 14 * WEEK)
    return phrase.means(_written(days))


@DATES.rule(f"<start: the? <first: TENS? !ORDINAL>> {_TO} <end: the? <day: {_NTH}>>")
def _range_of_days(phrase: Phrase) -> list[Reading]:
    first, last = phrase.whole("first"), phrase.whole("day")
    if not _is_range(phrase) or phrase["to"] == "or" or not phrase["first"][0].isdigit():
        return []
    starts = on_day_of_month(phrase.now.date(), first)
    ends = [end for start in starts for end in in_month(start, int(first > last), last)]
    return phrase.means(_written(starts), group="start") + phrase.means(_written(ends), group="end")


def _named_day(phrase: Phrase, word: str) -> date:
    today = phrase.now.date()
    return coming(today, WEEKDAYS[word]) if word in WEEKDAYS else today + timedelta(days=_NAMED_DAYS.get(word, 0))


_SPAN = f"{COUNT} <unit: !(day|week|fortnight|month|year)>"


@DATES.rule(f"<weekday: !WEEKDAY> in {COUNT} week time?")
def _weekday_in_some_weeks(phrase: Phrase) -> list[Reading]:
    day = in_week(phrase.now.date(), count_of(phrase), WEEKDAYS[phrase["weekday"]])
    return phrase.means(_written([day, day + WEEK]))


@DATES.rule(
    f"in? {_SPAN} away? (from|after|on) (this|next)? <origin: now|today|tomorrow|WEEKDAY>",
    f"{_SPAN} <back: ago|back>",
    f"in (about|around|exactly)? {_SPAN} time?",
    f"{_SPAN} time",
    "<count: a> <unit: !(week|fortnight)> <origin: today|tomorrow>",
)
def _counted_from_a_day(phrase: Phrase) -> list[Reading]:
    origin, unit = _named_day(phrase, phrase["origin"]), phrase["unit"]
    count = count_of(phrase) * (-1 if phrase["back"] else 1)
    if unit in _MONTHS_IN:  # unsure, because "in 12 months" is as often the term of a loan
        return phrase.means(_written([months_later(origin, count * _MONTHS_IN[unit])]), sure=False)
    day = origin + timedelta(days=count * _DAYS_IN[unit])
    # "3 days from Friday" is usually a length and a start.
    return phrase.means(_written([day])) if unit != "day" or phrase["origin"] not in WEEKDAYS else []


@DATES.rule("the? day (after !tomorrow)", "the? day <back: before> !yesterday")
def _two_days_away(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written([phrase.now.date() + timedelta(days=-2 if phrase["back"] else 2)]))


@DATES.rule(
    "<weekday: !WEEKDAY> ','? of? <step: this|next|last> week",
    "<step: this|next|last> week ','? on? <weekday: !WEEKDAY>",
    "the? <weekday: !WEEKDAY> <later: after> next",
)
def _weekday_of_a_week(phrase: Phrase) -> list[Reading]:
    weeks = 2 if phrase["later"] else _STEPS[phrase["step"]]
    day = in_week(phrase.now.date(), weeks, WEEKDAYS[phrase["weekday"]])
    return phrase.means(_written([day, day - WEEK, day + WEEK]))


@DATES.rule("(this? <step: next|last|past|previous|following|coming>|<this: this>)? <weekday: !(WEEKDAY|weekend)>")
def _weekday(phrase: Phrase) -> list[Reading]:
    """A bare weekday is the first after today, and "next Friday" is the Friday of next week."""
    today, word, step = phrase.now.date(), phrase["weekday"], phrase["step"]
    weekday = WEEKDAYS.get(word, _SATURDAY)
    soonest = coming(today, weekday)
    if step in ("last", "past", "previous"):
        days = [latest(today, weekday), latest(today, weekday) - WEEK]
    elif step in ("next", "following"):
        days = [in_week(today, 1, weekday), soonest, soonest + WEEK]
    elif word == "weekend" and today.weekday() >= _SATURDAY:
        days = [today, soonest]
    else:
        days = [soonest, soonest + WEEK, soonest - WEEK, soonest + 2 * WEEK]
    if word == "weekend":
        days.insert(1, days[0] + timedelta(days=1))
    is_doubtful = word == "weekend" or word in _ALSO_OTHER_WORDS
    return phrase.means(_written(days), bool(step or phrase["this"]) or not is_doubtful)


@DATES.rule("<name: !(today|tonight|tomorrow|yesterday)>", "!this (morning|afternoon|evening|eve|lunch)")
def _near_day(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written([_named_day(phrase, phrase["name"])]))


@DATES.rule("!last night")
def _last_night(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written([_named_day(phrase, "yesterday")]), phrase.before not in ("the", "our", "my"))


@DATES.rule("the? !end of <step: the|this|next>? week")
def _end_of_week(phrase: Phrase) -> list[Reading]:
    friday = in_week(phrase.now.date(), _STEPS[phrase["step"]], _FRIDAY)
    return phrase.means(_written([friday, friday + timedelta(days=2)]), sure=False)


@DATES.rule("<step: !(next|last)> <unit: week|month>")
def _near_week_or_month(phrase: Phrase) -> list[Reading]:
    today, step = phrase.now.date(), _STEPS[phrase["step"]]
    if phrase["unit"] == "week":
        return phrase.means(_written([today + step * WEEK, in_week(today, step, 0)]), sure=False)
    return phrase.means(_written([months_later(today, step), *in_month(today, step, 1)]), sure=False)


@DATES.rule(
    f"<name: !(christmas|nye|valentines|halloween)> (<eve: eve>|day)? {_YEAR}",
    f"<name: !boxing> day {_YEAR}",
    f"<name: !new year> (<eve: eve>|day) {_YEAR}",
)
def _holiday(phrase: Phrase) -> list[Reading]:
    month, day = _HOLIDAYS.get(f"{phrase['name']} {phrase['eve']}", _HOLIDAYS[phrase["name"]])
    return phrase.means(_written(_in_the_year(phrase, month, day)), sure=False)


@DATES.rule("the? !end of <step: the|this|next>? year")
def _end_of_year(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written(on_day(phrase.now.year + _STEPS[phrase["step"]], 12, 31)))


@DATES.rule(f"(in|from|since|until|by|for|starting) <month: !MONTH> (?! the? {_DAY}) {_YEAR}")
def _month_alone(phrase: Phrase) -> list[Reading]:
    days = _in_the_year(phrase, MONTHS[phrase["month"]], 1)
    days += [end_of_month(day, 0) for day in days]
    return [Reading((phrase.span("month")[0], phrase.span()[1]), _written(days), False)] if days else []


@DATES.rule("<the: the>? <day: TENS? !ORDINAL> (?! of MONTH)", "<the: the> <day: !UNDER_32>")
def _day_alone(phrase: Phrase) -> list[Reading]:
    day = phrase["day"]
    has_digits = day[0].isdigit()
    if not (phrase["the"] or has_digits or " " in day or phrase.before in ("on", "from", "until", "by", "")):
        return []
    if not day.isdigit() and day[-2:] not in ("st", "nd", "rd", "th"):  # "the two"
        return []
    if phrase.before in MONTHS or phrase.after in MONTHS:  # a day that its month lacks
        return []
    names_a_thing = phrase.after in ("floor", "one", "option", "class", "street", "st", "avenue", "ave", "birthday")
    days = on_day_of_month(phrase.now.date(), phrase.whole("day"))
    return phrase.means(_written(days), has_digits and not day.isdigit() and not names_a_thing)


@DATES.rule("right? !(now|asap|immediately)")
def _now(phrase: Phrase) -> list[Reading]:
    return phrase.means(_written([phrase.now.date()]), sure=False)
