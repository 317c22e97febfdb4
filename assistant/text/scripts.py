"""Differences between writing systems."""

import re
import unicodedata
from collections.abc import Iterable

SENTENCE_TERMINATORS = ".!?…。！？؟।"
CLAUSE_TERMINATORS = ",;:，、；：،"
CLOSING_MARKS = "\"'”’»)」』"
_UNSPACED_CHARACTER = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")  # Chinese and Japanese.


def join_phrases(phrases: Iterable[str]) -> str:
    """Join `phrases` with spaces, except after a script that does not use them."""
    return "".join(phrase if _UNSPACED_CHARACTER.match(phrase[-1:]) else f"{phrase} " for phrase in phrases).strip()


def compute_display_width(text: str) -> int:
    """Return the number of columns of `text`, of which an East Asian character takes two."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in ("W", "F")) for character in text)
