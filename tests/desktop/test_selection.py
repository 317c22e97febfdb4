"""The selection, the clipboard and a window's text, against a real Qt application under Xvfb and under sway."""

import os
import random
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from assistant.desktop import Chord, base, selection
from assistant.desktop.linux import LinuxDesktop
from assistant.desktop.linux.dbus import Bus
from assistant.desktop.selection import ReadOnlyTextError
from assistant.errors import HarkenError
from tests.support.private_dbus import start_private_bus
from tests.support.virtual_display import start_process
from tests.support.virtual_sound_card import wait_until

APP_PATH = Path(__file__).with_name("environments") / "selection_app.py"
REGISTRY_PATHS = ("/usr/libexec/at-spi2-registryd", "/usr/lib/at-spi2-registryd")
ORIGINAL, REWRITTEN = "hey Zoë\nsend it", "Dear Zoë,\n\nPlease send it. 🙂"
# The image exceeds the size limits of an X request and of a pipe.
CLIPBOARD = {"text/plain": b"kept", "text/html": b"<b>kept</b>", "image/png": random.Random(0).randbytes(600_000)}

# For logic that no backend affects.
x11_only = pytest.mark.parametrize("shared_session", ["x_server"], indirect=True)


class Session:
    """A display, an accessibility bus, and the windows on them."""

    def __init__(self, env, directory):
        self.env, self.directory = env, directory
        self.desktop = None

    @contextmanager
    def open_window(self, name):
        path = self.directory / name
        with start_process(sys.executable, APP_PATH, path, name, env=os.environ | self.env):
            assert wait_until(path.exists)
            yield

    def list_bus_names(self):
        with closing(Bus(self.env["AT_SPI_BUS_ADDRESS"])) as bus:
            return bus.list_names()

    def focus_window(self, name):
        windows = self.desktop.windows
        windows.focus_window(next(window for window in windows.list_windows() if window.title == name))
        assert wait_until(lambda: (window := windows.get_focused_window()) and window.title == name)

    def press_keys(self, *names):
        self.desktop.press_keys(*map(Chord.parse, names))

    def wait_for_text(self, expected, name="scribble"):
        assert wait_until(lambda: (self.directory / name).read_text("utf-8") == expected)

    def select_new_text(self, text, name="scribble"):
        self.focus_window(name)
        self.press_keys("F1", "Delete")
        self.desktop.type_text(text)
        self.wait_for_text(text, name)
        self.press_keys("F1")

    def read_clipboard(self, format_name):
        """Read with an independent client."""
        command = ["wl-paste", "-n"] if self.env["WAYLAND_DISPLAY"] else ["xclip", "-o", "-selection", "clipboard"]
        return subprocess.run([*command, "-t", format_name], capture_output=True, timeout=30).stdout


@pytest.fixture(scope="module", params=["x_server", "sway_server"])
def shared_session(request, tmp_path_factory):
    display = request.getfixturevalue(request.param)
    with ExitStack() as stack:
        bus = stack.enter_context(start_private_bus())
        bus.add_service("org.a11y.Bus", GetAddress=lambda: ("s", (bus.address,)))
        accessibility_env = {"AT_SPI_BUS_ADDRESS": bus.address, "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1"}
        session = Session(display.env | bus.env | accessibility_env, tmp_path_factory.mktemp("windows"))
        registry_path = next(filter(os.path.exists, REGISTRY_PATHS))
        stack.enter_context(start_process(registry_path, env=os.environ | session.env))
        assert wait_until(lambda: "org.a11y.atspi.Registry" in session.list_bus_names())
        stack.enter_context(session.open_window("scribble"))
        stack.enter_context(session.open_window("xterm"))
        yield session


@pytest.fixture
def session(shared_session, isolate_desktop, monkeypatch):
    for name, value in shared_session.env.items():
        monkeypatch.setenv(name, value)
    with closing(LinuxDesktop()) as shared_session.desktop:
        # A window takes the focus when it is mapped.
        assert wait_until(lambda: len(shared_session.desktop.windows.list_windows()) == 2)
        shared_session.select_new_text(ORIGINAL)
        clipboard = shared_session.desktop.selection.clipboard
        clipboard.write_contents(CLIPBOARD)
        yield shared_session
        try:
            assert {name: shared_session.read_clipboard(name) for name in CLIPBOARD} == CLIPBOARD
        finally:
            clipboard.write_contents({})  # Otherwise `close` starts a holder process.


def test_replacement_is_undone_and_every_clipboard_format_is_kept(session):
    editor = session.desktop.selection
    selected = editor.read_selection()
    assert selected.text == ORIGINAL
    undo_replacement = editor.replace_selection(selected, REWRITTEN)
    session.wait_for_text(REWRITTEN)
    undo_replacement()
    session.wait_for_text(ORIGINAL)


