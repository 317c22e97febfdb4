"""Reads the response bodies of an OpenAI-compatible server, with limits on their duration and size."""

import json
import textwrap
import time
from collections.abc import Iterable, Iterator
from typing import Any

from assistant.errors import HarkenError
from assistant.llm.base import TokenLimitDelta
from assistant.text.reasoning import ReasoningFilter

_MAX_LINE_BYTES = 1 << 20
_MAX_ERROR_BODY_BYTES = 1 << 14
_MAX_ERROR_MESSAGE_CHARS = 300
_MAX_CHARS_PER_TOKEN = 8  # Twice the mean for English. It limits a server that ignores `max_tokens`.
_INCOMPLETE_FINISH_REASONS = ("length", "content_filter")


class CompletionStreamReader:
    """Reads one stream of server-sent events. A keep-alive does not reset the idle timeout, but reasoning does."""

    def __init__(self, host: str, max_tokens: int, idle_timeout_seconds: float) -> None:
        self.has_text = False
        self._host = host
        self._remaining_chars = max_tokens * _MAX_CHARS_PER_TOKEN
        self._idle_timeout_seconds = idle_timeout_seconds
        self._deadline = 0.0

    def read_deltas(self, chunks: Iterable[bytes]) -> Iterator[str]:
        """Yield the reply without its reasoning. Raise `HarkenError` if it is empty, stalls or ends unannounced."""
        reasoning_filter = ReasoningFilter()
        for content in self._read_contents(chunks):
            if isinstance(content, TokenLimitDelta):
                if not self.has_text:
                    raise HarkenError(f"The model at {self._host} reached its length limit before it answered.")
                yield content
                return
            delta = reasoning_filter.feed_delta(content)
            self.has_text = self.has_text or bool(delta.strip())
            yield delta if self.has_text else ""
        if not self.has_text:
            raise HarkenError(f"The model at {self._host} sent no text.")
        yield reasoning_filter.flush()

    def create_timeout_error(self) -> HarkenError:
        return HarkenError(f"The model at {self._host} sent nothing for {self._idle_timeout_seconds:g} seconds.")

    def create_cut_off_error(self) -> HarkenError:
        return HarkenError(f"The reply from {self._host} was cut off.")

    def _read_contents(self, chunks: Iterable[bytes]) -> Iterator[str]:
        for line in self._read_lines(chunks):
            payload = line.removeprefix(b"data:").strip() if line.startswith(b"data:") else b""
            if payload == b"[DONE]":
                return
            event = json.loads(payload or "{}")
            if event.get("error"):
                raise HarkenError(f"The model at {self._host} failed: {_extract_error_message(event)}")
            choice = (event.get("choices") or [{}])[0]
            delta = choice.get("delta") or {}
            content = delta.get("content") or ""
            if generated_text := content + (delta.get("reasoning_content") or delta.get("reasoning") or ""):
                self._remaining_chars -= len(generated_text)
                self._deadline = time.monotonic() + self._idle_timeout_seconds
            yield content
            if self._remaining_chars < 0 or choice.get("finish_reason") in _INCOMPLETE_FINISH_REASONS:
                yield TokenLimitDelta()
            if choice.get("finish_reason"):
                return
        if self.has_text:
            raise self.create_cut_off_error()

    def _read_lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        self._deadline, partial_line = time.monotonic() + self._idle_timeout_seconds, b""
        for chunk in chunks:
            *lines, partial_line = (partial_line + chunk).split(b"\n")
            yield from lines
            if len(partial_line) > _MAX_LINE_BYTES:
                raise ValueError(f"a line exceeds {_MAX_LINE_BYTES} bytes")
            if time.monotonic() > self._deadline:
                raise self.create_timeout_error()
        if partial_line.endswith((b"[DONE]", b"}")):  # Anything else is an event that was cut off.
            yield partial_line


def read_error_message(chunks: Iterable[bytes]) -> str:
    """Return the message in the JSON body of a failed request, or "" if it has none."""
    body = b""
    for chunk in chunks:
        if len(body := body + chunk) > _MAX_ERROR_BODY_BYTES:
            return ""
    try:
        return _extract_error_message(json.loads(body))
    except ValueError:
        return ""


def _extract_error_message(document: Any) -> str:
    match document:
        case {"error": {"message": message}} | {"error": message} | {"message": message} | {"detail": message}:
            return textwrap.shorten(str(message), _MAX_ERROR_MESSAGE_CHARS, placeholder="…")
        case _:
            return ""
