"""Spoken names of keys, chords and keyboard actions."""

import re
from collections.abc import Sequence

from assistant.language.en.lexicon import make_word_set
from assistant.language.en.numbers import NUMBER

_MODIFIERS = {
    **dict.fromkeys(("control", "ctrl", "ctl"), "Ctrl"),
    **dict.fromkeys(("alt", "option"), "Alt"),
    "shift": "Shift",
    **dict.fromkeys(("super", "meta", "win", "windows", "command", "cmd"), "Super"),
}
_SPOKEN_NAMES_BY_KEY = {
    "Enter": "enter, return",
    "Esc": "escape, esc",
    "Tab": "tab",
    "Space": "space, spacebar, space bar",
    "Backspace": "backspace, back space",
    "Delete": "delete, del",
    "Insert": "insert",
    "Home": "home",
    "End": "end",
    "PageUp": "page up, pageup",
    "PageDown": "page down, pagedown",
    **{name.title(): f"{name}, {name} arrow, arrow {name}" for name in ("left", "right", "up", "down")},
    "CapsLock": "caps lock, capslock",
    "ScrollLock": "scroll lock",
    "Menu": "menu",
    "`": "`, backtick, back tick, grave",
    "-": "-, minus, dash, hyphen",
    "=": "=, equals, equal",
    "Shift+=": "+, plus",
    "[": "[, left bracket, open bracket",
    "]": "], right bracket, close bracket",
    "\\": "\\, backslash, back slash",
    ";": "semicolon",
    "'": "apostrophe",
    ",": "comma",
    ".": "period, full stop, dot",
    "/": "/, slash, forward slash",
}
_KEYS = {tuple(name.split()): key for key, names in _SPOKEN_NAMES_BY_KEY.items() for name in names.split(", ")}
# How a recogniser spells a letter or digit. These are ordinary words, so they count only after a modifier.
_HOMOPHONES = {
    "be": "B",
    "bee": "B",
    "see": "C",
    "sea": "C",
    "oh": "O",
    "pee": "P",
    "queue": "Q",
    "cue": "Q",
    "are": "R",
    "tea": "T",
    "tee": "T",
    "you": "U",
    "vee": "V",
    "ex": "X",
    "why": "Y",
    "zed": "Z",
    "zee": "Z",
}
_CONNECTORS = make_word_set("+ - plus and with press hit tap")
_KEY_NOUNS = make_word_set("key keys button")
_KEY_DETERMINERS = make_word_set("the letter number")
_WORD = re.compile(r"f(?=\d)|[^\W_]+|[-+=/\\\[\]`]")
_MAX_CHORD_COUNT = 8
_MAX_FUNCTION_KEY = 24
_MULTIPLIERS = {"once": 1, "twice": 2, "thrice": 3}

