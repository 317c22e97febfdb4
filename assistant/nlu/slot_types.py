"""Slot types: the types that a command's parameters can have, and how each is parsed."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, Protocol, Union, get_args, get_origin, get_type_hints

from pydantic import JsonValue

from assistant.entities.datetimes import Moment
from assistant.entities.grammar import EntitySpan
from assistant.entities.recurrence import Recurrence
from assistant.errors import HarkenError
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION, infer_duration
from assistant.language.en.formatting import format_recurrence
from assistant.language.en.list_items import split_items
from assistant.language.en.numbers import NUMBER, PERCENT
from assistant.language.en.recurrences import RECURRENCE
from assistant.language.en.time_ranges import TIME_RANGE


class SlotType:
    """The base class of slot types."""

    description = "text"  # Sent to the LLM in the tool schema.

    def parse(self, text: str) -> Any:
        """Return the value that all of `text` expresses, or None."""
        return text or None

    def merge_values(self, old_value: Any, new_value: Any) -> Any:
        """Return `old_value` as corrected or completed by `new_value`."""
        return new_value

    def serialize_value(self, value: Any) -> JsonValue:
        return value if isinstance(value, bool | int | float | str | list) else str(value)


@dataclass(frozen=True)
class FreeTextSlot(SlotType):
    """A slot that accepts any text."""

    is_name: bool = False
    is_verbatim: bool = False


class _Items(FreeTextSlot):
    description = "things, separated by commas"

    def parse(self, text: str) -> list[str] | None:
        return split_items(text) or None


class EntityGrammar(Protocol):
    def parse(self, text: str) -> Any: ...

    def find_spans(self, words: Sequence[str]) -> Sequence[EntitySpan[Any]]: ...


class EntitySlot(SlotType):
    """A slot whose value a grammar can find anywhere in a sentence."""

    def __init__(
        self, grammar: EntityGrammar, description: str, convert: Callable[[Any], object] = lambda value: value
    ) -> None:
        self._grammar = grammar
        self._convert = convert
        self._parse_cached = lru_cache(maxsize=512)(grammar.parse)  # Many templates try the same text.
        self.description = description

    def parse(self, text: str) -> Any:
        value = self._parse_cached(text)
        return None if value is None else self._convert(value)

    def find_spans(self, words: Sequence[str]) -> list[EntitySpan[Any]]:
        return [EntitySpan(span.start, span.end, self._convert(span.value)) for span in self._grammar.find_spans(words)]

    def are_complementary(self, old_value: Any, new_value: Any) -> bool:
        """Return whether the two values are parts of one value, given in separate spans."""
        return False

    def is_open_ended(self, value: Any) -> bool:
        return False


class _UnitlessDuration(timedelta):
    """A bare number. Its unit is minutes, unless it corrects a duration in another unit."""


class DurationSlot(EntitySlot):
    def parse(self, text: str) -> timedelta | None:
        duration: timedelta | None = self._parse_cached(text)
        if duration is not None:
            return duration
        number = NUMBER.parse(text)
        return _UnitlessDuration(minutes=number) if number is not None and 0 <= number < 1000 else None

    def merge_values(self, old_value: timedelta, new_value: timedelta) -> timedelta:
        return (
            infer_duration(new_value / timedelta(minutes=1), old_value)
            if isinstance(new_value, _UnitlessDuration)
            else new_value
        )

    def is_open_ended(self, value: timedelta) -> bool:
        return isinstance(value, _UnitlessDuration)

    def serialize_value(self, value: timedelta) -> JsonValue:
        seconds = value.total_seconds()
        return int(seconds) if seconds.is_integer() else seconds


class _ExplicitDuration(EntitySlot):
    """A duration with its unit, for a command in which a bare number means something else: "dinner for two"."""

    def serialize_value(self, value: timedelta) -> JsonValue:
        return round(value.total_seconds())


class TimeSlot(EntitySlot):
    def merge_values(self, old_value: Moment, new_value: Moment) -> Moment:
        return old_value.merge(new_value)

    def are_complementary(self, old_value: Moment, new_value: Moment) -> bool:
        if new_value.repeat and old_value.repeat == Recurrence(new_value.repeat.frequency):  # "weekly ... on Fridays"
            old_value = replace(old_value, repeat=None)
        return not any(
            getattr(old_value, field_name) and getattr(new_value, field_name)
            for field_name in ("clock", "day", "repeat")
        ) and not (old_value.delay or new_value.delay)

    def serialize_value(self, value: Moment) -> JsonValue:
        return None  # Only the skill knows which occurrence it resolved the moment to.


class _Repeat(EntitySlot):
    def serialize_value(self, value: Recurrence) -> JsonValue:
        return format_recurrence(value)


class Keywords(SlotType):
    """The first key whose regular expression matches whole words anywhere in the command."""

    def __init__(self, **patterns: str) -> None:
        self._patterns = {key: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for key, pattern in patterns.items()}
        self.description = "one of: " + ", ".join(patterns)

    def parse(self, text: str) -> str | None:
        if text in self._patterns:
            return text
        return next((key for key, pattern in self._patterns.items() if pattern.search(text)), None)


class Parsed(SlotType):
    """A skill's own grammar: `function` returns the value of a text, or None if the text has none."""

    def __init__(self, function: Callable[[str], object], described: str = "text") -> None:
        self._function = function
        self.description = described

    def parse(self, text: str) -> Any:
        try:
            return self._function(text)
        # The function receives arbitrary text, and a bug in one skill must not fail every turn.
        except Exception:
            return None


