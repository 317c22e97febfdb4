"""The window manager of the in-memory desktop."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from assistant.desktop.entities import App
from assistant.desktop.window_manager import WINDOW_GONE_MESSAGE, TileSide, Window, WindowManager
from assistant.errors import HarkenError

_DOCUMENT_TITLES = {
    "firefox": "Train times",
    "thunderbird": "Inbox",
    "text-editor": "Meeting notes.txt",
    "writer": "Quarterly report.docx",
    "calc": "Budget.xlsx",
}


class InMemoryWindowManager(WindowManager):
    """Starts with one window per app. The first of `open_windows` that is not minimized has the focus."""

    def __init__(self, apps: Iterable[App]) -> None:
        self.open_windows = [_create_window(app) for app in apps]
        self.layouts: dict[int | str, str] = {}  # "maximized" or a TileSide, by window ID.
        self.workspaces: dict[int | str, int] = {}  # By window ID, for the windows that were moved.
        self.current_workspace = 1

    def show_app(self, app: App) -> None:
        if not any(window.belongs_to(app) for window in self.open_windows):
            self.open_windows.append(_create_window(app))
        self.focus_window(next(window for window in self.open_windows if window.belongs_to(app)))

    def remove_app(self, app: App) -> None:
        self.open_windows = [window for window in self.open_windows if not window.belongs_to(app)]

    def list_windows(self) -> Sequence[Window]:
        focused_id = next((window.id for window in self.open_windows if not window.is_minimized), None)
        return [replace(window, is_focused=window.id == focused_id) for window in self.open_windows]

    def focus_window(self, window: Window) -> None:
        self.open_windows.insert(0, replace(self._pop_window(window), is_minimized=False))

    def close_window(self, window: Window) -> None:
        self._pop_window(window)

    def minimize_window(self, window: Window) -> None:
        self.open_windows.append(replace(self._pop_window(window), is_minimized=True))

    def maximize_window(self, window: Window) -> None:
        self.focus_window(window)
        self.layouts[window.id] = "maximized"

    def restore_window(self, window: Window) -> None:
        if not any(other.id == window.id and other.is_minimized for other in self.open_windows):
            self.layouts.pop(window.id, None)
        self.focus_window(window)

    def tile_window(self, window: Window, side: TileSide) -> None:
        self.focus_window(window)
        self.layouts[window.id] = side

    def get_current_workspace(self) -> int:
        return self.current_workspace

    def switch_workspace(self, workspace: int) -> None:
        self.current_workspace = workspace

    def move_window(self, window: Window, workspace: int) -> None:
        self.open_windows.append(self._pop_window(window))
        self.workspaces[window.id] = workspace

    def _pop_window(self, window: Window) -> Window:
        for index, open_window in enumerate(self.open_windows):
            if open_window.id == window.id:
                return self.open_windows.pop(index)
        raise HarkenError(WINDOW_GONE_MESSAGE)


def _create_window(app: App) -> Window:
    title = f"{_DOCUMENT_TITLES[app.id]} - {app.name}" if app.id in _DOCUMENT_TITLES else app.name
    return Window(app.id, title, (app.id.lower(),))
