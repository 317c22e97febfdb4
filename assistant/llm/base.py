"""The `LanguageModel` protocol and its request, stream and error types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

MIN_CONTEXT_TOKENS = 2048  # The initial size of the local model's context.

type JsonSchema = Mapping[str, Any]
# "absent": no load has been requested yet. "local_only": only a remote model is usable, and the request excludes it.
type UnavailableStatus = Literal["absent", "off", "loading", "failed", "local_only"]


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_call_id: str = ""  # For the "tool" role: the call whose result is `content`.
    is_primer: bool = False  # An example for a small local model. A remote model does not receive it.

    def to_dict(self) -> dict[str, str]:
        """Return the message in the format that chat templates and the OpenAI API share."""
        fields = {"role": self.role, "content": self.content}
        return fields | {"tool_call_id": self.tool_call_id} if self.role == "tool" else fields


@dataclass(frozen=True)
class GenerationRequest:
    """`messages` holds a system message, then user or tool messages that alternate with assistant messages."""

    messages: tuple[Message, ...]
    max_tokens: int
    min_tokens: int = 0
    temperature: float | None = 0.0  # None selects the model's recommended sampling.
    response_prefix: str = ""  # Forced start of the reply; the model continues from it.
    schema: JsonSchema | None = None  # Constrains the reply to JSON that matches this schema.
    preserve_kv_cache: bool = False  # Restore the conversation's KV cache after this request.
    local_only: bool = False  # The messages hold sensitive text, which must not be sent to a remote model.
    rejected_replies: tuple[str, ...] = ()  # Replies that the output must differ from.
    penalized_words: frozenset[str] = frozenset()  # Given a logit penalty, so sampled only when highly probable.
    allows_repetition: bool = False  # The text may repeat long phrases, as code, a plan or a revised draft does.


class TokenLimitDelta(str):
    """An empty final delta: generation ended at a token limit, so the text is incomplete."""

    __slots__ = ()


class TextStream(Protocol):
    """Incrementally generated text. Iteration raises `HarkenError` if generation fails."""

    def __iter__(self) -> Iterator[str]: ...

    def cancel(self) -> None:
        """End the iteration. Thread-safe."""


class ModelUnavailableError(Exception):
    """No language model can serve the request."""

    def __init__(self, status: UnavailableStatus) -> None:
        super().__init__(f"no language model can serve the request: status is {status!r}")
        self.status: UnavailableStatus = status


class LanguageModel(Protocol):
    @property
    def is_ready(self) -> bool: ...

    def generate_text(self, request: GenerationRequest) -> TextStream:
        """Start generating without blocking. Raise `ModelUnavailableError` if the model cannot serve `request`."""
