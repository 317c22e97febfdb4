"""Named keyboard actions, and the chord that performs each one on a platform and in a terminal."""

from enum import StrEnum, auto
from typing import NamedTuple

from assistant.desktop.chord import Chord
from assistant.errors import HarkenError


class KeyAction(StrEnum):
    COPY = auto()
    CUT = auto()
    PASTE = auto()
    PASTE_PLAIN = auto()
    SELECT_ALL = auto()
    UNDO = auto()
    REDO = auto()
    SAVE = auto()
    SAVE_AS = auto()
    PRINT = auto()
    FIND = auto()
    BOLD = auto()
    ITALIC = auto()
    UNDERLINE = auto()
    NEW_TAB = auto()
    NEXT_TAB = auto()
    PREVIOUS_TAB = auto()
    CLOSE_TAB = auto()
    REOPEN_TAB = auto()
    NEW_WINDOW = auto()
    ADDRESS_BAR = auto()
    BOOKMARK = auto()
    RELOAD = auto()
    BACK = auto()
    FORWARD = auto()
    ZOOM_IN = auto()
    ZOOM_OUT = auto()
    RESET_ZOOM = auto()
    FULL_SCREEN = auto()
    PAGE_UP = auto()
    PAGE_DOWN = auto()
    GO_TO_TOP = auto()
    GO_TO_BOTTOM = auto()


class _Shortcuts(NamedTuple):
    default: str
    mac: str
    terminal: str | None  # Outside macOS, a terminal passes Ctrl+letter to its program: Ctrl+C would interrupt it.


_SHORTCUTS = {
    KeyAction.COPY: _Shortcuts("Ctrl+C", "Cmd+C", "Ctrl+Shift+C"),
    KeyAction.CUT: _Shortcuts("Ctrl+X", "Cmd+X", None),
    KeyAction.PASTE: _Shortcuts("Ctrl+V", "Cmd+V", "Ctrl+Shift+V"),
    KeyAction.PASTE_PLAIN: _Shortcuts("Ctrl+Shift+V", "Cmd+Alt+Shift+V", "Ctrl+Shift+V"),
    KeyAction.SELECT_ALL: _Shortcuts("Ctrl+A", "Cmd+A", None),
    KeyAction.UNDO: _Shortcuts("Ctrl+Z", "Cmd+Z", None),
    KeyAction.REDO: _Shortcuts("Ctrl+Shift+Z", "Cmd+Shift+Z", None),
    KeyAction.SAVE: _Shortcuts("Ctrl+S", "Cmd+S", None),
    KeyAction.SAVE_AS: _Shortcuts("Ctrl+Shift+S", "Cmd+Shift+S", None),
    KeyAction.PRINT: _Shortcuts("Ctrl+P", "Cmd+P", None),
    KeyAction.FIND: _Shortcuts("Ctrl+F", "Cmd+F", "Ctrl+Shift+F"),
    KeyAction.BOLD: _Shortcuts("Ctrl+B", "Cmd+B", None),
    KeyAction.ITALIC: _Shortcuts("Ctrl+I", "Cmd+I", None),
    KeyAction.UNDERLINE: _Shortcuts("Ctrl+U", "Cmd+U", None),
    KeyAction.NEW_TAB: _Shortcuts("Ctrl+T", "Cmd+T", "Ctrl+Shift+T"),
    KeyAction.NEXT_TAB: _Shortcuts("Ctrl+PageDown", "Ctrl+Tab", "Ctrl+PageDown"),
    KeyAction.PREVIOUS_TAB: _Shortcuts("Ctrl+PageUp", "Ctrl+Shift+Tab", "Ctrl+PageUp"),
    KeyAction.CLOSE_TAB: _Shortcuts("Ctrl+W", "Cmd+W", "Ctrl+Shift+W"),
    KeyAction.REOPEN_TAB: _Shortcuts("Ctrl+Shift+T", "Cmd+Shift+T", None),
    KeyAction.NEW_WINDOW: _Shortcuts("Ctrl+N", "Cmd+N", "Ctrl+Shift+N"),
    KeyAction.ADDRESS_BAR: _Shortcuts("Ctrl+L", "Cmd+L", None),
    KeyAction.BOOKMARK: _Shortcuts("Ctrl+D", "Cmd+D", None),
    KeyAction.RELOAD: _Shortcuts("F5", "Cmd+R", None),
    KeyAction.BACK: _Shortcuts("Alt+Left", "Cmd+[", None),
    KeyAction.FORWARD: _Shortcuts("Alt+Right", "Cmd+]", None),
    KeyAction.ZOOM_IN: _Shortcuts("Ctrl+=", "Cmd+=", "Ctrl+Shift+="),
    KeyAction.ZOOM_OUT: _Shortcuts("Ctrl+-", "Cmd+-", "Ctrl+-"),
    KeyAction.RESET_ZOOM: _Shortcuts("Ctrl+0", "Cmd+0", "Ctrl+0"),
    KeyAction.FULL_SCREEN: _Shortcuts("F11", "Ctrl+Cmd+F", "F11"),
    KeyAction.PAGE_UP: _Shortcuts("PageUp", "PageUp", "Shift+PageUp"),
    KeyAction.PAGE_DOWN: _Shortcuts("PageDown", "PageDown", "Shift+PageDown"),
    KeyAction.GO_TO_TOP: _Shortcuts("Ctrl+Home", "Cmd+Up", "Shift+Home"),
    KeyAction.GO_TO_BOTTOM: _Shortcuts("Ctrl+End", "Cmd+Down", "Shift+End"),
}


def get_action_chord(action: KeyAction, *, is_mac: bool = False, is_terminal: bool = False) -> Chord:
    shortcuts = _SHORTCUTS[action]
    shortcut = shortcuts.mac if is_mac else shortcuts.terminal if is_terminal else shortcuts.default
    if shortcut is None:
        raise HarkenError(f"A terminal has no shortcut for “{action.replace('_', ' ')}”.")
    return Chord.parse(shortcut)
