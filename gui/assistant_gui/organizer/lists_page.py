"""The page for lists and their items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast, override

from PySide6.QtWidgets import QComboBox

from assistant.builtin_skills.lists.items import PRIORITIES, ListItem, Priority
from assistant.organizer.repositories import Record
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.live_query import LiveQuery
from assistant_gui.organizer.editor import FieldValues, RecordEditor
from assistant_gui.organizer.record_page import POLL_INTERVAL_MS, EditablePage
from assistant_gui.widgets.controls import Button, create_text_input
from assistant_gui.widgets.layouts import create_row
from assistant_gui.widgets.row_list import RowContent

_DEFAULT_LIST_NAME = "to-do"
_SELECTOR_WIDTH = 170


class ListsPage(EditablePage[ListItem]):
    """Shows one list, or the matches in all lists during a search."""

    title, noun, kind, icon_name, line_count = "Lists", "item", "lists", "list", 1
    empty_message = ("Nothing on this list", "Say “add milk to my shopping list”, or type an item below.")

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.organizer.lists)
        self._lists = session.organizer.lists
        self._list_names: list[str] = []
        self._selected_name: str | None = None  # Read off the UI thread. None until the names are loaded.
        self._selector = QComboBox()
        self._selector.setAccessibleName("List")
        self._selector.setFixedWidth(_SELECTOR_WIDTH)
        self._selector.activated.connect(lambda index: self.select_list(self._selector.itemData(index)))
        self._filter_row.insertWidget(0, self._selector)
        self._item_input = create_text_input("Add an item", "Add an item")
        self._item_input.returnPressed.connect(self._add_item)
        self._clear_button = Button("Clear ticked", lambda: self._delete_records(self._get_ticked_keys()), "link")
        self._footer_layout.addLayout(create_row(self._item_input, self._clear_button))
        self._clear_button.hide()
        self.list.toggled.connect(self._toggle_row)
        self.setFocusProxy(self._item_input)
        LiveQuery(self, session, lambda: list(self._lists.get_lists()), self._show_list_names, POLL_INTERVAL_MS)

    def select_list(self, name: str) -> None:
        self._selected_name = name
        self._show_list_names(self._list_names)
        self.search.clear()
        self.list.set_row_count(len(self.records))
        self._apply_query()

    @override
    def _load_records(self) -> tuple[Sequence[Record[ListItem]], str]:
        if self._query:
            return super()._load_records()
        lists = self._lists.get_lists()
        return lists.get(self._selected_name or next(iter(lists), ""), []), ""

    @override
    def _show_records(self, result: tuple[Sequence[Record[ListItem]], str]) -> None:
        super()._show_records(result)
        self._clear_button.setVisible(any(item.is_done for _, item in self.records))

    @override
    def _describe_record(self, value: ListItem) -> RowContent:
        due_text, due_tone = formatting.format_due_status(value, self._session.organizer.clock())
        list_name = capitalize_first(value.list) if self._query else ""
        return RowContent(
            value.text,
            trailing="  ·  ".join(filter(None, [list_name, "Low priority" * (value.priority == "low"), due_text])),
            trailing_tone=due_tone,
            is_checked=value.is_done,
            is_flagged=value.priority == "high" and not value.is_done,
        )

    @override
    def _create_editor(self, record: Record[ListItem] | None) -> RecordEditor:
        def save_item(values: FieldValues) -> int:
            is_due_unchanged = values["Due"] == due_text
            due_date, due_time = (
                (item.due_date, item.due_time) if is_due_unchanged else self._lists.parse_due_time(values["Due"])
            )
            priority = cast(Priority, values["Priority"].lower())
            new_item = ListItem(values["List"], values["Item"], due_date, due_time, priority, item.is_done)
            return self._lists.save_item(new_item, record)

        def describe_due_time(text: str) -> str:
            due_date, due_time = self._lists.parse_due_time(text)
            return formatting.format_due_status(replace(item, due_date=due_date, due_time=due_time), now)[0]

        item, now = record.value if record else ListItem(self._get_list_name(), ""), self._session.organizer.clock()
        due_text = item.format_due_time(now.date())
        editor = RecordEditor(self._session, "Edit the item", save_item)
        editor.add_line("Item", item.text)
        editor.add_choice("List", self._list_names, item.list, is_editable=True)
        editor.add_time_line("Due", due_text, "Friday at 5 pm", describe_due_time)
        editor.add_choice("Priority", [priority.capitalize() for priority in PRIORITIES], item.priority.capitalize())
        return editor

    @override
    def _on_saved(self, key: int) -> None:
        super()._on_saved(key)
        if not self._query:
            self._session.edit_records(self, partial(self._lists.get_value, key), self._follow_item)

    def _follow_item(self, item: ListItem | None) -> None:
        """Show the list that `item` was added or moved to."""
        if item and item.list != self._selected_name:
            self.select_list(item.list)

    def _get_list_name(self) -> str:
        return self._selected_name or _DEFAULT_LIST_NAME

    def _get_ticked_keys(self) -> list[int]:
        return [key for key, item in self.records if item.is_done]

    def _show_list_names(self, names: list[str]) -> None:
        self._list_names = names
        self._selected_name = self._selected_name or next(iter(names), None)
        self._selector.clear()
        for name in dict.fromkeys([*names, self._get_list_name()]):  # An emptied list stays while it is selected.
            self._selector.addItem(capitalize_first(name), name)
        self._selector.setCurrentIndex(self._selector.findData(self._get_list_name()))

    def _toggle_row(self, row: int) -> None:
        key, item = self.records[row]
        self._session.edit_records(self, partial(self._lists.set_done, key, not item.is_done))

    def _add_item(self) -> None:
        def on_error(message: str) -> None:
            self._item_input.setText(self._item_input.text() or text)
            self._session.show_error(message)

        if text := self._item_input.text().strip():
            self._item_input.clear()
            save_item = partial(self._lists.save_item, ListItem(self._get_list_name(), text))
            self._session.edit_records(self, save_item, partial(setattr, self, "_key_to_select"), on_error)
