"""Previewing and teaching phrases, for the front ends."""

from collections.abc import Callable

from assistant.app.dialogue_host import DialogueHost
from assistant.chat.skill_prompts import generate_paraphrases
from assistant.events import TurnResult
from assistant.storage.lessons import Lesson
from assistant.teaching.paraphrases import Suggestion


class TeachingController:
    """Every method blocks, and loads the NLU if necessary."""

    def __init__(self, dialogue: DialogueHost, wait_for_llm: Callable[[], None]) -> None:
        self._dialogue = dialogue
        self._wait_for_llm = wait_for_llm

    def preview_utterance(self, text: str) -> TurnResult:
        """Return what `text` would do, without doing it."""
        return self._dialogue.call_and_wait(lambda services: services.manager.preview_utterance(text))

    def list_lessons(self) -> list[Lesson]:
        return self._dialogue.call_and_wait(lambda services: services.lessons.list_lessons())

    def teach_phrase(self, phrase: str, meaning: str | None) -> Lesson:
        """Store a lesson. `meaning` is a command in words that Harken understands, or None for "no command"."""
        return self._dialogue.call_and_wait(lambda services: services.lessons.teach_phrase(phrase, meaning))

    def delete_lesson(self, lesson_id: int) -> None:
        self._dialogue.call_and_wait(lambda services: services.lessons.delete_lesson(lesson_id))

    def suggest_phrases(self, name: str, count: int = 12) -> list[Suggestion]:
        """Return the LLM's paraphrases of the examples of the skill or command `name`."""
        seeds = self._dialogue.call_and_wait(lambda services: services.lessons.get_seed_phrases(name))
        self._wait_for_llm()
        proposals = generate_paraphrases(self._dialogue.get_services().language_models.model, seeds, count)
        return self._dialogue.call_and_wait(lambda services: services.lessons.filter_paraphrases(name, proposals))
