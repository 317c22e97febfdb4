"""The alert sound for timers, alarms and reminders."""

import numpy as np

from assistant.audio.frames import AudioClip

_CHIME_SAMPLE_RATE = 22_050
_NOTE_FREQUENCIES_HZ = (784.0, 988.0, 1319.0)
_NOTE_INTERVAL_SECONDS = 0.16


def synthesize_chime() -> AudioClip:
    sample_times = np.arange(int(1.2 * _CHIME_SAMPLE_RATE)) / _CHIME_SAMPLE_RATE
    elapsed = np.maximum(sample_times - _NOTE_INTERVAL_SECONDS * np.arange(len(_NOTE_FREQUENCIES_HZ))[:, np.newaxis], 0)
    notes = (
        np.sin(2 * np.pi * np.array(_NOTE_FREQUENCIES_HZ)[:, np.newaxis] * elapsed)
        * np.exp(-6 * elapsed)
        * (1 - np.exp(-400 * elapsed))
    )
    return AudioClip((0.3 * notes.sum(axis=0)).astype(np.float32), _CHIME_SAMPLE_RATE)
