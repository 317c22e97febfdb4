"""The enrolled voice: its embedding on disk, and the decision whether a recording matches it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from assistant.audio.frames import FRAME_SECONDS, SAMPLE_RATE, Samples, split_frames
from assistant.audio.vad.detector import VoiceActivityDetector
from assistant.embeddings.arrays import FloatArray, NamedArrays, load_arrays, normalize_rows, save_arrays
from assistant.errors import HarkenError
from assistant.listening.speaker_encoder import SpeakerEncoder

MIN_ENROLLMENT_SECONDS = 8
BACKEND_PATH = Path(__file__).with_name("speaker_backend.npz")  # `benchmarks.speaker_verification` trains it.
BACKEND_VERSION = "speaker backend 1"
_PROFILE_VERSION = "voice profile 1"
_MAX_ENROLLMENT_SECONDS = 60
_ENROLLMENT_SNR_DB = 12
_MAX_VERIFIED_SECONDS = 3.2  # Only the end of longer speech is verified, which bounds the time.
# The minimum cosine for each duration of speech, interpolated. The enrolled speaker scores lower on short speech.
_THRESHOLD_SECONDS, _THRESHOLDS = (0.4, 1.6), (0.35, 0.43)


@dataclass(frozen=True, eq=False)
class VoiceProfile:
    embeddings: FloatArray  # One row for the enrolment audio as recorded, and one for it with added noise.

    @classmethod
    def enroll(cls, audio: Samples, encoder: SpeakerEncoder) -> Self:
        audio = audio[: _MAX_ENROLLMENT_SECONDS * SAMPLE_RATE]
        if (seconds := int(SpeechTimer().update(audio))) < MIN_ENROLLMENT_SECONDS:
            raise HarkenError(f"Enrolling needs {MIN_ENROLLMENT_SECONDS} seconds of speech. Harken heard {seconds}.")
        variants = audio, add_pink_noise(audio, _ENROLLMENT_SNR_DB)
        return cls(np.stack([encoder.embed_features(encoder.extract_features(variant)) for variant in variants]))

    def matches_audio(self, audio: Samples, encoder: SpeakerEncoder) -> bool:
        return len(audio) > 0 and self.compute_margin(*embed_utterance(audio, encoder)) >= 0

    def compute_margin(self, embedding: FloatArray, speech_seconds: float) -> float:
        """Return the amount by which the best cosine between `embedding` and the profile exceeds the threshold."""
        cosine = np.max(_apply_backend(self.embeddings) @ _apply_backend(embedding))
        return float(cosine - np.interp(speech_seconds, _THRESHOLD_SECONDS, _THRESHOLDS))

    def save(self, path: Path) -> None:
        try:
            save_arrays(path, _PROFILE_VERSION, vars(self))
        except OSError as error:
            raise HarkenError(f"Cannot write {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_arrays(path, _PROFILE_VERSION))


class SpeechTimer:
    """Measures the speech in a recording that may still be growing."""

    def __init__(self) -> None:
        self._vad = VoiceActivityDetector()
        self._frame_count = self._speech_frame_count = 0

    def update(self, audio: Samples) -> float:
        """Return the seconds of speech in `audio`, which starts with the audio of any earlier call."""
        for frame in split_frames(audio)[self._frame_count :]:
            self._frame_count += 1
            self._vad.process_frame(frame, self._frame_count * FRAME_SECONDS)
            self._speech_frame_count += self._vad.is_speech_active
        return self._speech_frame_count * FRAME_SECONDS


def embed_utterance(audio: Samples, encoder: SpeakerEncoder) -> tuple[FloatArray, float]:
    """Return the embedding of the last `_MAX_VERIFIED_SECONDS` of speech in `audio`, and that speech's duration."""
    frames = encoder.extract_features(audio[-round(2 * _MAX_VERIFIED_SECONDS * SAMPLE_RATE) :])
    frames = frames[-round(_MAX_VERIFIED_SECONDS / FRAME_SECONDS) :]
    return encoder.embed_features(frames), len(frames) * FRAME_SECONDS


def add_pink_noise(audio: Samples, snr_db: float, seed: int = 0) -> Samples:
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=len(audio)))
    noise = np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(len(audio), 1 / SAMPLE_RATE) + 100), len(audio))
    return np.asarray(audio + noise * audio.std() / noise.std() * 10 ** (-snr_db / 20), np.float32)


def _apply_backend(embedding: FloatArray) -> FloatArray:
    """Center `embedding`, and shrink the directions in which one speaker's utterances vary (WCCN)."""
    backend = _load_backend()
    return normalize_rows((embedding - backend["center"]) @ backend["whitening"])


@cache
def _load_backend() -> NamedArrays:
    return {name: array.astype(np.float32) for name, array in load_arrays(BACKEND_PATH, BACKEND_VERSION).items()}
