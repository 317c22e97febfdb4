"""The slot types by which a command declares how modifiers apply to it."""

from dataclasses import dataclass
from typing import Annotated, get_args

from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import Duration, EntitySlot, FreeTextSlot, TimeSlot, When


@dataclass(frozen=True)
class DeferredCommandSlot(FreeTextSlot):
    """The text of another command. The command with this slot and a `When` slot receives every delayed command."""

    description = "a complete command in the user's words, without its time"


Deferred = Annotated[str, DeferredCommandSlot(is_verbatim=True)]
DURATION_SLOT_TYPE: EntitySlot = get_args(Duration)[1]
TIME_SLOT_TYPE: EntitySlot = get_args(When)[1]


def find_time_slot(intent: Intent) -> str | None:
    """Return the name of the first `When` or `Period` slot of `intent`."""
    return next((name for name, slot in intent.slots.items() if isinstance(slot.slot_type, TimeSlot)), None)
