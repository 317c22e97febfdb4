"""Sentence and word embeddings from a frozen sentence-embedding model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from assistant.embeddings.arrays import FloatArray, normalize_rows
from assistant.errors import HarkenError
from assistant.runtime.threads import map_in_parallel

MAX_TOKENS = 256  # The longest input that the model was trained on. Longer input is truncated.

# The model's last layer is trained to keep the topic of a sentence and discards its form (question, imperative or
# statement). An inner layer retains the form, so it is an output too.
INNER_LAYER_OUTPUT = b"/encoder/layer.3/output/LayerNorm/Add_1_output_0"


@dataclass(frozen=True, eq=False)
class EncodedSentence:
    words: tuple[str, ...]
    semantic_vector: FloatArray  # Mean of the last layer, with unit norm. Encodes the meaning.
    syntactic_vector: FloatArray  # Mean of the inner layer, with unit norm. Encodes the sentence form.
    word_vectors: FloatArray  # One contextual vector per word; zeros for a word beyond MAX_TOKENS.


class Encoder:
    """A thread-safe sentence encoder.

    Every sentence is encoded alone and unpadded. The model quantizes its activations over the whole input, so in a
    batch a sentence's vector would depend on the other sentences, and training would not match inference.
    """

    def __init__(self, model_directory: Path) -> None:
        """Load only the tokenizer. The model is loaded lazily, because an exact phrase from the CLI never needs it."""
        self._model_directory = model_directory
        with self._translate_load_errors():
            self._tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
            # Identifies the model in cache keys.
            self.fingerprint = str((model_directory / "model.onnx").stat().st_size)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self.encode_cached = lru_cache(maxsize=512)(self._encode_text)  # For short texts that recur.

    @cached_property
    def embedding_size(self) -> int:
        return int(self._session.get_outputs()[0].shape[-1])

    def is_in_vocabulary(self, word: str) -> bool:
        """Return whether `word` is a single token of the vocabulary (about 20,000 common words and names)."""
        return self._tokenizer.token_to_id(word) is not None

    def encode(self, texts: Sequence[str]) -> FloatArray:
        """Return one unit-norm row per text."""
        vectors = np.empty((len(texts), self.embedding_size), np.float32)
        for row, text in enumerate(texts):
            vectors[row] = self._run_model(self._tokenizer.encode(text))[0].mean(axis=0)
        return normalize_rows(vectors)

    def encode_sentence(self, words: Sequence[str]) -> EncodedSentence:
        """Compute the sentence vectors and the word vectors in one forward pass."""
        encoding = self._tokenizer.encode(list(words), is_pretokenized=True)
        last_states, inner_states = self._run_model(encoding)
        word_vectors = np.zeros((len(words), self.embedding_size), np.float32)
        for word_index in range(len(words)):
            if token_range := encoding.word_to_tokens(word_index):
                word_vectors[word_index] = inner_states[slice(*token_range)].mean(axis=0)
        return EncodedSentence(
            tuple(words),
            normalize_rows(last_states.mean(axis=0)),
            normalize_rows(inner_states.mean(axis=0)),
            word_vectors,
        )

    def encode_sentences(self, sentences: Iterable[Sequence[str]]) -> list[EncodedSentence]:
        """Run `encode_sentence` on each of `sentences` in a thread pool."""
        return map_in_parallel(self.encode_sentence, sentences, max_threads=min(4, os.cpu_count() or 1))

    @cached_property
    def _session(self) -> Any:
        from assistant.runtime.onnx_session import open_session

        with self._translate_load_errors():
            return open_session(_add_inner_layer_output((self._model_directory / "model.onnx").read_bytes()))

    def _encode_text(self, text: str) -> FloatArray:
        vector: FloatArray = self.encode([text])[0]
        return vector

    @contextmanager
    def _translate_load_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither tokenizers nor onnxruntime has a narrower base class.
            raise HarkenError(
                f"The sentence encoder in {self._model_directory} could not be loaded: {error}"
            ) from error

    def _run_model(self, encoding: Encoding) -> tuple[FloatArray, FloatArray]:
        """Return each token's hidden state in the last layer and in the inner layer."""
        feed = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        outputs = self._session.run(
            None, {node.name: np.array([feed[node.name]], np.int64) for node in self._session.get_inputs()}
        )
        return outputs[0][0], outputs[-1][0]


def _add_inner_layer_output(model: bytes) -> bytes:
    """Add `INNER_LAYER_OUTPUT` to the outputs of `model`. Protobuf merges fields that are appended to a message."""
    if INNER_LAYER_OUTPUT not in model:  # Another architecture: its last layer is used for both outputs.
        return model
    message = INNER_LAYER_OUTPUT
    for field_number in (1, 12, 7):  # ValueInfoProto.name in GraphProto.output in ModelProto.graph
        message = bytes([field_number << 3 | 2, len(message)]) + message
    return model + message
