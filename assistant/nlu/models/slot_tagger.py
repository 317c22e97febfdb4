"""Slot tagger: predict BIO tags from contextual word vectors and orthographic features."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from assistant.embeddings.arrays import FloatArray, IntArray, load_arrays, save_arrays
from assistant.embeddings.encoder import EncodedSentence
from assistant.nlu.models import cnn, crf

VERSION = "tagger 3"
EPOCHS = 10
MIN_STEPS = 300  # A small training set needs more than EPOCHS epochs.
WORDS_PER_BATCH = 256


@dataclass(frozen=True)
class PredictedSpan:
    """`words[start:end]` fill `slot`."""

    slot: str
    start: int
    end: int
    confidence: float = 1.0


@dataclass(frozen=True)
class TaggedSentence:
    """A training example. `cues` are context features, such as the intent name or the requested slot."""

    sentence: EncodedSentence
    spans: Sequence[PredictedSpan]
    cues: Sequence[str] = ()
    word_cues: Sequence[Sequence[str]] = ()  # Further features of each word, the same number for every word.


class SlotTagger:
    def __init__(self, slots: Sequence[str], features: Sequence[str], weights: cnn.Weights) -> None:
        self.slots = tuple(slots)
        self._feature_rows = {feature: row for row, feature in enumerate(features)}
        self._weights = weights

    @classmethod
    def train(
        cls,
        examples: Sequence[TaggedSentence],
        progress: Callable[[float], None] = lambda fraction: None,
        epoch_count: int = EPOCHS,
        min_feature_count: int = 1,
    ) -> Self:
        examples = [example for example in examples if example.sentence.words]
        slots = sorted({span.slot for example in examples for span in example.spans})
        if not slots:
            return cls((), (), {})
        example_features = [
            _extract_features(example.sentence.words, example.cues, example.word_cues) for example in examples
        ]
        counts = Counter(feature for sentence in example_features for word in sentence for feature in word)
        features = sorted({"", *(feature for feature, count in counts.items() if count >= min_feature_count)})
        rng = np.random.default_rng(0)
        embedding_size = examples[0].sentence.word_vectors.shape[1]
        tagger = cls(slots, features, cnn.initialize_weights(embedding_size, len(features), 2 * len(slots) + 1, rng))
        feature_rows = [tagger._get_feature_rows(sentence) for sentence in example_features]
        tags = [tagger._encode_tags(example) for example in examples]

        lengths = [len(example_tags) for example_tags in tags]
        schedule = [batch for _ in range(epoch_count) for batch in _make_batches(lengths, rng)]
        while len(schedule) < MIN_STEPS:
            schedule += _make_batches(lengths, rng)
        optimizer = cnn.Optimizer(tagger._weights, len(schedule))
        for step, batch in enumerate(schedule, 1):
            vectors = _stack_word_vectors([examples[index].sentence for index in batch])
            forward_pass = cnn.ForwardPass(
                tagger._weights, vectors, _stack_feature_rows([feature_rows[index] for index in batch]), rng
            )
            optimizer.apply_gradients(
                *forward_pass.compute_gradients(np.stack([tags[index] for index in batch], axis=1))
            )
            progress(step / len(schedule))
        return tagger

    def predict(
        self,
        sentence: EncodedSentence,
        cues: Sequence[str] = (),
        slots: Collection[str] | None = None,
        word_cues: Sequence[Sequence[str]] = (),
    ) -> list[PredictedSpan]:
        """Return the spans from left to right, restricted to `slots` unless it is None."""
        slot_indices = [index for index, slot in enumerate(self.slots) if slots is None or slot in slots]
        if not slot_indices or not sentence.words:
            return []
        tag_indices = [0, *(2 * index + tag_offset for index in slot_indices for tag_offset in (1, 2))]
        features = self._get_feature_rows(_extract_features(sentence.words, cues, word_cues))[:, None]
        scores = cnn.ForwardPass(self._weights, _stack_word_vectors([sentence]), features).scores[..., tag_indices]
        transitions = self._weights["transitions"][np.ix_(tag_indices, tag_indices)]
        path = crf.decode_viterbi(scores[:, 0], transitions)
        tag_probabilities = crf.compute_marginals(scores, transitions)[0][np.arange(len(path)), 0, path]
        spans = []
        for start, tag in enumerate(path):
            if tag % 2:
                end = next((index for index in range(start + 1, len(path)) if path[index] != tag + 1), len(path))
                # A span's confidence is the minimum probability of its tags and of the tag after it.
                confidence = min(1.0, float(tag_probabilities[start : end + 1].min()))
                spans.append(PredictedSpan(self.slots[slot_indices[tag // 2]], start, end, confidence))
        return spans

    def save(self, path: Path) -> None:
        save_arrays(path, VERSION, {"slots": self.slots, "names": list(self._feature_rows), **self._weights})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path, VERSION)
        return cls(arrays.pop("slots").tolist(), arrays.pop("names").tolist(), arrays)

    def _get_feature_rows(self, features: list[tuple[str, ...]]) -> IntArray:
        return np.array([[self._feature_rows.get(feature, 0) for feature in word] for word in features], np.intp)

    def _encode_tags(self, example: TaggedSentence) -> IntArray:
        tags = np.zeros(len(example.sentence.words), np.intp)
        for span in example.spans:
            begin_tag = 2 * self.slots.index(span.slot) + 1
            tags[span.start : span.end] = begin_tag + 1
            tags[span.start] = begin_tag
        return tags


@lru_cache(maxsize=8192)
def _extract_orthographic_features(word: str) -> tuple[str, ...]:
    shape = re.sub(r"\d", "0", re.sub(r"[^\W\d]+", "a", word))
    lower = word.lower()
    return f"word {lower[:20]}", f"head {lower[:3]}", f"tail {lower[-3:]}", f"shape {shape[:8]} {word[:1].isupper()}"


def _extract_features(
    words: Sequence[str], cues: Sequence[str], word_cues: Sequence[Sequence[str]]
) -> list[tuple[str, ...]]:
    cue_features = [f"cue {cue}" for cue in cues]
    return [
        (
            *_extract_orthographic_features(word),
            f"edge {index == 0} {index == len(words) - 1}",
            *cue_features,
            *(word_cues[index] if word_cues else ()),
        )
        for index, word in enumerate(words)
    ]


def _stack_word_vectors(sentences: Sequence[EncodedSentence]) -> FloatArray:
    return np.stack([sentence.word_vectors for sentence in sentences], axis=1)


def _stack_feature_rows(rows: Sequence[IntArray]) -> IntArray:
    """Stack the feature rows of sentences, padding with zeros where they have fewer cues."""
    stacked = np.zeros((len(rows[0]), len(rows), max(sentence_rows.shape[1] for sentence_rows in rows)), np.intp)
    for index, sentence_rows in enumerate(rows):
        stacked[:, index, : sentence_rows.shape[1]] = sentence_rows
    return stacked


def _make_batches(lengths: Sequence[int], rng: np.random.Generator) -> list[IntArray]:
    """Return one epoch's batches in random order. All sentences of a batch have the same length."""
    indices_by_length = defaultdict(list)
    for index in rng.permutation(len(lengths)).tolist():
        indices_by_length[lengths[index]].append(index)
    batches = [
        batch
        for length, indices in indices_by_length.items()
        for batch in np.array_split(indices, min(len(indices), -(-length * len(indices) // WORDS_PER_BATCH)))
    ]
    return [batches[index] for index in rng.permutation(len(batches))]
