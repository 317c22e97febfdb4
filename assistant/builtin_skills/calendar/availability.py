"""Answer questions about free time."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import groupby, islice

from assistant.builtin_skills.calendar.selection import Ctx, append_problems, refer_to, require_readable
from assistant.builtin_skills.common.event_search import TimeWindow, get_calendars, get_midnight
from assistant.calendars.event import CalendarEvent
from assistant.calendars.free_time import iter_gaps
from assistant.entities.clock_times import DayPart
from assistant.entities.dates import SATURDAY
from assistant.entities.datetimes import Moment
from assistant.entities.time_ranges import ONE_DAY, Bound, TimeRange
from assistant.language.en.agenda_formatting import format_period, format_span, format_title
from assistant.language.en.formatting import format_duration, format_moment, format_relative_day, format_time
from assistant.skills.api import Plan, listing

type Gap = tuple[datetime, datetime]

_MIN_GAP = timedelta(minutes=15)
_START_GRANULARITY = timedelta(minutes=5)
_DEFAULT_SEARCH_DAYS = 14
_MAX_LISTED_GAPS = 4
_LATEST_EVENING_HOUR = 23


def plan_free_time(ctx: Ctx, day: Moment | None, duration: timedelta | None) -> Plan:
    require_readable(ctx)
    window = TimeWindow.from_moment(day, ctx.now) if day else TimeWindow.from_now(ctx.now, _DEFAULT_SEARCH_DAYS)
    slots = {"day": window.days.first.isoformat()}
    if window.is_instant and window.days.day_count == 1:
        return replace(_plan_instant(ctx, window, duration), slots=slots)
    period = format_period(window.days, window.hours, day.part if day else None, ctx.now)
    events = (
        list(get_calendars(ctx).iter_events(window.start, window.end, ctx.now)) if window.days.day_count == 1 else []
    )
    events = [event for event in events if event.end > ctx.now or window.end <= ctx.now]
    busy_events = [event for event in events if event.is_busy]
    if window.days.day_count == 1 and not busy_events:
        reply = f"You're free {period}.{_mention_all_day_events(events)}"
        return Plan(append_problems(ctx, reply), slots=slots, offers={"time": window.days.first})
    search_window = replace(window, hours=_clip_to_working_hours(ctx, window, day))
    gaps = list(islice(_iter_window_gaps(ctx, search_window, duration or _MIN_GAP), _MAX_LISTED_GAPS if day else 1))
    if gaps:
        reply = f"You're free {_format_gaps(ctx, gaps)}."
    else:
        reply = (
            f"You have no free {f'{format_duration(duration, adjective=True)} slot' if duration else 'time'} {period}."
        )
    if busy_events and (not gaps or len(busy_events) <= 2):
        reply += f" You have {_format_busy_events(busy_events)}."
    only_day = window.days.first if window.days.day_count == 1 else None
    references = refer_to(busy_events[:2], gaps[0][0] if len(gaps) == 1 else only_day)
    return Plan(append_problems(ctx, reply + _mention_all_day_events(events)), slots=slots, **references)


def _plan_instant(ctx: Ctx, window: TimeWindow, duration: timedelta | None) -> Plan:
    """Answer "am I free at three?" with how long the user stays free, or when they are next free."""
    start, day_end = window.start, get_midnight(window.days.first, ctx.now) + ONE_DAY
    events = list(get_calendars(ctx).iter_events(start, max(day_end, window.end), ctx.now))
    busy_events = [event for event in events if event.is_busy]
    end = start + duration if duration else window.end
    if clashes := [event for event in busy_events if event.overlaps_range(start, end)]:
        first = clashes[0]
        reply = f"You have {format_title(first)} {format_span(first.start, first.end, False, ctx.now)}."
        if gap := next(iter_gaps(events, start, day_end, duration or _MIN_GAP), None):
            reply += f" You're next free at {format_time(gap[0])}."
        return Plan(append_problems(ctx, reply), **refer_to([first]))
    limit = f", until {format_time(busy_events[0].start)}" if busy_events else ""
    reply = f"You're free {format_moment(start, ctx.now)}{limit}.{_mention_all_day_events(events)}"
    return Plan(append_problems(ctx, reply), offers={"time": start})


def _clip_to_working_hours(ctx: Ctx, window: TimeWindow, day: Moment | None) -> tuple[timedelta, timedelta]:
    """Apply the configured hours to each end of `window` that the user did not state as a clock time."""
    time_range, (start, end) = TimeRange.from_moment(day or Moment()), window.hours
    if window.is_instant:
        return start, start + timedelta(minutes=ctx.settings.event_minutes)
    if not time_range.clock or time_range.bound is Bound.BEFORE:
        start = max(start, timedelta(hours=ctx.settings.day_start_hour))
    if not time_range.clock or time_range.bound is Bound.AFTER:
        is_evening = start >= timedelta(hours=min(ctx.settings.day_end_hour, DayPart.DINNER.hours.start))
        end = min(end, timedelta(hours=_LATEST_EVENING_HOUR if is_evening else ctx.settings.day_end_hour))
    return (start, end) if start < end else window.hours


def _iter_window_gaps(ctx: Ctx, window: TimeWindow, min_duration: timedelta) -> Iterator[Gap]:
    """A range that has working days excludes its weekends."""
    days = [window.days.first + timedelta(offset) for offset in range(window.days.day_count)]
    earliest = ctx.now + (get_midnight(ctx.now.date(), ctx.now) - ctx.now) % _START_GRANULARITY
    for day in [day for day in days if day.weekday() < SATURDAY] or days:
        start, end = (get_midnight(day, ctx.now) + offset for offset in window.hours)
        start = max(start, earliest) if window.end > ctx.now else start
        if start < end:
            yield from iter_gaps(get_calendars(ctx).iter_events(start, end, ctx.now), start, end, min_duration)


def _format_gaps(ctx: Ctx, gaps: list[Gap]) -> str:
    def format_day(day: date, day_gaps: Iterator[Gap]) -> str:
        ranges = [f"from {format_time(start)} to {format_time(end)}" for start, end in day_gaps]
        return f"{format_relative_day(day, ctx.now.date())} {listing(ranges)}"

    return "; ".join(format_day(*group) for group in groupby(gaps, key=lambda gap: gap[0].date()))


def _format_busy_events(events: list[CalendarEvent]) -> str:
    return listing([f"{format_title(event)} at {format_time(event.start)}" for event in events], most=_MAX_LISTED_GAPS)


def _mention_all_day_events(events: list[CalendarEvent]) -> str:
    titles = [format_title(event) for event in events if event.is_all_day]
    return f" You do have {listing(titles, most=3)} all day." if titles else ""
