"""The keys and embeddings of a lesson's phrase, and the names of the lesson commands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en.fillers import remove_fillers, strip_politeness
from assistant.language.en.numbers import NUMBER
from assistant.language.en.tokenizer import tokenize
from assistant.storage.lessons import Lesson
from assistant.text.tokens import Tokens, join_normalized


@dataclass(frozen=True)
class LessonCommands:
    """The names under which a skill exposes lessons as commands. That skill declares them."""

    skill: str
    add: str  # Has the slots `phrase`, `meaning` and `was`, the purpose of the command that `phrase` already means.
    remove: str  # With no slots, removes the newest lesson.


def extract_content_tokens(text: str) -> Tokens:
    """Tokenize `text` without fillers and politeness phrases."""
    return strip_politeness(remove_fillers(tokenize(text)))


def compute_phrase_key(text: str) -> str:
    """Return a key that is invariant to ASR spelling: "Nap-time!" equals "naptime", and "it's" equals "its"."""
    words = join_normalized(extract_content_tokens(text)).replace("'", "").split()
    for span in reversed(NUMBER.find_spans(words)):
        words[span.start : span.end] = [f"<{span.value:g}>"]
    return "".join(words)


def serialize_embedding(encoder: Encoder, phrase: str) -> str:
    vector = encoder.encode([join_normalized(extract_content_tokens(phrase))])[0]
    return f"{encoder.fingerprint}:{vector.astype('<f2').tobytes().hex()}"


def load_lesson_vectors(encoder: Encoder, lessons: Sequence[Lesson]) -> FloatArray:
    """Return one row per lesson. A lesson embedded by a different encoder is encoded again."""
    prefix = f"{encoder.fingerprint}:"
    embeddings = (
        lesson.embedding if lesson.embedding.startswith(prefix) else serialize_embedding(encoder, lesson.phrase)
        for lesson in lessons
    )
    return np.array([np.frombuffer(bytes.fromhex(text.removeprefix(prefix)), "<f2") for text in embeddings], np.float32)
