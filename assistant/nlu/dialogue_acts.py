"""The interface between the NLU and the dialogue policy: dialogue acts, and the context that parsing needs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from assistant.language.acts import ControlAct
from assistant.language.en.tokenizer import tokenize
from assistant.nlg.system_acts import SystemAct
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotState
from assistant.nlu.slot_types import FreeTextSlot, is_sentence_slot
from assistant.text.tokens import detokenize

type SlotValues = Mapping[str, object]

EXACT_MATCH_THRESHOLD = 0.96  # Only a template match reaches this confidence.
EXECUTE_THRESHOLD = 0.6  # The minimum confidence to execute a command.
CONFIRM_THRESHOLD = 0.4  # The minimum confidence to ask for confirmation, or to execute a read-only command.


@dataclass(frozen=True)
class IntentHypothesis:
    """An intent with its slot values and confidence."""

    intent: Intent
    values: SlotValues = field(default_factory=dict)
    transcript: str = ""
    confidence: float = 1.0
    unparsed_slots: tuple[str, ...] = ()  # The slots whose text could not be parsed.
    is_tentative: bool = False  # Only a catch-all template matches. If the skill declines, the turn goes to chat.
    is_open_ended: bool = False  # The utterance ends in free text or in a value that may continue.
    preamble: str = ""  # The text before the command: "the pasta is done"
    unexplained_words: tuple[str, ...] = ()  # The content words that no template, slot or paraphrase accounts for.
    is_explained: bool = True  # The stricter test for a deletion: no paraphrase is needed to account for a word.
    exception: str = ""  # What a destructive command must keep: "the gym alarm".
    is_permanent: bool = False  # A destructive command must bypass the trash.

    @property
    def first_missing_slot(self) -> str | None:
        """The first required or unparsed slot that has no value."""
        required_slots = (
            name for name, slot in self.intent.slots.items() if slot.required or name in self.unparsed_slots
        )
        return next((name for name in required_slots if name not in self.values), None)

    @property
    def is_executable(self) -> bool:
        """Whether the parse is confident and complete enough to act on without confirmation."""
        return self.confidence >= EXECUTE_THRESHOLD and not (self.is_tentative or self.unexplained_words)

    @property
    def unexplained_phrase(self) -> str:
        """The part of the transcript from the first unexplained word to the last."""
        tokens = tokenize(self.transcript)
        indices = [index for index, token in enumerate(tokens) if token.text in self.unexplained_words]
        return detokenize(tokens[indices[0] : indices[-1] + 1]) if indices else " ".join(self.unexplained_words)

    @property
    def name_values(self) -> list[str]:
        """The values that are names or list items, excluding entities and sentences."""
        typed_values = ((self.intent.slots[name].slot_type, value) for name, value in self.values.items())
        values = (
            value
            for slot_type, value in typed_values
            if isinstance(slot_type, FreeTextSlot) and not is_sentence_slot(slot_type)
        )
        return [str(name) for value in values for name in (value if isinstance(value, list) else [value])]

    def serialize_values(self, overrides: Mapping[str, JsonValue] | None = None) -> dict[str, JsonValue]:
        """Return the values as JSON. A None in `overrides` omits that slot."""
        serialized = {
            name: self.intent.slots[name].slot_type.serialize_value(value) for name, value in self.values.items()
        }
        return {name: value for name, value in (serialized | dict(overrides or {})).items() if value is not None}


@dataclass(frozen=True)
class CommandAct:
    """A command. If a skill declines a hypothesis, the next one is tried."""

    hypotheses: tuple[IntentHypothesis, ...]
    replaces_previous: bool = False  # Replaces the last command: "no, I meant ...".


@dataclass(frozen=True)
class InformAct:
    """Slot values for the pending command."""

    values: SlotValues
    transcript: str
    is_open_ended: bool = False


@dataclass(frozen=True)
class CorrectAct:
    """Replacement slot values for the last command."""

    values: SlotValues
    is_open_ended: bool = False


@dataclass(frozen=True)
class FrameAct:
    """A command that takes its slot values from its skill's frame, after `updates` have been applied."""

    intent: Intent
    updates: Mapping[str, SlotValues]  # By skill.
    transcript: str


@dataclass(frozen=True)
class SelectAct:
    """The answer to a disambiguation prompt."""

    transcript: str


@dataclass(frozen=True)
class DeclineAct:
    """A request that was understood but cannot be executed. The policy replies with `reason` and runs no action."""

    reason: SystemAct


@dataclass(frozen=True)
class ChatAct:
    candidate_intents: tuple[str, ...] = ()  # The names of the low-confidence intents.


DialogueAct = CommandAct | InformAct | CorrectAct | FrameAct | SelectAct | DeclineAct | ChatAct | ControlAct


def mark_inexact(acts: Iterable[DialogueAct]) -> list[DialogueAct]:
    """Mark commands that were parsed from other words than the top transcript's, so that a deletion is confirmed."""
    return [
        replace(act, hypotheses=tuple(replace(each, is_explained=False) for each in act.hypotheses))
        if isinstance(act, CommandAct)
        else act
        for act in acts
    ]


@dataclass(frozen=True)
class DialogueContext:
    """The part of the dialogue state that parsing depends on."""

    pending_command: IntentHypothesis | None = None  # The command that the pending prompt is about.
    requested_slot: str | None = None  # The slot that the prompt requests.
    is_choice: Callable[[str], bool] | None = None  # Validates a choice. If both are None, the prompt is yes/no.
    last_command: IntentHypothesis | None = None  # The most recent command, until it expires.
    exact_phrases: Mapping[str, IntentHypothesis] = field(default_factory=dict)  # Keyed by normalized text.
    slot_state: SlotState = field(default_factory=SlotState)
    last_reply: str = ""
