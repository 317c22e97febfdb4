"""The child side of a worker: receives jobs from the pipe and sends back their results."""

import contextlib
import ctypes
import os
import pkgutil
import queue
import signal
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from multiprocessing.connection import Connection

from assistant.errors import HarkenError, install_exception_hooks
from assistant.runtime.cancellation import current_job
from assistant.runtime.resources import release_memory, retain_freed_memory
from assistant.runtime.threads import start_daemon_thread

WORKER_MESSAGE_ID = 0  # The job ID of the startup report and of unsolicited messages.
_IDLE_TIMEOUT_SECONDS = 10.0
_PR_SET_PDEATHSIG = 1
_LOW_PRIORITY_NICENESS = 5


def drain_outbox(outbox: queue.SimpleQueue[object], send_message: Callable[[object], None]) -> None:
    with contextlib.suppress(OSError):
        for message in iter(outbox.get, None):
            send_message(message)


def run_worker_process(
    pipe: Connection, engine_name: str, arguments: tuple[object, ...], has_listener: bool, is_low_priority: bool
) -> None:
    """Construct the engine `engine_name` from `arguments`, then run its jobs until `pipe` closes."""
    _initialize_process(is_low_priority)
    requests: queue.SimpleQueue[tuple[int, str, tuple[object, ...]]] = queue.SimpleQueue()
    active_jobs: dict[int, Future[None]] = {}
    outbox: queue.SimpleQueue[object] = queue.SimpleQueue()  # Not drained until startup has been reported.
    if has_listener:
        arguments = (lambda event: outbox.put((WORKER_MESSAGE_ID, event)), *arguments)
    send_lock = threading.Lock()

    def send_message(message: object) -> None:
        with send_lock:
            pipe.send(message)

    def receive_requests() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                job_id, method, job_arguments = pipe.recv()
                if method:
                    active_jobs[job_id] = Future()
                    requests.put((job_id, method, job_arguments))
                elif cancelled_job := active_jobs.get(job_id):
                    cancelled_job.cancel()
        os._exit(0)  # The parent has exited, normally or not.

    start_daemon_thread(receive_requests)
    try:
        engine = pkgutil.resolve_name(engine_name)(*arguments)
    except Exception as error:
        pipe.send((WORKER_MESSAGE_ID, ("error", _format_error(error))))
        return
    release_memory()
    retain_freed_memory()
    pipe.send((WORKER_MESSAGE_ID, ("done", (engine.description, getattr(engine, "uses_gpu", False)))))
    start_daemon_thread(drain_outbox, outbox, send_message)
    while True:
        try:
            job_id, method, job_arguments = requests.get(timeout=_IDLE_TIMEOUT_SECONDS)
        except queue.Empty:
            release_memory()
            job_id, method, job_arguments = requests.get()
        current_job.set(job := active_jobs[job_id])
        try:
            with contextlib.closing(_iterate_results(getattr(engine, method), job_arguments)) as results:
                while not job.cancelled() and (result := next(results, StopIteration)) is not StopIteration:
                    send_message((job_id, ("item", result)))
            send_message((job_id, ("done", None)))
        except Exception as error:
            send_message((job_id, ("error", _format_error(error))))
        del active_jobs[job_id]


def _initialize_process(is_low_priority: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C.
    if is_low_priority and sys.platform != "win32":
        os.nice(_LOW_PRIORITY_NICENESS)
    if sys.platform == "linux":
        # The scheduler divides CPU time among sessions first. In a new session, busy processes cannot starve this one,
        # but its niceness has no effect.
        if not is_low_priority:
            os.setsid()
        # A suspended child must be resumed to detect that its parent has exited.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGCONT)
    install_exception_hooks()
    os.dup2(2, 1)  # stdout may carry JSON output.


def _iterate_results(method: Callable[..., object], arguments: tuple[object, ...]) -> Generator[object]:
    result = method(*arguments)
    yield from result if isinstance(result, Generator) else [result]


def _format_error(error: Exception) -> str:
    return str(error) if isinstance(error, HarkenError) else f"{type(error).__name__}: {error}"
