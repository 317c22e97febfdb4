"""Goal templates for the simulated user, and their utterance templates."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from assistant.events import Call
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import EntitySlot, Keywords

_ALTERNATION = re.compile(r"\{([^{}]*)\}")
_PLACEHOLDER = re.compile(r"<(\w+)>")
_SLOT_ANNOTATION = re.compile(r"\[(.*?)\]\((\w+)\)")
_SAMPLES_PER_EXAMPLE = 3  # Sentences sampled from each example template of a command.


class GoalValue(NamedTuple):
    surface: str  # "a quarter of an hour"
    canonical: str  # "900 seconds"


@dataclass(frozen=True)
class Goal:
    """A goal template. The header of goals.toml documents the fields."""

    command: str
    say: Sequence[str]
    values: Mapping[str, Sequence[str]]
    slots: Mapping[str, str] = field(default_factory=dict)
    begin: Sequence[str] = ()
    change: Sequence[str] = ()
    given: Sequence[Mapping[str, str]] = ()
    plainly: str = ""

    def sample_instance(self, random: Random) -> GoalInstance:
        templates = [*self.slots.values(), *(text for call in self.given for text in call.values())]
        names = dict.fromkeys(name for template in templates for name in find_placeholders(template))
        return GoalInstance(self, {name: _parse_value(random.choice(self.values[name]), random) for name in names})


@dataclass(frozen=True, eq=False)
class GoalInstance:
    """A `Goal` with a value bound to each placeholder."""

    goal: Goal
    values: Mapping[str, GoalValue]

    @property
    def call(self) -> Call:
        return Call(self.goal.command, {slot: self.render_canonical(text) for slot, text in self.goal.slots.items()})

    @property
    def setup_calls(self) -> list[Call]:
        calls = ({name: self.render_canonical(text) for name, text in call.items()} for call in self.goal.given)
        return [Call(call.pop("command"), call) for call in calls]

    def render_surface(self, template: str, **overrides: str) -> str:
        return fill_placeholders(template, {name: value.surface for name, value in self.values.items()} | overrides)

    def render_isolated_value(self, template: str) -> str:
        """Render a value without a carrier sentence. A list name gets "list", or it would be parsed as an item."""
        return self.render_surface("the <list> list" if template == "<list>" else template)

    def render_canonical(self, template: str) -> str:
        return fill_placeholders(template, {name: value.canonical for name, value in self.values.items()})

    def resample_value(self, name: str, random: Random) -> GoalInstance:
        values = [_parse_value(text, random) for text in self.goal.values[name]]
        new_value = random.choice(
            [value for value in values if value.canonical != self.values[name].canonical] or values
        )
        return replace(self, values={**self.values, name: new_value})


def find_placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def fill_placeholders(template: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def sample_alternatives(template: str, random: Random) -> str:
    """Replace each `{a|b}` alternation in `template` with a random alternative."""
    while _ALTERNATION.search(template):
        template = _ALTERNATION.sub(lambda match: random.choice(match[1].split("|")), template)
    return " ".join(template.split())


def load_stock_phrases() -> Mapping[str, Sequence[str]]:
    """Return the goal-independent templates for affirming, denying, correcting and so on, by dialogue act."""
    phrases: Mapping[str, Sequence[str]] = _load_goals_file()["talk"]
    return phrases


def load_builtin_goals() -> list[Goal]:
    """Return the goals that goals.toml defines for the built-in skills."""
    return [Goal(values=_load_goals_file()["values"], **fields) for fields in _load_goals_file()["goal"]]


def derive_goals_from_examples(intents: Sequence[Intent], random: Random) -> list[Goal]:
    """Derive goals from one skill's `intents`. Its first command is the setup call that creates state for the rest."""
    goals: list[Goal] = []
    setup_calls: list[dict[str, str]] = []
    for intent in intents:
        intent_goals = [replace(goal, given=setup_calls) for goal in _derive_intent_goals(intent, random)]
        if intent_goals and not goals and not intent.read_only:
            setup_call = intent_goals[0].sample_instance(random).call
            setup_calls = [{"command": setup_call.name, **setup_call.slots}]
        goals += intent_goals
    return goals


def _derive_intent_goals(intent: Intent, random: Random) -> Iterator[Goal]:
    """Yield one goal per distinct sentence template, with slot values pooled over all examples.

    A required slot that a sentence omits is left for the assistant to request.
    """
    sentences = dict.fromkeys(
        sample_alternatives(example, random) for example in intent.examples for _ in range(_SAMPLES_PER_EXAMPLE)
    )
    values: dict[str, list[str]] = {}
    for words, slot in _SLOT_ANNOTATION.findall("\n".join(sentences)):
        values.setdefault(slot, []).append(words)
    required_slots = [name for name, slot in intent.slots.items() if slot.required and name in values]
    keyword_slots = [name for name, slot in intent.slots.items() if isinstance(slot.slot_type, Keywords)]
    for template in dict.fromkeys(_SLOT_ANNOTATION.sub(r"<\2>", sentence) for sentence in sentences):
        annotated_slots = find_placeholders(template)
        if len(set(annotated_slots)) < len(annotated_slots):
            continue  # A discontiguous value cannot be substituted.
        slots = {name: f"<{name}>" for name in (*annotated_slots, *required_slots)}
        slots |= {name: key for name in keyword_slots if (key := intent.slots[name].slot_type.parse(template))}
        revisable_slots = [
            name
            for name in annotated_slots
            if isinstance(intent.slots[name].slot_type, EntitySlot) and len(set(values[name])) > 1
        ]
        yield Goal(intent.name, [template], values, slots, change=revisable_slots, plainly=template)


def _parse_value(text: str, random: Random) -> GoalValue:
    surface, _, canonical = text.partition(" = ")
    return GoalValue(sample_alternatives(surface, random), canonical or surface)


@cache
def _load_goals_file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("goals.toml").read_text(encoding="utf-8"))
