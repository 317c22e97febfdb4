"""Effects that the turn state machine returns. An `Event` among them is forwarded to the front ends."""

from dataclasses import dataclass

from assistant.audio import messages
from assistant.events import Event
from assistant.turn_taking.inputs import TurnRequest


@dataclass(frozen=True)
class TranscribeAudio:
    """Run ASR. Results in `AudioTranscribed`."""

    turn: int
    segments: tuple[tuple[float, float], ...]  # (start, end) times of the captured audio to concatenate.
    speech_end_time: float
    hint_words: tuple[str, ...] = ()


@dataclass(frozen=True)
class VerifySpeaker:
    """Compare the audio with the enrolled voice. Results in `SpeakerVerified`."""

    segments: tuple[tuple[float, float], ...]
    end_time: float


@dataclass(frozen=True)
class PlanTurn:
    """Run NLU and the dialogue policy without side effects. Results in `TurnPlanned`."""

    turn: int
    request: TurnRequest


@dataclass(frozen=True)
class PrefetchResponse:
    """Generate and synthesize the response. Chunks that arrive before the commit are buffered."""

    turn: int


@dataclass(frozen=True)
class CommitTurn:
    """Execute the plan. Results in `TurnExecuted`, any number of `ChunkSynthesized`, and `SynthesisFinished`."""

    turn: int
    typed: bool = False


@dataclass(frozen=True)
class CancelTurn:
    """Cancel all jobs of `turn`."""

    turn: int


@dataclass(frozen=True)
class SynthesizeAnnouncement:
    """Synthesize system-initiated speech, preceded by the alert sound if `chime`."""

    turn: int
    text: str
    chime: bool = False


@dataclass(frozen=True)
class StopRinging:
    pass


type Effect = (
    TranscribeAudio
    | VerifySpeaker
    | PlanTurn
    | PrefetchResponse
    | CommitTurn
    | CancelTurn
    | SynthesizeAnnouncement
    | messages.PlayAudio
    | messages.PlaybackControl
    | StopRinging
    | Event
)
