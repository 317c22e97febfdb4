"""The base classes of the pages that list the records of one repository."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from assistant.organizer.export import RecordKind, export_records
from assistant.organizer.repositories import EditableRepository, Record, Repository
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.live_query import LiveQuery
from assistant_gui.organizer.editor import RecordEditor
from assistant_gui.widgets.controls import Button, IconButton, Label, create_caption, create_frame, notify_screen_reader
from assistant_gui.widgets.dialogs import select_save_path
from assistant_gui.widgets.layouts import center_widget, create_column, create_row, delete_widget, wrap_layout
from assistant_gui.widgets.page_parts import PAGE_MARGINS, EmptyState, create_search_input, create_title_row
from assistant_gui.widgets.row_list import RowContent, RowListView

POLL_INTERVAL_MS = 3000  # Another process, such as `harken ask`, may change the records.
_EXPORT_FORMATS = {"Markdown (*.md)": "md", "iCalendar (*.ics)": "ics"}


class RecordPage[T](QWidget):
    """A title, a search input and a list that follows `repository`."""

    title: str
    noun: str  # For one record.
    icon_name: str
    empty_message: tuple[str, str]  # A title and a hint.
    line_count = 2
    action_icon_name = "trash"

    def __init__(self, session: Session, repository: Repository[T]) -> None:
        super().__init__()
        self._session, self._repository = session, repository
        self.records: Sequence[Record[T]] = ()
        self._query = ""  # Read off the UI thread.
        self._key_to_select: int | None = None
        self.list = RowListView(
            self.title,
            lambda row: self._describe_record(self.records[row].value),
            self.line_count,
            self.action_icon_name,
        )
        self.search = create_search_input(f"Search {self.title.lower()}", self._apply_query, self.list)
        self._count_label, self._empty_state = create_caption(), EmptyState(self.icon_name)
        self._title_row, self._filter_row = create_title_row(self.title, self._count_label), create_row(self.search)
        self._body = create_column(
            self._title_row, self._filter_row, self.list, self._empty_state, spacing=10, margins=PAGE_MARGINS
        )
        for index in (2, 3):
            self._body.setStretch(index, 1)
        center_widget(wrap_layout(self._body), parent=self)
        self._empty_state.hide()
        self.setFocusProxy(self.search)
        self._live_query = LiveQuery(self, session, self._load_records, self._show_records, POLL_INTERVAL_MS)

    def _describe_record(self, value: T) -> RowContent:
        raise NotImplementedError

    def _load_records(self) -> tuple[Sequence[Record[T]], str]:
        query = self._query
        return self._repository.search_records(query), query

    def _apply_query(self) -> None:
        self._query = self.search.text().strip()
        self._live_query.reload()

    def _show_records(self, result: tuple[Sequence[Record[T]], str]) -> None:
        (records, query), row = result, self.list.currentIndex().row()
        key = self._key_to_select or (self.records[row].key if row >= 0 else None)
        if key is not None:
            row = next((index for index, record in enumerate(records) if record.key == key), row)
        self.records = records
        self.list.set_row_count(len(records), row)
        if self._key_to_select:
            self._key_to_select = None
            self.list.scrollTo(self.list.currentIndex())
        self._count_label.show_text(formatting.format_count(len(records), self.noun) if records else "")
        if not records and self.list.hasFocus():
            self.setFocus()
        self.list.setVisible(bool(records))
        if records:
            self._empty_state.hide()
        else:
            self._empty_state.show_message(*(("Nothing matches", "") if query else self.empty_message))


class EditablePage[T](RecordPage[T]):
    """Adds creating, editing, deleting with undo, and exporting."""

    kind: RecordKind

    def __init__(self, session: Session, repository: EditableRepository[T]) -> None:
        super().__init__(session, repository)
        self._delete_by_keys = repository.delete_records
        self.editor: RecordEditor | None = None
        self._trash_keys: list[int] = []
        self._title_row.addWidget(IconButton("export", f"Export {self.title.lower()}", self._show_export_dialog))
        self._title_row.addWidget(Button("New", partial(self.open_editor, None), "primary", f"New {self.noun}"))
        self._undo_label, self._undo_bar = Label(), create_frame("info")
        undo_button = Button("Undo", self._undo_deletion, "link", "Undo the deletion")
        close_button = IconButton("close", "Dismiss", self._undo_bar.hide, size=26)
        create_row(self._undo_label, undo_button, close_button, parent=self._undo_bar, spacing=2, margins=(14, 5, 6, 5))
        self._footer_layout = create_column(self._undo_bar)
        self._footer = wrap_layout(self._footer_layout)  # Gives way to the editor.
        self._body.addWidget(self._footer)
        self._undo_bar.hide()
        self.list.opened.connect(lambda row: self.open_editor(self.records[row]))
        for signal in (self.list.delete_requested, self.list.action_clicked):
            signal.connect(lambda row: self._delete_records([self.records[row].key]))

    def open_editor(self, record: Record[T] | None) -> None:
        """Edit `record`, or a new one if it is None."""
        if self.editor and self.editor.is_modified:
            self.editor.show_error("Save or cancel this first.")
            self.editor.setFocus()
            return
        self._close_editor()
        editor = self.editor = self._create_editor(record)
        if record:
            editor.add_button("Delete", partial(self._delete_edited_record, record.key))
        editor.saved.connect(self._on_saved)
        editor.cancelled.connect(self._close_editor)
        self._footer.hide()
        self._body.insertWidget(1, editor)
        editor.show()
        editor.setFocus()

    def _create_editor(self, record: Record[T] | None) -> RecordEditor:
        raise NotImplementedError

    def _on_saved(self, key: int) -> None:
        row = self.list.currentIndex().row()
        self._key_to_select = None if row >= 0 and self.records[row].key == key else key
        self._close_editor()

    def _close_editor(self) -> None:
        if editor := self.editor:
            self.editor = None
            self._footer.show()
            (self.list if self.records else self).setFocus()
            delete_widget(editor)

    def _delete_edited_record(self, key: int) -> None:
        self._close_editor()
        self._delete_records([key])

    def _delete_records(self, keys: list[int]) -> None:
        def show_undo_bar(trash_keys: list[int]) -> None:
            if trash_keys:
                self._trash_keys = trash_keys
                self._undo_label.setText(f"Moved {formatting.format_count(len(trash_keys), self.noun)} to the trash.")
                self._undo_bar.show()
                notify_screen_reader(self, self._undo_label.text())

        self._session.edit_records(self, partial(self._delete_by_keys, keys), show_undo_bar)

    def _undo_deletion(self) -> None:
        self.setFocus()
        self._undo_bar.hide()
        self._session.edit_records(self, partial(self._session.organizer.trash.restore_entries, self._trash_keys))

    def _show_export_dialog(self) -> None:
        def export_to_file(file_name: str) -> None:
            def show_count(count: int) -> None:
                self._session.show_notice(f"Exported {formatting.format_count(count, self.noun)} to {path.name}.")

            path = Path(file_name)
            export = partial(export_records, self._session.organizer, path, [self.kind])
            run_in_background(self, export, show_count, self._session.show_error)

        title = self.title.lower()
        select_save_path(self, f"Export {title}", f"Harken {title}", _EXPORT_FORMATS, export_to_file)
