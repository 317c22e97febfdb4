"""The events that front ends receive, and the records that components exchange."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from pydantic import JsonValue
else:  # Every worker imports this module, and pydantic would add 6 MB to each.
    JsonValue = Any


class AssistantState(StrEnum):
    IDLE = "idle"
    LISTENING = "listening"
    THINKING = "thinking"
    SPEAKING = "speaking"
    MUTED = "muted"


class Route(StrEnum):
    COMMAND = "command"
    ASK = "ask"
    CHAT = "chat"
    IGNORED = "ignored"


class Completeness(StrEnum):
    """How complete an utterance is, according to the dialogue policy."""

    COMPLETE = "closed"  # A complete command, or the expected answer.
    OPEN_ENDED = "open"  # It ends in free text or is not a command, so it may continue.
    MISSING_SLOT = "lacking"  # A command without a required slot.


@dataclass(frozen=True)
class Call:
    """A command's qualified name, with its slot values as unparsed text."""

    name: str
    slots: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Action:
    """A command that was attempted."""

    name: str
    slots: Mapping[str, JsonValue]
    ok: bool = True
    record_keys: tuple[int, ...] = field(default=(), compare=False)  # The stored records that its reply names.


type Rewriter = Callable[[str, str], str]  # Returns the LLM's version of a material, given an instruction.


@dataclass(frozen=True)
class Prompt:
    """A reply that a command delegates to the LLM. `material` is untrusted data, never instructions."""

    instruction: str
    material: str
    sensitive: bool = False  # Only a local model may read `material`.
    preface: str = ""  # Said before the generated text: what the turn did, from its action log.
    # Makes the generated text a new version of `material`. Receives it only if it is complete, and returns the reply.
    replace_material: Callable[[str], str] | None = None
    # For `replace_material`: (material, instruction, result) examples to use instead of the general ones.
    primer: tuple[tuple[str, str, str], ...] = ()
    # Runs before `replace_material`, and raises HarkenError if the generated text must not replace `material`.
    review_version: Callable[[str, Rewriter], None] | None = None


class SpokenValue(NamedTuple):
    slot: str
    phrase: str  # As transcribed.


@dataclass(frozen=True)
class TurnResult:
    """The result of one turn."""

    heard: str
    route: Route
    reply: str = ""
    intents: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()
    undone: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # Answers to the pending question, suitable as button labels.
    undo_token: int | None = None  # Set if the actions are reversible.
    prompt: Prompt | None = None
    asks_about: str = ""  # The command that the pending question belongs to.
    asks_for: str = ""  # The requested slot; empty for a choice or a confirmation.
    uncertain_value: SpokenValue | None = None  # The value that the pending question asks the user to confirm.
    sensitive: bool = False  # The turn's text must reach neither the history nor a model's context.
    spoken: str = ""  # The spoken form of `reply`, if that is shorter.
    sources: tuple[str, ...] = ()  # The paths of the documents that `reply` cites.


@dataclass(frozen=True)
class Scheduled:
    """A timer, alarm or reminder."""

    kind: Literal["timer", "alarm", "reminder"]
    id: int
    label: str
    due: datetime | None  # None while a timer is paused.
    seconds_left: float | None = None  # Timers only.


@dataclass(frozen=True)
class StateChanged:
    state: AssistantState


@dataclass(frozen=True)
class InterimTranscript:
    """A partial transcript, while the user is still speaking."""

    text: str


@dataclass(frozen=True)
class TurnStarted:
    """The turn is committed. `replaced_turn` is the turn that it amends, if the user continued speaking."""

    turn: int
    transcript: str
    replaced_turn: int | None = None


@dataclass(frozen=True)
class ResponseUpdated:
    """The turn's result, with the reply generated so far. Repeated while a reply streams."""

    turn: int
    outcome: TurnResult


@dataclass(frozen=True)
class ToolStepStarted:
    """The tool loop is writing a call for `request`, a part of the current turn, or is about to make one."""

    request: str
    tool_title: str = ""  # Empty while the call is being written.


@dataclass(frozen=True)
class TurnFinished:
    """The reply has ended or was interrupted."""

    turn: int
    outcome: TurnResult
    interrupted: bool = False
    timings: Mapping[str, float] = field(default_factory=dict)  # Milliseconds by stage, in pipeline order.
    unspoken: str = ""  # The suffix of `outcome.reply` that was shown but not spoken.


@dataclass(frozen=True)
class RequestFailed:
    """An operational failure: storage, a service, the desktop, an engine or a bug. It may follow its turn's end.

    `reason` also reaches the user in a reply or an announcement. This event only classifies it as an error.
    """

    reason: str


@dataclass(frozen=True)
class UtteranceIgnored:
    reason: str
    transcript: str = ""


@dataclass(frozen=True)
class AnnouncementIssued:
    """Output that no turn requested, such as an expired timer or a deferred command's result."""

    text: str


@dataclass(frozen=True)
class RingingChanged:
    """The texts of the ringing alerts; empty once they are silenced."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"


ComponentName = Literal["nlu", "stt", "voice", "llm", "microphone", "speaker", "hotkey", "documents"]


@dataclass(frozen=True)
class ComponentStatusChanged:
    """`detail` is display text: the device of a ready component, or the reason that it failed or is off."""

    component: ComponentName
    status: Literal["off", "loading", "ready", "failed"]
    detail: str = ""
    uses_gpu: bool = False


@dataclass(frozen=True)
class DownloadProgress:
    model: str
    downloaded_bytes: int
    total_bytes: int


@dataclass(frozen=True)
class NetworkRequestSent:
    """Text was sent to a remote service that the user has enabled."""

    address: str


@dataclass(frozen=True)
class SettingsChanged:
    """A command has changed the settings."""


@dataclass(frozen=True)
class ShowRequested:
    """A second instance was started, so the running one should show its window."""


Event = (
    StateChanged
    | InterimTranscript
    | TurnStarted
    | ResponseUpdated
    | ToolStepStarted
    | TurnFinished
    | RequestFailed
    | UtteranceIgnored
    | AnnouncementIssued
    | RingingChanged
    | Notice
    | ComponentStatusChanged
    | DownloadProgress
    | NetworkRequestSent
    | SettingsChanged
    | ShowRequested
)
EventCallback = Callable[[Event], None]
