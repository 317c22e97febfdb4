"""A button that records the next key combination as a hotkey."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from assistant_gui.forms.fields import Editor
from assistant_gui.widgets.controls import Button
from assistant_gui.widgets.layouts import create_row

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_HOTKEY_MODIFIERS = _Modifier.ControlModifier | _Modifier.AltModifier | _Modifier.MetaModifier
_MODIFIER_KEYS = (_Key.Key_Control, _Key.Key_Shift, _Key.Key_Alt, _Key.Key_AltGr, _Key.Key_Meta, _Key.Key_Super_L)


class HotkeyEditor(Editor):
    def __init__(self, name: str, key_sequence: str, suspend_hotkeys: Callable[[bool], None]) -> None:
        super().__init__()
        self._name, self._key_sequence = name, key_sequence
        self.button = Button("")
        self.button.setCheckable(True)
        self.button.setFixedWidth(190)
        self.button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.button.setToolTip("Click, then press the keys. Backspace removes the hotkey; Esc leaves it as it is.")
        self.button.toggled.connect(self._update_title)
        self.button.toggled.connect(suspend_hotkeys)  # Otherwise the global hotkeys would intercept their keys.
        self.button.installEventFilter(self)
        create_row(self.button, parent=self)
        self._update_title()

    def get_value(self) -> str:
        return self._key_sequence

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self.button.setChecked(False)
        elif isinstance(event, QKeyEvent) and self.button.isChecked() and event.key() != _Key.Key_Tab:
            event.accept()  # Accepting ShortcutOverride disables the window's shortcuts.
            if event.type() == QEvent.Type.KeyPress:
                self._on_key_pressed(event)
            return True
        return False

    def _on_key_pressed(self, event: QKeyEvent) -> None:
        key, has_modifier = event.key(), event.modifiers() & _HOTKEY_MODIFIERS
        if key in _MODIFIER_KEYS:
            return
        if has_modifier or _Key.Key_F1 <= key <= _Key.Key_F35 or key in (_Key.Key_Pause, _Key.Key_ScrollLock):
            self._key_sequence = QKeySequence(event.keyCombination()).toString()
        elif key == _Key.Key_Backspace:
            self._key_sequence = ""
        elif key != _Key.Key_Escape:
            self.button.set_title("Hold Ctrl or Alt too")  # An unmodified hotkey would block typing that letter.
            return
        self.button.setChecked(False)
        self.edited.emit()

    def _update_title(self) -> None:
        self.button.set_title("Press the keys…" if self.button.isChecked() else self._key_sequence or "None")
        self.button.setAccessibleName(f"{self._name}: {self.button.text()}")
