"""Window management through the accessibility interface of System Events. macOS has no public interface to Spaces."""

from collections.abc import Sequence

from assistant.desktop.macos import native, scripts
from assistant.desktop.window_manager import (
    WINDOW_GONE_MESSAGE,
    Rect,
    TileSide,
    Window,
    WindowManager,
    compute_tile_rect,
)
from assistant.errors import HarkenError


class MacWindowManager(WindowManager):
    """System Events has no window IDs, so a window is identified by its process and title."""

    def __init__(self) -> None:
        self._frames_before_maximize: dict[int | str, Rect] = {}

    def list_windows(self) -> Sequence[Window]:
        native.check_accessibility_permission()
        return [
            Window(
                id=f"{fields['pid']} {fields['title']}",
                title=fields["title"],
                app_ids=(fields["bundle"].lower(),),
                process_id=fields["pid"],
                is_focused=fields["focused"],
                is_minimized=fields["minimized"],
            )
            for fields in scripts.run_script(scripts.LIST_WINDOWS)
        ]

    def focus_window(self, window: Window) -> None:
        _run_window_script(scripts.FOCUS_WINDOW, window)

    def close_window(self, window: Window) -> None:
        _run_window_script(scripts.CLOSE_WINDOW, window)

    def minimize_window(self, window: Window) -> None:
        _run_window_script(scripts.MINIMIZE_WINDOW, window)

    def maximize_window(self, window: Window) -> None:
        previous_frame = _set_frame(window, Rect(*scripts.run_script(scripts.WORK_AREA)))
        self._frames_before_maximize.setdefault(window.id, previous_frame)

    def restore_window(self, window: Window) -> None:
        if not window.is_minimized and (frame := self._frames_before_maximize.pop(window.id, None)):
            _set_frame(window, frame)
        self.focus_window(window)

    def tile_window(self, window: Window, side: TileSide) -> None:
        _set_frame(window, compute_tile_rect(Rect(*scripts.run_script(scripts.WORK_AREA)), side))


def _set_frame(window: Window, frame: Rect) -> Rect:
    """Move and resize `window` to `frame`, and return its previous frame."""
    return Rect(*_run_window_script(scripts.SET_WINDOW_FRAME, window, frame=frame))


def _run_window_script(script: str, window: Window, **values: object) -> list[int]:
    result: list[int] | None = scripts.run_script(script, pid=window.process_id, title=window.title, **values)
    if result is None:
        raise HarkenError(WINDOW_GONE_MESSAGE)
    return result
