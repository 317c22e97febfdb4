"""Messages between the app and the audio process. Timestamps are seconds on the monotonic clock."""

from dataclasses import dataclass
from enum import Enum, auto

from assistant.settings.schema import AudioSettings, WakeWord

# From the app to the audio process


@dataclass(frozen=True)
class AudioConfig:
    """Device and capture parameters.

    While capture is enabled, the last `buffer_seconds` of input can be read. While it is disabled, the last
    `pre_roll_seconds` are retained, and are processed as soon as it is enabled.
    """

    audio: AudioSettings
    wake_word: WakeWord | None
    muted: bool
    pre_roll_seconds: float  # The audio that is kept while capture is disabled.
    buffer_seconds: float  # The audio that is kept while capture is enabled.


@dataclass(frozen=True)
class PlayAudio:
    """Queue one chunk of a response. Results in `PlaybackProgressed` events."""

    turn: int
    clip: object


class PlaybackControl(Enum):
    DUCK = auto()
    PAUSE = auto()
    RESTORE = auto()
    CLEAR = auto()  # Discard the queued audio and reset the gain to 1.


# From the audio process to the app


@dataclass(frozen=True)
class SoundOnsetDetected:
    """An energy onset that is not yet confirmed as speech."""

    timestamp: float


@dataclass(frozen=True)
class SoundSustained:
    """The sound of the last `SoundOnsetDetected` has outlasted a click, but is still not confirmed as speech."""

    timestamp: float


@dataclass(frozen=True)
class SpeechStarted:
    timestamp: float


@dataclass(frozen=True)
class SpeechPaused:
    """A speech offset, however brief the pause. It does not imply the end of the turn."""

    timestamp: float
    speech_probability: float = 1.0  # The peak VAD probability since the onset.


@dataclass(frozen=True)
class WakeWordDetected:
    timestamp: float


@dataclass(frozen=True)
class PlaybackProgressed:
    """The first `seconds` of the response to `turn` have been played."""

    turn: int
    seconds: float


@dataclass(frozen=True)
class AudioDeviceLost:
    """The microphone or the speaker became unavailable."""


@dataclass(frozen=True)
class AudioLevels:
    """RMS levels; a field is None if it has no new value."""

    input_rms: float | None = None
    output_rms: float | None = None


type VadEvent = SoundOnsetDetected | SoundSustained | SpeechStarted | SpeechPaused
type AudioEvent = VadEvent | WakeWordDetected | PlaybackProgressed | AudioDeviceLost
