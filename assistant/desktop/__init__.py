"""Desktop integration: small protocols, with a backend for each operating system."""

import sys

from assistant.desktop.chord import Chord
from assistant.desktop.entities import APP_ID, App, Battery, File, MediaAction, PowerAction, Space, Track
from assistant.desktop.in_memory import InMemoryDesktop
from assistant.desktop.key_actions import KeyAction
from assistant.desktop.protocol import Clipboard, Desktop, Keyboard
from assistant.desktop.window_manager import TileSide, Window, WindowManager

__all__ = [
    "APP_ID",
    "App",
    "Battery",
    "Chord",
    "Clipboard",
    "Desktop",
    "File",
    "InMemoryDesktop",
    "KeyAction",
    "Keyboard",
    "MediaAction",
    "PowerAction",
    "Space",
    "TileSide",
    "Track",
    "Window",
    "WindowManager",
    "open_desktop",
]


def open_desktop() -> Desktop:
    """Return the backend for the current platform. It connects to services and reads data only on first use."""
    if sys.platform == "win32":
        from assistant.desktop.windows import WindowsDesktop

        return WindowsDesktop()
    elif sys.platform == "darwin":  # noqa: RET505  (mypy narrows sys.platform only through if/else)
        from assistant.desktop.macos import MacDesktop

        return MacDesktop()
    else:
        from assistant.desktop.linux import LinuxDesktop

        return LinuxDesktop()
