"""An always-on-top panel that displays the current turn while the main window is inactive."""

import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt, QTimer
from PySide6.QtGui import QCursor, QGuiApplication, QImage, QPainter, QPainterPath, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from assistant.errors import HarkenError
from assistant.events import (
    AssistantState,
    Event,
    InterimTranscript,
    NetworkRequestSent,
    ResponseUpdated,
    StateChanged,
    TurnFinished,
    TurnStarted,
    UtteranceIgnored,
)
from assistant_gui import formatting, theme
from assistant_gui.assistant_bridge import Session
from assistant_gui.widgets.controls import Icon, Label
from assistant_gui.widgets.layouts import create_column, create_row
from assistant_gui.widgets.level_indicator import StateIndicator

if TYPE_CHECKING:
    from assistant.desktop.linux.overlay_surface import OverlaySurface

_logger = logging.getLogger(__name__)

_HIDE_DELAY_MS = 2500
_CORNER_RADIUS = 18
_BOTTOM_MARGIN = 48
_FRAME_INTERVAL_MS = 50
_WINDOW_FLAGS = (
    Qt.WindowType.Tool
    | Qt.WindowType.FramelessWindowHint
    | Qt.WindowType.WindowStaysOnTopHint
    | Qt.WindowType.X11BypassWindowManagerHint
    | Qt.WindowType.WindowDoesNotAcceptFocus
    | Qt.WindowType.WindowTransparentForInput
)


class Overlay(QWidget):
    """Accepts neither focus nor input, so dictated text reaches the focused application."""

    def __init__(self, session: Session, is_window_active: Callable[[], bool]) -> None:
        super().__init__(None, _WINDOW_FLAGS)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setWindowTitle("Harken overlay")
        self._session, self._is_window_active = session, is_window_active
        self._indicator = StateIndicator(52, session.get_audio_levels)
        self.transcript_label = Label(tone="muted", scale=0.92, wrap=False)
        self.reply_label = Label(bold=True, wrap=False)
        self._network_icon = Icon("globe", "warning")
        text_column = create_column(None, self.transcript_label, self.reply_label, None, spacing=1)
        create_row(self._indicator, text_column, self._network_icon, parent=self, spacing=10, margins=(10, 6, 16, 6))
        self._network_icon.hide()
        self.setFixedSize(420, max(68, 2 * self.fontMetrics().height() + 28))
        # A mask rounds the corners even where no compositor could make them transparent.
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), _CORNER_RADIUS, _CORNER_RADIUS)
        self.setMask(QRegion(outline.toFillPolygon().toPolygon()))
        self._hide_timer = QTimer(self, singleShot=True, interval=_HIDE_DELAY_MS)
        self._hide_timer.timeout.connect(self.hide)
        session.event_received.connect(self._on_event)
        if QGuiApplication.platformName().startswith("wayland"):
            _WaylandPresenter(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.get_color("surface"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.get_color("edge"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _CORNER_RADIUS, _CORNER_RADIUS)

    def _on_event(self, event: Event) -> None:
        match event:
            case StateChanged(state):
                self._indicator.show_state(state)
                # In open-microphone mode, LISTENING is the resting state and must not show the overlay.
                if state is AssistantState.LISTENING and self._session.settings.listening.mode != "open-microphone":
                    if not self.isVisible():
                        self._set_elided_text(self.transcript_label, "")
                        self._set_elided_text(self.reply_label, f"{formatting.STATE_LABELS[state]}…")
                    self._show_if_needed()
                elif state not in (AssistantState.THINKING, AssistantState.SPEAKING):
                    self._hide_timer.start()
            case InterimTranscript(text):
                self._set_elided_text(self.transcript_label, "")
                self._set_elided_text(self.reply_label, text, Qt.TextElideMode.ElideLeft)
            case TurnStarted(transcript=transcript):
                self._set_elided_text(self.transcript_label, transcript)
                self._set_elided_text(self.reply_label, "…")
                self._network_icon.hide()
                self._show_if_needed()
            case ResponseUpdated(outcome=outcome) | TurnFinished(outcome=outcome):
                self._set_elided_text(self.reply_label, outcome.reply)
                if isinstance(event, TurnFinished) and self._session.harken.state is not AssistantState.LISTENING:
                    self._hide_timer.start()
            case UtteranceIgnored(reason, transcript):
                self._set_elided_text(self.transcript_label, transcript)
                self._set_elided_text(self.reply_label, f"Ignored: {reason}")
                if self._session.harken.muted:  # Without feedback, the hotkey would appear to be broken.
                    self._show_if_needed()
                    self._hide_timer.start()
            case NetworkRequestSent():
                self._network_icon.show()

    def _set_elided_text(
        self, label: Label, text: str, elide_mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> None:
        label.show_text(label.fontMetrics().elidedText(" ".join(text.split()), elide_mode, self.width() - 120))

    def _show_if_needed(self) -> None:
        self._hide_timer.stop()
        if self._is_window_active() or not self._session.settings.window.overlay:
            self.hide()
        elif not self.isVisible():
            screen_geometry = (QGuiApplication.screenAt(QCursor.pos()) or self.screen()).availableGeometry()
            self.move(
                screen_geometry.center().x() - self.width() // 2,
                screen_geometry.bottom() - self.height() - _BOTTOM_MARGIN,
            )
            self.show()


class _WaylandPresenter(QObject):
    """Copies a widget's image to an `OverlaySurface`: a Wayland compositor gives the focus to any window of Qt's."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self._surface: OverlaySurface | None = None
        self._frame_timer = QTimer(self, interval=_FRAME_INTERVAL_MS)
        self._frame_timer.timeout.connect(self._present_frame)
        widget.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Show:
            self._frame_timer.start()
        elif event.type() is QEvent.Type.Hide:
            self._close_surface()
        return False

    def _present_frame(self) -> None:
        from assistant.desktop.linux.overlay_surface import open_overlay_surface

        widget = self._widget
        try:
            scale = math.ceil(widget.devicePixelRatioF())
            self._surface = self._surface or open_overlay_surface(
                widget.width(), widget.height(), _BOTTOM_MARGIN, scale
            )
            image = QImage(widget.size() * self._surface.scale, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(self._surface.scale)
            image.fill(Qt.GlobalColor.transparent)
            widget.render(image, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
            self._surface.show_image(bytes(image.constBits()))
        except HarkenError as error:
            _logger.warning("The overlay cannot be shown: %s", error)
            self._close_surface()

    def _close_surface(self) -> None:
        self._frame_timer.stop()
        if self._surface:
            self._surface.close()
            self._surface = None
