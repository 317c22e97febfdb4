"""The user's notes, and a search of them by meaning."""

import functools
import threading
import weakref
from dataclasses import dataclass
from datetime import datetime

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en.lexicon import compute_stem_coverage, extract_stems, is_general_question
from assistant.storage.collections import Collection, Store

MAX_EMBEDDED_NOTES = 500  # The newest. Their embeddings are never saved, so that a deleted note leaves none behind.
_MAX_ENCODINGS_PER_QUERY = 32
_MIN_TOPIC_SIMILARITY = 0.33
_MAX_SIMILARITY_DEFICIT = 0.1  # Relative to the best match.
_MIN_ANSWER_SIMILARITY = 0.35
_MIN_ANSWER_SCORE = 0.95  # The sum of the similarity and the keyword coverage.


@dataclass(frozen=True)
class Note:
    text: str
    taken: datetime


def get_note_collection(store: Store) -> Collection[Note]:
    return store.collection("notes", Note)


class NoteSearch:
    """Thread-safe. Obtain it from `get_note_search`."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store = store
        self._encoder = encoder
        self._lock = threading.Lock()
        self._vectors: dict[str, FloatArray] = {}

    def find_by_topic(self, topic: str) -> dict[int, Note]:
        """Return the notes that are closest to `topic` in meaning, by key, newest first."""
        matches = self._compute_similarities(topic)
        best_similarity = max((similarity for similarity, _, _ in matches), default=0)
        min_similarity = max(_MIN_TOPIC_SIMILARITY, best_similarity - _MAX_SIMILARITY_DEFICIT)
        return {key: note for similarity, key, note in matches if similarity >= min_similarity}

    def find_answer(self, question: str) -> Note | None:
        if is_general_question(question):
            return None
        compute_coverage = functools.partial(compute_stem_coverage, extract_stems(question))
        scored_notes = [
            (similarity + compute_coverage(note.text), note)
            for similarity, _, note in self._compute_similarities(question)
            if similarity >= _MIN_ANSWER_SIMILARITY
        ]
        score, note = max(scored_notes, key=lambda pair: pair[0], default=(0, None))
        return note if score >= _MIN_ANSWER_SCORE else None

    def precompute_embeddings(self) -> None:
        self._get_embedded_notes(MAX_EMBEDDED_NOTES)

    def _compute_similarities(self, query: str) -> list[tuple[float, int, Note]]:
        notes = self._get_embedded_notes(_MAX_ENCODINGS_PER_QUERY)
        return [(float(vector @ self._encoder.encode_cached(query)), key, note) for key, note, vector in notes]

    def _get_embedded_notes(self, max_encodings: int) -> list[tuple[int, Note, FloatArray]]:
        """Encode up to `max_encodings` more notes, and return all that have an embedding, newest first."""
        notes = [*get_note_collection(self._store).all().items()][::-1][:MAX_EMBEDDED_NOTES]
        with self._lock:
            vectors = {note.text: self._vectors[note.text] for _, note in notes if note.text in self._vectors}
            new_texts = [note.text for _, note in notes if note.text not in vectors][:max_encodings]
            self._vectors = vectors = vectors | {text: self._encoder.encode([text])[0] for text in new_texts}
        return [(key, note, vectors[note.text]) for key, note in notes if note.text in vectors]


_instances: weakref.WeakValueDictionary[Store, NoteSearch] = weakref.WeakValueDictionary()


def get_note_search(store: Store, encoder: Encoder) -> NoteSearch:
    """Return the instance for `store`, whose users share the embeddings."""
    return _instances.get(store) or _instances.setdefault(store, NoteSearch(store, encoder))
