"""Token coverage: find the content words of an utterance that a hypothesis does not explain."""

from collections.abc import Sequence
from functools import cache

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en import lexicon
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.numbers import NUMBER
from assistant.nlu.schema import Intent

MIN_PARAPHRASE_SIMILARITY = 0.62  # The minimum cosine between a word and a vocabulary word that it paraphrases.


class CoverageChecker:
    """Checks the words outside a hypothesis's slots against the vocabulary of its skill."""

    def __init__(self, intents: Sequence[Intent], encoder: Encoder) -> None:
        self._encoder = encoder
        self._intents = intents
        self._get_skill_stems = cache(self._collect_skill_stems)
        self._get_vocabulary_vectors = cache(self._encode_vocabulary)  # Lazy, because most commands never need it.

    def find_unexplained_words(self, intent: Intent, words: Sequence[str]) -> tuple[str, ...]:
        """Return the `words` that are neither function words nor in, or similar to, the vocabulary of `intent`."""
        return tuple(word for word in words if not self._is_explained(intent, word))

    def compute_similarity(self, intent: Intent, word: str) -> float:
        """Return the highest cosine between `word` and a content word of the examples of `intent`."""
        return float((self._get_vocabulary_vectors(intent) @ self._encoder.encode_cached(word)).max(initial=0))

    def _is_explained(self, intent: Intent, word: str) -> bool:
        if word in intent.vocabulary or lexicon.is_function_word(word):
            return True
        if word in lexicon.SCOPE_OPERATORS or _is_value(word):
            return False  # Their embeddings are close to those of other values and operators: "yesterday", "today".
        return (
            lexicon.stem_word(word) in self._get_skill_stems(intent.skill)
            or self.compute_similarity(intent, word) >= MIN_PARAPHRASE_SIMILARITY
        )

    def _collect_skill_stems(self, skill: str) -> frozenset[str]:
        return frozenset(
            lexicon.stem_word(word) for intent in self._intents if intent.skill == skill for word in intent.vocabulary
        )

    def _encode_vocabulary(self, intent: Intent) -> FloatArray:
        return self._encoder.encode([word for word in intent.vocabulary if not lexicon.is_function_word(word)])


def _is_value(word: str) -> bool:
    return any(map(str.isdigit, word)) or any(grammar.find_spans([word]) for grammar in (NUMBER, MOMENT))
