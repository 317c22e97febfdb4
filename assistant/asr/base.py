"""The interface of speech recognition, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from assistant.audio.frames import Samples
from assistant.language.en.numbers import NUMBER
from assistant.runtime.job import Job

_MIN_WORD_CONFIDENCE = 0.55
_MIN_NUMBER_CONFIDENCE = 0.4  # "Five" and "5" divide the probability of one spoken word.


@dataclass(frozen=True, eq=False)
class PooledStates:
    """The encoder's states around the end of the audio, for end-of-turn detection."""

    model_name: str  # A head that was trained on one model's states is invalid for any other model.
    vector: Samples  # The mean state of the last 0.5 s of audio, then that of the first 0.3 s of padding.


@dataclass(frozen=True)
class Transcript:
    hypotheses: tuple[str, ...] = ()  # Best first; empty if the audio is not speech.
    confidence: float = 0.0  # Geometric mean of the token probabilities of the best hypothesis.
    pooled_states: PooledStates | None = field(default=None, compare=False)
    word_confidences: Mapping[str, float] = field(default_factory=dict, compare=False)  # Keyed by folded word.

    @property
    def uncertain_words(self) -> frozenset[str]:
        """The folded words of the best hypothesis that may have been misrecognized."""
        return frozenset(
            word
            for word, confidence in self.word_confidences.items()
            if confidence < _MIN_NUMBER_CONFIDENCE or (confidence < _MIN_WORD_CONFIDENCE and NUMBER.parse(word) is None)
        )

    @property
    def text(self) -> str:
        return self.hypotheses[0] if self.hypotheses else ""


class TimedText(NamedTuple):
    """A word with its leading space and its punctuation, or a subtitle cue."""

    start_seconds: float
    end_seconds: float
    text: str

    def shift(self, seconds: float) -> TimedText:
        return TimedText(self.start_seconds + seconds, self.end_seconds + seconds, self.text)


@dataclass(frozen=True, eq=False)
class SegmentRequest:
    """One segment of a recording, no longer than Whisper's window."""

    audio: Samples
    language: str | None  # With None, the language is detected.
    hints: Sequence[str] = ()
    needs_word_times: bool = False


@dataclass(frozen=True)
class SegmentTranscript:
    text: str  # Empty if the audio is not speech.
    confidence: float
    language: str
    language_probability: float = 1.0
    words: tuple[TimedText, ...] = ()  # Timed from the start of the segment.


class SpeechRecognizer(Protocol):
    def submit_transcription(self, audio: Samples, hints: Sequence[str] = ()) -> Job[Transcript]:
        """Start transcribing `audio`, with decoding biased toward the phrases in `hints`."""

    def submit_interim_transcription(self, audio: Samples) -> Job[Transcript]:
        """Start transcribing speech in progress. The job may have no result, and cancelling it frees the engine."""
