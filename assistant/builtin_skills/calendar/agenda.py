"""Answer questions about the agenda of some days, and about one event."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby

from assistant.builtin_skills.calendar.selection import (
    Ctx,
    append_problems,
    describe_missing_event,
    find_events,
    find_named_calendars,
    get_recent_events,
    refer_to,
    require_readable,
    select_by_position,
    select_events,
)
from assistant.builtin_skills.common.event_search import (
    MAX_RESULTS,
    TimeWindow,
    get_calendars,
    get_midnight,
    is_generic_name,
    search_events,
)
from assistant.calendars.event import CalendarEvent
from assistant.entities.dates import TODAY
from assistant.entities.datetimes import Moment
from assistant.entities.time_ranges import CalendarUnit, DayRange, TimeRange
from assistant.language.en import calendar_cues
from assistant.language.en.agenda_formatting import (
    format_event,
    format_event_in_day,
    format_period,
    format_span,
    format_title,
)
from assistant.language.en.calendar_cues import Detail, Position
from assistant.language.en.formatting import format_duration, format_relative_day, format_time
from assistant.language.en.reply_formatting import format_sentence
from assistant.retrieval.memory import get_memory_store
from assistant.skills.api import NotMine, Plan, count, listing

_MAX_LISTED_EVENTS = 12
_MAX_LISTED_MATCHES = 3
_MAX_LISTED_GUESTS = 6
_MIN_COLLAPSED_OCCURRENCES = 3  # A series with this many occurrences in the range is named once.
_UPCOMING_DAYS = 7


def plan_answer(ctx: Ctx, day: Moment | None, name: str | None, calendar_name: str | None) -> Plan:
    require_readable(ctx)
    position, detail = calendar_cues.find_position(ctx.heard), calendar_cues.find_detail(ctx.heard)
    if not is_generic_name(name):
        return _plan_search(ctx, day, name, detail, position)
    is_anaphoric = calendar_cues.has_one_anaphor(ctx.heard) or (
        not position and (detail or calendar_cues.asks_when(ctx.heard))
    )
    if is_anaphoric and not day and position is not Position.NEXT and get_recent_events(ctx):
        return _plan_details(ctx, select_events(ctx, None, None, many=False)[0], detail)
    if position is Position.NEXT or (is_anaphoric and not day):
        return _plan_next_event(ctx, day, detail)
    if position or (detail and day):
        if events := find_events(ctx, None, day or Moment(day=TODAY)):
            events = [select_by_position(ctx, events, position)] if position else events
        if len(events) == 1:
            return _plan_details(ctx, events[0], detail)
    return _plan_agenda(ctx, day, calendar_name, detail)


def _plan_agenda(ctx: Ctx, day: Moment | None, calendar_name: str | None, detail: Detail | None) -> Plan:
    if day is None and calendar_cues.asks_for_week(ctx.heard):
        day = TimeRange(day=TODAY, unit=CalendarUnit.WEEK)
    if day is None and calendar_cues.asks_for_upcoming(ctx.heard):
        window = TimeWindow.from_now(ctx.now, _UPCOMING_DAYS)
    else:
        window = TimeWindow.from_moment(day or Moment(day=TODAY), ctx.now, calendar_cues.is_past_tense(ctx.heard))
    is_remainder = calendar_cues.asks_for_remaining(ctx.heard) and window.start < ctx.now < window.end
    if is_remainder or (window.days.day_count > 1 and window.days.first == ctx.now.date()):
        window = replace(window, excludes_past=True)
    events = search_events(get_calendars(ctx), window, None)
    if calendars := find_named_calendars(ctx, calendar_name):
        events = [event for event in events if event.calendar in calendars]
    period = format_period(window.days, window.hours, day.part if day else None, ctx.now)
    slots = {"day": window.days.first.isoformat(), "last_day": window.days.last.isoformat()}
    if not events:
        reply = f"Nothing {'else ' * is_remainder}on your calendar {period}."
        if day is None and (next_event := _find_next_event(ctx, TimeWindow.from_now(ctx.now))):
            reply, events = f"{reply} Next is {format_event(next_event, ctx.now)}.", [next_event]
        free_day = window.days.first if window.days.day_count == 1 and not events else None
        return Plan(append_problems(ctx, reply), slots=slots, **refer_to(events, free_day))
    total = f"At least {MAX_RESULTS} events" if len(events) == MAX_RESULTS else count(len(events), "event")
    if window.days.day_count == 1:
        summary, events = _describe_day(ctx, events, window.days.first, detail)
    else:
        summary, events = _describe_days(ctx, events, window.days)
    reply = f"{total}{' left' * is_remainder} {period}{summary}"
    return Plan(append_problems(ctx, reply), slots=slots, **refer_to(events))


def _describe_day(
    ctx: Ctx, events: list[CalendarEvent], day: date, detail: Detail | None
) -> tuple[str, list[CalendarEvent]]:
    """Return the text that follows the count, and the events that it names."""
    listed = events
    if len(events) > _MAX_LISTED_EVENTS:
        listed = ([event for event in events if event.end > ctx.now] or events)[:_MAX_LISTED_EVENTS]
    names = [format_event_in_day(event, get_midnight(day, ctx.now)) for event in listed]
    if detail is Detail.LOCATION:
        names = [
            f"{name} ({event.location})" if event.location else name for name, event in zip(names, listed, strict=True)
        ]
    if len(events) > len(listed):
        names.append(f"{len(events) - len(listed)} more")
    return f": {listing(names, most=len(names))}.", listed


def _describe_days(ctx: Ctx, events: list[CalendarEvent], days: DayRange) -> tuple[str, list[CalendarEvent]]:
    def get_series(event: CalendarEvent) -> tuple[str, str]:
        return event.resource.uid, "all day" if event.is_all_day else f"at {format_time(event.start)}"

    series_counts = Counter(map(get_series, events))
    single_events = [event for event in events if series_counts[get_series(event)] < _MIN_COLLAPSED_OCCURRENCES]
    listed = single_events[:_MAX_LISTED_EVENTS]
    sentences = []
    for day, day_events in groupby(listed, key=lambda event: max(event.start.date(), days.first)):
        names = [format_event_in_day(event, get_midnight(day, ctx.now)) for event in day_events]
        sentences.append(f"{format_relative_day(day, ctx.now.date())}: {listing(names, most=len(names))}")
    repeated_names = {
        series: f"{format_title(event)} {series[1]} on {series_counts[series]} days"
        for event in events
        if series_counts[series := get_series(event)] >= _MIN_COLLAPSED_OCCURRENCES
    }
    if repeated_names:
        sentences.append(
            f"{'Also ' * bool(listed)}{listing(list(repeated_names.values()), most=_MAX_LISTED_MATCHES + 1)}"
        )
    if len(single_events) > len(listed):
        sentences.append(f"And {len(single_events) - len(listed)} more")
    return f". {' '.join(map(format_sentence, sentences))}", listed


def _plan_next_event(ctx: Ctx, day: Moment | None, detail: Detail | None) -> Plan:
    window = replace(TimeWindow.from_moment(day, ctx.now), excludes_past=True) if day else TimeWindow.from_now(ctx.now)
    if event := _find_next_event(ctx, window):
        return _plan_details(ctx, event, detail)
    period = format_period(window.days, window.hours, day.part, ctx.now) if day else "in the coming year"
    return Plan(append_problems(ctx, f"Nothing else on your calendar {period}."))


def _find_next_event(ctx: Ctx, window: TimeWindow) -> CalendarEvent | None:
    """Return the first timed event that has not started, or else the first all-day one."""
    first_all_day_event = None
    for event in filter(window.contains_event, get_calendars(ctx).iter_events(window.start, window.end, ctx.now)):
        if event.start >= ctx.now and not event.is_all_day:
            return event
        if event.start >= ctx.now:
            first_all_day_event = first_all_day_event or event
    return first_all_day_event


def _plan_search(
    ctx: Ctx, day: Moment | None, name: str | None, detail: Detail | None, position: Position | None
) -> Plan:
    events = find_events(ctx, name, day)
    if not events:
        is_remembered = get_memory_store(ctx.store, ctx.encoder).retrieve_memory(ctx.heard) is not None
        if not calendar_cues.names_calendar(ctx.heard) and (is_remembered or not calendar_cues.has_topic(ctx.heard)):
            raise NotMine
        if not (day and (events := find_events(ctx, name, None))):
            return Plan(append_problems(ctx, describe_missing_event(name, day)))
        reply = f"Not then. You have {format_event(events[0], ctx.now)}."
        return Plan(append_problems(ctx, reply), **refer_to(events[:1]))
    if position is Position.NEXT:
        events = [select_by_position(ctx, events, position)]
    if not day:
        events = sorted(
            {event.resource.uid: event for event in reversed(events)}.values(), key=lambda event: event.start
        )
    if detail or len(events) == 1:
        return _plan_details(ctx, events[0], detail)
    names = "; ".join(format_event(event, ctx.now) for event in events[:_MAX_LISTED_MATCHES])
    reply = f"{names}{'; and more after that' * (len(events) > _MAX_LISTED_MATCHES)}"
    return Plan(append_problems(ctx, format_sentence(reply)), **refer_to(events[:_MAX_LISTED_MATCHES]))


def _plan_details(ctx: Ctx, event: CalendarEvent, detail: Detail | None) -> Plan:
    name, span = format_event(event, ctx.now), format_span(event.start, event.end, event.is_all_day, ctx.now)
    has_named_organizer = event.organizer and "@" not in event.organizer  # A bare address is usually the user's.
    people = [event.organizer, *event.guests] if has_named_organizer and event.guests else event.guests
    match detail:
        case Detail.LOCATION:
            reply = f"{name}, is at {event.location}" if event.location else f"{name}, has no location"
        case Detail.GUESTS:
            reply = (
                f"{name}, is with {listing(people, most=_MAX_LISTED_GUESTS)}" if people else f"{name}, has no guests"
            )
        case Detail.COUNTDOWN if event.start > ctx.now and not event.is_all_day:
            reply = f"{name}, starts in {format_duration(_round_countdown(event, ctx))}"
        case Detail.DURATION if not event.is_all_day:
            reply = f"{format_title(event)} lasts {format_duration(event.duration)}, {span}"
        case _:
            reply = f"{format_title(event)} is {span}{f', at {event.location}' if event.location else ''}"
    slots = {"day": event.start.date().isoformat(), "text": event.title}
    return Plan(append_problems(ctx, format_sentence(reply)), slots=slots, **refer_to([event]))


def _round_countdown(event: CalendarEvent, ctx: Ctx) -> timedelta:
    remaining = timedelta(seconds=event.start.timestamp() - ctx.now.timestamp())
    unit = timedelta(hours=1) if remaining > timedelta(1) else timedelta(minutes=1)
    return max(1, round(remaining / unit)) * unit
