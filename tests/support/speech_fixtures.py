"""Speech synthesis for test input, and speech recognition for Harken's output."""

import functools

import numpy as np
import soxr

from assistant.asr.whisper import WhisperRecognizer
from assistant.audio.frames import SAMPLE_RATE
from assistant.tts.piper import PiperSynthesizer
from tests.support import models


@functools.cache
def load_piper(path=None):
    return PiperSynthesizer(path or models.fetch_voice(), deterministic=True)


@functools.cache
def load_whisper():
    return WhisperRecognizer(models.fetch_stt(), "cpu")


@functools.cache
def _synthesize_cached(text, voice):
    return load_piper(voice).synthesize_speech(text, 1.0)


def synthesize_speech(text, voice=None):
    """Return `text` as deterministic 16 kHz speech."""
    speech = _synthesize_cached(text, voice)
    return soxr.resample(speech.samples, speech.sample_rate, SAMPLE_RATE).astype(np.float32) * 0.6


def recognize_speech(audio, hints=()):
    *_, transcript = load_whisper().transcribe_audio(audio, hints)
    return transcript


def recognize_segment(request):
    *_, transcript = load_whisper().transcribe_segment(request)
    return transcript


def transcribe_to_text(audio):
    return recognize_speech(audio).text
