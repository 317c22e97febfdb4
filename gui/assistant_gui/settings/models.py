"""Pages to select, download and remove models and voices."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from assistant.events import ComponentStatusChanged, DownloadProgress, Event
from assistant.settings.languages import ENGLISH, LANGUAGE_NAMES
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.component_status import ComponentStatusRow
from assistant_gui.forms.fields import ChoiceEditor
from assistant_gui.settings.sections import VOICE_SAMPLE_TEXT, create_section_form
from assistant_gui.widgets.controls import Button, IconButton, Label, ProgressBar
from assistant_gui.widgets.dialogs import select_existing_path, show_confirmation
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import Card, FormRow, create_heading
from assistant_models import AUTO, CatalogEntry, ModelError, ModelKind, format_size

_CUSTOM_MODEL_FILTERS = {
    "stt": ("A Whisper folder.", ""),
    "llm": ("A GGUF file.", "GGUF models (*.gguf)"),
    "voice": ("A Piper voice.", "Piper voices (*.onnx)"),
}


class DownloadManager(QObject):
    """Runs user-requested downloads, which continue after the page is closed."""

    changed = Signal()
    progress_changed = Signal(object)  # Argument: a download progress event.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.harken.models.store
        self.active_downloads: set[str] = set()
        self.error_messages: dict[str, str] = {}
        self._cancelled: set[str] = set()

    def start(self, entry: CatalogEntry) -> None:
        post_progress: Callable[[DownloadProgress], None] = bind_to_ui_thread(self, self.progress_changed.emit)

        def on_progress(name: str, downloaded_bytes: int, total_bytes: int) -> None:
            if name in self._cancelled:
                raise ModelError("")
            post_progress(DownloadProgress(name, downloaded_bytes, total_bytes))

        self.active_downloads.add(entry.name)
        self._run_task(entry, lambda: self._store.fetch_model(entry.kind, entry.name, on_progress))
        self.changed.emit()

    def cancel(self, entry: CatalogEntry) -> None:
        self._cancelled.add(entry.name)

    def remove(self, entry: CatalogEntry) -> None:
        self._run_task(entry, lambda: self._store.remove(entry.name))

    def _run_task(self, entry: CatalogEntry, task: Callable[[], object]) -> None:
        def on_finished(error_message: str) -> None:
            self.active_downloads.discard(entry.name)
            self._cancelled.discard(entry.name)
            self.error_messages[entry.name] = error_message
            self.changed.emit()

        self.error_messages.pop(entry.name, None)
        run_in_background(self, task, lambda _: on_finished(""), on_finished)


class ModelList(Card):
    def __init__(self, session: Session, downloads: DownloadManager, kind: ModelKind) -> None:
        super().__init__()
        self._session, self._downloads, self._kind = session, downloads, kind
        self.rows: dict[str, FormRow] = {}
        self._progress_bars: dict[str, ProgressBar] = {}
        downloads.changed.connect(self._load_status)
        downloads.progress_changed.connect(self._on_event)
        session.settings_changed.connect(self._load_status)
        session.event_received.connect(self._on_event)
        self._load_status()

    def _on_event(self, event: Event) -> None:
        match event:
            case DownloadProgress(name, downloaded_bytes, total_bytes) if name in self.rows:
                self.rows[name].detail.show_text(formatting.format_progress(downloaded_bytes, total_bytes))
                if name in self._progress_bars:
                    self._progress_bars[name].set_progress(downloaded_bytes, total_bytes)
            case ComponentStatusChanged(component, "ready" | "failed") if component == self._kind:
                self._load_status()

    def _load_status(self) -> None:
        store, kind = self._session.harken.models.store, self._kind

        def query_store() -> tuple[CatalogEntry | Path, set[str]]:
            installed_names = {entry.name for entry in store.list_entries(kind) if store.get_installed_path(entry)}
            try:
                return store.resolve_choice(kind, AUTO), installed_names
            except ModelError:  # Not every language has a voice.
                return store.with_language(ENGLISH).resolve_choice(kind, AUTO), installed_names

        run_in_background(self, query_store, lambda result: self._rebuild_rows(*result), self._session.show_error)

    def _rebuild_rows(self, auto_entry: CatalogEntry | Path, installed_names: set[str]) -> None:
        assert isinstance(auto_entry, CatalogEntry)
        choice: str = getattr(self._session.settings.models, self._kind)
        languages = ("", ENGLISH, self._session.settings.models.language)
        entries = [
            entry for entry in self._session.harken.models.store.list_entries(self._kind) if entry.language in languages
        ]
        selected_entry = next((entry for entry in entries if entry.matches_name(choice)), None)
        self._progress_bars = {name: ProgressBar("Download") for name in self._downloads.active_downloads}
        download_note = "" if auto_entry.name in installed_names else f", a download of {format_size(auto_entry.size)}"
        self.rows = {
            AUTO: FormRow(
                "Automatic",
                f"On this computer, {auto_entry.title}{download_note}.",
                self._create_selection_control(AUTO, "Automatic", choice == AUTO),
            )
        }
        for entry in entries:
            is_active = entry == selected_entry or (choice == AUTO and entry == auto_entry)
            self.rows[entry.name] = self._create_entry_row(
                entry, entry.name in installed_names, entry == selected_entry, is_active
            )
        is_custom = not selected_entry and choice not in (AUTO, "none")
        description, name_filter = _CUSTOM_MODEL_FILTERS[self._kind]
        browse_button = Button(
            "Choose…", lambda: select_existing_path(self, description, not name_filter, self._select_model, name_filter)
        )
        self.rows["own"] = FormRow(
            "Your own", choice if is_custom else description, *[_create_in_use_label()] * is_custom, browse_button
        )
        if self._kind == "llm":
            no_llm_description = "Commands and small talk still work."
            self.rows["none"] = FormRow(
                "None",
                no_llm_description,
                self._create_selection_control("none", "no language model", choice == "none"),
            )
        with preserve_focus(self):
            self.clear()
            self.add(*self.rows.values())

    def _create_entry_row(self, entry: CatalogEntry, is_installed: bool, is_selected: bool, is_active: bool) -> FormRow:
        description = f"{format_size(entry.size)}  ·  {entry.licence}\n{entry.caveat}".strip()
        if entry.name in self._downloads.active_downloads:
            cancel_button = Button("Cancel", partial(self._downloads.cancel, entry))
            return FormRow(entry.title, description, cancel_button, below=self._progress_bars[entry.name])
        if is_installed:
            dialog_texts = (f"Remove {entry.title}?", "It can be downloaded again.", "Remove")
            remove_button = IconButton(
                "trash",
                f"Remove {entry.title}",
                lambda: show_confirmation(self, *dialog_texts, partial(self._downloads.remove, entry)),
            )
            controls = [
                *[remove_button] * (not is_active),
                self._create_selection_control(entry.name, entry.title, is_selected),
            ]
        else:
            controls = [
                Button("Download", partial(self._downloads.start, entry), accessible_name=f"Download {entry.title}")
            ]
        entry_row = FormRow(entry.title, description, *controls)
        entry_row.error_label.show_text(self._downloads.error_messages.get(entry.name, ""))
        return entry_row

    def _create_selection_control(self, choice: str, title: str, is_selected: bool) -> QWidget:
        return (
            _create_in_use_label()
            if is_selected
            else Button("Use", partial(self._select_model, choice), accessible_name=f"Use {title}")
        )

    def _select_model(self, choice: str) -> None:
        self._session.update_settings("models", **{self._kind: choice})


def _create_in_use_label() -> Label:
    return Label("In use", "good", bold=True, wrap=False)


def build_models_page(session: Session, downloads: DownloadManager) -> list[QWidget]:
    widgets: list[QWidget] = []
    for kind in ("stt", "llm"):
        device_settings = create_section_form(session, "models", [f"{kind}_device"])
        device_settings.card.add(ComponentStatusRow(session, kind, "Status"))
        widgets += [
            create_heading(formatting.COMPONENT_LABELS[kind]),
            device_settings,
            ModelList(session, downloads, kind),
        ]
    return widgets


def build_voice_page(session: Session, downloads: DownloadManager) -> list[QWidget]:
    editors = {"language": lambda title, value: ChoiceEditor(title, LANGUAGE_NAMES, value)}
    form = create_section_form(session, "models", ["language", "speed"], editors)
    preview_button = Button(
        "Play", lambda: session.harken.announce_text(VOICE_SAMPLE_TEXT), accessible_name="Preview the voice"
    )
    form.card.add(
        FormRow("Preview", "Hear the voice in use, at this speed.", preview_button),
        ComponentStatusRow(session, "voice", "Status"),
    )
    return [form, create_heading("Voices"), ModelList(session, downloads, "voice")]
