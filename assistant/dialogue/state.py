"""The dialogue state. It is immutable, so a speculative turn can be discarded."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from assistant.dialogue.plan import AmbiguousReferenceError, Capture, Plan
from assistant.dialogue.reference_resolution import resolve_disambiguation
from assistant.events import Action, SpokenValue
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import FixedAct
from assistant.nlu.dialogue_acts import DialogueAct, DialogueContext, IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotAct, SlotActType, SlotState

PROMPT_TTL_SECONDS = 120.0
CONTEXT_TTL_SECONDS = 600.0
MAX_UNDO_RECORDS = 50
_MAX_PROMPT_OPTIONS = 6


@dataclass(frozen=True)
class PendingCommand:
    """A command whose slots, targets or confirmation may still be missing."""

    hypothesis: IntentHypothesis
    selected_keys: tuple[Hashable, ...] = ()  # The answers to disambiguation prompts.
    is_confirmed: bool = False
    confirmed_targets: tuple[Hashable, ...] = ()  # The identities that the confirmation of a deletion named.
    replaced_record: UndoRecord | None = None  # Undone immediately before this command runs.
    uncertain_words: frozenset[str] = frozenset()  # Possibly misrecognized, and not yet confirmed.


@dataclass(frozen=True, eq=False)
class UndoRecord:
    """An executed action, with the plan that can undo it."""

    token: int  # Shared by the records of one turn.
    action: Action
    plan: Plan
    replaced_record: UndoRecord | None = None


@dataclass(frozen=True)
class PendingPrompt:
    """An unanswered question: for `slot`, for a choice in `ambiguity`, or else for yes or no."""

    command: PendingCommand
    text: str
    asked_timestamp: float
    slot: str | None = None
    ambiguity: AmbiguousReferenceError | None = None
    uncertain_value: SpokenValue | None = None  # What a yes confirms. A no requests its slot again.
    open_question: str = ""  # Set while `text` offers the suggestion for `slot`. A no returns to this question.
    queued_acts: tuple[DialogueAct, ...] = ()  # Processed once the prompt is answered.
    remaining_attempts: int = 2  # How many turns may fail to answer it.

    @property
    def intent(self) -> Intent:
        return self.command.hypothesis.intent

    @property
    def is_yes_no(self) -> bool:
        return not (self.slot or self.ambiguity)

    @property
    def accepts_yes(self) -> bool:
        return self.is_yes_no or bool(self.open_question)

    @property
    def options(self) -> tuple[str, ...]:
        if self.ambiguity:
            return tuple(choice.name for choice in self.ambiguity.choices[:_MAX_PROMPT_OPTIONS])
        return (render_act(FixedAct.OFFER_YES), render_act(FixedAct.OFFER_NO)) if self.accepts_yes else ()

    def queue_acts(self, acts: Sequence[DialogueAct]) -> Self:
        return replace(self, queued_acts=(*self.queued_acts, *acts))

    def consume_attempt(self) -> Self:
        return replace(self, remaining_attempts=self.remaining_attempts - 1)


@dataclass(frozen=True)
class SkillTopic:
    """The `Plan.about` and `Plan.result` of a skill's last command."""

    referent_keys: Sequence[Hashable] = ()
    result: object = None


@dataclass(frozen=True)
class Answer:
    """The written text of a reply that gave information, unlike one that acknowledged a command."""

    text: str  # Empty until chat has answered, and if it could not.
    turn: int
    skill: str = ""  # Empty for chat.


@dataclass(frozen=True)
class DialogueState:
    turn: int = 0
    last_turn_timestamp: float = 0.0
    last_reply: str = ""
    is_reply_sensitive: bool = False
    last_answer: Answer | None = None
    pending_prompt: PendingPrompt | None = None
    last_hypothesis: IntentHypothesis | None = None  # The last command; None after a chat turn.
    last_undo_record: UndoRecord | None = None  # The change that `last_hypothesis` made.
    topics: Mapping[str, SkillTopic] = field(default_factory=dict)
    slot_state: SlotState = field(default_factory=SlotState)
    undo_records: tuple[UndoRecord, ...] = ()
    min_undo_token: int = 0  # A spoken "undo" ignores older records; the undo button does not.
    capture: Capture | None = None

    def expire_context(self, now: float) -> Self:
        """Return the state without its expired parts. Setting the clock back expires them too."""
        state = replace(self, undo_records=self.undo_records[-MAX_UNDO_RECORDS:])
        if self.pending_prompt and abs(now - self.pending_prompt.asked_timestamp) > PROMPT_TTL_SECONDS:
            state = replace(state, pending_prompt=None)
        if abs(now - self.last_turn_timestamp) > CONTEXT_TTL_SECONDS:
            state = replace(state, last_hypothesis=None, last_undo_record=None, topics={}, min_undo_token=self.turn + 1)
            state = replace(state, last_answer=None, slot_state=SlotState())
        return state

    def build_nlu_context(self) -> DialogueContext:
        context = DialogueContext(
            last_command=self.last_hypothesis, slot_state=self.slot_state, last_reply=self.last_reply
        )
        if (prompt := self.pending_prompt) is None:
            return context
        ambiguity = prompt.ambiguity
        is_choice = (lambda transcript: bool(resolve_disambiguation(ambiguity, transcript))) if ambiguity else None
        requests = [SlotAct(SlotActType.REQUEST, prompt.intent.skill, prompt.slot)] if prompt.slot else []
        return replace(
            context,
            pending_command=prompt.command.hypothesis,
            requested_slot=prompt.slot,
            is_choice=is_choice,
            slot_state=self.slot_state.add_system_acts(requests),
        )
