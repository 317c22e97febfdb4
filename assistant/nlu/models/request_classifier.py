"""Request classifier: the probability that an utterance is an instruction or a question to the assistant, now.

Statements, reported speech, musings, recipes, idioms and remarks to a person are the negative class. The model is a
one-hidden-layer perceptron on the frozen encoder's features. It is independent of the installed skills, so its weights
ship with the package. `python -m benchmarks.make_request_classifier` trains them, and names and credits the data.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from assistant.embeddings.arrays import FloatArray, compute_softmax, load_arrays, normalize_rows, save_arrays
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.language.en.resources import DATA_DIRECTORY

VERSION = "request classifier 1"
WEIGHTS_PATH = DATA_DIRECTORY / "out_of_scope" / "request_classifier.npz"


@dataclass(frozen=True, eq=False)
class RequestClassifier:
    hidden_weights: FloatArray  # Shape (feature, hidden unit).
    hidden_bias: FloatArray
    output_weights: FloatArray  # Shape (hidden unit, class). Column 1 is the request class.
    output_bias: FloatArray

    def predict(self, sentence: EncodedSentence) -> float:
        """Return the probability that `sentence` is a request."""
        return float(self.predict_distribution(sentence)[1])

    def predict_distribution(self, sentence: EncodedSentence) -> FloatArray:
        hidden = np.maximum(build_feature_vector(sentence) @ self.hidden_weights + self.hidden_bias, 0)
        return compute_softmax(hidden @ self.output_weights + self.output_bias)

    def save(self, path: Path, encoder: Encoder) -> None:
        arrays = {name: array.astype(np.float16) for name, array in vars(self).items()}
        save_arrays(path, VERSION, {"encoder": encoder.fingerprint, **arrays})

    @classmethod
    def load(cls, path: Path, encoder: Encoder) -> Self | None:
        """Return the classifier, or None if it was trained on the features of another encoder."""
        arrays = load_arrays(path, VERSION)
        if str(arrays.pop("encoder")) != encoder.fingerprint:
            return None
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})


def build_feature_vector(sentence: EncodedSentence) -> FloatArray:
    """Concatenate the sentence vectors and the vectors of the first and last words, which mark mood and addressee."""
    edge_vectors = normalize_rows(sentence.word_vectors[[0, -1]])
    return np.concatenate([sentence.semantic_vector, sentence.syntactic_vector, *edge_vectors])
