"""The tray icon."""

import functools
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from assistant.events import AssistantState, Event, StateChanged
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.widgets.level_indicator import draw_state_indicator


@functools.cache
def _render_icon(state: AssistantState) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_state_indicator(painter, QRectF(2, 2, 60, 60), state, level=0.9)
    return QIcon(pixmap)


class Tray(QSystemTrayIcon):
    """A tray icon with a menu of `actions`. A click triggers `actions[0]`."""

    def __init__(self, session: Session, window: QWidget, actions: Sequence[QAction]) -> None:
        super().__init__(window)
        menu = QMenu(window)
        menu.addActions(actions)
        menu.insertSeparator(actions[-1])
        self.setContextMenu(menu)
        self.activated.connect(lambda reason: actions[0].trigger() if reason == self.ActivationReason.Trigger else None)
        session.event_received.connect(self._on_event)
        self._on_event(StateChanged(session.harken.state))
        self.show()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self.setIcon(_render_icon(event.state))
            self.setToolTip(f"Harken: {formatting.STATE_LABELS[event.state].lower()}")
