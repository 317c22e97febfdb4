"""Running any command later, once or regularly."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from assistant.builtin_skills.common.schedule import Schedule
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry, to_fixed_offset
from assistant.builtin_skills.reminder import REMINDERS
from assistant.entities.clock_times import DayPart
from assistant.entities.datetimes import Moment
from assistant.language.en.formatting import format_moment
from assistant.language.en.modifier_cues import build_retractions
from assistant.language.en.reply_formatting import format_sentence, truncate_words
from assistant.skills.api import (
    Ask,
    Call,
    Context,
    Deferred,
    HarkenError,
    Missing,
    Name,
    NoSettings,
    NotMine,
    Plan,
    Repeat,
    Skill,
    When,
)
from assistant.skills.examples import load_examples
from assistant.skills.unattended import DueCommand, MissedCommand

MAX_LATENESS = timedelta(minutes=5)  # A command that is later than this is dropped: the user no longer expects it.

skill = Skill(
    "schedule",
    NoSettings,
    title="Scheduled commands",
    description="Runs any command later, once or regularly.",
    openers=("Scheduled.",),
    examples=load_examples("schedule"),
)
Ctx = Context[NoSettings]

_SCHEDULE_PATTERN = r"schedul|pending|planned|queued|delayed|later\b"
_COMMAND_NOUN = re.compile(r"\b(?:command|action|task|job|run)", re.IGNORECASE)


def _format_command_name(entry: ScheduleEntry, now: datetime) -> str:
    return f"{truncate_words(entry.text)}, {entry.format_due_time(now)}"


def _format_missed_notice(entry: ScheduleEntry, now: datetime) -> str:
    # The notice omits the command's text, which may be sensitive.
    return f"I skipped a scheduled command. It was due {format_moment(entry.get_local_due_time(now), now)}."


COMMANDS = Schedule("scheduled command", "command", _format_command_name, _format_missed_notice)


@skill.command("add", sensitive=True)
def schedule_command(
    ctx: Ctx,
    command: Annotated[Deferred, Ask("What should I do?")],
    time: Annotated[When, Ask("When?")],
    repeat: Repeat | None = None,
) -> Plan:
    """Run a command later."""
    preview = ctx.preview(command)
    if not preview.is_command or ctx.command in preview.command.intent_names:
        raise NotMine("I can't schedule that. Say the whole command, and when to run it.")
    if preview.is_interactive:
        raise HarkenError("I can't schedule that, because I'd need you then. Say the whole command, and when.")
    if preview.failure:
        raise HarkenError(f"I haven't scheduled that. {preview.failure}")
    time = time.merge(Moment(repeat=repeat)) if repeat else time
    if time.clock and not (time.clock.is_24_hour or time.part) and "morning" in command.lower():
        time = replace(time, part=DayPart.MORNING)  # "Run my morning routine at six."
    if not time.has_time:
        raise Missing("time", "At what time?", keep=True)
    entry = replace(COMMANDS.create_entry(ctx, command, time), command=preview.command)
    reply = f"Scheduled. {format_sentence(_format_command_name(entry, ctx.now))}"
    plan = COMMANDS.plan_write(ctx, ctx.store.new_key(), entry, reply)
    if questions := preview.command.confirmed_questions:
        return replace(plan, confirm=format_sentence(f"{entry.format_due_time(ctx.now)}: {' '.join(questions)}"))
    return plan


@skill.command("list", read_only=True, sensitive=True, requires=_SCHEDULE_PATTERN)
def list_commands(ctx: Ctx, time: When | None = None) -> Plan:
    """Hear your scheduled commands."""
    plan = COMMANDS.plan_listing(ctx, None, time)
    if REMINDERS.filter_by_time(ctx, time) and not _COMMAND_NOUN.search(ctx.heard):  # "What's scheduled?"
        return replace(plan, say=f"{plan.say} {REMINDERS.plan_listing(ctx, None, time).say}")
    return plan


@skill.command("cancel", destructive=True, essential=True, requires=_SCHEDULE_PATTERN)
def cancel_command(ctx: Ctx, time: When | None = None, command: Name | None = None) -> Plan:
    """Cancel a scheduled command."""
    if not COMMANDS.get_collection(ctx).all():
        raise NotMine("You have no scheduled commands.")
    return COMMANDS.plan_cancellation(ctx, COMMANDS.select_entries(ctx, command, time), time, command)


@skill.phrases
def get_cancellation_phrases(ctx: Ctx) -> dict[str, Call]:
    """Make "don't lock the screen" and "cancel the lock" cancel a scheduled "lock the screen"."""
    return {
        phrase: Call("schedule.cancel", {"command": entry.text})
        for entry in COMMANDS.get_collection(ctx).all().values()
        for phrase in build_retractions(entry.text, entry.command_verbs)
    }


@skill.due
def take_due_commands(ctx: Ctx) -> list[DueCommand]:
    def resolve_entry(entry: ScheduleEntry) -> DueCommand:
        is_on_time = to_fixed_offset(ctx.now) - entry.get_local_due_time(ctx.now) <= MAX_LATENESS
        if entry.command and is_on_time:
            return entry.command
        return MissedCommand(COMMANDS.format_announcement(entry, ctx.now))

    return COMMANDS.take_due_entries(ctx, lambda entries: [resolve_entry(entry) for entry in entries])
