"""Erase the copies of deleted text: in the history, the feedback, the lessons and the language model's context."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from assistant.events import TurnResult
from assistant.feedback.records import FeedbackStore
from assistant.language.en.lexicon import extract_keywords, extract_stems, stem_word
from assistant.storage.collections import Store
from assistant.storage.history import History
from assistant.storage.lessons import Lesson, get_lesson_collection
from assistant.storage.trash import Trash, TrashEntry
from assistant.text.tokens import split_words

_PREFIX_KEYWORDS = 4  # A reply quotes only the start of a long text.
_MIN_VERBATIM_WORDS = 4  # Shorter word sequences recur by chance.


class DeletedText:
    """Recognize quotations of any of several texts, in time that does not grow with their number."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.search_terms: set[str] = set()  # Every quotation contains one of these.
        self._texts_by_stem: dict[str, list[str]] = defaultdict(list)
        for text in set(texts):
            terms = extract_keywords(text) or split_words(text)
            self.search_terms.update(terms)
            for term in terms:
                self._texts_by_stem[stem_word(term)].append(text)

    def is_paraphrased_in(self, other: str, min_stems: int = 1) -> bool:
        """Return whether `other` holds the first keywords of a text, or over half of its stems and `min_stems`."""
        other_stems = set(map(stem_word, split_words(other)))
        for text in self._find_candidates(other_stems):
            text_stems = list(dict.fromkeys(map(stem_word, extract_keywords(text) or split_words(text))))
            shared_count = len(other_stems.intersection(text_stems))
            has_prefix = other_stems.issuperset(text_stems[:_PREFIX_KEYWORDS])
            if shared_count >= min_stems and (has_prefix or shared_count > len(text_stems) / 2):
                return True
        return False

    def is_verbatim_in(self, other: str) -> bool:
        other_words = split_words(other)
        padded = f" {' '.join(other_words)} "
        candidates = map(split_words, self._find_candidates(set(map(stem_word, other_words))))
        return any(len(text) >= _MIN_VERBATIM_WORDS and f" {' '.join(text)} " in padded for text in candidates)

    def contains_fragment(self, fragment: str) -> bool:
        fragment_stems = extract_stems(fragment)
        return any(fragment_stems <= extract_stems(text) for text in self._find_candidates(fragment_stems))

    def _find_candidates(self, other_stems: set[str]) -> Iterator[str]:
        return iter({text for term in other_stems for text in self._texts_by_stem.get(term, ())})


def erase_quotations(store: Store, skill: str, texts: Iterable[str]) -> None:
    """Erase the history turns in which `skill` handled one of `texts`, and whatever repeats one verbatim.

    Other conversation that merely shares words with a text stays, because the deletion can still be undone.
    """
    deleted = DeletedText(texts)
    _erase_history_turns(store, skill, deleted, is_permanent=False)
    FeedbackStore(store).erase_matching(deleted.is_verbatim_in)


def erase_all_copies(store: Store, skill: str, texts: Iterable[str]) -> None:
    """Erase every history turn, feedback record and lesson that paraphrases one of `texts`, and reset chat context."""
    deleted = DeletedText(texts)
    _erase_history_turns(store, skill, deleted, is_permanent=True)

    def is_copy(text: str) -> bool:
        return deleted.is_paraphrased_in(text, min_stems=2)

    def is_lesson_copy(lesson: Lesson) -> bool:
        is_match = deleted.contains_fragment if lesson.is_name_correction else is_copy
        return is_match(lesson.phrase) or is_match(lesson.meaning or "")

    with store.transaction():
        FeedbackStore(store).erase_matching(is_copy)
        lessons = get_lesson_collection(store)
        lessons.remove(*(key for key, lesson in lessons.all().items() if is_lesson_copy(lesson)))
        store.collection("erasures", int).put(0, get_erasure_count(store) + 1)


def erase_trash_entries(store: Store, entries: Mapping[int, TrashEntry]) -> None:
    """Remove `entries` from the trash, with all copies of their text."""
    texts_by_skill = defaultdict(list)
    for entry in entries.values():
        texts_by_skill[entry.command.partition(".")[0]].append(entry.text)
    for skill_name, texts in texts_by_skill.items():
        erase_all_copies(store, skill_name, texts)
    Trash(store).remove_entries(entries)


def get_erasure_count(store: Store) -> int:
    """Count the calls of `erase_all_copies` in any process. Chat discards its context when the count changes."""
    return store.collection("erasures", int).get(0) or 0


def _erase_history_turns(store: Store, skill: str, deleted: DeletedText, is_permanent: bool) -> None:
    def is_copy(turn_result: TurnResult) -> bool:
        is_own_turn = any(intent.partition(".")[0] == skill for intent in turn_result.intents)
        return any(
            deleted.is_paraphrased_in(text, min_stems=1 if is_own_turn else 2)
            if is_own_turn or is_permanent
            else deleted.is_verbatim_in(text)
            for text in (turn_result.heard, turn_result.reply)
        )

    if store.path is None:  # A dry run has no history file.
        return
    with contextlib.closing(History.open_default()) as history:
        records = history.read(history.search_any(deleted.search_terms))
        if record_ids := [record_id for record_id, record in records.items() if is_copy(record.outcome)]:
            history.erase_turns(*record_ids)
