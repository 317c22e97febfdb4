"""Types text and presses chords on an X server, in any keyboard layout.

A character in the active layout is typed with its own key. Any other is temporarily mapped to an unused key code.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from Xlib import XK, X
from Xlib.protocol import rq

from assistant.desktop.base import wait_for_modifier_release
from assistant.desktop.chord import Chord
from assistant.desktop.linux import x11
from assistant.desktop.linux.keysyms import get_keysym, get_named_keysym
from assistant.errors import HarkenError

_MODIFIER_MASK = X.ShiftMask | X.ControlMask | X.Mod1Mask | X.Mod4Mask | X.Mod5Mask

type Keystroke = tuple[int, bool]  # (key code, whether Shift is required)


def type_text(text: str) -> None:
    with _open_keyboard() as (display, layout, unused_keycodes):
        symbols = [get_keysym(character) for character in text]
        with _disable_caps_lock(display, bool(_get_keyboard_state(display) & X.LockMask)):
            for batch in _split_into_batches(symbols, layout, len(unused_keycodes)):
                _type_batch(display, batch, layout, unused_keycodes)


def press_chords(chords: Sequence[Chord]) -> None:
    with _open_keyboard() as (display, layout, unused_keycodes):
        for chord in chords:
            modifier_keycodes = [display.keysym_to_keycode(get_named_keysym(key.keysym)) for key in chord.modifier_keys]
            try:
                for keycode in modifier_keycodes:
                    display.xtest_fake_input(X.KeyPress, keycode)
                _type_batch(display, [get_named_keysym(chord.key.keysym)], layout, unused_keycodes)
            finally:
                for keycode in reversed(modifier_keycodes):
                    display.xtest_fake_input(X.KeyRelease, keycode)
                display.sync()


def get_held_keycodes(display: Any) -> set[int]:
    bitmap = int.from_bytes(bytes(display.query_keymap()), "little")
    return {keycode for keycode in range(bitmap.bit_length()) if bitmap >> keycode & 1}


def neutralize_held_keys(display: Any) -> bool:
    """Stop the auto-repeat of the held key and release the held modifiers. Return False if there is no unused key."""
    if not (unused_keycodes := _get_unused_keycodes(display)):
        return False
    _tap_key(display, unused_keycodes[0])  # Only the last pressed key repeats.
    modifier_keycodes = {keycode for keycodes in display.get_modifier_mapping() for keycode in keycodes}
    for keycode in get_held_keycodes(display) & modifier_keycodes:
        display.xtest_fake_input(X.KeyRelease, keycode)
    display.sync()
    return True


@contextmanager
def _open_keyboard() -> Iterator[tuple[Any, dict[int, Keystroke], list[int]]]:
    """Yield (display, active layout, unused key codes) once no modifier key is down."""
    with x11.connect_display() as display:
        unused_keycodes = _get_unused_keycodes(display)
        if len(unused_keycodes) < 2:
            raise HarkenError("I can't type here: the keyboard layout has no unused key.")
        # The server switches to its virtual keyboard's layout at the first keystroke, so read the layout only after
        # one. That key code is never remapped: a slow client would decode the keystroke as a character.
        _tap_key(display, unused_keycodes.pop(0))
        _UseXkb(display=display.display, opcode=display.query_extension("XKEYBOARD").major_opcode, major=1, minor=0)
        wait_for_modifier_release(lambda: bool(_get_keyboard_state(display) & _MODIFIER_MASK))
        yield display, _get_layout(display, group=_get_keyboard_state(display) >> 13 & 3), unused_keycodes


def _split_into_batches(symbols: list[int], layout: dict[int, Keystroke], max_unmapped: int) -> Iterator[list[int]]:
    """Split `symbols` into batches with at most `max_unmapped` distinct keysyms that are not in `layout`."""
    start, unmapped_symbols = 0, set[int]()
    for index, symbol in enumerate(symbols):
        if symbol not in layout and symbol not in unmapped_symbols:
            if len(unmapped_symbols) == max_unmapped:
                yield symbols[start:index]
                start, unmapped_symbols = index, set()
            unmapped_symbols.add(symbol)
    yield symbols[start:]


def _type_batch(display: Any, symbols: list[int], layout: dict[int, Keystroke], unused_keycodes: list[int]) -> None:
    remapped_keycodes = dict(zip(set(symbols) - layout.keys(), unused_keycodes, strict=False))
    shift_keycode = display.keysym_to_keycode(XK.XK_Shift_L)
    try:
        for symbol, keycode in remapped_keycodes.items():
            display.change_keyboard_mapping(keycode, [(symbol, symbol)])
        for symbol in symbols:
            keycode, is_shifted = layout.get(symbol) or (remapped_keycodes[symbol], False)
            if is_shifted:
                display.xtest_fake_input(X.KeyPress, shift_keycode)
            _tap_key(display, keycode)
            if is_shifted:
                display.xtest_fake_input(X.KeyRelease, shift_keycode)
        # A client resolves a key code when it processes the event, so keep the mapping until then.
        if remapped_keycodes:
            x11.wait_for_focused_app(display)
    finally:
        for keycode in remapped_keycodes.values():
            display.change_keyboard_mapping(keycode, [(X.NoSymbol, X.NoSymbol)])
        display.sync()


def _tap_key(display: Any, keycode: int) -> None:
    display.xtest_fake_input(X.KeyPress, keycode)
    display.xtest_fake_input(X.KeyRelease, keycode)
    display.sync()


def _get_keymap(display: Any) -> dict[int, Any]:
    # Toolkits ignore the lowest key code.
    min_keycode, max_keycode = display.display.info.min_keycode + 1, display.display.info.max_keycode
    return dict(enumerate(display.get_keyboard_mapping(min_keycode, max_keycode - min_keycode + 1), min_keycode))


def _get_unused_keycodes(display: Any) -> list[int]:
    return [keycode for keycode, symbols in _get_keymap(display).items() if not any(symbols)]


def _get_layout(display: Any, group: int) -> dict[int, Keystroke]:
    """Return the keystroke for each keysym in layout `group`. The core keymap describes only the first two groups."""
    if group > 1:
        return {}
    held_keycodes = get_held_keycodes(display)  # Tapping the key of a held hotkey would release the hotkey.
    keys = sorted((key for key in _get_keymap(display).items() if key[0] not in held_keycodes), reverse=True)
    return {
        symbols[2 * group + is_shifted]: (keycode, is_shifted)
        for is_shifted in (True, False)
        for keycode, symbols in keys
    }


def _get_keyboard_state(display: Any) -> int:
    """Return the mask of active modifiers, with the active layout group in the higher bits."""
    return int(display.screen().root.query_pointer().mask)


@contextmanager
def _disable_caps_lock(display: Any, is_caps_lock_on: bool) -> Iterator[None]:
    keycode = display.keysym_to_keycode(XK.XK_Caps_Lock) if is_caps_lock_on else 0
    if keycode:
        _tap_key(display, keycode)
    try:
        yield
    finally:
        if keycode:
            _tap_key(display, keycode)


class _UseXkb(rq.ReplyRequest):  # type: ignore[misc]
    """The XkbUseExtension request, which python-xlib lacks. Without it the server does not report the active layout."""

    _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(0), rq.RequestLength(), rq.Card16("major"), rq.Card16("minor"))
    _reply = rq.Struct(rq.ReplyCode(), rq.Bool("supported"), rq.Card16("sequence_number"), rq.ReplyLength(), rq.Pad(24))
