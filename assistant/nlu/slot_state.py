"""The slot values that outlast a turn: what the user has asked each skill for, and what the system has said."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from typing import Self

MAX_OFFER_AGE = 20  # In turns.


class SpecialValue(Enum):
    NO_PREFERENCE = auto()  # "I don't mind". The command receives the parameter's default.


class SlotActType(StrEnum):
    REQUEST = auto()
    OFFER = auto()
    CONFIRM = auto()


@dataclass(frozen=True)
class SlotAct:
    """A system act about one slot. `value` is None for a request."""

    type: SlotActType
    skill: str
    slot: str
    value: object = None
    age: int = 0  # The number of user turns since the act.


@dataclass(frozen=True)
class SlotState:
    # The accumulated values of each skill that has example dialogues, from the least to the most recently used skill.
    frames: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    intent_name: str = ""  # The command that used a frame last.
    system_acts: tuple[SlotAct, ...] = ()  # Oldest first.

    @property
    def focus_skill(self) -> str:
        return self.intent_name.partition(".")[0]

    def update_frames(self, intent_name: str, updates: Mapping[str, Mapping[str, object]]) -> Self:
        """Apply `updates`, which are keyed by skill, and focus on the skill of `intent_name`."""
        frames = dict(self.frames)
        for skill in (*updates, intent_name.partition(".")[0]):
            frames[skill] = {**frames.pop(skill, {}), **updates.get(skill, {})}
        return replace(self, frames=frames, intent_name=intent_name)

    def add_system_acts(self, acts: Iterable[SlotAct]) -> Self:
        """Append `acts`. Each supersedes the acts of earlier turns about the same slot, unless it has no value."""
        acts = tuple(acts)
        slots = {(act.skill, act.slot) for act in acts if act.value is not None}
        kept_acts = (act for act in self.system_acts if not (act.age and (act.skill, act.slot) in slots))
        return replace(self, system_acts=(*kept_acts, *acts))

    def advance_turn(self) -> Self:
        """Age the system acts. A request lasts for one user turn."""
        kept_acts = (act for act in self.system_acts if act.value is not None and act.age < MAX_OFFER_AGE)
        return replace(self, system_acts=tuple(replace(act, age=act.age + 1) for act in kept_acts))
