"""Native macOS calls for keyboard input, the backlight and the lock screen."""

import ctypes
from collections.abc import Iterable
from ctypes import c_bool, c_float, c_size_t, c_uint64, c_void_p
from typing import Any

from assistant.desktop.base import NO_BACKLIGHT_MESSAGE, wait_for_modifier_release
from assistant.desktop.chord import Chord
from assistant.errors import HarkenError

_CONTROL_KEY_CODES = {"\n": 36, "\b": 51}
_MODIFIER_FLAGS = (0x40000, 0x80000, 0x20000, 0x100000)
_HID_TAP, _HID_STATE = 0, 1


def load_framework(name: str, private: bool = False) -> Any:
    try:
        return ctypes.CDLL(f"/System/Library/{'Private' if private else ''}Frameworks/{name}.framework/{name}")
    except OSError as error:
        raise HarkenError("This version of macOS doesn't let me do that.") from error


def get_brightness() -> float:
    level = c_float()
    if load_framework("DisplayServices", private=True).DisplayServicesGetBrightness(
        _get_main_display_id(), ctypes.pointer(level)
    ):
        raise HarkenError(NO_BACKLIGHT_MESSAGE)
    return level.value


def set_brightness(level: float) -> None:
    if load_framework("DisplayServices", private=True).DisplayServicesSetBrightness(
        _get_main_display_id(), c_float(level)
    ):
        raise HarkenError(NO_BACKLIGHT_MESSAGE)


def lock_screen() -> None:
    load_framework("login", private=True).SACLockScreenImmediate()


def request_screen_capture_access() -> bool:
    """Return whether screen capture is permitted. On the first call, macOS prompts the user."""
    request = load_framework("CoreGraphics").CGRequestScreenCaptureAccess
    request.restype = c_bool
    return bool(request())


def check_accessibility_permission() -> None:
    services = load_framework("ApplicationServices")
    services.AXIsProcessTrusted.restype = c_bool
    if not services.AXIsProcessTrusted():  # Without permission, key events would be dropped silently.
        raise HarkenError(
            "For that, Harken needs Accessibility permission, under Privacy & Security in System Settings."
        )


def type_text(text: str) -> None:
    """Post `text` as Unicode strings attached to key events, independent of the keyboard layout."""
    services = _open_keyboard()
    for character in text:
        if character in _CONTROL_KEY_CODES:
            _post_keystroke(services, _CONTROL_KEY_CODES[character])
        else:
            _post_keystroke(services, 0, character=character)


def press_chords(chords: Iterable[Chord]) -> None:
    services = _open_keyboard()
    for chord in chords:
        if chord.key.mac is None:
            raise HarkenError(f"A Mac has no {chord.name} key.")
        _post_keystroke(services, chord.key.mac, chord.get_modifier_mask(*_MODIFIER_FLAGS))


def _open_keyboard() -> Any:
    check_accessibility_permission()
    services = load_framework("ApplicationServices")
    wait_for_modifier_release(lambda: bool(services.CGEventSourceFlagsState(_HID_STATE) & sum(_MODIFIER_FLAGS)))
    services.CGEventCreateKeyboardEvent.restype = c_void_p
    return services


def _post_keystroke(services: Any, key_code: int, flags: int = 0, character: str = "") -> None:
    for is_down in (True, False):
        event = c_void_p(services.CGEventCreateKeyboardEvent(None, key_code, is_down))
        services.CGEventSetFlags(event, c_uint64(flags if is_down else 0))
        if code_units := character.encode("utf-16-le"):
            services.CGEventKeyboardSetUnicodeString(event, c_size_t(len(code_units) // 2), code_units)
        services.CGEventPost(_HID_TAP, event)
        services.CFRelease(event)


def _get_main_display_id() -> int:
    return int(load_framework("CoreGraphics").CGMainDisplayID())
