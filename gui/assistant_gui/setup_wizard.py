"""The first-run wizard: model download, microphone test and a first command."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from assistant.events import ComponentName, ComponentStatusChanged, DownloadProgress, Event, TurnStarted
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.component_status import ComponentStatusRow, MicrophoneTest
from assistant_gui.conversation.composer import Composer
from assistant_gui.settings.sections import create_device_form
from assistant_gui.widgets.controls import Button, Icon, Label, Logo, ProgressBar, create_caption
from assistant_gui.widgets.layouts import (
    Card,
    FormRow,
    ScrollColumn,
    center_widget,
    clear_layout,
    create_column,
    create_row,
    wrap_layout,
)
from assistant_models import CatalogEntry, ModelKind, format_size

_CONTENT_WIDTH = 560
_MIN_HEIGHT_FOR_LOGO = 520
_COMPONENT_AND_LABEL_BY_KIND: dict[ModelKind, tuple[ComponentName, str]] = {
    "encoder": ("nlu", "Understanding"),
    "stt": ("stt", "Hearing"),
    "voice": ("voice", "Speaking"),
    "llm": ("llm", "Conversation"),
}


class ModelRow(FormRow):
    def __init__(self, entry: CatalogEntry) -> None:
        self.component, title = _COMPONENT_AND_LABEL_BY_KIND[entry.kind]
        self.status = "waiting"
        self._icon = Icon("export")
        self._progress_bar = ProgressBar(title)
        self._size_label = Label(tone="muted", wrap=False)
        super().__init__(title, "", self._size_label, below=self._progress_bar, leading=self._icon)
        self._progress_bar.hide()
        self.set_entry(entry)

    def set_entry(self, entry: CatalogEntry) -> None:
        self.entry = entry
        self.detail.show_text(f"{entry.title}  ·  {entry.licence}")
        self._size_label.setText(format_size(entry.size))

    def show_progress(self, downloaded_bytes: int, total_bytes: int) -> None:
        self._size_label.setText(formatting.format_progress(downloaded_bytes, total_bytes))
        self._progress_bar.set_progress(downloaded_bytes, total_bytes)
        self._progress_bar.show()

    def show_status(self, status: str, detail: str = "") -> None:
        self.status = status
        self.error_label.show_text(detail if status == "failed" else "")
        if status in ("ready", "failed", "off"):
            self._progress_bar.hide()
            self._size_label.setText("Ready" if status == "ready" else format_size(self.entry.size))
        if status == "ready":
            self._icon.set_icon("check", "good")
        elif status == "failed":
            self._icon.set_icon("alert", "error")
        else:
            self._icon.set_icon("pending", "muted")
            if self._progress_bar.isHidden():
                self._size_label.setText("Waiting…")


class SetupWizard(QWidget):
    """Starts the assistant, and with it any download, only after the user consents."""

    finished = Signal()
    model_selection_requested = Signal()

    def __init__(self, session: Session, missing_entries: Sequence[CatalogEntry]) -> None:
        super().__init__()
        self._session = session
        self._page_layout = create_column(parent=self)
        self._has_started = False
        self.rows: dict[ModelKind, ModelRow] = {}
        session.event_received.connect(self._on_event)
        self.show_missing_models(missing_entries)

    def show_missing_models(self, missing_entries: Sequence[CatalogEntry]) -> None:
        if self._has_started:
            return
        self.rows = {entry.kind: ModelRow(entry) for entry in missing_entries}
        total_size = format_size(sum(entry.size for entry in missing_entries))
        self._download_button = Button(
            f"Download {total_size}" if missing_entries else "Start", self._start_downloads, "primary"
        )
        self._choose_button = Button("Choose other models", self.model_selection_requested.emit, "link")
        self._skip_button = Button("Continue meanwhile", self._show_microphone_step, "link")
        description = (
            "It runs on this computer, so what you say stays here. It needs these models from Hugging Face, once."
        )
        self._show_step(
            1,
            "Welcome to Harken",
            description,
            [Card(*self.rows.values())],
            self._choose_button,
            self._skip_button,
            self._download_button,
        )
        self._skip_button.hide()

    def _show_step(self, step: int, title: str, description: str, body: Sequence[QWidget], *buttons: Button) -> None:
        header_labels = [
            create_caption(f"Step {step} of 3", "accent"),
            Label(title, scale=1.7, bold=True),
            Label(description, "muted"),
        ]
        for label in header_labels:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._logo = Logo(56)
        header = create_column(create_row(None, self._logo, None), *header_labels, spacing=6, margins=(0, 0, 0, 10))
        page = ScrollColumn(None, header, *body, None, width=_CONTENT_WIDTH)
        footer = wrap_layout(create_row(*buttons[:-1], None, buttons[-1], margins=(20, 8, 20, 16)))
        clear_layout(self._page_layout)
        self._page_layout.addWidget(page, 1)
        self._page_layout.addLayout(center_widget(footer, width=_CONTENT_WIDTH))
        self._update_logo_visibility()
        self.setFocusProxy(buttons[-1])
        buttons[-1].setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_logo_visibility()

    def _update_logo_visibility(self) -> None:
        self._logo.setVisible(self.height() >= _MIN_HEIGHT_FOR_LOGO)

    def _start_downloads(self) -> None:
        self._has_started = True
        for row in self.rows.values():
            if row.status != "ready":
                row.show_status("loading")
        self._session.start()
        self._choose_button.hide()
        self._update_buttons()

    def _on_event(self, event: Event) -> None:
        match event:
            case DownloadProgress(model_name, downloaded_bytes, total_bytes):
                entry = self._session.harken.models.store.get_entry(model_name)
                if row := self.rows.get(entry.kind):
                    row.set_entry(entry)  # `entry` may be the fallback for a refused download.
                    row.show_progress(downloaded_bytes, total_bytes)
            case ComponentStatusChanged(component, status, detail) if self.rows:
                for row in self.rows.values():
                    if row.component == component:
                        row.show_status(status, detail)
                self._update_buttons()
            case TurnStarted():
                self.finished.emit()

    def _update_buttons(self) -> None:
        statuses = {row.status for row in self.rows.values()}
        if not self._has_started:
            return
        if statuses <= {"ready", "off"}:
            self._show_microphone_step()
            return
        has_failed = "failed" in statuses
        self._download_button.set_title("Try again" if has_failed else "Downloading…")
        self._download_button.setEnabled(has_failed)
        self._skip_button.set_title("Continue without" if has_failed else "Continue meanwhile")
        self._skip_button.show()

    def _show_microphone_step(self) -> None:
        self.rows = {}
        session = self._session
        form = create_device_form(session, ["microphone"])
        form.card.add(ComponentStatusRow(session, "microphone", "Status"), MicrophoneTest(session, auto_start=True))
        description = "With no microphone, Harken still works: you type instead."
        self._show_step(
            2, "Can Harken hear you?", description, [form], Button("Continue", self._show_first_command_step, "primary")
        )

    def _show_first_command_step(self) -> None:
        example_label = Label("“What time is it?”", "accent", 1.5, bold=True)
        example_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        example_label.setContentsMargins(0, 10, 0, 20)
        body = [example_label, Composer(self._session)]
        self._show_step(3, "Say something", "Here is a first thing to ask.", body, Button("Finish", self.finished.emit))
