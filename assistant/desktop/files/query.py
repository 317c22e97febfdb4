"""Parses a file description such as "the budget spreadsheet from last week" into a query."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from assistant.text.names import tokenize_name

DIRECTORY_SUFFIX = "/"  # The pseudo-suffix of directories.

_FILE_TYPES = {
    "folder directory": DIRECTORY_SUFFIX,
    "document doc": "doc docx odt rtf pages pdf txt md",
    "word": "doc docx odt rtf",
    "spreadsheet sheet excel workbook": "xls xlsx ods csv numbers",
    "presentation slide deck powerpoint slideshow": "ppt pptx odp key",
    "photo picture image pic": "jpg jpeg png gif webp heic svg tiff",
    "video movie film clip": "mp4 mkv mov avi webm",
    "song music audio recording": "mp3 flac ogg opus wav m4a",
    "text": "txt md",
    "markdown": "md",
    "archive zip": "zip tar gz xz 7z rar",
    "book ebook": "epub mobi pdf",
}
_SUFFIXES_BY_WORD = {
    word: frozenset(suffixes.split()) for words, suffixes in _FILE_TYPES.items() for word in words.split()
}
_SYNONYMS = {"downloaded": "download", "cv": "resume", "resume": "cv", "photo": "picture", "movie": "video"}
_STOP_WORDS = frozenset(
    """
    a about all an and any at called created dot edited file for from had have i in inside is it made me modified my
    named of on one opened our please put saved that the thing this those titled to took up was we were which with
    worked working wrote
    """.split()  # noqa: SIM905
)
_RECENCY_WORDS = frozenset({"last", "latest", "newest", "recent", "recently", "most", "just", "earlier"})
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_PERIOD_PATTERN = re.compile(
    r"\b(?:(?P<today>today|this (?:morning|afternoon|evening))|(?P<yesterday>yesterday|last night)"
    r"|(?P<which>this|last) (?P<unit>week|month|year)|(?P<days>\d{1,3}) days? ago"
    rf"|(?:on|from|last) (?P<weekday>{'|'.join(_WEEKDAYS)}))s?\b"
)


@dataclass(frozen=True)
class QueryTerm:
    """One query word. A file matches it by name, by file type or by the name of an ancestor directory."""

    spellings: tuple[str, ...]
    suffixes: frozenset[str]


@dataclass(frozen=True)
class FileQuery:
    terms: tuple[QueryTerm, ...]
    period: tuple[datetime, datetime] | None
    prefers_newest: bool


def stem_word(word: str) -> str:
    """Strip plural endings and leading zeros, so that "invoices" matches "invoice" and "07" matches "7"."""
    if word.isdigit():
        return word.lstrip("0") or "0"
    if len(word) > 4 and word.endswith(("xes", "ches", "shes", "sses")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def parse_query(description: str, now: datetime) -> FileQuery:
    from text_to_num import alpha2digit

    text = " ".join(tokenize_name(re.sub(r"(?<=[A-Z])s\b", "", description)))  # Do not split "PDFs" as camel case.
    text = alpha2digit(re.sub(r"\b(last|latest|newest|recent|the) one\b", r"\1", text), "en", threshold=0)
    match = _PERIOD_PATTERN.search(text)
    words = tokenize_name(_PERIOD_PATTERN.sub("", text))
    stems = dict.fromkeys(
        stem_word(word) for word in words if not {word, stem_word(word)} & (_STOP_WORDS | _RECENCY_WORDS)
    )
    terms = tuple(
        QueryTerm((word, _SYNONYMS.get(word, word)), _SUFFIXES_BY_WORD.get(word, frozenset({word}))) for word in stems
    )
    return FileQuery(
        terms, _resolve_period(match, now) if match else None, prefers_newest=not _RECENCY_WORDS.isdisjoint(words)
    )


def _resolve_period(match: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit := match["unit"]:
        start = _get_period_start(unit, today)
        if match["which"] == "this":
            return start, today + timedelta(days=1)
        return _get_period_start(unit, start - timedelta(days=1)), start
    if match["weekday"]:
        days_ago = (today.weekday() - _WEEKDAYS.index(match["weekday"])) % 7 or 7
    else:
        days_ago = int(match["days"] or bool(match["yesterday"]))
    day = today - timedelta(days=days_ago)
    return day, day + timedelta(days=1)


def _get_period_start(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if unit == "month" else day.replace(month=1, day=1)
