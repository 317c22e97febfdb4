"""The tool loop: write a call, pass it through the dialogue policy, read the result, and go on."""

import contextlib
import json
import time
from dataclasses import replace

from assistant.dialogue.state import DialogueState
from assistant.dialogue.transaction import PolicyResult
from assistant.errors import HarkenError
from assistant.events import Call, EventCallback, Route, ToolStepStarted, TurnResult
from assistant.language.en import tool_cues, tool_text
from assistant.llm.base import ModelUnavailableError
from assistant.llm.manager import LanguageModelManager
from assistant.llm.structured_output import RegisterJob
from assistant.nlu.dialogue_acts import CommandAct, IntentHypothesis
from assistant.pipeline.command_runner import CommandRunner
from assistant.pipeline.turn_plan import ToolOutcome
from assistant.runtime.threads import allow_exclusive_calls
from assistant.teaching.correction_policy import Interpretation
from assistant.teaching.lesson_matcher import CONFIRMATION_CONFIDENCE
from assistant.teaching.parser import UtteranceParser
from assistant.tools.call_generator import generate_calls
from assistant.tools.implied_steps import ImpliedStepPlanner
from assistant.tools.job import ToolJob
from assistant.tools.mcp_client import CALL_TIMEOUT_SECONDS
from assistant.tools.planner import Step
from assistant.tools.registry import CALL_COMMAND, ToolRegistry
from assistant.tools.specs import Observation, ToolCall

MAX_CALLS = 8  # Per request.
MAX_TURN_SECONDS = 120.0  # No step starts later than this.
_ACTION_TIMEOUT_SECONDS = 3 * CALL_TIMEOUT_SECONDS  # Covers a restart of the server, so that no call is deferred.


