"""Training examples for the intent classifier's out-of-scope class.

The text files are model-written. `centroids.npz` holds no text, only the cluster centroids of real requests that no
skill serves. `python -m benchmarks.make_centres` builds it from the training splits of CLINC150 (Larson et al., CC BY
3.0), HWU64 (Liu et al., CC BY 4.0) and Banking77 (Casanueva et al., CC BY 4.0).
"""

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from assistant.embeddings.arrays import load_arrays, normalize_rows
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.language.en import command_cues
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.models.caching_encoder import CachingEncoder
from assistant.text.tokens import get_token_texts

OUT_OF_SCOPE = "out_of_scope"
CHAT_EXAMPLES_PATH = DATA_DIRECTORY / "out_of_scope" / "chat.txt"
REQUEST_EXAMPLES_PATH = DATA_DIRECTORY / "out_of_scope" / "requests.txt"
CENTROIDS_PATH = DATA_DIRECTORY / "out_of_scope" / "centroids.npz"
CENTROIDS_VERSION = "centres 1"

# An example is dropped if its cosine to any command example reaches the limit. The limit for chat is higher, because
# many chat examples are deliberate hard negatives.
MAX_CHAT_SIMILARITY = 0.95
MAX_REQUEST_SIMILARITY = 0.75


def load_out_of_scope_examples(
    encoder: Encoder | CachingEncoder, commands: Sequence[EncodedSentence]
) -> list[EncodedSentence]:
    """Return the `OUT_OF_SCOPE` examples, except those similar to `commands`: a new skill may serve any request."""
    command_vectors = np.array([sentence.semantic_vector for sentence in commands], np.float32).reshape(
        -1, encoder.embedding_size
    )

    def drop_similar_examples(examples: list[EncodedSentence], max_similarity: float) -> list[EncodedSentence]:
        vectors = np.array([example.semantic_vector for example in examples], np.float32).reshape(
            -1, encoder.embedding_size
        )
        similarities = (vectors @ command_vectors.T).max(axis=1, initial=0)
        return [
            example for example, similarity in zip(examples, similarities, strict=True) if similarity < max_similarity
        ]

    requests = encoder.encode_sentences(_read_examples(REQUEST_EXAMPLES_PATH)) + _load_centroids(encoder)
    return drop_similar_examples(
        encoder.encode_sentences(_read_examples(CHAT_EXAMPLES_PATH)), MAX_CHAT_SIMILARITY
    ) + drop_similar_examples(requests, MAX_REQUEST_SIMILARITY)


def load_out_of_scope_imperatives() -> list[tuple[str, ...]]:
    """Return the out-of-scope requests that are imperatives, such as "pay the electricity bill".

    Training uses them as values of free-text slots, so that a reminder's topic does not affect its classification.
    """
    return [
        words for words in _read_examples(REQUEST_EXAMPLES_PATH) if words[0] not in command_cues.NON_IMPERATIVE_OPENERS
    ]


def compute_fingerprint() -> str:
    """Return a checksum of the example files, for use in a cache key."""
    return str(
        crc32(b"".join(path.read_bytes() for path in (CHAT_EXAMPLES_PATH, REQUEST_EXAMPLES_PATH, CENTROIDS_PATH)))
    )


def _read_examples(path: Path) -> list[tuple[str, ...]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [get_token_texts(tokenize(line)) for line in lines if line and not line.startswith("#")]


def _load_centroids(encoder: Encoder | CachingEncoder) -> list[EncodedSentence]:
    arrays = load_arrays(CENTROIDS_PATH, CENTROIDS_VERSION)
    # The centroids are valid only for the encoder that produced them.
    if str(arrays["encoder"]) != encoder.fingerprint:
        return []
    semantic_vectors, syntactic_vectors = (
        normalize_rows(arrays[name].astype(np.float32)) for name in ("vectors", "forms")
    )
    return [
        EncodedSentence((), semantic, syntactic, semantic_vectors[:0])
        for semantic, syntactic in zip(semantic_vectors, syntactic_vectors, strict=True)
    ]
