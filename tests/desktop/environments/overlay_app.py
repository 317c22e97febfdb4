"""Shows Harken's overlay, and nothing else, until it is terminated."""

from types import SimpleNamespace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from assistant.events import AssistantState, StateChanged
from assistant.settings.schema import Settings
from assistant_gui import theme
from assistant_gui.overlay import Overlay


class FakeSession(QObject):
    event_received = Signal(object)
    settings = Settings.model_validate({"listening": {"mode": "push-to-talk"}})
    harken = SimpleNamespace(state=AssistantState.LISTENING, muted=False)

    def get_audio_levels(self):
        return 0.5, 0.0


app = QApplication([])
theme.apply_theme("dark")
session = FakeSession()
overlay = Overlay(session, is_window_active=lambda: False)
session.event_received.emit(StateChanged(AssistantState.LISTENING))
app.exec()
