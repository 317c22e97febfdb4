"""Dialogue state tracking: the one owner of the conversation's state and of its rollback."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from assistant.chat.state import ChatState
from assistant.dialogue.state import Answer, DialogueState, SkillTopic
from assistant.teaching.correction_policy import CommandExchange

if TYPE_CHECKING:
    from assistant.tools.job import ToolJob


@dataclass(frozen=True)
class ConversationState:
    dialogue: DialogueState = field(default_factory=DialogueState)
    correctable_exchange: CommandExchange | None = None  # What "no, I meant ..." would correct.
    chat: ChatState = field(default_factory=ChatState)
    tool_job: ToolJob | None = None  # Suspended until the pending prompt of `dialogue` is answered.


class StateTracker:
    """Holds the current state, and a snapshot from before the last turn for amending that turn. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._current = self._snapshot = ConversationState()
        self._last_turn_id = 0
        self._amended_turn_id: int | None = None

    @property
    def current(self) -> ConversationState:
        return self._current

    @property
    def snapshot(self) -> ConversationState:
        """The state before the last turn. Its turn counter is current, so that no undo token is issued twice."""
        with self._lock:
            return replace(self._snapshot, dialogue=replace(self._snapshot.dialogue, turn=self._current.dialogue.turn))

    def start_turn(self, dialogue: DialogueState) -> int:
        """Take the snapshot, with `dialogue` as the turn's starting dialogue state. Return the new turn's ID."""
        with self._lock:
            self._snapshot = replace(self._current, dialogue=dialogue)
            self._last_turn_id += 1
            return self._last_turn_id

    def start_amendment(self) -> int:
        """Roll back to the snapshot, and return the new turn's ID.

        The dialogue state stays until `set_dialogue_state`, because its undo records describe effects still in force.
        """
        with self._lock:
            self._current = replace(self._snapshot, dialogue=self._current.dialogue)
            self._amended_turn_id = self._last_turn_id
            self._last_turn_id += 1
            return self._last_turn_id

    def is_amended(self, turn_id: int) -> bool:
        return turn_id == self._amended_turn_id

    def set_dialogue_state(
        self, dialogue: DialogueState, correctable_exchange: CommandExchange | None, tool_job: ToolJob | None = None
    ) -> None:
        with self._lock:
            self._current = replace(
                self._current, dialogue=dialogue, correctable_exchange=correctable_exchange, tool_job=tool_job
            )

    def set_last_reply(self, reply: str, is_sensitive: bool) -> None:
        """Record a generated reply, for "say that again"."""
        with self._lock:
            dialogue = replace(self._current.dialogue, last_reply=reply, is_reply_sensitive=is_sensitive)
            self._current = replace(self._current, dialogue=dialogue)

    def set_last_answer(self, answer: Answer) -> None:
        """Record a generated reply, for "copy that"."""
        with self._lock:
            self._current = replace(self._current, dialogue=replace(self._current.dialogue, last_answer=answer))

    def discard_undo_record(self, token: int | None, command: str) -> None:
        """Forget the action `command` of the turn with undo token `token`, because it had no effect after all."""
        with self._lock:
            dialogue = self._current.dialogue
            records = tuple(
                record for record in dialogue.undo_records if (record.token, record.action.name) != (token, command)
            )
            last_record = dialogue.last_undo_record if dialogue.last_undo_record in records else None
            dialogue = replace(dialogue, undo_records=records, last_undo_record=last_record)
            self._current = replace(self._current, dialogue=dialogue)

    def set_skill_topic(self, skill: str, topic: SkillTopic) -> None:
        """Give `skill` referents from a chat reply, such as the cited document for "open that file"."""
        with self._lock:
            dialogue = replace(self._current.dialogue, topics={**self._current.dialogue.topics, skill: topic})
            self._current = replace(self._current, dialogue=dialogue)

    def get_chat_state(self) -> ChatState:
        return self._current.chat

    def update_chat_state(self, update: Callable[[ChatState], ChatState]) -> ChatState:
        with self._lock:
            self._current = replace(self._current, chat=update(self._current.chat))
            return self._current.chat

    def erase_from_chat_state(self, erase: Callable[[ChatState], ChatState]) -> None:
        """Apply `erase` to the snapshot too, so that a rollback cannot restore erased text."""
        with self._lock:
            self.update_chat_state(erase)
            self._snapshot = replace(self._snapshot, chat=erase(self._snapshot.chat))

    def reset(self) -> None:
        with self._lock:
            self._current = self._snapshot = ConversationState(
                DialogueState(turn=self._current.dialogue.turn), chat=ChatState(epoch=self._current.chat.epoch + 1)
            )
