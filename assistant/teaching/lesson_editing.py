"""Create lessons, and build the edit that stores one."""

from dataclasses import replace

from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.storage.collections import Edit, Store
from assistant.storage.lessons import Lesson, get_lesson_collection
from assistant.teaching import name_corrections
from assistant.teaching.lessons import compute_phrase_key, extract_content_tokens, serialize_embedding
from assistant.text.tokens import detokenize

MAX_LESSONS = 1_000


def create_lesson(store: Store, encoder: Encoder, phrase: str, meaning: str | None) -> Lesson:
    lesson = Lesson(store.new_key(), phrase, meaning, embedding=serialize_embedding(encoder, phrase))
    correction = name_corrections.find_changed_name(
        extract_content_tokens(phrase), extract_content_tokens(meaning or ""), encoder.is_in_vocabulary
    )
    if correction is None:
        return lesson
    return replace(
        lesson,
        name=detokenize(correction.name),
        misheard=correction.get_replaceable_text(encoder.is_in_vocabulary, is_user_confirmed=False),
    )


def build_add_edit(store: Store, lesson: Lesson) -> Edit[Lesson]:
    """Return the edit that stores `lesson` and removes any other lesson for the same phrase."""
    lessons, phrase_key = get_lesson_collection(store).all(), compute_phrase_key(lesson.phrase)
    replaced_ids = [
        existing.id
        for existing in lessons.values()
        if existing.is_name_correction == lesson.is_name_correction
        and compute_phrase_key(existing.phrase) == phrase_key
    ]
    if len(lessons) - len(replaced_ids) >= MAX_LESSONS:
        raise HarkenError(f"I can keep {MAX_LESSONS:,} lessons, and have that many. Please remove one first.")
    return get_lesson_collection(store).edit({**dict.fromkeys(replaced_ids), lesson.id: lesson})
