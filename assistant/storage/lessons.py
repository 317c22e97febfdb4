"""The stored record of a phrase or name that the user has taught."""

from dataclasses import dataclass, field

from assistant.storage.collections import Collection, Store


@dataclass(frozen=True)
class Lesson:
    id: int
    phrase: str
    meaning: str | None  # Text that parses without any lesson; None if the phrase is not a command.
    name: str = ""  # A name in the meaning, used to bias ASR.
    misheard: str = ""  # The misrecognized form of `name`, if it is safe to replace everywhere.
    # The phrase's embedding, stored so that startup does not encode every lesson.
    embedding: str = field(default="", repr=False)

    @property
    def is_name_correction(self) -> bool:
        """Whether the lesson only corrects a name."""
        return self.meaning == self.name


def get_lesson_collection(store: Store) -> Collection[Lesson]:
    return store.collection("lessons", Lesson)
