"""Hotkeys on macOS through Carbon, which needs no permission. Events arrive through the GUI event loop."""

import ctypes
from collections.abc import Mapping
from ctypes import c_int32, c_size_t, c_uint32, c_void_p, pointer

from assistant.desktop.chord import Chord
from assistant.desktop.hotkeys.base import Hotkeys
from assistant.desktop.macos import native

_MODIFIER_BITS = (0x1000, 0x0800, 0x0200, 0x0100)
_KEYBOARD, _DIRECT_OBJECT, _HOTKEY_ID, _HARKEN_SIGNATURE = (
    int.from_bytes(code) for code in (b"keyb", b"----", b"hkid", b"Hrkn")
)
_PRESSED, _RELEASED, _EXCLUSIVE, _NOT_HANDLED = 5, 6, 1, -9874
_EventHandler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _HotkeyId(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("number", c_uint32))


class MacHotkeys(Hotkeys):
    def _register_chords(self, chords: Mapping[str, Chord]) -> None:
        self._carbon = carbon = native.load_framework("Carbon")
        carbon.GetApplicationEventTarget.restype = c_void_p
        target = c_void_p(carbon.GetApplicationEventTarget())
        self._names = list(chords)
        # C does not keep the callback object alive.
        self._callback, self._handler = _EventHandler(self._on_event), c_void_p()
        event_types = (c_uint32 * 4)(_KEYBOARD, _PRESSED, _KEYBOARD, _RELEASED)
        carbon.InstallEventHandler(target, self._callback, c_size_t(2), event_types, None, pointer(self._handler))
        self._hotkey_references: list[c_void_p] = []
        for index, (name, chord) in enumerate(chords.items()):
            if chord.key.mac is None:
                self.binding_errors.append(f"A Mac has no {chord.name} key.")
                continue
            hotkey, hotkey_id = c_void_p(), _HotkeyId(_HARKEN_SIGNATURE, index)
            mask = chord.get_modifier_mask(*_MODIFIER_BITS)
            error_code = carbon.RegisterEventHotKey(chord.key.mac, mask, hotkey_id, target, _EXCLUSIVE, pointer(hotkey))
            self._record_registration(name, chord, not error_code)
            if not error_code:
                self._hotkey_references.append(hotkey)

    def _unregister_chords(self) -> None:
        for hotkey in self._hotkey_references:
            self._carbon.UnregisterEventHotKey(hotkey)
        self._carbon.RemoveEventHandler(self._handler)

    def _on_event(self, _next_handler: int, event_address: int, _user_data: int) -> int:
        event, hotkey_id = c_void_p(event_address), _HotkeyId()
        size = c_size_t(ctypes.sizeof(hotkey_id))
        self._carbon.GetEventParameter(event, _DIRECT_OBJECT, _HOTKEY_ID, None, size, None, pointer(hotkey_id))
        if hotkey_id.signature != _HARKEN_SIGNATURE:
            return _NOT_HANDLED
        handler = self._handle_press if self._carbon.GetEventKind(event) == _PRESSED else self._handle_release
        handler(self._names[hotkey_id.number])
        return 0
