"""The interpreters that decide a turn's route. `build_dialogue_services` lists them in order of priority."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, override

from assistant.builtin_skills.calls import create_type_call
from assistant.builtin_skills.feedback import create_feedback_call
from assistant.chat.guardrails.input_filter import is_certain_task
from assistant.embeddings.encoder import Encoder
from assistant.events import Call, Completeness, Route
from assistant.language.en.feedback_acts import FeedbackAct, parse_feedback_act
from assistant.language.en.mail_cues import ACCOUNT_REFERENCE
from assistant.llm.manager import LanguageModelManager
from assistant.mail.config import MAIL_SKILL
from assistant.nlu.dialogue_acts import ChatAct, CommandAct, DeclineAct
from assistant.pipeline.state_tracker import ConversationState
from assistant.pipeline.turn_plan import FeedbackCommand, ResumedReply, ToolRequest, TurnInterpretation, TurnPlan
from assistant.skills.registry import SkillRegistry
from assistant.teaching.correction_policy import CorrectionDetector, Interpretation
from assistant.teaching.parser import UtteranceParser
from assistant.text.limits import check_text_length
from assistant.text.tokens import split_words
from assistant.tools.registry import CALL_COMMAND, ToolRegistry
from assistant.turn_taking.inputs import DictateRequest, RegenerateRequest

if TYPE_CHECKING:
    from assistant.pipeline.tool_jobs import ToolJobBuilder


class Interpreter(ABC):
    is_final: ClassVar[bool] = True  # Whether its interpretation ends the search.

    @abstractmethod
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> TurnInterpretation | None:
        """Return an interpretation of `plan.request`, or None to keep `plan`. This must have no effects."""


class DeferredInterpreter(Interpreter):
    """Runs only when the turn is committed, because it blocks or needs the previous turn to have finished."""

    @abstractmethod
    def may_override(self, plan: TurnPlan) -> bool:
        """Predict, without blocking, whether `interpret_turn` could replace `plan`."""


@dataclass(frozen=True)
class DirectActionInterpreter(Interpreter):
    """Handles a button, the dictation key and the resumption of an interrupted reply, none of which needs NLU."""

    parser: UtteranceParser

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> TurnInterpretation | None:
        match plan.request.direct_action:
            case Call() as call:
                return _interpret_call(self.parser, call, plan.transcript)
            case DictateRequest():
                return _interpret_call(self.parser, create_type_call(plan.transcript), plan.transcript)
            case None:
                return ResumedReply(plan.request.resume_text) if plan.request.resume_text else None
            case action:
                return action


@dataclass(frozen=True)
class CaptureInterpreter(Interpreter):
    """Passes every utterance to the command that captures them, such as dictation."""

    parser: UtteranceParser

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> Interpretation | None:
        if not (state.dialogue.capture and (text := plan.transcript.strip())):
            return None
        check_text_length(plan.transcript)
        return Interpretation(text, [self.parser.parse_captured_utterance(state.dialogue.capture, text)])


@dataclass(frozen=True)
class NluInterpreter(Interpreter):
    """Parses the n-best transcripts with the NLU and the user's lessons, and detects a correction of the last turn."""

    is_final: ClassVar[bool] = False
    parser: UtteranceParser
    correction_detector: CorrectionDetector
    clock: Callable[[], datetime]

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> Interpretation:
        check_text_length(plan.transcript)
        text, alternatives = plan.transcript.strip(), plan.request.hypotheses[1:]
        parsed = Interpretation(*self.parser.parse_utterance([text, *alternatives], state.dialogue.build_nlu_context()))
        if self.parser.is_learning_enabled:
            parsed = self.correction_detector.detect_correction(
                text, parsed, state.dialogue, state.correctable_exchange, self.clock().timestamp()
            )
        uncertain_words = plan.request.uncertain_words
        if parsed.transcript in alternatives:  # ASR ranked these words below others.
            uncertain_words |= set(split_words(parsed.transcript)) - set(split_words(text))
        return replace(parsed, uncertain_words=uncertain_words)


