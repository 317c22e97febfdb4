"""The model behind both guardrails: multinomial logistic regression on the frozen encoder's features and on n-grams.

The weights ship with the package. `python -m benchmarks.make_chat_classifiers` trains them, and credits the data.
"""

import functools
import itertools
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from assistant.embeddings.arrays import FloatArray, compute_softmax, load_arrays, normalize_rows, save_arrays
from assistant.embeddings.encoder import EncodedSentence
from assistant.language.en.resources import DATA_DIRECTORY

_VERSION = "chat classifier 1"
_NGRAM_BUCKETS = 4096
_OPENING_WORDS = 6  # A long request states its task first, and continues with material on any subject.


@dataclass(frozen=True, eq=False)
class SentenceClassifier:
    labels: tuple[str, ...]
    weights: FloatArray  # Shape (feature, label).

    def predict_probabilities(self, sentence: EncodedSentence) -> dict[str, float]:
        return self.classify_features(extract_features(sentence))

    def classify_features(self, features: FloatArray) -> dict[str, float]:
        probabilities = compute_softmax(features @ self.weights)
        return dict(zip(self.labels, probabilities.tolist(), strict=True))

    def save(self, name: str, directory: Path = DATA_DIRECTORY) -> None:
        arrays = {"labels": self.labels, "weights": self.weights.astype(np.float16)}
        save_arrays(directory / f"{name}.npz", _VERSION, arrays)

    @classmethod
    @functools.cache
    def load(cls, name: str, directory: Path = DATA_DIRECTORY) -> Self:
        arrays = load_arrays(directory / f"{name}.npz", _VERSION)
        return cls(tuple(arrays["labels"].tolist()), arrays["weights"].astype(np.float32))


def extract_features(sentence: EncodedSentence) -> FloatArray:
    """Concatenate the sentence vectors, the opening's vectors, hashed n-grams, the length and a constant."""
    opening_vectors = sentence.word_vectors[:_OPENING_WORDS]
    opening = normalize_rows(np.stack([opening_vectors[:1].sum(axis=0), opening_vectors.sum(axis=0)]))
    words = ("^", *sentence.words[: 2 * _OPENING_WORDS])
    ngram_counts = np.zeros(_NGRAM_BUCKETS, np.float32)
    for ngram in (*words, *map(" ".join, itertools.pairwise(words))):
        ngram_counts[zlib.crc32(ngram.encode(errors="replace")) % _NGRAM_BUCKETS] = 1
    scalars = np.array([np.log1p(len(sentence.words)) / 2, 1], np.float32)
    return np.concatenate(
        [sentence.semantic_vector, sentence.syntactic_vector, *opening, normalize_rows(ngram_counts), scalars]
    )
