"""Window management through Win32. Windows has no public interface to other applications' virtual desktops."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int32, c_uint32, c_void_p, pointer
from typing import Any

from assistant.desktop.window_manager import (
    WINDOW_GONE_MESSAGE,
    Rect,
    TileSide,
    Window,
    WindowManager,
    compute_tile_rect,
)
from assistant.desktop.windows import native
from assistant.errors import HarkenError

_WM_CLOSE, _GW_HWNDNEXT, _GW_OWNER = 0x10, 2, 4
_SW_MAXIMIZE, _SW_MINIMIZE, _SW_RESTORE = 3, 6, 9
_MONITOR_DEFAULTTONEAREST, _DWMWA_CLOAKED = 2, 14
_SHELL_CLASSES = ("Progman", "WorkerW", "Shell_TrayWnd")  # Closing one of these opens the shutdown dialog.


class _MonitorInfo(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("monitor", c_int32 * 4), ("work_area", c_int32 * 4), ("flags", c_uint32))


class Win32WindowManager(WindowManager):
    def list_windows(self) -> Sequence[Window]:
        user32, windows = native.load_dll("user32"), []
        window_id = user32.GetTopWindow(None)
        while window_id:
            if _is_main_window(c_void_p(window_id)):
                windows.append(_read_window(window_id))
            window_id = user32.GetWindow(c_void_p(window_id), _GW_HWNDNEXT)
        return windows

    def get_focused_window(self) -> Window | None:
        """Also return a dialog, which `list_windows` omits."""
        user32 = native.load_dll("user32")
        window_id = user32.GetForegroundWindow()
        return _read_window(window_id) if window_id and not _is_shell_window(c_void_p(window_id)) else None

    def focus_window(self, window: Window) -> None:
        user32, handle = native.load_dll("user32"), _get_handle(window)
        if user32.IsIconic(handle):
            user32.ShowWindow(handle, _SW_RESTORE)
        native.send_dummy_input()  # Only the process that sent the last input event may change the focus.
        if not user32.SetForegroundWindow(handle):
            raise HarkenError("Windows doesn't let me bring that window to the front.")

    def close_window(self, window: Window) -> None:
        if not native.load_dll("user32").PostMessageW(_get_controllable_handle(window), _WM_CLOSE, 0, 0):
            raise HarkenError("Windows doesn't let me close that window.")

    def minimize_window(self, window: Window) -> None:
        native.load_dll("user32").ShowWindow(_get_controllable_handle(window), _SW_MINIMIZE)

    def maximize_window(self, window: Window) -> None:
        native.load_dll("user32").ShowWindow(_get_controllable_handle(window), _SW_MAXIMIZE)

    def restore_window(self, window: Window) -> None:
        native.load_dll("user32").ShowWindow(_get_controllable_handle(window), _SW_RESTORE)

    def tile_window(self, window: Window, side: TileSide) -> None:
        user32, handle = native.load_dll("user32"), _get_controllable_handle(window)
        for has_state in (user32.IsIconic, user32.IsZoomed):  # A minimized window may be restored to maximized.
            if has_state(handle):
                user32.ShowWindow(handle, _SW_RESTORE)
        info = _MonitorInfo(ctypes.sizeof(_MonitorInfo))
        user32.MonitorFromWindow.restype = c_void_p
        user32.GetMonitorInfoW(c_void_p(user32.MonitorFromWindow(handle, _MONITOR_DEFAULTTONEAREST)), pointer(info))
        left, top, right, bottom = info.work_area
        if not user32.MoveWindow(handle, *compute_tile_rect(Rect(left, top, right - left, bottom - top), side), True):
            raise HarkenError("Windows doesn't let me move that window.")


def _get_handle(window: Window) -> c_void_p:
    handle = c_void_p(int(window.id))
    if not native.load_dll("user32").IsWindow(handle):
        raise HarkenError(WINDOW_GONE_MESSAGE)
    return handle


def _get_controllable_handle(window: Window) -> c_void_p:
    handle = _get_handle(window)
    native.check_not_elevated(handle)
    return handle


def _is_main_window(handle: c_void_p) -> bool:
    user32, is_cloaked = native.load_dll("user32"), c_uint32()
    if not user32.IsWindowVisible(handle) or user32.GetWindow(handle, _GW_OWNER) or _is_shell_window(handle):
        return False
    # A suspended Store app keeps a window that counts as visible.
    native.load_dll("dwmapi").DwmGetWindowAttribute(handle, _DWMWA_CLOAKED, pointer(is_cloaked), 4)
    return not is_cloaked.value and bool(_read_string(user32.GetWindowTextW, handle))


def _is_shell_window(handle: c_void_p) -> bool:
    return _read_string(native.load_dll("user32").GetClassNameW, handle) in _SHELL_CLASSES


def _read_window(window_id: int) -> Window:
    user32, handle = native.load_dll("user32"), c_void_p(window_id)
    process_id = native.get_window_process_id(handle)
    return Window(
        id=window_id,
        title=_read_string(user32.GetWindowTextW, handle),
        app_ids=(native.get_program_name(process_id),),
        process_id=process_id,
        is_focused=user32.GetForegroundWindow() == window_id,
        is_minimized=bool(user32.IsIconic(handle)),
    )


def _read_string(read_function: Any, handle: c_void_p) -> str:
    buffer = ctypes.create_unicode_buffer(512)
    read_function(handle, buffer, len(buffer))
    return buffer.value
