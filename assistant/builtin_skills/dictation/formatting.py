"""Appends words and punctuation marks to text, with the right spaces and capitals."""

import re
from unicodedata import east_asian_width

from assistant.language.en.dictation_cues import BULLET
from assistant.text.sentences import capitalize_first

_SENTENCE_END = re.compile(r"(?:(?<!\.\.)[.!?][\")]?|\n|^- ) *\Z", re.MULTILINE)
_ATTACHING_END = re.compile(r"(?:^|[\n (/@_\\-]|(?:^|[\s(])\")\Z")  # The next word follows without a space.
_CLOCK_TIME = re.compile(r"\d: \d\d\b")
_SUFFIX_CHARS = 8  # The patterns above need no more of the text.


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-_SUFFIX_CHARS:]) is not None


def capitalize_first_word(text: str) -> str:
    """Capitalize the first word unless it is in mixed case, such as "iPhone"."""
    return capitalize_first(text) if text and text.split(" ", 1)[0].islower() else text


def get_separator(text: str, words: str) -> str:
    is_attached = (
        _ATTACHING_END.search(text[-_SUFFIX_CHARS:])
        or east_asian_width(text[-1]) in ("W", "F")
        or _CLOCK_TIME.match(f"{text[-2:]} {words}")
    )
    return "" if is_attached or not words else " "


def append_words(text: str, words: str) -> str:
    return text + get_separator(text, words) + (capitalize_first_word(words) if ends_sentence(text) else words)


def append_mark(text: str, mark: str) -> str:
    """Append `mark`, a value of `MARKS_BY_NAME`. Its trailing space is left to `append_words`."""
    is_line_start = not text or text.endswith("\n")
    if mark == BULLET:
        return text + (mark.lstrip("\n") if is_line_start else mark)
    return text + (mark.strip(" ") if is_line_start or text.endswith(" ") else mark.rstrip(" "))
