"""Invents typed values, and writes them in the many ways that people do. The parsers read each back as written."""

# ruff: noqa: SIM905

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from random import Random

_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()

_SYLLABLES = "an be car da el fi go han is jo ka li mar no ol pe ra sam to ul vi wen ya zo son ley ton ez".split()
_MAIL_HOSTS = "gmail.com gmail.com outlook.com yahoo.com hotmail.co.uk icloud.com proton.me example.com".split()
_DOMAIN_ENDINGS = ("com", "org", "net", "co.uk", "io", "edu", "de", "com.au")
# "#" is any digit, and "N" one from 2 to 9.
_PHONE_LAYOUTS = (
    "07### ######|07#########|07### ### ###|020 N### ####|01### ######|(01###) ######|+44 7### ######|+447#########|"
    "+44 (0)20 N### ####|N##-N##-####|N##-555-01##|(N##) N##-####|N## N## ####|N##.N##.####|N##N######|555-01##|"
    "N##-####|+1 N## N## ####|+1 (N##) N##-####|1-800-N##-####|04## ### ###|+49 30 N######|+33 6 ## ## ## ##|"
    "+91 9#### #####"
)

Ways = Sequence[tuple[float, str]]  # a weight, which is 0 where the way does not fit the value, and the text


def random_value(type: str, rng: Random, now: datetime, low: float | None = None, high: float | None = None) -> str:
    """A likely value in canonical form. `low` and `high` bound integers and numbers."""
    match type:
        case "integer" | "number":
            return _random_number(rng, low, high, is_whole=type == "integer")
        case "date":
            (reach,) = rng.choices([2, 7, 21, 90, 300], [15, 35, 30, 15, 5])
            return (now.date() + timedelta(days=rng.randint(0, reach))).isoformat()
        case "time":
            hour = rng.randint(7, 21) if rng.random() < 0.93 else rng.randrange(24)
            (minute,) = rng.choices([0, 30, 15, 45, 5 * rng.randrange(12), rng.randrange(60)], [50, 25, 8, 8, 7, 2])
            return f"{hour:02}:{minute:02}"
        case "email":
            return _random_email(rng)
        case "phone":
            digits = {"#": "0123456789", "N": "23456789"}
            return "".join(rng.choice(digits.get(sign, sign)) for sign in rng.choice(_PHONE_LAYOUTS.split("|")))
    raise ValueError(f"no values are invented for the type {type!r}")


def write_value(type: str, value: str, rng: Random, now: datetime, formal: bool) -> str:
    """One way to write a canonical value: an assistant's if `formal`, and otherwise a user's."""
    match type:
        case "integer" | "number":
            ways = _number_ways(value, formal)
        case "date":
            ways = _date_ways(date.fromisoformat(value), now.date(), rng, formal)
        case "time":
            ways = _time_ways(int(value[:2]), int(value[3:]), formal)
        case "email" | "phone":
            return value
        case _:
            raise ValueError(f"no values are written for the type {type!r}")
    weights, texts = zip(*ways, strict=True)
    (text,) = rng.choices(texts, weights)
    return text.lower() if not formal and rng.random() < 0.55 else text


