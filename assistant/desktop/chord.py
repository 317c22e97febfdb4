"""Parses a key with modifiers and maps it to the key codes of each platform."""

import string
from dataclasses import dataclass
from typing import NamedTuple

from assistant.errors import HarkenError


class KeyCodes(NamedTuple):
    keysym: str
    windows: int
    mac: int | None


# The index of a character is its key code on a US keyboard.
_MAC_KEY_CODE_ORDER = "asdfhgzxcv§bqweryt123465=97-80]ou[ip\nlj'k;\\,/nm."
_MAC_FUNCTION_KEYS = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90)
KEYS = {
    **{
        character.upper(): KeyCodes(character, ord(character.upper()), _MAC_KEY_CODE_ORDER.index(character))
        for character in string.ascii_lowercase + string.digits
    },
    **{
        f"F{number}": KeyCodes(f"F{number}", 0x6F + number, dict(enumerate(_MAC_FUNCTION_KEYS, 1)).get(number))
        for number in range(1, 25)
    },
    "Space": KeyCodes("space", 0x20, 49),
    "Enter": KeyCodes("Return", 0x0D, 36),
    "Tab": KeyCodes("Tab", 0x09, 48),
    "Esc": KeyCodes("Escape", 0x1B, 53),
    "Backspace": KeyCodes("BackSpace", 0x08, 51),
    "Insert": KeyCodes("Insert", 0x2D, 114),
    "Delete": KeyCodes("Delete", 0x2E, 117),
    "Home": KeyCodes("Home", 0x24, 115),
    "End": KeyCodes("End", 0x23, 119),
    "PageUp": KeyCodes("Prior", 0x21, 116),
    "PageDown": KeyCodes("Next", 0x22, 121),
    "Left": KeyCodes("Left", 0x25, 123),
    "Up": KeyCodes("Up", 0x26, 126),
    "Right": KeyCodes("Right", 0x27, 124),
    "Down": KeyCodes("Down", 0x28, 125),
    "Pause": KeyCodes("Pause", 0x13, None),
    "Print": KeyCodes("Print", 0x2C, None),
    "ScrollLock": KeyCodes("Scroll_Lock", 0x91, None),
    "Menu": KeyCodes("Menu", 0x5D, None),
    "CapsLock": KeyCodes("Caps_Lock", 0x14, 57),
    "`": KeyCodes("grave", 0xC0, 50),
    "-": KeyCodes("minus", 0xBD, 27),
    "=": KeyCodes("equal", 0xBB, 24),
    "[": KeyCodes("bracketleft", 0xDB, 33),
    "]": KeyCodes("bracketright", 0xDD, 30),
    "\\": KeyCodes("backslash", 0xDC, 42),
    ";": KeyCodes("semicolon", 0xBA, 41),
    "'": KeyCodes("apostrophe", 0xDE, 39),
    ",": KeyCodes("comma", 0xBC, 43),
    ".": KeyCodes("period", 0xBE, 47),
    "/": KeyCodes("slash", 0xBF, 44),
}
MODIFIER_KEYS = {
    "Ctrl": KeyCodes("Control_L", 0x11, 59),
    "Alt": KeyCodes("Alt_L", 0x12, 58),
    "Shift": KeyCodes("Shift_L", 0x10, 56),
    "Super": KeyCodes("Super_L", 0x5B, 55),
}
MODIFIERS = tuple(MODIFIER_KEYS)
_CANONICAL_NAMES = {name.lower(): name for name in (*KEYS, *MODIFIERS)} | {
    "control": "Ctrl",
    "option": "Alt",
    **dict.fromkeys(("meta", "win", "windows", "cmd", "command"), "Super"),
    "spacebar": "Space",
    "return": "Enter",
    "escape": "Esc",
    "ins": "Insert",
    "del": "Delete",
    "pgup": "PageUp",
    "pgdown": "PageDown",
}
_STANDALONE_KEYS = {"Pause", "Print", "ScrollLock", "Menu", "Insert", *(f"F{number}" for number in range(1, 25))}


@dataclass(frozen=True)
class Chord:
    modifiers: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> Chord:
        """Parse `text` such as "Ctrl+Shift+T", "Enter" or "Super"."""
        *modifiers, name = [_CANONICAL_NAMES.get("".join(part.lower().split()), "") for part in text.split("+")]
        if not name or not set(modifiers) <= set(MODIFIERS):
            raise HarkenError(f"“{text}” isn't a key that I know. Write one like Ctrl+Alt+Space.")
        return cls(tuple(modifier for modifier in MODIFIERS if modifier in modifiers), name)

    @classmethod
    def parse_hotkey(cls, text: str) -> Chord:
        """Parse like `parse`, but reject a chord that cannot be reserved globally."""
        chord = cls.parse(text)
        if chord.name in MODIFIERS:
            raise HarkenError(f"“{text}” has only modifiers. Add a key to it, as in Ctrl+Alt+Space.")
        if set(chord.modifiers) <= {"Shift"} and chord.name not in _STANDALONE_KEYS:
            raise HarkenError(f"“{text}” is needed for typing. Add Ctrl, Alt or Super to it.")
        return chord

    @property
    def key(self) -> KeyCodes:
        return KEYS.get(self.name) or MODIFIER_KEYS[self.name]

    @property
    def modifier_keys(self) -> list[KeyCodes]:
        return [MODIFIER_KEYS[modifier] for modifier in self.modifiers]

    def get_modifier_mask(self, *bits: int) -> int:
        """Return the bit mask of the modifiers, given the platform's bit for each of `MODIFIERS` in `bits`."""
        return sum(bit for modifier, bit in zip(MODIFIERS, bits, strict=True) if modifier in self.modifiers)

    def __str__(self) -> str:
        return "+".join((*self.modifiers, self.name))
