"""Periodic work between turns: the audio heartbeat, alert polling and idle work."""

import threading
import time
from collections.abc import Callable

from assistant.errors import format_user_error
from assistant.events import EventCallback, Notice
from assistant.runtime.threads import start_daemon_thread

_POLL_INTERVAL_SECONDS = 0.5
_IDLE_DELAY_SECONDS = 20.0
_ERROR_BACKOFF_SECONDS = 20.0  # Keeps a persistent failure from being reported at every poll.


class BackgroundTaskRunner:
    """Calls `send_heartbeat` and `poll_alerts` periodically, and `run_idle_work` once after each busy period."""

    def __init__(
        self,
        *,
        send_heartbeat: Callable[[], None],
        poll_alerts: Callable[[], None],
        is_busy: Callable[[], bool],
        run_idle_work: Callable[[], None],
        emit: EventCallback,
    ) -> None:
        self._send_heartbeat = send_heartbeat
        self._poll_alerts = poll_alerts
        self._is_busy = is_busy
        self._run_idle_work = run_idle_work
        self._emit = emit
        self._closed = threading.Event()
        start_daemon_thread(self._run_poll_loop, name="background tasks")

    def close(self) -> None:
        self._closed.set()

    def _run_poll_loop(self) -> None:
        last_busy_time: float | None = None
        while not self._closed.wait(_POLL_INTERVAL_SECONDS):
            self._send_heartbeat()
            try:
                self._poll_alerts()
            except Exception as error:
                self._emit(Notice(format_user_error(error), "error"))
                self._closed.wait(_ERROR_BACKOFF_SECONDS)
            if self._is_busy():
                last_busy_time = time.monotonic()
            elif last_busy_time and time.monotonic() > last_busy_time + _IDLE_DELAY_SECONDS:
                last_busy_time = None
                self._run_idle_work()
