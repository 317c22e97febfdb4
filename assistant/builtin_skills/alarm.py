"""Alarms, and silencing and snoozing the active alerts of any skill."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

from assistant.builtin_skills.calls import SILENCE_CALL, SNOOZE_CALL
from assistant.builtin_skills.common.schedule import Schedule
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry, to_fixed_offset
from assistant.entities.datetimes import Moment
from assistant.language.en.formatting import format_duration, format_moment, format_time
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills import active_alerts
from assistant.skills.api import (
    Ask,
    Call,
    Context,
    Duration,
    HarkenError,
    Missing,
    Name,
    NotMine,
    Plan,
    Skill,
    When,
    storing,
)
from assistant.skills.examples import load_examples


class Settings(BaseModel):
    snooze: int = Field(9, ge=1, le=120, title="Snooze for (minutes)")


skill = Skill(
    "alarm",
    Settings,
    title="Alarms",
    description="Rings at a time of day, once or regularly.",
    openers=("Alarm set.", "Snoozed.", "At what time?"),
    examples=load_examples("alarm"),
)
Ctx = Context[Settings]

_ALARM_PATTERN = r"alarm|wake|waking"
_LABEL_FILLER = re.compile(r"^(?:(?:the|my|a|an|new|another|second|recurring|repeating)\b\s*)+", re.IGNORECASE)


def _format_alarm_name(entry: ScheduleEntry, now: datetime) -> str:
    label = "snoozed" if entry.snoozed else entry.text
    return f"{label}, {entry.format_due_time(now)}" if label else entry.format_due_time(now)


def _format_announcement(entry: ScheduleEntry, now: datetime) -> str:
    return f"Alarm: {entry.text}." if entry.text else f"It's your {format_time(entry.get_local_due_time(now))} alarm."


ALARMS = Schedule("alarm", "label", _format_alarm_name, _format_announcement)


@skill.command("set", requires=rf"{_ALARM_PATTERN}|woke|awake|up\b|ring|buzz|alert|out of bed")
def set_alarm(ctx: Ctx, time: Annotated[When, Ask("For what time?")], label: Name = "") -> Plan:
    """Set an alarm."""
    if not time.has_time:
        raise Missing("time", "At what time?", keep=True)
    entry = ALARMS.create_entry(ctx, _LABEL_FILLER.sub("", label), time)
    return ALARMS.plan_write(
        ctx, ctx.store.new_key(), entry, f"Alarm set. {format_sentence(_format_alarm_name(entry, ctx.now))}"
    )


@skill.command("list", read_only=True, requires=rf"{_ALARM_PATTERN}|woken|get(ting)? up")
def list_alarms(ctx: Ctx, time: When | None = None, label: Name | None = None) -> Plan:
    """Hear your alarms."""
    return ALARMS.plan_listing(ctx, label, time)


@skill.command("cancel", destructive=True, requires=_ALARM_PATTERN)
def cancel_alarm(ctx: Ctx, time: When | None = None, label: Name | None = None) -> Plan:
    """Cancel an alarm."""
    if active_alerts.get_active_alert_texts(ctx.store) and not (
        time or label or re.search(r"(?i)\balarms\b", ctx.heard)
    ):
        return storing(active_alerts.build_silence_edit(ctx.store, ctx.now), "Okay.", harmless=True)
    return ALARMS.plan_cancellation(ctx, ALARMS.select_entries(ctx, label, time), time, label)


@skill.command("change", requires=_ALARM_PATTERN)
def change_alarm(ctx: Ctx, time: When | None = None, old: When | None = None, label: Name | None = None) -> Plan:
    """Change an alarm."""
    if not ALARMS.get_collection(ctx).all():
        raise NotMine("You have no alarms.")  # "Make the alarm ring at six" falls back to `set`.
    if old and not ALARMS.filter_by_time(ctx, old) and re.match(r"(?i)set|wake", ctx.heard):
        raise NotMine("I can't find that alarm.")  # So does "Set the alarm for eight, not seven".
    return ALARMS.plan_reschedule(ctx, label, old, time)


@skill.command("snooze", requires=r"snooz|alarm|minutes|sleep", essential=True)
def snooze_alarm(ctx: Ctx, duration: Duration | None = None) -> Plan:
    """Snooze the alarm."""
    alerts = active_alerts.get_alert_collection(ctx.store)
    ringing_alerts = {key: alert for key, alert in alerts.all().items() if alert.silenced_at is None}
    if not (snoozed_alerts := ringing_alerts or alerts.all()):
        raise HarkenError("Nothing is ringing.")
    duration = duration or timedelta(minutes=ctx.settings.snooze)
    if not timedelta() < duration <= timedelta(days=7):
        raise Missing("duration", "I can snooze for up to a week. For how long?")
    due = to_fixed_offset(ctx.now) + duration
    new_entries = {
        ctx.store.new_key(): ScheduleEntry(alert.text, due, due, floats=False, snoozed=True)
        for alert in snoozed_alerts.values()
    }
    schedule_edit, alert_edit = ALARMS.get_collection(ctx).edit(new_entries), alerts.edit(dict.fromkeys(snoozed_alerts))

    def apply_edits() -> None:
        with ctx.store.transaction():
            schedule_edit.apply()
            alert_edit.apply()

    def revert_edits() -> None:
        with ctx.store.transaction():
            schedule_edit.revert()
            alert_edit.revert()

    slots = {"duration": int(duration.total_seconds())}
    return Plan(
        f"Snoozed. {format_sentence(format_duration(duration))}",
        do=apply_edits,
        undo=revert_edits,
        about=list(new_entries),
        slots=slots,
    )


@skill.command("silence", requires=r"alarm|ring|beep|buzz|awake", essential=True)
def silence_alarm(ctx: Ctx) -> Plan | str:
    """Silence the alarm."""
    if active_alerts.get_active_alert_texts(ctx.store):
        return storing(active_alerts.build_silence_edit(ctx.store, ctx.now), "")
    upcoming_entries = ALARMS.filter_by_time(ctx, None)
    if not upcoming_entries or not re.search(r"(?i)\balarms?\b.*\boff\b|\b(?:off|stop)\b.*\balarms?\b", ctx.heard):
        return "Nothing is ringing."
    # With no active alert, "turn off my alarm" refers to an upcoming one.
    key, entry = next(iter(upcoming_entries.items()))
    if re.search(r"(?i)\balarms\b", ctx.heard) and len(upcoming_entries) > 1:
        return replace(
            ALARMS.plan_cancellation(ctx, upcoming_entries, None), confirm="Nothing is ringing. Cancel all your alarms?"
        )
    plan = ALARMS.plan_cancellation(ctx, {key: entry}, Moment.on(entry.get_local_due_time(ctx.now).date()))
    return replace(
        plan,
        confirm=f"Nothing is ringing. Turn off the next alarm, "
        f"{format_moment(entry.get_local_due_time(ctx.now), ctx.now)}?",
    )


@skill.phrases
def get_ringing_phrases(ctx: Ctx) -> dict[str, Call]:
    if not active_alerts.get_active_alert_texts(ctx.store):
        return {}
    silence_phrases, snooze_phrases = skill.examples["silence"].phrases, skill.examples["snooze"].phrases
    return dict.fromkeys(silence_phrases, SILENCE_CALL) | dict.fromkeys(snooze_phrases, SNOOZE_CALL)


@skill.names
def list_alarm_labels(ctx: Ctx) -> list[str]:
    labels = [entry.text for entry in ALARMS.get_collection(ctx).all().values() if entry.text and not entry.snoozed]
    return ["Snooze", "Stop", *labels] if active_alerts.get_active_alert_texts(ctx.store) else labels


skill.agenda(lambda ctx: ALARMS.list_scheduled(ctx, "alarm"))
skill.due(ALARMS.fire_due_entries)
