"""Declares a service's schema as a skill."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from num2words import num2words

from assistant.evaluation.dst.corpus import SchemaIntent, SchemaSlot, Service
from assistant.nlu.slot_types import SlotType
from assistant.skills.api import Catalog, Context, Name, NoSettings, Skill, SpecialValue, When

_NO_PREFERENCE_LABEL = "dontcare"
_TEMPORAL_SLOT_NAME = re.compile(r"(?:^|_)(?:time|date)$")
_CORPUS_YEAR = 2019  # The dialogues take place in March of this year.


def get_skill_name(service_name: str) -> str:
    return service_name.lower()


def infer_slot_type(slot: SchemaSlot) -> SlotType:
    if slot.is_categorical and slot.possible_values:
        aliases = {value: [keyword, *_list_relative_years(value)] for value, keyword in find_keywords(slot).items()}
        return Catalog(slot.possible_values, aliases)
    slot_type: SlotType = get_args(When if _TEMPORAL_SLOT_NAME.search(slot.name) else Name)[1]
    return slot_type


def find_keywords(slot: SchemaSlot) -> Mapping[str, str]:
    """Return the word that distinguishes each value of a categorical `slot`: "kitchen" for "Kitchen speaker"."""
    word_counts = Counter(word for value in slot.possible_values for word in set(value.lower().split()))
    return {
        value: next((word for word in value.lower().split() if word_counts[word] == 1), value)
        for value in slot.possible_values
    }


def parse_label(slot_type: SlotType, text: str) -> object:
    """Return the value that the label `text` expresses, or None."""
    return SpecialValue.NO_PREFERENCE if text == _NO_PREFERENCE_LABEL else slot_type.parse(text)


def declare_skill(service: Service) -> Skill[NoSettings]:
    """The data set has no databases, so each command only acknowledges its slots."""
    skill = Skill(get_skill_name(service.service_name), NoSettings)
    slot_types = {slot.name: infer_slot_type(slot) for slot in service.slots}
    for intent in service.intents:
        skill.command(intent.name, read_only=not intent.is_transactional)(_build_command(intent, slot_types))
    return skill


def _build_command(intent: SchemaIntent, slot_types: Mapping[str, SlotType]) -> Callable[..., str]:
    def acknowledge_values(ctx: Context[NoSettings], **values: object) -> str:
        return f"{intent.description}: {', '.join(map(str, values.values()))}."

    defaults: dict[str, Any] = dict.fromkeys(("ctx", *intent.required_slots), inspect.Parameter.empty)
    defaults |= dict.fromkeys(intent.optional_slots)
    acknowledge_values.__doc__ = intent.description
    acknowledge_values.__annotations__ = {name: Annotated[object, each] for name, each in slot_types.items()}
    vars(acknowledge_values)["__signature__"] = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value) for name, value in defaults.items()]
    )
    return acknowledge_values


def _list_relative_years(value: str) -> list[str]:
    """Return the phrases for a year in the past, such as "six years back". Any other `value` has none."""
    if not re.fullmatch(r"\d{4}", value) or (age := _CORPUS_YEAR - int(value)) < 0:
        return []
    phrases = [f"{count} years {adverb}" for count in (age, num2words(age)) for adverb in ("ago", "back")]
    return [*phrases, *{0: ["this year"], 1: ["last year", "a year ago"]}.get(age, [])]
