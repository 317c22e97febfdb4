"""The slot tagger's network: a small stack of residual dilated convolutions over words, trained with a CRF loss.

Arrays have shape (word, sentence, ...). All sentences of a batch have the same length, so there is no padding or
masking.
"""

import numpy as np

from assistant.embeddings.arrays import FloatArray, IntArray
from assistant.nlu.models import crf

HIDDEN_SIZE = 128
DILATIONS = (1, 2)  # The offset, in words, of each convolution's left and right taps.
DROPOUT = 0.25
FEATURE_DROPOUT = 0.25
LEARNING_RATE = 0.004
FEATURE_LEARNING_RATE = 0.1

type Weights = dict[str, FloatArray]


def initialize_weights(input_size: int, feature_count: int, tag_count: int, rng: np.random.Generator) -> Weights:
    def sample_matrix(row_count: int, column_count: int) -> FloatArray:
        return rng.normal(0, (0.5 / row_count) ** 0.5, (row_count, column_count)).astype(np.float32)

    return {
        "features": np.zeros((feature_count, HIDDEN_SIZE), np.float32),
        "input": sample_matrix(input_size, HIDDEN_SIZE),
        **{f"layer{depth}": sample_matrix(3 * HIDDEN_SIZE, HIDDEN_SIZE) for depth in range(len(DILATIONS))},
        "output": sample_matrix(HIDDEN_SIZE, tag_count),
        "transitions": np.zeros((tag_count, tag_count), np.float32),
    }


def _multiply_matrix(values: FloatArray, matrix: FloatArray) -> FloatArray:
    """Compute `values @ matrix` in a single BLAS call."""
    return np.asarray(values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _sum_outer_products(inputs: FloatArray, deltas: FloatArray) -> FloatArray:
    return inputs.reshape(-1, inputs.shape[-1]).T @ deltas.reshape(-1, deltas.shape[-1])


def _gather_window(state: FloatArray, dilation: int) -> FloatArray:
    """Concatenate each word's state with the states of the words `dilation` positions before and after it."""
    window = np.zeros((*state.shape[:-1], 3 * HIDDEN_SIZE), state.dtype)
    window[..., :HIDDEN_SIZE] = state
    window[dilation:, :, HIDDEN_SIZE:-HIDDEN_SIZE] = state[:-dilation]
    window[:-dilation, :, -HIDDEN_SIZE:] = state[dilation:]
    return window


def _scatter_window(deltas: FloatArray, dilation: int) -> FloatArray:
    state = deltas[..., :HIDDEN_SIZE].copy()
    state[:-dilation] += deltas[dilation:, :, HIDDEN_SIZE:-HIDDEN_SIZE]
    state[dilation:] += deltas[:-dilation, :, -HIDDEN_SIZE:]
    return state


class ForwardPass:
    """One forward pass, which keeps the activations for backpropagation. Passing `rng` enables dropout.

    `features` are row indices into the feature table. Row 0 is all zeros and represents an unknown or dropped feature.
    """

    def __init__(
        self, weights: Weights, vectors: FloatArray, features: IntArray, rng: np.random.Generator | None = None
    ) -> None:
        self._weights, self._rng = weights, rng
        self._vectors = vectors * self._sample_dropout_mask(vectors)
        self._features = features * (rng.random(features.shape) > FEATURE_DROPOUT) if rng else features
        feature_embeddings = weights["features"][self._features].sum(axis=2) / (1 - FEATURE_DROPOUT if rng else 1)
        state = _multiply_matrix(self._vectors, weights["input"]) + feature_embeddings
        self._input_gate = self._sample_dropout_mask(state) * (state > 0)
        state = state * self._input_gate
        self._layers = []
        for depth, dilation in enumerate(DILATIONS):
            window = _gather_window(state, dilation)
            residual = _multiply_matrix(window, weights[f"layer{depth}"])
            gate = self._sample_dropout_mask(residual) * (residual > 0)
            state = state + residual * gate
            self._layers.append((window, gate))
        self._state = state
        self.scores = _multiply_matrix(state, weights["output"])

    def _sample_dropout_mask(self, activations: FloatArray) -> FloatArray:
        if self._rng is None:
            return np.ones(1, np.float32)
        random_bytes = np.frombuffer(self._rng.bytes(activations.size), np.uint8).reshape(activations.shape)
        return (random_bytes >= int(256 * DROPOUT)) * np.float32(1 / (1 - DROPOUT))

    def compute_gradients(self, tags: IntArray) -> tuple[Weights, IntArray]:
        """Return each weight's gradient, and the rows of the feature table that the "features" gradient covers."""
        deltas, transition_gradients = crf.compute_gradients(self.scores, self._weights["transitions"], tags)
        deltas[np.abs(deltas) < 1e-9] = 0  # Their products would be subnormal, which is slow.
        weight_gradients = {"transitions": transition_gradients, "output": _sum_outer_products(self._state, deltas)}
        deltas = _multiply_matrix(deltas, self._weights["output"].T)
        for depth, (window, gate) in reversed(list(enumerate(self._layers))):
            gated = deltas * gate
            weight_gradients[f"layer{depth}"] = _sum_outer_products(window, gated)
            deltas += _scatter_window(_multiply_matrix(gated, self._weights[f"layer{depth}"].T), DILATIONS[depth])
        deltas *= self._input_gate
        weight_gradients["input"] = _sum_outer_products(self._vectors, deltas)
        weight_gradients["features"], rows = _accumulate_feature_gradients(self._features, deltas)
        return weight_gradients, rows


def _accumulate_feature_gradients(features: IntArray, deltas: FloatArray) -> tuple[FloatArray, IntArray]:
    from scipy.sparse import csc_array

    rows, row_indices = np.unique(features.ravel(), return_inverse=True)
    column_starts = np.arange(0, features.size + 1, features.shape[-1])
    incidence_matrix = csc_array(((features.ravel() > 0).astype(np.float32), row_indices, column_starts))
    return incidence_matrix @ deltas.reshape(-1, HIDDEN_SIZE), rows


class Optimizer:
    """Adam for the dense weights, and AdaGrad for the rows of the feature table that a batch uses."""

    def __init__(self, weights: Weights, total_steps: int) -> None:
        self._weights, self._total_steps, self._step_count = weights, total_steps, 0
        self._first_moments = {name: np.zeros_like(value) for name, value in weights.items() if name != "features"}
        self._second_moments = {name: np.zeros_like(value) for name, value in self._first_moments.items()}
        self._row_accumulators = np.full(len(weights["features"]), 1e-4, np.float32)

    def apply_gradients(self, gradients: Weights, rows: IntArray) -> None:
        decay_factor = min(1, 2 * (1 - self._step_count / self._total_steps))
        self._step_count += 1
        row_gradients = gradients.pop("features")
        self._row_accumulators[rows] += (row_gradients**2).mean(axis=1)
        self._weights["features"][rows] -= row_gradients * (
            FEATURE_LEARNING_RATE * decay_factor / np.sqrt(self._row_accumulators[rows, None])
        )
        learning_rate = LEARNING_RATE * decay_factor * (1 - 0.99**self._step_count) ** 0.5
        for name, gradient in gradients.items():
            first_moment, second_moment = self._first_moments[name], self._second_moments[name]
            # Keeps the moments of an unused weight from decaying to subnormal numbers.
            gradient += 1e-12
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient * gradient - second_moment)
            self._weights[name] -= learning_rate * first_moment / (np.sqrt(second_moment) + 1e-4)
