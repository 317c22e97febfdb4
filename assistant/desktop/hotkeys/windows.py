"""Hotkeys on Windows. RegisterHotKey reports only the press, so the key is polled until it is released."""

import ctypes
import threading
import time
from collections.abc import Mapping
from ctypes import wintypes

from assistant.desktop.chord import Chord
from assistant.desktop.hotkeys.base import Hotkeys
from assistant.desktop.windows import native
from assistant.runtime.threads import start_daemon_thread

_MODIFIER_BITS = (0x2, 0x1, 0x4, 0x8)
_NO_REPEAT, _WM_HOTKEY, _WM_QUIT = 0x4000, 0x0312, 0x0012


class WindowsHotkeys(Hotkeys):
    def _register_chords(self, chords: Mapping[str, Chord]) -> None:
        registered = threading.Event()
        self._thread = start_daemon_thread(self._run_message_loop, chords, registered, name="hotkeys")
        registered.wait()

    def _unregister_chords(self) -> None:
        native.load_dll("user32").PostThreadMessageW(self._thread.native_id, _WM_QUIT, 0, 0)
        self._thread.join(1)

    def _run_message_loop(self, chords: Mapping[str, Chord], registered: threading.Event) -> None:
        """Register `chords` and receive their messages, which Windows posts only to the registering thread."""
        user32, message = native.load_dll("user32"), wintypes.MSG()
        chords_by_id = dict(enumerate(chords.items(), 1))
        user32.PeekMessageW(ctypes.pointer(message), None, 0, 0, 0)  # Creates the thread's message queue.
        for hotkey_id, (name, chord) in chords_by_id.items():
            mask = chord.get_modifier_mask(*_MODIFIER_BITS) | _NO_REPEAT
            self._record_registration(
                name, chord, bool(user32.RegisterHotKey(None, hotkey_id, mask, chord.key.windows))
            )
        registered.set()
        while user32.GetMessageW(ctypes.pointer(message), None, 0, 0) > 0:
            if message.message == _WM_HOTKEY and message.wParam in chords_by_id:
                name, chord = chords_by_id[message.wParam]
                self._handle_press(name)
                while native.is_key_down(chord.key.windows) and not self._is_closed:
                    time.sleep(0.01)
                self._handle_release(name)
        for hotkey_id in chords_by_id:
            user32.UnregisterHotKey(None, hotkey_id)