@x11_only
def test_undo_leaves_text_that_was_edited_since(session):
    editor = session.desktop.selection
    undo_replacement = editor.replace_selection(editor.read_selection(), "Hello.")
    session.desktop.type_text(" Bye.")
    with pytest.raises(HarkenError, match="has changed"):
        undo_replacement()
    session.desktop.type_text("!")
    session.wait_for_text("Hello. Bye.!")


@x11_only
def test_typed_text_is_replaced_without_a_selection(session):
    session.press_keys("Right")
    session.desktop.type_text(" now")
    editor = session.desktop.selection
    editor.replace_selection(editor.read_selection(allow_insertion=True), " today")
    session.wait_for_text(f"{ORIGINAL} today")


@x11_only
def test_pasted_lines_are_removed_by_undo(session):
    session.press_keys("Right")
    undo_paste = session.desktop.selection.paste_text("\none\ntwo")
    session.wait_for_text(f"{ORIGINAL}\none\ntwo")
    undo_paste()
    session.wait_for_text(ORIGINAL)


@pytest.mark.parametrize("shared_session", ["sway_server"], indirect=True)
def test_typed_text_is_erased_only_while_it_is_before_the_cursor(session, monkeypatch):
    monkeypatch.setattr(base, "_DIRECT_SUCCESSION_SECONDS", 0)
    session.press_keys("Right")
    session.desktop.type_text(" now, oops")
    session.desktop.erase(6)
    session.wait_for_text(f"{ORIGINAL} now")
    with closing(LinuxDesktop()) as user:
        user.press_keys(Chord.parse("Up"))
    with pytest.raises(HarkenError, match="cursor may have moved"):
        session.desktop.erase(4)
    session.desktop.type_text("!")
    session.wait_for_text(f"{ORIGINAL} now".replace("\n", "!\n"))


def test_nothing_is_pasted_after_the_selection_or_the_focus_changed(session):
    editor = session.desktop.selection
    selected = editor.read_selection()
    session.press_keys("Shift+Left")
    with pytest.raises(HarkenError, match="has changed"):
        editor.replace_selection(selected, REWRITTEN)
    session.select_new_text(ORIGINAL, "xterm")
    with pytest.raises(HarkenError, match="Another window"):
        editor.replace_selection(selected, REWRITTEN)
    session.wait_for_text(ORIGINAL)
    session.wait_for_text(ORIGINAL, "xterm")


@x11_only
def test_read_only_text_is_reported(session):
    session.press_keys("F2")
    editor = session.desktop.selection
    with pytest.raises(ReadOnlyTextError):
        editor.replace_selection(editor.read_selection(), REWRITTEN)


@x11_only
def test_password_field_and_stale_primary_selection_are_not_read(session, monkeypatch):
    monkeypatch.setattr(selection, "COPY_TIMEOUT_SECONDS", 0.5)
    session.press_keys("F3")
    assert session.desktop.selection.read_selection() is None
    session.press_keys("F1", "Ctrl+A")
    session.focus_window("xterm")
    with pytest.raises(HarkenError, match="this terminal"):
        session.desktop.selection.read_selection()


def test_terminal_receives_no_key(session):
    session.select_new_text("make", "xterm")
    session.press_keys("Ctrl+A")
    editor, key_log = session.desktop.selection, session.directory / "xterm.keys"
    assert wait_until(lambda: key_log.read_text().endswith("Ctrl+A\n"))
    key_log.write_text("")
    if not session.env["WAYLAND_DISPLAY"]:
        assert wait_until(lambda: editor.read_terminal_selection(session.desktop.windows.get_focused_window()))
        selected = editor.read_selection()
        assert selected.text == "make"
        with pytest.raises(ReadOnlyTextError):
            editor.replace_selection(selected, "rm")
    with pytest.raises(HarkenError, match="terminal"):
        editor.paste_text("one\ntwo")
    session.press_keys("End")
    assert wait_until(key_log.read_text).split() == ["End"]


def test_clipboard_text_outlives_the_process_that_wrote_it(session):
    with closing(LinuxDesktop()) as desktop:
        desktop.selection.copy_text("Zoë")
    assert session.desktop.clipboard() == "Zoë"
    session.desktop.selection.clipboard.write_contents(CLIPBOARD)  # This ends the holder process.


@x11_only
def test_accessible_text_omits_the_password(session):
    text = session.desktop.read_window_text()
    assert text == f"{ORIGINAL}\nThe parcel arrives on Thursday."


def test_window_without_accessibility_is_recognized_from_pixels(session, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={session.directory}/no-bus")
    session.select_new_text("The disk is almost full.")
    session.press_keys("Right")
    with closing(LinuxDesktop()) as desktop:
        text = wait_until(lambda: "disk is almost full" in (text := desktop.read_window_text()) and text)
    assert text and "hunter2" not in text
