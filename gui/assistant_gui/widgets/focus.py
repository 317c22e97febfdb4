"""Tab order, focus restoration and scrolling to the focused widget."""

import contextlib
from collections.abc import Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QLayout, QScrollArea, QTextBrowser, QWidget


def iter_tab_stops(layout: QLayout | None) -> Iterator[QWidget]:
    """Yield the widgets that Tab can focus, in layout order."""
    for item in filter(None, map(layout.itemAt, range(layout.count()))) if layout else ():
        if (widget := item.widget()) is None:
            yield from iter_tab_stops(item.layout())
        elif widget.isVisible() and widget.isEnabled():
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield widget
            if isinstance(widget, QTextBrowser):  # Its buttons are positioned over its text, without a layout.
                yield from (button for button in widget.findChildren(QAbstractButton) if button.isVisible())
            content = widget.widget() if isinstance(widget, QScrollArea) else widget
            yield from iter_tab_stops(content.layout() if content else None)


@contextlib.contextmanager
def preserve_focus(widget: QWidget) -> Iterator[None]:
    """If the block hides or disables the focused control, focus the tab stop that then has its index."""
    previous_stops, focused_widget = list(iter_tab_stops(widget.layout())), widget.window().focusWidget()
    yield

    def restore_focus() -> None:
        if stops := list(iter_tab_stops(widget.layout())):
            stops[min(focus_index, len(stops) - 1)].setFocus()

    if focused_widget in previous_stops and not (focused_widget.isVisible() and focused_widget.isEnabled()):
        focus_index = previous_stops.index(focused_widget)
        QTimer.singleShot(0, widget, restore_focus)  # Deferred until the new widgets are shown.


def _iter_ancestor_scroll_areas(widget: QWidget) -> Iterator[QScrollArea]:
    while parent := widget.parentWidget():
        if isinstance(widget := parent, QScrollArea):
            yield widget


def scroll_to_top(widget: QWidget) -> None:
    for scroll_area in _iter_ancestor_scroll_areas(widget):
        scroll_area.verticalScrollBar().setValue(0)


def scroll_into_view(widget: QWidget) -> None:
    for scroll_area in _iter_ancestor_scroll_areas(widget):
        scroll_area.ensureWidgetVisible(widget, 0, 12)
