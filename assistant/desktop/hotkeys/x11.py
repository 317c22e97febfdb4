"""Hotkeys on X11, by grabbing keys on the root window."""

import select
import socket
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from Xlib import XK, X, error

from assistant.desktop.chord import Chord
from assistant.desktop.hotkeys.base import Hotkeys
from assistant.desktop.linux import x11_typing
from assistant.desktop.linux.x11 import open_display
from assistant.runtime.threads import start_daemon_thread

_MODIFIER_BITS = (X.ControlMask, X.Mod1Mask, X.ShiftMask, X.Mod4Mask)
# X treats each Caps Lock and Num Lock state as a different chord.
_LOCK_MASKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)
_RELEASE_POLL_SECONDS = 0.01


class X11Hotkeys(Hotkeys):
    def unblock_typing(self) -> bool:
        """End the keyboard grab, which would receive the typed keys. The hotkey's release must then be polled."""
        self._display.ungrab_keyboard(X.CurrentTime)
        self._is_polling = True
        return x11_typing.neutralize_held_keys(self._display)

    def _register_chords(self, chords: Mapping[str, Chord]) -> None:
        self._display = open_display()
        self._is_polling = False
        self._names: dict[tuple[int, int], str] = {}  # By (key code, modifier mask).
        for name, chord in chords.items():
            keycode = self._display.keysym_to_keycode(XK.string_to_keysym(chord.key.keysym))
            mask = chord.get_modifier_mask(*_MODIFIER_BITS)
            if not keycode:
                self.binding_errors.append(f"This keyboard layout has no {chord.name} key.")
                continue
            self._record_registration(name, chord, self._grab_key(keycode, mask))
            self._names[keycode, mask] = name
        self._stop_writer, self._stop_reader = socket.socketpair()
        self._thread = start_daemon_thread(self._run_event_loop, name="hotkeys")

    def _unregister_chords(self) -> None:
        self._stop_writer.close()
        self._thread.join()

    def _grab_key(self, keycode: int, mask: int) -> bool:
        root, access_error = self._display.screen().root, error.CatchError(error.BadAccess)
        for lock_mask in _LOCK_MASKS:
            root.grab_key(keycode, mask | lock_mask, False, X.GrabModeAsync, X.GrabModeAsync, onerror=access_error)
        self._display.sync()
        if access_error.get_error():
            for lock_mask in _LOCK_MASKS:
                root.ungrab_key(keycode, mask | lock_mask)
            self._display.sync()
        return not access_error.get_error()

    def _run_event_loop(self) -> None:
        with self._stop_reader, suppress(error.ConnectionClosedError):
            self._handle_events(self._read_pending_events())
            while self._wait_for_events():
                if self._is_polling:
                    self._poll_release()
                self._handle_events(self._read_pending_events())
            self._display.screen().root.ungrab_key(X.AnyKey, X.AnyModifier)
            self._display.sync()
            self._display.close()

    def _wait_for_events(self) -> bool:
        """Return False once `close` has been called."""
        timeout = _RELEASE_POLL_SECONDS if self._is_polling else None
        return self._stop_reader not in select.select([self._display, self._stop_reader], [], [], timeout)[0]

    def _poll_release(self) -> None:
        held_keycodes = x11_typing.get_held_keycodes(self._display)
        for (keycode, _), name in self._names.items():
            if keycode not in held_keycodes:
                self._handle_release(name)
        self._is_polling = bool(self._held_names)

    def _read_pending_events(self) -> deque[Any]:
        events: deque[Any] = deque()
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.KeyRelease:
                self._display.sync()  # On auto-repeat, the next press event has arrived after this round trip.
            if event.type in (X.KeyPress, X.KeyRelease):
                events.append(event)
        return events

    def _handle_events(self, events: deque[Any]) -> None:
        while events:
            event = events.popleft()
            if event.type == X.KeyPress:
                if name := self._names.get((event.detail, event.state & sum(_MODIFIER_BITS))):
                    self._handle_press(name)
            elif events and _is_auto_repeat(event, events[0]):
                events.popleft()
            else:  # Match on the key code only, because the modifiers may have been released first.
                for (keycode, _), name in self._names.items():
                    if keycode == event.detail:
                        self._handle_release(name)


def _is_auto_repeat(release_event: Any, next_event: Any) -> bool:
    """Detect auto-repeat, which X reports as a release and a press with the same timestamp."""
    return (next_event.type, next_event.detail, next_event.time) == (
        X.KeyPress,
        release_event.detail,
        release_event.time,
    )
