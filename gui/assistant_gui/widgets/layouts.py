"""Layout helpers and container widgets."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLayoutItem,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from assistant_gui.widgets.controls import Label, create_caption, create_frame, set_variant

type LayoutChild = QWidget | QLayout | None  # None adds a stretch.
type Margins = tuple[int, int, int, int]
MAX_CONTENT_WIDTH = 720
_MIN_TEXT_WIDTH = 170
_SCROLL_BAR_WIDTH = 10  # Must match style.qss.


def create_row(
    *items: LayoutChild, parent: QWidget | None = None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QHBoxLayout:
    """Create a horizontal layout. If `items` has no stretch, word-wrapped labels and nested layouts expand."""
    layout = _populate_layout(QHBoxLayout(), items, parent, spacing, margins)
    if None not in items:
        for index, item in enumerate(items):
            layout.setStretch(index, isinstance(item, QLayout) or (isinstance(item, Label) and item.wordWrap()))
    return layout


def create_column(
    *items: LayoutChild, parent: QWidget | None = None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), items, parent, spacing, margins)


def _populate_layout[B: QBoxLayout](
    layout: B, items: Iterable[LayoutChild], parent: QWidget | None, spacing: int, margins: Margins
) -> B:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    if parent:
        parent.setLayout(layout)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def wrap_layout(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def center_widget(widget: QWidget, parent: QWidget | None = None, width: int = MAX_CONTENT_WIDTH) -> QHBoxLayout:
    """Center `widget` and limit it to `width`, which keeps lines short in a wide window."""
    widget.setMaximumWidth(width)
    layout = create_row(None, widget, None, parent=parent, spacing=0)
    layout.setStretch(1, 1000)
    return layout


def delete_widget(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            delete_widget(widget)
        elif child_layout := item.layout():
            clear_layout(child_layout)


class ScrollColumn(QScrollArea):
    """A centered, vertically scrolling column.

    The scroll bar's width is always reserved on both sides, so the column stays aligned with adjacent widgets.
    """

    def __init__(
        self,
        *items: LayoutChild,
        spacing: int = 10,
        margins: Margins = (20, 12, 20, 20),
        width: int = MAX_CONTENT_WIDTH,
    ) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setViewportMargins(_SCROLL_BAR_WIDTH, 0, 0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        left, top, right, bottom = margins
        self.body = create_column(
            *items, spacing=spacing, margins=(left - _SCROLL_BAR_WIDTH, top, right - _SCROLL_BAR_WIDTH, bottom)
        )
        self.content_widget = wrap_layout(self.body)
        content = wrap_layout(center_widget(self.content_widget, width=width - 2 * _SCROLL_BAR_WIDTH))
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self.verticalScrollBar().rangeChanged.connect(self._update_scroll_bar)
        self._update_scroll_bar(0, 0)

    def _update_scroll_bar(self, _minimum: int, maximum: int) -> None:
        self.verticalScrollBar().setEnabled(maximum > 0)  # A disabled scroll bar is not drawn.


class CachedHeightWidget(QWidget):
    """Recomputes its height only on resize or relayout. Otherwise Qt measures every list entry when one changes."""

    def hasHeightForWidth(self) -> bool:
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and (layout := self.layout()):
            has_height_for_width = layout.hasHeightForWidth()
            self.setFixedHeight(
                layout.totalHeightForWidth(self.width()) if has_height_for_width else layout.sizeHint().height()
            )
            layout.setGeometry(self.rect())  # Before the first show, Qt drops a resize nested in another resize.
        return super().event(event)


class Card(QFrame):
    """A frame of rows with separators between them."""

    def __init__(self, *rows: QWidget, variant: str = "card") -> None:
        super().__init__()
        set_variant(self, variant)
        self._row_layout = create_column(parent=self, spacing=0, margins=(16, 2, 16, 2))
        self.add(*rows)

    def add(self, *rows: QWidget) -> None:
        for widget in rows:
            if self._row_layout.count():
                self._row_layout.addWidget(create_frame("rule"))
            self._row_layout.addWidget(widget)

    def clear(self) -> None:
        clear_layout(self._row_layout)


class FormRow(QWidget):
    """A title and a description, with controls beside or below them."""

    def __init__(
        self,
        title: str,
        detail: str = "",
        *controls: QWidget,
        below: LayoutChild = None,
        leading: QWidget | None = None,
    ) -> None:
        super().__init__()
        self.title, self.detail, self.error_label = Label(title), create_caption(detail), create_caption(tone="error")
        self.error_label.setContentsMargins(leading.width() + 12 if leading else 0, 0, 0, 0)
        text_layout = create_column(None, self.title, self.detail, None, spacing=1)
        self._controls = create_row(*controls, spacing=8)
        self._controls.setAlignment(Qt.AlignmentFlag.AlignLeft)
        header_layout = self._header_layout = create_row(
            create_row(*filter(None, [leading]), text_layout, spacing=12), self._controls, spacing=12
        )
        header_layout.setStretch(1, 0)
        self.body = create_column(
            header_layout, *([] if below is None else [below]), self.error_label, parent=self, margins=(0, 11, 0, 11)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Move the controls below the text if they leave it less than `_MIN_TEXT_WIDTH`."""
        is_narrow = self.width() - self._controls.sizeHint().width() < _MIN_TEXT_WIDTH
        self._header_layout.setDirection(
            QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight
        )
        self._header_layout.setSpacing(6 if is_narrow else 12)


def create_heading(text: str) -> Label:
    label = Label(text, bold=True)
    label.setContentsMargins(2, 12, 0, 0)
    return label


class FlowLayout(QLayout):
    """Arranges items from left to right and wraps at the available width."""

    def __init__(self, *widgets: QWidget, is_centered: bool = False) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._is_centered = is_centered
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(8)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation.Horizontal

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self._compute_item_rects(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(MAX_CONTENT_WIDTH))

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        for item, rect in zip(self._items, self._compute_item_rects(area.width()), strict=True):
            item.setGeometry(rect.translated(area.topLeft()))

    def _compute_item_rects(self, width: int) -> list[QRect]:
        lines: list[list[QRect]] = [[]]
        x = y = 0
        for item in self._items:
            size = item.sizeHint().boundedTo(QSize(width, MAX_CONTENT_WIDTH))
            if lines[-1] and x + size.width() > width:
                x, y = 0, max(rect.bottom() for rect in lines[-1]) + 1 + self.spacing()
                lines.append([])
            lines[-1].append(QRect(QPoint(x, y), size))
            x += size.width() + self.spacing()
        return [
            rect.translated(self._is_centered * (width - line[-1].right()) // 2, 0) for line in lines for rect in line
        ]
