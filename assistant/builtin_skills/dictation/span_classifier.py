"""A binary classifier of a span of words in its context: one hidden layer over word vectors and hashed features."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from assistant.builtin_skills.dictation.words import Word, WordSpan
from assistant.embeddings.arrays import FloatArray, load_arrays, save_arrays
from assistant.embeddings.encoder import Encoder

_VERSION = "span classifier 1"
_LEFT_CONTEXT_WORDS, _RIGHT_CONTEXT_WORDS = 8, 5
_HASH_BUCKET_COUNT = 2048
_WORD_VECTOR_SCALE = 0.25  # Keeps the word vectors from outweighing the hashed features.


def build_feature_vector(
    encoder: Encoder, words: Sequence[Word], span: WordSpan, features: Iterable[str]
) -> FloatArray:
    """Concatenate the vectors of the word before `span`, its last word and the word after it, and `features`."""
    offset = max(span.start - _LEFT_CONTEXT_WORDS, 0)
    keys = [word.key for word in words[offset : span.end + _RIGHT_CONTEXT_WORDS]]
    vectors = np.pad(encoder.encode_sentence(keys).word_vectors, ((1, 1), (0, 0)))
    rows = [span.start - offset, span.end - offset, span.end - offset + 1]
    hashed_features = np.zeros(_HASH_BUCKET_COUNT, np.float32)
    hashed_features[[zlib.crc32(feature.encode()) % _HASH_BUCKET_COUNT for feature in features]] = 1
    return np.concatenate([_WORD_VECTOR_SCALE * vectors[rows].ravel(), hashed_features], dtype=np.float32)


@dataclass(frozen=True)
class SpanClassifier:
    hidden_weights: FloatArray
    hidden_bias: FloatArray
    output_weights: FloatArray
    output_bias: FloatArray

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{name: array.astype(np.float32) for name, array in load_arrays(path, _VERSION).items()})

    def save(self, path: Path) -> None:
        save_arrays(path, _VERSION, {name: array.astype(np.float16) for name, array in vars(self).items()})

    def predict_probability(self, feature_vector: FloatArray) -> float:
        hidden_state = np.maximum(feature_vector @ self.hidden_weights + self.hidden_bias, 0)
        logit = (hidden_state @ self.output_weights + self.output_bias).item()
        return float(0.5 + 0.5 * np.tanh(logit / 2))
