"""The chip that shows the file which typed requests are about."""

import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from assistant.chat.attachment import Attachment
from assistant.errors import HarkenError
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.widgets.controls import (
    Icon,
    IconButton,
    Label,
    ProgressBar,
    format_tooltip,
    notify_screen_reader,
    set_variant,
)
from assistant_gui.widgets.layouts import create_row

_MAX_NAME_WIDTH = 200


class AttachmentChip(QFrame):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        set_variant(self, "info")
        self._session = session
        self.path: Path | None = None
        self.attachment: Attachment | None = None  # None until `path` has loaded.
        self._is_cancelled = threading.Event()  # Replaced for each file.
        self._name_label, self._progress_bar = Label(bold=True, wrap=False), ProgressBar("Reading the file")
        self._progress_bar.setFixedWidth(60)
        remove_button = IconButton("close", "Remove the file", self.remove_file, size=24)
        create_row(
            Icon("file", "accent"),
            self._name_label,
            self._progress_bar,
            remove_button,
            parent=self,
            margins=(10, 4, 4, 4),
        )
        self.hide()

    @property
    def is_loading(self) -> bool:
        return self.path is not None and self.attachment is None

    def attach_file(self, path: Path) -> None:
        """Load `path` in the background, in place of any earlier file."""
        self.remove_file()
        is_cancelled = self._is_cancelled = threading.Event()
        post_progress: Callable[[float], None] = bind_to_ui_thread(
            self, lambda fraction: self._progress_bar.set_progress(fraction, 1)
        )

        def report_progress(embedded_count: int, total_count: int) -> None:
            if is_cancelled.is_set():
                raise HarkenError(f"Loading {path} was cancelled.")
            post_progress(embedded_count / total_count)

        def on_loaded(attachment: Attachment) -> None:
            if not is_cancelled.is_set():
                self.attachment = attachment
                self._progress_bar.hide()
                notify_screen_reader(self, f"{path.name} is attached")
                self.changed.emit()

        def on_error(message: str) -> None:
            if not is_cancelled.is_set():
                self.remove_file()
                self._session.show_error(message)

        self.path = path
        self._name_label.setText(
            self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, _MAX_NAME_WIDTH)
        )
        self.setToolTip(format_tooltip(str(path)))
        self._progress_bar.setValue(0)
        self._progress_bar.show()
        self.show()
        self.changed.emit()
        run_in_background(
            self, lambda: self._session.harken.load_attachment(path, report_progress), on_loaded, on_error
        )

    def remove_file(self) -> None:
        self._is_cancelled.set()
        self.path = self.attachment = None
        self.hide()
        self.changed.emit()
