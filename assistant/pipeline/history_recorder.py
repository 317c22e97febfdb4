"""Record finished turns in the history, without blocking the thread that reports them."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from assistant.builtin_skills.calls import REWRITE_COMMAND
from assistant.events import Event, Route, TurnFinished, TurnStarted
from assistant.feedback.records import FeedbackStore
from assistant.runtime.threads import SerialExecutor
from assistant.settings.schema import Settings
from assistant.storage.history import CONVERSATION_TIMEOUT, History, HistoryRecord, create_conversation_id

_MAX_UNSAVED_RECORDS = 1000


class HistoryRecorder:
    """Serializes all access to `history` on one thread, which also owns the recorder's state.

    Methods may be called from any thread, and only `close` blocks. Callbacks may run on any thread: `on_change` after
    each successful write, and `on_error` with a message for the user. A record that cannot be saved, as on a full disk,
    is retried with the next record.
    """

    def __init__(
        self,
        history: History,
        feedback_store: FeedbackStore,
        on_change: Callable[[], object],
        on_error: Callable[[str], None],
    ) -> None:
        self._history = history
        self._feedback_store = feedback_store
        self._on_change = on_change
        self._executor = SerialExecutor(on_error, name="history")
        self._unsaved_records: deque[tuple[int, HistoryRecord]] = deque(maxlen=_MAX_UNSAVED_RECORDS)  # (turn, record)
        self._last_saved_record_id: dict[int, int] = {}  # By turn. Only the latest turn can be amended.
        self._amended_turn: int | None = None
        self._is_enabled = True
        self._conversation_id: int | None = None  # None until the conversation has a turn.
        self._last_activity_time = datetime.now().astimezone()
        self._conversation_ids_by_turn: dict[int, int] = {}  # For the turns in progress.
        history.on_warning = on_error

    def handle_event(self, event: Event) -> None:
        match event:
            case TurnStarted(turn, replaced_turn=amended_turn):
                self._executor.submit(partial(self._assign_conversation, turn, datetime.now().astimezone()))
                if amended_turn is not None:
                    self._executor.submit(partial(self._retract_turn, amended_turn))
            case TurnFinished(turn, outcome, interrupted, timings, unspoken):
                record = HistoryRecord(datetime.now().astimezone(), outcome, interrupted, timings, unspoken)
                self._executor.submit(partial(self._record_turn, turn, record))

    def apply_settings(self, settings: Settings) -> None:
        """Follow `privacy.keep_history`. Turning it off, or starting with it off, erases the history."""
        self._executor.submit(partial(self._set_enabled, settings.privacy.keep_history))

    def submit_query[T](self, query: Callable[[History], T], on_result: Callable[[T], object]) -> None:
        """Call `on_result` with the result of `query`, which runs after all previously submitted writes."""
        self._executor.submit(lambda: on_result(query(self._history)))

    def select_conversation(self, conversation_id: int | None) -> None:
        """Record the following turns in the conversation `conversation_id`, or in a new one if it is None."""
        self._executor.submit(partial(self._select_conversation, conversation_id, datetime.now().astimezone()))

    def erase_record(self, record_id: int) -> None:
        """Erase one record and the feedback that quotes it."""
        self._executor.submit(partial(self._erase_records, [record_id]))

    def erase_conversation(self, conversation_id: int, on_current_erased: Callable[[], object]) -> None:
        """Erase all of its records, and call `on_current_erased` if turns were still being added to it."""

        def erase_turns() -> None:
            self._erase_records(self._history.list_turn_ids(conversation_id))
            if conversation_id == self._conversation_id:
                on_current_erased()

        self._executor.submit(erase_turns)

    def clear(self) -> None:
        """Erase all records and all feedback, which quotes them. A failure of either does not prevent the other."""
        self._executor.submit(self._clear_records)
        self._executor.submit(self._clear_feedback)

    def close(self) -> None:
        """Retry unsaved records, wait for all queued work and close the history."""
        self._executor.submit(self._save_records)
        self._executor.close(timeout_seconds=None)
        self._history.close()

    def _set_enabled(self, is_enabled: bool) -> None:
        was_enabled, self._is_enabled = self._is_enabled, is_enabled
        if was_enabled and not is_enabled:
            self._clear_records()

    def _assign_conversation(self, turn: int, now: datetime) -> int:
        """Fix the conversation of `turn` at its start: selecting another one interrupts it, and it finishes later."""
        if self._conversation_id is None or now - self._last_activity_time > CONVERSATION_TIMEOUT:
            self._conversation_id = create_conversation_id(now)
        self._last_activity_time = now
        self._conversation_ids_by_turn[turn] = self._conversation_id
        return self._conversation_id

    def _record_turn(self, turn: int, record: HistoryRecord) -> None:
        conversation_id = self._conversation_ids_by_turn.get(turn) or self._assign_conversation(turn, record.at)
        del self._conversation_ids_by_turn[turn]
        # A turn may finish after its amendment has started.
        if self._is_enabled and turn != self._amended_turn and record.outcome.route is not Route.IGNORED:
            self._unsaved_records.append((turn, replace(record, conversation_id=conversation_id)))
            self._save_records()

    def _select_conversation(self, conversation_id: int | None, now: datetime) -> None:
        self._conversation_id, self._last_activity_time = conversation_id, now

    def _save_records(self) -> None:
        if self._unsaved_records:
            turns, records = zip(*self._unsaved_records, strict=True)
            self._last_saved_record_id = {turns[-1]: self._history.add(*records)[-1]}
            self._unsaved_records.clear()
            self._on_change()

    def _retract_turn(self, turn: int) -> None:
        self._amended_turn = turn
        if self._unsaved_records and self._unsaved_records[-1][0] == turn:
            self._unsaved_records.pop()
        elif turn in self._last_saved_record_id:
            self._history.erase_turns(self._last_saved_record_id[turn])
            self._on_change()

    def _erase_records(self, record_ids: list[int]) -> None:
        for record in self._history.read(record_ids).values():
            self._feedback_store.erase_turn(record.outcome, REWRITE_COMMAND)
        self._history.erase_turns(*record_ids)
        self._on_change()

    def _clear_records(self) -> None:
        self._unsaved_records.clear()
        self._last_saved_record_id.clear()
        self._history.clear()
        self._on_change()

    def _clear_feedback(self) -> None:
        self._feedback_store.clear()
        self._on_change()
