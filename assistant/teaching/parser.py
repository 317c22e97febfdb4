"""Parse utterances and calls to dialogue acts, from the skills' examples, their dynamic phrases and the lessons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from assistant.dialogue.plan import Capture
from assistant.errors import HarkenError
from assistant.events import Call
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct, DialogueContext, InformAct, IntentHypothesis, SelectAct
from assistant.nlu.intent_ranker import IntentRanker, SegmentAnalysis
from assistant.nlu.models.training import NluModel
from assistant.nlu.parser import MAX_COMMAND_TOKENS, parse_utterance
from assistant.nlu.request_filter import RequestFilter
from assistant.paths import get_cache_directory
from assistant.skills.registry import SkillRegistry
from assistant.storage.lessons import Lesson, get_lesson_collection
from assistant.teaching import name_corrections
from assistant.teaching.lesson_matcher import LessonMatcher, get_top_hypotheses
from assistant.teaching.lessons import LessonCommands
from assistant.text.tokens import join_normalized


class UtteranceParser:
    """Applies lessons only while the skill that owns `lesson_commands` is available."""

    def __init__(self, registry: SkillRegistry, lesson_commands: LessonCommands) -> None:
        intents = sorted(registry.intents.values(), key=lambda intent: intent.name)
        model = NluModel.load_or_train(intents, registry.encoder, get_cache_directory() / "nlu")
        self.intent_ranker = IntentRanker(intents, model, registry.encoder)
        self.lesson_commands = lesson_commands
        self._request_filter = RequestFilter(self.intent_ranker)
        self._registry = registry
        self._apply_frame_tracker = _load_frame_tracker(registry)
        self._cached_matcher: tuple[Mapping[int, Lesson], LessonMatcher] | None = None

    @property
    def is_learning_enabled(self) -> bool:
        return self._registry.is_skill_available(self.lesson_commands.skill)

    @property
    def lesson_matcher(self) -> LessonMatcher:
        lessons = self._get_lessons()
        if self._cached_matcher is None or self._cached_matcher[0] is not lessons:
            matcher = LessonMatcher(self.intent_ranker, lessons.values(), self.parse_without_lessons)
            self._cached_matcher = (lessons, matcher)
        return self._cached_matcher[1]

    def get_taught_names(self) -> list[str]:
        """Return the names in the lessons, newest first, as ASR hints."""
        return [lesson.name for lesson in self._get_lessons().values() if lesson.name][::-1]

    def parse_utterance(self, hypotheses: Sequence[str], context: DialogueContext) -> tuple[str, list[DialogueAct]]:
        """Return the transcript selected from the n-best `hypotheses`, and its acts."""
        corrected = [self._apply_name_corrections(text) for text in hypotheses]
        transcript, acts = self._parse_transcripts(corrected, context)
        if is_prompt_answer(acts):  # An answer takes precedence over any lesson.
            return transcript, acts
        for text in dict.fromkeys([hypotheses[0], corrected[0]]):
            is_candidate = text == transcript or self.lesson_matcher.find_exact_lesson(text)
            if is_candidate and (lesson_acts := self.lesson_matcher.match_lesson(text, acts)):
                return corrected[0], lesson_acts
        return transcript, acts

    def parse_without_context(self, text: str) -> list[DialogueAct]:
        return self.parse_utterance([text], DialogueContext())[1]

    def parse_without_lessons(self, text: str) -> list[DialogueAct]:
        """Parse `text` with neither lessons nor dialogue context."""
        return self._parse_transcripts([text], DialogueContext())[1]

    def parse_captured_utterance(self, capture: Capture, text: str) -> CommandAct:
        """Return the `capture.until` command if `text` matches it exactly, otherwise the capturing command."""
        tokens, ranker = tokenize(text), self.intent_ranker
        if 0 < len(tokens) <= MAX_COMMAND_TOKENS and SegmentAnalysis(ranker, tokens).is_exact_match_for(capture.until):
            return CommandAct((IntentHypothesis(ranker.intents[capture.until], transcript=text),))
        hypothesis = self.parse_call(Call(capture.command, {capture.slot: text}), text)
        return CommandAct((replace(hypothesis, is_open_ended=True),))

    def parse_call(self, call: Call, transcript: str) -> IntentHypothesis:
        if (intent := self.intent_ranker.intents.get(call.name)) is None:
            raise HarkenError(f"There is no command called {call.name}.")
        slot_texts = {name: text for name, text in call.slots.items() if name in intent.slots and text.strip()}
        parsed = {name: intent.slots[name].slot_type.parse(text) for name, text in slot_texts.items()}
        values = {name: value for name, value in parsed.items() if value is not None}
        unparsed_slots = tuple(name for name in slot_texts if name not in values)
        return IntentHypothesis(intent, values, transcript, unparsed_slots=unparsed_slots)

    def _parse_transcripts(self, transcripts: Sequence[str], context: DialogueContext) -> tuple[str, list[DialogueAct]]:
        transcript, acts = parse_utterance(
            self.intent_ranker, transcripts, self._add_dynamic_phrases(context), self._request_filter
        )
        return transcript, self._apply_frame_tracker(transcript, acts, context)

    def _get_lessons(self) -> Mapping[int, Lesson]:
        return get_lesson_collection(self._registry.store).all() if self.is_learning_enabled else {}

    def _apply_name_corrections(self, text: str) -> str:
        def is_in_slot(sentence: str, name: str) -> bool:
            hypotheses = get_top_hypotheses(self.parse_without_lessons(sentence))
            return any(name in str(value) for hypothesis in hypotheses for value in hypothesis.values.values())

        return name_corrections.apply_name_corrections(
            text, self._get_lessons().values(), self.intent_ranker.encoder.is_in_vocabulary, is_in_slot
        )

    def _add_dynamic_phrases(self, context: DialogueContext) -> DialogueContext:
        phrases = {
            join_normalized(tokenize(text)): self.parse_call(call, text)
            for text, call in self._registry.iter_dynamic_phrases()
        }
        return replace(context, exact_phrases=phrases)


def _load_frame_tracker(
    registry: SkillRegistry,
) -> Callable[[str, list[DialogueAct], DialogueContext], list[DialogueAct]]:
    """Import and train the tracker only if a skill has example dialogues."""
    if skills := registry.list_frame_skills():
        from assistant.nlu.frames.routing import apply_frame_tracker
        from assistant.skills.frames import train_frame_tracker

        return partial(apply_frame_tracker, train_frame_tracker(skills, registry.encoder))
    return lambda text, acts, context: acts


def is_prompt_answer(acts: Sequence[DialogueAct]) -> bool:
    return any(isinstance(act, InformAct | SelectAct) for act in acts)
