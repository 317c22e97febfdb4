"""Match text regardless of case, accents, hyphens and spacing: "José" is "jose", and "Wi-Fi" is "wifi"."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_MAX_COMPOUND_WORDS = 3  # "mother-in-law"
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f]|(?<=\d)[.:/](?=\d))+")  # "1.5" is one word, and is not "15".
_COMBINING_MARK = re.compile(r"[\u0300-\u036f]")
# Letters that have no Unicode decomposition.
_BASE_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"})


class TextSpan(NamedTuple):
    """The half-open character range `[start, end)`."""

    start: int
    end: int


def fold_letters(text: str) -> str:
    """Return `text` case-folded and without diacritics."""
    if text.isascii():
        return text.lower()
    return remove_diacritics(text.casefold()).translate(_BASE_LETTERS)


def remove_diacritics(text: str) -> str:
    return _COMBINING_MARK.sub("", unicodedata.normalize("NFKD", text))


def make_spelling_key(text: str) -> str:
    """Return the folded words of `text` without separators, which all of its spellings share."""
    return "".join(_WORD.findall(fold_letters(text)))


def find_phrase(text: str, phrase: str) -> list[TextSpan]:
    """Return the non-overlapping runs of whole words in `text` that are a spelling of `phrase`."""
    key = make_spelling_key(phrase)
    spans: list[TextSpan] = []
    for span, run_key in _iter_word_runs(text, max_words=len(_WORD.findall(phrase)) + _MAX_COMPOUND_WORDS):
        if run_key == key and (not spans or span.start >= spans[-1].end):
            spans.append(span)
    return spans


def respell_text(text: str, reference: str) -> str:
    """Return `text` with each word or compound that `reference` also contains spelled as `reference` spells it."""
    spellings = _index_spellings(reference)
    runs = sorted(_iter_word_runs(text, _MAX_COMPOUND_WORDS), key=lambda run: (run[0].start, -run[0].end))
    parts, position = [], 0
    for span, key in runs:
        if span.start >= position and key in spellings:
            parts += [text[position : span.start], spellings[key]]
            position = span.end
    return "".join(parts) + text[position:]


@lru_cache(maxsize=4096)
def _index_spellings(text: str) -> dict[str, str]:
    return {key: text[span.start : span.end] for span, key in _iter_word_runs(text, _MAX_COMPOUND_WORDS)}


@lru_cache(maxsize=16)
def _split_words(text: str) -> list[tuple[TextSpan, str]]:
    return [(TextSpan(*match.span()), fold_letters(match[0])) for match in _WORD.finditer(text)]


def _iter_word_runs(text: str, max_words: int) -> Iterator[tuple[TextSpan, str]]:
    """Yield the span and spelling key of each run of 1 to `max_words` consecutive words."""
    words = _split_words(text)
    for index, (first_span, _) in enumerate(words):
        key = ""
        for span, word in words[index : index + max_words]:
            key += word
            yield TextSpan(first_span.start, span.end), key
