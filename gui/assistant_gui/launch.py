"""Application startup: show the window first, then load the remaining modules in the background."""

import importlib
import signal
import socket
import sys
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from assistant.desktop import APP_ID
from assistant.desktop.window_manager import own_window_focused
from assistant.errors import HarkenError
from assistant.runtime.control_socket import ControlSocket
from assistant.settings import toml_file as settings_file
from assistant_gui import theme
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.main_window import Shell

if TYPE_CHECKING:
    from assistant.settings.overrides import Options
    from assistant_gui.main_view import Window


def run(options: Options) -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Harken")
    app.setDesktopFileName(APP_ID)
    app.setQuitOnLastWindowClosed(False)
    app.focusWindowChanged.connect(lambda window: own_window_focused.set() if window else own_window_focused.clear())
    theme.apply_theme(settings_file.load()[0].window.theme)
    shell = Shell()
    shell.quit_requested.connect(app.exit)
    # Serve the control socket until the assistant starts, which on a first run waits for user input.
    temporary_socket = ExitStack()
    handle_command = bind_to_ui_thread(shell, lambda command: None if command == "ping" else shell.bring_to_front())
    temporary_socket.callback(ControlSocket(handle_command).close)
    app.aboutToQuit.connect(temporary_socket.close)
    if options.hidden:
        shell.start_hidden()
    else:
        shell.show()
    app.processEvents()

    def on_modules_loaded(_: object) -> None:
        try:
            window = open_window(shell, options)
        except HarkenError as error:
            shell.show_startup_error(str(error))
        else:
            window.session.starting.connect(temporary_socket.close)
            app.aboutToQuit.connect(window.shut_down)

    import_window = partial(importlib.import_module, "assistant_gui.main_view")
    run_in_background(shell, import_window, on_modules_loaded, shell.show_startup_error)
    return _run_event_loop(app)


def open_window(shell: Shell, options: Options) -> Window:
    from assistant.app import Assistant
    from assistant.storage.history import History
    from assistant_gui.assistant_bridge import Session
    from assistant_gui.main_view import Window

    session = Session(partial(Assistant, options), shell)
    return Window(shell, session, History(None) if options.dry_run else History.open_default())


def _run_event_loop(app: QApplication) -> int:
    """Run Qt until exit, SIGINT or SIGTERM. Signal handlers need Python to run, so a wakeup socket unblocks Qt."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: app.exit())
        QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, app).activated.connect(lambda: reader.recv(64))
        try:
            return app.exec()
        finally:
            signal.set_wakeup_fd(-1)
