"""Poll the skills for due entries, under a wall clock and time zone that may change at any time."""

import math
import sys
import time
from collections.abc import Callable
from datetime import datetime

from tzlocal import get_localzone, reload_localzone

from assistant.events import EventCallback, Scheduled
from assistant.skills import active_alerts
from assistant.skills.executor import ACTION_TIMEOUT_SECONDS, SkillExecutor
from assistant.skills.registry import SkillRegistry
from assistant.skills.unattended import MissedCommand, run_command

_MIN_JUMP_SECONDS = 2.0


class Scheduler:
    """Queries disabled skills too, because an entry must still ring after its skill is disabled.

    The result of a due command goes to `announce`.
    """

    def __init__(self, registry: SkillRegistry, announce: Callable[[str], None], emit: EventCallback) -> None:
        self._registry = registry
        self._announce = announce
        self._executor = SkillExecutor(registry, ACTION_TIMEOUT_SECONDS, announce, emit)
        self._jump_detector = ClockJumpDetector()

    def get_agenda(self) -> list[Scheduled]:
        """Return the scheduled entries by due time, with paused ones last."""
        entries = self._registry.collect_hook_results(lambda skill: skill.list_agenda, include_disabled=True)
        return sorted(entries, key=lambda entry: entry.due.timestamp() if entry.due else math.inf)

    def get_ringing_alerts(self) -> tuple[str, ...]:
        return active_alerts.get_active_alert_texts(self._registry.store)

    def poll_due_alerts(self) -> list[str]:
        """Start the alerts and run the commands that have become due, and return the new alert texts."""
        # Read both together: a clock jump between the two reads would end timers early.
        now, jump_seconds = self._registry.clock(), self._jump_detector.poll_jump_seconds()
        active_alerts.remove_expired_alerts(self._registry.store, now)
        list(self._registry.collect_hook_results(lambda skill: skill.poll_sources, now=now))
        due_items = self._registry.collect_hook_results(
            lambda skill: skill.take_due, include_disabled=True, now=now, clock_jump=jump_seconds
        )
        alert_texts = []
        for item in due_items:
            if isinstance(item, str):
                alert_texts.append(item)
            elif isinstance(item, MissedCommand):
                self._announce(item.notice)
            else:
                self._announce(run_command(self._executor, item, now.timestamp()))
        return alert_texts


def get_local_time() -> datetime:
    """Return the time in the system's current zone, which may have changed since startup."""
    if sys.platform != "win32":
        time.tzset()
    now = datetime.now(get_localzone())
    return now if now.utcoffset() == datetime.now().astimezone().utcoffset() else now.astimezone(reload_localzone())


def get_boot_timestamp() -> float:
    """Return the wall-clock boot time. It changes only when the clock is set: uptime includes suspension."""
    if sys.platform == "win32":
        return time.time() - time.monotonic()
    return time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class ClockJumpDetector:
    def __init__(self) -> None:
        self._boot_timestamp = get_boot_timestamp()

    def poll_jump_seconds(self) -> float:
        """Return the seconds by which the clock has been set forward since the last call."""
        previous_timestamp, self._boot_timestamp = self._boot_timestamp, get_boot_timestamp()
        jump_seconds = self._boot_timestamp - previous_timestamp
        return jump_seconds if abs(jump_seconds) > _MIN_JUMP_SECONDS else 0
