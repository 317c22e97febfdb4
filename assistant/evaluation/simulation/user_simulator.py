"""An agenda-based simulated user that answers prompts and repairs errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from rapidfuzz import fuzz

from assistant.evaluation.simulation.goals import (
    GoalInstance,
    fill_placeholders,
    find_placeholders,
    load_stock_phrases,
    sample_alternatives,
)
from assistant.evaluation.simulation.task_success import DialogueEvaluator, normalize_value
from assistant.events import Route, TurnResult
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import FreeTextSlot

# The probability of each behaviour, for goals that allow it.
SLOT_OMISSION_PROBABILITY = 0.5
REVISION_PROBABILITY = 0.4
ABANDON_PROBABILITY = 0.05
DIGRESSION_PROBABILITY = 0.3
_ORDINALS = ("first", "second", "third", "fourth")


@dataclass
class AgendaItem:
    """An utterance on the agenda, and the goal to pursue until it is fulfilled."""

    first_utterance: str
    instance: GoalInstance | None = None  # None for small talk or a retraction.
    retracted_instance: GoalInstance | None = None
    is_started: bool = False


class SimulatedUser:
    def __init__(
        self,
        instance: GoalInstance,
        digression: GoalInstance | None,
        evaluator: DialogueEvaluator,
        intents: Mapping[str, Intent],
        random: Random,
    ) -> None:
        """`digression` is a goal from another skill. `evaluator` must already have the effect of `instance`."""
        self.repair_count = 0
        self._evaluator, self._intents, self._random = evaluator, intents, random
        self._used_templates: list[str] = []
        self._agenda = self._build_agenda(instance)  # A stack: the next item is last.
        self._will_abandon = len(self._agenda) == 1 and self._sample_bernoulli(ABANDON_PROBABILITY)
        self._digression = (
            self._create_digression(digression) if self._sample_bernoulli(DIGRESSION_PROBABILITY) else None
        )
        if self._digression and not (instance.goal.begin and self._sample_bernoulli(0.8)):
            self._agenda.insert(random.choice((0, len(self._agenda))), self._digression)
            self._digression = None
        self._has_corrected = False

    def generate_utterance(self, outcome: TurnResult) -> str | None:
        """Return the user's response to `outcome`, or None if the dialogue is over."""
        agenda, evaluator, instance = self._agenda, self._evaluator, self._active_instance
        if instance and outcome.asks_about == instance.goal.command and outcome.route is Route.ASK:
            return self._interrupt_prompt(instance, outcome) or self._answer_prompt(instance, outcome)
        if evaluator.has_unexpected_changes:
            return self._repair_error(instance, outcome)
        if agenda and agenda[-1].is_started and (instance is None or evaluator.is_fulfilled(instance)):
            agenda.pop()
            if instance and self._will_abandon and outcome.undo_token:
                self._will_abandon = False
                agenda.append(AgendaItem(self._render_phrase("regret"), retracted_instance=instance))
            elif (pending_instance := self._active_instance) and outcome.asks_about == pending_instance.goal.command:
                return self._answer_prompt(pending_instance, outcome)
            return self.generate_utterance(outcome)
        if agenda and not agenda[-1].is_started:
            return self._start_item(agenda[-1])
        self.repair_count += bool(instance) or outcome.route is Route.ASK
        if outcome.route is Route.ASK and (not instance or outcome.options):
            return self._render_phrase("no" if outcome.options else "drop")
        return self._render_phrase("again", request=self._rephrase_request(instance)) if instance else None

    @property
    def _active_instance(self) -> GoalInstance | None:
        return self._agenda[-1].instance if self._agenda and self._agenda[-1].is_started else None

    def _build_agenda(self, instance: GoalInstance) -> list[AgendaItem]:
        """Build the agenda. A revision is either a mid-sentence self-repair or a correction in the next turn."""
        goal, random = instance.goal, self._random
        template = random.choice(
            goal.begin if goal.begin and self._sample_bernoulli(SLOT_OMISSION_PROBABILITY) else goal.say
        )
        if not (goal.change and self._sample_bernoulli(REVISION_PROBABILITY)):
            return [AgendaItem(self._render_first_request(instance, template), instance)]
        name = random.choice(goal.change)
        original = instance.resample_value(name, random)
        can_revise_later = (
            self._evaluator.expected_effects[instance].outcome.undo_token or self._intents[goal.command].read_only
        )
        if can_revise_later and self._sample_bernoulli(0.7) and self._evaluator.record_expected_effect(original):
            revision = self._render_phrase(
                "revise",
                old=original.render_isolated_value(f"<{name}>"),
                new=instance.render_isolated_value(f"<{name}>"),
            )
            return [
                AgendaItem(revision, instance, original),
                AgendaItem(self._render_first_request(original, template), original),
            ]
        self_repair = self._render_phrase("slip", old=original.values[name].surface, new=instance.values[name].surface)
        return [AgendaItem(self._render_first_request(instance, template, **{name: self_repair}), instance)]

    def _create_digression(self, digression: GoalInstance | None) -> AgendaItem:
        if digression and self._sample_bernoulli(0.6) and self._evaluator.record_expected_effect(digression):
            return AgendaItem(self._rephrase_request(digression), digression)
        return AgendaItem(self._render_phrase("small_talk"))

    def _start_item(self, item: AgendaItem) -> str:
        item.is_started = True
        self._evaluator.active_goals = [
            instance
            for instance in (*self._evaluator.active_goals, item.instance)
            if instance and instance is not item.retracted_instance
        ]
        return item.first_utterance

    def _interrupt_prompt(self, instance: GoalInstance, outcome: TurnResult) -> str | None:
        """Abandon the goal or digress instead of answering, except at a prompt for a verbatim slot."""
        slot = self._intents[instance.goal.command].slots.get(outcome.asks_for)
        is_free_text = slot is not None and isinstance(slot.slot_type, FreeTextSlot)
        if self._is_verbatim(instance, outcome.asks_for):
            return None
        if self._will_abandon:
            self._will_abandon = False
            self._agenda[-1] = AgendaItem(self._render_phrase("drop"), retracted_instance=instance)
        elif self._digression and (not is_free_text or self._digression.first_utterance.endswith("?")):
            self._agenda.append(self._digression)
            self._digression = None
        else:
            return None
        return self._start_item(self._agenda[-1])

    def _answer_prompt(self, instance: GoalInstance, outcome: TurnResult) -> str:
        if "Yes" in outcome.options:
            return self._render_phrase("no" if self._is_misrecognized(instance, outcome) else "yes")
        if outcome.options:
            return self._select_option(instance, outcome.options)
        if outcome.asks_for not in instance.goal.slots:
            self.repair_count += 1
            return self._render_phrase("drop")
        phrase_type = "answer" if outcome.route is Route.ASK else "resume"
        phrase_type = "verbatim_answer" if self._is_verbatim(instance, outcome.asks_for) else phrase_type
        return self._render_phrase(phrase_type, new=instance.render_surface(instance.goal.slots[outcome.asks_for]))

    def _is_misrecognized(self, instance: GoalInstance, outcome: TurnResult) -> bool:
        """Return whether `outcome` asks to confirm a value that the goal does not have."""
        if outcome.uncertain_value is None:
            return False
        slot, phrase = outcome.uncertain_value
        slot_type = self._intents[instance.goal.command].slots[slot].slot_type
        expected_phrase = instance.render_surface(instance.goal.slots.get(slot, ""))
        return normalize_value(slot_type.parse(phrase)) != normalize_value(slot_type.parse(expected_phrase))

    def _select_option(self, instance: GoalInstance, options: tuple[str, ...]) -> str:
        def compute_similarity(pair: tuple[int, str]) -> float:
            return fuzz.partial_ratio(
                instance.values[pair[1]].canonical.lower().replace(":00", ""), options[pair[0]].lower()
            )

        pairs = [(index, name) for index in range(len(options[: len(_ORDINALS)])) for name in instance.values]
        index, name = max(pairs, key=compute_similarity, default=(0, ""))
        if name and self._sample_bernoulli(0.6):
            return self._render_phrase("choose", new=instance.values[name].surface)
        return f"The {_ORDINALS[index]} one"

    def _repair_error(self, instance: GoalInstance | None, outcome: TurnResult) -> str | None:
        """Correct a single misrecognized slot value, once. Undo any other error, if it can be undone."""
        self.repair_count += 1
        if outcome.route is Route.ASK and outcome.options:
            return self._render_phrase("no")
        action = next(iter(outcome.actions), None)
        if (
            instance
            and action
            and action.name == instance.goal.command
            and outcome.undo_token
            and not self._has_corrected
        ):
            slots = self._evaluator.expected_effects[instance].get_mismatched_slots(action)
            if (
                len(slots) == 1
                and find_placeholders(instance.goal.slots.get(slots[0], ""))
                and not self._is_verbatim(instance, slots[0])
            ):
                self._has_corrected = True
                return self._render_phrase("correct", new=instance.render_isolated_value(instance.goal.slots[slots[0]]))
        self._has_corrected = False
        return (
            None
            if self._evaluator.get_mutating_actions(outcome) and not outcome.undo_token
            else self._render_phrase("undo")
        )

    def _is_verbatim(self, instance: GoalInstance, name: str) -> bool:
        slot = self._intents[instance.goal.command].slots.get(name)
        return slot is not None and isinstance(slot.slot_type, FreeTextSlot) and slot.slot_type.is_verbatim

    def _render_first_request(self, instance: GoalInstance, template: str, **overrides: str) -> str:
        self._used_templates.append(template)
        return self._render_phrase(
            "request", request=instance.render_surface(sample_alternatives(template, self._random), **overrides)
        )

    def _rephrase_request(self, instance: GoalInstance) -> str:
        """Render the request with an unused template, or with any template once all have been used."""
        self._used_templates.append(
            self._random.choice(
                [text for text in instance.goal.say if text not in self._used_templates] or instance.goal.say
            )
        )
        return instance.render_surface(sample_alternatives(self._used_templates[-1], self._random))

    def _render_phrase(self, phrase_type: str, **values: str) -> str:
        return fill_placeholders(self._random.choice(load_stock_phrases()[phrase_type]), values)

    def _sample_bernoulli(self, probability: float) -> bool:
        return self._random.random() < probability
