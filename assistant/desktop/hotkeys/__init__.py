"""Global hotkeys with press and release events. The focused application does not receive the keys."""

import os
import sys
from collections.abc import Mapping

from assistant.desktop.chord import Chord
from assistant.desktop.hotkeys.base import HotkeyHandler, Hotkeys

__all__ = ["Chord", "Hotkeys", "bind_hotkeys"]


def bind_hotkeys(bindings: Mapping[str, str], on_press: HotkeyHandler, on_release: HotkeyHandler) -> Hotkeys:
    """Register `bindings` such as {"talk": "Ctrl+Alt+Space"}, skipping empty values.

    The handlers receive the hotkey ID on another thread. Raises HarkenError if the desktop does not support global
    hotkeys. On Wayland, blocks while the desktop asks the user for consent.
    """
    if sys.platform == "win32":
        from assistant.desktop.hotkeys.windows import WindowsHotkeys as PlatformHotkeys
    elif sys.platform == "darwin":
        from assistant.desktop.hotkeys.macos import MacHotkeys as PlatformHotkeys
    else:
        if os.environ.get("WAYLAND_DISPLAY") and os.environ.get("SWAYSOCK"):
            from assistant.desktop.hotkeys.sway import SwayHotkeys

            return SwayHotkeys(bindings, on_press, on_release)
        if os.environ.get("WAYLAND_DISPLAY"):
            from assistant.desktop.hotkeys.wayland import PortalHotkeys

            return PortalHotkeys(bindings, on_press, on_release)
        from assistant.desktop.hotkeys.x11 import X11Hotkeys as PlatformHotkeys
    return PlatformHotkeys(bindings, on_press, on_release)
