"""Window management on an X server, through the window manager's EWMH interface."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, Xutil, error

from assistant.desktop.linux import x11
from assistant.desktop.window_manager import Rect, TileSide, Window, WindowManager, compute_tile_rect
from assistant.errors import HarkenError

_SOURCE_PAGER = 2  # Window managers exempt a pager's requests from focus stealing prevention.
_REMOVE_STATE, _ADD_STATE = 0, 1
_MOVE_AND_RESIZE_FLAGS = X.NorthWestGravity | 0xF << 8 | _SOURCE_PAGER << 12


class X11WindowManager(WindowManager):
    def list_windows(self) -> Sequence[Window]:
        windows = []
        with x11.connect_display() as display:
            root = display.screen().root
            focused_ids = _read_integers(display, root, "_NET_ACTIVE_WINDOW")[:1]
            shell_types = {display.get_atom(f"_NET_WM_WINDOW_TYPE_{name}") for name in ("DESKTOP", "DOCK")}
            for window_id in reversed(_read_integers(display, root, "_NET_CLIENT_LIST_STACKING")):
                resource = display.create_resource_object("window", window_id)
                with suppress(error.BadWindow):
                    if shell_types.isdisjoint(_read_integers(display, resource, "_NET_WM_WINDOW_TYPE")):
                        windows.append(_read_window(display, resource, is_focused=window_id in focused_ids))
        return windows

    def focus_window(self, window: Window) -> None:
        with _connect_window(window) as (display, resource):
            # Some window managers ignore the request for a window on another workspace.
            workspace_count = _read_integer(display, display.screen().root, "_NET_NUMBER_OF_DESKTOPS") or 0
            if (index := _read_integer(display, resource, "_NET_WM_DESKTOP")) is not None and index < workspace_count:
                _send_request(display, display.screen().root, "_NET_CURRENT_DESKTOP", index, X.CurrentTime)
            _send_request(display, resource, "_NET_ACTIVE_WINDOW", _SOURCE_PAGER, X.CurrentTime)

    def close_window(self, window: Window) -> None:
        with _connect_window(window) as (display, resource):
            # On _NET_CLOSE_WINDOW, the window manager would kill a client that does not support WM_DELETE_WINDOW.
            if display.get_atom("WM_DELETE_WINDOW") not in resource.get_wm_protocols():
                raise HarkenError("That app can't be asked to close, and I won't force it.")
            x11.send_protocol_message(display, resource, "WM_DELETE_WINDOW")

    def minimize_window(self, window: Window) -> None:
        with _connect_window(window) as (display, resource):
            _check_action_allowed(display, resource, "MINIMIZE", "minimised")
            _send_request(display, resource, "WM_CHANGE_STATE", Xutil.IconicState)

    def maximize_window(self, window: Window) -> None:
        with _connect_window(window) as (display, resource):
            _check_action_allowed(display, resource, "MAXIMIZE_VERT", "maximised")
            _set_maximized(display, resource, _ADD_STATE)
        self.focus_window(window)

    def restore_window(self, window: Window) -> None:
        with _connect_window(window) as (display, resource):
            if not _is_minimized(display, resource):
                _set_maximized(display, resource, _REMOVE_STATE)
                full_screen = display.get_atom("_NET_WM_STATE_FULLSCREEN")
                _send_request(display, resource, "_NET_WM_STATE", _REMOVE_STATE, full_screen, 0, _SOURCE_PAGER)
        self.focus_window(window)

    def tile_window(self, window: Window, side: TileSide) -> None:
        with _connect_window(window) as (display, resource):
            _check_action_allowed(display, resource, "MAXIMIZE_VERT", "resized")
            frame = compute_tile_rect(_get_work_area(display, resource), side)
            left, right, top, bottom = _read_integers(display, resource, "_NET_FRAME_EXTENTS") or (0, 0, 0, 0)
            geometry = (frame.x, frame.y, frame.width - left - right, frame.height - top - bottom)
            _set_maximized(display, resource, _REMOVE_STATE)
            _send_request(display, resource, "_NET_MOVERESIZE_WINDOW", _MOVE_AND_RESIZE_FLAGS, *geometry)
        self.focus_window(window)

    def get_current_workspace(self) -> int:
        with x11.connect_display() as display:
            return (_read_integer(display, display.screen().root, "_NET_CURRENT_DESKTOP") or 0) + 1

    def switch_workspace(self, workspace: int) -> None:
        with x11.connect_display() as display:
            _check_workspace_exists(display, workspace)
            _send_request(display, display.screen().root, "_NET_CURRENT_DESKTOP", workspace - 1, X.CurrentTime)

    def move_window(self, window: Window, workspace: int) -> None:
        with _connect_window(window) as (display, resource):
            _check_workspace_exists(display, workspace)
            _send_request(display, resource, "_NET_WM_DESKTOP", workspace - 1, _SOURCE_PAGER)


@contextmanager
def _connect_window(window: Window) -> Iterator[tuple[Any, Any]]:
    with x11.connect_display() as display:
        resource = display.create_resource_object("window", window.id)
        resource.get_geometry()  # Raises if the window no longer exists.
        yield display, resource


def _read_window(display: Any, resource: Any, is_focused: bool) -> Window:
    title = resource.get_full_property(display.get_atom("_NET_WM_NAME"), X.AnyPropertyType)
    return Window(
        id=resource.id,
        title=bytes(title.value).decode(errors="replace") if title else str(resource.get_wm_name() or ""),
        app_ids=tuple(name.lower() for name in resource.get_wm_class() or ()),
        process_id=_read_integer(display, resource, "_NET_WM_PID"),
        is_focused=is_focused,
        is_minimized=_is_minimized(display, resource),
    )


def _is_minimized(display: Any, resource: Any) -> bool:
    return display.get_atom("_NET_WM_STATE_HIDDEN") in _read_integers(display, resource, "_NET_WM_STATE")


def _set_maximized(display: Any, resource: Any, operation: int) -> None:
    states = [display.get_atom(f"_NET_WM_STATE_MAXIMIZED_{axis}") for axis in ("VERT", "HORZ")]
    _send_request(display, resource, "_NET_WM_STATE", operation, *states, _SOURCE_PAGER)


def _check_action_allowed(display: Any, resource: Any, action: str, participle: str) -> None:
    allowed_actions = _read_integers(display, resource, "_NET_WM_ALLOWED_ACTIONS")
    if display.get_atom(f"_NET_WM_ACTION_{action}") not in allowed_actions:
        raise HarkenError(f"That window can't be {participle}.")


def _check_workspace_exists(display: Any, workspace: int) -> None:
    workspace_count = _read_integer(display, display.screen().root, "_NET_NUMBER_OF_DESKTOPS") or 1
    if not 1 <= workspace <= workspace_count:
        raise HarkenError(f"There is no workspace {workspace}: this desktop has {workspace_count}.")


def _get_work_area(display: Any, resource: Any) -> Rect:
    """Return the area of the monitor that holds the center of `resource`, without the panels."""
    root, geometry = display.screen().root, resource.get_geometry()
    center = root.translate_coords(resource, geometry.width // 2, geometry.height // 2)
    monitors = [
        Rect(monitor.x, monitor.y, monitor.width_in_pixels, monitor.height_in_pixels)
        for monitor in root.xrandr_get_monitors().monitors
    ]
    monitor = next(
        (rect for rect in monitors if 0 <= center.x - rect.x < rect.width and 0 <= center.y - rect.y < rect.height),
        monitors[0],
    )
    area = Rect(*_read_integers(display, root, "_NET_WORKAREA")[:4] or monitor)  # Spans all monitors.
    left, top = max(monitor.x, area.x), max(monitor.y, area.y)
    right = min(monitor.x + monitor.width, area.x + area.width)
    bottom = min(monitor.y + monitor.height, area.y + area.height)
    return Rect(left, top, right - left, bottom - top)


def _read_integers(display: Any, resource: Any, name: str) -> list[int]:
    content = resource.get_full_property(display.get_atom(name), X.AnyPropertyType)
    return list(content.value) if content else []


def _read_integer(display: Any, resource: Any, name: str) -> int | None:
    return next(iter(_read_integers(display, resource, name)), None)


def _send_request(display: Any, resource: Any, message_type: str, *data: int) -> None:
    message = x11.create_client_message(display, resource, message_type, data)
    display.screen().root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
