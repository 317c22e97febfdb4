"""The Win32 clipboard. A format's name is its numeric ID."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_size_t, c_void_p
from typing import Any

from assistant.desktop.system_clipboard import (
    NO_RESPONSE_MESSAGE,
    ClipboardContents,
    SystemClipboard,
    collect_formats,
    poll_until,
)
from assistant.desktop.windows import native
from assistant.errors import HarkenError

_UNICODE_TEXT_FORMAT = "13"
_PRIVATE_FORMAT_NAME = "ExcludeClipboardContentFromMonitorProcessing"
# These hold GDI or private handles instead of memory. Windows synthesizes a bitmap from the DIB format.
_HANDLE_FORMATS = frozenset({2, 3, 9, 14, 0x80, 0x82, 0x83, 0x8E, *range(0x200, 0x400)})
_OLE_FORMAT_NAMES = ("DataObject", "Ole Private Data")  # They point into the previous owner.
_GMEM_MOVEABLE = 2
_OPEN_TIMEOUT_SECONDS = 2


class WindowsClipboard(SystemClipboard):
    def read_contents(self) -> ClipboardContents:
        with _open_clipboard() as user32:
            excluded_ids = _HANDLE_FORMATS | {user32.RegisterClipboardFormatW(name) for name in _OLE_FORMAT_NAMES}
            names, format_id = [], 0
            while format_id := user32.EnumClipboardFormats(format_id):
                if format_id not in excluded_ids:
                    names.append(str(format_id))
            return collect_formats(names, lambda name: _read_memory(user32.GetClipboardData(int(name))))

    def write_contents(self, contents: ClipboardContents) -> Callable[[], bool]:
        with _open_clipboard() as user32:
            user32.EmptyClipboard()
            for name, data in contents.items():
                if not user32.SetClipboardData(int(name), _allocate_memory(data)):
                    raise HarkenError("Windows doesn't let me write to the clipboard.")
        return lambda: True

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        get_sequence_number = native.load_dll("user32").GetClipboardSequenceNumber
        initial_number = get_sequence_number()
        yield lambda: bool(get_sequence_number() != initial_number)

    def encode_text(self, text: str) -> ClipboardContents:
        return {_UNICODE_TEXT_FORMAT: (text.replace("\n", "\r\n") + "\0").encode("utf-16-le", errors="replace")}

    def decode_text(self, contents: ClipboardContents) -> str:
        text = contents.get(_UNICODE_TEXT_FORMAT, b"").decode("utf-16-le", errors="replace")
        return text.partition("\0")[0].replace("\r\n", "\n")

    def mark_private(self, contents: ClipboardContents) -> ClipboardContents:
        return {**contents, str(native.load_dll("user32").RegisterClipboardFormatW(_PRIVATE_FORMAT_NAME)): bytes(4)}

    def close(self) -> None:
        """Do nothing: the system holds the data."""


@contextmanager
def _open_clipboard() -> Iterator[Any]:
    user32 = native.load_dll("user32")
    user32.GetClipboardData.restype = user32.SetClipboardData.restype = c_void_p
    if not poll_until(lambda: bool(user32.OpenClipboard(None)), _OPEN_TIMEOUT_SECONDS):
        raise HarkenError(NO_RESPONSE_MESSAGE)
    try:
        yield user32
    finally:
        user32.CloseClipboard()


def _load_memory_functions() -> Any:
    kernel32 = native.load_dll("kernel32")
    kernel32.GlobalAlloc.restype = kernel32.GlobalLock.restype = c_void_p
    kernel32.GlobalSize.restype = c_size_t
    return kernel32


def _read_memory(handle_value: int | None) -> bytes | None:
    kernel32, handle = _load_memory_functions(), c_void_p(handle_value)
    if not handle_value or not (address := kernel32.GlobalLock(handle)):
        return None
    try:
        return ctypes.string_at(address, kernel32.GlobalSize(handle))
    finally:
        kernel32.GlobalUnlock(handle)


def _allocate_memory(data: bytes) -> c_void_p:
    kernel32 = _load_memory_functions()
    handle = c_void_p(kernel32.GlobalAlloc(_GMEM_MOVEABLE, c_size_t(len(data) or 1)))
    if not (address := kernel32.GlobalLock(handle)):
        raise HarkenError("There isn't enough memory for the clipboard.")
    ctypes.memmove(address, data, len(data))
    kernel32.GlobalUnlock(handle)
    return handle
