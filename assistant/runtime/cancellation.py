"""Cancellation callbacks for an engine that is inside a native call and cannot yield."""

from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar

current_job: ContextVar[Future[None]] = ContextVar("current_job")  # Cancelled when the app cancels the job.


def register_cancel_callback(callback: Callable[[], None]) -> None:
    """Call `callback` on another thread if the running job is cancelled. Do nothing outside a worker."""
    if job := current_job.get(None):
        job.add_done_callback(lambda _: callback())
