"""The multi-line input for a typed request."""

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from assistant_gui.widgets.controls import set_variant

_MAX_VISIBLE_LINES = 6
_SINGLE_LINE_HEIGHT = 46
_BUTTON_WIDTH = 42


class MessageInput(QPlainTextEdit):
    """Grows with its text. Enter submits, and Shift+Enter starts a new line."""

    submitted = Signal()

    def __init__(self, has_leading_button: bool) -> None:
        super().__init__(tabChangesFocus=True)
        set_variant(self, "composer")
        self.setAccessibleName("Message")
        self.setAccessibleDescription("Enter sends. Shift+Enter starts a new line.")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(1)
        self._padding = max(8, (_SINGLE_LINE_HEIGHT - self._get_text_height(1)) // 2)
        self.setViewportMargins(
            _BUTTON_WIDTH if has_leading_button else 16, self._padding, _BUTTON_WIDTH, self._padding
        )
        self.document().documentLayout().documentSizeChanged.connect(self._update_height)
        self._update_height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.submitted.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Leave a dropped file to the window, instead of inserting its URL."""
        return not any(url.isLocalFile() for url in source.urls()) and super().canInsertFromMimeData(source)

    def _get_text_height(self, line_count: int) -> int:
        return line_count * self.fontMetrics().lineSpacing() + 6  # The document's margins and the border.

    def _update_height(self) -> None:
        line_count = round(self.document().size().height())  # A plain text document measures its height in lines.
        self.setFixedHeight(self._get_text_height(max(1, min(line_count, _MAX_VISIBLE_LINES))) + 2 * self._padding)
