"""Select the calendar, the events and the part of a series that a command acts on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from assistant.builtin_skills.common.event_search import (
    MAX_RESULTS,
    TimeWindow,
    get_calendars,
    is_generic_name,
    search_events,
)
from assistant.calendars.config import CalendarSettings
from assistant.calendars.event import Calendar, CalendarEvent
from assistant.dialogue.deletion import is_same_name
from assistant.entities.datetimes import Moment
from assistant.entities.time_ranges import DayRange
from assistant.errors import NotFoundError
from assistant.language.en import calendar_cues, references
from assistant.language.en.agenda_formatting import format_event, format_problems, format_start, format_title
from assistant.language.en.calendar_cues import Position
from assistant.language.en.time_ranges import TIME_RANGE
from assistant.skills.api import Choice, Context, HarkenError, Keywords, Missing, listing

type Ctx = Context[CalendarSettings]

SERIES = "series"
Scope = Annotated[str, Keywords(series=calendar_cues.SERIES_SCOPE, occurrence=calendar_cues.OCCURRENCE_SCOPE)]

_MAX_NAME_MATCHES = 60
_MAX_OFFERED_EVENTS = 4
_CLOCK_SEARCH_DAYS = 7  # "My 3 o'clock" is the next one within this many days.


def require_readable(ctx: Ctx) -> None:
    """Raise HarkenError if no source can be read, since an empty result would then be false."""
    calendars = get_calendars(ctx)
    calendars.list_calendars(ctx.now)
    if not calendars.is_readable(ctx.now):
        raise HarkenError(format_problems(calendars.list_problems(ctx.now), ctx.now))


def append_problems(ctx: Ctx, reply: str) -> str:
    return f"{reply} {format_problems(get_calendars(ctx).list_problems(ctx.now), ctx.now)}".strip()


def find_named_calendars(ctx: Ctx, name: str | None) -> list[Calendar]:
    """Return the calendars called `name`, or [] if the user did not single one out."""
    calendars = get_calendars(ctx).list_calendars(ctx.now)
    if not name or len(calendars) < 2:
        return []
    if matches := ctx.matching([Choice(calendar, calendar.name) for calendar in calendars], name):
        return matches
    if calendar_cues.is_unqualified_calendar(name):
        return []
    raise NotFoundError(f"You have no calendar called {name}, only {listing([item.name for item in calendars])}.")


def select_target_calendar(ctx: Ctx, name: str | None) -> Calendar:
    """Return the calendar for a new event: the named one, the configured one, or the first writable one."""
    service = get_calendars(ctx)
    named_calendars = find_named_calendars(ctx, name or ctx.settings.default_calendar)
    calendars = named_calendars or service.list_calendars(ctx.now)
    if writable := [calendar for calendar in calendars if calendar.is_writable]:
        return writable[0]
    require_readable(ctx)
    raise HarkenError(
        f"I can only read {listing([calendar.name for calendar in calendars])}. "
        "To add events, set up a CalDAV account or a calendar file in Settings."
    )


def get_recent_events(ctx: Ctx) -> list[CalendarEvent]:
    """Return the current state of the events that the last reply named, in its order."""
    calendars, events = get_calendars(ctx), []
    for key, start in ctx.last if isinstance(ctx.last, tuple) else ():
        window = TimeWindow.from_moment(Moment.on(start.date()), ctx.now)
        events += [event for event in calendars.iter_events(window.start, window.end, ctx.now) if event.key == key][:1]
    return events


def refer_to(events: Sequence[CalendarEvent], when: date | None = None) -> dict[str, Any]:
    """Return the `Plan` fields by which "it" and "the second one" will mean `events`, and "then" will mean `when`.

    `when` defaults to the start of the only event, or to the day on which all of them start.
    """
    if when is None and len({event.start.date() for event in events}) == 1:
        when = events[0].start if len(events) == 1 and not events[0].is_all_day else events[0].start.date()
    return {
        "about": [event.key for event in events],
        "result": tuple((event.key, event.start) for event in events),
        "offers": {"time": when} if when else {},
    }


def build_choices(ctx: Ctx, events: Sequence[CalendarEvent]) -> list[Choice[CalendarEvent]]:
    def build_choice(event: CalendarEvent) -> Choice[CalendarEvent]:
        def is_described_by(answer: str) -> bool:
            time = TIME_RANGE.parse(calendar_cues.strip_one_anaphor(answer))
            return time is not None and _is_at_time(event, time, ctx)

        aliases = [event.title] if event.title else []
        return Choice(event, format_event(event, ctx.now), aliases, event.key, is_described_by)

    return [build_choice(event) for event in events]


def find_events(ctx: Ctx, name: str | None, time: Moment | None, limit: int = _MAX_NAME_MATCHES) -> list[CalendarEvent]:
    """Return the occurrences that match `name` and `time`, which defaults to the coming year."""
    require_readable(ctx)
    calendars = get_calendars(ctx)
    if time is None or (time.repeat and not time.clock):
        events = search_events(calendars, TimeWindow.from_now(ctx.now), name, limit)
        weekdays = time.repeat.weekdays if time and time.repeat else ()
        return [event for event in events if not weekdays or event.start.weekday() in weekdays]
    window = TimeWindow.from_moment(time, ctx.now, calendar_cues.is_past_tense(ctx.heard))
    if time.clock and not time.day:
        window = replace(window, days=TimeWindow.from_now(ctx.now, _CLOCK_SEARCH_DAYS).days)
    events = search_events(calendars, window, name, MAX_RESULTS)
    if time.clock and window.is_instant:  # The event that starts then, rather than one that is under way.
        events = [event for event in events if _is_at_time(event, time, ctx)] or events
    if time.clock and not time.day:
        events = [event for event in events if event.end > ctx.now] or events
        events = [event for event in events if event.start.date() == events[0].start.date()]
    return events


def select_events(ctx: Ctx, name: str | None, time: Moment | None, many: bool) -> list[CalendarEvent]:
    """Return the events to change. Prompt if the request is ambiguous; raise NotFoundError if nothing matches."""
    is_generic, position = is_generic_name(name), calendar_cues.find_position(ctx.heard)
    if is_generic and not time and position is not Position.NEXT and (recent_events := get_recent_events(ctx)):
        return _pick_events(ctx, recent_events, many)
    is_plural = many and calendar_cues.is_plural_request(ctx.heard)
    if is_generic and not time and not position:
        raise Missing("time", "For which day?") if is_plural else Missing("text", "Which event?")
    events = find_events(ctx, name, time)
    if name and is_generic:
        events = [event for event in events if not event.is_all_day] or events
    if name and not is_plural:
        events = [event for event in events if is_same_name(name, event.title)] or events
    if is_plural or position is Position.NEXT or len(events) > 1:
        events = [event for event in events if event.end > ctx.now] or events
    if not events:
        raise NotFoundError(append_problems(ctx, describe_missing_event(name, time)))
    if position and (is_generic or position is Position.NEXT):
        return [select_by_position(ctx, events, position)]
    is_one_series = many and len({event.resource.uid for event in events}) == 1  # "the standup next week"
    if (is_plural or is_one_series) and time and not time.repeat:
        return events
    events = list({event.resource.uid: event for event in reversed(events)}.values())  # The first of each series.
    events.sort(key=lambda event: event.start)
    if is_plural or len(events) == 1:
        return events
    return _pick_events(ctx, events[:_MAX_OFFERED_EVENTS] if not time else events, many=False, name_all=True)


def select_by_position(ctx: Ctx, events: Sequence[CalendarEvent], position: Position) -> CalendarEvent:
    events = [event for event in events if not event.is_all_day] or events
    if position is Position.NEXT:
        return next((event for event in events if event.start >= ctx.now), events[0])
    same_day = [event for event in events if event.start.date() == events[0].start.date()]
    return same_day[0] if position is Position.FIRST else same_day[-1]


def is_series_meant(ctx: Ctx, event: CalendarEvent, scope: str | None, time: Moment | None, has_day: bool) -> bool:
    """Return whether to act on the whole series of `event`. Prompt unless the request says."""
    if not event.is_recurring:
        return False
    if time and time.repeat and time.repeat.weekdays and scope != SERIES:
        scope = None  # "Every Monday" may be only a part of the series.
    elif has_day:
        return scope == SERIES and calendar_cues.names_series(ctx.heard)
    if scope:
        return scope == SERIES
    is_anaphoric = event.key in ctx.referents.recent_keys and references.has_pronoun(ctx.heard.lower().rstrip(".?!"))
    if is_anaphoric or calendar_cues.find_position(ctx.heard):
        return False
    start = format_start(event.start, event.end, event.is_all_day, ctx.now)
    raise Missing("scope", f"{format_title(event)} repeats. Just the one {start}, or the whole series?")


def describe_missing_event(name: str | None, time: Moment | None) -> str:
    subject = "anything" if is_generic_name(name) else f"“{name}”"
    return f"I can't find {subject} on your calendar{' then' if time else ''}."


def _pick_events(ctx: Ctx, events: Sequence[CalendarEvent], many: bool, name_all: bool = False) -> list[CalendarEvent]:
    if name_all:  # Earlier replies and the words of the request have already narrowed `events`.
        ctx = replace(ctx, referents=replace(ctx.referents, transcript="", recent_keys=()))
    choices = build_choices(ctx, events)
    picked = ctx.pick_many(choices) if many else [event for event in [ctx.pick(choices)] if event]
    if not picked:
        raise NotFoundError("That event is no longer on your calendar.")
    return picked


def _is_at_time(event: CalendarEvent, time: Moment, ctx: Ctx) -> bool:
    window = TimeWindow.from_moment(time, ctx.now)
    if not time.day:
        window = replace(window, days=DayRange(event.start.date(), event.start.date()))
    return window.start <= event.start < window.end
