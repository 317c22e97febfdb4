"""The unit of retrieval."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class PassageKind(StrEnum):
    PROSE = "prose"  # One sentence per line.
    LIST = "list"  # One item per line.
    RECORD = "record"  # A table row, with one "Column: value" per line.


@dataclass(frozen=True)
class Passage:
    path: Path
    headings: tuple[str, ...]  # Outermost first. A list's introductory line and a table's caption are the last.
    kind: PassageKind
    lines: tuple[str, ...]

    @property
    def title(self) -> str:
        """The file name and the headings."""
        return ". ".join([format_spoken_name(self.path), *self.headings])

    @property
    def record_name(self) -> str:
        """The value in a table row's first column; empty for any other kind."""
        return self.lines[0].rpartition(": ")[2] if self.kind is PassageKind.RECORD else ""

    @property
    def text(self) -> str:
        if self.kind is PassageKind.RECORD:
            return terminate_sentence(", ".join(self.lines))
        return " ".join(map(terminate_sentence, self.lines))


def terminate_sentence(text: str) -> str:
    return text if text.rstrip("\"'”’)").endswith((".", "!", "?", ":", ";", ",")) else f"{text}."


def format_spoken_name(path: Path) -> str:
    return " ".join(re.findall(r"[^\W_]+(?:'\w+)?", path.stem)) or "a file with no name"
