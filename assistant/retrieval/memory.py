"""Store and retrieve the facts that the user has asked Harken to remember."""

import itertools
import re
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.erasure import erase_all_copies
from assistant.errors import HarkenError
from assistant.language.en.lexicon import (
    compute_stem_coverage,
    extract_keywords,
    extract_stems,
    is_general_question,
    is_personal_question,
    stem_word,
    swap_pronouns,
)
from assistant.storage.collections import Store
from assistant.text.spelling import respell_text
from assistant.text.tokens import normalize_words, split_words

MAX_FACT_CHARS = 500
_MAX_CANDIDATE_COUNT = 8
_MIN_CANDIDATE_SIMILARITY = 0.2
_RECENCY_SCORE_MARGIN = 0.12  # Within this margin of the best score the newest wins, because facts change.


@dataclass(frozen=True)
class Fact:
    text: str

    @classmethod
    def from_text(cls, text: str) -> Fact:
        text = " ".join(text.split())
        if not 0 < len(text) <= MAX_FACT_CHARS:
            raise HarkenError(f"A memory must have between 1 and {MAX_FACT_CHARS} characters. A note can be longer.")
        return cls(text)


@dataclass(frozen=True)
class MemoryItem:
    id: int
    text: str

    @property
    def second_person_text(self) -> str:
        """The text as a clause that follows "You told me" or "Forget"."""
        text = re.sub(r"^(The|A|An|To|There|It)\b", lambda word: word[0].lower(), swap_pronouns(self.text))
        return text if text.startswith("to ") else f"that {text}"


class MemoryStore:
    """Thread-safe. Obtain it from `get_memory_store`."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self.facts = store.collection("memories", Fact)
        self.last_retrieved_id: int | None = None  # The memory that chat quoted last: the referent of "forget that".
        self._store = store
        self._encoder = encoder
        self._lock = threading.Lock()
        self._encoded_facts: Mapping[int, Fact] = {}
        self._vectors: dict[str, FloatArray] = {}

    def list_memories(self) -> list[MemoryItem]:
        """Return the memories, oldest first."""
        return [MemoryItem(key, fact.text) for key, fact in self.facts.all().items()]

    def add(self, text: str) -> int:
        return self.facts.add(Fact.from_text(text))

    def edit(self, memory_id: int, text: str) -> None:
        self.facts.put(memory_id, Fact.from_text(text))

    def delete_memories(self, *ids: int, skill: str) -> None:
        """Erase the memories and every copy of their text. `skill` names the skill whose turns handled them."""
        facts = self.facts.all()
        erase_all_copies(self._store, skill, [facts[key].text for key in ids if key in facts])
        self.facts.remove(*ids)

    def precompute_embeddings(self) -> None:
        """Encode every memory in advance, to keep encoding off the query path."""
        self._get_embedded_facts()

    def find_similar(self, vector: FloatArray, min_similarity: float) -> list[tuple[float, MemoryItem]]:
        """Return (similarity, memory) pairs from `min_similarity` up, most similar first."""
        facts, vectors = self._get_embedded_facts()
        scores = [(float(vectors[fact.text] @ vector), key) for key, fact in facts.items()]
        matches = sorted((pair for pair in scores if pair[0] >= min_similarity), reverse=True)
        return [(score, MemoryItem(key, facts[key].text)) for score, key in matches]

    def retrieve_memory(
        self, question: str, vector: FloatArray | None = None, is_explicit_request: bool = False
    ) -> MemoryItem | None:
        """Return the memory that answers `question`. `is_explicit_request` rules out a general-knowledge question."""
        if is_general_question(question) and not is_explicit_request:
            return None
        is_about_user = is_explicit_request or is_personal_question(question)
        matches = []
        for similarity, spelled_question, memory in self._rank_memories(question, vector)[:_MAX_CANDIDATE_COUNT]:
            coverage = compute_stem_coverage(extract_stems(spelled_question), memory.text)
            if _is_match(similarity, coverage, is_about_user) and not _has_conflicting_modifier(
                spelled_question, memory.text
            ):
                matches.append((similarity + coverage, memory))
        best_score = max((score for score, _ in matches), default=0)
        return max(
            (memory for score, memory in matches if score >= best_score - _RECENCY_SCORE_MARGIN),
            key=lambda memory: memory.id,
            default=None,
        )

    def _rank_memories(self, question: str, vector: FloatArray | None) -> list[tuple[float, str, MemoryItem]]:
        """Return (similarity, question, memory), most similar first, with `question` in each memory's spelling."""
        facts, vectors = self._get_embedded_facts()
        question_vectors = {} if vector is None else {normalize_words(question): vector}
        candidates = []
        for key, fact in facts.items():
            spelled_question = respell_text(question, fact.text)
            if (spelling := normalize_words(spelled_question)) not in question_vectors:
                question_vectors[spelling] = self._encoder.encode([spelled_question])[0]
            similarity = float(vectors[fact.text] @ question_vectors[spelling])
            if similarity >= _MIN_CANDIDATE_SIMILARITY:
                candidates.append((similarity, spelled_question, MemoryItem(key, fact.text)))
        return sorted(candidates, key=lambda candidate: (candidate[0], candidate[2].id), reverse=True)

    def _get_embedded_facts(self) -> tuple[Mapping[int, Fact], Mapping[str, FloatArray]]:
        with self._lock:
            facts = self.facts.all()
            if facts is not self._encoded_facts:
                cached_vectors = self._vectors
                self._vectors = {
                    fact.text: cached_vectors[fact.text]
                    if fact.text in cached_vectors
                    else self._encoder.encode([fact.text])[0]
                    for fact in facts.values()
                }
                self._encoded_facts = facts
            return facts, self._vectors


_instances: weakref.WeakValueDictionary[Store, MemoryStore] = weakref.WeakValueDictionary()


def _is_match(similarity: float, keyword_coverage: float, is_about_user: bool) -> bool:
    if not is_about_user:
        return keyword_coverage >= 0.66 and similarity >= 0.55
    return keyword_coverage > 0.5 or similarity >= 0.35


def _has_conflicting_modifier(question: str, memory_text: str) -> bool:
    """Return whether a shared noun has different modifiers: phone and locker number, my and Anna's birthday."""
    modifiers_by_noun = {
        stem_word(word): modifier
        for modifier, word in itertools.pairwise(split_words(memory_text))
        if extract_keywords(modifier)
    }
    for modifier, word in itertools.pairwise(split_words(question)):
        if memory_modifier := extract_keywords(word) and modifiers_by_noun.get(stem_word(word)):
            has_other_owner = (
                modifier in ("my", "our")
                and memory_modifier.endswith("'s")
                and memory_modifier not in split_words(question)
            )
            if has_other_owner or not extract_stems(modifier) <= extract_stems(memory_text):
                return True
    return False


def get_memory_store(store: Store, encoder: Encoder) -> MemoryStore:
    """Return the instance for `store`. Its users share the embeddings and `last_retrieved_id`."""
    return _instances.get(store) or _instances.setdefault(store, MemoryStore(store, encoder))
