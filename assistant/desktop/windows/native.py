"""Win32 calls for keyboard input and process privileges."""

import ctypes
import os
import sys
from collections.abc import Iterable, Sequence
from ctypes import c_int32, c_size_t, c_uint16, c_uint32, c_void_p, pointer
from functools import cache
from pathlib import PureWindowsPath
from typing import Any

from assistant.desktop.chord import Chord
from assistant.desktop.subprocesses import build_child_environment
from assistant.errors import HarkenError

_KEYBOARD, _EXTENDED, _KEY_UP, _UNICODE = 1, 0x1, 0x2, 0x4
_CONTROL_KEY_CODES = {"\n": 0x0D, "\b": 0x08}
_MODIFIER_KEYS = (0x10, 0x11, 0x12, 0x5B, 0x5C)
_UNASSIGNED_KEY = 0xE8
# Without the flag, the navigation keys would be those of the numeric keypad.
_EXTENDED_KEYS = {*range(0x21, 0x29), 0x2C, 0x2D, 0x2E, 0x5B, 0x5D}
_PROCESS_QUERY_LIMITED_INFORMATION, _TOKEN_QUERY, _TOKEN_ELEVATION = 0x1000, 0x8, 20
_MAX_PATH_CHARS = 32_768

type _Key = tuple[int, int, int]  # (virtual-key code, scan code or UTF-16 code unit, flags)


class _Input(ctypes.Structure):
    """The keyboard variant of the INPUT structure, padded to the size of the mouse variant."""

    class _Stroke(ctypes.Structure):
        _fields_ = (("key", c_uint16), ("scan", c_uint16), ("flags", c_uint32), ("time", c_uint32), ("extra", c_size_t))

    _fields_ = (("type", c_uint32), ("stroke", _Stroke), ("padding", c_int32 * 2))


@cache
def load_dll(name: str) -> Any:
    if sys.platform != "win32":
        raise HarkenError("That needs Windows.")
    return ctypes.WinDLL(name)


def shell_execute(target: str) -> None:
    """Open `target` with its default handler, as a double click does."""
    if sys.platform != "win32":
        raise HarkenError("That needs Windows.")
    # The program inherits this process's environment. Qt has read these by now, and a worker sets them itself.
    for name in (os.environ.keys() - build_child_environment().keys()) & {"QT_PLUGIN_PATH", "QML2_IMPORT_PATH"}:
        del os.environ[name]
    os.startfile(target)


def get_window_process_id(handle: c_void_p) -> int:
    process_id = c_uint32()
    load_dll("user32").GetWindowThreadProcessId(handle, pointer(process_id))
    return process_id.value


def check_not_elevated(handle: c_void_p) -> None:
    """Raise HarkenError if window `handle` is elevated and Harken is not: Windows would drop input to it silently."""
    if _is_process_elevated(get_window_process_id(handle)) and not _is_process_elevated(os.getpid()):
        raise HarkenError("That window runs as administrator, so Windows doesn't let me control it.")


def get_program_name(process_id: int) -> str:
    """Return the lowercase executable name of `process_id` without its suffix, or "" if access is denied."""
    kernel32, path = load_dll("kernel32"), ctypes.create_unicode_buffer(_MAX_PATH_CHARS)
    if process := c_void_p(kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, process_id)):
        kernel32.QueryFullProcessImageNameW(process, 0, path, pointer(c_uint32(len(path))))
        kernel32.CloseHandle(process)
    return PureWindowsPath(path.value).stem.lower()


def _is_process_elevated(process_id: int) -> bool:
    """Return whether `process_id` is elevated, or so privileged that its token cannot be read."""
    kernel32, advapi32 = load_dll("kernel32"), load_dll("advapi32")
    process = c_void_p(kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, process_id))
    token, is_elevated = c_void_p(), c_uint32(1)
    if process and advapi32.OpenProcessToken(process, _TOKEN_QUERY, pointer(token)):
        advapi32.GetTokenInformation(token, _TOKEN_ELEVATION, pointer(is_elevated), 4, pointer(c_uint32()))
    for handle in filter(None, (token, process)):
        kernel32.CloseHandle(handle)
    return bool(is_elevated.value)


def is_key_down(key: int) -> bool:
    return bool(load_dll("user32").GetAsyncKeyState(key) & 0x8000)


def is_modifier_down() -> bool:
    return any(map(is_key_down, _MODIFIER_KEYS))


def type_text(text: str) -> bool:
    """Send `text` as UTF-16 code units instead of key codes, independent of the keyboard layout."""
    code_units = memoryview(text.encode("utf-16-le")).cast("H")
    keys = [
        (_CONTROL_KEY_CODES[chr(unit)], 0, 0) if chr(unit) in _CONTROL_KEY_CODES else (0, unit, _UNICODE)
        for unit in code_units
    ]
    return _send_keystrokes([key] for key in keys)


def press_chords(chords: Iterable[Chord]) -> bool:
    return _send_keystrokes([_build_key(key.windows) for key in (*chord.modifier_keys, chord.key)] for chord in chords)


def send_dummy_input() -> None:
    _send_keystrokes([[(_UNASSIGNED_KEY, 0, 0)]])


def _build_key(virtual_key: int) -> _Key:
    scan_code = load_dll("user32").MapVirtualKeyW(virtual_key, 0)
    return virtual_key, scan_code, _EXTENDED if virtual_key in _EXTENDED_KEYS else 0


def _send_keystrokes(keystrokes: Iterable[Sequence[_Key]]) -> bool:
    """For each of `keystrokes`, press its keys in order and release them in reverse."""
    events = [
        _Input(_KEYBOARD, (virtual_key, scan_code, flags | direction, 0, 0))
        for keys in keystrokes
        for direction, ordered_keys in ((0, keys), (_KEY_UP, keys[::-1]))
        for virtual_key, scan_code, flags in ordered_keys
    ]
    sent_count = load_dll("user32").SendInput(len(events), (_Input * len(events))(*events), ctypes.sizeof(_Input))
    return bool(sent_count == len(events))
