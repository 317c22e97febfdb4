"""The parts that the pages of records share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from assistant_gui import theme
from assistant_gui.widgets.controls import Icon, Label, connect_debounced, create_frame, create_text_input
from assistant_gui.widgets.layouts import create_column, create_row

PAGE_MARGINS = (20, 4, 20, 12)


def create_title_row(title: str, caption: Label, *controls: QWidget) -> QHBoxLayout:
    caption.setWordWrap(False)
    caption.setContentsMargins(4, 5, 0, 0)
    return create_row(Label(title, scale=1.5, bold=True, wrap=False), caption, None, *controls, spacing=6)


def create_search_input(name: str, on_change: Callable[[], object], results: QWidget) -> QLineEdit:
    """Return a search input, in which the Down key moves the focus to `results`."""
    search_input = create_text_input(name, "Search")
    search_input.addAction(QIcon(str(theme.ICON_DIRECTORY / "search.svg")), QLineEdit.ActionPosition.LeadingPosition)
    for button in search_input.findChildren(QWidget):
        button.setEnabled(False)  # The icon is decorative.
    connect_debounced(search_input, on_change)
    QShortcut(QKeySequence("Down"), search_input, results.setFocus).setContext(Qt.ShortcutContext.WidgetShortcut)
    return search_input


class EmptyState(QWidget):
    """An icon and a message, shown in place of an empty list."""

    def __init__(self, icon_name: str) -> None:
        super().__init__()
        badge = create_frame("bubble")
        create_row(Icon(icon_name, "accent", 28), parent=badge, margins=(14, 14, 14, 14))
        self._title_label, self._hint_label = Label(scale=1.1, bold=True), Label(tone="muted")
        for label in (self._title_label, self._hint_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        create_column(None, create_row(None, badge, None), self._title_label, self._hint_label, None, parent=self)

    def show_message(self, title: str, hint: str = "") -> None:
        self._title_label.setText(title)
        self._hint_label.show_text(hint)
        self.show()
