"""Editors for scalar values. Each accepts and returns a JSON-compatible value."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal, SignalInstance
from PySide6.QtGui import QFocusEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QPlainTextEdit, QSlider, QWidget

from assistant_gui.background_tasks import run_in_background
from assistant_gui.widgets.controls import Button, IconButton, Switch, create_caption, create_text_input
from assistant_gui.widgets.dialogs import select_existing_path
from assistant_gui.widgets.layouts import create_column, create_row

type Schema = Mapping[str, Any]
_CONTROL_WIDTH = 190


class Editor(QWidget):
    edited = Signal()  # Emitted when the user commits a change.
    is_full_width = False  # If true, the editor is placed below its title instead of beside it.

    def get_value(self) -> Any:
        raise NotImplementedError


class _IgnoreWheelMixin:
    """Ignores wheel events, so that scrolling the page does not change the control's value."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _ComboBox(_IgnoreWheelMixin, QComboBox): ...


class _Slider(_IgnoreWheelMixin, QSlider): ...


class _SpinBox(_IgnoreWheelMixin, QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 12).replace(self.locale().groupSeparator(), "")


class BooleanEditor(Editor):
    def __init__(self, name: str, is_checked: bool) -> None:
        super().__init__()
        self._switch = Switch(name, is_checked)
        self._switch.toggled.connect(self.edited)
        create_row(self._switch, parent=self)

    def get_value(self) -> bool:
        return self._switch.isChecked()


class ChoiceEditor(Editor):
    def __init__(self, name: str, titles: Mapping[Any, str], value: Any) -> None:
        super().__init__()
        self._combo_box = _ComboBox()
        self._combo_box.setAccessibleName(name)
        self._combo_box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._combo_box.setFixedWidth(_CONTROL_WIDTH)
        self._combo_box.activated.connect(self.edited)
        create_row(self._combo_box, parent=self)
        self.setFocusProxy(self._combo_box)
        self.set_options(titles, value)

    def set_options(self, titles: Mapping[Any, str], value: Any) -> None:
        """Replace the options. `value` stays selected even if `titles` lacks it, as for an unplugged microphone."""
        titles = {**titles} if value in titles else {**titles, value: str(value)}
        self._values = list(titles)
        self._combo_box.clear()
        self._combo_box.addItems(list(titles.values()))
        self._combo_box.setCurrentIndex(self._values.index(value))
        self._combo_box.view().setMinimumWidth(min(520, self._combo_box.view().sizeHintForColumn(0) + 30))

    def bind_options(self, changed: SignalInstance, get_titles: Callable[[], Mapping[Any, str]]) -> None:
        """Reload the options from `get_titles()` whenever `changed` is emitted."""
        self._get_titles = get_titles
        changed.connect(self._reload_options)

    def _reload_options(self) -> None:
        self.set_options(self._get_titles(), self.get_value())

    def make_full_width(self) -> ChoiceEditor:
        self.is_full_width = True
        self._combo_box.setMaximumWidth(2000)
        return self

    def get_value(self) -> Any:
        return self._values[self._combo_box.currentIndex()]


class SuggestionEditor(ChoiceEditor):
    """A choice that also accepts typed text as its value."""

    def __init__(self, name: str, titles: Mapping[Any, str], value: Any) -> None:
        super().__init__(name, titles, value)
        self._titles = titles
        self._combo_box.setLineEdit(line_edit := QLineEdit())
        self._combo_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        line_edit.editingFinished.connect(self.edited)

    def get_value(self) -> Any:
        text = self._combo_box.currentText()
        return next((value for value, title in self._titles.items() if title == text), text)


