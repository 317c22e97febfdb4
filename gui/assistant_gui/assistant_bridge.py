"""The Qt adapter for the assistant, which delivers its events as signals on the UI thread."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from assistant.errors import HarkenError
from assistant.events import (
    AnnouncementIssued,
    ComponentStatusChanged,
    Event,
    EventCallback,
    Notice,
    ResponseUpdated,
    RingingChanged,
    SettingsChanged,
    TurnFinished,
)
from assistant.runtime.threads import SerialExecutor
from assistant.settings.schema import Settings
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background

if TYPE_CHECKING:
    from assistant.app import Assistant
    from assistant.organizer.repositories import Organizer


class Session(QObject):
    event_received = Signal(object)  # Argument: an Event.
    settings_changed = Signal()
    starting = Signal()
    data_changed = Signal()  # The stored records, or the settings that select their sources, may have changed.
    page_requested = Signal(str, str)  # Arguments: the page's title, and the list, day or skill to select, if any.

    def __init__(self, create_assistant: Callable[[EventCallback], Assistant], parent: QObject | None = None) -> None:
        super().__init__(parent)
        emit: Callable[[Event], None] = bind_to_ui_thread(self, self.event_received.emit)
        self.harken = create_assistant(emit)
        self.feedback_executor = SerialExecutor(name="feedback")  # Preserves click order, so the last rating wins.
        self.records_executor = SerialExecutor(name="records")
        self.event_received.connect(self._report_changes)
        self.settings_changed.connect(self.data_changed)
        self.settings_changed.connect(self._apply_window_settings)
        self._apply_window_settings()

    @property
    def settings(self) -> Settings:
        return self.harken.settings

    @property
    def organizer(self) -> Organizer:
        return self.harken.organizer

    def start(self) -> None:
        self.starting.emit()
        self.harken.start()

    def close(self) -> None:
        """Wait for queued feedback and edits to be saved, then close the assistant."""
        self.feedback_executor.close(timeout_seconds=None)
        self.records_executor.close(timeout_seconds=None)
        self.harken.close()

    def get_audio_levels(self) -> tuple[float, float]:
        return self.harken.audio_levels

    def update_settings(self, section: str, **values: Any) -> None:
        """Apply and save already validated `values` in the settings section `section`."""
        old_section = getattr(self.settings, section)
        new_section = old_section | values if isinstance(old_section, dict) else old_section.model_copy(update=values)
        if new_section == old_section:
            return
        try:
            self.harken.apply_settings(self.settings.model_copy(update={section: new_section}))
        except HarkenError as error:
            self.show_error(str(error))
        self.settings_changed.emit()

    def edit_records[T](
        self,
        owner: QObject,
        edit: Callable[[], T],
        on_success: Callable[[T], object] = lambda _: None,
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run `edit` off the UI thread, after all earlier edits, and then emit `data_changed`."""
        run_in_background(owner, edit, on_success, on_error or self.show_error, self.records_executor)
        run_in_background(
            self, lambda: None, lambda _: self.data_changed.emit(), self.show_error, self.records_executor
        )

    def show_notice(self, text: str) -> None:
        self.event_received.emit(Notice(text))

    def show_error(self, text: str) -> None:
        self.event_received.emit(Notice(text, "error"))

    def _report_changes(self, event: Event) -> None:
        match event:
            case SettingsChanged():
                self.settings_changed.emit()
            case ResponseUpdated(outcome=outcome) if (outcome.actions or outcome.undone) and not outcome.prompt:
                self.data_changed.emit()
            case TurnFinished() | AnnouncementIssued() | RingingChanged() | ComponentStatusChanged("nlu"):
                self.data_changed.emit()

    def _apply_window_settings(self) -> None:
        self.harken.speaks_typed_replies = self.settings.window.speak_typed_replies
