"""The page selector: a sidebar in a wide window, and a row of icons in a narrow one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from assistant_gui import theme
from assistant_gui.widgets.controls import Button, format_tooltip
from assistant_gui.widgets.layouts import create_column

_ICON_SIZE = 20
_TEXT_INDENT = 42


class Destination(NamedTuple):
    title: str
    icon_name: str
    shortcut: str


class _NavigationButton(Button):
    def __init__(self, destination: Destination, on_click: Callable[[], object]) -> None:
        super().__init__("", on_click, "icon", f"{destination.title} ({destination.shortcut})")
        self._destination = destination
        self.shows_title = True
        self.setCheckable(True)
        self.setToolTip(format_tooltip(self.accessibleName()))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + 20)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        left = 12 if self.shows_title else (self.width() - _ICON_SIZE) / 2
        icon_rect = QRectF(left, (self.height() - _ICON_SIZE) / 2, _ICON_SIZE, _ICON_SIZE)
        with QPainter(self) as painter:
            icon_color = theme.get_color("accent" if self.isChecked() else "muted")
            theme.draw_icon(painter, self._destination.icon_name, icon_rect, icon_color)
            if self.shows_title:
                painter.setFont(
                    theme.create_font(1, QFont.Weight.DemiBold if self.isChecked() else QFont.Weight.Normal)
                )
                painter.setPen(theme.get_color("accent" if self.isChecked() else "text"))
                text_rect = self.rect().adjusted(_TEXT_INDENT, 0, 0, 0)
                painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, self._destination.title)


class NavigationBar(QWidget):
    def __init__(self, destinations: Sequence[Destination], on_selected: Callable[[str], object]) -> None:
        super().__init__()
        self._buttons = {
            destination.title: _NavigationButton(destination, partial(on_selected, destination.title))
            for destination in destinations
        }
        self._sidebar_width = max(map(self.fontMetrics().horizontalAdvance, self._buttons)) + _TEXT_INDENT + 40
        self._button_layout = create_column(*self._buttons.values(), None, parent=self, spacing=2)

    def set_current(self, title: str) -> None:
        for button_title, button in self._buttons.items():
            button.setChecked(button_title == title)

    def set_sidebar_mode(self, is_sidebar: bool) -> None:
        layout = self._button_layout
        layout.setDirection(QBoxLayout.Direction.TopToBottom if is_sidebar else QBoxLayout.Direction.LeftToRight)
        layout.setContentsMargins(*((12, 6, 0, 12) if is_sidebar else (16, 0, 16, 6)))
        layout.setStretch(len(self._buttons), is_sidebar)
        self.setMinimumWidth(self._sidebar_width * is_sidebar)
        for index, button in enumerate(self._buttons.values()):
            layout.setStretch(index, not is_sidebar)
            button.shows_title = is_sidebar