class NumberEditor(Editor):
    """A spin box, with a slider if the range has 5 to 200 steps."""

    def __init__(self, name: str, schema: Schema, value: float | None) -> None:
        super().__init__()
        self._is_integer = schema["type"] == "integer"
        epsilon = 1 if self._is_integer else 1e-6
        minimum = schema.get("minimum", schema.get("exclusiveMinimum", -1e12) + epsilon)
        maximum = schema.get("maximum", schema.get("exclusiveMaximum", 1e12) - epsilon)
        step = schema.get("multipleOf", 1 if self._is_integer or maximum - minimum > 10 else 0.05)
        self._spin_box = _SpinBox(
            decimals=0 if self._is_integer else 6, minimum=minimum, maximum=maximum, singleStep=step
        )
        self._spin_box.setAccessibleName(name)
        self._spin_box.setKeyboardTracking(False)
        self._spin_box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._spin_box.setValue(value or 0)
        self._spin_box.valueChanged.connect(self.edited)
        row_layout = create_row(self._spin_box, parent=self)
        step_count = math.floor(round((maximum - minimum) / step, 6))
        if not 5 <= step_count <= 200:
            self._spin_box.setFixedWidth(120)
            return
        slider = _Slider(Qt.Orientation.Horizontal)
        slider.setAccessibleName(name)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        slider.setMaximum(step_count)
        slider.setTracking(False)  # A drag updates the displayed number; the value is saved on release.

        def sync_slider(number: float) -> None:
            with QSignalBlocker(slider):
                slider.setValue(round((number - minimum) / step))

        sync_slider(self._spin_box.value())
        self._spin_box.valueChanged.connect(sync_slider)
        slider.sliderMoved.connect(
            lambda position: self._spin_box.lineEdit().setText(self._spin_box.textFromValue(minimum + position * step))
        )
        slider.valueChanged.connect(lambda position: self._spin_box.setValue(minimum + position * step))
        self._spin_box.setFixedWidth(80)
        self.setFixedWidth(_CONTROL_WIDTH)
        row_layout.insertWidget(0, slider)

    def get_value(self) -> float:
        return round(self._spin_box.value()) if self._is_integer else self._spin_box.value()


class TextEditor(Editor):
    is_full_width = True

    def __init__(self, name: str, text: str | None, placeholder: str = "") -> None:
        super().__init__()
        self.text_input = create_text_input(name, placeholder)
        self.text_input.setText(text or "")
        self.text_input.setCursorPosition(0)
        self.text_input.editingFinished.connect(self._on_editing_finished)
        self.row_layout = create_row(self.text_input, parent=self, spacing=4)
        self.setFocusProxy(self.text_input)

    def get_value(self) -> Any:
        return self.text_input.text().strip()

    def _on_editing_finished(self) -> None:
        if self.text_input.isModified():
            self.text_input.setModified(False)
            self.edited.emit()


class JsonEditor(TextEditor):
    """The fallback for types with no dedicated editor: parses the text as JSON, or else returns it as a string."""

    def __init__(self, name: str, value: Any) -> None:
        super().__init__(name, "" if value is None else json.dumps(value, ensure_ascii=False))

    def get_value(self) -> Any:
        try:
            return json.loads(super().get_value())
        except ValueError:
            return super().get_value()


class PathEditor(TextEditor):
    def __init__(self, name: str, path: str | None, is_directory: bool) -> None:
        super().__init__(name, path, "Folder" if is_directory else "File")
        self.row_layout.addWidget(
            IconButton(
                "folder", "Browse", lambda: select_existing_path(self, name, is_directory, self._on_path_selected)
            )
        )

    def _on_path_selected(self, path: str) -> None:
        self.text_input.setText(path)
        self.edited.emit()


class _TextEdit(QPlainTextEdit):
    editing_finished = Signal()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.document().isModified():
            self.document().setModified(False)
            self.editing_finished.emit()


class MultilineEditor(Editor):
    is_full_width = True

    def __init__(self, name: str, text: str | None) -> None:
        super().__init__()
        self._text_edit = _TextEdit(text or "", tabChangesFocus=True)
        self._text_edit.setAccessibleName(name)
        self._text_edit.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 26)
        self._text_edit.editing_finished.connect(self.edited)
        create_row(self._text_edit, parent=self)

    def get_value(self) -> str:
        return self._text_edit.toPlainText().strip()


class SecretEditor(Editor):
    """A write-only editor. The secret goes to `store_secret`, which may block, and not into the form's value."""

    is_full_width = True

    def __init__(self, name: str, store_secret: Callable[[str], None]) -> None:
        super().__init__()
        self._store_secret = store_secret
        self._text_editor = TextEditor(name, "", "Type a new one to save it in the system keyring")
        self._text_editor.text_input.setEchoMode(QLineEdit.EchoMode.Password)
        self._text_editor.edited.connect(
            lambda: self._save_secret(secret) if (secret := self._text_editor.get_value()) else None
        )
        self._status_label = create_caption()
        create_column(
            create_row(self._text_editor, Button("Erase", lambda: self._save_secret(""))),
            self._status_label,
            parent=self,
        )

    def get_value(self) -> None:
        return None

    def _save_secret(self, secret: str) -> None:
        def on_saved(_: None) -> None:
            self._text_editor.text_input.clear()
            self._status_label.show_text("Saved in the system keyring." if secret else "Erased.", "good")

        run_in_background(
            self,
            lambda: self._store_secret(secret),
            on_saved,
            lambda message: self._status_label.show_text(message, "error"),
        )
