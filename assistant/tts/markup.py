"""Removes content that is not spoken: Markdown, code, links, emoji and LLM reasoning blocks."""

import html
import re
import unicodedata

from assistant.language.en.tts_math import verbalize_latex
from assistant.text.reasoning import ReasoningFilter

CODE_FENCE_PATTERN = re.compile(r"`{3,}|~{3,}")
URL_PATTERN = re.compile(r"""\b(?:(?:https?|ftp|file)://|www\.)[^\s<>]*[^\s<>.,;:!?'")\]*_]""", re.IGNORECASE)

_REWRITE_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in {
        r"(?s)(`{3,}|~{3,}).*?(?:\1|\Z)": "\n",
        r"!?\[([^\[\]\n]*)\]\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"\n]*\")?\)": r"\1",  # Keep the link label.
        rf"(?i)<?{URL_PATTERN.pattern}>?": "a link",
        r"<\|[^<>|\n]*\|>|</?[A-Za-z][\w-]*(?: [\w-]+=[^<>\n]*)? ?/?>": " ",
        r"\[\^?\d{1,3}\](?!\])": "",  # Footnote references.
        r"^[-*_=|: \t]{3,}$": "",  # Horizontal rules and table header separators.
        r"^[ \t]*(?:(?:#{1,6}|>+|[-*+•◦▪]|\[[ xX]\])[ \t]+)+": "",
        r"^[ \t]*\||\|[ \t]*$": "",
        r" ?\| ?": ", ",
        r"(?<=[\d)]) ?\*\* ?(?=\d)": "^",
        r"(?<=[\d)])(?: \* |\*)(?=[\d(])": " × ",
        r"[*`]|~~": "",
        r"(?<!\S)[:;]-?[()DP](?![\w(])|<3\b": "",
        # Piper interprets text in double brackets as phonemes.
        r"[_\[\]{}\\]": " ",
    }.items()
]
_UNSPOKEN_CATEGORIES = ("So", "Sk", "Me", "Cf", "Co", "Cs", "Cn", "Cc")
_PRESERVED_CHARACTERS = frozenset("°℃℉^№\n\t")


def strip_markup(text: str) -> str:
    """Return only the words and punctuation of `text`, preserving line breaks."""
    reasoning_filter = ReasoningFilter()
    text = verbalize_latex(html.unescape(reasoning_filter.feed_delta(text) + reasoning_filter.flush()))
    for pattern, replacement in _REWRITE_RULES:
        text = pattern.sub(replacement, text)
    return "".join(" " if _is_unspoken_character(character) else character for character in text.replace("\xad", ""))


def _is_unspoken_character(character: str) -> bool:
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    return is_variation_selector or (
        unicodedata.category(character) in _UNSPOKEN_CATEGORIES and character not in _PRESERVED_CHARACTERS
    )