# By `KeyAction` value. The first pattern that occurs in the request wins.
ACTION_PATTERNS = {
    "reopen_tab": r"(?:re-?open|restore|bring back|get back|unclose|undo clos\w+)\b.*\btab|tab\b.*\b(?:i|just) closed"
    r"|(?:bring|get) (?:\w+ ){1,2}tab back|closed tab",
    "close_tab": r"(?:close|shut|kill|rid of|exit|dismiss|ditch|remove|lose|drop)\b.*\btab"
    r"|tab\b.*\b(?:close|shut|rid of)",
    "new_tab": r"(?:new|another|fresh|blank|empty) (?:\w+ )?tab|open (?:up )?a tab",
    "previous_tab": r"(?:previous|prior|last|back|backwards|left)\b.*\btab|tab\b.*\b(?:left|before|back|i was)",
    "next_tab": r"(?:next|following|forward|right|over|along|ahead|(?:move|go) on|switch|change|cycle)\b.*\btabs?"
    r"|tab\b.*\b(?:right|after|over|along|forward)",
    "new_window": r"(?:new|another) (?:\w+ )?window",
    "address_bar": r"(?:address|url|location) bar",
    "bookmark": r"bookmarks?",
    "paste_plain": r"paste\b.*\b(?:plain|formatting|unformatted)",
    "paste": r"paste",
    "select_all": r"(?:select|highlight) (?:it )?(?:all|everything|the (?:whole|entire))",
    "save_as": r"save (?:\w+ ){0,3}(?:as|under)",
    "copy": r"copy|put\b.*\bclipboard",
    "cut": r"cut",
    "redo": r"redo",
    "undo": r"undo",
    "save": r"save",
    "print": r"print",
    "find": r"find|search",
    "bold": r"bold",
    "italic": r"italics?|italici[sz]e",
    "underline": r"underlined?",
    "reload": r"reload|refresh",
    "reset_zoom": r"(?:reset|normal|default|actual)\b.*\b(?:zoom|size)|zoom\b.*\b(?:normal|default)",
    "zoom_in": r"zoom (?:\w+ )?in|bigger|larger|increase",
    "zoom_out": r"zoom (?:\w+ )?out|smaller|decrease|reduce",
    "full_screen": r"full[ -]?screen",
    "go_to_top": r"top|beginning|start|all the way up",
    "go_to_bottom": r"bottom|end|all the way down",
    "page_up": r"(?:scroll|page)\b.*\bup|up (?:a|one) page|previous slide|back (?:a|one) slide",
    "page_down": r"(?:scroll|page)\b.*\bdown|down (?:a|one) page|next (?:page|slide)|keep scrolling",
    "back": r"back|previous page",
    "forward": r"forward",
}
KEY_REQUEST = re.compile(r"\b(?:keys?|shortcut|keyboard)\b", re.IGNORECASE)


def parse_chords(text: str) -> list[str] | None:
    """Return the chords that all of `text` names: ["Ctrl+A", "Delete"] for "control A and then delete"."""
    words = [word for word in _WORD.findall(text.lower()) if word not in _KEY_NOUNS | _KEY_DETERMINERS]
    chords: list[str] = []
    while words and len(chords) < _MAX_CHORD_COUNT:
        while chords and len(words) > 1 and words[0] in ("and", "then"):
            del words[0]
        if (chord := _pop_chord(words)) is None:
            return None
        chords.append(chord)
    return chords if chords and not words else None


def find_trailing_chord(text: str) -> str | None:
    """Return the chord with modifiers that ends `text`: "Ctrl+Z" for "do a control Z"."""
    for match in _WORD.finditer(text.lower()):
        if match[0] in _MODIFIERS and (chords := parse_chords(text[match.start() :])) and len(chords) == 1:
            return chords[0]
    return None


def parse_repeat_count(text: str) -> int | None:
    """Parse "twice" or "three times"."""
    number_text, _, last_word = text.lower().rpartition(" ")
    if last_word in ("time", "times") and (number := NUMBER.parse(number_text)) and number == int(number):
        return int(number)
    return _MULTIPLIERS.get(text.lower())


def _pop_chord(words: list[str]) -> str | None:
    """Remove one chord from the start of `words`, and return it."""
    names = []
    while words and words[0] in _MODIFIERS:
        names.append(_MODIFIERS[words.pop(0)])
        while len(words) > 1 and words[0] in _CONNECTORS:
            del words[0]
    if not words:
        return "+".join(names)
    for length in range(min(len(words), 2), 0, -1):
        if key := _parse_key(words[:length]) or (names and length == 1 and _HOMOPHONES.get(words[0])):
            del words[:length]
            return "+".join([*names, key])
    return None


def _parse_key(words: Sequence[str]) -> str | None:
    match words:
        case _ if tuple(words) in _KEYS:
            return _KEYS[tuple(words)]
        case ["f", word] if (number := NUMBER.parse(word)) in range(1, _MAX_FUNCTION_KEY + 1):
            return f"F{number:g}"
        case [word] if len(word) == 1 and word.isascii():
            return word.upper()
        case [word] if (number := NUMBER.parse(word)) in range(10):
            return f"{number:g}"
    return None
