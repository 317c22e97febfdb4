"""Sentence segmentation for complete and streaming text."""

import itertools
import re
from collections.abc import Iterable, Iterator

_ABBREVIATIONS = ["Mr", "Mrs", "Ms", "Dr", "St", "Mt", "Jr", "Sr", "Prof", "vs", "approx", "[A-Za-z]"]
# Excludes periods after abbreviations and list numbers.
_NON_TERMINAL_LOOKBEHIND = "".join(rf"(?<!\b{abbreviation})" for abbreviation in _ABBREVIATIONS) + r"(?<!^\d)"
# The match excludes the following whitespace, so that a reply can be truncated at `match.end()`.
SENTENCE_END = re.compile(rf"(?:\.(?<={_NON_TERMINAL_LOOKBEHIND}\.)|[!?])[\"'”’)*]*(?=\s)|[。！？؟।]", re.MULTILINE)


def split_sentences(text: str) -> list[str]:
    boundaries = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
    return [sentence for start, end in itertools.pairwise(boundaries) if (sentence := text[start:end].strip())]


def stream_sentences(deltas: Iterable[str]) -> Iterator[str]:
    """Yield each sentence as soon as it is complete, including its leading whitespace."""
    buffer = ""
    for delta in deltas:
        buffer += delta
        while match := SENTENCE_END.search(buffer):
            yield buffer[: match.end()]
            buffer = buffer[match.end() :]
    if buffer.strip():
        yield buffer


def capitalize_first(text: str) -> str:
    """Uppercase the first character. Unlike `str.capitalize`, leave the others as they are."""
    return text[:1].upper() + text[1:]
