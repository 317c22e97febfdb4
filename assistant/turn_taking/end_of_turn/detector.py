"""End-of-turn detection: the probability that the user has finished speaking at a pause.

The language stage combines two text models with the dialogue state. The acoustic stage combines its result with the
ASR's confidence and punctuation, and with Whisper's encoder states if a head was trained on them, or else with prosody.
`python -m benchmarks.end_of_turn` trains the weights, and names and credits the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from assistant.embeddings.arrays import FloatArray, NamedArrays, load_arrays, save_arrays
from assistant.embeddings.encoder import Encoder
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.turn_taking.end_of_turn import features
from assistant.turn_taking.end_of_turn.features import LanguageEvidence, TurnEvidence
from assistant.turn_taking.end_of_turn.ngrams import NgramModel
from assistant.turn_taking.end_of_turn.prosody import extract_prosody

VERSION = "end of turn 1"
WEIGHTS_PATH = DATA_DIRECTORY / "end_of_turn.npz"


class EndOfTurnDetector(Protocol):
    def predict_probability(self, evidence: TurnEvidence) -> float:
        """Return the probability that the turn is complete. This call delays every reply, so it must be fast."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """A binary classifier with ReLU hidden layers. With none, it is logistic regression."""

    layers: Sequence[FloatArray]  # Each has a row per input, then a row of biases.

    def compute_logits(self, inputs: FloatArray) -> FloatArray:
        *hidden_layers, output_layer = self.layers
        for layer in hidden_layers:
            inputs = np.maximum(inputs @ layer[:-1] + layer[-1], 0)
        logits: FloatArray = inputs @ output_layer[:-1, 0] + output_layer[-1, 0]
        return logits


@dataclass(frozen=True, eq=False)
class EndOfTurnWeights:
    ngram_model: NgramModel
    text_model: Perceptron  # On the sentence encoder's contextual vectors.
    language_fusion: Perceptron
    prosody_head: Perceptron
    prosody_fusion: Perceptron
    states_head: Perceptron
    states_fusion: Perceptron
    asr_model_name: str  # The model whose encoder states `states_head` was trained on.

    def save(self, path: Path) -> None:
        arrays = {
            f"{model_name}.{index}": layer.astype(np.float16)
            for model_name, model in vars(self).items()
            if isinstance(model, Perceptron)
            for index, layer in enumerate(model.layers)
        }
        arrays["ngram_weights"] = self.ngram_model.weights.astype(np.float16)
        vocabulary = " ".join(sorted(self.ngram_model.frequent_words))
        save_arrays(path, VERSION, {"asr_model_name": self.asr_model_name, "frequent_words": vocabulary, **arrays})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path, VERSION)
        models = {field.name: _read_perceptron(arrays, field.name) for field in fields(cls) if field.type is Perceptron}
        ngram_model = NgramModel(
            arrays["ngram_weights"].astype(np.float32), frozenset(str(arrays["frequent_words"]).split())
        )
        return cls(ngram_model, **models, asr_model_name=str(arrays["asr_model_name"]))


def _read_perceptron(arrays: NamedArrays, model_name: str) -> Perceptron:
    return Perceptron([array.astype(np.float32) for name, array in arrays.items() if name.startswith(f"{model_name}.")])


def extract_language_features(
    evidence: LanguageEvidence, ngram_model: NgramModel, text_model: Perceptron, encoder: Encoder
) -> FloatArray:
    """Return the inputs of `language_fusion`."""
    words = features.extract_final_words(evidence.transcript)
    logits = ngram_model.compute_logit(words), text_model.compute_logits(features.extract_text_features(words, encoder))
    return np.array([*logits, *features.extract_dialogue_features(evidence)], np.float32)


class TrainedEndOfTurnDetector(EndOfTurnDetector):
    def __init__(self, encoder: Encoder, weights_path: Path = WEIGHTS_PATH) -> None:
        self._encoder = encoder
        self._weights_path = weights_path

    @cached_property
    def _weights(self) -> EndOfTurnWeights:
        return EndOfTurnWeights.load(self._weights_path)

    def predict_probability(self, evidence: TurnEvidence) -> float:
        weights = self._weights
        language_logit = np.zeros((), np.float32)
        if not evidence.is_foreign:
            language_logit = weights.language_fusion.compute_logits(
                extract_language_features(evidence.language, weights.ngram_model, weights.text_model, self._encoder)
            )
        if evidence.pooled_states is not None and evidence.asr_model_name == weights.asr_model_name:
            fusion_model, acoustic_logit = (
                weights.states_fusion,
                weights.states_head.compute_logits(evidence.pooled_states),
            )
        else:
            fusion_model, acoustic_logit = (
                weights.prosody_fusion,
                weights.prosody_head.compute_logits(extract_prosody(evidence.audio)),
            )
        inputs = np.array([language_logit, *features.extract_fusion_features(evidence), acoustic_logit], np.float32)
        return float(np.exp(-np.logaddexp(0, -fusion_model.compute_logits(inputs))))
