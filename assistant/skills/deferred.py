"""Jobs and confirmations that outlive the turn that started them."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from assistant.dialogue.plan import Plan
from assistant.dialogue.state import DialogueState, PendingPrompt
from assistant.nlu.dialogue_acts import IntentHypothesis
from assistant.runtime.threads import submit_daemon_task


class JobGroup:
    """Jobs that run on daemon threads and are awaited together."""

    def __init__(self) -> None:
        self._futures: list[Future[None]] = []

    def start_job(self, function: Callable[[], None]) -> None:
        self._futures = [*(future for future in self._futures if not future.done()), submit_daemon_task(function)]

    def wait_until_done(self, timeout_seconds: float) -> bool:
        return not wait(self._futures, timeout_seconds).not_done


@dataclass(frozen=True)
class _DeferredConfirmation:
    """A confirmation prompt for a plan that became ready after its turn had ended."""

    prompt: PendingPrompt
    plan: Plan
    turn: int


class DeferredActionTracker:
    """Tracks the actions that exceeded their timeout. The dialogue's owner keeps `current_turn` up to date."""

    def __init__(self) -> None:
        self.current_turn = 0
        self.jobs = JobGroup()
        self._confirmation: _DeferredConfirmation | None = None

    def request_confirmation(self, prompt: PendingPrompt, plan: Plan, turn: int) -> bool:
        """Store `prompt`. Return False if `turn` is no longer current, because a yes could mean something else."""
        is_current = turn == self.current_turn
        if is_current:
            self._confirmation = _DeferredConfirmation(prompt, plan, turn)
        return is_current

    def clear_confirmation(self) -> None:
        self.current_turn, self._confirmation = 0, None

    def add_pending_prompt(self, state: DialogueState) -> DialogueState:
        """Return `state` with the deferred prompt pending, if no turn or other prompt has followed it."""
        confirmation = self._confirmation
        if confirmation is None or confirmation.turn != state.turn or state.pending_prompt:
            return state
        return replace(state, pending_prompt=confirmation.prompt)

    def get_cached_plan(self, hypothesis: IntentHypothesis, turn: int) -> Plan | None:
        """Return the deferred plan for the turn that confirms it, so that the slow planning is not repeated."""
        confirmation = self._confirmation
        if confirmation is None or turn != confirmation.turn + 1:
            return None
        deferred = confirmation.prompt.command.hypothesis
        return (
            confirmation.plan if (deferred.intent, deferred.values) == (hypothesis.intent, hypothesis.values) else None
        )
