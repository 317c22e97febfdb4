"""Synthesizes the simulated user's speech and mixes it with background noise."""

from pathlib import Path
from random import Random

import numpy as np
import soxr

from assistant.audio import files
from assistant.audio.frames import SAMPLE_RATE, Samples, compute_rms
from assistant.errors import HarkenError
from assistant.tts.chunker import split_into_chunks
from assistant.tts.piper import PiperSynthesizer

_PADDING_SAMPLES = SAMPLE_RATE // 2  # Noise-only padding before and after the speech.
_SPEEDS = (0.85, 1.0, 1.1)


class NoisySpeechSynthesizer:
    def __init__(self, voice: Path, noise: Path | None, snr: float) -> None:
        """Use the recording at `noise`, or white noise if it is None. `snr` is in decibels."""
        self._noise = (
            files.read_audio_file(noise)
            if noise
            else np.random.default_rng(0).standard_normal(10 * SAMPLE_RATE, np.float32)
        )
        if not self._noise.any():
            raise HarkenError(f"{noise} holds only silence.")
        self._amplitude_ratio = 10 ** (snr / 20)
        self._piper = PiperSynthesizer(voice, deterministic=True)

    def synthesize_utterance(self, text: str, random: Random) -> Samples:
        """Synthesize `text` and add noise, scaled per utterance to the configured SNR."""
        speech = self._synthesize_speech(text if text.endswith(("?", ".")) else f"{text}.", random.choice(_SPEEDS))
        padded = np.pad(speech, _PADDING_SAMPLES)
        noise = self._noise.take(np.arange(len(padded)) + random.randrange(len(self._noise)), mode="wrap")
        mixed = padded + noise * compute_rms(speech) / (compute_rms(noise) * self._amplitude_ratio + 1e-9)
        return np.asarray(mixed / max(1, float(np.abs(mixed).max())), np.float32)

    def _synthesize_speech(self, text: str, speed: float) -> Samples:
        audio = self._piper.synthesize_speech(
            " ".join(clause.tts_text for clause in split_into_chunks(text) if clause.tts_text), speed
        )
        return np.asarray(soxr.resample(audio.samples, audio.sample_rate, SAMPLE_RATE), np.float32)
