"""Component status rows and the microphone level test."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from assistant.events import ComponentName, ComponentStatusChanged, Event
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.theme import Tone
from assistant_gui.widgets.controls import Button, Icon, ProgressBar
from assistant_gui.widgets.layouts import FormRow

_STATUS_STYLES: dict[str, tuple[str, Tone, str]] = {
    "off": ("off", "muted", "Off"),
    "loading": ("pending", "muted", "Starting…"),
    "ready": ("check", "good", "Ready"),
    "failed": ("alert", "error", "Not working"),
}
_MIN_SPEECH_LEVEL = 0.45  # About -40 dBFS.


class ComponentStatusRow(FormRow):
    def __init__(self, session: Session, component: ComponentName, title: str = "") -> None:
        self._icon = Icon("pending")
        super().__init__(title or formatting.COMPONENT_LABELS[component], leading=self._icon)
        self._component, self._llm_entries = component, session.harken.models.store.list_entries("llm")
        self._on_event(session.harken.component_statuses.get(component, ComponentStatusChanged(component, "off")))
        session.event_received.connect(self._on_event)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, ComponentStatusChanged) and event.component == self._component:
            icon_name, tone, status_text = _STATUS_STYLES[event.status]
            self._icon.set_icon(icon_name, tone)
            self.detail.show_text(event.detail or status_text, "error" if event.status == "failed" else "muted")
            caveats = [
                entry.caveat for entry in self._llm_entries if event.status == "ready" and entry.name in event.detail
            ]
            self.error_label.show_text(" ".join(caveats), "warning")
            self.setAccessibleName(f"{self.title.text()}: {status_text}")


class MicrophoneTest(FormRow):
    """A level meter that holds the microphone open only while the test is active and visible."""

    def __init__(self, session: Session, auto_start: bool = False) -> None:
        self.button, self.meter = Button("Test", accessible_name="Test the microphone"), ProgressBar("Microphone level")
        super().__init__("Test the microphone", "Nothing is recorded or acted on.", self.button, below=self.meter)
        self._session, self._auto_start = session, auto_start
        self._meter_timer = QTimer(self, interval=50)
        self._meter_timer.timeout.connect(self._update_meter)
        self.button.setCheckable(True)
        self.button.toggled.connect(self._set_testing)

    def showEvent(self, event: QShowEvent) -> None:
        self.button.setChecked(self._auto_start)

    def hideEvent(self, event: QHideEvent) -> None:
        self.button.setChecked(False)

    def _set_testing(self, is_testing: bool) -> None:
        self._session.harken.set_microphone_test(is_testing)
        self.button.setText("Stop" if is_testing else "Test")
        self.meter.setValue(0)
        if is_testing:
            self.detail.show_text("Say something, and the bar should move.", "muted")
            self._meter_timer.start()
        else:
            self._meter_timer.stop()

    def _update_meter(self) -> None:
        level, _ = self._session.get_audio_levels()
        self.meter.setValue(max(round(level * self.meter.maximum()), self.meter.value() - 60))
        if level >= _MIN_SPEECH_LEVEL:
            self.detail.show_text("Harken can hear you.", "good")
