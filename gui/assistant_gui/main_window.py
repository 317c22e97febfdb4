"""The top-level window, which is shown before the rest of the application is imported."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QSystemTrayIcon, QWidget

from assistant_gui import theme
from assistant_gui.widgets.controls import Label, Logo
from assistant_gui.widgets.focus import iter_tab_stops, scroll_into_view
from assistant_gui.widgets.layouts import clear_layout, create_column, create_row, wrap_layout

TRAY_TIMEOUT_MS = 5000  # At login, the desktop panel may start after Harken.


class Shell(QWidget):
    quit_requested = Signal()  # Not emitted when the window closes to the tray.

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Harken")
        self.setWindowIcon(QIcon(str(theme.LOGO_PATH)))
        self.setMinimumSize(400, 480)
        self.resize(self.screen().availableSize().boundedTo(QSize(900, 720)))
        self.should_close_to_tray: Callable[[], bool] = lambda: False
        self._message_label = Label("Starting…", "muted")
        self._message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        splash = create_column(
            None, create_row(None, Logo(56), None), self._message_label, None, margins=(20, 20, 20, 20)
        )
        self._content_layout = create_column(wrap_layout(splash), parent=self)

    def set_content(self, content: QWidget) -> None:
        clear_layout(self._content_layout)
        self._content_layout.addWidget(content)

    def show_startup_error(self, message: str) -> None:
        self._message_label.show_text(message, "error")
        self.show()

    def start_hidden(self) -> None:
        """Call instead of `show`. Show the window only if no tray is available after `TRAY_TIMEOUT_MS`."""

        def show_if_no_tray() -> None:
            if not QSystemTrayIcon.isSystemTrayAvailable():
                self.show()

        QTimer.singleShot(TRAY_TIMEOUT_MS, self, show_if_no_tray)

    def bring_to_front(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def closeEvent(self, event: QCloseEvent) -> None:
        # Without a tray icon, a hidden window could not be restored.
        if not (self.should_close_to_tray() and QSystemTrayIcon.isSystemTrayAvailable()):
            self.quit_requested.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        # Use layout order: Qt's default is creation order, and pages add widgets while they are open.
        stops, focused_widget = list(iter_tab_stops(self.layout()))[:: 1 if forward else -1], self.focusWidget()
        if stops:
            next_widget = stops[(stops.index(focused_widget) + 1) % len(stops) if focused_widget in stops else 0]
            next_widget.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
            scroll_into_view(next_widget)
        return bool(stops)
