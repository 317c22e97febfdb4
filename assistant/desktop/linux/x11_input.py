"""Detects that the user has clicked or pressed a key on an X server, after which the cursor may have moved."""

import struct
import threading
from contextlib import suppress
from typing import Any

from Xlib import X, error
from Xlib.ext import ge, xinput

from assistant.desktop.linux import x11
from assistant.runtime.threads import schedule_call

_RAW_EVENT_DETAIL = struct.Struct("=6xI")  # The key code or button number follows the device ID and the timestamp.
_WHEEL_BUTTONS = range(4, 8)


class InputMonitor:
    """Receives input events for `timeout_seconds` at most, and only counts them. It is thread-safe."""

    def __init__(self, timeout_seconds: float) -> None:
        self._lock = threading.Lock()
        self._display = display = x11.open_display()
        display.set_error_handler(lambda *_: None)  # The focused window can be destroyed at any time.
        self._modifier_keycodes = {keycode for keycodes in display.get_modifier_mapping() for keycode in keycodes}
        root, focus = display.screen().root, display.get_input_focus().focus
        display.xinput_query_version()
        root.xinput_select_events([(xinput.AllMasterDevices, xinput.RawKeyPressMask | xinput.RawButtonPressMask)])
        (root if isinstance(focus, int) else focus).change_attributes(event_mask=X.FocusChangeMask)
        display.sync()
        self._has_input = False
        self._timer = schedule_call(timeout_seconds, self.close)

    def has_user_input(self) -> bool:
        """Return whether there was a click, or a key press other than a hotkey. True once the monitor is closed."""
        with self._lock:
            try:
                self._has_input = self._has_input or self._read_events()
            except error.ConnectionClosedError:
                self._has_input = True
            return self._has_input

    def close(self) -> None:
        self._timer.cancel()
        with self._lock, suppress(error.ConnectionClosedError):
            self._has_input, display, self._display = True, self._display, None
            if display:
                display.close()

    def _read_events(self) -> bool:
        self._display.sync()
        has_key_press = False
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.FocusOut and event.mode == X.NotifyGrab:
                has_key_press = False  # The key activated a grab, so the focused window did not receive it.
            elif event.type == ge.GenericEventCode and self._may_move_cursor(event):
                if has_key_press or event.evtype == xinput.RawButtonPress:
                    return True
                has_key_press = True
        return has_key_press

    def _may_move_cursor(self, event: Any) -> bool:
        (detail,) = _RAW_EVENT_DETAIL.unpack_from(event.data)
        if event.evtype == xinput.RawButtonPress:
            return detail not in _WHEEL_BUTTONS
        return detail not in self._modifier_keycodes and self._display.keycode_to_keysym(detail, 0) != X.NoSymbol
