"""Locate and remove the part of a text that the user quotes ("Tuesday") or describes ("the phone number")."""

import re

from assistant.language.en.lexicon import extract_stems
from assistant.language.en.references import find_position_index
from assistant.text.spelling import TextSpan, find_phrase, respell_text

PARTITIVE_NOTE_REFERENCE = re.compile(
    r"\b(?:from|off|in|(?<!rid )(?<!all )of) (?:my|the|that|this) (?:\S+ ){0,3}?note\b", re.I
)
PARTITIVE_NOTES_REFERENCE = re.compile(r"(?<!note )\b(?:from|out of) (?:my|the) notes\b", re.IGNORECASE)

_CLAUSE_SEPARATOR = re.compile(r"[,;.!?]\s+(?:(?:and|but|then)\s+)?|\s+(?:and|but)\s+", re.IGNORECASE)
_CLAUSE_NOUNS = "part|bit|line|sentence"
_QUOTATION_PREFIX = re.compile(r"^(?:the (?:words?|phrase|name|number) |the )", re.IGNORECASE)
_CLAUSE_BY_TOPIC = re.compile(rf"(?:the )?(?:{_CLAUSE_NOUNS}) (?:about|on|with|mentioning|that says) (.+)", re.I)
_CLAUSE_BY_POSITION = re.compile(rf"the \w+ (?:{_CLAUSE_NOUNS})", re.IGNORECASE)
_VALUE_PATTERNS = {
    r"(?:(?:tele)?phone|mobile) number": r"\+?\d[\d -]{5,}\d",
    r"number|code": r"\d(?:[\d -]*\d)?",
    r"e-?mail(?: address)?": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    r"link|url": r"(?:https?://|www\.)\S*[\w/]",
    r"day": r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
}


def find_parts(text: str, description: str) -> list[TextSpan]:
    """Return the spans of `text` that `description` refers to."""
    name = _QUOTATION_PREFIX.sub("", description)
    if match := _CLAUSE_BY_TOPIC.fullmatch(description):
        return find_clauses(text, match[1])
    if _CLAUSE_BY_POSITION.fullmatch(description) and (index := find_position_index(description.lower())) is not None:
        return split_clauses(text)[index:][:1]
    if spans := find_phrase(text, description) or find_phrase(text, name):
        return spans
    pattern = next((value for noun, value in _VALUE_PATTERNS.items() if re.fullmatch(noun, name, re.IGNORECASE)), None)
    return [TextSpan(*match.span()) for match in re.finditer(pattern, text, re.IGNORECASE)] if pattern else []


def find_clauses(text: str, topic: str) -> list[TextSpan]:
    """Return the clauses of `text` that contain every keyword of `topic`."""
    stems = extract_stems(respell_text(topic, text))
    return [span for span in split_clauses(text) if stems and stems <= extract_stems(text[span.start : span.end])]


def split_clauses(text: str) -> list[TextSpan]:
    boundaries = [0, *(offset for match in _CLAUSE_SEPARATOR.finditer(text) for offset in match.span())]
    boundaries.append(len(text.rstrip(".!? ")))
    return [TextSpan(start, end) for start, end in zip(boundaries[::2], boundaries[1::2], strict=True) if start < end]


def remove_span(text: str, span: TextSpan) -> str:
    """Return `text` without `span`, and without the separator that this would leave dangling."""
    prefix, suffix = text[: span.start], text[span.end :]
    left = next((match for match in _CLAUSE_SEPARATOR.finditer(prefix) if match.end() == len(prefix)), None)
    right = _CLAUSE_SEPARATOR.match(suffix)
    if left and (right or not suffix.strip(".!? ")):
        return prefix[: left.start()] + suffix
    if right and not prefix:
        return suffix[right.end() :]
    return (prefix + suffix.lstrip() if suffix.startswith(" ") else prefix.rstrip() + suffix).strip()
