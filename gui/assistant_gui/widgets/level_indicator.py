"""The circular state indicator, animated by the input and output audio levels."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QLinearGradient, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QAbstractButton

from assistant.events import AssistantState
from assistant_gui import theme

_GRADIENTS = {
    AssistantState.IDLE: ("#7b6cf0", "#4a4fcf"),
    AssistantState.LISTENING: ("#22b8a6", "#1583c9"),
    AssistantState.THINKING: ("#7b6cf0", "#4a4fcf"),
    AssistantState.SPEAKING: ("#b765e8", "#5b5bd6"),
    AssistantState.MUTED: ("#8d8fa1", "#6b6d80"),
}
_BAR_HEIGHTS = (0.45, 0.8, 1.0, 0.8, 0.45)
_FRAME_INTERVAL_MS, _POLL_INTERVAL_MS = 33, 125
_NOISE_FLOOR = 0.3  # Levels (0 to 1) below this do not animate the indicator.
_MIN_ANIMATED_LEVEL = 0.02


def draw_state_indicator(
    painter: QPainter, rect: QRectF, state: AssistantState, level: float = 0, phase: float = 0
) -> None:
    gradient = QLinearGradient(rect.topLeft(), rect.bottomRight())
    for position, color in enumerate(_GRADIENTS[state]):
        gradient.setColorAt(position, QColor(color))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(gradient)
    painter.drawEllipse(rect)
    size, white = rect.width(), QColor("white")
    if state in (AssistantState.IDLE, AssistantState.MUTED):
        inset = size * 0.24
        icon_name = "muted" if state is AssistantState.MUTED else "microphone"
        theme.draw_icon(painter, icon_name, rect.adjusted(inset, inset, -inset, -inset), white)
        return
    painter.setBrush(white)
    if state is AssistantState.THINKING:
        for dot in (-1, 0, 1):
            offset = QPointF(dot * 0.19, 0.05 * math.sin(phase * 7 - dot)) * size
            painter.drawEllipse(rect.center() + offset, size * 0.055, size * 0.055)
        return
    for index, relative_height in enumerate(_BAR_HEIGHTS):
        modulation = 0.8 + 0.2 * math.sin(phase * 11 + index * 1.9)
        bar = QRectF(0, 0, size * 0.07, size * (0.07 + relative_height * (0.12 + 0.4 * level * modulation)))
        bar.moveCenter(rect.center() + QPointF((index - 2) * size * 0.125, 0))
        painter.drawRoundedRect(bar, bar.width() / 2, bar.width() / 2)


class StateIndicator(QAbstractButton):
    """The frame timer runs only while visible and neither idle nor muted, and at `_POLL_INTERVAL_MS` in silence."""

    def __init__(self, size: int, get_levels: Callable[[], tuple[float, float]]) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._get_levels = get_levels
        self._state = AssistantState.IDLE
        self._level = 0.0
        self._frame_timer = QTimer(self, interval=_FRAME_INTERVAL_MS)
        self._frame_timer.timeout.connect(self._advance_frame)

    def show_state(self, state: AssistantState) -> None:
        self._state, self._level = state, 0
        self._update_timer()
        self.update()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_timer()

    def hideEvent(self, event: QHideEvent) -> None:
        self._frame_timer.stop()

    def hitButton(self, position: QPoint) -> bool:
        # Keep the button pressed if the pointer leaves it during an utterance.
        return self.isDown() or super().hitButton(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        center, radius = QRectF(self.rect()).center(), self.width() * (0.38 if self.isDown() else 0.4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(QPen(theme.get_color("accent"), 1.5))
                painter.drawEllipse(center, radius + 3, radius + 3)
            halo = QColor(_GRADIENTS[self._state][0])
            halo.setAlphaF(0.3)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(halo)
            halo_radius = radius + (self.width() / 2 - radius) * self._level
            painter.drawEllipse(center, halo_radius, halo_radius)
            rect = QRectF(center.x() - radius, center.y() - radius, 2 * radius, 2 * radius)
            draw_state_indicator(painter, rect, self._state, self._level, time.monotonic())

    def _update_timer(self) -> None:
        if self.isVisible() and self._state not in (AssistantState.IDLE, AssistantState.MUTED):
            self._frame_timer.start(_FRAME_INTERVAL_MS)
        else:
            self._frame_timer.stop()

    def _advance_frame(self) -> None:
        input_level, output_level = self._get_levels()
        level = {AssistantState.LISTENING: input_level, AssistantState.SPEAKING: output_level}.get(self._state, 0)
        target = max(0, level - _NOISE_FLOOR) / (1 - _NOISE_FLOOR)
        self._level += (target - self._level) * (0.7 if target > self._level else 0.25)
        is_animating = self._level > _MIN_ANIMATED_LEVEL or self._state is AssistantState.THINKING
        self._frame_timer.setInterval(_FRAME_INTERVAL_MS if is_animating else _POLL_INTERVAL_MS)
        if is_animating:
            self.update()