@dataclass(frozen=True)
class TextTaskInterpreter(Interpreter):
    """Passes a clear request for a text to chat, if the NLU took it for a command that is incomplete or off.

    A revision of the last text overrules a lookup too: "add that I'm free on Monday" is not about the calendar.
    """

    is_final: ClassVar[bool] = False
    encoder: Encoder
    skills: SkillRegistry

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> Interpretation | None:
        if not (request := _get_request(plan)):
            return None
        intents = [act.hypotheses[0].intent for act in request.acts if isinstance(act, CommandAct)]
        is_unavailable = bool(intents) and not any(map(self.skills.is_intent_available, intents))
        if any(intent.skill == MAIL_SKILL for intent in intents) and ACCOUNT_REFERENCE.search(plan.transcript):
            return None
        follows_task = state.chat.length_profile.is_artifact
        is_lookup = bool(intents) and all(intent.read_only for intent in intents)
        is_overridable = plan.route is Route.ASK or is_unavailable or (follows_task and is_lookup)
        if is_overridable and is_certain_task(self.encoder, plan.transcript, follows_task):
            return Interpretation(plan.transcript, [ChatAct()])
        return None


@dataclass(frozen=True)
class FeedbackInterpreter(DeferredInterpreter):
    """Handles a remark about the last chat reply, which is recorded only after the remark has interrupted it."""

    parser: UtteranceParser

    @override
    def may_override(self, plan: TurnPlan) -> bool:
        return parse_feedback_act(plan.request.transcript) is not None

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> TurnInterpretation | None:
        utterance = plan.request.transcript
        act = parse_feedback_act(utterance) if state.chat.last_exchange else None
        if act is None or (act is FeedbackAct.WITHDRAW and not state.chat.has_recent_feedback):
            return None
        if act is FeedbackAct.RETRY:
            return RegenerateRequest()
        interpretation = _interpret_call(self.parser, create_feedback_call(act, utterance), utterance)
        return FeedbackCommand(interpretation, is_withdrawal=act is FeedbackAct.WITHDRAW)


@dataclass(frozen=True)
class ToolInterpreter(DeferredInterpreter):
    """Passes a request to the tool loop if one of the user's MCP tools is relevant to it. This needs no LLM."""

    tools: ToolRegistry
    get_job_builder: Callable[[], ToolJobBuilder]
    wait_for_llm: Callable[[], None]

    @override
    def may_override(self, plan: TurnPlan) -> bool:
        return bool(self.tools.tools and _get_request(plan) and self.get_job_builder().plan_tool_steps(plan))

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> ToolRequest | None:
        if not (self.tools.connections and (request := _get_request(plan))):
            return None
        if not _is_settled(plan, request):
            self.tools.wait_for_startup()
        if not (self.tools.tools and (steps := self.get_job_builder().plan_tool_steps(plan))):
            return None
        self.wait_for_llm()
        return ToolRequest(self.get_job_builder().build_tool_job(plan, state, steps), request)


@dataclass(frozen=True)
class LlmCommandInterpreter(DeferredInterpreter):
    """Passes a command that the NLU could not wholly explain to the tool loop. What that proposes is confirmed."""

    skills: SkillRegistry
    models: LanguageModelManager
    get_job_builder: Callable[[], ToolJobBuilder]

    @override
    def may_override(self, plan: TurnPlan) -> bool:
        """The "auto" mode never delays chat, and delays a question about a command only where the LLM is fast."""
        mode = self.skills.settings.chat.fill_commands
        is_enabled = mode == "on" or (mode == "auto" and plan.route is Route.ASK and self.models.has_fast_prefill)
        return bool(plan.candidate_intents) and is_enabled and CALL_COMMAND not in plan.candidate_intents

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> ToolRequest | None:
        if not (self.may_override(plan) and isinstance(plan.interpretation, Interpretation)):
            return None
        job = self.get_job_builder().build_command_job(plan, state)
        return ToolRequest(job, plan.interpretation) if job else None


def _get_request(plan: TurnPlan) -> Interpretation | None:
    """Return the plan's interpretation if it is a new request, and not an answer, a control act or a lesson."""
    interpretation = plan.interpretation
    if not isinstance(interpretation, Interpretation) or interpretation.lesson or not interpretation.acts:
        return None
    is_request = all(isinstance(act, ChatAct | CommandAct | DeclineAct) for act in interpretation.acts)
    return interpretation if is_request else None


def _is_settled(plan: TurnPlan, request: Interpretation) -> bool:
    """Return whether the turn is a command that must not wait for a server that is still starting."""
    is_bounded = plan.completeness is Completeness.COMPLETE  # It does not end in free text, such as a search query.
    return plan.route is Route.COMMAND and is_bounded and all(isinstance(act, CommandAct) for act in request.acts)


def _interpret_call(parser: UtteranceParser, call: Call, transcript: str) -> Interpretation:
    return Interpretation(transcript, [CommandAct((parser.parse_call(call, transcript),))])
