"""The days that an incomplete date may mean, likeliest first. Weeks start on Monday."""

from datetime import MAXYEAR, MINYEAR, date, timedelta

WEEK = timedelta(days=7)
_LONGEST_WAIT_FOR_LEAP_DAY = 8


def on_day(year: int, month: int, day: int) -> list[date]:
    """That day, or none where the calendar lacks it."""
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def on_month_day(today: date, month: int, day: int) -> list[date]:
    """The next such day from today on, then that of the year before and of the year after."""
    for year in range(today.year, today.year + _LONGEST_WAIT_FOR_LEAP_DAY + 1):
        days = on_day(year, month, day)
        if days and days[0] >= today:
            return days + on_day(year - 1, month, day) + on_day(year + 1, month, day)
    return []


def _month_after(today: date, months: int) -> tuple[int, int]:
    year, month = divmod(12 * today.year + today.month - 1 + months, 12)
    if not MINYEAR <= year <= MAXYEAR:
        raise OverflowError(f"year {year} is out of range")
    return year, month + 1


def in_month(today: date, months: int, day: int) -> list[date]:
    return on_day(*_month_after(today, months), day)


def on_day_of_month(today: date, day: int) -> list[date]:
    """The next such day from today on, that of each month for a year, and last the latest one in the past."""
    first = int(day < today.day)
    return [found for months in (*range(first, first + 12), first - 1) for found in in_month(today, months, day)]


def end_of_month(today: date, months: int) -> date:
    return date(*_month_after(today, months + 1), 1) - timedelta(days=1)


def months_later(today: date, months: int) -> date:
    same_day = in_month(today, months, today.day)
    return same_day[0] if same_day else end_of_month(today, months)


def in_week(today: date, weeks: int, weekday: int) -> date:
    return today + timedelta(days=7 * weeks + weekday - today.weekday())


def coming(today: date, weekday: int) -> date:
    return in_week(today, int(weekday <= today.weekday()), weekday)


def latest(today: date, weekday: int) -> date:
    return in_week(today, -int(weekday >= today.weekday()), weekday)
