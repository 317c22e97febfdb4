"""A cached result of a slow call, so that a reader never waits longer than it chooses to."""

import threading
import time
from collections.abc import Callable

from assistant.runtime.threads import DaemonTask, submit_daemon_task


class BackgroundValue[T]:
    """Runs `fetch` on a daemon thread, one call at a time. A failure is cached like a result. Thread-safe."""

    def __init__(self, fetch: Callable[[], T]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._task: DaemonTask[T] | None = None
        self._start_timestamp = 0.0  # Wall-clock time, because the monotonic clock stops during suspension.

    @property
    def error(self) -> BaseException | None:
        """The exception of the last call, if it has finished and failed."""
        task = self._task
        return task.exception() if task and task.done() else None

    def get_task(self, max_age_seconds: float) -> DaemonTask[T]:
        """Return the last call if it is running or started within `max_age_seconds`, otherwise start a new one."""
        with self._lock:
            age_seconds = abs(time.time() - self._start_timestamp)
            if self._task is None or (self._task.done() and age_seconds > max_age_seconds):
                self._task, self._start_timestamp = submit_daemon_task(self._fetch), time.time()
            return self._task

    def invalidate(self) -> None:
        with self._lock:
            self._task = None
