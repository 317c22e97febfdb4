"""Validate, store, list and delete lessons."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.errors import HarkenError
from assistant.language.en import control_acts
from assistant.language.en.correction_acts import TeachingControlAct, parse_teaching_act
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, IntentHypothesis
from assistant.storage.collections import Store
from assistant.storage.lessons import Lesson, get_lesson_collection
from assistant.teaching import name_corrections
from assistant.teaching import paraphrases as teaching_paraphrases
from assistant.teaching.lesson_editing import build_add_edit, create_lesson
from assistant.teaching.lesson_matcher import MAX_PHRASE_TOKENS, get_top_hypotheses
from assistant.teaching.lessons import compute_phrase_key, extract_content_tokens
from assistant.teaching.paraphrases import Suggestion
from assistant.teaching.parser import UtteranceParser
from assistant.text.limits import check_text_length
from assistant.text.tokens import detokenize


class LessonService:
    def __init__(self, parser: UtteranceParser, store: Store) -> None:
        self._parser, self._store = parser, store
        self._encoder = parser.intent_ranker.encoder

    def list_lessons(self) -> list[Lesson]:
        """Return the lessons, oldest first. Thread-safe."""
        return list(get_lesson_collection(self._store).all().values())

    def teach_phrase(self, phrase: str, meaning: str | None) -> Lesson:
        """Store a lesson. `meaning` is a command, the correct spelling of a name, or None if `phrase` is no command."""
        lesson = self.build_lesson(phrase, meaning)
        with self._store.transaction():
            build_add_edit(self._store, lesson).apply()
        return lesson

    def delete_lesson(self, lesson_id: int) -> None:
        if get_lesson_collection(self._store).get(lesson_id) is None:
            raise HarkenError("There is no such lesson.")
        get_lesson_collection(self._store).remove(lesson_id)

    def get_seed_phrases(self, name: str) -> list[str]:
        """Return examples of the skill or command `name` for the LLM to paraphrase."""
        return [seed.transcript for seed in teaching_paraphrases.select_seed_examples(self._parser, name)]

    def filter_paraphrases(self, name: str, paraphrases: Sequence[str]) -> list[Suggestion]:
        """Return the `paraphrases` that are valid as new lessons."""
        return teaching_paraphrases.filter_paraphrases(
            self._parser, name, [text for text in paraphrases if not self.get_rejection_reason(text)]
        )

    def build_lesson(self, phrase: str, meaning: str | None) -> Lesson:
        """Return the lesson without storing it. Raises HarkenError if it is invalid."""
        check_text_length(phrase + (meaning or ""))
        phrase, meaning = " ".join(phrase.split()), meaning and " ".join(meaning.split())
        if reason := self.get_rejection_reason(phrase):
            raise HarkenError(reason)
        if meaning is None or self.parse_commands(meaning):
            if meaning and compute_phrase_key(meaning) == compute_phrase_key(phrase):
                raise HarkenError(f"I already understand “{phrase}”.")
            return create_lesson(self._store, self._encoder, phrase, meaning)
        phrase_tokens, meaning_tokens = tokenize(phrase), tokenize(meaning)
        if correction := name_corrections.find_changed_name(
            phrase_tokens, meaning_tokens, self._encoder.is_in_vocabulary
        ) or name_corrections.match_standalone_name(phrase_tokens, meaning_tokens, self._encoder.is_in_vocabulary):
            return self.build_name_lesson(correction, is_confirmed=True)
        raise HarkenError(f"I don't know how to do this: “{meaning}”. Give it in words that I already understand.")

    def build_name_lesson(self, correction: name_corrections.NameCorrection, is_confirmed: bool) -> Lesson:
        lesson = Lesson(
            self._store.new_key(),
            detokenize(correction.misheard_tokens),
            detokenize(correction.name),
            name=detokenize(correction.name),
        )
        return replace(lesson, misheard=correction.get_replaceable_text(self._encoder.is_in_vocabulary, is_confirmed))

    def parse_commands(self, meaning: str) -> list[IntentHypothesis]:
        """Return the commands in `meaning`, or [] unless all of it is executable without lessons."""
        acts = self._parser.parse_without_lessons(meaning)
        hypotheses = get_top_hypotheses(acts)
        is_executable = all(
            hypothesis.confidence >= EXECUTE_THRESHOLD or hypothesis.intent.read_only for hypothesis in hypotheses
        )
        is_lesson_command = any(
            hypothesis.intent.skill == self._parser.lesson_commands.skill for hypothesis in hypotheses
        )
        return hypotheses if is_executable and len(hypotheses) == len(acts) and not is_lesson_command else []

    def get_rejection_reason(self, phrase: str) -> str:
        """Return why `phrase` cannot be taught, or "". No lesson may override a control act or a lesson command."""
        tokens = extract_content_tokens(phrase)
        if not tokens:
            return "A lesson needs a phrase."
        if len(tokens) > MAX_PHRASE_TOKENS:
            return f"A phrase to learn can have {MAX_PHRASE_TOKENS} words at most."
        confident_hypotheses = [
            hypothesis
            for hypothesis in get_top_hypotheses(self._parser.parse_without_lessons(phrase))
            if hypothesis.confidence >= EXECUTE_THRESHOLD
        ]
        is_lesson_command = any(
            hypothesis.intent.skill == self._parser.lesson_commands.skill for hypothesis in confident_hypotheses
        )
        if (
            is_lesson_command
            or control_acts.match_control_act(tokens)
            or isinstance(parse_teaching_act(phrase), TeachingControlAct)
        ):
            return f"I need “{phrase}” for myself."
        return ""
