"""The two implementations of `ActionExecutor`: speculative and real. Both run skill code under a timeout."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from assistant.dialogue.confirmation import get_required_confirmation
from assistant.dialogue.plan import COMMAND_ERRORS, ConfirmationRequired, Plan
from assistant.dialogue.reference_resolution import ReferenceResolver
from assistant.dialogue.state import PendingCommand, UndoRecord
from assistant.errors import HarkenError, NotFoundError
from assistant.events import Action, EventCallback, NetworkRequestSent, Prompt, RequestFailed
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import FixedAct, ReportDryRun, ReportPlanTimeout
from assistant.nlu.dialogue_acts import DialogueAct, IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.runtime.threads import DaemonTask, submit_daemon_task
from assistant.skills.error_boundary import call_skill_code

if TYPE_CHECKING:
    from assistant.skills.registry import SkillRegistry

SPECULATIVE_PLAN_TIMEOUT_SECONDS = 0.3
ACTION_TIMEOUT_SECONDS = 1.5  # For planning and for executing, each. After it, the action is deferred.
_MAX_ANNOUNCED_CHARS = 300


class _PlanningExecutor(ABC):
    """The part of `ActionExecutor` that has no side effects."""

    def __init__(self, registry: SkillRegistry, timeout_seconds: float) -> None:
        self._registry = registry
        self._timeout_seconds = timeout_seconds

    def get_unavailable_reason(self, intent: Intent) -> str:
        return self._registry.get_unavailable_reason(intent)

    def get_skill_titles(self) -> list[str]:
        return self._registry.get_skill_titles()

    def parse_phrase(self, phrase: str) -> Sequence[DialogueAct]:
        return self._registry.parse_phrase(phrase)

    def plan_command(
        self, hypothesis: IntentHypothesis, referents: ReferenceResolver, last_result: object, turn: int
    ) -> Plan:
        if cached_plan := self._registry.deferred_actions.get_cached_plan(hypothesis, turn):
            return cached_plan
        task = self._registry.start_planning(hypothesis, referents, last_result, turn)
        if task.wait_until_done(self._timeout_seconds):
            return task.result()
        return self._build_placeholder_plan(task, hypothesis, turn)

    def get_stored_deletion(self, token: int) -> UndoRecord | None:
        trash = self._registry.trash
        if not (entries := trash.get_undoable_entries()):
            return None
        command = next(iter(entries.values())).command
        return UndoRecord(token, Action(command, {}), Plan(undo=lambda: trash.restore_entries(entries)))

    @abstractmethod
    def _build_placeholder_plan(self, task: DaemonTask[Plan], hypothesis: IntentHypothesis, turn: int) -> Plan:
        """Return a substitute for the plan in `task`, which has exceeded the timeout."""


class SpeculativeExecutor(_PlanningExecutor):
    """Plans commands, and reports success without running them."""

    def __init__(self, registry: SkillRegistry, timeout_seconds: float = SPECULATIVE_PLAN_TIMEOUT_SECONDS) -> None:
        super().__init__(registry, timeout_seconds)

    def execute_action(self, action: Action, plan: Plan) -> str | Prompt:
        return plan.prompt or plan.say

    def undo_action(self, undo_record: UndoRecord) -> None:
        pass

    def _build_placeholder_plan(self, task: DaemonTask[Plan], hypothesis: IntentHypothesis, turn: int) -> Plan:
        return Plan(do=lambda: None, harmless=True)


class SkillExecutor(_PlanningExecutor):
    """Plans and runs commands. An action that exceeds the timeout continues, and its reply goes to `announce`."""

    def __init__(
        self, registry: SkillRegistry, timeout_seconds: float, announce: Callable[[str], None], emit: EventCallback
    ) -> None:
        super().__init__(registry, timeout_seconds)
        self.irreversible_actions: list[Action] = []  # Already run by the turn that this one amends; not run again.
        self._announce = announce
        self._emit = emit

    def plan_command(
        self, hypothesis: IntentHypothesis, referents: ReferenceResolver, last_result: object, turn: int
    ) -> Plan:
        try:
            return super().plan_command(hypothesis, referents, last_result, turn)
        except HarkenError as error:
            # A planning error is an answer ("You have no timers") unless it wraps a lower-level exception.
            if error.__cause__ and not isinstance(error.__cause__, HarkenError | ValueError):
                self._emit(RequestFailed(str(error)))
            raise

    def execute_action(self, action: Action, plan: Plan) -> str | Prompt:
        if has_run := action in self.irreversible_actions:
            self.irreversible_actions.remove(action)
        if has_run or plan.do is None:
            return plan.prompt or plan.say
        with contextlib.suppress(HarkenError):  # A full disk must not block a command that stores nothing.
            self._registry.trash.expire_undo()
        task = self._start_effect(action, lambda: self._execute_plan(plan))
        if task.wait_until_done(max(self._timeout_seconds, plan.timeout_seconds)):
            return task.result()
        self._registry.deferred_actions.jobs.start_job(lambda: self._announce_result(task))
        return render_act(FixedAct.ACTION_DEFERRED)

    def undo_action(self, undo_record: UndoRecord) -> None:
        if not self._registry.deferred_actions.jobs.wait_until_done(self._timeout_seconds):
            raise HarkenError(render_act(FixedAct.UNDO_BLOCKED))
        plan = undo_record.plan
        if plan.undo is None or self._is_skipped_in_dry_run(plan):
            return
        task = self._start_effect(undo_record.action, plan.undo)
        if not task.wait_until_done(max(self._timeout_seconds, plan.timeout_seconds)):
            raise HarkenError(render_act(FixedAct.UNDO_TIMED_OUT))
        task.result()

    def _build_placeholder_plan(self, task: DaemonTask[Plan], hypothesis: IntentHypothesis, turn: int) -> Plan:
        executed_plan: Plan | None = None

        def execute_when_ready() -> str | Prompt:
            nonlocal executed_plan
            plan = task.result()
            now = self._registry.clock().timestamp()
            if prompt := get_required_confirmation(PendingCommand(hypothesis), plan, now):
                if self._registry.deferred_actions.request_confirmation(prompt, plan, turn):
                    return prompt.text
                raise HarkenError(render_act(ReportPlanTimeout(hypothesis.intent.purpose)))
            reply = self._execute_plan(plan)
            executed_plan = plan
            return reply

        def undo_if_executed() -> None:
            if not (executed_plan and executed_plan.do):
                raise HarkenError(render_act(FixedAct.UNDO_FOUND_NO_CHANGE))
            if not executed_plan.undo:
                raise HarkenError(render_act(FixedAct.UNDO_UNSUPPORTED))
            if not self._is_skipped_in_dry_run(executed_plan):
                executed_plan.undo()

        return Plan(do=execute_when_ready, undo=undo_if_executed, harmless=True)  # `do` requests any confirmation.

    def _start_effect[T](self, action: Action, effect: Callable[[], T]) -> DaemonTask[T]:
        """Start a plan's `do` or `undo` on a daemon thread. A failure also emits RequestFailed."""

        def run_effect() -> T:
            try:
                return call_skill_code(action.name, effect)
            except HarkenError as error:
                if not isinstance(error, NotFoundError | ConfirmationRequired):
                    self._emit(RequestFailed(str(error)))
                raise

        return submit_daemon_task(run_effect)

    def _execute_plan(self, plan: Plan) -> str | Prompt:
        if self._is_skipped_in_dry_run(plan):
            return render_act(ReportDryRun(plan.online))
        if plan.online:
            self._emit(NetworkRequestSent(plan.online))
        reply = plan.do() if plan.do else None
        return reply if isinstance(reply, str | Prompt) else plan.prompt or plan.say

    def _is_skipped_in_dry_run(self, plan: Plan) -> bool:
        return bool(plan.online) and self._registry.dry_run

    def _announce_result(self, task: DaemonTask[str | Prompt]) -> None:
        try:
            reply = task.result()
        except COMMAND_ERRORS as error:
            reply = str(error) if isinstance(error, HarkenError) else render_act(FixedAct.DEFERRED_ACTION_FAILED)
        text = reply.material[:_MAX_ANNOUNCED_CHARS] if isinstance(reply, Prompt) else reply
        self._announce(text or render_act(FixedAct.DEFERRED_ACTION_DONE))
