"""Detect what any process has deleted from the store, so that it leaves the chat context too."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from assistant.chat.context import Conversation
from assistant.chat.state import ChatState
from assistant.erasure import DeletedText, get_erasure_count
from assistant.retrieval.memory import MemoryStore
from assistant.storage.collections import Store
from assistant.storage.trash import Trash

type Eraser = Callable[[ChatState], ChatState]


class DeletionMonitor:
    """Thread-safe."""

    def __init__(self, store: Store, memory: MemoryStore) -> None:
        self._store = store
        self._memory = memory
        self._lock = threading.Lock()
        self._facts = memory.facts.all()
        self._trash_entries = Trash(store).get_entries()
        self._erasure_count = get_erasure_count(store)

    def poll_eraser(self) -> Eraser | None:
        """Return a function that removes what has been deleted since the last call, or None if nothing has.

        The context may hold erased text in any wording, so an erasure or a changed memory discards all of it.
        """
        with self._lock:
            facts, self._facts = self._facts, self._memory.facts.all()
            erasure_count, self._erasure_count = self._erasure_count, get_erasure_count(self._store)
            trash_entries, self._trash_entries = self._trash_entries, Trash(self._store).get_entries()
            is_memory_changed = facts is not self._facts and not facts.items() <= self._facts.items()
            if is_memory_changed or erasure_count != self._erasure_count:
                return lambda state: _replace_conversation(state, Conversation())
            if trash_entries is self._trash_entries:
                return None
            texts = [entry.text for key, entry in self._trash_entries.items() if key not in trash_entries]
            return partial(_remove_quotations, DeletedText(texts)) if texts else None

    def remove_trashed_text(self, state: ChatState) -> ChatState:
        """Return `state` without the turns that quote anything in the trash."""
        texts = [entry.text for entry in Trash(self._store).get_entries().values()]
        return _remove_quotations(DeletedText(texts), state)


def _remove_quotations(deleted_text: DeletedText, state: ChatState) -> ChatState:
    conversation = state.conversation.remove_quotations(deleted_text.is_paraphrased_in)
    return state if conversation == state.conversation else _replace_conversation(state, conversation)


def _replace_conversation(state: ChatState, conversation: Conversation) -> ChatState:
    return replace(state, conversation=conversation, script_queue=(), last_exchange=None, epoch=state.epoch + 1)
