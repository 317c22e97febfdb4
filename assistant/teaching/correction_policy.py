"""Interpret corrections: "no, I meant ..." repairs the last turn, and may teach what its phrase means.

A correction is not always a lesson: users also misspeak and change their minds, and the original phrase must then keep
its meaning. A phrase that was parsed reliably is therefore redefined only on request.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from assistant.dialogue.state import PROMPT_TTL_SECONDS, DialogueState
from assistant.errors import HarkenError
from assistant.events import Call, Route
from assistant.language.acts import ControlAct
from assistant.language.en import control_acts
from assistant.language.en.correction_acts import DefinitionAct, RestatementAct, TeachingControlAct, parse_teaching_act
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import (
    EXACT_MATCH_THRESHOLD,
    EXECUTE_THRESHOLD,
    ChatAct,
    CommandAct,
    CorrectAct,
    DialogueAct,
    InformAct,
    IntentHypothesis,
)
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import Keywords, is_sentence_slot
from assistant.storage.lessons import Lesson
from assistant.teaching import name_corrections
from assistant.teaching.lesson_matcher import get_top_hypotheses
from assistant.teaching.lessons import compute_phrase_key, extract_content_tokens
from assistant.teaching.parser import UtteranceParser, is_prompt_answer
from assistant.teaching.service import LessonService
from assistant.teaching.similarity import are_related, is_reliable_hypothesis, is_typical_chat, mentions_skill_name
from assistant.text.tokens import count_prefix_tokens, detokenize, get_token_texts, join_normalized

# These may occur between a misunderstood turn and its correction.
_REJECTION_ACTS = (ControlAct.DENY, ControlAct.STOP, ControlAct.CANCEL, ControlAct.UNDO)


@dataclass(frozen=True)
class CommandExchange:
    """A user request and its result, as the possible target of a correction."""

    phrase: str
    acts: Sequence[DialogueAct]
    route: Route = Route.COMMAND
    turn: int = 0
    timestamp: float = 0.0
    corrected_exchange: CommandExchange | None = None  # The exchange that this one corrected.
    offered_lesson: Lesson | None = None  # Stored if the user says "learn that".

    @property
    def hypotheses(self) -> list[IntentHypothesis]:
        return [] if self.route is Route.CHAT else get_top_hypotheses(self.acts)

    @property
    def original(self) -> CommandExchange:
        return self.corrected_exchange or self

    @property
    def is_standalone_request(self) -> bool:
        """Whether the meaning of `phrase` is independent of the dialogue context."""
        is_self_contained = all(
            isinstance(act, ChatAct) or (isinstance(act, CommandAct) and not act.replaces_previous) for act in self.acts
        )
        is_repair = (
            count_prefix_tokens(control_acts.REPAIR_PREFIX, tokenize(self.phrase)[:-1])
            and tokenize(self.phrase)[0].has_pause
        )
        return is_self_contained and not is_repair and not isinstance(parse_teaching_act(self.phrase), RestatementAct)


@dataclass(frozen=True)
class Interpretation:
    """The dialogue acts of a turn, and the lesson that it teaches, if any."""

    transcript: str
    acts: Sequence[DialogueAct]
    lesson: Lesson | None = None  # Stored on commit.
    offered_lesson: Lesson | None = None
    extra_reply: str = ""  # Added to the policy's reply.
    corrected_exchange: CommandExchange | None = None
    uncertain_words: frozenset[str] = frozenset()


class CorrectionDetector:
    def __init__(
        self, parser: UtteranceParser, lesson_service: LessonService, is_available: Callable[[Intent], bool]
    ) -> None:
        self._parser, self._lesson_service, self._is_available = parser, lesson_service, is_available
        self._encoder = parser.intent_ranker.encoder

    def detect_correction(
        self,
        text: str,
        baseline: Interpretation,
        state: DialogueState,
        last_exchange: CommandExchange | None,
        now: float,
    ) -> Interpretation:
        """Return the interpretation of `text` as a correction, or `baseline`, its ordinary parse, if it is none."""
        last_exchange = (
            last_exchange if last_exchange and abs(now - last_exchange.timestamp) <= PROMPT_TTL_SECONDS else None
        )
        teaching_act = parse_teaching_act(baseline.transcript)
        match teaching_act:
            case DefinitionAct() if not (
                is_prompt_answer(baseline.acts) or _is_dictated_content(baseline.acts, teaching_act)
            ):
                interpretation = self._handle_definition(baseline, teaching_act, state, last_exchange)
            case RestatementAct() if last_exchange:
                interpretation = self._handle_name_correction(
                    text, baseline, teaching_act, last_exchange
                ) or self._handle_restatement(baseline, teaching_act, state, last_exchange)
            case TeachingControlAct.NOT_A_COMMAND | TeachingControlAct.NOT_ADDRESSED:
                interpretation = self._handle_false_activation(
                    baseline, state, last_exchange, is_permanent=teaching_act is TeachingControlAct.NOT_A_COMMAND
                )
            case TeachingControlAct.ALWAYS if last_exchange and last_exchange.offered_lesson:
                interpretation = Interpretation(
                    baseline.transcript, [self._build_add_lesson_act(last_exchange.offered_lesson, baseline.transcript)]
                )
            case TeachingControlAct.ONCE if last_exchange and self._has_added_lesson(state, last_exchange):
                interpretation = Interpretation(
                    baseline.transcript,
                    [CommandAct((self._parser.parse_call(Call(self._parser.lesson_commands.remove), ""),))],
                )
            case _:
                interpretation = None
        if interpretation and interpretation.lesson and _quotes_sensitive_value(interpretation, last_exchange):
            return replace(interpretation, lesson=None)
        return interpretation or baseline

    def _handle_definition(
        self,
        baseline: Interpretation,
        definition: DefinitionAct,
        state: DialogueState,
        last_exchange: CommandExchange | None,
    ) -> Interpretation | None:
        hypotheses = self._lesson_service.parse_commands(definition.meaning or "")
        if not definition.is_explicit and not (
            hypotheses and hypotheses[0].confidence >= EXACT_MATCH_THRESHOLD and not hypotheses[0].is_tentative
        ):
            return None
        # A question such as "what does it mean, mute the sound?" is not a definition.
        if not definition.is_explicit and control_acts.is_question(extract_content_tokens(definition.phrase)):
            return None
        try:
            lesson = self._lesson_service.build_lesson(definition.phrase, definition.meaning)
        except HarkenError as error:
            return (
                Interpretation(baseline.transcript, [ControlAct.STOP], extra_reply=str(error))
                if definition.is_explicit
                else None
            )
        if lesson.is_name_correction:
            return Interpretation(baseline.transcript, [ControlAct.STOP], lesson)
        if last_exchange and compute_phrase_key(last_exchange.original.phrase) == compute_phrase_key(definition.phrase):
            return self._apply_correction(baseline.transcript, lesson, state, last_exchange, is_permanent=True)
        existing_hypothesis = self._find_confident_hypothesis(
            CommandExchange(definition.phrase, self._parser.parse_without_lessons(definition.phrase))
        )
        return Interpretation(
            baseline.transcript, [self._build_add_lesson_act(lesson, baseline.transcript, existing_hypothesis)]
        )

    def _handle_restatement(
        self,
        baseline: Interpretation,
        restatement: RestatementAct,
        state: DialogueState,
        last_exchange: CommandExchange,
    ) -> Interpretation | None:
        meaning, original = detokenize(restatement.tokens), last_exchange.original
        hypotheses = self._lesson_service.parse_commands(meaning)
        if restatement.is_permanent and (not hypotheses or self._is_remark(hypotheses[0], original)):
            return None
        if (
            not hypotheses
            or not original.is_standalone_request
            or _is_slot_correction(baseline.acts, hypotheses, last_exchange)
        ):
            return self._parse_canonical_correction(baseline, meaning, state)
        if (
            restatement.is_discourse_marker
            and original.route is Route.CHAT
            and not are_related(self._encoder, original.phrase, meaning)
        ):
            return None
        try:
            lesson = self._lesson_service.build_lesson(original.phrase, meaning)
        except HarkenError:
            return self._parse_canonical_correction(baseline, meaning, state)
        is_misspoken = restatement.is_user_error and any(
            hypothesis.confidence >= EXECUTE_THRESHOLD for hypothesis in original.hypotheses
        )
        was_chat = original.route is Route.CHAT and is_typical_chat(
            self._parser.intent_ranker, extract_content_tokens(original.phrase), meaning
        )
        if restatement.is_permanent or not (is_misspoken or was_chat or self._find_confident_hypothesis(original)):
            return self._apply_correction(baseline.transcript, lesson, state, last_exchange, restatement.is_permanent)
        return self._handle_intent_change(baseline, lesson, state, last_exchange)

    def _is_remark(self, meaning: IntentHypothesis, original: CommandExchange) -> bool:
        """Return whether "that means ..." draws a conclusion from `original` instead of redefining its phrase.

        To redefine a phrase that was understood, `meaning` must be an exact match and not a statement.
        """
        words = get_token_texts(tokenize(meaning.transcript))
        is_statement = bool(words) and control_acts.is_statement_opener(words[0])
        is_command = meaning.confidence >= EXACT_MATCH_THRESHOLD and not is_statement
        return not is_command and self._find_confident_hypothesis(original) is not None

    def _handle_intent_change(
        self, baseline: Interpretation, lesson: Lesson, state: DialogueState, last_exchange: CommandExchange
    ) -> Interpretation:
        """Replace the command, and offer `lesson` without storing it."""
        original = last_exchange.original
        acts = [
            *_build_rollback_acts(state, last_exchange),
            *self._parser.parse_without_lessons(lesson.meaning or ""),
        ]
        is_replaced = any(
            isinstance(act, CommandAct) and act.replaces_previous for act in baseline.acts
        ) and not self._has_added_lesson(state, last_exchange)
        is_inexact = not any(hypothesis.confidence >= EXACT_MATCH_THRESHOLD for hypothesis in original.hypotheses)
        return Interpretation(
            baseline.transcript,
            baseline.acts if is_replaced else acts,
            offered_lesson=lesson,
            extra_reply="If that's what you always mean, say “learn that”." if is_inexact else "",
            corrected_exchange=original,
        )

    def _parse_canonical_correction(
        self, baseline: Interpretation, meaning: str, state: DialogueState
    ) -> Interpretation | None:
        """Parse `meaning` behind the canonical "no, I meant", because NLU recognizes few correction prefixes."""
        if not all(isinstance(act, ChatAct) for act in baseline.acts):
            return None
        acts = self._parser.parse_utterance([f"no, I meant {meaning}"], state.build_nlu_context())[1]
        return (
            Interpretation(baseline.transcript, acts)
            if any(isinstance(act, CorrectAct | InformAct) for act in acts)
            else None
        )

    def _apply_correction(
        self, transcript: str, lesson: Lesson, state: DialogueState, last_exchange: CommandExchange, is_permanent: bool
    ) -> Interpretation:
        acts = [
            *_build_rollback_acts(state, last_exchange),
            *self._parser.parse_without_lessons(lesson.meaning or ""),
        ]
        if is_permanent and (existing_hypothesis := self._find_confident_hypothesis(last_exchange.original)):
            return Interpretation(
                transcript, [*acts, self._build_add_lesson_act(lesson, transcript, existing_hypothesis)]
            )
        return Interpretation(transcript, acts or [ControlAct.STOP], lesson, corrected_exchange=last_exchange.original)

    def _handle_false_activation(
        self, baseline: Interpretation, state: DialogueState, last_exchange: CommandExchange | None, is_permanent: bool
    ) -> Interpretation:
        if last_exchange is None:
            return Interpretation(baseline.transcript, [ControlAct.STOP], extra_reply="Sorry.")
        acts, original = _build_rollback_acts(state, last_exchange) or [ControlAct.STOP], last_exchange.original
        if not (original.hypotheses and original.is_standalone_request) or self._lesson_service.get_rejection_reason(
            original.phrase
        ):
            return Interpretation(baseline.transcript, acts, extra_reply="Sorry.")
        lesson = self._lesson_service.build_lesson(original.phrase, None)
        existing_hypothesis = self._find_confident_hypothesis(original)
        if existing_hypothesis and not is_permanent:  # A valid command, addressed to someone else.
            return Interpretation(
                baseline.transcript, acts, offered_lesson=lesson, extra_reply="Sorry.", corrected_exchange=original
            )
        # An exact match without free text is unambiguous, so overriding it needs confirmation.
        if (
            existing_hypothesis
            and existing_hypothesis.confidence >= EXACT_MATCH_THRESHOLD
            and not _get_free_text_values(original)[1]
        ):
            return Interpretation(
                baseline.transcript,
                [
                    *_build_rollback_acts(state, last_exchange),
                    self._build_add_lesson_act(lesson, baseline.transcript, existing_hypothesis),
                ],
            )
        return Interpretation(baseline.transcript, acts, lesson, corrected_exchange=original)

    def _handle_name_correction(
        self, text: str, baseline: Interpretation, restatement: RestatementAct, last_exchange: CommandExchange
    ) -> Interpretation | None:
        """Repeat the last request with the name corrected, as in "no, I said Siobhan"."""
        sentence, is_in_vocabulary = tokenize(last_exchange.phrase), self._encoder.is_in_vocabulary
        name_tokens = restatement.tokens
        if f" {join_normalized(name_tokens)} " in f" {join_normalized(sentence)} " and isinstance(
            uncorrected_act := parse_teaching_act(text), RestatementAct
        ):
            name_tokens = uncorrected_act.tokens  # The user means the name that an earlier lesson replaced.
        correction = (
            None
            if self._lesson_service.parse_commands(detokenize(name_tokens))
            else name_corrections.find_misheard_name(
                sentence, name_tokens, is_in_vocabulary, *_get_free_text_values(last_exchange)
            )
        )
        correction = correction or name_corrections.find_changed_name(sentence, name_tokens, is_in_vocabulary)
        if correction is None:
            return None
        lesson = self._lesson_service.build_name_lesson(correction, is_confirmed=restatement.is_asr_error)
        if not lesson.misheard and not (restatement.is_asr_error and last_exchange.route is not Route.CHAT):
            return None
        # Parse without lessons first, so that an earlier name correction cannot revert this one.
        acts = self._parser.parse_without_lessons(correction.corrected_text)
        acts = acts if get_top_hypotheses(acts) else self._parser.parse_without_context(correction.corrected_text)
        if last_exchange.is_standalone_request and len(acts) == 1 and isinstance(acts[0], CommandAct):
            return Interpretation(baseline.transcript, [replace(acts[0], replaces_previous=True)], lesson)
        return replace(baseline, lesson=lesson)

    def _build_add_lesson_act(
        self, lesson: Lesson, transcript: str, existing_hypothesis: IntentHypothesis | None = None
    ) -> CommandAct:
        slots = {
            "phrase": lesson.phrase,
            "meaning": lesson.meaning or "",
            "was": existing_hypothesis.intent.purpose if existing_hypothesis else "",
        }
        hypothesis = self._parser.parse_call(Call(self._parser.lesson_commands.add, slots), transcript)
        return CommandAct((replace(hypothesis, is_open_ended=True),))

    def _has_added_lesson(self, state: DialogueState, exchange: CommandExchange) -> bool:
        add_command = self._parser.lesson_commands.add
        return any(record.token == exchange.turn and record.action.name == add_command for record in state.undo_records)

    def _find_confident_hypothesis(self, exchange: CommandExchange) -> IntentHypothesis | None:
        """Return the reliable hypothesis that a lesson would override. An unavailable skill counts only if named."""
        ranker, tokens = self._parser.intent_ranker, extract_content_tokens(exchange.phrase)
        if self._parser.lesson_matcher.find_exact_lesson(exchange.phrase):
            return None
        baseline_hypotheses = (
            get_top_hypotheses(self._parser.parse_without_lessons(exchange.phrase)) if exchange.hypotheses else []
        )
        # These include follow-ups such as "make it longer", which parse only in context.
        exact_hypotheses = [
            hypothesis for hypothesis in exchange.hypotheses if hypothesis.confidence >= EXACT_MATCH_THRESHOLD
        ]
        candidates = (
            hypothesis
            for hypothesis in exact_hypotheses + baseline_hypotheses
            if self._is_available(hypothesis.intent) or mentions_skill_name(tokens, hypothesis)
        )
        return next(
            (hypothesis for hypothesis in candidates if is_reliable_hypothesis(ranker, tokens, hypothesis)), None
        )


def get_correctable_exchange(
    last_exchange: CommandExchange | None, interpretation: Interpretation, route: Route, turn: int, now: float
) -> CommandExchange | None:
    """Return the exchange that a correction in the next turn would apply to."""
    if (
        last_exchange
        and not interpretation.corrected_exchange
        and all(act in _REJECTION_ACTS for act in interpretation.acts)
    ):
        return last_exchange
    return CommandExchange(
        interpretation.transcript,
        interpretation.acts,
        route,
        turn,
        now,
        interpretation.corrected_exchange,
        interpretation.offered_lesson,
    )


def _quotes_sensitive_value(interpretation: Interpretation, last_exchange: CommandExchange | None) -> bool:
    """Return whether a lesson from this correction would store the text of a sensitive command."""
    hypotheses = [
        *get_top_hypotheses(interpretation.acts),
        *(last_exchange.hypotheses if last_exchange and last_exchange.is_standalone_request else ()),
    ]
    is_name = interpretation.lesson is not None and interpretation.lesson.is_name_correction
    return any(
        hypothesis.intent.sensitive and hypothesis.values
        for hypothesis in (hypotheses if is_name else get_top_hypotheses(interpretation.acts))
    )


def _build_rollback_acts(state: DialogueState, last_exchange: CommandExchange) -> list[ControlAct]:
    """Return the acts that drop the prompt and undo the changes of `last_exchange`, but of no earlier turn."""
    has_prompt = state.pending_prompt is not None and last_exchange.route is Route.ASK
    has_change = bool(state.undo_records) and state.undo_records[-1].token == last_exchange.turn
    is_reversible = has_change and any(
        record.plan.undo for record in state.undo_records if record.token == last_exchange.turn
    )
    drops_prompt = has_prompt or (is_reversible and state.pending_prompt is not None)
    return [ControlAct.STOP] * drops_prompt + [ControlAct.UNDO] * is_reversible


def _is_slot_correction(
    acts: Sequence[DialogueAct], intended_hypotheses: Sequence[IntentHypothesis], last_exchange: CommandExchange
) -> bool:
    """Return whether only a slot value is corrected, which is no evidence of the phrase's meaning."""
    previous_hypotheses = last_exchange.hypotheses
    if [hypothesis.intent for hypothesis in intended_hypotheses] == [
        hypothesis.intent for hypothesis in previous_hypotheses
    ]:
        pairs = list(zip(previous_hypotheses, intended_hypotheses, strict=True))
        if (
            previous_hypotheses[0].confidence < EXECUTE_THRESHOLD
        ):  # The restatement confirms a low-confidence hypothesis.
            return any(
                _get_explicit_slot_values(new).get(name) != value
                for old, new in pairs
                for name, value in _get_explicit_slot_values(old).items()
            )
        return all(old.values == new.values for old, new in pairs) or any(
            _get_explicit_slot_values(old) != _get_explicit_slot_values(new) for old, new in pairs
        )
    if any(isinstance(act, CorrectAct) for act in acts):
        return True
    return is_prompt_answer(acts) and intended_hypotheses[0].confidence < EXACT_MATCH_THRESHOLD


