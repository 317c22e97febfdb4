"""Describe calendar events, and the state of their sources, in replies."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from assistant.entities.clock_times import DayPart
from assistant.entities.dates import SUNDAY
from assistant.entities.time_ranges import ONE_DAY, DayRange, TimeRange
from assistant.language.en.formatting import format_moment, format_relative_day, format_time
from assistant.language.en.reply_formatting import truncate_words

if TYPE_CHECKING:
    from assistant.calendars.event import CalendarEvent, SourceProblem

_MAX_TITLE_WORDS = 10
_MAX_TITLE_CHARACTERS = 150
_PART_NAMES = {
    DayPart.MORNING: "morning",
    DayPart.AFTERNOON: "afternoon",
    DayPart.EVENING: "evening",
    DayPart.NIGHT: "evening",
}


def format_title(event: CalendarEvent) -> str:
    return truncate_words(event.title[:_MAX_TITLE_CHARACTERS], _MAX_TITLE_WORDS).rstrip(".") or "an untitled event"


def format_event_in_day(event: CalendarEvent, day_start: datetime) -> str:
    """Format for the agenda of one day: "Budget review at 2 PM", "Offsite all day", "Night shift until 6 AM"."""
    title = format_title(event)
    if event.start >= day_start and not event.is_all_day:
        return f"{title} at {format_time(event.start)}"
    ends_within_day = event.end < day_start + timedelta(1)
    return f"{title} until {format_time(event.end)}" if ends_within_day else f"{title} all day"


def format_event(event: CalendarEvent, now: datetime) -> str:
    """Format as "Budget review, tomorrow at 2 PM"."""
    return f"{format_title(event)}, {format_start(event.start, event.end, event.is_all_day, now)}"


def format_start(start: datetime, end: datetime, is_all_day: bool, now: datetime) -> str:
    """Format as "tomorrow at 2 PM", "Friday, all day" or "Friday to Sunday"."""
    if not is_all_day:
        return format_moment(start, now)
    first_day, last_day = (format_relative_day(day.date(), now.date()) for day in (start, end - timedelta(1)))
    return f"{first_day}, all day" if first_day == last_day else f"{first_day} to {last_day}"


def format_span(start: datetime, end: datetime, is_all_day: bool, now: datetime) -> str:
    """Format like `format_start`, with the end time: "tomorrow from 2 PM to 3 PM"."""
    if is_all_day or start == end:
        return format_start(start, end, is_all_day, now)
    if end - start >= timedelta(1):
        return f"from {format_moment(start, now)} to {format_moment(end, now)}"
    return f"{format_relative_day(start.date(), now.date())} from {format_time(start)} to {format_time(end)}"


def format_period(days: DayRange, hours: tuple[timedelta, timedelta], part: DayPart | None, now: datetime) -> str:
    """Format as an adverbial: "tomorrow morning", "on Friday after 3 PM", "next week"."""
    start, end = (format_time(datetime.min + offset) for offset in hours)
    if part in _PART_NAMES and hours == TimeRange(part=part).resolve_hours():
        name = _PART_NAMES[part]
        if days == (now.date(), now.date()):
            return f"this {name}"
        is_near_day = days.day_count == 1 and -1 <= (days.first - now.date()).days < 7
        return f"{_format_days(days, now.date())} {name if is_near_day else f'in the {name}'}"
    match hours[0] == timedelta(), hours[1] == ONE_DAY:
        case True, True:
            suffix = ""
        case True, False:
            suffix = f" before {end}"
        case False, True:
            suffix = f" after {start}"
        case _:
            suffix = f" at {start}" if start == end else f" from {start} to {end}"
    return _format_days(days, now.date()) + suffix


def _format_days(days: DayRange, today: date) -> str:
    first, last = (format_relative_day(day, today) for day in days)
    if days.day_count == 1:
        return first if abs((days.first - today).days) <= 1 else f"on {first}"
    days_to_sunday = SUNDAY - today.weekday()
    name_by_offsets = {
        (0, days_to_sunday): "this week",
        (days_to_sunday - 1, days_to_sunday): "this weekend",
        (days_to_sunday + 1, days_to_sunday + 7): "next week",
    }
    return name_by_offsets.get(((days.first - today).days, (days.last - today).days), f"from {first} to {last}")


def format_problems(problems: Sequence[SourceProblem], now: datetime) -> str:
    """Return the sentences that qualify an answer, or "" if every source is current."""
    sentences = []
    for problem in problems:
        sentences.append(problem.message)
        if problem.synced_at:
            updated = format_moment(problem.synced_at, now)
            sentences.append(f"My copy of {problem.source_name} is from {updated}, and may be out of date.")
    return " ".join(filter(None, sentences))
