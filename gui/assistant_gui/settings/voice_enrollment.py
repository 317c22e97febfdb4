"""The settings row that enrols and erases the user's voice."""

import threading

from PySide6.QtGui import QHideEvent

from assistant.app.voice_enrollment import ENROLLMENT_PASSAGE, record_speech
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.widgets.controls import Button, ProgressBar
from assistant_gui.widgets.layouts import FormRow


class VoiceEnrollmentRow(FormRow):
    def __init__(self, session: Session) -> None:
        self.enroll_button = Button("", self._start_recording, accessible_name="Enrol your voice")
        self.erase_button = Button("Erase", self._erase_voice, accessible_name="Erase your voice")
        self._cancellation = threading.Event()
        self.cancel_button = Button("Cancel", self._cancellation.set, accessible_name="Cancel the enrolment")
        self._progress_bar = ProgressBar("Speech recorded")
        buttons = self.enroll_button, self.erase_button, self.cancel_button
        super().__init__("Answer only your voice", "", *buttons, below=self._progress_bar)
        self._harken = session.harken
        self._show_state()

    def hideEvent(self, event: QHideEvent) -> None:
        self._cancellation.set()

    def _show_state(self, error_message: str = "", is_recording: bool = False) -> None:
        is_enrolled = self._harken.voice_enrollment.is_enrolled
        self.enroll_button.setText("Enrol again" if is_enrolled else "Enrol")
        self.enroll_button.setVisible(not is_recording)
        self.erase_button.setVisible(is_enrolled and not is_recording)
        self.cancel_button.setVisible(is_recording)
        self._progress_bar.setVisible(is_recording)
        self.error_label.show_text(error_message)
        if is_recording:
            self.detail.show_text(f"Read this aloud, from where you usually speak:\n\n{ENROLLMENT_PASSAGE}")
        elif is_enrolled:
            self.detail.show_text("Your voice is enrolled. Other voices need the talk key held down.")
        else:
            self.detail.show_text("Read a short text, and Harken ignores other voices. No sound is kept.")

    def _start_recording(self) -> None:
        harken, cancellation = self._harken, self._cancellation
        report_progress = bind_to_ui_thread(self, self._show_progress)

        def enroll_voice() -> None:
            with harken.record_microphone() as read_audio:
                audio = record_speech(read_audio, report_progress, cancellation.is_set)
            if not cancellation.is_set():
                harken.voice_enrollment.enroll_voice(audio)

        cancellation.clear()
        self._show_progress(0)
        self._show_state(is_recording=True)
        run_in_background(self, enroll_voice, lambda _: self._show_state(), self._show_state)

    def _show_progress(self, fraction: float) -> None:
        self._progress_bar.setValue(round(fraction * self._progress_bar.maximum()))

    def _erase_voice(self) -> None:
        run_in_background(
            self, self._harken.voice_enrollment.erase_voice, lambda _: self._show_state(), self._show_state
        )
