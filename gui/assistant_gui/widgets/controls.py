"""Basic widgets shared by all pages. None of them interprets its text as markup."""

import html
from collections.abc import Callable

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QFont,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QFrame,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from assistant_gui import theme
from assistant_gui.theme import Tone

TICK_BOX_SIZE = 18
_DEBOUNCE_MS = 120
_COPIED_FEEDBACK_MS = 1500


def set_variant[W: QWidget](widget: W, variant: str) -> W:
    """Set the `look` property, which selects a style in style.qss, to `variant`."""
    widget.setProperty("look", variant)
    return widget


def update_variant(widget: QWidget, variant: str) -> None:
    set_variant(widget, variant).style().polish(widget)


def create_frame(variant: str) -> QFrame:
    return set_variant(QFrame(), variant)


def format_tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>"


def notify_screen_reader(widget: QWidget, text: str) -> None:
    """Make a screen reader announce `text`, for content that appears without receiving focus."""
    if QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def create_text_input(name: str, placeholder: str = "") -> QLineEdit:
    text_input = QLineEdit(placeholderText=placeholder)
    text_input.setAccessibleName(name)
    return text_input


def connect_debounced(text_input: QLineEdit, callback: Callable[[], object]) -> None:
    """Call `callback` once the text has been unchanged for `_DEBOUNCE_MS`."""
    debounce_timer = QTimer(text_input, singleShot=True, interval=_DEBOUNCE_MS)
    debounce_timer.timeout.connect(callback)
    text_input.textChanged.connect(lambda: debounce_timer.start())


class ProgressBar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__(textVisible=False, maximum=1000, value=0)
        self.setAccessibleName(name)

    def set_progress(self, value: float, total: float) -> None:
        self.setValue(round(self.maximum() * max(0, value) / max(total, 1)))


class Label(QLabel):
    def __init__(
        self, text: str = "", tone: Tone = "text", scale: float = 1, *, bold: bool = False, wrap: bool = True
    ) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setProperty("tone", tone)
        self.setFont(theme.create_font(scale, QFont.Weight.DemiBold if bold else QFont.Weight.Normal))

    def show_text(self, text: str, tone: Tone | None = None) -> None:
        """Set the text, and hide the label if `text` is empty."""
        self.setText(text)
        if not text or self.parentWidget():
            self.setVisible(bool(text))
        if tone and tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.style().polish(self)

    def minimumSizeHint(self) -> QSize:
        # Cap the width, so that a long word such as a path does not widen the window.
        size = super().minimumSizeHint()
        return QSize(min(size.width(), 80), size.height()) if self.wordWrap() else size


def create_caption(text: str = "", tone: Tone = "muted") -> Label:
    label = Label(tone=tone, scale=0.92)
    label.show_text(text)
    return label


class Button(QPushButton):
    def __init__(
        self, text: str, on_click: Callable[[], object] | None = None, variant: str = "", accessible_name: str = ""
    ) -> None:
        """Create a button. Pass `accessible_name` if `text` alone does not tell a screen reader its purpose."""
        super().__init__(text.replace("&", "&&"))
        self.setAccessibleName(accessible_name or text)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # A click leaves focus in the text input; only keyboard focus draws a focus ring.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        if variant:
            set_variant(self, variant)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def set_title(self, text: str) -> None:
        self.setText(text.replace("&", "&&"))
        self.setAccessibleName(text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # Fields save on focus loss, so commit pending input before handling the click.
        if focused_widget := self.window().focusWidget():
            focused_widget.clearFocus()
            focused_widget.setFocus()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class IconButton(Button):
    def __init__(self, icon_name: str, name: str, on_click: Callable[[], object] | None = None, size: int = 34) -> None:
        super().__init__("", on_click, "icon")
        self.setFixedSize(size, size)
        self.set_icon(icon_name, name)

    def set_icon(self, icon_name: str, name: str, tone: Tone = "muted") -> None:
        self._icon_name, self._tone = icon_name, tone
        self.setAccessibleName(name)
        self.setToolTip(format_tooltip(name))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        inset = self.width() * 0.2
        color = theme.get_color("accent" if self.isChecked() else self._tone if self.isEnabled() else "edge")
        with QPainter(self) as painter:
            theme.draw_icon(painter, self._icon_name, QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), color)


class CopyButton(IconButton):
    def __init__(self, name: str, get_text: Callable[[], str], size: int = 26) -> None:
        super().__init__("copy", name, self._copy_text, size)
        self._name, self._get_text = name, get_text

    def _copy_text(self) -> None:
        QApplication.clipboard().setText(self._get_text())
        notify_screen_reader(self, "Copied")
        self.set_icon("check", self._name, "good")
        QTimer.singleShot(_COPIED_FEEDBACK_MS, self, lambda: self.set_icon("copy", self._name))


class Icon(QWidget):
    """A decorative icon; adjacent text carries the same information."""

    def __init__(self, name: str, tone: Tone = "muted", size: int = 18) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, tone)

    def set_icon(self, name: str, tone: Tone) -> None:
        self._name, self._tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.draw_icon(painter, self._name, QRectF(self.rect()), theme.get_color(self._tone))


class _PaintedCheckBox(QCheckBox):
    """A check box without a label, whose subclass paints all of its `size`."""

    def __init__(self, name: str, is_checked: bool, size: QSize) -> None:
        super().__init__()
        self.setChecked(is_checked)
        self.setAccessibleName(name)
        self.setFixedSize(size)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)


class Switch(_PaintedCheckBox):
    def __init__(self, name: str = "", is_checked: bool = False) -> None:
        super().__init__(name, is_checked, QSize(44, 28))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(QPen(theme.get_color("accent"), 1.5))
                painter.drawRoundedRect(QRectF(1, 1, 42, 26), 13, 13)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.get_color("fill" if self.isChecked() else "edge"))
            painter.drawRoundedRect(QRectF(3, 3, 38, 22), 11, 11)
            painter.setBrush(theme.get_color("on_fill"))
            painter.drawEllipse(QRectF(22 if self.isChecked() else 6, 6, 16, 16))


def draw_tick_box(painter: QPainter, rect: QRectF, is_checked: bool) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.get_color("fill" if is_checked else "muted"), 1.4))
    painter.setBrush(theme.get_color("fill" if is_checked else "surface"))
    painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 5, 5)
    if is_checked:
        theme.draw_icon(painter, "check", rect.adjusted(1, 1, -1, -1), theme.get_color("on_fill"))


class TickBox(_PaintedCheckBox):
    def __init__(self, name: str, is_checked: bool) -> None:
        super().__init__(name, is_checked, QSize(TICK_BOX_SIZE + 6, TICK_BOX_SIZE + 6))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_tick_box(painter, QRectF(self.rect()).adjusted(3, 3, -3, -3), self.isChecked())
            if self.hasFocus():
                painter.setPen(QPen(theme.get_color("accent"), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 7, 7)


class Logo(QSvgWidget):
    def __init__(self, size: int) -> None:
        super().__init__(str(theme.LOGO_PATH))
        self.setFixedSize(size, size)
