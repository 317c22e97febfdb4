"""A dry-run preview of how a phrase is interpreted."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from assistant.events import TurnResult
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.widgets.controls import connect_debounced, create_caption
from assistant_gui.widgets.layouts import create_column


class CommandPreview(QWidget):
    """Previews the text of `text_input` as it is typed, without executing any command."""

    def __init__(self, session: Session, text_input: QLineEdit, no_command_message: str) -> None:
        super().__init__()
        self._session, self._text_input, self._no_command_message = session, text_input, no_command_message
        self._intent_label, self._reply_label = create_caption(), create_caption()
        create_column(self._intent_label, self._reply_label, parent=self, spacing=2, margins=(2, 0, 0, 0))
        self.hide()
        connect_debounced(text_input, self._request_preview)

    def _request_preview(self) -> None:
        if phrase := self._text_input.text().strip():
            preview_task = partial(self._session.harken.teaching.preview_utterance, phrase)
            run_in_background(self, preview_task, partial(self._show_result, phrase), self._show_error)
        else:
            self.hide()

    def _show_result(self, phrase: str, outcome: TurnResult) -> None:
        if phrase != self._text_input.text().strip():
            return
        descriptions = [
            f"{formatting.format_command(action.name)}   {formatting.format_slots(action)}".strip()
            for action in outcome.actions
        ]
        descriptions = descriptions or [formatting.format_command(intent) for intent in outcome.intents]
        self._intent_label.show_text(
            "\n".join(descriptions) or self._no_command_message, "accent" if descriptions else "muted"
        )
        self._reply_label.show_text(outcome.reply and f"“{outcome.reply}”")
        self.show()

    def _show_error(self, message: str) -> None:
        self._intent_label.show_text(message, "error")
        self._reply_label.show_text("")
        self.show()
