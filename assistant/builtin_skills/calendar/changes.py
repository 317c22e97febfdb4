"""Plan additions, edits and cancellations, each with its undo."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic import JsonValue

from assistant.builtin_skills.calendar import drafts
from assistant.builtin_skills.calendar.selection import (
    Ctx,
    append_problems,
    build_choices,
    is_series_meant,
    select_events,
    select_target_calendar,
)
from assistant.builtin_skills.common.event_search import (
    MAX_RESULTS,
    TimeWindow,
    get_calendars,
    is_generic_name,
    iter_window_events,
)
from assistant.calendars import editing
from assistant.calendars.editing import EventDraft
from assistant.calendars.event import Calendar, CalendarEvent, make_event_key
from assistant.calendars.sources.base import EventChange
from assistant.calendars.trash import EventRemoval, EventTrash
from assistant.entities.datetimes import Moment
from assistant.entities.recurrence import Recurrence
from assistant.language.en import calendar_cues
from assistant.language.en.agenda_formatting import format_event, format_span, format_title
from assistant.language.en.formatting import format_recurrence, format_relative_day, format_time
from assistant.skills.api import Deletion, HarkenError, Missing, Plan, Targets, count, guard_change, listing

MAX_CANCELLED_EVENTS = 50

_MAX_NAMED_EVENTS = 3


def plan_addition(
    ctx: Ctx,
    text: str | None,
    time: Moment | None,
    duration: timedelta | None,
    location: str,
    calendar_name: str | None,
) -> Plan:
    calendar = select_target_calendar(ctx, calendar_name)
    draft = replace(drafts.build_new_draft(ctx, text, time, duration), location=location)
    repeat = time.repeat if time else None
    change = editing.build_addition(calendar, draft, repeat, ctx.now)
    when = format_span(draft.start, draft.end, draft.is_all_day, ctx.now)
    slots = _serialize_draft(draft)
    if repeat:
        slots["repeat"] = rrule = repeat.rrule(ctx.now)
        when = f"{format_recurrence(Recurrence.from_rrule(rrule))}, starting {when}"
    when += f", at {location}" if location else ""
    destination = calendar.name if len(get_calendars(ctx).list_calendars(ctx.now)) > 1 else "your calendar"
    reply = append_problems(ctx, f"Added to {destination}: {draft.title}, {when}.{_describe_clashes(ctx, draft, '')}")
    key = make_event_key(change.uid, (draft.start.date() if draft.is_all_day else draft.start) if repeat else None)
    offers = {"time": draft.start.date() if draft.is_all_day else draft.start}
    return _build_plan(ctx, [change], reply, slots=slots, about=[key], result=((key, draft.start),), offers=offers)


def plan_edit(
    ctx: Ctx,
    name: str | None,
    old_time: Moment | None,
    time: Moment | None,
    duration: timedelta | None,
    title: str | None,
    scope: str | None,
) -> Plan:
    event = _select_edited_event(ctx, name, old_time, time)
    _require_writable([event])
    if not (time or duration or title):
        raise Missing("time", "To when?")
    has_day = any(moment and moment.day for moment in (old_time, time))
    is_series = is_series_meant(ctx, event, scope, old_time, has_day and not (scope and not old_time))
    if time and time.repeat and not is_series:
        raise HarkenError("I can't change how often an event repeats. Cancel it, and add it again.")
    if is_series and event.is_rescheduled and not event.is_all_day:
        event = _find_regular_occurrence(ctx, event)
    draft = drafts.build_changed_draft(ctx, event, time, duration, title)
    if draft == EventDraft.from_event(event):
        return Plan(f"That's how it is already: {format_event(event, ctx.now)}.")
    if draft.start != event.start and draft.end <= ctx.now and not is_series:
        raise Missing("time", "That time has already passed. When do you mean?")
    change = (editing.build_series_edit if is_series else editing.build_occurrence_edit)(event, draft, ctx.now)
    when = format_span(draft.start, draft.end, draft.is_all_day, ctx.now)
    verb = "Moved" if draft.start != event.start else "Renamed" if draft.title != event.title else "Changed"
    extent = " the whole series" if is_series else " just this one" if event.is_recurring else ""
    reply = f"{verb}{extent}: {draft.title or format_title(event)}, {'with the next one ' * is_series}{when}."
    if draft.start != event.start or draft.end > event.end:
        reply += _describe_clashes(ctx, draft, event.resource.uid if is_series else event.key)
    recurrence_id = (draft.start.date() if draft.is_all_day else draft.start) if is_series else event.recurrence_id
    key = make_event_key(event.resource.uid, recurrence_id)
    outcome = f"Rename it to {draft.title}?" if verb == "Renamed" else f"Make it {when}?"
    question = f"{_describe_guests([event], ctx)} {outcome}" if event.guests else None
    plan = _build_plan(
        ctx, [change], reply, slots=_serialize_draft(draft), about=[key], result=((key, draft.start),), confirm=question
    )
    return (
        plan
        if question or is_generic_name(name)
        else guard_change(ctx, plan, build_choices(ctx, [event]), _get_target_name(name))
    )


def plan_cancellation(ctx: Ctx, name: str | None, time: Moment | None, scope: str | None) -> Plan:
    events = select_events(ctx, name, time, many=True)
    if len(events) > MAX_CANCELLED_EVENTS:
        total = f"{'over ' * (len(events) == MAX_RESULTS)}{len(events)}"
        raise HarkenError(f"That's {total} events. I cancel {MAX_CANCELLED_EVENTS} at most at a time.")
    if len(events) > 1:
        events = [event for event in events if event.calendar.is_writable] or events
    # Without a calendar word, "delete the budget" could mean a file, so only the full title is exact.
    by_topic = calendar_cues.has_topic(ctx.heard) or calendar_cues.has_cancel_verb(ctx.heard)
    targets = ctx.targets(build_choices(ctx, events), _get_target_name(name), by_topic=by_topic)
    events = targets.values
    _require_writable(events)
    if (
        time
        and time.day
        and any(event.is_recurring for event in events)
        and calendar_cues.is_open_ended_range(ctx.heard)
    ):
        raise HarkenError("I can't end a series on a given day. Name the days to cancel, or the whole series.")
    has_day = bool(time and (time.day or time.limits)) or (len(events) > 1 and is_generic_name(name))
    series_uids = {event.resource.uid for event in events if is_series_meant(ctx, event, scope, time, has_day)}
    names = [
        f"the whole series of {format_title(event)}"
        if event.resource.uid in series_uids
        else format_event(event, ctx.now)
        for event in events
    ]
    summary = names[0] if len(events) == 1 else f"{count(len(events), 'event')}: {_format_titles(events, ctx)}"
    is_exact = (
        targets.is_exact
        and not series_uids
        and not (is_generic_name(name) and calendar_cues.is_plural_request(ctx.heard))
    )
    deletion = Deletion(Targets(targets.choices, is_exact), f"Cancel {summary}?")
    question = f"{_describe_guests(events, ctx)} {deletion.question}" if any(event.guests for event in events) else None
    remark = " The rest of the series stays." if len(events) == 1 and events[0].is_recurring and not series_uids else ""
    slots = {"text": events[0].title, "time": _serialize_draft(EventDraft.from_event(events[0]))["time"]}
    removals = _build_removals(ctx, events, series_uids)
    plan = _build_plan(
        ctx,
        [removal.change for removal in removals],
        f"Cancelled {summary}.{remark}",
        deletion=deletion,
        confirm=question,
        slots=slots if len(events) == 1 else {},
    )
    if ctx.referents.is_permanent:
        return replace(plan, undo=None)
    trash = EventTrash(ctx.store, get_calendars(ctx))
    entries = trash.build_entries(removals, ctx.command, ctx.now)
    return replace(plan, do=lambda: trash.cancel_events(entries), undo=lambda: trash.restore_events(entries, ctx.now))


def _select_edited_event(ctx: Ctx, name: str | None, old_time: Moment | None, time: Moment | None) -> CalendarEvent:
    """In "move the standup to ten on Friday", the day also selects the occurrence, if the series has one then."""
    event = select_events(ctx, name, old_time, many=False)[0]
    if event.is_recurring and not old_time and not is_generic_name(name) and time and time.day and time.clock:
        with suppress(HarkenError):
            same_day_event = select_events(ctx, name, Moment(day=time.day), many=False)[0]
            return same_day_event if same_day_event.resource.uid == event.resource.uid else event
    return event


def _find_regular_occurrence(ctx: Ctx, event: CalendarEvent) -> CalendarEvent:
    """Return the next occurrence in the series of `event` that has not been moved on its own."""
    for occurrence in iter_window_events(get_calendars(ctx), TimeWindow.from_now(ctx.now)):
        if occurrence.resource.uid == event.resource.uid and not occurrence.is_rescheduled:
            return occurrence
    raise editing.UnsupportedSeriesError


def _build_removals(ctx: Ctx, events: Sequence[CalendarEvent], series_uids: set[str]) -> list[EventRemoval]:
    groups: dict[tuple[Calendar, str], list[CalendarEvent]] = {}  # Two calendars may hold different copies of a UID.
    for event in events:
        groups.setdefault((event.calendar, event.resource.uid), []).append(event)
    return [
        EventRemoval(editing.build_series_removal(group[0]), f"{format_title(group[0])} series", group[0].title)
        if uid in series_uids
        else EventRemoval(editing.build_occurrence_removal(group, ctx.now), _format_label(group[0]), group[0].title)
        for (_, uid), group in groups.items()
    ]


def _format_label(event: CalendarEvent) -> str:
    """Return the name of `event` in the trash, where "tomorrow" would become wrong."""
    return f"{format_title(event)} on {event.start:%B} {event.start.day}"


def _build_plan(ctx: Ctx, changes: Sequence[EventChange], reply: str, **fields: Any) -> Plan:
    calendars = get_calendars(ctx)
    # A dry run skips a plan that is `online`, but its later turns must see the change.
    addresses = () if ctx.dry_run else (calendars.get_address(change.calendar) for change in changes)
    return Plan(
        reply,
        do=lambda: calendars.write_changes(changes),
        undo=lambda: calendars.write_changes([change.build_inverse() for change in reversed(changes)]),
        online=next(filter(None, addresses), ""),
        **fields,
    )


def _require_writable(events: Sequence[CalendarEvent]) -> None:
    for event in events:
        if not event.calendar.is_writable:
            raise HarkenError(f"{format_title(event)} is on {event.calendar.name}, which I can only read.")


def _get_target_name(name: str | None) -> str | None:
    return None if not name or is_generic_name(name) else calendar_cues.remove_generic_words(name)


def _describe_clashes(ctx: Ctx, draft: EventDraft, own_key_prefix: str) -> str:
    """Return a warning that names the busy events that overlap `draft`, other than the one being changed."""
    events = () if draft.is_all_day else get_calendars(ctx).iter_events(draft.start, draft.end, ctx.now)
    clashes = [
        f"{format_title(event)} at {format_time(event.start)}"
        for event in events
        if event.is_busy and own_key_prefix not in (event.key, event.resource.uid)
    ]
    return f" That clashes with {listing(clashes, most=_MAX_NAMED_EVENTS)}." if clashes else ""


def _describe_guests(events: Sequence[CalendarEvent], ctx: Ctx) -> str:
    shared_events = [event for event in events if event.guests]
    guests = list(dict.fromkeys(guest for event in shared_events for guest in event.guests))
    subject = f"{format_event(events[0], ctx.now)}, has" if len(events) == 1 else "Some of these have"
    return f"{subject} guests: {listing(guests, most=_MAX_NAMED_EVENTS)}."


def _format_titles(events: Sequence[CalendarEvent], ctx: Ctx) -> str:
    titles = listing(list(dict.fromkeys(map(format_title, events))), most=_MAX_NAMED_EVENTS + 2)
    days = dict.fromkeys(format_relative_day(event.start.date(), ctx.now.date()) for event in (events[0], events[-1]))
    return f"{titles}, {' to '.join(days)}"


def _serialize_draft(draft: EventDraft) -> dict[str, JsonValue]:
    return {
        "text": draft.title,
        "time": draft.start.replace(tzinfo=None).isoformat(timespec="seconds"),
        "duration": round(draft.end.timestamp() - draft.start.timestamp()),
    }
