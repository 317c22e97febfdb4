"""Replies to date queries. They omit the final full stop, so that callers can append to them."""

import calendar
import datetime as dt
import re

from dateutil.relativedelta import relativedelta

from assistant.entities.dates import MONTHS
from assistant.language.en.clock_questions import parse_counted_days
from assistant.language.en.formatting import format_count, format_date, format_list, format_relative_day

_PERIOD_OFFSETS = {"last": -1, "next": 1}
_MONTH = re.compile(rf"\b(?:{'|'.join(MONTHS)})\b", re.IGNORECASE)


def describe_date(name: str, date: dt.date, today: dt.date) -> str:
    date_text = format_date(date, year=date.year != today.year)
    verb = "was" if date < today else "is"
    if name:
        return f"{name} {verb} {'today,' if date == today else 'on'} {date_text}"
    if date == today:
        return f"It's {date_text}"
    if abs((date - today).days) == 1:
        return f"{format_relative_day(date, today).capitalize()} {verb} {date_text}"
    return f"That {verb} {date_text}"


def describe_date_distance(name: str, date: dt.date, today: dt.date, transcript: str) -> str:
    if date == today:
        return f"{name or 'That'} is today"
    return (
        f"{format_date_span(date, today, transcript)}{' ago' if date < today else ''}. "
        f"{describe_date(name, date, today)}"
    )


def format_date_span(first_date: dt.date, second_date: dt.date, transcript: str) -> str:
    """Format the interval in the unit that `transcript` requests, with the remainder in smaller units."""
    start, end = sorted((first_date, second_date))
    if counted_days := parse_counted_days(transcript):
        count = _count_weekdays(start, end, counted_days.weekdays)
        return format_count(count, counted_days.noun)
    days, delta = (end - start).days, relativedelta(end, start)
    unit_match = re.search(r"\bmany (?:more )?(week|month|year)", transcript.lower().replace("how old", "many years"))
    counts = {
        "week": {"week": days // 7, "day": days % 7},
        "month": {"month": 12 * delta.years + delta.months, "day": delta.days},
        "year": {"year": delta.years, "month": delta.months, "day": delta.days},
    }.get(unit_match[1] if unit_match else "", {"day": days})
    return format_list(format_count(count, unit) for unit, count in counts.items() if count) or "0 days"


def _count_weekdays(start: dt.date, end: dt.date, weekdays: tuple[int, ...]) -> int:
    """Count the dates after `start`, up to and including `end`, that fall on one of `weekdays`."""
    week_count, day_count = divmod((end - start).days, 7)
    remainder = sum((start.weekday() + offset) % 7 in weekdays for offset in range(1, day_count + 1))
    return week_count * len(weekdays) + remainder


def parse_period(transcript: str, today: dt.date) -> tuple[str, dt.date, dt.date]:
    """Return the name, first day and last day of the month or year in `transcript`. Default to the current year."""
    year_match = re.search(r"\b[1-9]\d{3}\b", transcript)
    relative_match = re.search(r"\b(last|next|this|the) (month|year)\b", transcript.lower())
    day = today + relativedelta(
        months=_PERIOD_OFFSETS.get(relative_match[1], 0) * (12 if relative_match[2] == "year" else 1)
        if relative_match
        else 0
    )
    day += relativedelta(year=int(year_match[0]) if year_match else None)
    if month := _MONTH.search(transcript):
        day += relativedelta(month=MONTHS.index(month[0].capitalize()) + 1)
    elif not (relative_match and relative_match[2] == "month"):
        return str(day.year), day.replace(month=1, day=1), day.replace(month=12, day=31)
    return f"{MONTHS[day.month - 1]} {day.year}", day.replace(day=1), day + relativedelta(day=31)


def describe_period_length(transcript: str, today: dt.date) -> str:
    name, start, end = parse_period(transcript, today)
    if re.search(r"\b(left|remain\w*)\b", transcript, re.IGNORECASE) and start <= today <= end:
        return f"{format_date_span(today, end, transcript)} to go in {name}, after today"
    return f"{name} {'had' if end < today else 'has'} {format_date_span(start - dt.timedelta(1), end, transcript)}"


def describe_leap_year(transcript: str, today: dt.date) -> str:
    year = parse_period(transcript, today)[1].year
    next_leap_year = next(candidate for candidate in range(year + 1, year + 9) if calendar.isleap(candidate))
    last_leap_year = next(candidate for candidate in range(year - 1, year - 9, -1) if calendar.isleap(candidate))
    detail = (
        f"The last was {last_leap_year}"
        if re.search(r"\blast leap", transcript.lower())
        else f"The next is {next_leap_year}"
    )
    return f"{year} is {'' if calendar.isleap(year) else 'not '}a leap year. {detail}"
