"""Client for the local language model worker process."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from assistant.errors import HarkenError
from assistant.events import ComponentStatusChanged, Event, EventCallback
from assistant.llm.base import MIN_CONTEXT_TOKENS, GenerationRequest, Message, ModelUnavailableError
from assistant.llm.suspension import ProcessSuspender, Suspension
from assistant.runtime.engines import EngineOptions, start_engine
from assistant.runtime.job import Job
from assistant.runtime.threads import start_daemon_thread
from assistant.runtime.worker import Worker


class LocalModel:
    """A `LanguageModel` that runs one job at a time. Submitting any job cancels the pending background job."""

    def __init__(self, emit: EventCallback, on_ready: Callable[[], object]) -> None:
        self.path: Path | None = None
        self.status: Literal["absent", "off", "loading", "ready", "failed"] = "absent"
        self.uses_gpu = False
        self.context_tokens = MIN_CONTEXT_TOKENS
        self._emit = emit
        self._on_ready = on_ready
        self._worker: Worker | None = None
        self._suspender = ProcessSuspender()
        self._background_job: Job[Any] | None = None
        self._lock = threading.Lock()  # Guards `_background_job`.

    @property
    def is_enabled(self) -> bool:
        """Whether a model has been requested: it is loading, ready or failed."""
        return self._worker is not None

    @property
    def is_ready(self) -> bool:
        return self._get_ready_worker() is not None

    def load_model(self, path: Path | None, allow_gpu: bool, thread_count: int) -> None:
        """Replace the worker without blocking. If `path` is None, switch the model off."""
        self.close()
        self.path = path
        if path is None:
            self._on_worker_event(ComponentStatusChanged("llm", "off"))
        else:
            options = EngineOptions("auto" if allow_gpu else "cpu", thread_count)
            self._worker = start_engine("llm", path, options, self._on_worker_event)

    def wait_until_ready(self) -> bool:
        """Block until loading has succeeded or failed; return `is_ready`."""
        worker = self._worker
        return worker is not None and worker.wait()

    def prefill_prompt(self, messages: Sequence[Message]) -> Job[None]:
        """Evaluate `messages` into the KV cache in the background. Raise `ModelUnavailableError` unless `is_ready`."""
        return self._submit_job("prefill_prompt", messages, background=True)

    def generate_text(self, request: GenerationRequest, background: bool = False) -> Job[str]:
        return self._submit_job("generate_text", request, background)

    def suspend(self) -> Suspension:
        """Suspend the worker process immediately, even mid-token, for at most `MAX_SUSPENSION_SECONDS`."""
        worker = self._get_ready_worker()
        return self._suspender.suspend_process(worker.pid) if worker and worker.pid else Suspension()

    def close(self) -> None:
        worker, self._worker, self.status = self._worker, None, "off"
        self._suspender.resume_process()
        if worker:
            worker.close()

    def _get_ready_worker(self) -> Worker | None:
        worker = self._worker
        return worker if worker and worker.is_ready else None

    def _submit_job(self, method: str, argument: object, background: bool) -> Job[Any]:
        if not (worker := self._get_ready_worker()):
            status = self.status  # Still "ready" between a crash and its event.
            raise ModelUnavailableError("failed" if status == "ready" else status)
        with self._lock:
            if self._background_job:
                self._background_job.cancel()
            job = worker.submit(method, argument)
            self._background_job = job if background else None
            return job

    def _on_worker_event(self, event: Event) -> None:
        if isinstance(event, ComponentStatusChanged):
            self.status, self.uses_gpu = event.status, event.uses_gpu
            if event.status == "ready":
                start_daemon_thread(self._read_context_tokens)
                self._on_ready()
        self._emit(event)

    def _read_context_tokens(self) -> None:
        if worker := self._get_ready_worker():
            with contextlib.suppress(HarkenError):
                self.context_tokens = worker.submit("get_context_tokens").result() or MIN_CONTEXT_TOKENS
