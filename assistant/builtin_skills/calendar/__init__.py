"""The calendar skill. Modules that need the calendar libraries are imported only when a command runs."""

from assistant.builtin_skills.calendar.agenda import plan_answer
from assistant.builtin_skills.calendar.availability import plan_free_time
from assistant.builtin_skills.calendar.selection import Scope, get_recent_events
from assistant.builtin_skills.common.event_search import get_calendars
from assistant.builtin_skills.reminder import plan_event_reminder
from assistant.calendars.config import CALENDAR_SKILL, CalendarSettings
from assistant.calendars.preloading import Preloader
from assistant.language.en import calendar_cues as cues
from assistant.nlu.slot_types import ExplicitDuration, Period
from assistant.skills.api import Context, Name, NotMine, Plan, Skill, When
from assistant.skills.examples import load_examples

skill = Skill(
    CALENDAR_SKILL,
    CalendarSettings,
    description="Reads and changes your calendars: .ics files, CalDAV accounts and subscriptions.",
    enabled=False,
    needs=lambda settings: "" if settings.has_sources else "a calendar file, a CalDAV account or a subscription",
    examples=load_examples(CALENDAR_SKILL),
)
Ctx = Context[CalendarSettings]
_preloader = Preloader()


@skill.command("list", read_only=True, requires=cues.REQUIRED_TO_LIST, topic=cues.QUESTION_TOPIC)
def list_events(ctx: Ctx, day: Period | None = None, text: Name | None = None, calendar: Name | None = None) -> Plan:
    """Hear what's on your calendar."""
    return plan_answer(ctx, day, text, calendar)


@skill.command("find", read_only=True, requires=cues.REQUIRED_TO_FIND)
def find_free_time(
    ctx: Ctx, day: Period | None = None, duration: ExplicitDuration | None = None, activity: Name | None = None
) -> Plan:
    """Find free time in your calendar."""
    del activity  # It only accounts for the words of the request.
    return plan_free_time(ctx, day, duration)


@skill.command("add", requires=cues.REQUIRED_TO_ADD)
def add_event(
    ctx: Ctx,
    text: Name | None = None,
    time: Period | None = None,
    duration: ExplicitDuration | None = None,
    guest: Name | None = None,
    location: Name | None = None,
    calendar: Name | None = None,
) -> Plan:
    """Add an event to your calendar."""
    from assistant.builtin_skills.calendar.changes import plan_addition

    return plan_addition(ctx, cues.add_guest(text, guest) if guest else text, time, duration, location or "", calendar)


@skill.command("change", requires=cues.NO_OTHER_OBJECT, topic=cues.TOPIC)
def change_event(
    ctx: Ctx,
    time: When | None = None,
    old: When | None = None,
    text: Name | None = None,
    duration: ExplicitDuration | None = None,
    title: Name | None = None,
    scope: Scope | None = None,
) -> Plan:
    """Move or change an event."""
    from assistant.builtin_skills.calendar.changes import plan_edit

    return plan_edit(ctx, text, old, time, duration, title, scope)


@skill.command("cancel", destructive=True, requires=cues.NO_OTHER_OBJECT, topic=cues.TOPIC)
def cancel_event(ctx: Ctx, time: Period | None = None, text: Name | None = None, scope: Scope | None = None) -> Plan:
    """Cancel an event."""
    from assistant.builtin_skills.calendar.changes import plan_cancellation

    return plan_cancellation(ctx, text, time, scope)


@skill.command("remind")
def remind_of_event(ctx: Ctx, time: When) -> Plan:
    """Set a reminder for the event that was just named."""
    if not (time.offset and not time.event and len(events := get_recent_events(ctx)) == 1):
        raise NotMine
    return plan_event_reminder(ctx, events[0], time)


@skill.poll
def preload_events(ctx: Ctx) -> None:
    _preloader.start_if_due(lambda: get_calendars(ctx), ctx.now)


@skill.connection_test
def check_connection(ctx: Ctx) -> str:
    return get_calendars(ctx).check_sources(ctx.now)
