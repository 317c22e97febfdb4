"""The history page: a searchable list of conversations, or one of them."""

from pathlib import Path

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from assistant.storage.history import ConversationMatch
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.history.controller import HistoryController
from assistant_gui.history.conversation_view import PastConversationView, confirm_erase_conversation
from assistant_gui.history.list_model import ConversationRows
from assistant_gui.widgets.controls import IconButton, create_caption
from assistant_gui.widgets.dialogs import select_save_path, show_confirmation
from assistant_gui.widgets.layouts import center_widget, create_column, delete_widget, wrap_layout
from assistant_gui.widgets.page_parts import PAGE_MARGINS, EmptyState, create_search_input, create_title_row
from assistant_gui.widgets.row_list import RowListView

CLEAR_HISTORY_WARNING = (
    "Every past turn is erased from this computer, with your ratings, your rewritten replies "
    "and any damaged copy of the history. This cannot be undone."
)
_EXPORT_FORMATS = {"Text (*.txt)": "txt", "JSON Lines (*.jsonl)": "jsonl"}


def confirm_clear_history(parent: QWidget, controller: HistoryController) -> None:
    show_confirmation(parent, "Clear the history?", CLEAR_HISTORY_WARNING, "Clear", controller.clear)


def show_export_dialog(parent: QWidget, session: Session, controller: HistoryController) -> None:
    def export_history(file_name: str) -> None:
        path = Path(file_name)
        controller.submit_query(
            lambda history: history.export_turns(path),
            lambda turn_count: session.show_notice(
                f"Exported {formatting.format_count(turn_count, 'turn')} to {path.name}."
            ),
        )

    select_save_path(parent, "Export the history", "Harken history", _EXPORT_FORMATS, export_history)


class HistoryPage(QWidget):
    def __init__(self, session: Session, controller: HistoryController) -> None:
        super().__init__()
        self._session, self._controller = session, controller
        self.conversation_view: PastConversationView | None = None
        self.list = RowListView("Past conversations", lambda row: self.rows.describe_row(row))
        self.rows = ConversationRows(controller, [], self.list.viewport().update)
        self.list.opened.connect(self.open_conversation)
        self.list.delete_requested.connect(self._confirm_erase)
        self.list.action_clicked.connect(self._confirm_erase)
        self.search = create_search_input("Search the history", self._run_search, self.list)
        self._count_label, self._empty_state = create_caption(), EmptyState("history")
        title_row = create_title_row(
            "History",
            self._count_label,
            IconButton("export", "Export the history", lambda: show_export_dialog(self, session, controller)),
            IconButton("trash", "Clear the history", lambda: confirm_clear_history(self, controller)),
        )
        body = create_column(title_row, self.search, self.list, self._empty_state, spacing=10, margins=PAGE_MARGINS)
        for index in (2, 3):
            body.setStretch(index, 1)
        self._overview = wrap_layout(center_widget(wrap_layout(body)))
        self._body = create_column(self._overview, parent=self)
        self._empty_state.hide()
        self.setFocusProxy(self.search)
        controller.changed.connect(self._run_search)

    def open_conversation(self, row: int) -> None:
        self.close_conversation()
        view = self.conversation_view = PastConversationView(self._session, self._controller, self.rows.matches[row])
        view.closed.connect(self.close_conversation)
        self._overview.hide()
        self._body.addWidget(view)
        view.show()
        view.setFocus()

    def close_conversation(self) -> None:
        if view := self.conversation_view:
            self.conversation_view = None
            delete_widget(view)
            self._overview.show()
            if self.isVisible():
                self.list.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._run_search()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # The history may be cleared while the page is hidden, which reuses turn ids.
            self._set_matches([])
            self.close_conversation()

    def _run_search(self) -> None:
        if self.isVisible():
            text = self.search.text()
            self._controller.submit_query(lambda history: history.search_conversations(text), self._show_results)

    def _set_matches(self, matches: list[ConversationMatch]) -> None:
        self.rows = ConversationRows(self._controller, matches, self.list.viewport().update)
        self.list.set_row_count(len(matches), self.list.currentIndex().row())

    def _show_results(self, matches: list[ConversationMatch]) -> None:
        if matches != self.rows.matches:
            self._set_matches(matches)
        self._count_label.show_text(formatting.format_count(len(matches), "conversation") if matches else "")
        self.list.setVisible(bool(matches))
        if matches:
            self._empty_state.hide()
        elif self.search.text().strip():
            self._empty_state.show_message("Nothing matches")
        elif not self._session.settings.privacy.keep_history:
            self._empty_state.show_message("History is switched off", "Switch it on in Settings, under Privacy.")
        else:
            self._empty_state.show_message("No conversations yet", "What you and Harken say will be kept here.")

    def _confirm_erase(self, row: int) -> None:
        confirm_erase_conversation(self, self._controller, self.rows.matches[row])
