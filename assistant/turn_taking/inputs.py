"""Input events of the turn state machine. The audio events are in `assistant.audio.messages`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from assistant.audio.messages import AudioEvent
from assistant.events import Call, TurnResult
from assistant.settings.schema import ListeningSettings

if TYPE_CHECKING:
    from assistant.chat.attachment import Attachment


@dataclass(frozen=True)
class KeyPressed:
    is_dictation: bool = False
    blocks_typing: bool = False  # Until the release, typed keys would combine with the hotkey's modifiers.


@dataclass(frozen=True)
class KeyReleased:
    was_tapped: bool = False  # The press was short, although the desktop reported its release late.


@dataclass(frozen=True)
class UndoRequest:
    token: int


@dataclass(frozen=True)
class RegenerateRequest:
    """Replace the last chat reply with a different one."""


@dataclass(frozen=True)
class DictateRequest:
    """Type the transcript into the focused application."""


@dataclass(frozen=True)
class AttachmentRequest:
    """Answer the transcript from `attachment`."""

    attachment: Attachment


type DirectAction = AttachmentRequest | Call | UndoRequest | RegenerateRequest | DictateRequest


class Addressing(Enum):
    """What turn-taking knows about the addressee of a request."""

    EXPLICIT = auto()  # It was typed, or follows the key or the wake word.
    FOLLOW_UP = auto()  # It overlaps or closely follows a response.
    UNPROMPTED = auto()


@dataclass(frozen=True)
class TurnRequest:
    """The input of one turn: n-best transcripts, best first, and optionally an action that bypasses NLU."""

    hypotheses: tuple[str, ...]
    direct_action: DirectAction | None = None
    amended_turn_id: int | None = None  # The committed turn whose transcript is a prefix of `hypotheses`.
    resume_text: str = ""  # For a resume request, the unplayed remainder of the interrupted response.
    addressing: Addressing = Addressing.EXPLICIT
    uncertain_words: frozenset[str] = frozenset()  # The folded words of `transcript` that may be misrecognized.
    is_typed: bool = False  # The user wrote the request, so chat writes a complete answer instead of a brief one.
    is_silent: bool = False  # The reply is displayed, and not spoken.

    @property
    def transcript(self) -> str:
        return self.hypotheses[0]


@dataclass(frozen=True)
class RequestSubmitted:
    """A request that needs no endpointing: it was typed, clicked or read from a file."""

    request: TurnRequest


@dataclass(frozen=True)
class AudioTranscribed:
    turn: int
    hypotheses: tuple[str, ...]
    confidence: float = 1.0
    error_message: str = ""
    uncertain_words: frozenset[str] = frozenset()


@dataclass(frozen=True)
class TurnPlanned:
    """The result of speculative planning in the current dialogue state."""

    turn: int
    is_command: bool = False
    is_irreversible: bool = False
    is_addressed: bool = True
    end_of_turn_probability: float = 1.0


@dataclass(frozen=True)
class SpeakerVerified:
    end_time: float  # That of the `VerifySpeaker` effect.
    is_enrolled_voice: bool


@dataclass(frozen=True)
class VoiceEnrollmentChanged:
    is_enrolled: bool


@dataclass(frozen=True)
class TurnExecuted:
    """The committed turn's commands have run. If `is_capturing`, a skill now receives every utterance."""

    turn: int
    outcome: TurnResult
    is_capturing: bool = False


@dataclass(frozen=True)
class ChunkSynthesized:
    """The next chunk of a response is ready. `clip` is None if the chunk is only displayed."""

    turn: int
    display_text: str
    seconds: float = 0.0
    clip: object = None


@dataclass(frozen=True)
class SynthesisFinished:
    turn: int


@dataclass(frozen=True)
class AnnouncementRequested:
    text: str


@dataclass(frozen=True)
class AlertsChanged:
    texts: tuple[str, ...]


@dataclass(frozen=True)
class StopRequested:
    """The user pressed the stop button."""


@dataclass(frozen=True)
class MuteChanged:
    muted: bool


@dataclass(frozen=True)
class SettingsUpdated:
    settings: ListeningSettings


@dataclass(frozen=True)
class Tick:
    """Advances the clock, so that expired timers fire."""


type TurnInput = (
    AudioEvent
    | KeyPressed
    | KeyReleased
    | RequestSubmitted
    | AudioTranscribed
    | TurnPlanned
    | SpeakerVerified
    | VoiceEnrollmentChanged
    | TurnExecuted
    | ChunkSynthesized
    | SynthesisFinished
    | AnnouncementRequested
    | AlertsChanged
    | StopRequested
    | MuteChanged
    | SettingsUpdated
    | Tick
)
