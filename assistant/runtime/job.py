"""The handle of a job submitted to an engine."""

import queue
import threading
from collections.abc import Callable, Iterator
from typing import Any, Literal, Protocol

from assistant.errors import HarkenError

type JobMessage = tuple[Literal["item", "done", "error"], Any]


class EngineError(HarkenError):
    """An engine could not finish a job."""


class Cancellable(Protocol):
    def cancel(self) -> None: ...


class Job[T]:
    """An iterable of streamed results. Any thread may call `cancel`, which ends the iteration."""

    def __init__(self, send_cancel: Callable[[], None]) -> None:
        self._send_cancel = send_cancel
        self._messages: queue.SimpleQueue[JobMessage] = queue.SimpleQueue()
        self.cancelled = False

    def __iter__(self) -> Iterator[T]:
        while True:
            kind, value = self._messages.get()
            if kind == "done" or self.cancelled:
                return
            if kind == "error":
                raise EngineError(value)
            yield value

    def result(self) -> T | None:
        """Block until the job ends; return its last result, or None if it was cancelled before producing one."""
        return next(reversed(list(self)), None)

    def cancel(self) -> None:
        self.cancelled = True
        self.deliver_message(("done", None))
        self._send_cancel()

    def deliver_message(self, message: JobMessage) -> None:
        self._messages.put(message)


class JobGroup:
    """Jobs that are cancelled together, including any that is registered afterwards."""

    def __init__(self) -> None:
        self._jobs: list[Cancellable] = []
        self._cancelled = threading.Event()

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def register_job[C: Cancellable](self, job: C) -> C:
        self._jobs.append(job)
        if self.is_cancelled:
            job.cancel()
        return job

    def cancel_jobs(self) -> None:
        self._cancelled.set()
        for job in self._jobs:
            job.cancel()

    def wait_for_cancellation(self, timeout_seconds: float) -> bool:
        return self._cancelled.wait(max(timeout_seconds, 0))
