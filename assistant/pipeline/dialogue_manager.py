"""The dialogue manager: the one synchronous path from a request to its result. It needs no audio."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant.builtin_skills.calls import FILE_SKILL
from assistant.chat.feedback_service import FeedbackService
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ReplyStream
from assistant.chat.rewriting import RewriteStream
from assistant.chat.service import ChatService
from assistant.dialogue.state import Answer, DialogueState, SkillTopic
from assistant.events import Completeness, Route, TurnResult
from assistant.language.acts import ControlAct
from assistant.llm.structured_output import RegisterJob
from assistant.nlu.dialogue_acts import ChatAct, InformAct, SelectAct
from assistant.pipeline.command_runner import CommandRunner
from assistant.pipeline.interpreters import DeferredInterpreter, Interpreter
from assistant.pipeline.state_tracker import ConversationState, StateTracker
from assistant.pipeline.turn_plan import (
    CommittedTurn,
    FeedbackCommand,
    ResumedReply,
    ToolOutcome,
    ToolRequest,
    TurnInterpretation,
    TurnPlan,
)
from assistant.skills.executor import ACTION_TIMEOUT_SECONDS
from assistant.teaching.correction_policy import Interpretation, get_correctable_exchange
from assistant.turn_taking.inputs import AttachmentRequest, RegenerateRequest, TurnRequest, UndoRequest

if TYPE_CHECKING:
    from assistant.pipeline.tool_loop import ToolLoop
    from assistant.tools.job import ToolJob

_PROMPT_CONTROL_ACTS = (
    ControlAct.AFFIRM,
    ControlAct.NO_PREFERENCE,
    ControlAct.UNCLEAR,
    ControlAct.WAIT,
    ControlAct.REPEAT,
)

# The arguments are the job, the starting state, the state of the amended turn and the cancellation registry.
type ToolLoopFactory = Callable[[ToolJob, DialogueState, DialogueState | None, RegisterJob], ToolLoop]


class DialogueManager:
    """Takes each turn through `plan_turn`, `commit_turn`, `generate_reply` if it needs that, and `finish_turn`.

    Call `plan_turn`, `is_chat_request`, `commit_turn`, `preview_utterance` and `reset` from one thread at a time.
    """

    def __init__(
        self,
        interpreters: Sequence[Interpreter],
        tracker: StateTracker,
        commands: CommandRunner,
        chat: ChatService,
        feedback: FeedbackService,
        create_tool_loop: ToolLoopFactory,
    ) -> None:
        self._immediate_interpreters = [item for item in interpreters if not isinstance(item, DeferredInterpreter)]
        self._deferred_interpreters = [item for item in interpreters if isinstance(item, DeferredInterpreter)]
        self._tracker = tracker
        self._commands = commands
        self._chat = chat
        self._feedback = feedback
        self._create_tool_loop = create_tool_loop

    @property
    def state(self) -> ConversationState:
        """The state that a new turn would start from."""
        current = self._tracker.current
        return replace(current, dialogue=self._commands.refresh_state(current.dialogue))

    @property
    def is_capturing(self) -> bool:
        """Whether a command, such as dictation, receives every utterance."""
        return self._tracker.current.dialogue.capture is not None

    def plan_turn(self, request: TurnRequest) -> TurnPlan:
        """Interpret `request` and predict its result, without effects."""
        plan = TurnPlan(request, request.transcript)
        plan = self._apply_interpreters(self._immediate_interpreters, plan, self._get_starting_state(request))
        is_provisional = not plan.is_final and any(item.may_override(plan) for item in self._deferred_interpreters)
        return replace(plan, is_provisional=is_provisional)

    def is_chat_request(self, text: str) -> bool:
        """Predict the route of `text` without planning a command, which for unfinished speech could query a service."""
        plan, state = TurnPlan(TurnRequest((text,)), text), self.state
        interpretations = (interpreter.interpret_turn(plan, state) for interpreter in self._immediate_interpreters)
        match next(filter(None, interpretations), None):
            case Interpretation(acts=[ChatAct()]):
                return True
        return False

    def commit_turn(self, plan: TurnPlan, register_job: RegisterJob = lambda job: None) -> CommittedTurn:
        """Run the deferred interpreters, then the turn's actions. `register_job` gets what an interruption cancels."""
        state = self._get_starting_state(plan.request)
        plan = self._apply_interpreters(self._deferred_interpreters, plan, state)
        if plan.route is Route.IGNORED:
            return CommittedTurn(0, plan, TurnResult(plan.transcript, Route.IGNORED))
        if plan.request.amended_turn_id is None:
            turn_id, amended_state = self._tracker.start_turn(state.dialogue), None
        else:
            turn_id, amended_state = self._tracker.start_amendment(), self._tracker.current.dialogue
        result = self._execute_plan(plan, state, amended_state, register_job)
        return CommittedTurn(turn_id, plan, result, self._tracker.current.dialogue.turn)

    def prefetch_reply(self, plan: TurnPlan) -> ReplyStream:
        """Start the chat reply to `plan`, which need not be committed. The state changes only in `finish_turn`."""
        self._remove_deleted_text()
        chat_state = self._get_starting_state(plan.request).chat
        if isinstance(plan.interpretation, RegenerateRequest):
            return self._chat.regenerate_reply(chat_state)
        attachment = plan.interpretation.attachment if isinstance(plan.interpretation, AttachmentRequest) else None
        return self._chat.generate_reply(plan.request.transcript, chat_state, plan.request.is_typed, attachment)

    def generate_reply(self, turn: CommittedTurn) -> ReplyStream:
        prompt = turn.result.prompt
        return self._chat.run_skill_prompt(prompt) if prompt else self.prefetch_reply(turn.plan)

    def finish_turn(
        self, turn: CommittedTurn, delivered_reply: str, stream: ReplyStream | None = None, written_reply: str = ""
    ) -> TurnResult:
        """Record the part of the reply that the user received, and return the turn's final result.

        `stream` is the result of `prefetch_reply` or `generate_reply`, if either produced the reply. `written_reply`
        is the text that was shown, if an interruption made `delivered_reply` shorter.
        """
        result = replace(turn.result, reply=delivered_reply)
        if stream:
            result = replace(result, spoken=stream.spoken_form, sensitive=result.sensitive or stream.is_sensitive)
            result = replace(result, sources=tuple(map(str, stream.sources)))
        if result.route is Route.IGNORED or self._tracker.is_amended(turn.id):
            return result
        self._remove_deleted_text()
        if isinstance(command := turn.plan.interpretation, FeedbackCommand):
            is_stored = not command.is_withdrawal and any(action.ok for action in result.actions)
            self._tracker.update_chat_state(lambda state: replace(state, has_recent_feedback=is_stored))
        else:
            chat_state = self._tracker.update_chat_state(lambda state: self._chat.record_turn(state, result, stream))
            if stream and stream.draft and (exchange := chat_state.last_exchange):
                self._feedback.record_exchange(result.heard, exchange, stream.draft.replaced_exchange)
        if delivered_reply and (result.route is Route.CHAT or result.prompt):
            self._tracker.set_last_reply(result.spoken or delivered_reply, result.sensitive)
        if result.prompt and result.prompt.replace_material:
            result = self._record_rewrite(turn, result, stream)
        elif stream:
            text = (written_reply or delivered_reply) if stream.kind is ReplyKind.ANSWER else ""
            self._record_answer(turn, text)
        if stream and stream.sources:
            self._tracker.set_skill_topic(FILE_SKILL, SkillTopic(stream.sources, list(stream.sources)))
        self._chat.prefill_prompt()
        return result

    def complete_turn(self, plan: TurnPlan) -> TurnResult:
        """Run all the stages after `plan_turn`, for a caller that receives the whole reply at once."""
        turn = self.commit_turn(plan)
        stream = self.generate_reply(turn) if turn.needs_generation else None
        return self.finish_turn(turn, "".join(stream) if stream else turn.result.reply, stream)

    def preview_utterance(self, text: str) -> TurnResult:
        """Return what `text` would do at the start of a conversation, without doing it."""
        state, plan = ConversationState(), TurnPlan(TurnRequest((text,)), text)
        interpretation = self._apply_interpreters(self._immediate_interpreters, plan, state).interpretation
        if not (isinstance(interpretation, Interpretation) and interpretation.acts):
            return TurnResult(text, Route.IGNORED)
        result = self._commands.preview_acts(interpretation, state.dialogue, ACTION_TIMEOUT_SECONDS).turn_result
        return replace(result, undo_token=None)

    def reset(self, past_turns: Sequence[TurnResult] = ()) -> None:
        """Start a new conversation, or continue the one that had `past_turns`. Their actions cannot be undone."""
        self._tracker.reset()
        if past_turns:
            self._tracker.update_chat_state(lambda state: self._chat.restore_turns(state, past_turns))
        self._commands.discard_deferred_prompt()
        self._chat.on_conversation_reset()

    def _get_starting_state(self, request: TurnRequest) -> ConversationState:
        return self.state if request.amended_turn_id is None else self._tracker.snapshot

    def _apply_interpreters(
        self, interpreters: Iterable[Interpreter], plan: TurnPlan, state: ConversationState
    ) -> TurnPlan:
        for interpreter in interpreters:
            if not plan.is_final and (interpretation := interpreter.interpret_turn(plan, state)):
                plan = replace(self._predict_result(plan.request, interpretation, state), is_final=interpreter.is_final)
        return plan

    def _predict_result(
        self, request: TurnRequest, interpretation: TurnInterpretation, state: ConversationState
    ) -> TurnPlan:
        plan = TurnPlan(request, request.transcript, interpretation, Route.COMMAND, completeness=Completeness.COMPLETE)
        match interpretation:
            case Interpretation(transcript, acts) if not acts:
                return TurnPlan(request, transcript)
            case Interpretation(transcript):
                result = self._commands.preview_acts(interpretation, state.dialogue)
                return replace(
                    plan,
                    transcript=transcript,
                    route=result.turn_result.route,
                    reply=result.turn_result.reply,
                    completeness=result.completeness,
                    is_irreversible=result.is_irreversible,
                    candidate_intents=result.candidate_intents,
                )
            case RegenerateRequest() | AttachmentRequest():
                return replace(plan, route=Route.CHAT)
            case _:
                return plan

    def _execute_plan(
        self, plan: TurnPlan, state: ConversationState, amended_state: DialogueState | None, register_job: RegisterJob
    ) -> TurnResult:
        match plan.interpretation:
            case ToolRequest(job, fallback):
                if outcome := self._create_tool_loop(job, state.dialogue, amended_state, register_job).start_job():
                    return self._record_tool_outcome(outcome)
                return self._execute_plan(replace(plan, interpretation=fallback), state, amended_state, register_job)
            case Interpretation() as answer if state.tool_job and _answers_prompt(answer, state.dialogue):
                loop = self._create_tool_loop(state.tool_job, state.dialogue, amended_state, register_job)
                return self._record_tool_outcome(loop.resume_job(answer))
            case Interpretation() as interpretation:
                result = self._commands.execute_acts(interpretation, state.dialogue, amended_state)
                exchange = get_correctable_exchange(
                    state.correctable_exchange,
                    interpretation,
                    result.turn_result.route,
                    result.state.turn,
                    result.state.last_turn_timestamp,
                )
                self._tracker.set_dialogue_state(result.state, exchange)
                return result.turn_result
            case UndoRequest(token):
                result = self._commands.undo_turn(token, state.dialogue)
                self._tracker.set_dialogue_state(result.state, state.correctable_exchange)
                return result.turn_result
            case FeedbackCommand(interpretation):
                return self._commands.execute_acts(interpretation, DialogueState()).turn_result
            case ResumedReply(text):
                return TurnResult(plan.transcript, Route.CHAT, text)
            case _:
                return TurnResult(plan.transcript, Route.CHAT)

    def _record_answer(self, turn: CommittedTurn, text: str) -> None:
        skill = turn.result.actions[-1].name.partition(".")[0] if turn.result.actions else ""
        self._tracker.set_last_answer(Answer(text.strip(), turn.dialogue_turn, skill))

    def _record_rewrite(self, turn: CommittedTurn, result: TurnResult, stream: ReplyStream | None) -> TurnResult:
        """Return `result`, with its last action as failed unless the new version has replaced the original."""
        self._record_answer(turn, stream.rewritten_text if isinstance(stream, RewriteStream) else "")
        if isinstance(stream, RewriteStream) and stream.has_replaced_material:
            return result
        *earlier_actions, action = result.actions
        self._tracker.discard_undo_record(result.undo_token, action.name)
        undo_token = result.undo_token if earlier_actions else None
        return replace(result, actions=(*earlier_actions, replace(action, ok=False)), undo_token=undo_token)

    def _record_tool_outcome(self, outcome: ToolOutcome) -> TurnResult:
        self._tracker.set_dialogue_state(outcome.state, None, outcome.suspended_job)
        return outcome.result

    def _remove_deleted_text(self) -> None:
        if erase := self._chat.deletion_monitor.poll_eraser():
            self._tracker.erase_from_chat_state(erase)
            self._feedback.erase_from_exchanges(erase)


def _answers_prompt(interpretation: Interpretation, state: DialogueState) -> bool:
    acts = interpretation.acts
    is_answer = len(acts) == 1 and (isinstance(acts[0], InformAct | SelectAct) or acts[0] in _PROMPT_CONTROL_ACTS)
    return state.pending_prompt is not None and is_answer
