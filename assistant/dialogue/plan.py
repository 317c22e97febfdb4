"""The results of a command function: a plan, or an exception that says why there is none."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue

from assistant.errors import HarkenError
from assistant.events import Prompt
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import FixedAct


@dataclass(frozen=True)
class Capture:
    """Pass every following utterance to `command` as its `slot`, until one exactly matches an example of `until`."""

    command: str
    slot: str
    until: str


@dataclass(frozen=True)
class Plan:
    """A command's reply and side effect. Building one has no effect: most are speculative, and discarded."""

    say: str = ""
    """Spoken only if `do` succeeds. Keep it short, and its first clause shorter: it is synthesised in advance."""

    do: Callable[[], object] | None = None
    """The side effect. A str or Prompt that it returns replaces `say`. It fails by raising HarkenError."""

    undo: Callable[[], object] | None = None
    confirm: str | None = None
    """A question that must get a yes first. A `do` with no `undo` gets a general one, unless it is `harmless`."""

    confirm_unless_exact: str | None = None
    """A question that must get a yes first, unless the whole request matches an example."""

    harmless: bool = False
    prompt: Prompt | None = None
    """Delegates the reply to the language model."""

    slots: Mapping[str, JsonValue] = field(default_factory=dict)
    """Slot values to report instead of the parsed ones, such as the item that "the last one" resolved to."""

    about: Sequence[Hashable] = ()
    """The keys of the choices that this reply names, in order: what "it" and "the second one" will mean."""

    offers: Mapping[str, object] = field(default_factory=dict)
    """The values that this reply names, by slot, for the user to accept or refer to: "that day", "the same time"."""

    result: object = None
    """This skill's next command gets it as `ctx.last`."""

    then: Sequence[str] = ()
    """Phrases to run next, as if the user had said them."""

    capture: Capture | None = None
    online: str = ""
    """The address to which `do` sends something. The user is shown it, and a dry run skips `do`."""

    deletion: Deletion | None = None
    """What `do` destroys. A destructive command without one is always confirmed, unless the plan is `harmless`."""

    timeout_seconds: float = 0
    """Extends the time for which the turn waits for `do` or `undo`, before it is deferred."""


@dataclass(frozen=True)
class Choice[T]:
    """An entity that the user may be referring to."""

    value: T
    name: str  # As spoken in a prompt: "the pasta timer"
    aliases: Sequence[str] = ()  # Other names that match: "pasta"
    key: Hashable = None  # Its identity across turns; defaults to `name`.
    answers_to: Callable[[str], bool] | None = None  # Matches other descriptions: "the seven o'clock one"

    @property
    def identity(self) -> Hashable:
        return self.name if self.key is None else self.key


@dataclass(frozen=True)
class Targets[T]:
    """The choices that a destructive command acts on."""

    choices: Sequence[Choice[T]]
    is_exact: bool  # The user identified each one individually, and not by a near match.

    @property
    def values(self) -> list[T]:
        return [choice.value for choice in self.choices]

    @property
    def names(self) -> list[str]:
        return [choice.name for choice in self.choices]


@dataclass(frozen=True)
class Deletion:
    targets: Targets[Any]
    question: str  # Names what would be deleted. Asked unless the request is fully explained and `targets` is exact.


class Missing(Exception):
    """The command needs a value, or a better value, for `slot`."""

    def __init__(self, slot: str, question: str, *, keep: bool = False) -> None:
        super().__init__(question)
        self.slot = slot
        self.question = question
        self.keep = keep  # Merge the answer into the current value: "tomorrow", then "at nine"


class NotMine(Exception):
    """The command rejects the utterance, so the next hypothesis is tried.

    If none is accepted, `reason` is the reply. With no `reason`, the utterance is routed to chat.
    """

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


class ConfirmationRequired(HarkenError):
    """Raised by `Plan.do`, before any effect, when a slow lookup shows that `question` must be confirmed first.

    After a yes the command is planned again, and that plan must set `confirm` and skip the lookup. If `do` has
    outlasted its turn, the message is announced instead.
    """

    def __init__(self, question: str) -> None:
        super().__init__(render_act(FixedAct.DEFERRED_ACTION_UNCONFIRMED))
        self.question = question


class AmbiguousReferenceError(Exception):
    """Several `choices` match, so the user must select among them."""

    def __init__(self, question: str, choices: Sequence[Choice[object]], allows_multiple: bool) -> None:
        super().__init__(question)
        self.question = question
        self.choices = choices
        self.allows_multiple = allows_multiple


# The exceptions that a command raises by design. Any other exception is a bug in its skill.
COMMAND_ERRORS = (HarkenError, NotMine, Missing, AmbiguousReferenceError)
