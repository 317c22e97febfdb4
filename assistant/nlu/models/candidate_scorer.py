"""A small network that selects one of a turn's candidates, or none of them.

The hidden layer sums embeddings of the turn's features and of the candidate's. The candidate's heads select the output
weights, so that one sentence can support one type of candidate and oppose another. Selecting none has the score 0.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from assistant.embeddings.arrays import FloatArray, IntArray

HIDDEN_SIZE = 96
EPOCHS = 7
MIN_STEPS = 300  # A small training set needs more than EPOCHS epochs.
TURNS_PER_BATCH = 24
LEARNING_RATE = 0.025
DROPOUT = 0.3
FEATURE_DROPOUT = 0.25
MIN_FEATURE_COUNT = 2


@dataclass(frozen=True)
class Candidate:
    features: Sequence[str]
    heads: Sequence[str]


@dataclass(frozen=True)
class TurnCandidates:
    """The input for one turn. Each group is a separate choice."""

    features: Sequence[str]
    vector: FloatArray
    groups: Sequence[Sequence[Candidate]]  # No group is empty.


@dataclass(frozen=True)
class _SparseInput:
    """The input of one embedding table, restricted to the `rows` of the table that it uses."""

    matrix: csr_array
    rows: IntArray


@dataclass(frozen=True)
class _Batch:
    turn_features: _SparseInput
    turn_vectors: _SparseInput
    candidate_features: _SparseInput
    candidate_heads: _SparseInput
    candidate_counts: IntArray  # Per turn.
    group_sizes: IntArray


class _EmbeddingTable:
    """Trained by AdaGrad, with one accumulator per row."""

    def __init__(self, names: Iterable[str], width: int, scale: float, rng: np.random.Generator) -> None:
        self._row_by_name = {name: row for row, name in enumerate(names)}
        self.weights = rng.normal(0, scale, (len(self._row_by_name), width)).astype(np.float32)
        self._accumulators = np.full(len(self.weights), 1e-3, np.float32)

    def encode_features(self, feature_lists: Sequence[Sequence[str]]) -> _SparseInput:
        row_lists = [[row for row in map(self._row_by_name.get, names) if row is not None] for names in feature_lists]
        rows, columns = np.unique(np.array([row for each in row_lists for row in each], np.intp), return_inverse=True)
        offsets = np.cumsum([0, *map(len, row_lists)])
        return _SparseInput(
            csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(row_lists), len(rows))), rows
        )

    def look_up(self, inputs: _SparseInput) -> FloatArray:
        return np.asarray(inputs.matrix @ self.weights[inputs.rows])

    def apply_gradients(self, inputs: _SparseInput, deltas: FloatArray, learning_rate: float) -> None:
        gradients = inputs.matrix.T @ deltas
        self._accumulators[inputs.rows] += np.einsum("ij,ij->i", gradients, gradients) / gradients.shape[1]
        self.weights[inputs.rows] -= gradients * (learning_rate / np.sqrt(self._accumulators[inputs.rows, None]))


class CandidateScorer:
    def __init__(self, turns: Sequence[TurnCandidates], rng: np.random.Generator) -> None:
        """Create an untrained model with the vocabulary of `turns`."""
        candidates = [candidate for turn in turns for group in turn.groups for candidate in group]
        self._turn_table = _EmbeddingTable(_select_frequent(turn.features for turn in turns), HIDDEN_SIZE, 0.02, rng)
        self._vector_table = _EmbeddingTable(map(str, range(len(turns[0].vector))), HIDDEN_SIZE, 0.02, rng)
        # The last column is added to the score directly.
        self._feature_table = _EmbeddingTable(
            _select_frequent(candidate.features for candidate in candidates), HIDDEN_SIZE + 1, 0.02, rng
        )
        self._head_table = _EmbeddingTable(
            _select_frequent(candidate.heads for candidate in candidates), HIDDEN_SIZE, 0.05, rng
        )

    @classmethod
    def train(
        cls,
        examples: Sequence[tuple[TurnCandidates, Sequence[int | None]]],
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> Self:
        """Each example has one label per group: the index of the correct candidate, or None."""
        rng = np.random.default_rng(0)
        scorer = cls([turn for turn, _ in examples], rng)
        shuffled = [examples[index] for index in rng.permutation(len(examples)).tolist() if examples[index][0].groups]
        batches = [
            (scorer._encode_turns([turn for turn, _ in chunk]), _build_targets(chunk))
            for chunk in batched(shuffled, TURNS_PER_BATCH, strict=False)
        ]
        epoch_count = max(EPOCHS, -(-MIN_STEPS // max(1, len(batches))))
        schedule = [index for _ in range(epoch_count) for index in rng.permutation(len(batches))]
        for step, index in enumerate(schedule):
            scorer._train_batch(*batches[index], LEARNING_RATE * min(1, 2 * (1 - step / len(schedule))), rng)
            progress((step + 1) / len(schedule))
        return scorer

    def predict(self, turn: TurnCandidates) -> list[FloatArray]:
        """Return the probabilities of each group's candidates. Their complement is that of selecting none."""
        if not turn.groups:
            return []
        batch = self._encode_turns([turn])
        return np.split(self._run_network(batch, None)[0], np.cumsum(batch.group_sizes)[:-1])

    def _encode_turns(self, turns: Sequence[TurnCandidates]) -> _Batch:
        candidates = [candidate for turn in turns for group in turn.groups for candidate in group]
        vectors = np.stack([turn.vector for turn in turns])
        return _Batch(
            self._turn_table.encode_features([turn.features for turn in turns]),
            _SparseInput(csr_array(vectors), np.arange(vectors.shape[1])),
            self._feature_table.encode_features([candidate.features for candidate in candidates]),
            self._head_table.encode_features([candidate.heads for candidate in candidates]),
            np.array([sum(map(len, turn.groups)) for turn in turns]),
            np.array([len(group) for turn in turns for group in turn.groups]),
        )

    def _run_network(self, batch: _Batch, rng: np.random.Generator | None) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the probabilities, the hidden layer and the output weights. Passing `rng` enables dropout."""
        turn_states = self._turn_table.look_up(batch.turn_features) + self._vector_table.look_up(batch.turn_vectors)
        states = self._feature_table.look_up(batch.candidate_features)
        hidden = np.maximum(states[:, :-1] + np.repeat(turn_states, batch.candidate_counts, axis=0), 0)
        if rng:
            hidden *= _sample_dropout_mask(hidden.shape, DROPOUT, rng)
        output_weights = self._head_table.look_up(batch.candidate_heads)
        odds = np.exp(np.clip(np.einsum("ij,ij->i", hidden, output_weights) + states[:, -1], -25, 25))
        totals = 1 + np.add.reduceat(odds, np.cumsum(batch.group_sizes) - batch.group_sizes)
        return odds / np.repeat(totals, batch.group_sizes), hidden, output_weights

    def _train_batch(self, batch: _Batch, targets: FloatArray, learning_rate: float, rng: np.random.Generator) -> None:
        for inputs in (batch.turn_features, batch.candidate_features):
            inputs.matrix.data = _sample_dropout_mask(inputs.matrix.data.shape, FEATURE_DROPOUT, rng)
        probabilities, hidden, output_weights = self._run_network(batch, rng)
        errors = (probabilities - targets)[:, None]
        deltas = errors * output_weights * (hidden > 0) / np.float32(1 - DROPOUT)
        turn_deltas = np.add.reduceat(deltas, np.cumsum(batch.candidate_counts) - batch.candidate_counts)
        self._head_table.apply_gradients(batch.candidate_heads, errors * hidden, learning_rate)
        self._feature_table.apply_gradients(batch.candidate_features, np.hstack([deltas, errors]), learning_rate)
        self._turn_table.apply_gradients(batch.turn_features, turn_deltas, learning_rate)
        self._vector_table.apply_gradients(batch.turn_vectors, turn_deltas, learning_rate)


def _select_frequent(feature_lists: Iterable[Sequence[str]]) -> list[str]:
    counts = Counter(name for names in feature_lists for name in names)
    return sorted(name for name, count in counts.items() if count >= MIN_FEATURE_COUNT)


def _build_targets(examples: Iterable[tuple[TurnCandidates, Sequence[int | None]]]) -> FloatArray:
    labelled_groups = (pair for turn, labels in examples for pair in zip(turn.groups, labels, strict=True))
    return np.array([index == label for group, label in labelled_groups for index in range(len(group))], np.float32)


def _sample_dropout_mask(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> FloatArray:
    return (rng.random(shape, np.float32) >= rate) / np.float32(1 - rate)
