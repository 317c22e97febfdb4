"""The card that shows the progress and the result of transcribing an audio or video file."""

from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QPlainTextEdit

from assistant.app.file_transcriber import FileTranscription
from assistant.asr.transcript_formats import TranscriptFormat
from assistant.errors import HarkenError
from assistant.paths import open_private_file
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.widgets.controls import (
    Button,
    CopyButton,
    Icon,
    IconButton,
    Label,
    ProgressBar,
    create_caption,
    create_frame,
    notify_screen_reader,
)
from assistant_gui.widgets.dialogs import select_save_path
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import CachedHeightWidget, create_column, create_row

_SAVE_FORMATS = {"Text (*.txt)": "txt", "SubRip (*.srt)": "srt", "WebVTT (*.vtt)": "vtt", "JSON (*.json)": "json"}
_VISIBLE_LINE_COUNT = 7


class TranscriptionView(CachedHeightWidget):
    def __init__(self, session: Session, path: Path) -> None:
        super().__init__()
        self._session, self._path = session, path
        self._status_label, self._progress_bar = (
            create_caption("Transcribing…"),
            ProgressBar(f"Transcribing {path.name}"),
        )
        self._text_view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._text_view.setAccessibleName(f"Transcript of {path.name}")
        self._text_view.setFixedHeight(_VISIBLE_LINE_COUNT * self.fontMetrics().lineSpacing() + 24)
        self._transcription = transcription = session.harken.file_transcriber.start_transcription(
            path, bind_to_ui_thread(self, self._show_progress), bind_to_ui_thread(self, self._show_result)
        )
        self.destroyed.connect(lambda: transcription.cancel())
        self._stop_button = Button("Stop", transcription.cancel, "link", f"Stop transcribing {path.name}")
        self._result_widgets = (
            self._text_view,
            CopyButton("Copy the transcript", self._text_view.toPlainText, size=28),
            IconButton("export", "Save the transcript", self._show_save_dialog, size=28),
        )
        header = create_row(
            Icon("microphone", "accent"),
            create_column(Label(path.name, bold=True), self._status_label, spacing=1),
            self._stop_button,
            *self._result_widgets[1:],
        )
        card = create_frame("card")
        create_column(header, self._progress_bar, self._text_view, parent=card, margins=(12, 8, 12, 12))
        create_column(card, parent=self)
        for widget in self._result_widgets:
            widget.hide()

    def _show_progress(self, fraction: float | None) -> None:
        if fraction is not None:
            self._progress_bar.set_progress(fraction, 1)
            self._status_label.setText(f"Transcribing… {fraction:.0%}")

    def _show_result(self, transcription: FileTranscription) -> None:
        text = transcription.format_text().strip()
        status = "Stopped" if transcription.is_cancelled else "Transcript" if text else "No speech was found."
        self._status_label.show_text(transcription.error or status, "error" if transcription.error else "muted")
        self._text_view.setPlainText(text)
        with preserve_focus(self):
            self._progress_bar.hide()
            self._stop_button.hide()
            for widget in self._result_widgets:
                widget.setVisible(bool(text))
        notify_screen_reader(self, f"{self._path.name}: {self._status_label.text()}")

    def _show_save_dialog(self) -> None:
        def save_in_background(file_name: str) -> None:
            run_in_background(
                self,
                lambda: self._save_transcript(Path(file_name)),
                self._session.show_notice,
                self._session.show_error,
            )

        select_save_path(self, "Save the transcript", self._path.stem, _SAVE_FORMATS, save_in_background)

    def _save_transcript(self, path: Path) -> str:
        """Write the format that the suffix of `path` names, or else text. Return a message for the user."""
        suffix = path.suffix.lower().removeprefix(".")
        transcript_format = cast(TranscriptFormat, suffix if suffix in _SAVE_FORMATS.values() else "txt")
        try:
            with open_private_file(path) as file:
                file.write(self._transcription.format_text(transcript_format))
        except OSError as error:
            raise HarkenError(f"{path} could not be written: {error.strerror}.") from error
        return f"Saved the transcript as {path.name}."
