"""Timers."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from assistant.events import Scheduled
from assistant.language.en.durations import DURATION
from assistant.language.en.formatting import format_duration
from assistant.language.en.references import parse_length_rank
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills import active_alerts
from assistant.skills.api import (
    Ask,
    Choice,
    Context,
    Deletion,
    Duration,
    HarkenError,
    Keywords,
    Missing,
    Name,
    NoSettings,
    NotMine,
    Plan,
    Skill,
    Targets,
    count,
    guard_change,
    listing,
    storing,
)
from assistant.skills.examples import load_examples
from assistant.storage.collections import Collection
from assistant.text.sentences import capitalize_first
from assistant.text.spelling import respell_text

MAX_TIMER_DURATION = timedelta(days=7)

skill = Skill(
    "timer",
    NoSettings,
    title="Timers",
    description="Counts down, several at a time.",
    openers=("Timer set.", "Cancelled.", "Paused.", "Resumed.", "Done.", "You have no timers."),
    examples=load_examples("timer"),
)
Ctx = Context[NoSettings]
Direction = Annotated[
    str,
    Keywords(
        to=r"(?:change|set|make|switch|update|reduce|cut|shorten|extend|increase|decrease|lower|modify|adjust|edit|bump|bring)"
        r"\b.*\b(?:timer|countdown|it)(?: up| down| from .*)? to(?! another)",
        less=r"off|away|from|subtract|remove|reduce|cut|shorten|shorter|less|fewer|minus|decrease|deduct|shave|trim",
        more=r"add|more|extra|extend|another|longer|plus|increase|additional|put|tack|lengthen|delay|prolong|^and|by",
    ),
]
_TIMER_PATTERN = r"tim(?:er|ing)|count ?down|clock"
_ADD_TIME_REQUEST = re.compile(
    r"\badd\b.*\bto (?:my|the) (?:\w+ )?timer\b|\btimer needs (?:another|an extra)\b", re.IGNORECASE
)
_LABEL_FILLER = re.compile(
    r"^(?:(?:the|my|a|an|new|another|second|quick|extra|separate)\b\s*)+|\s*\btimers?$", re.IGNORECASE
)


@dataclass(frozen=True)
class Timer:
    label: str
    seconds: float  # The total duration.
    ends: float | None  # A POSIX timestamp, or None while paused.
    paused_with: float = 0  # The remaining seconds while paused.

    @property
    def name(self) -> str:
        return f"{self.label or format_duration(timedelta(seconds=self.seconds), adjective=True)} timer"

    def get_remaining_seconds(self, now: datetime) -> float:
        return self.paused_with if self.ends is None else max(0, self.ends - now.timestamp())

    def start_countdown(self, remaining_seconds: float, now: datetime) -> Timer:
        return replace(self, ends=now.timestamp() + remaining_seconds)


@skill.command("start", requires=rf"{_TIMER_PATTERN}|time|count|minute|second|hour")
def start_timer(ctx: Ctx, duration: Annotated[Duration, Ask("For how long?", "5 minutes")], label: Name = "") -> Plan:
    """Start a timer."""
    if _ADD_TIME_REQUEST.search(ctx.heard):
        raise NotMine
    label, key = _LABEL_FILLER.sub("", label), ctx.store.new_key()
    if ctx.heard.isupper() or ctx.heard.startswith(label):
        label = label.lower()  # The capitals come from sentence casing, not from a proper noun.
    timer = Timer(label, _validate_duration(duration), None).start_countdown(duration.total_seconds(), ctx.now)
    reply = f"Timer set. {format_sentence(format_duration(duration) + f' for {label}' * bool(label))}"
    if 0 < len(label.split()) < 3:
        reply = f"{capitalize_first(label)} timer, {format_duration(duration)}."
    return storing(_get_timer_collection(ctx).edit({key: timer}), reply, about=[key], slots={"label": label or None})


@skill.command("status", read_only=True)
def get_timer_status(ctx: Ctx, label: Name | None = None) -> Plan:
    """Hear how long is left."""
    if (
        label
        and not re.search(r"(?i)time|left|remain|count", ctx.heard)
        and not ctx.matching(_build_choices(ctx), label)
    ):
        raise NotMine  # For example, "how long has the government got?"
    if not _get_timer_collection(ctx).all():
        return Plan("You have no timers.")
    timers = _select_timers(ctx, label) if label else dict(_get_timer_collection(ctx).all())
    descriptions = [
        f"{_format_remaining_time(timer, ctx)} on the {timer.name}{', paused' * (timer.ends is None)}"
        for timer in timers.values()
    ]
    if len(timers) > 1:
        return Plan(f"{count(len(timers), 'timer')}: {listing(descriptions, most=5)}.", about=list(timers))
    (timer,) = timers.values()
    name_suffix = f" on the {timer.name}" if timer.label else ""
    return Plan(
        f"{_format_remaining_time(timer, ctx).capitalize()} left{name_suffix}{', paused' * (timer.ends is None)}.",
        about=list(timers),
    )


@skill.command("cancel", destructive=True, requires=_TIMER_PATTERN)
def cancel_timer(ctx: Ctx, label: Name | None = None) -> Plan:
    """Cancel a timer."""
    if active_alerts.get_active_alert_texts(ctx.store, "timer") and not (
        label and ctx.pick_many(_build_choices(ctx), label)
    ):
        return storing(active_alerts.build_silence_edit(ctx.store, ctx.now), "Okay.", harmless=True)
    timers = _select_timers(ctx, label)
    choices = [choice for choice in _build_choices(ctx) if choice.value in timers]
    # `_select_timers` has matched the exception against all timers, so it must not be matched against `choices` too.
    targets = (
        Targets(choices, is_exact=False) if ctx.referents.exception else ctx.targets(choices, _get_name(ctx, label))
    )
    names, edit = listing(targets.names, most=3), _get_timer_collection(ctx).edit(dict.fromkeys(targets.values))
    deletion = Deletion(targets, f"Cancel {names}?")
    return storing(edit, f"Cancelled. {format_sentence(names)}", about=targets.values, deletion=deletion)


@skill.command("pause", requires=_TIMER_PATTERN)
def pause_timer(ctx: Ctx, label: Name | None = None) -> Plan:
    """Pause a timer."""
    timers = _select_timers(ctx, label, paused=False)
    paused = {
        key: replace(timer, ends=None, paused_with=timer.get_remaining_seconds(ctx.now))
        for key, timer in timers.items()
    }
    return _plan_update(ctx, paused, label, "Paused")


@skill.command("resume", requires=_TIMER_PATTERN)
def resume_timer(ctx: Ctx, label: Name | None = None) -> Plan:
    """Resume a timer."""
    timers = _select_timers(ctx, label, paused=True)
    resumed = {key: timer.start_countdown(timer.paused_with, ctx.now) for key, timer in timers.items()}
    return _plan_update(ctx, resumed, label, "Resumed")


@skill.command("restart", requires=_TIMER_PATTERN)
def restart_timer(ctx: Ctx, label: Name | None = None, duration: Duration | None = None) -> Plan:
    """Restart a timer."""
    restarted = {}
    for key, timer in _select_timers(ctx, label).items():
        seconds = _validate_duration(duration) if duration else timer.seconds
        restarted[key] = replace(timer, seconds=seconds).start_countdown(seconds, ctx.now)
    return _plan_update(ctx, restarted, label, "Restarted")


@skill.command("adjust")
def adjust_timer(
    ctx: Ctx,
    duration: Annotated[Duration, Ask("By how much, or to what?")],
    label: Name | None = None,
    direction: Direction = "to",
) -> Plan:
    """Change a timer."""
    delta = {"more": duration, "less": -duration}.get(direction)
    seconds = int((delta or duration).total_seconds())
    slots = {"by": seconds if delta else None, "duration": None if delta else seconds, "direction": None}
    try:
        timers = _select_timers(ctx, label)
    except NotMine, HarkenError:
        if not (delta and active_alerts.get_active_alert_texts(ctx.store, "timer")):
            raise
        return Plan(then=[f"snooze for {abs(seconds)} seconds"], slots=slots)
    updated_timers = {}
    for key, timer in timers.items():
        remaining = timer.get_remaining_seconds(ctx.now) + seconds if delta else seconds
        if remaining <= 0 and delta:
            raise HarkenError(f"There's only {_format_remaining_time(timer, ctx)} left on the {timer.name}.")
        remaining = _validate_duration(timedelta(seconds=remaining))
        timer = timer if delta else replace(timer, seconds=remaining)  # A relative change keeps the timer's name.
        updated_timers[key] = (
            replace(timer, paused_with=remaining) if timer.ends is None else timer.start_countdown(remaining, ctx.now)
        )
    return replace(_plan_update(ctx, updated_timers, label, ctx.vary("Done", "Okay")), slots=slots)


@skill.names
def list_timer_labels(ctx: Ctx) -> list[str]:
    return [timer.name for timer in _get_timer_collection(ctx).all().values() if timer.label]


@skill.agenda
def list_scheduled_timers(ctx: Ctx) -> list[Scheduled]:
    def get_due_time(timer: Timer) -> datetime | None:
        return None if timer.ends is None else datetime.fromtimestamp(timer.ends, ctx.now.tzinfo)

    timers = _get_timer_collection(ctx).all()
    return [
        Scheduled("timer", key, timer.label, get_due_time(timer), timer.get_remaining_seconds(ctx.now))
        for key, timer in timers.items()
    ]


@skill.due
def fire_expired_timers(ctx: Ctx) -> list[str]:
    timers, now = _get_timer_collection(ctx), ctx.now.timestamp()

    def get_end_timestamps() -> dict[int, float]:
        return {key: timer.ends for key, timer in timers.all().items() if timer.ends is not None}

    if ctx.clock_jump:  # Shift the end timestamps, so that the remaining durations are unchanged.
        timers.write(
            {key: replace(timers.all()[key], ends=end + ctx.clock_jump) for key, end in get_end_timestamps().items()}
        )
    if all(end > now for end in get_end_timestamps().values()):
        return []
    with ctx.store.transaction():
        overdue_by_key = {key: timedelta(seconds=now - end) for key, end in get_end_timestamps().items() if end <= now}
        texts = [_format_expiry_message(timers.all()[key], overdue) for key, overdue in overdue_by_key.items()]
        timers.remove(*overdue_by_key)
        return active_alerts.start_alerts(ctx.store, "timer", texts)


def _format_expiry_message(timer: Timer, overdue: timedelta) -> str:
    minutes = timedelta(minutes=overdue // timedelta(minutes=1))
    return f"Your {timer.name} {f'ended {format_duration(minutes)} ago' if minutes else 'is done'}."


def _get_timer_collection(ctx: Ctx) -> Collection[Timer]:
    return ctx.store.collection("timers", Timer)


def _validate_duration(duration: timedelta) -> float:
    if duration < timedelta(seconds=1):
        raise Missing("duration", "A timer needs at least a second. For how long?")
    if duration > MAX_TIMER_DURATION:
        raise HarkenError(f"A timer can run for {MAX_TIMER_DURATION.days} days at most. For longer, set a reminder.")
    return duration.total_seconds()


def _build_choices(ctx: Ctx, paused: bool | None = None) -> list[Choice[int]]:
    def list_aliases(timer: Timer) -> list[str]:
        return [*filter(None, [timer.label]), format_duration(timedelta(seconds=timer.seconds))]

    timers = [
        (key, timer) for key, timer in _get_timer_collection(ctx).all().items() if paused in (None, timer.ends is None)
    ]
    return [Choice(key, f"the {timer.name}", list_aliases(timer), key) for key, timer in timers]


def _select_timers(ctx: Ctx, label: str | None, paused: bool | None = None) -> dict[int, Timer]:
    """Return the timers that `label` identifies by label or duration. `paused` filters by state unless None."""
    if not _get_timer_collection(ctx).all():
        # A bare "pause" may belong to another skill.
        raise (HarkenError if re.search(r"(?i)timer", ctx.heard) else NotMine)("You have no timers.")
    if not (choices := _build_choices(ctx, paused)):
        raise NotMine("No timer is paused." if paused else "No timer is running.")
    if ctx.referents.exception:  # An excepted timer may be in any state.
        targets = ctx.targets(_build_choices(ctx)).values
        if not (choices := [choice for choice in choices if choice.value in targets]):
            raise HarkenError("That leaves no timer to change.")
    name = _respell_label(label, choices) if label else "all" if ctx.referents.exception else None
    if label and label.lower() != "second" and (duration := DURATION.parse(label)):
        name = format_duration(duration)
        choices = [choice for choice in choices if name in choice.aliases]
    elif name and (rank := parse_length_rank(name.lower())) is not None and not _has_label(choices, name):
        timers = _get_timer_collection(ctx).all()
        seconds = sorted(timers[choice.value].seconds for choice in choices)[rank]
        name, choices = None, [choice for choice in choices if timers[choice.value].seconds == seconds]
    elif not label and re.search(r"\btimers\b|\bevery\b", ctx.heard, re.IGNORECASE) and " one of " not in ctx.heard:
        name = "all"
    if not (keys := ctx.pick_many(choices, name, ask="Which timer?")):
        state = {None: "", True: " paused", False: " running"}[paused]
        raise HarkenError(f"You have no {label} timer{state}." if label and label[0] != "#" else "That timer is gone.")
    return {key: _get_timer_collection(ctx).all()[key] for key in keys}


def _plan_update(ctx: Ctx, timers: dict[int, Timer], label: str | None, verb: str) -> Plan:
    first_timer = next(iter(timers.values()))
    name_suffix = f" on the {first_timer.name}" if first_timer.label else ""
    detail = (
        f"{_format_remaining_time(first_timer, ctx)} left{name_suffix}"
        if len(timers) == 1
        else count(len(timers), "timer")
    )
    plan = storing(_get_timer_collection(ctx).edit(timers), f"{verb}. {format_sentence(detail)}", about=list(timers))
    return guard_change(
        ctx, plan, [choice for choice in _build_choices(ctx) if choice.value in timers], _get_name(ctx, label)
    )


def _get_name(ctx: Ctx, label: str | None) -> str | None:
    """Return `label` as the timers spell it, or None if it is a duration, which matches only exactly."""
    return _respell_label(label, _build_choices(ctx)) if label and not DURATION.parse(label) else None


def _has_label(choices: list[Choice[int]], label: str) -> bool:
    return any(label.lower() in map(str.lower, choice.aliases) for choice in choices)


def _respell_label(label: str, choices: list[Choice[int]]) -> str:
    """Return `label` with the accents and hyphens that its words have in the names of `choices`."""
    return respell_text(label, "\n".join(choice.name for choice in choices))


def _format_remaining_time(timer: Timer, ctx: Ctx) -> str:
    """Format the remaining time. Round long durations, so that the text is still accurate when it is spoken."""
    seconds = timer.get_remaining_seconds(ctx.now)
    step_seconds = 60 if seconds >= 3600 else 30 if seconds >= 300 else 1
    return format_duration(timedelta(seconds=round(seconds / step_seconds) * step_seconds))
