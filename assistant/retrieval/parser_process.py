"""Parses documents in a worker, which contains oversized files, slow files and crashes of the PDF library."""

from pathlib import Path

from assistant.errors import HarkenError, log_failure
from assistant.retrieval.document_parser import extract_passages
from assistant.retrieval.passage import Passage
from assistant.runtime.job import EngineError
from assistant.runtime.watchdog import ResourceLimits, Violation
from assistant.runtime.worker import Worker

MAX_CPU_SECONDS = 30.0
MAX_MEMORY_MB = 400

_CRASH_REASON = "it is damaged, and crashed the reader"


class ParserEngine:
    """The child side of `ParserSandbox`."""

    description = ""

    def extract_passages(self, path: Path) -> list[Passage]:
        try:
            return extract_passages(path)
        except HarkenError:
            raise
        except Exception as error:  # Its message may quote the document.
            log_failure("Document parsing", error)
            raise HarkenError(_CRASH_REASON) from error


class ParserSandbox:
    """Starts its worker on demand. One thread parses, and any thread may call `close`."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._is_closed = False

    def extract_passages(self, path: Path) -> list[Passage]:
        """Return the passages of `path`, or raise `HarkenError` with the reason for skipping it."""
        worker = self._worker = self._worker or _start_worker()
        if self._is_closed:
            worker.close()
        try:
            return worker.submit("extract_passages", path).result() or []
        except EngineError as error:
            if not worker.failure_reason:  # The parser rejected the file, and its process is still running.
                raise
            self.stop_worker()
            raise HarkenError(_format_skip_reason(worker.violation)) from error

    def stop_worker(self) -> None:
        """Release the worker's memory. The next file starts a new worker."""
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def close(self) -> None:
        """Fail the current call of `extract_passages` and all later ones."""
        self._is_closed = True
        self.stop_worker()


def _start_worker() -> Worker:
    limits = ResourceLimits(MAX_CPU_SECONDS, MAX_MEMORY_MB)
    return Worker("documents", f"{__name__}:ParserEngine", emit=lambda _: None, sandbox_limits=limits)


def _format_skip_reason(violation: Violation | None) -> str:
    match violation:
        case "cpu":
            return f"reading it takes more than {MAX_CPU_SECONDS:g} seconds"
        case "memory":
            return f"reading it takes more than {MAX_MEMORY_MB} MB of memory"
        case _:
            return _CRASH_REASON
