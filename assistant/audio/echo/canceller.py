"""Acoustic echo cancellation: removes the assistant's own output from the microphone signal.

WebRTC's canceller is the primary filter, but it has two failure modes: in a reverberant room it passes whole words of
echo, and with headphones, where it has no echo to adapt to, it suppresses the user. Its output is therefore checked
against a coarse model that predicts only the echo power per band, and so converges within a second. The Kalman echo
estimate converges more slowly but preserves near-end speech; once converged, it is used instead.
"""

from collections import deque

import numpy as np
import numpy.typing as npt
from pywebrtc_audio import EchoCanceller

from assistant.audio.echo.kalman_filter import KalmanEchoEstimator
from assistant.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples

_ANALYSIS_WINDOW = np.hanning(3 * FRAME_SAMPLES).astype(np.float32)
_BAND_EDGES = (np.geomspace(200, 6000, 15) * len(_ANALYSIS_WINDOW) / SAMPLE_RATE).astype(int)
_LAG_EDGES_FRAMES = np.array([0, 3, 6, 9, 12, 15, 18, 21, 25, 30, 36, 44, 54, 66, 80, 100])
_ECHO_TAIL_FRAMES = 130  # The echo of the most reverberant room has decayed after this many frames.
_POWER_MARGIN = 10.0  # Maximum ratio of actual to predicted echo power.
# The same ratio for the maximum of the prediction and the recent Kalman estimates, whose errors differ.
_KALMAN_POWER_MARGIN = 3.0
_ESTIMATE_HISTORY_FRAMES = 4
_MIN_SPEECH_BANDS = 2  # A single harmonic that excites a room resonance is not speech.
# A frame is near-end speech if the bands above the echo limit hold this fraction of its power, after and before
# cancellation respectively.
_MIN_OUTPUT_POWER_RATIO, _MIN_INPUT_POWER_RATIO = 0.3, 0.85
_MIN_KALMAN_POWER_RATIO = 0.15  # The same fraction, for bands above the Kalman estimate.
# Prior gains: at startup, and at each response on headphones, which may have been unplugged since the last one.
_INITIAL_GAIN, _HEADPHONE_GAIN = 0.4, 0.05
_INITIAL_LEARNING_RATE, _MIN_LEARNING_RATE, _DOUBLE_TALK_LEARNING_RATE = 0.25, 0.03, 0.008


class _BandPowerAnalyzer:
    """Computes the power per frequency band over a sliding window of one stream."""

    def __init__(self) -> None:
        self._window_samples = np.zeros(len(_ANALYSIS_WINDOW), np.float32)

    def compute_band_power(self, frame: Samples) -> Samples:
        self._window_samples = np.concatenate([self._window_samples[FRAME_SAMPLES:], frame])
        power = np.abs(np.fft.rfft(self._window_samples * _ANALYSIS_WINDOW)) ** 2
        return np.add.reduceat(power, _BAND_EDGES)[:-1]


class _EchoPowerModel:
    """Predicts echo power as per-band gain x per-lag weight x rendered power at that lag."""

    def __init__(self, gain: float) -> None:
        band_count = len(_BAND_EDGES) - 1
        self._render_history = np.zeros((_LAG_EDGES_FRAMES[-1], band_count))
        self._gains = np.full(band_count, gain)
        self._weights = _normalize_weights(np.exp(-_LAG_EDGES_FRAMES[:-1] / 25))
        self._noise_floor = np.full(band_count, 1e-5)
        self._learning_rate = _INITIAL_LEARNING_RATE

    @property
    def is_echo_negligible(self) -> bool:
        return bool(np.median(self._gains) < _HEADPHONE_GAIN / 50)

    def predict_power(self, render_power: Samples) -> Samples:
        self._render_history = np.vstack([render_power, self._render_history[:-1]])
        self._power_by_lag = (
            np.add.reduceat(self._render_history, _LAG_EDGES_FRAMES[:-1]) * self._weights[:, np.newaxis] * self._gains
        )
        predicted_power: Samples = self._power_by_lag.sum(axis=0) + 4 * self._noise_floor
        self._predicted_power = predicted_power
        return predicted_power

    def update_parameters(self, capture_power: Samples, is_double_talk: bool) -> None:
        """Take one gradient descent step on the Itakura-Saito divergence, in the log domain."""
        self._noise_floor = np.minimum(self._noise_floor * 1.02, capture_power + 1e-7)
        predicted_power = self._predicted_power
        gradient = (
            self._power_by_lag / predicted_power * (np.minimum(capture_power / predicted_power, _POWER_MARGIN) - 1)
        )
        learning_rate = _DOUBLE_TALK_LEARNING_RATE if is_double_talk else max(self._learning_rate, _MIN_LEARNING_RATE)
        self._learning_rate *= 1 - 0.01 * float(self._power_by_lag.sum() / predicted_power.sum())
        self._gains = np.clip(self._gains * np.exp(learning_rate * gradient.sum(axis=0) / 2), 1e-5, 1e2)
        self._weights = _normalize_weights(self._weights * np.exp(learning_rate * 2 * gradient.mean(axis=1)))


