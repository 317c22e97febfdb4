"""The panel in which one record is created or edited."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from assistant.errors import HarkenError
from assistant_gui.assistant_bridge import Session
from assistant_gui.widgets.controls import (
    Button,
    Label,
    connect_debounced,
    create_caption,
    create_text_input,
    notify_screen_reader,
    set_variant,
)
from assistant_gui.widgets.layouts import create_column, create_row

type FieldValues = Mapping[str, str]  # By field title.


class RecordEditor(QFrame):
    """Enter saves, as does Ctrl+Enter in a text area, and Esc cancels. After an error, the input stays."""

    saved = Signal(object)  # Argument: the record's key.
    cancelled = Signal()

    def __init__(self, session: Session, title: str, save_values: Callable[[FieldValues], int]) -> None:
        """`save_values` runs off the UI thread, and returns the record's key."""
        super().__init__()
        set_variant(self, "editor")
        self.setAccessibleName(title)
        self._session, self._save_values = session, save_values
        self._value_getters: dict[str, Callable[[], str]] = {}
        self._initial_values: dict[str, str] = {}
        self._is_saving = False
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self._grid.setSpacing(6)
        self._message_label = create_caption()
        self._button_row = create_row(
            None, Button("Cancel", self.cancelled.emit), Button("Save", self.save_record, "primary"), spacing=6
        )
        create_column(self._grid, self._message_label, self._button_row, parent=self, margins=(14, 12, 14, 12))

    @property
    def is_modified(self) -> bool:
        return self._get_values() != self._initial_values

    def add_line(self, title: str, text: str, placeholder: str = "") -> QLineEdit:
        line_edit = create_text_input(title, placeholder)
        line_edit.setMaxLength(2**31 - 1)  # The default limit would silently truncate long text.
        line_edit.setText(text)
        self._add_field(title, line_edit, line_edit.text)
        return line_edit

    def add_time_line(self, title: str, text: str, placeholder: str, describe_time: Callable[[str], str]) -> None:
        """Add a line whose interpretation by `describe_time` is shown while the user types."""

        def show_interpretation() -> None:
            try:
                self._message_label.show_text(describe_time(line_edit.text()), "accent")
            except HarkenError as error:
                self._message_label.show_text(str(error), "muted")

        line_edit = self.add_line(title, text, placeholder)
        connect_debounced(line_edit, show_interpretation)

    def add_choice(self, title: str, options: list[str], value: str, is_editable: bool = False) -> None:
        combo_box = QComboBox(editable=is_editable, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        combo_box.setAccessibleName(title)
        combo_box.addItems(options)
        combo_box.setCurrentText(value)
        self._add_field(title, combo_box, combo_box.currentText)

    def add_text_area(self, title: str, text: str) -> None:
        text_edit = QPlainTextEdit(text, tabChangesFocus=True)
        text_edit.setAccessibleName(title)
        text_edit.setFixedHeight(6 * self.fontMetrics().lineSpacing() + 24)
        text_edit.moveCursor(text_edit.textCursor().MoveOperation.End)
        self._add_field(title, text_edit, text_edit.toPlainText, has_label=False)

    def add_button(self, title: str, on_click: Callable[[], object]) -> None:
        self._button_row.insertWidget(0, Button(title, on_click, "link"))

    def show_error(self, message: str) -> None:
        self._is_saving = False
        self._message_label.show_text(message, "error")
        notify_screen_reader(self, message)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.key() == Qt.Key.Key_Escape:
            callback = self.cancelled.emit
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            callback = self.save_record
        else:
            return super().event(event)
        event.accept()  # Accepting ShortcutOverride disables the window's Esc shortcut.
        if event.type() == QEvent.Type.KeyPress:
            callback()
        return True

    def _add_field(self, title: str, field: QWidget, get_value: Callable[[], str], has_label: bool = True) -> None:
        row = len(self._value_getters)
        self._value_getters[title], self._initial_values[title] = get_value, get_value()
        if has_label:
            self._grid.addWidget(Label(title, "muted", wrap=False), row, 0)
        self._grid.addWidget(field, row, has_label, 1, 2 - has_label)
        if row == 0:
            self.setFocusProxy(field)

    def _get_values(self) -> FieldValues:
        return {title: get_value() for title, get_value in self._value_getters.items()}

    def save_record(self) -> None:
        if not self._is_saving:
            self._is_saving, values = True, self._get_values()
            self._session.edit_records(self, lambda: self._save_values(values), self.saved.emit, self.show_error)
