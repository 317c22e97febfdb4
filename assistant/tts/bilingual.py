"""Splits a response into sentences for two voices: the English one, and that of the user's language."""

import re

from assistant.language.multilingual.detection import predict_foreign_probability
from assistant.text.reasoning import ReasoningFilter
from assistant.text.sentences import SENTENCE_END
from assistant.tts.base import ForeignText
from assistant.tts.chunker import TextChunk, split_into_chunks
from assistant.tts.markup import CODE_FENCE_PATTERN, strip_markup

# In many languages, a period after a small number marks an ordinal: "am 3. Oktober".
_CHUNK_END = re.compile(rf"(?<!\b\d)(?<!\b\d\d)(?:{SENTENCE_END.pattern})|[!?](?=\s)|\n", re.MULTILINE)
_MIN_SWITCH_PROBABILITY = 0.85  # A sentence that is too short to tell keeps the language of the one before it.


class BilingualChunker:
    """Like `TextChunker`, but it waits for whole sentences, because their language decides how they are normalized.

    `is_foreign` is the language to assume at the start.
    """

    def __init__(self, language: str, is_foreign: bool) -> None:
        self._language = language
        self._is_foreign = is_foreign
        self._reasoning_filter = ReasoningFilter()
        self._pending_text = ""

    def feed_delta(self, delta: str) -> list[TextChunk]:
        self._pending_text += self._reasoning_filter.feed_delta(delta)
        chunks, start = [], 0
        for match in _CHUNK_END.finditer(self._pending_text):
            sentence = self._pending_text[start : match.end()]
            is_in_code_block = len(CODE_FENCE_PATTERN.findall(sentence)) % 2
            if sentence.strip() and not is_in_code_block:
                chunks += self._split_sentence(sentence)
                start = match.end()
        self._pending_text = self._pending_text[start:]
        return chunks

    def flush(self) -> list[TextChunk]:
        text, self._pending_text = self._pending_text + self._reasoning_filter.flush(), ""
        return self._split_sentence(text) if text else []

    def _split_sentence(self, sentence: str) -> list[TextChunk]:
        plain_text = " ".join(strip_markup(sentence).split())
        probability = predict_foreign_probability(plain_text, self._language)
        if max(probability, 1 - probability) >= _MIN_SWITCH_PROBABILITY:
            self._is_foreign = probability > 0.5
        if not (self._is_foreign and any(map(str.isalnum, plain_text))):
            return split_into_chunks(sentence)
        return [TextChunk(sentence, ForeignText(plain_text))]  # The voice's own phonemizer reads its numbers.
