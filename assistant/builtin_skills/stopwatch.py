"""A stopwatch with laps. It is stored, so it keeps running while Harken is closed."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from assistant.language.en.formatting import format_duration
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills.api import Context, NoSettings, NotMine, Plan, Skill, count, listing, storing
from assistant.skills.examples import load_examples
from assistant.storage.collections import Collection

skill = Skill(
    "stopwatch",
    NoSettings,
    description="Counts up, and records laps.",
    openers=("Stopwatch started.",),
    examples=load_examples("stopwatch"),
)
Ctx = Context[NoSettings]

_KEY = 0
_MAX_LISTED_LAPS = 5
_NOT_RUNNING_MESSAGE = "The stopwatch isn't running."
_STOPWATCH_PATTERN = r"stop ?watch"
_LAP_PATTERN = r"(?:lap|split)s?\b"
_RESUME_REQUEST = re.compile(r"\b(?:resume|continue|unpause|carry on|keep|back up)\b", re.IGNORECASE)
_RESTART_REQUEST = re.compile(r"\b(?:restart|reset|over|zero|new)\b", re.IGNORECASE)
_PAUSE_REQUEST = re.compile(r"\b(?:pause|hold|freeze|suspend)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Stopwatch:
    """Stored: do not rename the fields."""

    start_timestamp: float | None  # The POSIX time of the last start, or None while it is stopped.
    earlier_seconds: float = 0  # The time that had elapsed before the last start.
    split_seconds: tuple[float, ...] = ()  # The elapsed time at the end of each lap.
    is_paused: bool = False  # A plain "start" continues a paused stopwatch, but starts a stopped one from zero.

    @property
    def is_running(self) -> bool:
        return self.start_timestamp is not None

    @property
    def lap_seconds(self) -> list[float]:
        return [end - start for start, end in pairwise((0, *self.split_seconds))]

    def get_elapsed_seconds(self, now: datetime) -> float:
        running_seconds = 0 if self.start_timestamp is None else max(0, now.timestamp() - self.start_timestamp)
        return self.earlier_seconds + running_seconds


@skill.command("start", requires=rf"{_STOPWATCH_PATTERN}|timing|count(?:ing)? up")
def start_stopwatch(ctx: Ctx) -> Plan:
    """Start the stopwatch."""
    stopwatch = _get_collection(ctx).get(_KEY)
    if stopwatch and not _RESTART_REQUEST.search(ctx.heard):
        elapsed_text = _format_elapsed_time(ctx, stopwatch)
        if stopwatch.is_running:
            return Plan(f"The stopwatch is already running, at {elapsed_text}.")
        if stopwatch.is_paused or _RESUME_REQUEST.search(ctx.heard):
            resumed = replace(stopwatch, start_timestamp=ctx.now.timestamp(), is_paused=False)
            return _plan_write(ctx, resumed, f"Resumed, from {elapsed_text}.")
    return _plan_write(ctx, Stopwatch(ctx.now.timestamp()), "Stopwatch started.")


@skill.command("stop", requires=rf"{_STOPWATCH_PATTERN}|timing")
def stop_stopwatch(ctx: Ctx) -> Plan:
    """Stop the stopwatch."""
    stopwatch, is_paused = _get_running_stopwatch(ctx), bool(_PAUSE_REQUEST.search(ctx.heard))
    stopped = Stopwatch(None, stopwatch.get_elapsed_seconds(ctx.now), stopwatch.split_seconds, is_paused)
    return _plan_write(
        ctx, stopped, f"{'Paused' if is_paused else 'Stopped'}, at {_format_elapsed_time(ctx, stopped)}."
    )


@skill.command("lap", repeatable=True, requires=rf"(?<!my )(?<!your ){_LAP_PATTERN}")
def record_lap(ctx: Ctx) -> Plan:
    """Record a lap on the stopwatch."""
    stopwatch = _get_running_stopwatch(ctx)
    stopwatch = replace(stopwatch, split_seconds=(*stopwatch.split_seconds, stopwatch.get_elapsed_seconds(ctx.now)))
    laps = stopwatch.lap_seconds
    total = f" Total, {_format_elapsed_time(ctx, stopwatch)}." * (len(laps) > 1)
    return _plan_write(ctx, stopwatch, f"Lap {len(laps)}, {_format_seconds(laps[-1])}.{total}")


@skill.command("status", read_only=True, requires=rf"{_STOPWATCH_PATTERN}|elapsed|timing|(?:my|last) {_LAP_PATTERN}")
def get_status(ctx: Ctx) -> str:
    """Hear the time on the stopwatch."""
    if not (stopwatch := _get_collection(ctx).get(_KEY)):
        return _NOT_RUNNING_MESSAGE
    if re.search(rf"\b{_LAP_PATTERN}", ctx.heard, re.IGNORECASE):
        return _describe_laps(stopwatch.lap_seconds)
    state = "" if stopwatch.is_running else ", paused" if stopwatch.is_paused else ", stopped"
    return format_sentence(_format_elapsed_time(ctx, stopwatch) + state)


@skill.command("reset", requires=_STOPWATCH_PATTERN)
def reset_stopwatch(ctx: Ctx) -> Plan:
    """Reset the stopwatch."""
    if not (stopwatch := _get_collection(ctx).get(_KEY)):
        return Plan("The stopwatch is already at zero.")
    return _plan_write(ctx, None, f"Reset. It was at {_format_elapsed_time(ctx, stopwatch)}.")


@skill.due
def compensate_clock_jump(ctx: Ctx) -> list[str]:
    """Shift the start, so that setting the system clock leaves the elapsed time unchanged."""
    if ctx.clock_jump and (stopwatch := _get_collection(ctx).get(_KEY)) and stopwatch.start_timestamp is not None:
        _get_collection(ctx).put(_KEY, replace(stopwatch, start_timestamp=stopwatch.start_timestamp + ctx.clock_jump))
    return []


def _get_collection(ctx: Ctx) -> Collection[Stopwatch]:
    return ctx.store.collection("stopwatch", Stopwatch)


def _get_running_stopwatch(ctx: Ctx) -> Stopwatch:
    if (stopwatch := _get_collection(ctx).get(_KEY)) and stopwatch.is_running:
        return stopwatch
    raise NotMine(_NOT_RUNNING_MESSAGE)


def _plan_write(ctx: Ctx, stopwatch: Stopwatch | None, reply: str) -> Plan:
    return storing(_get_collection(ctx).edit({_KEY: stopwatch}), reply)


def _describe_laps(laps: list[float]) -> str:
    if not laps:
        return "You haven't recorded a lap."
    times = listing([_format_seconds(seconds) for seconds in laps[-_MAX_LISTED_LAPS:]])
    selection = f", of which the last {_MAX_LISTED_LAPS}" * (len(laps) > _MAX_LISTED_LAPS)
    fastest = f" The fastest was lap {laps.index(min(laps)) + 1}, {_format_seconds(min(laps))}." * (len(laps) > 1)
    return f"{count(len(laps), 'lap')}{selection}: {times}.{fastest}"


def _format_elapsed_time(ctx: Ctx, stopwatch: Stopwatch) -> str:
    return _format_seconds(stopwatch.get_elapsed_seconds(ctx.now))


def _format_seconds(seconds: float) -> str:
    """Give tenths of a second under a minute."""
    return count(round(seconds, 1), "second") if seconds < 60 else format_duration(timedelta(seconds=seconds))
