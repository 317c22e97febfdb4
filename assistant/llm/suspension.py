"""Reference-counted, time-limited suspension of a process."""

import contextlib
import threading
from collections.abc import Callable
from typing import Self

import psutil

from assistant.runtime.threads import start_daemon_thread

MAX_SUSPENSION_SECONDS = 1.0


class Suspension:
    """One caller's hold on a suspended process. `Suspension()` holds nothing."""

    def __init__(self, on_release: Callable[[Suspension], None] = lambda _: None) -> None:
        self._on_release = on_release

    def release(self) -> None:
        """End this hold. Idempotent and thread-safe."""
        self._on_release(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception_info: object) -> None:
        self.release()


class ProcessSuspender:
    """Keeps a process suspended until its last `Suspension` is released.

    All holds expire `timeout_seconds` after the first, so that neither a leaked hold nor a chain of overlapping holds
    can stall the process.
    """

    def __init__(self, timeout_seconds: float = MAX_SUSPENSION_SECONDS) -> None:
        self._timeout_seconds = timeout_seconds
        self._lock = threading.RLock()
        self._suspensions: set[Suspension] = set()
        self._process: psutil.Process | None = None  # Set while suspended.
        self._resumed = threading.Event()  # Replaced each time that the process is suspended.

    def suspend_process(self, pid: int) -> Suspension:
        suspension = Suspension(self._release_suspension)
        with self._lock, contextlib.suppress(psutil.Error):
            if self._process is None:
                process = psutil.Process(pid)
                process.suspend()
                self._process, self._resumed = process, threading.Event()
                start_daemon_thread(self._resume_after_timeout, self._resumed)
            self._suspensions.add(suspension)
        return suspension

    def resume_process(self) -> None:
        """End all holds."""
        with self._lock, contextlib.suppress(psutil.Error):
            process, self._process = self._process, None
            self._suspensions.clear()
            self._resumed.set()
            if process:
                process.resume()

    def _release_suspension(self, suspension: Suspension) -> None:
        with self._lock:
            self._suspensions.discard(suspension)
            if not self._suspensions:
                self.resume_process()

    def _resume_after_timeout(self, resumed: threading.Event) -> None:
        resumed.wait(self._timeout_seconds)
        with self._lock:
            if not resumed.is_set():
                self.resume_process()
