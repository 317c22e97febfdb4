"""A linear reward model over the frozen sentence encoder, trained by the pairwise ranking loss."""

import base64
import functools
import math
from collections.abc import Sequence

import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.text.tokens import split_words

_L2_PENALTY = 1.0  # Relative to a loss weight of 1 per training reply.
_NEWTON_STEPS = 6
_TYPICAL_REPLY_WORDS = 10


class FeatureExtractor:
    """Encodes a reply as its semantic and syntactic vectors, context similarity and surface statistics."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._get_cached_vectors = functools.lru_cache(maxsize=128)(self._encode_text)

    def extract_features(self, context: Sequence[str], reply: str) -> FloatArray:
        """Return the feature vector of `reply`. The last item of `context` is the prompt that it answers."""
        semantic_vector, syntactic_vector = self._get_cached_vectors(reply)
        reply_words = split_words(reply)
        context_similarities = [float(self._get_cached_vectors(turn)[0] @ semantic_vector) for turn in context[-3:]]
        scalar_features = [
            context_similarities[-1],
            max(context_similarities),
            math.log((len(reply_words) + 1) / _TYPICAL_REPLY_WORDS) / 2,
            ("?" in reply) / 2,
            1 - len(set(reply_words)) / max(len(reply_words), 1),
        ]
        return np.concatenate([semantic_vector, syntactic_vector, scalar_features], dtype=np.float32)

    def serialize_features(self, features: FloatArray) -> str:
        return f"{self._encoder.fingerprint}:{base64.b64encode(features.astype('<f2').tobytes()).decode()}"

    def deserialize_features(self, text: str) -> FloatArray | None:
        """Decode the output of `serialize_features`. Return None if it has the fingerprint of a different encoder."""
        fingerprint, _, data = text.partition(":")
        if fingerprint != self._encoder.fingerprint:
            return None
        return np.frombuffer(base64.b64decode(data), "<f2").astype(np.float32)

    def _encode_text(self, text: str) -> tuple[FloatArray, FloatArray]:
        sentence = self._encoder.encode_sentence(text.split() or ["."])
        return sentence.semantic_vector, sentence.syntactic_vector


def train_reward_model(features: FloatArray, pairs: Sequence[tuple[int, int]]) -> FloatArray:
    """Return the weights that minimize -log sigmoid(reward[chosen] - reward[rejected]) over `pairs` of row indices.

    `features` has fewer rows than columns, so Newton's method solves for the weights as a linear combination of rows.
    """
    chosen_rows, rejected_rows = np.array(pairs).T
    row_count = len(features)
    # Pairs that share replies are not independent: cap their total weight at `row_count`.
    pair_weight = min(1.0, row_count / len(pairs))
    kernel, coefficients = features @ features.T, np.zeros(row_count)
    for _ in range(_NEWTON_STEPS):
        rewards = kernel @ coefficients
        misorder_probabilities = (1 - np.tanh((rewards[chosen_rows] - rewards[rejected_rows]) / 2)) / 2
        gradient = np.bincount(rejected_rows, misorder_probabilities, row_count) - np.bincount(
            chosen_rows, misorder_probabilities, row_count
        )
        pair_curvatures = np.zeros((row_count, row_count))
        np.add.at(pair_curvatures, (chosen_rows, rejected_rows), misorder_probabilities * (1 - misorder_probabilities))
        pair_curvatures += pair_curvatures.T
        hessian = np.diag(pair_curvatures.sum(axis=1)) - pair_curvatures
        coefficients -= np.linalg.solve(
            pair_weight * hessian @ kernel + _L2_PENALTY * np.eye(row_count),
            pair_weight * gradient + _L2_PENALTY * coefficients,
        )
    return np.asarray(coefficients @ features, np.float32)
