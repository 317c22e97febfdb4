"""The immutable chat state that is carried from one turn to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from assistant.chat.affect import AffectState
from assistant.chat.context import Conversation
from assistant.chat.length_policy import BRIEF, LengthProfile
from assistant.chat.reply_kind import ReplyKind
from assistant.feedback.records import FeedbackContext
from assistant.retrieval.grounding import DocumentTopic

if TYPE_CHECKING:
    from assistant.chat.attachment import Attachment

_FEEDBACK_CONTEXT_TURNS = 3


@dataclass(frozen=True)
class ChatState:
    conversation: Conversation = field(default_factory=Conversation)
    turn_index: int = 0
    affect: AffectState = field(default_factory=AffectState)
    script_queue: tuple[str, ...] = ()  # Deferred replies of the ELIZA script.
    length_profile: LengthProfile = BRIEF
    document_topic: DocumentTopic | None = None
    retrieved_memory_id: int | None = None  # The memory that the last reply quoted.
    executed_action_stems: frozenset[str] = frozenset()  # Word stems of the commands that have succeeded.
    last_exchange: ChatExchange | None = None  # Cleared by any turn other than feedback on it.
    has_recent_feedback: bool = False  # The last turn stored feedback, so "forget that" refers to it.
    epoch: int = 0  # Incremented by a reset or an erasure. A draft from an earlier epoch may hold erased text.

    @property
    def feedback_context(self) -> FeedbackContext:
        """The last `_FEEDBACK_CONTEXT_TURNS` chat turns, which are stored with feedback. Excludes commands."""
        chat_turns = [
            (turn.utterance, turn.reply) for turn in self.conversation.turns if turn.reply and not turn.is_skill_reply
        ]
        return tuple(chat_turns[-_FEEDBACK_CONTEXT_TURNS:])

    def advance_turn(self) -> ChatState:
        return replace(
            self,
            turn_index=self.turn_index + 1,
            length_profile=BRIEF,
            document_topic=None,
            retrieved_memory_id=None,
            last_exchange=None,
            has_recent_feedback=False,
        )


class ChatStateStore(Protocol):
    """The owner of the current `ChatState`."""

    def get_chat_state(self) -> ChatState: ...

    def update_chat_state(self, update: Callable[[ChatState], ChatState]) -> ChatState:
        """Apply `update` atomically, and return the new state."""


@dataclass(frozen=True)
class ChatExchange:
    """A prompt and its reply, with the state that rating or retrying the reply requires."""

    prompt: str
    reply: str
    # Its `last_exchange` is None; otherwise the chain of exchanges would retain every turn.
    prior_state: ChatState = field(default_factory=ChatState)
    previous_attempts: tuple[str, ...] = ()  # The replies that this one replaced.
    kind: ReplyKind = ReplyKind.ANSWER
    is_repeat: bool = False  # A retry found no alternative to `previous_attempts`.
    is_typed: bool = False
    attachment: Attachment | None = None  # The file that `prompt` is about.

    @property
    def is_answer(self) -> bool:
        return self.kind is ReplyKind.ANSWER and bool(self.reply)

    @property
    def feedback_context(self) -> FeedbackContext:
        return self.prior_state.feedback_context
