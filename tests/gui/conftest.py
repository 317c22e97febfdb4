import contextlib

import pytest
from PySide6.QtWidgets import QApplication
from pytestqt.exceptions import TimeoutError as QtTimeoutError

from assistant.app import Assistant, Options
from assistant_gui import theme
from assistant_gui.launch import open_window
from assistant_gui.main_window import Shell
from tests.support import models
from tests.support.gui_driver import wait_for_condition
from tests.support.virtual_display import start_private_display


@pytest.fixture(scope="package")
def display():
    with start_private_display(window_manager=True) as display:
        yield display


@pytest.fixture(scope="package")
def qapp(display):
    """A QApplication on the private display. It must disconnect before the X server exits."""
    app = QApplication(["harken", "-platform", "xcb", "-display", display.name])
    app.setQuitOnLastWindowClosed(False)
    theme.apply_theme("light")
    yield app
    app.shutdown()


def activate_window(qtbot, shell):
    """Show `shell` until it is active; a window manager that has just started may miss the map request."""
    for timeout_ms in (250, 1000, 4000, 16_000, 60_000):
        shell.hide()
        shell.bring_to_front()
        with contextlib.suppress(QtTimeoutError):
            return qtbot.waitUntil(shell.isActiveWindow, timeout=timeout_ms)
    pytest.fail("the window never became active")


@pytest.fixture
def launch_window(qtbot, display, isolated_home, monkeypatch):
    """A function that closes the previous window, if any, and opens a real window with a real assistant."""
    for name, value in (display.env | {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={isolated_home}/no-bus"}).items():
        monkeypatch.setenv(name, value)
    for fetch_model in (models.fetch_encoder, models.fetch_stt, models.fetch_voice):
        fetch_model()
    open_windows = []

    def close_window():
        if open_windows:
            window = open_windows.pop()
            window.shut_down()
            window.overlay.deleteLater()
            window.shell.deleteLater()

    def restart_window():
        close_window()
        shell = Shell()
        activate_window(qtbot, shell)
        open_windows.append(open_window(shell, Options(stt=models.STT, llm="none", voice=models.VOICE)))
        wait_for_condition(qtbot, open_windows[0].isVisible)
        return open_windows[0]

    yield restart_window
    close_window()


@pytest.fixture
def window(launch_window, monkeypatch):
    """A window whose engines are not started, for tests that emit events directly."""
    monkeypatch.setattr(Assistant, "start", lambda _: None)
    monkeypatch.setattr("assistant_gui.settings.sections.list_audio_devices", lambda: ([], []))
    window = launch_window()
    yield window
    theme.apply_theme("light")
