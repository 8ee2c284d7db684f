"""Dates, times, numbers, booleans and phone numbers as spreadsheets save them. Where one is ambiguous, it says so."""

import re
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal

from dateutil import parser

# A later two-digit year may well be a date of birth in the last century.
_LAST_TWO_DIGIT_YEAR = 2039
# A part that a cell leaves out is taken from the default, and so shows as a difference between two readings.
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 2))
_TIME_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p", "%I%p")
# Spreadsheets save TRUE and FALSE in their own language.
_TRUE = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "prawda", "sant")
_FALSE = ("false", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt")
# Pandas writes 2.0 in a column that has blanks, and a spreadsheet's number formats give 2,0 or 2.00E+00.
_FORMATTED_NUMBER = re.compile(r"-?(\d+[.,]0|\d([.,]\d+)?E\+\d{1,3})", re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER = re.compile(
    r"(?P<whole>[-+]?(\d*|[1-9]\d{0,2}(?P<group>[., '’])(\d{2,3}(?P=group))*\d{3}))"
    r"((?!(?P=group))[.,](?P<fraction>\d+))?(?P<exponent>E[-+]?\d{1,2})?",
    re.IGNORECASE,
)


def read_moment(cell: str) -> datetime:
    """A date, perhaps with a time. A time zone is dropped, as it is from any `now`."""
    advice = "write it as 2027-01-31, or give the cells the format yyyy-mm-dd"
    with suppress(ValueError):
        return datetime.fromisoformat(cell).replace(tzinfo=None)
    if re.fullmatch(r"\d+([.,]\d+)?", cell):
        raise ValueError(f"{cell:.60} is a number, perhaps a spreadsheet's count of days, and not a date; {advice}")
    orders = (False,) if re.match(r"\d{4}", cell) else (False, True)
    try:
        readings = [
            {parser.parse(cell, default=default, ignoretz=True, dayfirst=day_first) for default in _DEFAULT_DATES}
            for day_first in orders
        ]
    except ValueError, ArithmeticError:
        raise ValueError(f"{cell!r:.60} is not a date; {advice}") from None
    if len(readings[0]) > 1:
        raise ValueError(f"{cell!r:.60} lacks its day, month or year; {advice}")
    first, *others = sorted(set().union(*readings))
    if others:
        raise ValueError(f"{cell!r:.60} could be {first:%Y-%m-%d} or {others[0]:%Y-%m-%d}; {advice}")
    if f"{first.year:04}" not in cell and not 2000 <= first.year <= _LAST_TWO_DIGIT_YEAR:
        raise ValueError(f"{cell!r:.60} does not say its century; {advice}")
    return first


def read_date(cell: str) -> str:
    moment = read_moment(cell)
    if moment.time() != time():
        raise ValueError(f"{cell!r:.60} has a time of day; a date slot holds the day alone")
    return moment.date().isoformat()


def read_time(cell: str) -> str:
    compact = re.sub(r"\s|(?<=[apm])\.", "", cell.lower())
    for time_format in _TIME_FORMATS:
        with suppress(ValueError):
            if not (moment := datetime.strptime(compact, time_format)).second:
                return f"{moment:%H:%M}"
    raise ValueError(f"{cell!r:.60} is not a time in hours and minutes; write it as 18:30, or format it as hh:mm")


def read_boolean(cell: str) -> str:
    word = without_number_format(cell).lower()
    if word not in _TRUE + _FALSE:
        raise ValueError(f"{cell!r:.60} is not true or false")
    return "true" if word in _TRUE else "false"


def read_number(cell: str, separator: str, is_whole: bool = False) -> str:
    """The file's `separator` is the only sign of its locale: a spreadsheet that has decimal commas uses semicolons."""
    digits = " ".join(without_number_format(re.sub(r"[$€£¥₹]", "", cell).strip().replace("−", "-")).split())
    if doubtful := _THOUSANDS_OR_DECIMAL.fullmatch(digits):
        # As a whole number, 1.200 can only be 1200, but 2.000 may be 2.
        if doubtful[1] == "," == separator or (is_whole and separator == ";" and not digits.endswith("000")):
            return digits.replace(doubtful[1], "")
        if doubtful[1] == "," or separator == ";" or is_whole:
            readings = f"{re.sub('[.,]', '', digits)} or {float(digits.replace(',', '.')):g}"
            advice = "save it with no thousands separator, and with more or fewer than three decimals"
            raise ValueError(f"{cell!r} could be {readings}; {advice}")
    if not (parts := _NUMBER.fullmatch(digits)) or not re.search(r"\d", parts["whole"] + (parts["fraction"] or "")):
        raise ValueError(f"{cell!r:.60} is not a number")
    whole = parts["whole"].replace(parts["group"] or " ", "")
    exact = format(Decimal(f"{whole}.{parts['fraction'] or 0}{parts['exponent'] or ''}"), "f")
    return exact.rstrip("0").removesuffix(".") if "." in exact else exact


def read_phone(cell: str) -> str:
    if re.fullmatch(r"-\d+", cell):
        raise ValueError(f"{cell:.60} is a phone number that a spreadsheet took for a sum; format the column as text")
    return without_number_format(cell.removeprefix("'"))


def without_number_format(cell: str) -> str:
    """2.0 and 2E+00 are 2. Any other cell is left as it is."""
    if not _FORMATTED_NUMBER.fullmatch(cell):
        return cell
    number = float(cell.replace(",", "."))
    if "e" not in cell.lower():
        return cell[:-2]
    if abs(number) >= 10 ** sum(map(str.isdigit, cell.lower().partition("e")[0])):
        raise ValueError(f"{cell} has lost digits to a spreadsheet's number format; format the column as text")
    return str(number).removesuffix(".0")
