"""Intent classifier: kernel ridge regression on sentence embeddings and n-gram similarity.

The solution is closed-form, so training is one Cholesky factorization, with no seed and no epochs. The same factor
yields leave-one-out scores, on which the confidence is calibrated without a held-out set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from assistant.embeddings.arrays import FloatArray, IntArray, compute_softmax, load_arrays, normalize_rows, save_arrays
from assistant.embeddings.encoder import EncodedSentence
from assistant.nlu.models.ngram_index import NgramIndex

VERSION = "classifier 4"
KERNEL_GAMMA = 1.5  # Decay rate of the embedding kernel with cosine distance.
NGRAM_KERNEL_WEIGHT = 0.2  # Weight of the word and character n-gram kernel relative to the embedding kernel.
RIDGE_PENALTY = 0.02
CALIBRATION_EXAMPLES = 1500


@dataclass(frozen=True)
class LabelPrediction:
    label: str
    confidence: float


@dataclass(frozen=True, eq=False)
class IntentClassifier:
    labels: tuple[str, ...]
    centre: FloatArray  # Mean syntactic vector of the examples. The field names are keys in the cache file.
    points: FloatArray  # Shape (example, feature).
    weights: FloatArray  # Shape (example, label).
    truth: IntArray  # The label index of each example.
    index: NgramIndex

    @classmethod
    def train(cls, sentences: Sequence[EncodedSentence], labels: Sequence[str]) -> Self:
        # The last examples are the calibration set, so shuffle to mix the labels.
        order = np.random.default_rng(0).permutation(len(sentences)).tolist()
        sentences = [sentences[example_index] for example_index in order]
        unique_labels, label_indices = np.unique(
            [labels[example_index] for example_index in order], return_inverse=True
        )
        mean_syntactic_vector = np.mean([sentence.syntactic_vector for sentence in sentences], axis=0)
        points = np.stack([_build_feature_vector(sentence, mean_syntactic_vector) for sentence in sentences])
        index = NgramIndex.from_sentences([sentence.words for sentence in sentences])
        gram = points @ points.T
        for row, sentence in zip(gram, sentences, strict=True):
            row[:] = _compute_kernel(row, index.compute_similarities(sentence.words))
        weights, leave_one_out_scores = _solve_ridge(gram, np.eye(len(unique_labels), dtype=np.float32)[label_indices])
        weights *= _fit_inverse_temperature(leave_one_out_scores, label_indices[-len(leave_one_out_scores) :])
        return cls(tuple(unique_labels.tolist()), mean_syntactic_vector, points, weights, label_indices, index)

    def predict(self, sentence: EncodedSentence) -> list[LabelPrediction]:
        """Return a prediction for every label, by descending confidence. The confidences sum to 1."""
        kernel_values = _compute_kernel(
            self.points @ _build_feature_vector(sentence, self.centre), self.index.compute_similarities(sentence.words)
        )
        probabilities = compute_softmax(kernel_values @ self.weights)
        return [
            LabelPrediction(self.labels[label_index], float(probabilities[label_index]))
            for label_index in np.argsort(-probabilities)
        ]

    def compute_max_similarities(self, sentence: EncodedSentence) -> dict[str, float]:
        """Return, for each label, the highest cosine between the semantic vectors of `sentence` and its examples."""
        # These columns hold half of each point's squared norm.
        semantic_vectors = self.points[:, : len(sentence.semantic_vector)]
        max_similarities = np.zeros(len(self.labels), np.float32)
        np.maximum.at(max_similarities, self.truth, semantic_vectors @ sentence.semantic_vector * np.float32(2**0.5))
        return dict(zip(self.labels, max_similarities.tolist(), strict=True))

    def save(self, path: Path) -> None:
        own_arrays = {name: value for name, value in vars(self).items() if name != "index"}
        save_arrays(path, VERSION, own_arrays | vars(self.index))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path, VERSION)
        own_arrays = {name: arrays.pop(name) for name in ("centre", "points", "weights", "truth")}
        return cls(tuple(arrays.pop("labels").tolist()), **own_arrays, index=NgramIndex(**arrays))


def _build_feature_vector(sentence: EncodedSentence, mean_syntactic_vector: FloatArray) -> FloatArray:
    return normalize_rows(
        np.concatenate([sentence.semantic_vector, normalize_rows(sentence.syntactic_vector - mean_syntactic_vector)])
    )


def _compute_kernel(cosines: FloatArray, ngram_similarities: FloatArray) -> FloatArray:
    kernel_values: FloatArray = np.exp(KERNEL_GAMMA * (cosines - 1)) + NGRAM_KERNEL_WEIGHT * ngram_similarities
    return kernel_values


def _solve_ridge(gram: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the weights and the leave-one-out scores of the last `CALIBRATION_EXAMPLES` rows. Overwrites `gram`."""
    from scipy.linalg import cho_factor, cho_solve, lapack

    gram[np.diag_indices_from(gram)] += RIDGE_PENALTY
    factor, lower = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    weights = np.ascontiguousarray(cho_solve((factor, lower), targets, check_finite=False))
    # Leave-one-out needs the diagonal of the inverse of `gram`. Its last entries depend only on the bottom-right block
    # of the Cholesky factor.
    calibration_slice = slice(-CALIBRATION_EXAMPLES, None)
    inverse, _ = lapack.strtri(np.triu(factor[calibration_slice, calibration_slice]))
    return weights, targets[calibration_slice] - weights[calibration_slice] / (inverse**2).sum(axis=1, keepdims=True)


def _fit_inverse_temperature(scores: FloatArray, label_indices: IntArray) -> float:
    """Return the factor on `scores` that minimizes the cross-entropy of their softmax with `label_indices`."""
    from scipy.optimize import minimize_scalar

    def compute_log_loss(inverse_temperature: float) -> float:
        return -float(
            np.log(
                compute_softmax(scores * float(inverse_temperature))[np.arange(len(label_indices)), label_indices]
                + 1e-9
            ).mean()
        )

    return float(minimize_scalar(compute_log_loss, bounds=(1, 20), options={"xatol": 0.1}).x)
