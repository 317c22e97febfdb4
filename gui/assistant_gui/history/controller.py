"""The Qt adapter for `HistoryRecorder`, which delivers its callbacks on the UI thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from assistant.storage.history import History, HistoryRecord
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread

_MAX_RESTORED_TURNS = 200  # As many as the chat context can recall.


class HistoryController(QObject):
    changed = Signal()
    current_conversation_erased = Signal()
    conversation_selected = Signal(object)  # Argument: the last records of the conversation to continue.

    def __init__(self, session: Session, history: History) -> None:
        super().__init__(session)
        post_change: Callable[[None], None] = bind_to_ui_thread(self, lambda _: self.changed.emit())
        self._recorder = session.harken.enable_history(history, on_change=lambda: post_change(None))

    def submit_query[T](
        self, query: Callable[[History], T], on_result: Callable[[T], object], owner: QObject | None = None
    ) -> None:
        """`on_result` is not called if `owner` has been deleted."""
        self._recorder.submit_query(query, bind_to_ui_thread(owner or self, on_result))

    def continue_conversation(self, conversation_id: int) -> None:
        def report_records(records: dict[int, HistoryRecord]) -> None:
            if records:
                self.conversation_selected.emit(list(records.values()))

        self.submit_query(
            lambda history: history.read(history.list_turn_ids(conversation_id)[-_MAX_RESTORED_TURNS:]), report_records
        )

    def erase_conversation(self, conversation_id: int) -> None:
        notify: Callable[[None], None] = bind_to_ui_thread(self, lambda _: self.current_conversation_erased.emit())
        self._recorder.erase_conversation(conversation_id, lambda: notify(None))

    def erase_record(self, record_id: int) -> None:
        self._recorder.erase_record(record_id)

    def clear(self) -> None:
        self.current_conversation_erased.emit()
        self._recorder.clear()
