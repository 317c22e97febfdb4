"""Text to speech, with Piper."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig

from assistant.audio.frames import AudioClip, Samples
from assistant.runtime.onnx_session import create_cancellable_run_options, open_session
from assistant.runtime.resources import get_engine_thread_count

_SILENCE_PEAK_RATIO = 0.02  # Samples below this fraction of the peak count as silence.
_LEADING_MARGIN_SECONDS = 0.004  # Kept before the first audible sample.
_TRAILING_MARGIN_SECONDS = 0.03  # Kept after the last audible sample.
_PAUSE_SECONDS = {".": 0.28, "?": 0.28, "!": 0.28, ":": 0.16, ";": 0.16, ",": 0.05}
_TARGET_RMS = 0.11  # Piper's own peak normalization makes short chunks louder than the rest of a sentence.


class _CancellableSession:
    """An ONNX session that aborts when its job is cancelled.

    Piper has no cancellation, and the next turn must not wait for a chunk that will never be played.
    """

    def __init__(self, model_path: Path) -> None:
        self._session = open_session(model_path, get_engine_thread_count(4))

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        return self._session.run(outputs, inputs, create_cancellable_run_options())


class PiperSynthesizer:
    def __init__(self, model_path: Path, deterministic: bool = False) -> None:
        """Load the voice at `model_path`. With `deterministic`, the same text always gives the same samples."""
        config = PiperConfig.from_dict(json.loads(Path(f"{model_path}.json").read_bytes()))
        self._voice = PiperVoice(_CancellableSession(model_path), config)
        self._noise_scale = 0.0 if deterministic else None
        self.description = "CPU"
        self.synthesize_speech("Ready when you are.", 1.0)

    def synthesize_speech(self, text: str, speed: float) -> AudioClip:
        """Return `text` as audio with no leading silence and a trailing pause set by its final punctuation mark."""
        sample_rate = self._voice.config.sample_rate
        options = SynthesisConfig(
            length_scale=self._voice.config.length_scale / speed,
            noise_scale=self._noise_scale,
            noise_w_scale=self._noise_scale,
            normalize_audio=False,
        )
        sentences = [chunk.audio_float_array for chunk in self._voice.synthesize(text, options)]
        if not sentences:
            return AudioClip(np.zeros(0, np.float32), sample_rate)
        speech = _normalize_loudness(_trim_silence(np.concatenate(sentences), sample_rate))
        return AudioClip(np.pad(speech, (0, int(_PAUSE_SECONDS.get(text[-1], 0) / speed * sample_rate))), sample_rate)


def _trim_silence(speech: Samples, sample_rate: int) -> Samples:
    audible_indices = np.flatnonzero(np.abs(speech) >= np.abs(speech).max() * _SILENCE_PEAK_RATIO)
    return speech[
        max(audible_indices[0] - int(_LEADING_MARGIN_SECONDS * sample_rate), 0) : audible_indices[-1]
        + int(_TRAILING_MARGIN_SECONDS * sample_rate)
    ]


def _normalize_loudness(speech: Samples) -> Samples:
    gain = min(_TARGET_RMS / (float(speech.std()) + 1e-6), 0.98 / (float(np.abs(speech).max()) + 1e-6))
    return (speech * gain).astype(np.float32)