def _get_explicit_slot_values(hypothesis: IntentHypothesis) -> dict[str, object]:
    """Return the slot values without keyword slots, such as a direction, which the wording only implies."""
    slots = hypothesis.intent.slots
    return {name: value for name, value in hypothesis.values.items() if not isinstance(slots[name].slot_type, Keywords)}


def _get_free_text_values(exchange: CommandExchange) -> tuple[list[str], str]:
    """Return the normalized names and items in the slots, and the free text. A prompt answer counts as a name."""
    items = [act.transcript for act in exchange.acts if isinstance(act, InformAct)]
    text = ""
    for hypothesis in exchange.hypotheses:
        for name, value in hypothesis.values.items():
            if is_sentence_slot(hypothesis.intent.slots[name].slot_type):
                text += f" {value}"
            elif isinstance(value, str | list):
                items += [value] if isinstance(value, str) else value
    return [join_normalized(tokenize(item)) for item in items], join_normalized(tokenize(text))


def _is_dictated_content(acts: Sequence[DialogueAct], definition: DefinitionAct) -> bool:
    """Return whether `definition` is a command's slot value, as in "note that red means pause the music"."""
    return not definition.is_explicit and any(
        hypothesis.confidence >= EXECUTE_THRESHOLD and hypothesis.values for hypothesis in get_top_hypotheses(acts)
    )
