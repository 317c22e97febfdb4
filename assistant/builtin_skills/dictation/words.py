"""The words of a transcript, with their offsets and the punctuation between them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WORD = re.compile(r"\w+(?:['’.:/@&]\w+|(?<=\d),\d+|[\u0300-\u036f]\w*)*")
_MAX_PATTERN_WORDS = 8


class Word(NamedTuple):
    text: str
    start: int
    end: int
    separator: str  # The characters between this word and the next one, or the end of the text.

    @property
    def key(self) -> str:
        return self.text.lower().replace("’", "'")

    @property
    def separator_class(self) -> str:
        if self.separator == "-":
            return "hyphen"
        if self.ends_sentence:
            return "question" if "?" in self.separator else "period"
        return "comma" if self.separator.strip() else "none"

    @property
    def ends_sentence(self) -> bool:
        return any(mark in self.separator.replace("...", "") for mark in ".?!\n")


class WordSpan(NamedTuple):
    """The half-open range `[start, end)` of word indices."""

    start: int
    end: int


def find_words(text: str) -> list[Word]:
    matches = list(_WORD.finditer(text))
    next_starts = [*(match.start() for match in matches[1:]), len(text)]
    return [
        Word(match[0], match.start(), match.end(), text[match.end() : next_start])
        for match, next_start in zip(matches, next_starts, strict=False)
    ]


def find_sentence_end(words: Sequence[Word], start: int) -> int:
    """Return the index after the last word of the sentence that contains `words[start]`."""
    return next((index + 1 for index in range(start, len(words)) if words[index].ends_sentence), len(words))


def join_keys(words: Sequence[Word]) -> str:
    return "".join(f"{word.key} " for word in words)


def find_spans(words: Sequence[Word], *patterns: re.Pattern[str]) -> Iterator[WordSpan]:
    """Yield the non-overlapping spans whose `join_keys` matches one of `patterns`, from left to right."""
    index = 0
    while index < len(words):
        keys = join_keys(words[index : index + _MAX_PATTERN_WORDS])
        length = next((match[0].count(" ") for pattern in patterns if (match := pattern.match(keys))), 0)
        if length:
            yield WordSpan(index, index + length)
        index += length or 1
