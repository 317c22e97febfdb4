"""Pages that consist mainly of a generated form for one settings section."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from PySide6.QtCore import QTimerEvent
from PySide6.QtWidgets import QPlainTextEdit, QSystemTrayIcon, QWidget

from assistant.app import list_audio_devices
from assistant.chat.personas import get_personas
from assistant.settings.schema import WakeWord
from assistant.storage.secrets import set_secret
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.component_status import ComponentStatusRow, MicrophoneTest
from assistant_gui.forms.fields import ChoiceEditor, Editor, SuggestionEditor
from assistant_gui.forms.form import EditorBuilder, Form
from assistant_gui.settings.hotkey import HotkeyEditor
from assistant_gui.settings.preferences import create_preferences_form
from assistant_gui.settings.voice_enrollment import VoiceEnrollmentRow
from assistant_gui.widgets.controls import Button, Label, Switch
from assistant_gui.widgets.layouts import Card, FormRow, create_column, create_heading

VOICE_SAMPLE_TEXT = "Hello. This is how I sound."
_SKIPPED_FILES_HEIGHT = 120
_DEFAULT_DEVICE = {"": "The system's default"}


def create_section_form(
    session: Session,
    section: str,
    field_names: Sequence[str] | None = None,
    custom_editors: Mapping[str, EditorBuilder] | None = None,
) -> Form:
    def save_model(model: BaseModel, changed_fields: list[str]) -> None:
        session.update_settings(section, **{name: getattr(model, name) for name in changed_fields})

    def get_section() -> BaseModel:
        values: BaseModel = getattr(session.settings, section)
        return values

    return Form(
        type(get_section()),
        lambda: get_section().model_dump(mode="json"),
        save_model,
        partial(set_secret, section),
        field_names,
        custom_editors,
    )


def create_device_form(session: Session, field_names: Sequence[str] | None = None) -> Form:
    editors: dict[str, ChoiceEditor] = {}

    def create_editor_builder(kind: str) -> EditorBuilder:
        return lambda title, value: editors.setdefault(
            kind, ChoiceEditor(title, _DEFAULT_DEVICE, value).make_full_width()
        )

    def show_devices(device_names: tuple[Sequence[str], Sequence[str]]) -> None:
        for kind, names in zip(("microphone", "speaker"), device_names, strict=True):
            if editor := editors.get(kind):
                editor.set_options(_DEFAULT_DEVICE | {name: name for name in names}, editor.get_value())

    form = create_section_form(
        session, "audio", field_names, {kind: create_editor_builder(kind) for kind in ("microphone", "speaker")}
    )
    for kind in editors:
        form.rows[kind].detail.show_text("")  # The description explains "", which the list shows by name.
    run_in_background(form, list_audio_devices, show_devices, session.show_error)
    return form


def build_sound_page(session: Session) -> list[QWidget]:
    play_button = Button(
        "Play", lambda: session.harken.announce_text(VOICE_SAMPLE_TEXT), accessible_name="Test the speaker"
    )
    return [
        create_device_form(session),
        create_heading("Check"),
        Card(ComponentStatusRow(session, "microphone"), MicrophoneTest(session)),
        Card(
            ComponentStatusRow(session, "speaker"), FormRow("Test the speaker", "Harken says a sentence.", play_button)
        ),
    ]


def build_listening_page(session: Session) -> list[QWidget]:
    hotkey_editors = dict.fromkeys(
        ("hotkey", "dictation_hotkey"), partial(HotkeyEditor, suspend_hotkeys=session.harken.set_hotkeys_suspended)
    )
    other_fields = [name for name in type(session.settings.listening).model_fields if name not in hotkey_editors]
    hotkey_form = create_section_form(session, "listening", list(hotkey_editors), hotkey_editors)
    hotkey_form.card.add(ComponentStatusRow(session, "hotkey", "On this desktop"))
    wake_words = {name: formatting.format_wake_word(name) for name in ("Hey Harken", *get_args(WakeWord))}
    form = create_section_form(
        session,
        "listening",
        other_fields,
        {"wake_word": lambda title, value: SuggestionEditor(title, wake_words, value)},
    )
    return [
        form,
        create_heading("Your voice"),
        Card(VoiceEnrollmentRow(session)),
        create_heading("Hotkeys"),
        hotkey_form,
    ]


def build_conversation_page(session: Session) -> list[QWidget]:
    def get_persona_names() -> dict[str, str]:
        return {definition.name: definition.name for definition in get_personas(session.settings.chat).values()}

    def create_persona_editor(title: str, value: str) -> Editor:
        editor = ChoiceEditor(title, get_persona_names(), value)
        editor.bind_options(session.settings_changed, get_persona_names)
        return editor

    def create_voice_editor(title: str, value: str | None) -> Editor:
        voices = {entry.name: entry.title for entry in session.harken.models.store.list_entries("voice")}
        return ChoiceEditor(title, {"": "The usual voice"} | voices, value or "")

    field_names = [name for name in type(session.settings.chat).model_fields if name != "tools"]
    form = create_section_form(
        session, "chat", field_names, custom_editors={"persona": create_persona_editor, "voice": create_voice_editor}
    )
    form.rows["folders"].body.addWidget(_IndexingStatus(session))
    return [
        create_heading("Your preferences"),
        create_preferences_form(session.harken.store),
        create_heading("Chat"),
        form,
    ]


class _IndexingStatus(QWidget):
    """Shows document indexing progress, and every file that was skipped."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._status_label = Label(tone="muted", scale=0.92)
        self._skipped_view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._skipped_view.setAccessibleName("Skipped files")
        self._skipped_view.setFixedHeight(_SKIPPED_FILES_HEIGHT)
        self._skipped_files: Mapping[Path, str] = {}
        create_column(self._status_label, self._skipped_view, parent=self, spacing=4)
        self.startTimer(1000)  # The widget is deleted with its page, which stops the timer.
        self._update_status()

    def timerEvent(self, event: QTimerEvent) -> None:
        self._update_status()

    def _update_status(self) -> None:
        services = self._session.harken.services
        documents = services.chat.documents if services and self._session.settings.chat.folders else None
        self._status_label.show_text(documents.status if documents else "")
        skipped_files = documents.skipped_files if documents else {}
        if skipped_files != self._skipped_files:  # Otherwise the scroll position would be reset every second.
            self._skipped_files = skipped_files
            lines = (f"{path.name} in {path.parent.name}: {reason}" for path, reason in sorted(skipped_files.items()))
            self._skipped_view.setPlainText("\n".join(lines))
        self._skipped_view.setVisible(bool(skipped_files))


def build_general_page(session: Session) -> list[QWidget]:
    desktop, form = session.harken.desktop, create_section_form(session, "window")
    login_switch = Switch("Start at login")
    login_row = FormRow("Start at login", "In the tray, where there is one.", login_switch)

    def on_error(reason: str) -> None:
        login_row.error_label.show_text(reason)
        login_switch.toggle()

    def on_toggled(is_checked: bool) -> None:
        run_in_background(
            login_row,
            lambda: desktop.set_start_at_login(is_checked),
            lambda _: login_row.error_label.show_text(""),
            on_error,
        )

    run_in_background(login_row, desktop.starts_at_login, login_switch.setChecked, login_row.error_label.show_text)
    login_switch.clicked.connect(on_toggled)
    form.card.add(login_row)
    if not QSystemTrayIcon.isSystemTrayAvailable():
        form.rows["close_to_tray"].detail.show_text("This desktop has no tray, so closing the window quits Harken.")
        form.editors["close_to_tray"].setEnabled(False)
    return [form]
