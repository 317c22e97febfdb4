"""Evaluates a dialogue by its effects on the store and the desktop.

The expected effect of a goal is recorded by executing its call directly, as a button does, bypassing NLU.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assistant.app import Assistant
from assistant.evaluation.simulation.goals import GoalInstance
from assistant.events import Action, Call, Route, TurnResult
from assistant.nlu.schema import Intent

StateSnapshot = Counter[str]  # A multiset of store records and desktop attribute values.

# A repair adds lessons as a side effect. Trash entries hold generated keys, which differ between equal deletions.
_IGNORED_COLLECTIONS = frozenset({"lessons", "trash", "trash_undo"})


@dataclass(frozen=True)
class ExpectedEffect:
    """The result and state changes of executing a goal's call directly."""

    outcome: TurnResult
    added: StateSnapshot
    removed: StateSnapshot

    @property
    def action(self) -> Action:
        return self.outcome.actions[0]

    def is_reproduced_by(self, outcome: TurnResult) -> bool:
        """Return whether `outcome` ran the same command with equal slots or the same reply.

        This is the success criterion for a command that changes no state.
        """
        return any(
            action.ok
            and action.name == self.action.name
            and (not self.get_mismatched_slots(action) or self.outcome.reply.rstrip(".") in outcome.reply)
            for action in outcome.actions
        )

    def get_mismatched_slots(self, action: Action) -> list[str]:
        """Return the names of the slots whose values in `action` differ from the expected ones."""
        expected, actual = self.action.slots, action.slots
        return [
            name
            for name in {**expected, **actual}
            if normalize_value(expected.get(name)) != normalize_value(actual.get(name))
        ]


class DialogueEvaluator:
    """Evaluates one dialogue, which starts after `setup_calls` have run."""

    def __init__(self, harken: Assistant, intents: Mapping[str, Intent], setup_calls: Sequence[Call]) -> None:
        self._harken, self._intents, self._setup_calls = harken, intents, setup_calls
        self.expected_effects: dict[GoalInstance, ExpectedEffect] = {}
        self.active_goals: list[GoalInstance] = []  # Requested and not retracted.
        self._answered_goals: set[GoalInstance] = set()
        self._initial_state = self._current_state = StateSnapshot()

    def record_expected_effect(self, instance: GoalInstance) -> bool:
        """Execute the call of `instance` and record its effect. Return False if the call fails."""
        self.reset_environment()
        outcome = self._execute_call(instance.call, instance.render_canonical(instance.goal.plainly))
        snapshot = self._take_snapshot()
        self.expected_effects[instance] = ExpectedEffect(
            outcome, snapshot - self._initial_state, self._initial_state - snapshot
        )
        return bool(outcome.actions) and all(action.ok for action in outcome.actions)

    def reset_environment(self) -> None:
        self._harken.reset_conversation()
        for call in self._setup_calls:
            self._execute_call(call, "")
        if self._setup_calls:
            self._harken.batch.process_text("Hello")  # Clears the last setup call from the dialogue focus.
        self._initial_state = self._current_state = self._take_snapshot()

    def record_turn_and_detect_error(self, outcome: TurnResult) -> bool:
        """Update the tracked state after a turn, and return whether the turn had an unrequested effect."""
        previous_state, previous_changes = self._current_state, self._get_unexpected_changes()
        fulfilled_goals = set(filter(self.is_fulfilled, self.active_goals))
        self._current_state = self._take_snapshot()
        self._answered_goals |= {
            instance for instance in self.active_goals if self.expected_effects[instance].is_reproduced_by(outcome)
        }
        if not self.get_mutating_actions(outcome):
            return not all(map(self.is_fulfilled, fulfilled_goals))  # An undo may have reverted too much.
        if self._current_state != previous_state:
            return bool(self._get_unexpected_changes()) and not self._get_unexpected_changes() < previous_changes
        return self.has_unrequested_command(outcome)

    def has_unrequested_command(self, outcome: TurnResult) -> bool:
        requested_commands = {instance.goal.command for instance in self.active_goals}
        return any(action.name not in requested_commands for action in self.get_mutating_actions(outcome))

    def get_mutating_actions(self, outcome: TurnResult) -> list[Action]:
        """Return the successful actions of `outcome` that are not read-only."""
        return [action for action in outcome.actions if action.ok and not self._intents[action.name].read_only]

    def is_fulfilled(self, instance: GoalInstance) -> bool:
        effect = self.expected_effects[instance]
        if not (effect.added or effect.removed):
            return instance in self._answered_goals
        return (
            effect.added <= self._current_state - self._initial_state
            and effect.removed <= self._initial_state - self._current_state
        )

    @property
    def has_unexpected_changes(self) -> bool:
        """Whether the state has changes that no fulfilled goal accounts for."""
        return bool(self._get_unexpected_changes())

    @property
    def is_success(self) -> bool:
        return not self.has_unexpected_changes and all(map(self.is_fulfilled, self.active_goals))

    def _get_unexpected_changes(self) -> StateSnapshot:
        """Return the state changes that are not part of a completely fulfilled goal."""
        effects = [self.expected_effects[instance] for instance in self.active_goals if self.is_fulfilled(instance)]
        added = sum((effect.added for effect in effects), StateSnapshot())
        removed = sum((effect.removed for effect in effects), StateSnapshot())
        unexpected_additions = self._current_state - self._initial_state - added
        unexpected_removals = self._initial_state - self._current_state - removed
        return unexpected_additions + unexpected_removals

    def _execute_call(self, call: Call, transcript: str) -> TurnResult:
        outcome = self._harken.batch.process_call(call, transcript or call.name)
        return (
            self._harken.batch.process_text("yes")
            if outcome.route is Route.ASK and "Yes" in outcome.options
            else outcome
        )

    def _take_snapshot(self) -> StateSnapshot:
        assert self._harken.services
        desktop = vars(self._harken.services.skills.desktop)
        values_by_name = {name: value if isinstance(value, list | set) else [value] for name, value in desktop.items()}
        values_by_name |= {
            name: records for name, records in self._harken.store.contents().items() if name not in _IGNORED_COLLECTIONS
        }
        return StateSnapshot(
            f"{name}: {normalize_value(item)}" for name, items in values_by_name.items() for item in items
        )


def normalize_value(value: object) -> str:
    """Drop case, punctuation and spaces from `value`, because speech does not convey them."""
    return re.sub(r"[^\w-]|(?<=[a-z])-", "", str(value).casefold())
