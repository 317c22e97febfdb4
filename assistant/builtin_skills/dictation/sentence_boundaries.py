"""Decides whether a phrase continues the sentence before it. ASR writes every phrase as a sentence of its own."""

from collections.abc import Sequence
from functools import cache

from assistant.builtin_skills.dictation.span_classifier import SpanClassifier, build_feature_vector
from assistant.builtin_skills.dictation.words import Word, WordSpan, find_words
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en.resources import DATA_DIRECTORY

WEIGHTS_PATH = DATA_DIRECTORY / "dictation_boundaries.npz"
LOWERCASE_WORDS_PATH = DATA_DIRECTORY / "dictation_lowercase_words.txt"
MIN_CONTINUATION_PROBABILITY = 0.97  # Most pauses do end a sentence.
_CONTEXT_CHARS = 200


def is_continuation(encoder: Encoder, preceding_text: str, phrase: str) -> bool:
    left_words, right_words = find_words(preceding_text[-_CONTEXT_CHARS:]), find_words(phrase)
    if not (left_words and right_words):
        return False
    features = extract_features(encoder, [*left_words, *right_words], len(left_words))
    return _load_classifier().predict_probability(features) >= MIN_CONTINUATION_PROBABILITY


def extract_features(encoder: Encoder, words: Sequence[Word], index: int) -> FloatArray:
    """Return the features of the boundary before `words[index]`."""
    features = [f"left word {words[index - 1].key}", f"right word {words[index].key}"]
    return build_feature_vector(encoder, words, WordSpan(index - 1, index), features)


def remove_sentence_capital(text: str) -> str:
    """Return `text` with its first word in lower case, unless that word may be a name."""
    words = find_words(text)
    if words and words[0].start == 0 and words[0].key in _load_lowercase_words() and not words[0].text[1:].isupper():
        return text[0].lower() + text[1:]
    return text


@cache
def _load_classifier() -> SpanClassifier:
    return SpanClassifier.load(WEIGHTS_PATH)


@cache
def _load_lowercase_words() -> frozenset[str]:
    return frozenset(LOWERCASE_WORDS_PATH.read_text("utf-8").split())
