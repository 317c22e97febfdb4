"""The example dialogues from which the frame tracker learns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from assistant.errors import HarkenError
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotAct


@dataclass(frozen=True)
class ExampleTurn:
    """One user utterance and the system's reply to it."""

    text: str
    command: str = ""  # "hotel.find". Empty if the utterance is for no command.
    values: Mapping[str, object] = field(default_factory=dict)  # The slots that it sets, by "skill.slot".
    reply: str = ""
    reply_acts: Sequence[SlotAct] = ()

    @property
    def updates(self) -> Mapping[str, Mapping[str, object]]:
        """`values` by skill, then by slot."""
        updates: dict[str, dict[str, object]] = {}
        for name, value in self.values.items():
            skill, _, slot = name.partition(".")
            updates.setdefault(skill, {})[slot] = value
        return updates


type ExampleDialogue = Sequence[ExampleTurn]


def validate_dialogues(dialogues: Sequence[ExampleDialogue], intents: Sequence[Intent]) -> None:
    """Raise HarkenError if `dialogues` name a command or a slot that is not in `intents`, or set no slot."""
    turns = [turn for dialogue in dialogues for turn in dialogue]
    slots = {f"{intent.skill}.{slot}" for intent in intents for slot in intent.slots}
    if unknown_slots := {name for turn in turns for name in turn.values} - slots:
        raise HarkenError(f"An example dialogue sets the slot {min(unknown_slots)!r}, which is not a parameter.")
    if unknown_commands := {turn.command for turn in turns} - {"", *(intent.name for intent in intents)}:
        raise HarkenError(f"An example dialogue names the command {min(unknown_commands)!r}, which does not exist.")
    if not any(turn.command and turn.values and tokenize(turn.text) for turn in turns):
        raise HarkenError("No turn of the example dialogues names a command and sets a slot.")
