"""A chat reply at each stage: its plan, its draft, and the cancellable stream of its text."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from assistant.chat.length_policy import DEFAULT_SPOKEN_WORD_COUNT
from assistant.chat.reply_kind import RefusalDelta, ReplyKind
from assistant.chat.retry_constraints import RetryConstraints
from assistant.chat.spoken_form import UnspokenDelta, get_screen_notice, mark_unspoken_text
from assistant.chat.state import ChatExchange, ChatState
from assistant.errors import HarkenError
from assistant.llm.base import UnavailableStatus

_log = logging.getLogger(__name__)

MODEL_UNAVAILABLE_REPLIES: dict[UnavailableStatus, str] = {
    "absent": "My language model isn't ready, so I can't answer that yet.",
    "loading": "My language model is still loading. Ask me again in a moment.",
    "failed": "My language model isn't working, so I can't answer that. Commands still work.",
    "off": "I need a language model to answer that, and none is switched on.",
    "local_only": "That text is private, so it needs the language model on this computer, which isn't running.",
}


@dataclass(frozen=True)
class ResponsePlan:
    next_state: ChatState  # The state after this reply is recorded.
    text: str = ""  # The reply; if `llm_prompt` is set, the fallback for when no LLM is available.
    llm_prompt: str = ""
    output_filter: Callable[[Iterable[str]], Iterable[str]] = iter  # Applied to the LLM's deltas.
    kind: ReplyKind = ReplyKind.ANSWER
    is_repeat: bool = False  # A retry found no alternative, so `text` repeats an earlier attempt.
    # Whether a reply that the user wrote or liked may replace this one. False for refusals, memories and documents.
    allows_user_override: bool = False
    retry_constraints: RetryConstraints = field(default_factory=RetryConstraints)
    sources: tuple[Path, ...] = ()  # The documents that were read for the reply, and that it cites.


@dataclass(frozen=True)
class ResponseDraft:
    """Everything that recording a chat turn requires, except the reply's text and kind."""

    exchange: ChatExchange  # Its `reply` is still empty.
    plan: ResponsePlan
    replaced_exchange: ChatExchange | None  # Set if the turn is a retry.


class ReplyStream:
    """A single-use iterable of text deltas. An exception in `deltas` is converted into a final apology sentence.

    `kind` describes the text yielded so far, so it is final once the stream is exhausted or cancelled. `draft` is None
    for a skill's prompt, and if planning failed. The deltas after the opening of a long reply are `UnspokenDelta`s.
    """

    def __init__(
        self,
        deltas: Iterable[str],
        on_stop: Callable[[], None] | None = None,
        kind: ReplyKind = ReplyKind.ANSWER,
        draft: ResponseDraft | None = None,
        spoken_words: int = DEFAULT_SPOKEN_WORD_COUNT,  # Applies only without a `draft`.
    ) -> None:
        self.kind = kind
        self.draft = draft
        self.spoken_form = ""  # The opening and a pointer to the screen; empty if the whole reply is spoken.
        self._spoken_words = draft.plan.next_state.length_profile.spoken_words if draft else spoken_words
        self._deltas = deltas
        self._on_stop = on_stop
        self._is_cancelled = False

    @property
    def is_sensitive(self) -> bool:
        """Whether the reply quotes a memory."""
        return self.draft is not None and self.draft.plan.next_state.retrieved_memory_id is not None

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.draft.plan.sources if self.draft and self.kind is not ReplyKind.FAILURE else ()

    @classmethod
    def from_draft(cls, draft: ResponseDraft) -> ReplyStream:
        """Return a stream of the planned text, without generation."""
        return cls([draft.plan.text], kind=draft.plan.kind, draft=draft)

    @classmethod
    def from_error(cls, error: Exception) -> ReplyStream:
        return cls([_report_failure(error)], kind=ReplyKind.FAILURE)

    def __iter__(self) -> Iterator[str]:
        opening = ""
        for delta in mark_unspoken_text(self._spoken_words, self._generate_deltas()):
            if not isinstance(delta, UnspokenDelta):
                opening += delta
            elif not self.spoken_form:
                self.spoken_form = f"{opening.rstrip('` \n')} {get_screen_notice(opening)}".lstrip()
            yield delta

    def cancel(self) -> None:
        """Stop generation within one token. Thread-safe."""
        self._is_cancelled = True
        self._stop_generation()

    def _generate_deltas(self) -> Iterator[str]:
        has_text = False
        try:
            for delta in self._deltas:
                if self._is_cancelled:
                    return
                if isinstance(delta, RefusalDelta):
                    self.kind = ReplyKind.REFUSAL
                has_text = has_text or bool(delta)
                yield delta
            if not has_text and not self._is_cancelled:
                self.kind = ReplyKind.REFUSAL
                yield "I have no answer to that."
        except Exception as error:
            if not self._is_cancelled:
                self.kind = ReplyKind.FAILURE
                yield ("... " if has_text else "") + _report_failure(error)
        finally:
            self._stop_generation()

    def _stop_generation(self) -> None:
        if self._on_stop:
            self._on_stop()


def _report_failure(error: Exception) -> str:
    """Log the type of `error` and return the apology to speak."""
    _log.warning("A reply failed with %s.", type(error).__name__)  # The exception message may contain user text.
    return f"Sorry. {error if isinstance(error, HarkenError) else 'Something went wrong in my reply.'}"
