"""Metrics that count words and need no model."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from assistant.language.en.lexicon import extract_stems
from assistant.text.tokens import split_words

_REPETITION_NGRAM_SIZE = 3
_DIVERSITY_NGRAM_SIZE = 2


def score_new_content(context: Sequence[str], reply: str) -> float:
    """Return log(1 + n), where n counts the distinct keyword stems of `reply` that are not in `context`."""
    return math.log1p(len(extract_stems(reply) - extract_stems(" ".join(context))))


def score_non_repetition(context: Sequence[str], reply: str) -> float:
    """Return the fraction of the trigrams of `reply` that occur neither in `context` nor earlier in `reply`."""
    ngrams = _list_ngrams(split_words(reply), _REPETITION_NGRAM_SIZE)
    context_ngrams = _list_ngrams(split_words(" ".join(context)), _REPETITION_NGRAM_SIZE)
    return len(set(ngrams).difference(context_ngrams)) / len(ngrams) if ngrams else 1.0


class BigramDistribution:
    """The relative frequencies of the bigrams in a pool of replies."""

    def __init__(self, replies: Iterable[str]) -> None:
        self._counts = Counter(bigram for reply in replies for bigram in self._list_bigrams(reply))
        self._total = self._counts.total()

    def score_diversity(self, reply: str) -> float:
        """Return the mean surprisal of the bigrams of `reply`, which must be in the pool, in nats.

        The length-weighted mean over the pool is its bigram entropy.
        """
        return fmean(math.log(self._total / self._counts[bigram]) for bigram in self._list_bigrams(reply))

    @staticmethod
    def _list_bigrams(reply: str) -> list[tuple[str, ...]]:
        return _list_ngrams(["", *split_words(reply), ""], _DIVERSITY_NGRAM_SIZE)  # "" marks the boundaries.


def _list_ngrams(words: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