class ToolLoop:
    """Runs a job for one turn: until it ends, or a call needs the user's answer. Use it for one turn only."""

    def __init__(
        self,
        parser: UtteranceParser,
        commands: CommandRunner,
        tools: ToolRegistry,
        models: LanguageModelManager,
        emit: EventCallback,
        job: ToolJob,
        state: DialogueState,
        amended_state: DialogueState | None,
        register_job: RegisterJob,
    ) -> None:
        self._parser = parser
        self._commands = commands
        self._tools = tools
        self._models = models
        self._emit = emit
        self._job = job
        self._state = state
        self._amended_state = amended_state
        self._register_job = register_job
        self._previous_turn = state.turn
        self._results: list[PolicyResult] = []
        self._reply_parts: list[str] = []
        self._deadline = time.monotonic() + MAX_TURN_SECONDS
        self._is_cancelled = False
        self._is_answered = False  # The reply quotes the job's only result, so the LLM need not phrase it.
        register_job(self)

    def cancel(self) -> None:
        """Stop before the next call, and abandon the call in progress. Thread-safe."""
        self._is_cancelled = True
        for connection in self._tools.connections:
            connection.cancel()

    def start_job(self) -> ToolOutcome | None:
        """Return None, having done nothing, if the model declines the first step."""
        self._run_steps()
        return self._build_outcome(self._job.request) if self._results or self._reply_parts else None

    def resume_job(self, answer: Interpretation) -> ToolOutcome:
        """Continue after the user's `answer` to the pending prompt. A refusal ends the job."""
        if self._run_acts(answer):
            self._run_steps()
        return self._build_outcome(answer.transcript)

    def _run_steps(self) -> None:
        while self._job.steps:
            step = self._job.steps[0]
            if self._is_cancelled:
                self._stop_job(tool_text.INTERRUPTED)
            elif len(self._job.observations) >= MAX_CALLS or time.monotonic() > self._deadline:
                self._stop_job(tool_text.LIMIT_REACHED)
            elif not step.tools:
                self._reply_parts.append(tool_text.NO_TOOL.format(request=step.request.rstrip(".?!")))
                self._job = self._job.replace_step()
            elif step.call is None:
                self._write_calls(step)
            elif not self._run_acts(self._interpret_call(step, step.call)):
                return

    def _write_calls(self, step: Step) -> None:
        """Replace `step` with one step per call. A call that follows a lookup is rewritten once the result is known."""
        if command := self._parse_command(step):
            self._job = self._job.replace_step(replace(step, call=command))
            return
        self._emit(ToolStepStarted(step.request))
        try:
            with allow_exclusive_calls():  # Timers must ring meanwhile.
                calls = generate_calls(self._models.model, step, self._job.context, self._register_job)
        except (ModelUnavailableError, HarkenError) as error:
            reason = tool_text.MODEL_REQUIRED.format(title=step.tools[0].title)
            self._stop_job("{reason}", reason=str(error) if isinstance(error, HarkenError) else reason)
            return
        if calls:
            steps = [replace(step, call=calls[0])]
            for call in calls[1:]:
                needs_result = calls[0].tool.is_read_only and call.tool is not calls[0].tool
                steps.append(Step(step.request, (call.tool,), max_calls=1, call=None if needs_result else call))
            self._job = self._job.replace_step(*steps)
        elif self._job.has_result and tool_cues.is_report_request(step.request):
            self._job = self._job.replace_step()  # The results so far may answer it.
        elif not self._is_cancelled:
            is_declined = not self._job.observations and len(self._job.steps) == 1
            self._stop_job("" if is_declined else tool_text.NO_CALL)

    def _parse_command(self, step: Step) -> ToolCall | None:
        """Return a call without arguments if the NLU alone can fill the step's command, and the LLM is not needed."""
        is_complete = not (step.tools[0].server or step.is_optional or tool_cues.has_anaphor(step.request))
        return ToolCall(step.tools[0], {}) if is_complete else None

    def _interpret_call(self, step: Step, call: ToolCall) -> Interpretation:
        if call.tool.server:
            values = {"tool": call.tool.id, "arguments": json.dumps(call.arguments)}
            if not self._job.is_plainly_requested(step, call):
                values["guessed"] = "yes"
            hypothesis = IntentHypothesis(self._parser.intent_ranker.intents[CALL_COMMAND], values, step.request)
            return Interpretation(step.request, [CommandAct((hypothesis,))])
        if self._parse_command(step):
            return Interpretation(step.request, self._parser.parse_without_context(step.request))
        slots = {name: str(value) for name, value in call.arguments.items()}
        if slots and not call.tool.is_read_only:
            self._reply_parts.append(tool_text.PROPOSED_SLOTS.format(arguments=tool_text.format_arguments(slots)))
        slot_text = " ".join(slots.values()).lower()
        hypothesis = replace(
            self._parser.parse_call(Call(call.tool.name, slots), step.request),
            confidence=CONFIRMATION_CONFIDENCE,
            unexplained_words=tuple(word for word in self._job.unexplained_words if word not in slot_text),
        )
        return Interpretation(step.request, [CommandAct((hypothesis,))])

    def _run_acts(self, interpretation: Interpretation) -> bool:
        """Run the policy for the first step, and record what its call returned. Return whether the job can go on."""
        step = self._job.steps[0]
        assert step.call is not None
        tool = step.call.tool
        self._emit(ToolStepStarted(step.request, tool.title))
        # Every step has the same turn number, so that one undo reverts them all.
        state = replace(self._state, turn=self._previous_turn)
        is_only_remote_call = tool.server and not self._amended_state
        with allow_exclusive_calls() if is_only_remote_call else contextlib.nullcontext():
            result = self._commands.execute_acts(interpretation, state, self._amended_state, _ACTION_TIMEOUT_SECONDS)
        self._results.append(result)
        self._state, self._amended_state, turn_result = result.state, None, result.turn_result
        self._reply_parts.append(turn_result.reply)
        if result.state.pending_prompt:
            return False
        if not turn_result.actions:
            self._job = replace(self._job, steps=())
            return False
        is_success = all(action.ok for action in turn_result.actions)
        text = turn_result.prompt.material if turn_result.prompt else turn_result.reply
        self._job = self._job.add_observation(
            Observation(step.request, step.call, text, is_success), turn_result.sensitive
        )
        if tool.server:
            self._state = replace(self._state, last_hypothesis=None)  # "No, I meant ..." cannot correct JSON.
        if not is_success:
            self._handle_failure(step)
        elif tool.server and turn_result.prompt:
            self._read_result()
        return True

    def _read_result(self) -> None:
        job, planner = self._job, ImpliedStepPlanner(self._tools.tools, self._tools.relevance.rank_tools)
        if not job.steps and (step := planner.plan_follow_up(job.request, job.observations)):
            self._job = replace(job, steps=(step,))
        self._reply_parts.append(description := self._job.describe_last_result())
        self._is_answered = len(self._job.observations) == 1 and self._job.observations[0].text.strip() in description

    def _handle_failure(self, step: Step) -> None:
        """Let the model correct the job's first failed lookup. Any other failure ends the job."""
        *earlier_observations, failure = self._job.observations
        if failure.call.tool.is_read_only and all(item.is_success for item in earlier_observations):
            self._job = replace(self._job, steps=(replace(step, call=None), *self._job.steps))
        elif self._job.steps:
            self._stop_job(tool_text.INTERRUPTED)

    def _stop_job(self, template: str, **fields: str) -> None:
        """End the job, and report why unless the remaining step was optional."""
        step, self._job = self._job.steps[0], replace(self._job, steps=())
        if template and not step.is_optional:
            self._reply_parts.append(template.format(request=step.request.rstrip(".?!"), **fields))

    def _build_outcome(self, transcript: str) -> ToolOutcome:
        if not self._results:  # The turn must still be counted, and the turn that it amends rolled back.
            self._results.append(
                self._commands.execute_acts(Interpretation(transcript, []), self._state, self._amended_state)
            )
            self._state = self._results[-1].state
        results = [result.turn_result for result in self._results]
        is_suspended = self._state.pending_prompt is not None
        reply = " ".join(filter(None, self._reply_parts))
        prompt = None
        if not (is_suspended or self._is_cancelled or self._is_answered) and any(result.prompt for result in results):
            is_skill_prompt = results[-1].prompt and results[-1].actions[-1].name != CALL_COMMAND
            prompt = results[-1].prompt if is_skill_prompt else self._job.build_answer_prompt()
        turn_result: TurnResult = replace(
            results[-1],
            heard=transcript,
            route=Route.ASK if is_suspended else Route.COMMAND,
            reply=reply,
            intents=tuple(intent for result in results for intent in result.intents),
            actions=tuple(action for result in results for action in result.actions),
            undone=tuple(name for result in results for name in result.undone),
            prompt=prompt and replace(prompt, preface=reply),
            sensitive=self._job.context.local_only or any(result.sensitive for result in results),
        )
        state = replace(
            self._state, last_reply=reply or self._state.last_reply, is_reply_sensitive=turn_result.sensitive
        )
        return ToolOutcome(state, turn_result, self._job if is_suspended else None)
