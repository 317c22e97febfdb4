"""One past conversation, which can be read, continued and erased."""

import bisect
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from assistant.storage.history import ConversationMatch, History, HistoryRecord
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.conversation.drawer import TOOL_BUTTON_SIZE
from assistant_gui.conversation.turn_view import create_past_turn_view
from assistant_gui.history.controller import HistoryController
from assistant_gui.widgets.controls import Button, IconButton, Label, create_caption
from assistant_gui.widgets.dialogs import show_confirmation
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import (
    ScrollColumn,
    center_widget,
    clear_layout,
    create_column,
    create_row,
    wrap_layout,
)

_TURNS_PER_PAGE = 8


def confirm_erase_conversation(parent: QWidget, controller: HistoryController, match: ConversationMatch) -> None:
    detail = f"It has {formatting.format_count(match.turn_count, 'turn')}. This cannot be undone."
    erase_conversation = partial(controller.erase_conversation, match.conversation_id)
    show_confirmation(parent, "Erase this conversation?", detail, "Erase", erase_conversation)


class PastConversationView(QWidget):
    """Shows `_TURNS_PER_PAGE` turns at a time, starting with the page that holds the turn that matched the search."""

    closed = Signal()

    def __init__(self, session: Session, controller: HistoryController, match: ConversationMatch) -> None:
        super().__init__()
        self._session, self._controller, self._match = session, controller, match
        self._turn_ids: list[int] = []
        self._start_index = 0
        self._date_label, self._range_label = Label(bold=True), create_caption()
        continue_button = Button(
            "Continue", partial(controller.continue_conversation, match.conversation_id), "primary"
        )
        self._earlier_button = Button("Earlier turns", partial(self._turn_page, -1), "link")
        self._later_button = Button("Later turns", partial(self._turn_page, 1), "link")
        header = create_row(
            IconButton("back", "All conversations (Esc)", self.closed.emit, size=30),
            create_column(self._date_label, self._range_label, spacing=0),
            IconButton(
                "trash", "Erase this conversation", lambda: confirm_erase_conversation(self, controller, self._match)
            ),
            continue_button,
            margins=(14, 4, 20, 4),
        )
        self._turn_layout = create_column(spacing=16)
        self._scroll_area = ScrollColumn(
            create_row(None, self._earlier_button, None),
            self._turn_layout,
            create_row(None, self._later_button, None),
            None,
            margins=(20, 4, 20, 12),
        )
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._scroll_area.setAccessibleName("Past turns")
        create_column(center_widget(wrap_layout(header)), self._scroll_area, parent=self, spacing=0).setStretch(1, 1)
        self._earlier_button.hide()
        self._later_button.hide()
        self.setFocusProxy(continue_button)
        controller.changed.connect(self._reload_page)
        self._load_page(match.matching_turn_id)

    def _reload_page(self) -> None:
        self._turn_page(0)

    def _turn_page(self, page_offset: int) -> None:
        if self._turn_ids:
            self._load_page(self._turn_ids[self._start_index + page_offset * _TURNS_PER_PAGE])

    def _load_page(self, turn_id: int) -> None:
        """Show the page that holds `turn_id` or, if that was erased, the nearest turn."""

        def read_page(history: History) -> tuple[list[int], int, dict[int, HistoryRecord]]:
            turn_ids = history.list_turn_ids(self._match.conversation_id)
            index = max(0, min(bisect.bisect_left(turn_ids, turn_id), len(turn_ids) - 1))
            start_index = index - index % _TURNS_PER_PAGE
            return turn_ids, start_index, history.read(turn_ids[start_index : start_index + _TURNS_PER_PAGE])

        self._controller.submit_query(read_page, lambda page: self._show_page(*page), owner=self)

    def _show_page(self, turn_ids: list[int], start_index: int, records: dict[int, HistoryRecord]) -> None:
        if not records:
            self.closed.emit()
            return
        if (turn_ids, start_index) == (self._turn_ids, self._start_index):
            return
        if start_index != self._start_index:
            self._scroll_area.verticalScrollBar().setValue(0)
        self._turn_ids, self._start_index = turn_ids, start_index
        self._match = self._match._replace(turn_count=len(turn_ids))
        end_index = min(start_index + _TURNS_PER_PAGE, len(turn_ids))
        self._date_label.setText(formatting.format_datetime(next(iter(records.values())).at))
        self._range_label.show_text(
            f"Turns {start_index + 1:,} to {end_index:,} of {len(turn_ids):,}"
            if len(turn_ids) > _TURNS_PER_PAGE
            else formatting.format_count(len(turn_ids), "turn")
        )
        with preserve_focus(self):
            self._earlier_button.setVisible(start_index > 0)
            self._later_button.setVisible(end_index < len(turn_ids))
            clear_layout(self._turn_layout)
            for record_id, record in records.items():
                view = create_past_turn_view(self._session, record)
                erase_turn = partial(self._confirm_erase_turn, record_id)
                view.add_tool_button(IconButton("trash", "Erase this turn", erase_turn, TOOL_BUTTON_SIZE))
                self._turn_layout.addWidget(view)

    def _confirm_erase_turn(self, record_id: int) -> None:
        erase_record = partial(self._controller.erase_record, record_id)
        show_confirmation(self, "Erase this turn?", "This cannot be undone.", "Erase", erase_record)
