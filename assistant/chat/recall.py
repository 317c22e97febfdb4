"""Retrieves what the user said earlier in the conversation, by meaning."""

from collections.abc import Sequence

import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en.lexicon import is_question
from assistant.language.en.request_cues import CONVERSATION_REFERENCE

_MIN_SIMILARITY = 0.35
_MAX_RESULTS = 3


def find_related_utterances(encoder: Encoder, text: str, vector: FloatArray, utterances: Sequence[str]) -> list[str]:
    """Return the `utterances` that `text`, with embedding `vector`, may refer to, oldest first.

    An explicit reference ("which city did I say?") often shares no topic with its target, so it has no threshold.
    """
    is_explicit = bool(CONVERSATION_REFERENCE.search(text)) and is_question(text)
    candidates = [utterance for utterance in utterances if is_explicit or not is_question(utterance)]
    similarities = np.array([encoder.encode_cached(utterance) @ vector for utterance in candidates])
    best_indices = np.argsort(-similarities)[:_MAX_RESULTS]
    return [
        candidates[index] for index in sorted(best_indices) if is_explicit or similarities[index] >= _MIN_SIMILARITY
    ]