@dataclass(frozen=True)
class Ask:
    """The question that prompts for a missing slot. `suggestion` is offered if the user has no preference."""

    question: str
    suggestion: str = ""


Number = Annotated[float, EntitySlot(NUMBER, "a number")]
Percent = Annotated[int, EntitySlot(PERCENT, "a percentage", round)]
Duration = Annotated[timedelta, DurationSlot(DURATION, "a length of time, such as: 10 minutes")]
When = Annotated[Moment, TimeSlot(MOMENT, "a time or day in the user's words, such as: tomorrow at 7 am")]
Period = Annotated[Moment, TimeSlot(TIME_RANGE, "a time or range in the user's words, such as: Friday from 2 to 4")]
ExplicitDuration = Annotated[timedelta, _ExplicitDuration(DURATION, "a length of time, such as: 30 minutes")]
Repeat = Annotated[Recurrence, _Repeat(RECURRENCE, "how often, such as: every weekday")]
Name = Annotated[str, FreeTextSlot(is_name=True)]
Text = Annotated[str, FreeTextSlot()]
Verbatim = Annotated[str, FreeTextSlot(is_verbatim=True)]
Items = Annotated[list[str], _Items()]


@dataclass(frozen=True)
class Slot:
    slot_type: SlotType
    required: bool
    question: str
    suggestion: str = ""


def extract_slots(function: Callable[..., object]) -> dict[str, Slot]:
    """Build a slot from each parameter of `function` after the first."""
    hints = get_type_hints(function, include_extras=True)
    slots = {}
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        annotations = list(_iter_annotations(hints.get(name)))
        slot_type = next((annotation for annotation in annotations if isinstance(annotation, SlotType)), None)
        if slot_type is None:
            raise HarkenError(
                f"The parameter {name!r} of {function.__name__} needs a slot type, such as Text or Number."
            )
        ask = next(
            (annotation for annotation in annotations if isinstance(annotation, Ask)),
            Ask(f"What {name.replace('_', ' ')}?"),
        )
        if ask.suggestion and slot_type.parse(ask.suggestion) is None:
            raise HarkenError(f"The suggestion {ask.suggestion!r} is not a value for {name!r} of {function.__name__}.")
        slots[name] = Slot(slot_type, parameter.default is parameter.empty, ask.question, ask.suggestion)
    return slots


def _iter_annotations(hint: object) -> Iterator[object]:
    """Yield the `Annotated` metadata of `hint`, including that of union members (`| None`)."""
    if get_origin(hint) is Annotated:
        inner_hint, *annotations = get_args(hint)
        yield from reversed(annotations)
        yield from _iter_annotations(inner_hint)
    elif get_origin(hint) in (Union, UnionType):
        for member in get_args(hint):
            yield from _iter_annotations(member)


def is_sentence_slot(slot_type: SlotType | None) -> bool:
    """Return whether `slot_type` is free text that may be a full sentence, unlike a name or a list of items."""
    return type(slot_type) is FreeTextSlot and not slot_type.is_name
