"""Lexical similarity of two sentences: the cosine of their TF-IDF weighted word and character n-grams.

Sentence embeddings barely separate short words that determine the intent ("up" and "down", "pause" and "unpause");
n-grams do.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from assistant.embeddings.arrays import FloatArray, normalize_rows

_TERM = re.compile(r"[^\W\d_]+|\d+")


@lru_cache(maxsize=8192)
def _hash_character_ngrams(term: str) -> tuple[int, ...]:
    padded_term = f"<{term}>"
    return tuple(
        crc32(ngram.encode())
        for ngram in [padded_term, *(padded_term[start : start + 4] for start in range(len(padded_term) - 3))]
    )


def _hash_ngrams(words: Sequence[str]) -> NDArray[np.uint32]:
    terms = ["0" if term.isdigit() else term for term in _TERM.findall(" ".join(words).lower())]
    ngram_hashes = {ngram for term in terms for ngram in _hash_character_ngrams(term)}
    if terms:
        ngram_hashes.update(crc32(f"{left} {right}".encode()) for left, right in pairwise(["^", *terms, "$"]))
    return np.array(sorted(ngram_hashes), np.uint32)


def _compute_idf(document_frequencies: NDArray[np.integer], document_count: int) -> FloatArray:
    return np.asarray(1 + np.log((1 + document_count) / (1 + document_frequencies)), np.float32)


@dataclass(frozen=True, eq=False)
class NgramIndex:
    """An inverted index: n-gram `grams[i]` occurs in the sentences `rows[starts[i]:starts[i + 1]]`.

    The field names are keys in the classifier's cache file.
    """

    grams: NDArray[np.uint32]
    starts: NDArray[np.int32]
    rows: NDArray[np.int32]
    lengths: FloatArray  # The L2 norm of each sentence's TF-IDF vector.

    @classmethod
    def from_sentences(cls, sentences: Sequence[Sequence[str]]) -> Self:
        hashes = [_hash_ngrams(words) for words in sentences]
        rows = np.repeat(np.arange(len(hashes), dtype=np.int32), [len(sentence_hashes) for sentence_hashes in hashes])
        all_hashes = np.concatenate(hashes)
        rows = rows[np.argsort(all_hashes, kind="stable")]
        grams, counts = np.unique(all_hashes, return_counts=True)
        squared_norms = np.bincount(rows, np.repeat(_compute_idf(counts, len(hashes)) ** 2, counts), len(hashes))
        starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        return cls(grams, starts, rows, np.sqrt(np.maximum(squared_norms, 1)).astype(np.float32))

    def compute_similarities(self, words: Sequence[str]) -> FloatArray:
        """Return the cosine similarity of `words` to each indexed sentence."""
        hashes = _hash_ngrams(words)
        # An n-gram that is not in the index gets an empty range and the maximum IDF.
        starts = self.starts[np.searchsorted(self.grams, hashes, "left")]
        ends = self.starts[np.searchsorted(self.grams, hashes, "right")]
        idf = _compute_idf(ends - starts, len(self.lengths))
        rows = np.concatenate([self.rows[:0], *(self.rows[start:end] for start, end in zip(starts, ends, strict=True))])
        products = np.bincount(rows, np.repeat(idf * normalize_rows(idf), ends - starts), len(self.lengths))
        return products.astype(np.float32) / self.lengths
