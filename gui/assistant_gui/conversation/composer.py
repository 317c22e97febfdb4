"""The message input, its attachment and the push-to-talk button."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from assistant.errors import HarkenError
from assistant.events import AssistantState, ComponentStatusChanged, Event, StateChanged
from assistant.text.limits import check_text_length
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.conversation.attachment import AttachmentChip
from assistant_gui.conversation.message_input import MessageInput
from assistant_gui.widgets.controls import (
    IconButton,
    create_caption,
    notify_screen_reader,
)
from assistant_gui.widgets.layouts import create_column, create_row
from assistant_gui.widgets.level_indicator import StateIndicator


def get_input_hint(session: Session) -> str:
    listening, components = session.settings.listening, session.harken.component_statuses
    microphone, recognizer, hotkey = components.get("microphone"), components.get("stt"), components.get("hotkey")
    if session.harken.state is AssistantState.MUTED:
        return "The microphone is muted. You can still type."
    if microphone and microphone.status == "failed":
        return "There is no microphone to listen to. You can still type."
    if recognizer and recognizer.status == "failed":
        return "Speech recognition is not working. You can still type."
    if not recognizer or recognizer.status != "ready":
        return "Getting ready to listen. You can type meanwhile."
    if listening.mode == "open-microphone":
        return "The microphone is open: just speak."
    if listening.mode == "wake-word":
        return f"Say “{formatting.format_wake_word(listening.wake_word)}”, or hold the button and speak."
    if hotkey and hotkey.status == "ready":
        return f"Hold the button or {listening.hotkey} and speak."
    if hotkey and hotkey.status == "failed":
        return f"Hold the button and speak. {hotkey.detail}"
    return "Hold the button and speak."


class Composer(QWidget):
    file_requested = Signal()  # The user wants to choose a file to attach.

    def __init__(self, session: Session, accepts_files: bool = False) -> None:
        super().__init__()
        self._session, harken = session, session.harken
        self.text_input = MessageInput(has_leading_button=accepts_files)
        self.text_input.submitted.connect(self._send_text)
        self.text_input.textChanged.connect(self._update_controls)
        self.attachment_chip = AttachmentChip(session)
        self.attachment_chip.changed.connect(self._on_attachment_changed)
        self._is_send_pending = False
        self._action_button = IconButton("send", "Send", self._send_or_stop, size=32)
        attach_buttons = (
            [IconButton("attach", "Attach a file (Ctrl+O)", self.file_requested.emit, 32)] if accepts_files else []
        )
        button_row = create_row(*attach_buttons, None, self._action_button)
        create_column(None, button_row, parent=self.text_input, margins=(7, 0, 7, 6))
        self.talk_button = StateIndicator(58, session.get_audio_levels)
        self.talk_button.setAccessibleName("Talk")
        self.talk_button.setToolTip("Hold and speak, or tap and speak")
        self.talk_button.setCursor(Qt.CursorShape.PointingHandCursor)
        self.talk_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.talk_button.show_state(harken.state)
        self.talk_button.pressed.connect(harken.press_talk_key)
        self.talk_button.released.connect(harken.release_talk_key)
        self.hint_label = create_caption()
        self.hint_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        input_row = create_row(create_column(self.text_input, margins=(0, 6, 0, 6)), self.talk_button, spacing=4)
        input_row.setAlignment(self.talk_button, Qt.AlignmentFlag.AlignBottom)
        create_column(
            create_row(self.attachment_chip, None),
            input_row,
            self.hint_label,
            parent=self,
            spacing=2,
            margins=(20, 4, 14, 10),
        )
        session.event_received.connect(self._on_event)
        session.settings_changed.connect(self._update_controls)
        self._update_controls()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self.talk_button.show_state(event.state)
        if isinstance(event, StateChanged | ComponentStatusChanged):
            self._update_controls()

    def _update_controls(self) -> None:
        state, has_text, path = self._session.harken.state, bool(self._get_text()), self.attachment_chip.path
        self.text_input.setPlaceholderText("Ask about this file" if path else "Ask or tell Harken")
        is_responding = state in (AssistantState.THINKING, AssistantState.SPEAKING)
        if is_responding and not has_text:
            self._action_button.set_icon("stop", "Stop (Esc)", "text")
        else:
            self._action_button.set_icon("send", "Send", "accent")
        validation_error = self._get_validation_error()
        self._action_button.setEnabled(not validation_error and (has_text or is_responding))
        if validation_error:
            self.hint_label.show_text(validation_error, "error")
        elif is_responding or state is AssistantState.LISTENING:
            self.hint_label.show_text(f"{formatting.STATE_LABELS[state]}…", "accent")
        elif path:
            self.hint_label.show_text("What you type is about this file, until you remove it.", "muted")
        else:
            self.hint_label.show_text(get_input_hint(self._session), "muted")

    def _get_text(self) -> str:
        return self.text_input.toPlainText().strip()

    def _get_validation_error(self) -> str:
        """Return the length error for the input, or "". Invalid text stays in the input for editing."""
        try:
            check_text_length(self._get_text())
        except HarkenError as error:
            return str(error)
        return ""

    def _send_or_stop(self) -> None:
        if self._get_text():
            self._send_text()
        else:
            self._session.harken.stop_speaking()

    def _send_text(self) -> None:
        if validation_error := self._get_validation_error():
            notify_screen_reader(self, validation_error)
        elif self.attachment_chip.is_loading:
            self._is_send_pending = True
        elif text := self._get_text():
            self._session.harken.send_text(text, self.attachment_chip.attachment)
            self.text_input.selectAll()
            self.text_input.textCursor().removeSelectedText()  # Unlike clear(), this can be undone with Ctrl+Z.

    def _on_attachment_changed(self) -> None:
        """Send a message that was submitted while the file was loading. If loading failed, it stays in the input."""
        is_send_pending, self._is_send_pending = self._is_send_pending, False
        if is_send_pending and self.attachment_chip.attachment:
            self._send_text()
        self._update_controls()
