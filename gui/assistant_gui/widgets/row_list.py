"""A virtualized list, which formats and paints only its visible rows."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
    SignalInstance,
)
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from assistant_gui import theme
from assistant_gui.theme import Tone
from assistant_gui.widgets.controls import TICK_BOX_SIZE, draw_tick_box, set_variant

type ModelIndex = QModelIndex | QPersistentModelIndex
_MAX_PREVIEW_CHARS = 300  # Exceeds the length that a row can display.
_GUTTER_WIDTH = 44  # For the tick box or icon on the left, and for the action icon on the right.
_ROW_GAP = 6


@dataclass(frozen=True)
class RowContent:
    title: str
    detail: str = ""  # The second line.
    trailing: str = ""  # Right-aligned on the first line.
    trailing_tone: Tone = "muted"
    icon_name: str = ""
    is_checked: bool | None = None  # None for a row without a tick box.
    is_flagged: bool = False  # Has a high priority.

    @property
    def accessible_text(self) -> str:
        parts = (self.title, self.detail, self.trailing, "High priority" * self.is_flagged)
        return ". ".join(part[:_MAX_PREVIEW_CHARS] for part in parts if part)


class _RowModel(QAbstractListModel):
    def __init__(self, parent: RowListView, describe_row: Callable[[int], RowContent | None]) -> None:
        super().__init__(parent)
        self.describe_row = describe_row
        self.row_count = 0

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else self.row_count

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.AccessibleTextRole and (content := self.describe_row(index.row())):
            return content.accessible_text
        if role == Qt.ItemDataRole.CheckStateRole and (content := self.describe_row(index.row())):
            return {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked, None: None}[content.is_checked]
        return None


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, model: _RowModel, line_count: int, action_icon_name: str) -> None:
        super().__init__(model)
        self._model, self._line_count, self._action_icon_name = model, line_count, action_icon_name
        self._title_font = theme.create_font(1, QFont.Weight.Medium if line_count > 1 else QFont.Weight.Normal)
        self._small_font = theme.create_font(0.92)
        self._line_height = QFontMetrics(self._title_font).height() + 2

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(0, self._line_count * self._line_height + 22 + _ROW_GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        has_focus = QStyle.StateFlag.State_HasFocus in option.state
        is_hovered = QStyle.StateFlag.State_MouseOver in option.state
        rect = option.rect.adjusted(0, 0, 0, -_ROW_GAP)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.get_color("accent" if has_focus else "edge" if is_hovered else "line"))
        painter.setBrush(theme.get_color("wash" if QStyle.StateFlag.State_Selected in option.state else "surface"))
        painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)
        if not (content := self._model.describe_row(index.row())):
            return
        icon_rect = QRectF(0, 0, TICK_BOX_SIZE, TICK_BOX_SIZE)
        icon_rect.moveCenter(QRectF(rect.x() + 2, rect.y(), _GUTTER_WIDTH, rect.height()).center())
        if content.is_checked is not None:
            draw_tick_box(painter, icon_rect, content.is_checked)
        else:
            theme.draw_icon(painter, content.icon_name, icon_rect, theme.get_color("accent"))
        icon_rect.moveLeft(rect.right() - (_GUTTER_WIDTH + TICK_BOX_SIZE) / 2)
        action_color = theme.get_color("accent" if has_focus or is_hovered else "muted")
        theme.draw_icon(painter, self._action_icon_name, icon_rect, action_color)
        self._draw_lines(painter, rect.adjusted(_GUTTER_WIDTH, 0, -_GUTTER_WIDTH, 0), content)

    def _draw_lines(self, painter: QPainter, rect: QRect, content: RowContent) -> None:
        line_rect = QRect(rect.x(), 0, rect.width(), self._line_height)
        line_rect.moveTop(rect.y() + (rect.height() - self._line_height * (1 + bool(content.detail))) // 2)
        self._draw_text(painter, line_rect.translated(0, self._line_height), content.detail, self._small_font, "muted")
        if content.trailing:
            width = min(QFontMetrics(self._small_font).horizontalAdvance(content.trailing) + 2, rect.width() // 2)
            trailing_rect = line_rect.adjusted(line_rect.width() - width, 0, 0, 0)
            self._draw_text(painter, trailing_rect, content.trailing, self._small_font, content.trailing_tone)
            line_rect.setRight(trailing_rect.x() - 8)
        if content.is_flagged:
            flag_rect = QRectF(line_rect.right() - 16, line_rect.center().y() - 7, 16, 16)
            theme.draw_icon(painter, "flag", flag_rect, theme.get_color("error"))
            line_rect.setRight(line_rect.right() - 22)
        title_font = QFont(self._title_font)
        title_font.setStrikeOut(bool(content.is_checked))
        self._draw_text(painter, line_rect, content.title, title_font, "muted" if content.is_checked else "text")

    @staticmethod
    def _draw_text(painter: QPainter, rect: QRect, text: str, font: QFont, tone: Tone) -> None:
        painter.setFont(font)
        painter.setPen(theme.get_color(tone))
        elided_text = painter.fontMetrics().elidedText(
            " ".join(text[:_MAX_PREVIEW_CHARS].split()), Qt.TextElideMode.ElideRight, rect.width()
        )
        painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, elided_text)


class RowListView(QListView):
    """`describe_row` returns the content of a row index, or None while it is loading. Signals carry the row index."""

    opened = Signal(int)  # Enter, or a click.
    submitted = Signal(int)  # Enter alone.
    toggled = Signal(int)  # Space, or a click on the tick box.
    delete_requested = Signal(int)  # Delete.
    action_clicked = Signal(int)  # A click on the icon at the right.

    def __init__(
        self,
        name: str,
        describe_row: Callable[[int], RowContent | None],
        line_count: int = 2,
        action_icon_name: str = "trash",
    ) -> None:
        super().__init__(uniformItemSizes=True)
        set_variant(self, "rows")
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(20)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(1)
        self.submitted.connect(self.opened)
        self._pressed_row = -1
        self._model = _RowModel(self, describe_row)
        self.setModel(self._model)
        self.setItemDelegate(_RowDelegate(self._model, line_count, action_icon_name))

    def set_row_count(self, row_count: int, current_row: int = -1) -> None:
        """Reload all rows, keeping the scroll position. `current_row` is -1 for no current row."""
        if row_count != self._model.row_count:
            scroll_position = self.verticalScrollBar().value()
            self._model.beginResetModel()
            self._model.row_count = row_count
            self._model.endResetModel()
            if scroll_position:
                self.executeDelayedItemsLayout()
                self.verticalScrollBar().setValue(scroll_position)
        self.setAutoScroll(False)
        self.setCurrentIndex(self._model.index(min(current_row, row_count - 1)))
        self.setAutoScroll(True)
        self.viewport().update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if not self.currentIndex().isValid() and event.reason() != Qt.FocusReason.MouseFocusReason:
            self.setCurrentIndex(self._model.index(0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        signals: dict[int, SignalInstance] = {
            Qt.Key.Key_Return: self.submitted,
            Qt.Key.Key_Enter: self.submitted,
            Qt.Key.Key_Space: self.toggled,
            Qt.Key.Key_Delete: self.delete_requested,
        }
        if event.key() in signals and self.currentIndex().isValid():
            signals[event.key()].emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may have removed a row, so the second must not act on the row that replaced it.
        self._pressed_row = -1

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_row = self.indexAt(event.position().toPoint()).row()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        row, x = self.indexAt(event.position().toPoint()).row(), event.position().x()
        if row < 0 or row != self._pressed_row or event.button() != Qt.MouseButton.LeftButton:
            return
        content = self._model.describe_row(row)
        if x > self.viewport().width() - _GUTTER_WIDTH:
            self.action_clicked.emit(row)
        elif x < _GUTTER_WIDTH and content and content.is_checked is not None:
            self.toggled.emit(row)
        else:
            self.opened.emit(row)
