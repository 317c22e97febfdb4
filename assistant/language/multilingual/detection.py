"""Distinguishes text in the user's language from English. For an English user, that loads no model."""

import functools
from typing import Any

from assistant.settings.languages import ENGLISH, LANGUAGE_NAMES

_MIN_FOREIGN_PROBABILITY = 0.3  # A word or two score near 0.5, and then the user's language is the likelier.
_MAX_ANALYZED_CHARS = 300  # A request comes first, and may be followed by material in another language.


def predict_foreign_probability(text: str, language: str) -> float:
    """Return the probability that `text` is in `language` rather than in English, or 0 if `language` is English."""
    if language == ENGLISH:
        return 0.0
    return float(dict(load_language_identifier(language).rank(text[:_MAX_ANALYZED_CHARS]))[language])


def is_foreign_text(text: str, language: str) -> bool:
    """Return whether `text` is in `language`, or is too short to tell. English-only models must not judge it."""
    return predict_foreign_probability(text, language) >= _MIN_FOREIGN_PROBABILITY


def predict_languages(*texts: str) -> list[dict[str, float]]:
    """Return the probability of each of `LANGUAGE_NAMES` for each text. The model is loaded for this call only."""
    identifier = _create_identifier(list(LANGUAGE_NAMES))
    return [dict(identifier.rank(text)) for text in texts]


@functools.lru_cache(maxsize=1)
def load_language_identifier(language: str) -> Any:
    return _create_identifier([ENGLISH, language])


def _create_identifier(languages: list[str]) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(languages)
    return identifier
