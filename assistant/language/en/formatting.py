"""Format entity values concisely, in the written form that a reply displays."""

import threading
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from assistant.entities.dates import LAST_INDEX, MONTHS, WEEKDAYS, DayOfMonth
from assistant.entities.recurrence import WORKING_DAYS, Recurrence
from assistant.language.en import durations

_UNITS = {"day": durations.DAY, "hour": durations.HOUR, "minute": durations.MINUTE, "second": durations.SECOND}
_24_HOUR_CLOCK = threading.Event()
_PERIODS = {"MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month"}
_ORDINAL_WORDS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST_INDEX: "last"}


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    *leading_items, last = list(items) or [""]
    return f"{', '.join(leading_items)} {conjunction} {last}" if leading_items else last


def format_number(number: float, decimals: int = 2) -> str:
    """Format with thousands separators and no trailing zeros. A magnitude below 1 keeps three significant digits."""
    if isinstance(number, int):
        return f"{number:,}"
    if 0 < abs(number) < 1:
        decimals = max(decimals, 2 - int(f"{number:e}".partition("e")[2]))
    text = f"{number + 0.0:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def format_ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def format_count(count: float, noun: str) -> str:
    return f"{format_number(count)} {noun}{'' if count == 1 else 's'}"


def format_duration(duration: timedelta, adjective: bool = False) -> str:
    """Format as "3 and a half minutes", or as "5-minute" if `adjective`."""
    remaining_seconds = round(abs(duration.total_seconds()))
    counts = {}
    for name, unit in _UNITS.items():
        if remaining_seconds >= unit and not (name == "day" and remaining_seconds < 2 * unit):
            counts[name], remaining_seconds = divmod(remaining_seconds, unit)
    match list(counts.items()) or [("second", 0)]:
        case [("minute", 1), ("second", 30)]:
            return "90-second" if adjective else "90 seconds"
        case [("hour", 1), ("minute", 30)]:
            return "90-minute" if adjective else "an hour and a half"
        case [("hour" as name, count), ("minute", 30)] | [("minute" as name, count), ("second", 30)]:
            return f"{count} and a half {name}{'' if adjective else 's'}"
        case terms if adjective:
            return " ".join(f"{count}-{name}" for name, count in terms)
        case terms:
            return format_list(format_count(count, name) for name, count in terms)


def set_24_hour_clock(is_enabled: bool) -> None:
    """Select the clock of `format_time` for the whole process, as a locale does."""
    (_24_HOUR_CLOCK.set if is_enabled else _24_HOUR_CLOCK.clear)()


def format_time(when: datetime | time) -> str:
    if _24_HOUR_CLOCK.is_set():
        return f"{when:%H:%M}"
    minutes = f":{when.minute:02}" if when.minute else ""
    return f"{when.hour % 12 or 12}{minutes} {'AM' if when.hour < 12 else 'PM'}"


def format_date(day: date, year: bool = False) -> str:
    """Format as "Wednesday, March 10th"."""
    text = f"{WEEKDAYS[day.weekday()]}, {MONTHS[day.month - 1]} {format_ordinal(day.day)}"
    return f"{text}, {day.year}" if year else text


def format_relative_day(day: date, today: date) -> str:
    """Return the shortest unambiguous name of `day`: "tomorrow", "Friday", or the full date."""
    days_ahead = (day - today).days
    if -1 <= days_ahead <= 1:
        return ("yesterday", "today", "tomorrow")[days_ahead + 1]
    if 1 < days_ahead < 7:
        return WEEKDAYS[day.weekday()]
    return format_date(day, year=day.year != today.year or days_ahead < 0)


def format_moment(when: datetime, now: datetime) -> str:
    """Format as "tomorrow at 6:45 AM"."""
    when = when.astimezone(now.tzinfo)
    return f"{format_relative_day(when.date(), now.date())} at {format_time(when)}"


def format_recurrence(repeat: Recurrence) -> str:
    """Format as "every weekday". A date is included only if it is absolute, as it is in a stored rule."""
    text = _format_recurrence_days(repeat)
    if repeat.count:
        text += _format_recurrence_count(repeat, repeat.count)
    for preposition, day in (("until", repeat.until), ("except", repeat.excluded_date)):
        if isinstance(day, DayOfMonth) and day.month.number and day.day != LAST_INDEX:
            text += f" {preposition} {MONTHS[day.month.number - 1]} {format_ordinal(day.day)}"
    return text


def _format_recurrence_count(repeat: Recurrence, count: int) -> str:
    """Format as " for 3 days" if `count` occurrences fill a whole number of periods, otherwise as ", 3 times"."""
    period_count, remainder = divmod(count, len(repeat.weekdays or repeat.monthdays) or 1)
    if remainder or repeat.interval > 1 or repeat.step:
        return f", {format_count(count, 'time')}"
    return f" for {format_count(period_count, _PERIODS.get(repeat.frequency, 'year'))}"


def _format_recurrence_days(repeat: Recurrence) -> str:
    period = _PERIODS.get(repeat.frequency, "year")
    period_phrase = {1: f"every {period}", 2: f"every other {period}"}.get(
        repeat.interval, f"every {repeat.interval} {period}s"
    )
    weekdays = (
        "weekday" if repeat.weekdays == WORKING_DAYS else format_list(WEEKDAYS[weekday] for weekday in repeat.weekdays)
    )
    monthdays = format_list("last day" if day == LAST_INDEX else format_ordinal(day) for day in repeat.monthdays)
    if repeat.month:
        return f"{period_phrase} on {MONTHS[repeat.month - 1]} {monthdays}"
    if repeat.nth:
        return f"the {_ORDINAL_WORDS[repeat.nth]} {weekdays} of {period_phrase}"
    if monthdays:
        return f"the {monthdays} of {period_phrase}"
    if len(repeat.weekdays) == len(WEEKDAYS) - 1 and repeat.interval == 1:
        return f"every day except {next(name for day, name in enumerate(WEEKDAYS) if day not in repeat.weekdays)}"
    if weekdays:
        return period_phrase.replace("week", weekdays) if repeat.interval <= 2 else f"{period_phrase} on {weekdays}"
    return period_phrase
