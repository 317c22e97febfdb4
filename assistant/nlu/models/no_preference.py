"""No-preference classifier: whether an answer leaves the choice to the assistant, as "I don't mind" does.

`python -m benchmarks.make_no_preference_classifier` trains its weights, and names and credits the data.
"""

from functools import cache

from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.nlu.models.request_classifier import RequestClassifier

WEIGHTS_PATH = DATA_DIRECTORY / "no_preference.npz"
THRESHOLD = 0.7


def is_no_preference(sentence: EncodedSentence, encoder: Encoder) -> bool:
    classifier = _load_classifier(encoder)
    return classifier is not None and classifier.predict(sentence) >= THRESHOLD


@cache
def _load_classifier(encoder: Encoder) -> RequestClassifier | None:
    return RequestClassifier.load(WEIGHTS_PATH, encoder)
