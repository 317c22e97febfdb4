"""The window manager of a Wayland compositor that gives applications no access to each other's windows."""

from typing import NoReturn

from assistant.desktop.window_manager import Window, WindowManager, own_window_focused
from assistant.errors import HarkenError


class IsolatedWindowManager(WindowManager):
    def _raise_unsupported(self, *_: object, **__: object) -> NoReturn:
        raise HarkenError(
            "This desktop doesn't let apps see or arrange other windows. "
            "I can press its own shortcuts: say, for example, “press Super Left”."
        )

    list_windows = get_target_window = focus_window = close_window = _raise_unsupported
    minimize_window = maximize_window = restore_window = tile_window = _raise_unsupported

    def get_focused_window(self) -> Window | None:
        return None

    def focus_target_window(self) -> Window | None:
        if own_window_focused.is_set():
            raise HarkenError("This desktop doesn't let me switch windows. Click the other one, then ask by voice.")
        return None
