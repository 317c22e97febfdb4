"""A `LanguageModel` that prefers a remote model and falls back to a local one."""

import time
from collections.abc import Callable, Iterator

from assistant.errors import HarkenError
from assistant.events import EventCallback, Notice
from assistant.llm.base import GenerationRequest, LanguageModel, ModelUnavailableError, TextStream

# Skip the remote model for this long after a failure, so that not every turn waits for a timeout.
_FAILURE_COOLDOWN_SECONDS = 30.0


class FallbackModel:
    """Uses `local` for `local_only` requests, and when `remote` fails before its first delta."""

    def __init__(self, remote: LanguageModel, local: LanguageModel, emit: EventCallback) -> None:
        self._remote = remote
        self._local = local
        self._emit = emit
        self._cooldown_end_time = 0.0

    @property
    def is_ready(self) -> bool:
        return self._remote.is_ready or self._local.is_ready

    def generate_text(self, request: GenerationRequest) -> TextStream:
        if self._local.is_ready and (request.local_only or time.monotonic() < self._cooldown_end_time):
            return self._local.generate_text(request)
        if request.local_only:
            raise ModelUnavailableError("local_only")
        return _FallbackStream(self._remote.generate_text(request), lambda error: self._start_fallback(request, error))

    def _start_fallback(self, request: GenerationRequest, remote_error: HarkenError) -> TextStream:
        if not self._local.is_ready:
            raise remote_error
        self._cooldown_end_time = time.monotonic() + _FAILURE_COOLDOWN_SECONDS
        self._emit(Notice(f"{remote_error} The local model answers for now.", "warning"))
        return self._local.generate_text(request)


class _FallbackStream:
    """Yields `stream`, or the result of `start_fallback` if `stream` fails before its first delta."""

    def __init__(self, stream: TextStream, start_fallback: Callable[[HarkenError], TextStream]) -> None:
        self._stream = stream
        self._start_fallback = start_fallback
        self._is_cancelled = False

    def __iter__(self) -> Iterator[str]:
        deltas = iter(self._stream)
        try:
            if (first_delta := next(deltas, None)) is not None:
                yield first_delta
        except HarkenError as error:
            self._stream = self._start_fallback(error)
            if self._is_cancelled:  # A concurrent `cancel` reached only the failed stream.
                self._stream.cancel()
            deltas = iter(self._stream)
        yield from deltas

    def cancel(self) -> None:
        self._is_cancelled = True
        self._stream.cancel()