def _random_number(rng: Random, low: float | None, high: float | None, is_whole: bool) -> str:
    if low is None:
        low = 1 if high is None or high > 1 else min(0, high - 10)
    if high is None:
        high = max(low, 0) + rng.choice([5, 5, 9, 9, 30, 200] if is_whole else [20, 100, 500, 2000, 20000])
    if is_whole:
        low, high = -(-low // 1), high // 1
    # Wide ranges are drawn from evenly by order of magnitude, and narrow ones with a lean to the low end.
    width = high - low + 1
    number = low + (width ** rng.uniform(0.3, 1) - 1 if width > 100 else width * rng.random() ** 1.5)
    whole = int(number // 1)
    choices: list[float] = [whole]
    if not is_whole and rng.random() < (0.2 if width > 10 else 0.5):
        choices.insert(0, whole + rng.choice([0.5, 0.5, 0.25, 0.75, 0.99, rng.randrange(100) / 100]))
    elif whole > 20 and rng.random() < 0.8:
        step = 10 ** (len(str(whole)) - 1) // rng.choice([1, 2])
        choices.insert(0, round(whole / step) * step)
    chosen = next((choice for choice in choices if low <= choice <= high), min(number, high) if not is_whole else high)
    # Rounding must not carry a number past a bound, so the last resort is the middle of the range, written in full.
    text = f"{chosen:.6f}".rstrip("0").rstrip(".")
    return text if low <= float(text) <= high else f"{(low + high) / 2:.15f}".rstrip("0").rstrip(".")


def _random_email(rng: Random) -> str:
    first, last, firm = ("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))) for _ in range(3))
    names = [f"{first}.{last}", f"{first}{last}", f"{first[0]}{last}", f"{first}_{last}", f"{first[0]}.{last}", first]
    names += [f"{first}{rng.randrange(100)}", f"{first}.{last}{rng.randint(1960, 2005)}", f"{first}+{firm}", "info"]
    host = rng.choice(_MAIL_HOSTS) if rng.random() < 0.65 else f"{firm}.{rng.choice(_DOMAIN_ENDINGS)}"
    address = f"{rng.choice(names)}@{host}"
    return address.capitalize() if rng.random() < 0.08 else address


def _spelt(number: int, joiner: str = " ") -> str:
    if number < len(_SMALL):
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (joiner + _SMALL[number % 10] if number % 10 else "")
    scale, name = (100, "hundred") if number < 1000 else (1000, "thousand")
    count, rest = divmod(number, scale)
    return f"{_spelt(count)} {name}" + ((" and " if rest < 100 else " ") + _spelt(rest) if rest else "")


def _number_ways(value: str, formal: bool) -> Ways:
    number = float(value)
    digits, _, decimals = value.partition(".")
    whole = abs(int(digits))
    grouped = f"{'-' * (number < 0)}{whole:,}" + (f".{decimals}" if decimals else "")
    if number < 0:
        return [(10, value), (not formal, f"minus {value[1:]}")]
    if decimals:
        half = decimals == "5" and 0 < whole < 13 and not formal
        return [(10, grouped), (10 * (not formal), value), (5 * (len(decimals) == 1), f"{grouped}0")] + (
            [(4, f"{_spelt(whole)} and a half"), (1, f"{whole} and a half")] if half else []
        )
    is_sayable = whole <= 100 or (whole < 100_000 and len(value.rstrip("0")) <= 2)
    words = _spelt(whole) if is_sayable else value
    if formal:
        return [(10, grouped), (4 * (whole <= 10), words)]
    is_thousands = 1000 <= whole < 1_000_000 and whole % 100 == 0
    return [
        (60, value),
        (25 * (whole >= 1000), grouped),
        (35 if whole <= 12 else 5, words),
        (2 * (20 < whole < 100), _spelt(whole % 100, "-")),
        (6 * (whole in (100, 1000)), words.replace("one", "a", 1)),
        (20 * is_thousands, f"{whole / 1000:g}k"),
        (4 * (is_thousands and whole % 1000 == 0), f"{whole // 1000} grand"),
        (20 * (1e6 <= whole < 1e9 and whole % 100_000 == 0), f"{whole / 1e6:g} million"),
        (4 * (whole == 12), "a dozen"),
        (1 * (whole == 6), "half a dozen"),
    ]


def _nth(day: int) -> str:
    return f"{day}{'th' if 11 <= day <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _date_ways(day: date, today: date, rng: Random, formal: bool) -> Ways:
    ahead = (day - today).days
    weeks = (ahead + today.weekday()) // 7
    weekday, month, nth = _WEEKDAYS[day.weekday()], _MONTHS[day.month - 1], _nth(day.day)
    year = "" if 0 <= ahead < 365 and rng.random() < 0.93 else f" {day.year}"
    comma_year = year and f",{year}"
    is_this_week = 1 <= ahead <= 7
    ways: list[tuple[float, str]] = [
        (8, f"{day.day} {month}{year}"),
        (8, f"{month} {day.day}{comma_year}"),
        (8, f"{month} {nth}{comma_year}"),
        (4, f"the {nth} of {month}{year}"),
        (14 if formal else 2, f"{weekday} {day.day} {month}{year}"),
        (10 if formal else 1, f"{weekday}, {month} {day.day}{comma_year}"),
        (2, f"{weekday} {nth} {month}{year}"),
        (1, f"{weekday[:3]}, {month[:3]} {day.day}{comma_year}"),
        (1, f"{weekday[:3]} {day.day} {month[:3]}{year}"),
        (1, day.isoformat()),
        ((20 if formal else 60) * (is_this_week and ahead > 1), weekday),
        (120 * (ahead == 0), "today"),
        (120 * (ahead == 1), "tomorrow"),
        (120 * (ahead == -1), "yesterday"),
    ]
    if formal:
        return ways
    is_next_such_day = 0 <= ahead < 28
    return ways + [
        (5, f"{nth} {month}{year}"),
        (3, f"{nth} of {month}{year}"),
        (1, f"{month} the {nth}{year}"),
        (3, f"{month[:3]} {rng.choice([day.day, nth])}{year}"),
        (3, f"{rng.choice([day.day, nth])} {month[:3]}{year}"),
        (1 * (day.day <= len(_ORDINALS)), f"{month} {_ORDINALS[(day.day - 1) % len(_ORDINALS)]}{year}"),
        (1 * (day.day <= len(_ORDINALS)), f"the {_ORDINALS[(day.day - 1) % len(_ORDINALS)]} of {month}{year}"),
        (2, f"{day.day:02}/{day.month:02}/{day.year}"),
        (1 * (day.day > 12), f"{day.month}/{day.day}/{day.year}"),
        (2 * (day.day > 12 and not year), f"{day.month}/{day.day}"),
        (1 * (day.day > 12 and not year), f"{day.day}/{day.month:02}"),
        (14 * is_next_such_day, f"the {nth}"),
        (4 * is_next_such_day, f"{weekday} the {nth}"),
        (1 * is_next_such_day, f"{weekday} {nth}"),
        (20 * (is_this_week and weeks == 0), f"this {weekday}"),
        (2 * is_this_week, f"this coming {weekday}"),
        (7 * is_this_week, {"Tuesday": "Tues", "Thursday": "Thurs"}.get(weekday, weekday[:3])),
        (25 * (weeks == 1), f"next {weekday}"),
        (6 * (weeks == 1), f"{weekday} next week"),
        (2 * (weeks == 1), f"next week on {weekday}"),
        (2 * (8 <= ahead <= 14), f"a week {rng.choice(['on', 'from'])} {weekday}"),
        (30 * (-7 <= ahead < -1), f"last {weekday}"),
        (15 * (ahead == 1), rng.choice(["tmrw", "tmrw", "tmr", "tomorow"])),
        (25 * (ahead == 2), rng.choice(["the day after tomorrow", "day after tomorrow"])),
        (3 * (2 <= ahead <= 10), f"in {rng.choice([ahead, _spelt(abs(ahead) % 100)])} days"),
        (10 * (-10 <= ahead <= -2), f"{-ahead} days ago"),
        (6 * (ahead == 7), rng.choice(["in a week", "a week from today", "a week today"])),
        (10 * (ahead in (14, 21, 28)), f"in {rng.choice([ahead // 7, _spelt(abs(ahead) // 7 % 100)])} weeks"),
    ]


def _time_ways(hour: int, minute: int, formal: bool) -> Ways:
    dial, meridiem = (hour - 1) % 12 + 1, "am" if hour < 12 else "pm"
    full = f"{dial}:{minute:02}"
    short = full if minute else str(dial)
    ways: list[tuple[float, str]] = [
        (20 if formal else 12, f"{short} {meridiem}"),
        (10 if formal else 40, f"{short}{meridiem}"),
        (15 if formal else 2, f"{full} {meridiem.upper()}"),
        (15 if formal else 2, f"{full} {meridiem}"),
        (2, f"{short} {meridiem[0]}.m."),
        (20 if formal else 10, f"{hour:02}:{minute:02}"),
        (30 * ((hour, minute) == (12, 0)), "noon"),
        (8 * ((hour, minute) == (12, 0)), "midday"),
        (60 * ((hour, minute) == (0, 0)), "midnight"),
    ]
    if formal:
        return ways
    # Without am or pm, only these hours are read as meant.
    is_usual = 8 <= hour <= 19
    part = "in the morning" if hour < 12 else "in the afternoon" if hour < 17 else "in the evening"
    part = "at night" if hour > 21 or hour == 0 else part
    ending = "" if is_usual else f" {part}"
    following = dial % 12 + 1
    return ways + [
        (5, f"{short} {part}"),
        (18 * is_usual, short),
        (5 * bool(minute), f"{dial}.{minute:02}{meridiem}"),
        (3 * bool(minute and is_usual), f"{dial}.{minute:02}"),
        (1 * bool(minute), f"{dial}{minute:02}{meridiem}"),
        (1 * bool(minute), f"{dial} {minute:02} {meridiem}"),
        (0.5, f"{hour:02}{minute:02}"),
        (2 * is_usual, f"{short}ish"),
        (3 * (not minute), f"{dial} o'clock{ending}"),
        (1 * (not minute), f"{_spelt(dial)} o'clock{ending}"),
        (3 * (not minute), f"{_spelt(dial)}{ending}"),
        (1 * (not minute), f"{_spelt(dial)} {meridiem}"),
        (2 * (minute >= 10 and minute % 5 == 0), f"{_spelt(dial)} {_spelt(minute)}{ending}"),
        (4 * (minute == 30), f"half past {_spelt(dial)}{ending}"),
        (3 * (minute == 30), f"half past {dial}{ending}"),
        (2 * (minute == 30), f"half {_spelt(dial)}{ending}"),
        (2 * (minute == 30), f"half {dial}{ending}"),
        (6 * (minute == 15), f"quarter past {_spelt(dial)}{ending}"),
        (6 * (minute == 45 and is_usual), f"quarter to {following}"),
        (4 * (minute in (5, 10, 20, 25)), f"{_spelt(minute)} past {_spelt(dial)}{ending}"),
    ]
