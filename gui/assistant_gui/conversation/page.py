"""The conversation page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from assistant.app.file_transcriber import is_media_file
from assistant.storage.history import HistoryRecord
from assistant_gui.assistant_bridge import Session
from assistant_gui.conversation.agenda import AgendaView
from assistant_gui.conversation.composer import Composer
from assistant_gui.conversation.transcript import TranscriptView
from assistant_gui.conversation.transcription_view import TranscriptionView
from assistant_gui.widgets.controls import Button, Label, Logo
from assistant_gui.widgets.dialogs import select_existing_path
from assistant_gui.widgets.layouts import FlowLayout, center_widget, create_column, create_row, wrap_layout

SUGGESTIONS = (
    "What time is it in Tokyo?",
    "Set a tea timer for three minutes",
    "Add milk to my shopping list",
    "What is 15 percent of 80?",
    "Tell me a story",
)


class ConversationPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        greeting, hint = Label("What can I do for you?", scale=1.7, bold=True), Label("Try one of these.", "muted")
        for label in (greeting, hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = (Button(phrase, partial(session.harken.send_text, phrase), "chip") for phrase in SUGGESTIONS)
        chips = create_row(FlowLayout(*buttons, is_centered=True), margins=(0, 10, 0, 0))
        self.transcript = TranscriptView(
            session, wrap_layout(create_column(None, create_row(None, Logo(56), None), greeting, hint, chips, None))
        )
        self.agenda = AgendaView(session)
        self.composer = Composer(session, accepts_files=True)
        self.composer.file_requested.connect(self.select_file)
        create_column(self.transcript, self.agenda, center_widget(self.composer), parent=self, spacing=0).setStretch(
            0, 1
        )
        self.setFocusProxy(self.composer.text_input)

    def start_new_conversation(self) -> None:
        self._session.harken.reset_conversation()
        self.transcript.clear()
        self.composer.attachment_chip.remove_file()

    def continue_conversation(self, records: Sequence[HistoryRecord]) -> None:
        self._session.harken.continue_conversation(records)
        self.transcript.show_past_turns(records)
        self.composer.attachment_chip.remove_file()

    def select_file(self) -> None:
        select_existing_path(self, "Ask about a file", False, lambda file_name: self.open_files([Path(file_name)]))

    def open_files(self, paths: Sequence[Path]) -> None:
        """Transcribe each audio or video file of `paths`, and attach the first of the others."""
        for path in filter(is_media_file, paths):
            self.transcript.append_entry(TranscriptionView(self._session, path))
        if document_paths := [path for path in paths if not is_media_file(path)]:
            self.composer.attachment_chip.attach_file(document_paths[0])
        if len(document_paths) > 1:
            self._session.show_notice(
                f"You can ask about one file at a time, so only {document_paths[0].name} is attached."
            )
