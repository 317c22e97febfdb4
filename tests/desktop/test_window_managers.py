"""Windows and keys with a real editor, under Openbox and under sway."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage

from assistant.desktop import Chord, KeyAction, open_desktop
from assistant.desktop.key_actions import get_action_chord
from assistant.desktop.window_manager import Rect, compute_tile_rect
from assistant.errors import HarkenError
from tests.support.virtual_sound_card import wait_until

PROGRAM_DIRECTORY = Path(__file__).with_name("environments")
TEXT = 'Dear Zoë,\nthe Ærø ferry – 5 € 🙂 – leaves at 10:30; it\'s "$(late)". ' + "Quick brown foxes jump! " * 5
FULL_SCREEN, LEFT_HALF, RIGHT_HALF = (0, 1280), (0, 640), (640, 1280)
MAX_BORDER_WIDTH = 8


class Session:
    """A desktop with one editor window, which has the focus."""

    def __init__(self, display, desktop, document_path, exit_stack):
        self.display, self.desktop, self.windows, self._document_path = display, desktop, desktop.windows, document_path
        desktop.press_keys()  # Attaches a keyboard to sway's seat before the editor starts, as on a real desktop.
        exit_stack.enter_context(
            display.start_client(sys.executable, PROGRAM_DIRECTORY / "text_editor_app.py", document_path)
        )
        assert wait_until(document_path.exists)  # Until then, the previous test's window may still have the focus.
        self.editor = wait_until(self.windows.get_focused_window)
        if not display.name:  # sway resizes a new window, and the client's commit would overwrite a test's resize.
            self.assert_editor_columns(FULL_SCREEN)

    def assert_text(self, expected):
        wait_until(lambda: self._document_path.read_text("utf-8") == expected)
        assert self._document_path.read_text("utf-8") == expected

    def get_editor_columns(self):
        """Return the screen columns that the editor has painted, which lag behind the window manager's layout."""
        image = QImage(str(self.desktop.screenshot())).convertToFormat(QImage.Format.Format_Grayscale8)
        light_columns = np.flatnonzero(np.frombuffer(image.constScanLine(image.height() // 2), np.uint8) > 200)
        return (light_columns[0], light_columns[-1]) if light_columns.size else (0, 0)

    def assert_editor_columns(self, expected):
        is_painted = wait_until(lambda: self.get_editor_columns() == pytest.approx(expected, abs=MAX_BORDER_WIDTH))
        assert is_painted, self.get_editor_columns()


@pytest.fixture(params=["display", "sway"])
def session(request, isolated_home):
    display = request.getfixturevalue(request.param)
    with closing(open_desktop()) as desktop, ExitStack() as exit_stack:
        yield Session(display, desktop, isolated_home / "page.txt", exit_stack)


def test_window_is_tiled_maximized_minimized_moved_and_closed(session):
    windows, editor = session.windows, session.editor
    assert (editor.title, editor.app_ids[0], editor.is_own) == ("Scribble", "scribble", False)

    windows.tile_window(editor, "right")
    session.assert_editor_columns(RIGHT_HALF)
    windows.maximize_window(editor)
    session.assert_editor_columns(FULL_SCREEN)
    windows.restore_window(editor)
    session.assert_editor_columns(RIGHT_HALF)

    windows.minimize_window(editor)
    assert wait_until(lambda: windows.list_windows()[0].is_minimized and not windows.get_focused_window())
    windows.focus_window_and_wait(editor)
    windows.move_window(editor, 2)
    assert wait_until(lambda: not windows.get_focused_window())
    windows.focus_window_and_wait(editor)
    assert windows.get_current_workspace() == 2
    windows.switch_workspace(1)
    assert wait_until(lambda: windows.get_current_workspace() == 1)

    windows.close_window(editor)
    assert wait_until(lambda: not windows.list_windows())
    with pytest.raises(HarkenError, match="isn't open any more"):
        windows.minimize_window(editor)


@pytest.mark.parametrize("session", ["sway"], indirect=True)
def test_resize_is_not_overwritten_by_the_commit_for_the_previous_resize(session):
    windows, editor = session.windows, session.editor
    windows.tile_window(editor, "top_left")
    windows.maximize_window(editor)
    windows.tile_window(editor, "right")
    session.assert_editor_columns(RIGHT_HALF)
    windows.minimize_window(editor)
    windows.tile_window(editor, "left")
    session.assert_editor_columns(LEFT_HALF)


def test_text_and_shortcuts_reach_editor_while_overlay_is_shown(session):
    desktop = session.desktop

    def get_overlay_lightness():
        image = QImage(str(desktop.screenshot()))
        return image.pixelColor(image.width() // 2 + 150, image.height() - 60).lightness()

    session.windows.maximize_window(session.editor)
    assert wait_until(lambda: get_overlay_lightness() > 200)
    with session.display.start_client(sys.executable, PROGRAM_DIRECTORY / "overlay_app.py"):
        assert wait_until(lambda: get_overlay_lightness() < 100)
        assert [window.id for window in session.windows.list_windows()] == [session.editor.id]
        desktop.type_text(f"{TEXT}oops")
        desktop.erase(4)
        session.assert_text(TEXT)

    desktop.press_action(KeyAction.SELECT_ALL)
    desktop.press_action(KeyAction.CUT)
    session.assert_text("")
    assert wait_until(lambda: desktop.clipboard() == TEXT)
    desktop.press_action(KeyAction.PASTE)
    desktop.press_keys(*map(Chord.parse, ("Ctrl+Home", "Delete", "Shift+R", "End", "Backspace")))
    session.assert_text(TEXT.replace("Dear Zoë,", "Rear Zoë"))


def test_opposite_tiles_cover_odd_sized_work_area():
    area = Rect(10, 30, 1279, 801)
    assert compute_tile_rect(area, "left") == Rect(10, 30, 639, 801)
    assert compute_tile_rect(area, "bottom_right") == Rect(649, 430, 640, 401)


def test_terminal_never_receives_control_character_for_an_action():
    assert str(get_action_chord(KeyAction.COPY, is_terminal=True)) == "Ctrl+Shift+C"
    with pytest.raises(HarkenError, match="terminal has no shortcut"):
        get_action_chord(KeyAction.UNDO, is_terminal=True)
