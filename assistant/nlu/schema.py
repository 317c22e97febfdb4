"""The NLU's view of a command: its slots, example templates and flags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from assistant.errors import HarkenError
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.slot_types import Slot
from assistant.nlu.templates import ExampleTemplate
from assistant.text.tokens import get_token_texts


@dataclass(frozen=True, eq=False)
class Intent:
    name: str  # "timer.start"
    purpose: str  # "start a timer"
    slots: Mapping[str, Slot]
    examples: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()
    read_only: bool = False
    repeatable: bool = False
    requires: re.Pattern[str] | None = None
    destructive: bool = False
    sensitive: bool = False
    schedulable: bool = False
    topic: re.Pattern[str] | None = None

    def __post_init__(self) -> None:
        if unknown_slots := self.annotated_slots - set(self.slots):
            raise HarkenError(
                f"An example of {self.name} marks the slot {min(unknown_slots)!r}, which is not a parameter."
            )

    @cached_property
    def skill(self) -> str:
        return self.name.partition(".")[0]

    @cached_property
    def templates(self) -> tuple[ExampleTemplate, ...]:
        return tuple(map(ExampleTemplate.parse, self.examples))

    @cached_property
    def follow_up_templates(self) -> tuple[ExampleTemplate, ...]:
        return tuple(map(ExampleTemplate.parse, self.follow_ups))

    @cached_property
    def first_words(self) -> set[str | None]:
        return {word for template in self.templates for word in template.get_first_words()}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words of the examples, outside their slots."""
        literals = (re.sub(r"\[.*?\]\(\w+\)|[{|}]", " ", example) for example in self.examples)
        return frozenset(get_token_texts(tokenize(" ".join(literals))))

    @cached_property
    def annotated_slots(self) -> set[str]:
        """The slots that the examples annotate."""
        return {
            node.slot for template in self.templates + self.follow_up_templates for node in template.iter_slot_nodes()
        }

    def has_required_phrase(self, text: str) -> bool:
        return self.requires is None or self.requires.search(text.replace("’", "'")) is not None

    def build_json_schema(self) -> dict[str, JsonValue]:
        """Return the JSON schema. No slot is required, so that an LLM omits a missing value and does not invent one."""
        slots: JsonValue = {
            name: {"type": "string", "description": slot.slot_type.description} for name, slot in self.slots.items()
        }
        return {
            "title": self.name,
            "description": self.purpose,
            "type": "object",
            "properties": slots,
            "additionalProperties": False,
        }
