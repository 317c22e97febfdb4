"""English references to windows, screen regions and workspaces."""

import re

from assistant.language.en.numbers import NUMBER, ORDINAL

_WINDOW_NOUN = r"(?:window|one|app|application|program|thing)"
CURRENT_WINDOW = re.compile(
    rf"it|this|that|(?:(?:this|that|the|my) )?(?:(?:current|active|focused|front|top|open) )?{_WINDOW_NOUN}"
    r"|(?:this|current|active) window .*",
    re.IGNORECASE,
)
CURRENT_APP = re.compile(rf"this(?: {_WINDOW_NOUN})?|(?:the )?(?:current|active|focused) {_WINDOW_NOUN}", re.IGNORECASE)
WINDOW_NOUN = re.compile(r"\bwindows?\b", re.IGNORECASE)
# In "the window that's in front" and "I'm done with this window, close it", the pronoun means no earlier window.
BACK_REFERENCE = re.compile(r"^(?!.*\b(?:this|the) window).*\b(?:it|that)\b", re.IGNORECASE)
ALL_WINDOWS = re.compile(r"\b(?:all|every|everything|desktop)\b", re.IGNORECASE)
OTHER_WINDOW = re.compile(
    r"\b(?:(?:previous|last|other|next|another|different) (?:window|app)|(?:switch|change|cycle) (?:window|app)s?"
    r"|window I was)\b",
    re.IGNORECASE,
)
RELATIVE_NAME = re.compile(r"(?:(?:the|my) )?(?:previous|last|other|next)(?: window| app)?", re.IGNORECASE)
OTHER_MONITOR = re.compile(
    r"\b(?:(?:other|second|next|external|main|primary) (?:screen|display)|monitor)\b", re.IGNORECASE
)

# By `TileSide`. The first pattern that occurs in the request wins.
SIDE_PATTERNS = {
    "top_left": r"(?:top|upper)[ -]left",
    "top_right": r"(?:top|upper)[ -]right",
    "bottom_left": r"(?:bottom|lower)[ -]left",
    "bottom_right": r"(?:bottom|lower)[ -]right",
    "left": "left",
    "right": r"right(?! now| away)",
    "top": "top|upper",
    "bottom": "bottom|lower",
}
_RELATIVE_WORKSPACES = {
    "next": "next",
    "following": "next",
    "right": "next",
    "previous": "previous",
    "left": "previous",
}
_WORKSPACE_NOUN = re.compile(r"\b(?:the|my|virtual|work ?space|desktop|number)\b")


def parse_workspace(text: str) -> int | str | None:
    """Return the workspace number in `text`, or "next" or "previous"."""
    value_text = _WORKSPACE_NOUN.sub("", text.lower()).strip()
    if value_text in _RELATIVE_WORKSPACES:
        return _RELATIVE_WORKSPACES[value_text]
    number = NUMBER.parse(value_text) or ORDINAL.parse(value_text)
    return int(number) if number and number > 0 and number == int(number) else None
