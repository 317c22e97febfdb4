"""The public skill API. A skill is a module that defines `skill`; adding one changes no other file.

    class Settings(BaseModel):
        loud: int = Field(80, ge=0, le=100, title="Ask before going above (%)")

    skill = Skill("volume", Settings, description="Turns the sound up and down.")

    @skill.command("set", examples=["{put|set} the sound at [forty percent](level)", "change the volume"])
    def set_volume(ctx: Context[Settings], level: Annotated[Percent, Ask("How loud?")]) -> Plan:
        '''Set the volume.'''
        before = ctx.desktop.volume()
        return Plan(
            f"Volume {level} percent.",
            do=lambda: ctx.desktop.set_volume(level),
            undo=lambda: ctx.desktop.set_volume(before),
            confirm=f"{level} percent is loud. Go ahead?" if level > ctx.settings.loud else None,
        )

**A command only plans.** It is called speculatively while the user may still be speaking, often more than once, on any
thread. It may read state, but every side effect and slow operation belongs in `Plan.do`. It returns a `Plan`, or a str
for a reply with no effect. It may raise `HarkenError` (the message is spoken), `Missing` (prompt for a slot) or
`NotMine` (fall back to the next intent hypothesis, then to chat). Its docstring is a short imperative, which appears in
confirmations ("Did you want to set the volume?") and in the language model's prompt.

**Slots** are the parameters after `ctx`. One without a default is required, and its `Ask` is the prompt. The types:

    Number, Percent         float, int
    Duration                timedelta
    When                    Moment: a time, a date or both, not yet resolved against `ctx.now`
    Repeat                  Recurrence
    Name                    str: a few words, such as a label, an app or a city
    Text                    str: free text, in its original casing
    Verbatim                Text that may itself be a command: only the words before it select the intent
    Deferred                Verbatim that is another command: this command receives it when it has a delay
    Items                   list[str]: free text, split at commas and "and"
    Annotated[str, Keywords(up="up|louder", down="down|quieter")]   the key whose pattern occurs; never marked up
    Annotated[str, Catalog(["north", "south"])]                     one of these, despite a small misspelling
    Annotated[T, Parsed(function)]                                  your own grammar: str -> T | None

**Examples** are the NLU training data. `[words](slot)` marks a slot, and `{this|that|}` lists alternatives. Each is
also an exact-match template in which any value may fill a slot. Write twenty or more, in many registers, the simplest
first. A command with none is reachable only by name, from a button or the language model.

**Example dialogues** (`Skill.dialogues`) suit a search that the user refines over several turns. From them the frame
tracker learns when a slot is set, changed, left open, taken from an offer, or carried over from another skill.

**Reference resolution**: `ctx.pick` takes the candidate entities and the spoken name, if any. It matches phonetically
and by spelling, resolves "it", "the second one" and "all of them", and prompts if the reference is ambiguous.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from assistant.dialogue.deletion import select_targets
from assistant.dialogue.plan import Capture, Choice, Deletion, Missing, NotMine, Plan, Targets
from assistant.dialogue.reference_resolution import ReferenceResolver, find_matching_choices
from assistant.dialogue.state import Answer
from assistant.errors import HarkenError
from assistant.events import Call, Prompt, Scheduled
from assistant.language.en import modifier_cues
from assistant.language.en.formatting import format_count as count
from assistant.language.en.reply_formatting import listing
from assistant.nlu.catalog import Catalog
from assistant.nlu.frames.examples import ExampleDialogue, ExampleTurn
from assistant.nlu.modifiers.slots import Deferred
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotAct, SlotActType, SpecialValue
from assistant.nlu.slot_types import (
    Ask,
    Duration,
    Items,
    Keywords,
    Name,
    Number,
    Parsed,
    Percent,
    Repeat,
    Text,
    Verbatim,
    When,
    extract_slots,
)
from assistant.settings.schema import Settings
from assistant.skills.changes import guard_change
from assistant.skills.controls import AssistantControls, InMemoryControls
from assistant.skills.deletion import Trashed, plan_deletion
from assistant.skills.examples import CommandExamples
from assistant.skills.unattended import CommandPreview, DueCommand
from assistant.storage.collections import Edit, Store
from assistant.storage.secrets import get_secret

if TYPE_CHECKING:
    from assistant.desktop import Desktop
    from assistant.embeddings.encoder import Encoder

__all__ = [
    "Ask", "Call", "Capture", "Catalog", "Choice", "Context", "Deferred", "Deletion", "Duration", "ExampleTurn",
    "HarkenError", "Items", "Keywords", "Missing", "Name", "NoSettings", "NotMine", "Number", "Parsed", "Percent",
    "Plan", "Prompt", "Repeat", "Skill", "SlotAct", "SlotActType", "SpecialValue", "Targets", "Text", "Trashed",
    "Verbatim", "When", "count", "guard_change", "listing", "plan_deletion", "storing",
]  # fmt: skip


class NoSettings(BaseModel):
    """The settings model of a skill that has no settings."""


@dataclass(frozen=True)
class Context[S: BaseModel]:
    """The state and services available to a command."""

    skill: str
    settings: S
    app_settings: Settings
    now: datetime  # Timezone-aware, in the local zone.
    store: Store
    desktop: Desktop
    encoder: Encoder
    understands: Callable[[str], tuple[str, ...]]  # Returns the command names in a phrase; empty for chat.
    preview: Callable[[str], CommandPreview]  # Plans a phrase without running it.
    dry_run: bool = False  # If True, `store` and `desktop` are in-memory, and no other external state may change.
    run_in_background: Callable[[Callable[[], None]], None] = lambda task: task()  # For `do`: finish after the reply.
    get_skill_context: Callable[[str], Context[Any] | None] = lambda name: None  # None if that skill is unavailable.
    command: str = ""  # The full name of this command.
    heard: str = ""  # The transcript segment of this command.
    last: object = None  # The `result` of this skill's last plan, until the dialogue context expires.
    referents: ReferenceResolver = field(default_factory=ReferenceResolver)
    turn: int = 0
    last_answer: Answer | None = None  # From chat or any skill, until the dialogue context expires.
    is_first_turn: bool = False  # Of the conversation.
    controls: AssistantControls = field(default_factory=InMemoryControls)
    clock_jump: float = 0  # For `Skill.due`: seconds by which the system clock was set forward since the last poll.

    @property
    def is_single_occurrence(self) -> bool:
        """Whether the user means one occurrence of a series: "skip", "my next alarm", "just this once"."""
        return modifier_cues.is_single_occurrence(self.heard)

    def pick[T](self, choices: Sequence[Choice[T]], name: str | None = None, *, ask: str = "Which one?") -> T | None:
        """Return the choice that the user refers to, or None if none matches `name`. Prompt if several match."""
        values = self.referents.resolve_choices(choices, name, ask, many=False)
        return values[0] if values else None

    def pick_many[T](
        self, choices: Sequence[Choice[T]], name: str | None = None, *, ask: str = "Which one?"
    ) -> list[T]:
        """Select like `pick`, but also accept plural references such as "both" and "all of them"."""
        return self.referents.resolve_choices(choices, name, ask, many=True)

    def matching[T](self, choices: Sequence[Choice[T]], name: str) -> list[T]:
        """Return the values of all `choices` that match `name`, without prompting."""
        return [choice.value for choice in find_matching_choices(choices, name)]

    def targets[T](self, choices: Sequence[Choice[T]], *names: str | None, by_topic: bool = False) -> Targets[T]:
        """Return the `choices` to act on, without any that the user excepted, for the plan's `Deletion`.

        `names` are the user's words for them. With `by_topic`, a few of a choice's words identify it exactly.
        """
        return select_targets(self.referents, choices, names, by_topic)

    def vary(self, *replies: str) -> str:
        """Rotate through `replies` by turn index, so that replanning a turn gives the same reply."""
        return replies[self.turn % len(replies)]

    def secret(self, name: str) -> str:
        """Return the keyring value of the SecretStr setting `name`, or "". This may block: call it in `do`."""
        return "" if self.dry_run else get_secret(self.skill, name)


def storing(edit: Edit[Any], say: str, **fields: Any) -> Plan:
    """Return a plan that applies `edit` and reverts it on undo. `fields` are passed to `Plan`."""
    return Plan(say, do=edit.apply, undo=edit.revert, **fields)


@dataclass(frozen=True)
class Command:
    intent: Intent
    plan: Callable[..., Plan | str]
    essential: bool


@dataclass(eq=False)
class Skill[S: BaseModel]:
    """A named group of commands. While it is disabled they are still recognized, and reply how to enable it."""

    name: str
    settings: type[S]
    description: str = ""
    title: str = ""
    enabled: bool = True  # The default; the user's settings override it.
    needs: Callable[[S], str] = lambda _: ""  # Describes any missing configuration: "the server's address".
    openers: Sequence[str] = ()  # Frequent first clauses of its replies, to synthesize in advance.
    examples: Mapping[str, CommandExamples] = field(default_factory=dict)  # Defaults for `command`, by command name.
    dialogues: Sequence[ExampleDialogue] = ()  # With these, its commands share slot values that accumulate.
    commands: dict[str, Command] = field(default_factory=dict, init=False)

    # The hooks that the decorators below register.
    list_names: Callable[[Context[S]], Iterable[str]] | None = field(default=None, init=False)
    list_phrases: Callable[[Context[S]], Iterable[tuple[str, Call]]] | None = field(default=None, init=False)
    list_agenda: Callable[[Context[S]], Iterable[Scheduled]] | None = field(default=None, init=False)
    take_due: Callable[[Context[S]], Iterable[str | DueCommand]] | None = field(default=None, init=False)
    poll_sources: Callable[[Context[S]], Iterable[None]] | None = field(default=None, init=False)
    test_connection: Callable[[Context[S]], str] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise HarkenError(f"A skill's name is lower-case letters, digits and underscores, unlike {self.name!r}.")
        self.title = self.title or self.name.replace("_", " ").capitalize()

    def command[F: Callable[..., Plan | str]](
        self,
        name: str,
        *,
        examples: Sequence[str] = (),
        follow_ups: Sequence[str] = (),
        read_only: bool = False,
        repeatable: bool = False,
        requires: str = "",
        essential: bool = False,
        destructive: bool = False,
        sensitive: bool = False,
        schedulable: bool = False,
        topic: str = "",
    ) -> Callable[[F], F]:
        """Declare a command.

        follow_ups: exact-match templates that apply only directly after this skill was used: "pause it".
        read_only: it has no side effects, so it has a lower confidence threshold and is never confirmed.
        repeatable: "again" and "a bit more" run it once more.
        requires: a regular expression that the transcript must contain, unless it matches an example exactly:
            "lock" prevents "look at the screen" from locking the screen.
        essential: it runs even while the skill is disabled, as silencing an alarm must.
        destructive: it destroys data, so it is confirmed unless every word is explained and its targets are exact.
        sensitive: its text reaches neither the history nor a remote model.
        schedulable: although it is read-only, a clock time defers it: "give me my briefing every day at 7".
        topic: a regular expression without which a request that names something is only tentatively this command's,
            and goes to chat if the skill is off or fails: "when is the eclipse?", unlike "when is my meeting?".
        """
        defaults = self.examples.get(name, CommandExamples())

        def register_command(function: F) -> F:
            purpose = (inspect.getdoc(function) or name.replace("_", " ")).splitlines()[0].rstrip(".")
            intent = Intent(
                name=f"{self.name}.{name}",
                purpose=purpose[0].lower() + purpose[1:],
                slots=extract_slots(function),
                examples=tuple(examples) or defaults.examples,
                follow_ups=tuple(follow_ups) or defaults.follow_ups,
                read_only=read_only,
                repeatable=repeatable,
                requires=re.compile(rf"\b(?:{requires})", re.IGNORECASE) if requires else None,
                destructive=destructive,
                sensitive=sensitive,
                schedulable=schedulable,
                topic=re.compile(rf"\b(?:{topic})", re.IGNORECASE) if topic else None,
            )
            self.commands[intent.name] = Command(intent, function, essential)
            return function

        return register_command

    def names(self, function: Callable[[Context[S]], Iterable[str]]) -> None:
        """Register a fast `function` that returns user-defined names, which are ASR vocabulary hints."""
        self.list_names = function

    def phrases(self, function: Callable[[Context[S]], Mapping[str, Call]]) -> None:
        """Register a fast `function` that maps the currently active exact phrases to their calls."""
        self.list_phrases = wraps(function)(lambda ctx: function(ctx).items())

    def agenda(self, function: Callable[[Context[S]], Iterable[Scheduled]]) -> None:
        """Register a `function` that returns the skill's scheduled items."""
        self.list_agenda = function

    def due(self, function: Callable[[Context[S]], Iterable[str | DueCommand]]) -> None:
        """Register a `function` that removes or advances the due items, and returns alert texts or commands to run."""
        self.take_due = function

    def poll(self, function: Callable[[Context[S]], None]) -> None:
        """Register a fast `function` that starts background work. A running app calls it twice a second."""

        @wraps(function)
        def poll_sources(ctx: Context[S]) -> tuple[()]:
            function(ctx)
            return ()

        self.poll_sources = poll_sources

    def connection_test(self, function: Callable[[Context[S]], str]) -> None:
        """Register the `function` behind the "Test connection" button. It returns a summary or raises HarkenError."""
        self.test_connection = function
