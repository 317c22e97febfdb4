"""Top-level windows, and the operations that each platform's window manager provides."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from assistant.desktop.entities import APP_ID, App
from assistant.errors import HarkenError

type TileSide = Literal["left", "right", "top", "bottom", "top_left", "top_right", "bottom_left", "bottom_right"]

# (left, top, right, bottom), in halves of the work area.
_TILE_EDGES: Mapping[TileSide, tuple[int, int, int, int]] = {
    "left": (0, 0, 1, 2),
    "right": (1, 0, 2, 2),
    "top": (0, 0, 2, 1),
    "bottom": (0, 1, 2, 2),
    "top_left": (0, 0, 1, 1),
    "top_right": (1, 0, 2, 1),
    "bottom_left": (0, 1, 1, 2),
    "bottom_right": (1, 1, 2, 2),
}
_FOCUS_TIMEOUT_SECONDS = 2.0
WINDOW_GONE_MESSAGE = "That window isn't open any more."

own_window_focused = threading.Event()
"""Maintained by the GUI, because some compositors report the focus only to the client that has it."""


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def compute_tile_rect(work_area: Rect, side: TileSide) -> Rect:
    """Return the half or quarter of `work_area` at `side`."""
    sizes = (work_area.width, work_area.height) * 2
    left, top, right, bottom = (edge * size // 2 for edge, size in zip(_TILE_EDGES[side], sizes, strict=True))
    return Rect(work_area.x + left, work_area.y + top, right - left, bottom - top)


@dataclass(frozen=True)
class Window:
    id: int | str  # Stable for as long as the window exists.
    title: str
    app_ids: tuple[str, ...]  # Lowercase identifiers of its application: window classes, app ID or executable name.
    process_id: int | None = None
    is_focused: bool = False
    is_minimized: bool = False

    @property
    def is_own(self) -> bool:
        """Whether this is one of Harken's windows."""
        return self.process_id == os.getpid() or APP_ID.lower() in self.app_ids

    def belongs_to(self, app: App) -> bool:
        return app.id.lower() in self.app_ids or not app.window_classes.isdisjoint(self.app_ids)


class WindowManager(ABC):
    """Workspace numbers start at 1. An operation that the platform lacks raises a HarkenError that says so."""

    @abstractmethod
    def list_windows(self) -> Sequence[Window]:
        """Return the applications' windows, including Harken's, with the most recently used first."""

    @abstractmethod
    def focus_window(self, window: Window) -> None:
        """Raise `window`, also from the minimized state or another workspace, and give it the keyboard focus."""

    @abstractmethod
    def close_window(self, window: Window) -> None:
        """Request that `window` close, as its close button would. Its application may prompt first, or refuse."""

    @abstractmethod
    def minimize_window(self, window: Window) -> None: ...

    @abstractmethod
    def maximize_window(self, window: Window) -> None: ...

    @abstractmethod
    def restore_window(self, window: Window) -> None:
        """Reverse `minimize_window` if `window` is minimized, and `maximize_window` otherwise."""

    @abstractmethod
    def tile_window(self, window: Window, side: TileSide) -> None: ...

    def get_current_workspace(self) -> int:
        raise HarkenError("This system doesn't let me use its workspaces.")

    def switch_workspace(self, workspace: int) -> None:
        raise HarkenError("This system doesn't let me switch workspaces.")

    def move_window(self, window: Window, workspace: int) -> None:
        raise HarkenError("This system doesn't let me move a window to another workspace.")

    def get_focused_window(self) -> Window | None:
        """Return the window with the keyboard focus, or None if there is none or the platform does not report it."""
        return next((window for window in self.list_windows() if window.is_focused), None)

    def get_target_window(self) -> Window | None:
        """Return what "this window" means: the focused one or, if that is Harken's own, the one used before it."""
        focused_window = self.get_focused_window()
        if focused_window is None or not focused_window.is_own:
            return focused_window
        return next((window for window in self.list_windows() if not (window.is_own or window.is_minimized)), None)

    def focus_target_window(self) -> Window | None:
        """If Harken's own window has the focus, move it to the target window. Return the focused window, if known."""
        focused_window = self.get_focused_window()
        if focused_window is None or not focused_window.is_own:
            return focused_window
        if (target_window := self.get_target_window()) is None:
            raise HarkenError("No other window is open.")
        self.focus_window_and_wait(target_window)
        return target_window

    def focus_window_and_wait(self, window: Window) -> None:
        """Call `focus_window`, which is asynchronous, and block until `window` would receive key presses."""
        self.focus_window(window)
        deadline = time.monotonic() + _FOCUS_TIMEOUT_SECONDS
        while (focused_window := self.get_focused_window()) is None or focused_window.id != window.id:
            if time.monotonic() > deadline:
                raise HarkenError("I couldn't switch to the other window.")
            time.sleep(0.01)
