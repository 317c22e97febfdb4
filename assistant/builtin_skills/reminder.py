"""Reminders."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from assistant.builtin_skills.common.event_search import TimeWindow, is_generic_name, search_events
from assistant.builtin_skills.common.schedule import Schedule
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.calendars import CalendarEvent, open_calendars
from assistant.dialogue.deletion import is_same_name
from assistant.entities.clock_times import DayPart
from assistant.entities.dates import UNKNOWN_DATE
from assistant.entities.datetimes import Moment
from assistant.language.en import calendar_cues
from assistant.language.en.agenda_formatting import format_event, format_title
from assistant.language.en.formatting import format_date, format_time
from assistant.language.en.reply_formatting import format_sentence, truncate_words
from assistant.skills.api import Ask, Context, Missing, NoSettings, NotMine, Plan, Skill, Text, When
from assistant.skills.examples import load_examples

skill = Skill(
    "reminder",
    NoSettings,
    title="Reminders",
    description="Tells you something at the right time.",
    openers=("Will do.", "Reminder set."),
    examples=load_examples("reminder"),
)
Ctx = Context[NoSettings]

_MAX_ANCHOR_EVENTS = 20
_REMINDER_PATTERN = r"remind|alert"
_OBLIGATION_PREFIX = re.compile(r"^I(?: need| have|['’]ve got) to (?=\w)", re.IGNORECASE)
_FIRST_TO_SECOND_PERSON = {
    "my": "your",
    "myself": "yourself",
    "mine": "yours",
    "me": "you",
    "i'm": "you're",
    "i am": "you are",
    "i was": "you were",
    "i've": "you've",
    "i'll": "you'll",
    "i": "you",
}
_FIRST_PERSON_WORD = re.compile(
    rf"\b(?:{'|'.join(sorted(_FIRST_TO_SECOND_PERSON, key=len, reverse=True))})\b(?![-.'])", re.IGNORECASE
)


def _to_second_person(text: str) -> str:
    """Convert first-person words for read-back: "call my sister" becomes "call your sister"."""
    return _FIRST_PERSON_WORD.sub(lambda match: _FIRST_TO_SECOND_PERSON[match[0].lower()], text)


def _format_reminder_name(entry: ScheduleEntry, now: datetime) -> str:
    return f"{truncate_words(_to_second_person(entry.text))}, {entry.format_due_time(now)}"


REMINDERS = Schedule(
    "reminder", "text", _format_reminder_name, lambda entry, _: f"Reminder: {_to_second_person(entry.text)}."
)


@skill.command(
    "set", requires=rf"{_REMINDER_PATTERN}|forget|remember|nudge|ping|shout|heads.up|alert|notif|tell me|warn me|prompt"
)
def set_reminder(
    ctx: Ctx, text: Annotated[Text, Ask("What should I remind you about?")], time: Annotated[When, Ask("When?", "9 AM")]
) -> Plan:
    """Set a reminder."""
    text = _OBLIGATION_PREFIX.sub("", text)
    if event := _find_anchor_event(ctx, text, time):
        return plan_event_reminder(
            ctx, event, time, "" if text.lower() == time.event.lower() or not time.event else text
        )
    return _plan_reminder(ctx, text, time)


def plan_event_reminder(ctx: Context[Any], event: CalendarEvent, time: Moment, text: str = "") -> Plan:
    """Plan a reminder at the offset in `time` from the start of `event`. `text` defaults to the event's name."""
    offset = time.offset
    assert offset
    if offset.seconds and event.is_all_day:
        raise Missing("time", f"{format_title(event)} has no start time. When should I remind you?")
    if offset.seconds:
        due = datetime.fromtimestamp(event.start.timestamp() + offset.seconds, ctx.now.tzinfo)
        if due <= ctx.now:
            raise Missing("time", f"That has passed: it's {format_event(event, ctx.now)}. When should I remind you?")
        due_time, name = Moment.at(due), f"{format_title(event)} at {format_time(event.start)}"
    else:
        anchor = Moment.on(event.start.date()) if event.is_all_day or offset.part else Moment.at(event.start)
        due_time = anchor.merge(Moment(time.clock, time.part, offset=offset))
        if not (due_time.clock or due_time.part):
            due_time = replace(due_time, part=DayPart.MORNING)
        name = f"{format_title(event)} on {format_date(event.start.date())}"
    return _plan_reminder(ctx, text or name, due_time)


def _find_anchor_event(ctx: Ctx, text: str, time: Moment) -> CalendarEvent | None:
    """Return the calendar event whose time the offset in `time` still lacks: "ten minutes before the review"."""
    if not time.offset or time.repeat or not (calendars := open_calendars(ctx.app_settings, ctx.store, ctx.dry_run)):
        return None
    name, has_day = time.event or text, time.day not in (None, UNKNOWN_DATE)
    window = TimeWindow.from_moment(Moment(day=time.day), ctx.now) if has_day else TimeWindow.from_now(ctx.now)
    events = [event for event in search_events(calendars, window, name, _MAX_ANCHOR_EVENTS) if event.start > ctx.now]
    if is_generic_name(name):
        events = [event for event in events if not event.is_all_day]
    events = [event for event in events if is_same_name(name, event.title)] or events
    if not events:
        return None
    is_last = calendar_cues.find_position(ctx.heard) is calendar_cues.Position.LAST and has_day
    return events[-1 if is_last else 0]


def _plan_reminder(ctx: Context[Any], text: str, time: Moment) -> Plan:
    entry = REMINDERS.create_entry(ctx, text, time)
    reply = (
        f"{ctx.vary('Will do', 'Reminder set')}. "
        f"{format_sentence(f'{entry.format_due_time(ctx.now)}: {truncate_words(_to_second_person(text))}')}"
    )
    return REMINDERS.plan_write(ctx, ctx.store.new_key(), entry, reply)


@skill.command("list", read_only=True, requires=rf"{_REMINDER_PATTERN}|coming up|remember|scheduled|forg")
def list_reminders(ctx: Ctx, time: When | None = None, text: Text | None = None) -> Plan:
    """Hear your reminders."""
    if calendar_cues.is_shared_with_reminders(ctx.heard) and open_calendars(ctx.app_settings, ctx.store, ctx.dry_run):
        raise NotMine
    return REMINDERS.plan_listing(ctx, text, time)


@skill.command("cancel", destructive=True, requires=_REMINDER_PATTERN)
def cancel_reminder(ctx: Ctx, time: When | None = None, text: Text | None = None) -> Plan:
    """Cancel a reminder."""
    return REMINDERS.plan_cancellation(ctx, REMINDERS.select_entries(ctx, text, time), time, text)


@skill.command("change", requires=_REMINDER_PATTERN)
def change_reminder(ctx: Ctx, time: When | None = None, old: When | None = None, text: Text | None = None) -> Plan:
    """Change a reminder."""
    return REMINDERS.plan_reschedule(ctx, text, old, time)


skill.agenda(lambda ctx: REMINDERS.list_scheduled(ctx, "reminder"))
skill.due(REMINDERS.fire_due_entries)
