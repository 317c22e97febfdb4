"""Prosodic features of the end of an utterance: the contours of energy and pitch before the pause."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assistant.audio.frames import SAMPLE_RATE, Samples
from assistant.embeddings.arrays import FloatArray

_ANALYSIS_SAMPLES = 2 * SAMPLE_RATE
_DECIMATION_FACTOR = 4  # A rate of 4 kHz is sufficient for the fundamental frequency.
_WINDOW_SAMPLES, _HOP_SAMPLES = 160, 80  # 40 ms and 20 ms after decimation.
_MIN_LAG, _MAX_LAG = 10, 60  # Pitch periods for 400 Hz and 67 Hz after decimation.
_MIN_VOICING = 0.5  # Normalized autocorrelation at the pitch period.
_SPEECH_RANGE_DB = 25  # Frames further below the peak are silence.
_CONTOUR_EDGES = (0, 2, 5, 10, 16, 25)  # Bins, in frames before the last speech frame.


def extract_prosody(audio: Samples) -> FloatArray:
    """Return the mean energy, voicing and pitch in each contour bin. Energy and pitch are relative to the speaker."""
    tail = np.pad(audio[-_ANALYSIS_SAMPLES:], (max(_ANALYSIS_SAMPLES - len(audio), 0), 0))
    frames = sliding_window_view(tail.reshape(-1, _DECIMATION_FACTOR).mean(axis=1), _WINDOW_SAMPLES)[::_HOP_SAMPLES]
    autocorrelation = np.fft.irfft(np.abs(np.fft.rfft(frames, 256)) ** 2)
    power = autocorrelation[:, 0] + 1e-9
    energy_db = 10 * np.log10(power / power.max())
    periodicity = autocorrelation[:, _MIN_LAG:_MAX_LAG] / power[:, np.newaxis]
    is_speech = energy_db > -_SPEECH_RANGE_DB
    is_voiced = is_speech & (periodicity.max(axis=1) > _MIN_VOICING)
    octaves = -np.log2(periodicity.argmax(axis=1) + _MIN_LAG)
    relative_pitch = np.clip(octaves - np.median(octaves[is_voiced] if is_voiced.any() else octaves), -0.5, 0.5)
    contours = np.column_stack([np.maximum(energy_db, -50), is_voiced, relative_pitch * is_voiced])
    reversed_contours = np.pad(contours[np.flatnonzero(is_speech)[-1] :: -1], ((0, _CONTOUR_EDGES[-1]), (0, 0)), "edge")
    bin_means = np.add.reduceat(reversed_contours, _CONTOUR_EDGES)[:-1] / np.diff(_CONTOUR_EDGES)[:, np.newaxis]
    features: FloatArray = bin_means.ravel().astype(np.float32)
    return features
