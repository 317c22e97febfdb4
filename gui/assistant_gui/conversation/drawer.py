"""A collapsible container below a turn that shows one panel at a time."""

from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from assistant_gui.widgets.controls import IconButton, set_variant
from assistant_gui.widgets.focus import scroll_into_view
from assistant_gui.widgets.layouts import clear_layout, create_column

TOOL_BUTTON_SIZE = 26  # In pixels, for the buttons of a turn.
_LAYOUT_DELAY_MS = 50


class Drawer(QFrame):
    def __init__(self) -> None:
        super().__init__()
        set_variant(self, "inset")
        self.active_button: IconButton | None = None  # The button of the open panel.
        self._previous_focus: QWidget | None = None
        self._panel_layout = create_column(parent=self, margins=(12, 10, 12, 10))
        self.hide()

    def create_toggle_button(self, icon_name: str, name: str, create_panel: Callable[[], QWidget]) -> IconButton:
        """Return a checkable button that opens a new `create_panel()` when checked and closes it when unchecked."""
        button = IconButton(icon_name, name, size=TOOL_BUTTON_SIZE)
        button.setCheckable(True)
        button.toggled.connect(
            lambda is_checked: self._open_panel(button, create_panel()) if is_checked else self.close_panel()
        )
        return button

    def close_panel(self) -> None:
        self.restore_focus()
        button, self.active_button = self.active_button, None
        if button:
            button.setChecked(False)
        clear_layout(self._panel_layout)
        self.hide()

    def restore_focus(self) -> None:
        """Focus the widget that had focus before the panel: its button or, after a mouse click, the text input."""
        focused_widget, previous_focus = self.window().focusWidget(), self._previous_focus
        if (
            focused_widget
            and self.isAncestorOf(focused_widget)
            and previous_focus
            and shiboken6.isValid(previous_focus)
        ):
            previous_focus.setFocus()

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape):
            return super().event(event)
        event.accept()  # Accepting ShortcutOverride disables the window's Esc shortcut.
        if event.type() == QEvent.Type.KeyPress:
            self.close_panel()
        return True

    def _open_panel(self, button: IconButton, panel: QWidget) -> None:
        self.close_panel()
        self.active_button, self._previous_focus = button, self.window().focusWidget()
        self._panel_layout.addWidget(panel)
        self.show()
        if panel.focusProxy():
            panel.setFocus()
        QTimer.singleShot(_LAYOUT_DELAY_MS, self, lambda: scroll_into_view(self))
