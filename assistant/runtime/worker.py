"""The parent side of a worker: submits jobs to an engine process and restarts the process when it exits."""

import contextlib
import itertools
import multiprocessing
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from assistant.events import ComponentName, ComponentStatusChanged, EventCallback
from assistant.runtime.job import Job
from assistant.runtime.threads import start_daemon_thread
from assistant.runtime.watchdog import HangWatchdog, ResourceLimits, ResourceWatchdog, Violation, Watchdog
from assistant.runtime.worker_process import WORKER_MESSAGE_ID, drain_outbox, run_worker_process

DEFAULT_HANG_TIMEOUT_SECONDS = 60.0

_DISPLAY_NAMES = {"stt": "Speech recognition", "llm": "The language model", "speaker": "The sound"}
_MAX_CRASHES_PER_MINUTE = 3  # Above this count, each restart is delayed by `_RESTART_BACKOFF_SECONDS`.
_RESTART_BACKOFF_SECONDS = 20.0


class Worker:
    """Runs the methods of one engine sequentially in a child process.

    `engine` is a "module:Class" name, so that only the child imports it. The class is constructed from `arguments`, and
    its `description` and optional `uses_gpu` attributes report the device that it runs on. A generator method streams
    its results and can be cancelled at any yield; a yielded None is only a cancellation point, not a result. Other
    methods can use `register_cancel_callback`. If `listener` is given, the constructor receives an additional first
    argument: a thread-safe function that forwards any value to `listener`.

    A crash fails the pending jobs, unless `retry_on_crash` is set: then each is resubmitted once to the new process.

    `sandbox_limits` is for background work on untrusted input. The process then runs at low priority, is killed when
    it exceeds the limits instead of after `hang_timeout_seconds`, and is not restarted.
    """

    def __init__(
        self,
        component: ComponentName,
        engine: str,
        *arguments: object,
        emit: EventCallback,
        listener: Callable[[Any], None] | None = None,
        hang_timeout_seconds: float = DEFAULT_HANG_TIMEOUT_SECONDS,
        retry_on_crash: bool = False,
        sandbox_limits: ResourceLimits | None = None,
    ) -> None:
        self.is_ready = False
        self.failure_reason: str | None = None  # Set while jobs are rejected.
        self._component: ComponentName = component
        self._display_name = _DISPLAY_NAMES.get(component, f"The {component}")
        self._process_arguments = (engine, arguments, listener is not None, sandbox_limits is not None)
        self._sandbox_limits = sandbox_limits
        self._listener = listener
        self._emit = emit
        self._hang_timeout_seconds = hang_timeout_seconds
        self._retry_on_crash = retry_on_crash
        self._job_ids = itertools.count(WORKER_MESSAGE_ID + 1)
        self._jobs: dict[int, Job[Any]] = {}
        self._retryable_requests: dict[int, object] = {}  # By job ID; filled only if `retry_on_crash`.
        self._lock = threading.Lock()  # Guards `_jobs`, `_process` and `failure_reason`.
        self._load_finished = threading.Event()
        self._closed = threading.Event()
        self._spawn_process()
        start_daemon_thread(self._supervise_process, name=f"{component} worker")

    @property
    def pid(self) -> int | None:
        return self._process.pid

    @property
    def violation(self) -> Violation | None:
        """The watchdog's reason for killing the most recent process, if it did."""
        return self._watchdog.violation

    def submit(self, method: str, *arguments: object) -> Job[Any]:
        job_id = next(self._job_ids)
        job: Job[Any] = Job(lambda: self._cancel_job(job_id))
        with self._lock:
            if self.failure_reason:
                job.deliver_message(("error", self.failure_reason))
                return job
            self._jobs[job_id] = job
            if self._retry_on_crash:
                self._retryable_requests[job_id] = (job_id, method, arguments)
            self._outbox.put((job_id, method, arguments))
        return job

    def wait(self) -> bool:
        """Block until loading has succeeded or failed; return whether the engine is ready."""
        self._load_finished.wait()
        return self.is_ready

    def close(self) -> None:
        with self._lock:
            self.failure_reason = self.failure_reason or f"{self._display_name} is switched off."
            self._closed.set()
            self._process.kill()

    def _cancel_job(self, job_id: int) -> None:
        with self._lock:
            self._retryable_requests.pop(job_id, None)
            if job_id in self._jobs:
                self._outbox.put((job_id, None, ()))

    def _spawn_process(self) -> None:
        self._emit(ComponentStatusChanged(self._component, "loading"))
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(
            target=run_worker_process, args=(child_pipe, *self._process_arguments), daemon=True
        )
        self._process.start()
        child_pipe.close()
        assert self._process.pid
        self._watchdog = self._start_watchdog(self._process.pid)
        # Send from a dedicated thread, because writing to the full pipe of a hung child blocks.
        self._outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        start_daemon_thread(drain_outbox, self._outbox, self._pipe.send)

    def _start_watchdog(self, pid: int) -> Watchdog:
        def has_pending_work() -> bool:
            return bool(self._jobs) or not self.is_ready

        if self._sandbox_limits:
            return ResourceWatchdog(pid, has_pending_work, self._sandbox_limits)
        return HangWatchdog(pid, has_pending_work, self._hang_timeout_seconds)

    def _supervise_process(self) -> None:
        crash_times: list[float] = []
        was_ever_ready = False  # If the engine never loaded, a restart would not help.
        while True:
            with contextlib.suppress(EOFError, OSError):
                self._dispatch_messages()
            self._process.kill()
            self._process.join()
            self._outbox.put(None)
            was_ever_ready, self.is_ready = was_ever_ready or self.is_ready, False
            can_restart = was_ever_ready and not self._sandbox_limits
            now = time.monotonic()
            crash_times = [*(crash_time for crash_time in crash_times if crash_time > now - 60), now]
            reason = self.failure_reason or f"{self._display_name} stopped unexpectedly."
            if not self.failure_reason:
                self._emit(ComponentStatusChanged(self._component, "failed", reason))
            if self._closed.is_set() or not can_restart or len(crash_times) > _MAX_CRASHES_PER_MINUTE:
                self._reject_jobs(reason)
                if not can_restart or self._closed.wait(_RESTART_BACKOFF_SECONDS):
                    return
            self._restart_process(reason)

    def _reject_jobs(self, reason: str) -> None:
        with self._lock:
            self.failure_reason = reason
            self._retryable_requests.clear()
            self._fail_jobs(reason)
        self._load_finished.set()

    def _restart_process(self, reason: str) -> None:
        with self._lock:
            self._fail_jobs(reason)
            if not self._closed.is_set():
                self.failure_reason = None
                self._load_finished.clear()
                self._spawn_process()
                for request in self._retryable_requests.values():
                    self._outbox.put(request)
            self._retryable_requests.clear()

    def _fail_jobs(self, reason: str) -> None:
        for job_id in self._jobs.keys() - self._retryable_requests.keys():
            self._jobs.pop(job_id).deliver_message(("error", reason))

    def _dispatch_messages(self) -> None:
        """Dispatch the child's messages to their jobs until it fails to load or exits."""
        _, (kind, detail) = self._pipe.recv()
        if kind == "error":
            self.failure_reason = detail
            self._closed.set()
            self._emit(ComponentStatusChanged(self._component, "failed", detail))
            return
        self._watchdog.record_response()
        self.is_ready = True
        description, uses_gpu = detail
        self._emit(ComponentStatusChanged(self._component, "ready", description, uses_gpu))
        self._load_finished.set()
        while True:
            job_id, message = self._pipe.recv()
            if job_id == WORKER_MESSAGE_ID and self._listener:
                self._listener(message)
                continue
            self._watchdog.record_response()
            with self._lock:
                job = self._jobs[job_id]
                if message[0] != "item":
                    del self._jobs[job_id]
                    self._retryable_requests.pop(job_id, None)
            if message[0] != "item" or message[1] is not None:
                job.deliver_message(message)
