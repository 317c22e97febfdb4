"""Keep the calendars loaded from a background thread, so that no turn waits for an import, a parse or a server."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

from assistant.runtime.threads import DaemonTask, submit_daemon_task

if TYPE_CHECKING:
    from assistant.calendars.service import CalendarService

_INTERVAL_SECONDS = 2.0


class Preloader:
    def __init__(self) -> None:
        self._task: DaemonTask[None] | None = None
        self._next_start_time = 0.0

    def start_if_due(self, get_service: Callable[[], CalendarService], now: datetime) -> None:
        """Return at once. A failure is left for the next query to report."""
        if time.monotonic() >= self._next_start_time and (self._task is None or self._task.done()):
            self._next_start_time = time.monotonic() + _INTERVAL_SECONDS
            self._task = submit_daemon_task(lambda: get_service().preload_events(now), name="calendar preloading")