def _normalize_weights(weights: Samples) -> Samples:
    """Normalize `weights` so that only the gains carry scale and a band not yet rendered keeps its safe prior."""
    jitter_floor = np.convolve(weights, [0.03, 0, 0.03], "same")
    normalized: Samples = np.maximum(weights, jitter_floor) / weights.sum() + 1e-6
    return normalized


class EchoFilter:
    def __init__(self) -> None:
        self._canceller = EchoCanceller(SAMPLE_RATE)
        self._power_model = _EchoPowerModel(_INITIAL_GAIN)
        self._estimator = KalmanEchoEstimator()
        self._render_bands = _BandPowerAnalyzer()
        self._capture_bands = _BandPowerAnalyzer()
        self._output_bands = _BandPowerAnalyzer()
        self._estimate_bands = _BandPowerAnalyzer()
        self._estimate_powers: deque[Samples] = deque(maxlen=_ESTIMATE_HISTORY_FRAMES)
        self._silent_frame_count = _ECHO_TAIL_FRAMES

    def cancel_echo(self, capture_frame: Samples, render_frame: Samples) -> tuple[Samples, bool]:
        """Return `capture_frame` with the echo removed, and whether the residual may still be echo."""
        if self._silent_frame_count >= _ECHO_TAIL_FRAMES and self._power_model.is_echo_negligible:
            self._power_model = _EchoPowerModel(_HEADPHONE_GAIN)
        self._silent_frame_count = 0 if render_frame.any() else self._silent_frame_count + 1
        if self._silent_frame_count >= _ECHO_TAIL_FRAMES:
            return capture_frame, False
        power = self._capture_bands.compute_band_power(capture_frame)
        predicted_power = self._power_model.predict_power(self._render_bands.compute_band_power(render_frame))
        # Both filters keep adapting, because the Kalman estimate diverges as soon as the device is moved.
        frame, is_echo_only = self._cancel_with_webrtc(capture_frame, render_frame, power, predicted_power)
        echo_estimate = self._estimator.estimate_echo(capture_frame, render_frame)
        self._estimate_powers.append(self._estimate_bands.compute_band_power(echo_estimate))
        if self._estimator.is_converged:
            excess_bands = _find_bands_above_limit(
                power, _KALMAN_POWER_MARGIN * np.max([predicted_power, *self._estimate_powers], axis=0)
            )
            frame = capture_frame - echo_estimate
            is_echo_only = _compute_power_ratio(power, excess_bands) < _MIN_KALMAN_POWER_RATIO
        if is_echo_only and render_frame.any():
            self._estimator.update_convergence(capture_frame, echo_estimate)
        return frame, is_echo_only

    def _cancel_with_webrtc(
        self, capture_frame: Samples, render_frame: Samples, power: Samples, predicted_power: Samples
    ) -> tuple[Samples, bool]:
        """Return the same pair as `cancel_echo`, using WebRTC's canceller and the echo power model."""
        output_frame = self._canceller.process(capture_frame, render_frame)
        excess_bands = _find_bands_above_limit(power, _POWER_MARGIN * predicted_power)
        dominates_echo = _compute_power_ratio(power, excess_bands) > _MIN_INPUT_POWER_RATIO
        survives_cancellation = (
            _compute_power_ratio(self._output_bands.compute_band_power(output_frame), excess_bands)
            > _MIN_OUTPUT_POWER_RATIO
        )
        self._power_model.update_parameters(power, is_double_talk=dominates_echo and bool(excess_bands.mean() > 0.3))
        return (capture_frame, False) if dominates_echo else (output_frame, not survives_cancellation)


def _compute_power_ratio(power: Samples, band_mask: npt.NDArray[np.bool_]) -> float:
    return float(power[band_mask].sum() / power.sum()) if band_mask.any() and power.any() else 0.0


def _find_bands_above_limit(power: Samples, limit: Samples) -> npt.NDArray[np.bool_]:
    band_mask = power > limit
    return band_mask if band_mask.sum() >= _MIN_SPEECH_BANDS else np.zeros_like(band_mask)
