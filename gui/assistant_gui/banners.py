"""Banners shown above every page: a ringing alarm, notices and download progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget

from assistant.builtin_skills.calls import SILENCE_CALL, SNOOZE_CALL
from assistant.events import ComponentStatusChanged, DownloadProgress, Event, Notice, RingingChanged
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.theme import Tone
from assistant_gui.widgets.controls import (
    Button,
    Icon,
    IconButton,
    Label,
    ProgressBar,
    notify_screen_reader,
    set_variant,
)
from assistant_gui.widgets.layouts import create_column, create_row, delete_widget

_MAX_VISIBLE_NOTICES, _MAX_STORED_NOTICES = 2, 20
_INFO_TIMEOUT_MS = 12_000


class Banner(QFrame):
    def __init__(self, variant: str, icon_name: str, tone: Tone, text: str, *controls: QWidget) -> None:
        super().__init__()
        set_variant(self, variant)
        self.text = Label(text)
        create_row(Icon(icon_name, tone, 20), self.text, *controls, parent=self, spacing=10, margins=(12, 8, 8, 8))


class BannerStack(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.show_downloads = True
        self._notices: dict[str, Banner] = {}
        snooze_button = Button("Snooze", lambda: session.harken.run_command(SNOOZE_CALL))
        stop_button = Button("Stop", lambda: session.harken.run_command(SILENCE_CALL), "primary")
        self.alarm_banner = Banner("info", "alarm", "accent", "", snooze_button, stop_button)
        self._progress_bar = ProgressBar("Download")
        self._progress_bar.setFixedWidth(110)
        self._download_banner = Banner("card", "export", "accent", "", self._progress_bar)
        self._banner_layout = create_column(
            self.alarm_banner, self._download_banner, parent=self, spacing=6, margins=(20, 0, 20, 4)
        )
        self.alarm_banner.hide()
        self._download_banner.hide()
        session.event_received.connect(self._on_event)

    def _on_event(self, event: Event) -> None:
        match event:
            case RingingChanged(texts):
                self.alarm_banner.text.setText("\n".join(texts))
                self.alarm_banner.setVisible(bool(texts))
            case Notice(text) if text not in self._notices:
                self._add_notice(event)
            case DownloadProgress(model, downloaded_bytes, total_bytes):
                self._download_banner.text.setText(
                    f"Downloading {model}: {formatting.format_progress(downloaded_bytes, total_bytes)}"
                )
                self._progress_bar.set_progress(downloaded_bytes, total_bytes)
                self._download_banner.setVisible(self.show_downloads and downloaded_bytes < total_bytes)
            case ComponentStatusChanged(status="failed" | "ready"):
                self._download_banner.hide()

    def _add_notice(self, notice: Notice) -> None:
        close_button = IconButton("close", "Dismiss", lambda: self._dismiss_notice(notice.text), size=26)
        if notice.level == "info":
            banner = Banner("info", "info", "accent", notice.text, close_button)
            QTimer.singleShot(_INFO_TIMEOUT_MS, banner, close_button.click)
        else:
            banner = Banner(notice.level, "alert", notice.level, notice.text, close_button)
        self._notices[notice.text] = banner
        self._banner_layout.addWidget(banner)
        if len(self._notices) > _MAX_STORED_NOTICES:
            self._dismiss_notice(next(iter(self._notices)))
        self._update_visibility()
        notify_screen_reader(self, notice.text)

    def _dismiss_notice(self, text: str) -> None:
        if banner := self._notices.pop(text, None):
            delete_widget(banner)
            self._update_visibility()

    def _update_visibility(self) -> None:
        """Show the newest `_MAX_VISIBLE_NOTICES` notices and hide the others."""
        for index, banner in enumerate(reversed(self._notices.values())):
            banner.setVisible(index < _MAX_VISIBLE_NOTICES)
