"""Splits a streaming response into TTS chunks, so that playback can start before generation ends."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from assistant.language.en.phrase_breaks import BreakStrength, WordBoundary, classify_boundary
from assistant.language.en.tts_identifiers import MAX_CUE_CHARS
from assistant.language.en.tts_math import has_open_formula
from assistant.language.en.tts_normalizer import ensure_final_punctuation, normalize_for_tts
from assistant.text.reasoning import ReasoningFilter
from assistant.tts.markup import CODE_FENCE_PATTERN, strip_markup

_WORD = re.compile(r"(\S+)(\s*)")
_SHORT_SENTENCE_WORDS = 6  # A complete sentence up to this length is not split.
_LONG_SENTENCE_WORDS = 14  # From this length on, a comma ends a chunk.
_MAX_CHUNK_WORDS = 48
_MAX_WORD_CHARS = 200  # Above this length, chunking waits for whitespace.
_FORMULA_MARK = re.compile(r"[$\\]")
_NO_WHITESPACE = re.compile(r"\S*\Z")


@dataclass(frozen=True)
class TextChunk:
    """A span of a response in display form and in TTS form. `tts_text` may be empty."""

    display_text: str
    tts_text: str


class Chunker(Protocol):
    def feed_delta(self, delta: str) -> list[TextChunk]: ...

    def flush(self) -> list[TextChunk]: ...


class TextChunker:
    """Incremental chunker. The chunks' `display_text` values concatenate to the response without its reasoning blocks.

    The first chunk ends at the first pause, or after about `first_chunk_words` words, and the second may be three times
    as long. By then playback lags well behind generation, so later chunks are whole sentences, which sound better.
    """

    def __init__(self, first_chunk_words: int = 2) -> None:
        self._first_chunk_words = first_chunk_words
        self._reasoning_filter = ReasoningFilter()
        self._pending_text = ""
        self._preceding_text = ""  # The end of the released text, without markup.
        self._audible_chunk_count = 0  # Released chunks with non-empty `tts_text`.
        self._fence_search_offset = 0  # Length of the prefix of an open code block known to contain no closing fence.

    def feed_delta(self, delta: str) -> list[TextChunk]:
        self._pending_text += self._reasoning_filter.feed_delta(delta)
        # Rescanning a long word on every delta would take quadratic time.
        is_in_long_word = len(self._pending_text) > _MAX_WORD_CHARS and _NO_WHITESPACE.match(
            self._pending_text[-_MAX_WORD_CHARS:]
        )
        return [] if is_in_long_word and _NO_WHITESPACE.match(delta) else self._release_chunks(is_final=False)

    def flush(self) -> list[TextChunk]:
        self._pending_text += self._reasoning_filter.flush()
        chunks = self._release_chunks(is_final=True)
        self._audible_chunk_count = self._fence_search_offset = 0
        self._preceding_text = ""
        return chunks

    def _release_chunks(self, is_final: bool) -> list[TextChunk]:
        chunks, start = [], 0
        while start < len(self._pending_text) and (chunk_end := self._find_chunk_end(start, is_final)):
            end, default_punctuation = chunk_end
            display_text = self._pending_text[start:end]
            plain_text = strip_markup(display_text)
            tts_text = normalize_for_tts(plain_text, self._preceding_text)
            self._preceding_text = (self._preceding_text + plain_text)[-MAX_CUE_CHARS:]
            chunks.append(TextChunk(display_text, ensure_final_punctuation(tts_text, default_punctuation)))
            self._audible_chunk_count += bool(tts_text)
            start = end
        self._pending_text = self._pending_text[start:]
        return chunks

    def _find_chunk_end(self, start: int, is_final: bool) -> tuple[int, str] | None:
        """Return the end index of the chunk that begins at `start`, and the punctuation to append if it has none."""
        text = self._pending_text
        words = list(islice(_WORD.finditer(text, start), _MAX_CHUNK_WORDS + 1))
        fallback_end = (len(text), ".") if is_final else None
        if not words:
            return fallback_end
        fences = (fence for word in words if (fence := CODE_FENCE_PATTERN.search(text, word.start(), word.end(1))))
        if fence := next(fences, None):
            if fence.start() == words[0].start():
                return self._find_code_block_end(start, fence) or fallback_end
            words = [word for word in words if word.start() < fence.start()]
            fallback_end = (fence.start(), ".")
        breaks = [classify_boundary(boundary) for boundary in _build_boundaries(words)]
        if _FORMULA_MARK.search(text, start, words[-1].end()):
            breaks = [
                min(strength, BreakStrength.NEVER) if has_open_formula(text[start : word.end()]) else strength
                for word, strength in zip(words, breaks, strict=True)
            ]
        if fence:
            breaks[-1] = BreakStrength.NEVER
        word_count = self._select_word_count(breaks)
        if (
            word_count is None
            or breaks[word_count - 1] is BreakStrength.LIKELY_SENTENCE
            or (is_final and word_count == len(words))
        ):
            return fallback_end
        return words[word_count - 1].end(1), "." if breaks[word_count - 1] is BreakStrength.SENTENCE else ","

    def _select_word_count(self, breaks: list[BreakStrength]) -> int | None:
        """Return the number of words to release, given the break strength after each word."""
        is_early_chunk = self._audible_chunk_count < 2
        target_word_count = (
            self._first_chunk_words * (2 * self._audible_chunk_count + 1) if is_early_chunk else _MAX_CHUNK_WORDS - 8
        )
        for word_count, strength in enumerate(
            breaks[: _SHORT_SENTENCE_WORDS if is_early_chunk else _LONG_SENTENCE_WORDS * 2], 1
        ):
            if strength >= BreakStrength.LIKELY_SENTENCE or (
                strength is BreakStrength.PAUSE and self._audible_chunk_count == 0
            ):
                return word_count
        min_word_counts = {
            BreakStrength.SENTENCE: 1,
            BreakStrength.LIKELY_SENTENCE: 1,
            BreakStrength.PAUSE: (1, 3, _LONG_SENTENCE_WORDS)[min(self._audible_chunk_count, 2)],
            BreakStrength.PHRASE: max(1, target_word_count - 1),
            BreakStrength.WORD: target_word_count if self._audible_chunk_count == 0 else target_word_count + 3,
            BreakStrength.AWKWARD: target_word_count + (3 if self._audible_chunk_count == 0 else 6),
            BreakStrength.NEVER: _MAX_CHUNK_WORDS,
        }
        return next(
            (
                word_count
                for word_count, strength in enumerate(breaks, 1)
                if word_count >= min_word_counts.get(strength, len(breaks) + 1)
            ),
            None,
        )

    def _find_code_block_end(self, start: int, fence: re.Match[str]) -> tuple[int, str] | None:
        closing_index = self._pending_text.find(fence[0], max(fence.end(), start + self._fence_search_offset))
        self._fence_search_offset = 0 if closing_index >= 0 else max(0, len(self._pending_text) - start - len(fence[0]))
        return (closing_index + len(fence[0]), "") if closing_index >= 0 else None


def split_into_chunks(text: str, chunker: Chunker | None = None) -> list[TextChunk]:
    """Return the chunks of the complete response `text`."""
    chunker = chunker or TextChunker()
    return chunker.feed_delta(text) + chunker.flush()


def _build_boundaries(words: list[re.Match[str]]) -> list[WordBoundary]:
    texts = [*(word[1] for word in words), ""]
    boundaries, in_link = [], False
    for index, word in enumerate(words):
        opening_index, closing_index = (max(map(word[1].rfind, brackets)) for brackets in ("[<", "]>"))
        in_link = (opening_index > closing_index and word[1][opening_index + 1 :][:1].isalpha()) or (
            in_link and closing_index < 0
        )
        boundaries.append(
            WordBoundary(tuple(texts[max(0, index - 2) : index]), word[1], word[2], texts[index + 1], in_link)
        )
    return boundaries
