"""Reuses the sentence vectors of the last training run. Encoding is half of the training time."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from assistant.embeddings.array_cache import ArrayCache
from assistant.embeddings.encoder import EncodedSentence, Encoder

VERSION = "sentences 1"


class CachingEncoder:
    """Returns exactly what `encoder` would, and runs it only on the sentences that are not in the file at `path`."""

    def __init__(self, encoder: Encoder, path: Path) -> None:
        self.fingerprint, self.embedding_size = encoder.fingerprint, encoder.embedding_size
        self._encoder = encoder
        self._cache = ArrayCache(path, f"{VERSION} {encoder.fingerprint}")
        self._sentences = {sentence.words: sentence for sentence in self._load_sentences()}
        self._used_sentences: dict[tuple[str, ...], EncodedSentence] = {}

    def encode_sentences(self, sentences: Iterable[Sequence[str]]) -> list[EncodedSentence]:
        keys = [tuple(words) for words in sentences]
        new_sentences = self._encoder.encode_sentences(words for words in keys if words not in self._sentences)
        self._sentences |= {sentence.words: sentence for sentence in new_sentences}
        self._used_sentences |= {words: self._sentences[words] for words in keys}
        return [self._sentences[words] for words in keys]

    def save_used_sentences(self) -> None:
        """Replace the file's contents with the results of `encode_sentences`, so that its size stays bounded."""
        if not (sentences := self._used_sentences.values()):
            return
        self._cache.save(
            {
                "words": json.dumps(list(self._used_sentences)),
                "semantic_vectors": [sentence.semantic_vector for sentence in sentences],
                "syntactic_vectors": [sentence.syntactic_vector for sentence in sentences],
                "word_vectors": np.concatenate([sentence.word_vectors for sentence in sentences]),
            }
        )

    def _load_sentences(self) -> list[EncodedSentence]:
        if not (arrays := self._cache.load()):
            return []
        keys = [tuple(words) for words in json.loads(str(arrays["words"]))]
        word_vectors = np.split(arrays["word_vectors"], np.cumsum([len(words) for words in keys])[:-1])
        columns = keys, arrays["semantic_vectors"], arrays["syntactic_vectors"], word_vectors
        return [EncodedSentence(*fields) for fields in zip(*columns, strict=True)]
