"""Key presses through Wayland's virtual keyboard protocol, which sway, Hyprland and most other compositors offer."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from assistant.desktop.chord import MODIFIERS, Chord
from assistant.desktop.linux.keysyms import get_keysym
from assistant.desktop.linux.wayland_connection import WaylandConnection, share_memory
from assistant.errors import HarkenError

_MANAGER_INTERFACE = "zwp_virtual_keyboard_manager_v1"
_CREATE_KEYBOARD, _KEYMAP, _KEY, _MODIFIERS = 0, 0, 1, 2  # Opcodes.
_XKB_FORMAT = 1
_MODIFIER_BITS = (0x4, 0x8, 0x1, 0x40)
_KEYMAP_TEMPLATE = """xkb_keymap {{
xkb_keycodes {{ include "evdev" }}; xkb_types {{ include "complete" }}; xkb_compat {{ include "complete" }};
xkb_symbols {{ include "pc+us" {overrides} }};
}};\0"""
# The main block: (XKB row name, evdev code of its first key, its keys on a US layout).
_ROWS = (("AE", 2, "1234567890-="), ("AD", 16, "QWERTYUIOP[]"), ("AC", 30, "ASDFGHJKL;'"), ("AB", 44, "ZXCVBNM,./"))
# Chromium interprets a key by its code too, so characters are mapped only onto keys that are printable anyway.
_PRINTABLE_KEYS = {
    first_code + index: f"{row}{index + 1:02}" for row, first_code, names in _ROWS for index in range(len(names))
}
_KEY_CODES = {
    **{name: first_code + index for _, first_code, names in _ROWS for index, name in enumerate(names)},
    **{f"F{number}": code for number, code in enumerate((*range(59, 69), 87, 88, *range(183, 195)), 1)},
    **dict(zip(MODIFIERS, (29, 56, 42, 125), strict=True)),
    "Esc": 1,
    "Backspace": 14,
    "Tab": 15,
    "Enter": 28,
    "`": 41,
    "\\": 43,
    "Space": 57,
    "CapsLock": 58,
    "ScrollLock": 70,
    "Print": 99,
    "Home": 102,
    "Up": 103,
    "PageUp": 104,
    "Left": 105,
    "Right": 106,
    "End": 107,
    "Down": 108,
    "PageDown": 109,
    "Insert": 110,
    "Delete": 111,
    "Pause": 119,
    "Menu": 127,
}
_CONTROL_KEY_CODES = {"\n": _KEY_CODES["Enter"], "\b": _KEY_CODES["Backspace"], " ": _KEY_CODES["Space"]}
# A compositor disconnects a client whose event buffer overflows, so the focused application needs time to read.
_BATCH_SIZE, _BATCH_INTERVAL_SECONDS = len(_PRINTABLE_KEYS), 0.01
_ATTACH_SECONDS = 0.1  # On a seat that had no keyboard, clients must first bind the new one.


class VirtualKeyboard:
    """Stays attached until `close`: on a seat with no other keyboard, removing it would end the keyboard focus."""

    def __init__(self) -> None:
        self._connection: WaylandConnection | None = None
        self._lock = threading.RLock()

    def connect(self) -> bool:
        """Attach the keyboard unless it is attached. Return False if the compositor does not offer the protocol."""
        with self._lock:
            if self._connection:
                return True
            try:
                connection = WaylandConnection()
            except HarkenError:
                return False
            if not {_MANAGER_INTERFACE, "wl_seat"} <= connection.global_names.keys():
                connection.close()
                return False
            seat_id, manager_id = connection.bind_global("wl_seat"), connection.bind_global(_MANAGER_INTERFACE)
            self._connection, self._keyboard_id = connection, connection.create_object()
            connection.send_request(manager_id, _CREATE_KEYBOARD, seat_id, self._keyboard_id)
            self.press_chords(())
            time.sleep(_ATTACH_SECONDS)
            return True

    def type_text(self, text: str) -> None:
        for batch in _iterate_batches(text):
            characters = dict.fromkeys(character for character in batch if character not in _CONTROL_KEY_CODES)
            key_codes = dict(zip(characters, _PRINTABLE_KEYS, strict=False))
            overrides = "".join(
                f'replace key <{_PRINTABLE_KEYS[code]}> {{ type = "ONE_LEVEL", [ {get_keysym(character):#x} ] }};'
                for character, code in key_codes.items()
            )
            with self._use_keymap(overrides) as connection:
                for character in batch:
                    self._tap_key(connection, key_codes.get(character) or _CONTROL_KEY_CODES[character])

    def press_chords(self, chords: Sequence[Chord]) -> None:
        for batch in _iterate_batches(chords):
            with self._use_keymap() as connection:
                for chord in batch:
                    modifier_mask = chord.get_modifier_mask(*_MODIFIER_BITS)
                    connection.send_request(self._keyboard_id, _MODIFIERS, modifier_mask, 0, 0, 0)
                    self._tap_key(connection, _KEY_CODES[chord.name])
                    connection.send_request(self._keyboard_id, _MODIFIERS, 0, 0, 0, 0)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _use_keymap(self, overrides: str = "") -> Iterator[WaylandConnection]:
        """Upload a US keymap with `overrides`, and on exit wait until the compositor has handled the key presses."""
        keymap = _KEYMAP_TEMPLATE.format(overrides=overrides).encode()
        with self._lock, share_memory(keymap) as descriptor:
            if not (connection := self._connection):
                raise HarkenError("I lost the connection to the desktop.")
            try:
                connection.send_request(self._keyboard_id, _KEYMAP, _XKB_FORMAT, len(keymap), descriptors=[descriptor])
                yield connection
                connection.run_round_trip()
            except HarkenError:
                self.close()
                raise

    def _tap_key(self, connection: WaylandConnection, key_code: int) -> None:
        timestamp_ms = int(time.monotonic() * 1000) % 2**32
        for key_state in (1, 0):
            connection.send_request(self._keyboard_id, _KEY, timestamp_ms, key_code, key_state)


def _iterate_batches[T](items: Sequence[T]) -> Iterable[Sequence[T]]:
    """Yield at least one batch, with a pause before each further one."""
    yield items[:_BATCH_SIZE]
    for start in range(_BATCH_SIZE, len(items), _BATCH_SIZE):
        time.sleep(_BATCH_INTERVAL_SECONDS)
        yield items[start : start + _BATCH_SIZE]
