"""The format-independent structure of a document."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_HEADING_CHARS = 80


@dataclass(frozen=True)
class Heading:
    text: str
    level: int  # 0 is the document's title. A heading ends the sections of its own and of higher levels.


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class ListItem:
    text: str


@dataclass(frozen=True)
class Table:
    """A grid of cell texts, which may include titles, blank rows and several header rows."""

    rows: Sequence[Sequence[str]]


type Block = Heading | Paragraph | ListItem | Table


def is_heading_like(text: str) -> bool:
    """Return whether `text` is short and is neither a sentence nor a "label: value" pair."""
    return len(text) <= MAX_HEADING_CHARS and not text.endswith((".", "!", ",", ";")) and ". " not in text[4:]
