"""The request and claim classifiers for a foreign language.

A multilingual encoder gives a sentence and its translation nearly the same vector, so classifiers that were trained on
English sentences apply to both. `python -m benchmarks.make_multilingual_classifiers` trains them.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assistant.chat.guardrails.classifier import SentenceClassifier
from assistant.chat.guardrails.input_filter import MAX_ANALYZED_CHARS
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.events import DownloadProgress, EventCallback
from assistant.language.multilingual.phrases import DATA_DIRECTORY
from assistant.paths import get_models_directory
from assistant_models import MULTILINGUAL_ENCODER, ModelError, ModelStore

REQUEST_CLASSIFIER_NAME, CLAIM_CLASSIFIER_NAME = "request_types", "action_claims"
_CLAIM_THRESHOLD, _SUSPECTED_CLAIM_THRESHOLD = 0.5, 0.25
_FEATURE_SCALE = 2  # Against the L2 penalty, which is shared with the English classifiers and their many features.


@dataclass(frozen=True)
class MultilingualGuardrails:
    encoder: Encoder

    def predict_request_types(self, text: str) -> dict[str, float]:
        """Return the probabilities of "command", "action", "live", "crisis", "question", "task" and "statement"."""
        return self._predict_probabilities(REQUEST_CLASSIFIER_NAME, text)

    def is_action_claim(self, sentence: str, is_suspected: bool = False) -> bool:
        """`is_suspected` means that the request may have been a command, which makes a claim more likely."""
        threshold = _SUSPECTED_CLAIM_THRESHOLD if is_suspected else _CLAIM_THRESHOLD
        has_words = any(map(str.isalpha, sentence))
        return has_words and self._predict_probabilities(CLAIM_CLASSIFIER_NAME, sentence)["claim"] >= threshold

    def extract_features(self, text: str) -> FloatArray:
        [vector] = self.encoder.encode([text.strip()[:MAX_ANALYZED_CHARS]])
        return np.append(_FEATURE_SCALE * vector, np.float32(1))

    def _predict_probabilities(self, classifier_name: str, text: str) -> dict[str, float]:
        return SentenceClassifier.load(classifier_name, DATA_DIRECTORY).classify_features(self.extract_features(text))


def load_guardrails(
    store: ModelStore | None = None, emit: EventCallback = lambda event: None
) -> MultilingualGuardrails:
    """The first call may block on a download."""
    try:
        model_directory = (store or ModelStore(get_models_directory())).fetch_model(
            "multilingual", MULTILINGUAL_ENCODER, lambda *progress: emit(DownloadProgress(*progress))
        )
    except ModelError as error:
        raise HarkenError(str(error)) from error
    return _create_guardrails(model_directory)


@functools.cache
def _create_guardrails(model_directory: Path) -> MultilingualGuardrails:
    return MultilingualGuardrails(Encoder(model_directory))
