"""Run the dialogue policy over a turn's acts, speculatively or for real. Holds no conversation state."""

from collections.abc import Callable

from assistant.dialogue.policy import DialoguePolicy
from assistant.dialogue.state import DialogueState
from assistant.dialogue.transaction import PolicyResult, TurnTransaction
from assistant.events import EventCallback
from assistant.skills.executor import (
    ACTION_TIMEOUT_SECONDS,
    SPECULATIVE_PLAN_TIMEOUT_SECONDS,
    SkillExecutor,
    SpeculativeExecutor,
)
from assistant.skills.registry import SkillRegistry
from assistant.teaching.correction_policy import Interpretation
from assistant.teaching.lesson_recorder import LessonRecorder


class CommandRunner:
    """`announce` receives the result of an action that outlives its turn."""

    def __init__(
        self,
        skills: SkillRegistry,
        lesson_recorder: LessonRecorder,
        announce: Callable[[str], None],
        emit: EventCallback,
    ) -> None:
        self._skills = skills
        self._lesson_recorder = lesson_recorder
        self._announce = announce
        self._emit = emit

    def preview_acts(
        self,
        interpretation: Interpretation,
        state: DialogueState,
        timeout_seconds: float = SPECULATIVE_PLAN_TIMEOUT_SECONDS,
    ) -> PolicyResult:
        """Predict the result without effects, giving each skill `timeout_seconds` to plan."""
        policy = DialoguePolicy(state, SpeculativeExecutor(self._skills, timeout_seconds), self._get_timestamp())
        result = policy.process_turn(interpretation.transcript, interpretation.acts, interpretation.uncertain_words)
        return self._lesson_recorder.preview_lesson(result, interpretation)

    def execute_acts(
        self,
        interpretation: Interpretation,
        state: DialogueState,
        amended_state: DialogueState | None = None,
        timeout_seconds: float | None = None,
    ) -> PolicyResult:
        """Plan again, since the world may have changed, and act.

        The actions that led from `state` to `amended_state` are undone first.
        """
        executor = self._create_executor(timeout_seconds)
        policy = DialoguePolicy(state, executor, self._get_timestamp())
        self._skills.deferred_actions.current_turn = policy.transaction.state.turn
        if amended_state:
            executor.irreversible_actions = policy.transaction.roll_back(amended_state)
        result = policy.process_turn(interpretation.transcript, interpretation.acts, interpretation.uncertain_words)
        return self._lesson_recorder.commit_lesson(result, interpretation)

    def undo_turn(self, token: int, state: DialogueState) -> PolicyResult:
        result = TurnTransaction(state, self._create_executor(), self._get_timestamp()).undo_turn(token)
        self._skills.deferred_actions.current_turn = result.state.turn
        return result

    def refresh_state(self, state: DialogueState) -> DialogueState:
        """Return `state` with any prompt from a deferred action, and without the context that has expired."""
        return self._skills.deferred_actions.add_pending_prompt(state).expire_context(self._get_timestamp())

    def discard_deferred_prompt(self) -> None:
        self._skills.deferred_actions.clear_confirmation()

    def _create_executor(self, timeout_seconds: float | None = None) -> SkillExecutor:
        return SkillExecutor(self._skills, timeout_seconds or ACTION_TIMEOUT_SECONDS, self._announce, self._emit)

    def _get_timestamp(self) -> float:
        return self._skills.clock().timestamp()
