"""Logistic regression on hashed n-grams of the start and the end of a transcript."""

import zlib
from collections.abc import Container, Sequence
from dataclasses import dataclass

from assistant.embeddings.arrays import FloatArray

BUCKET_COUNT = 1 << 17
_MAX_LENGTH = 8
_SUFFIX_LENGTH = 2


@dataclass(frozen=True, eq=False)
class NgramModel:
    weights: FloatArray  # One per bucket.
    frequent_words: frozenset[str]

    def compute_logit(self, words: Sequence[str]) -> float:
        """Return the log-odds that `words` are a complete turn."""
        return float(self.weights[hash_ngrams(words, self.frequent_words)].sum())


def hash_ngrams(words: Sequence[str], frequent_words: Container[str]) -> list[int]:
    """Return a bucket index per feature. Rare words are also replaced by placeholders, so that patterns generalize."""
    padded = ["", "", "", *words]
    shapes = [word if not word or word in frequent_words else "#" if word[0].isdigit() else "*" for word in padded]
    last, last_shape, length = padded[-1], shapes[-1], str(min(len(words), _MAX_LENGTH))
    opening, long_opening = shapes[3:4], shapes[3:5]
    suffix = last[-_SUFFIX_LENGTH:] if last_shape == "*" else last_shape
    previous_suffix = padded[-2][-_SUFFIX_LENGTH:]
    features: list[Sequence[str]] = [
        (last,),
        padded[-2:],
        (padded[-2], last_shape),
        (suffix,),
        (shapes[-2], suffix),
        (previous_suffix, last_shape),
        shapes[-2:],
        shapes[-3:],
        shapes[-4:],
        (shapes[-3], last_shape),
        (*opening, last),
        (*opening, *shapes[-2:]),
        (*opening, previous_suffix, last_shape),
        (*opening, length, suffix),
        (*long_opening, last_shape),
        (*long_opening, length),
        (*shapes[3:6], length),
        (length,),
    ]
    return [zlib.crc32("|".join(feature).encode(), index) % BUCKET_COUNT for index, feature in enumerate(features)]
