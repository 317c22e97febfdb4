"""Sample-accurate echo estimate from a Kalman filter over the last 0.8 s of speaker output.

WebRTC's filter spans 50 ms and suppresses what it cannot subtract, including near-end speech. This filter covers the
full reverberation of a room, but needs a few seconds of output to converge.
"""

import numpy as np

from assistant.audio.frames import FRAME_SAMPLES, Samples

_PARTITION_COUNT = 80  # Each partition is one frame long.
_TRANSITION_FACTOR = 0.9995  # State transition of the echo path between consecutive frames.
# Expected power of each partition.
_PRIOR_VARIANCE = (0.2 * np.exp(-np.arange(_PARTITION_COUNT) / 25)).astype(np.float32)[:, np.newaxis]
_CONSTRAINT_INTERVAL_FRAMES = 8
_MAX_RESIDUAL_RATIO = 0.05  # An estimate is accurate if its residual has less than this fraction of the power.
_PATH_CHANGE_CORRELATION = 0.2  # A squared correlation between estimate and error above this is significant.
_SILENT_FRAME = np.zeros(FRAME_SAMPLES, np.float32)


class KalmanEchoEstimator:
    def __init__(self) -> None:
        self._render_spectra = np.zeros((_PARTITION_COUNT, FRAME_SAMPLES + 1), np.complex64)  # Newest first.
        self._frequency_response = np.zeros_like(self._render_spectra)
        self._variance = _PRIOR_VARIANCE * np.ones(FRAME_SAMPLES + 1, np.float32)  # Of `_frequency_response`.
        self._error_power = np.full(FRAME_SAMPLES + 1, 1e-6, np.float32)
        self._previous_render_frame = _SILENT_FRAME
        self._frame_count = 0
        self._convergence_score = 0.0
        self._covariance = np.zeros((2, 2))  # Exponentially weighted products of the estimate and its error.

    @property
    def is_converged(self) -> bool:
        """False with headphones, with a distorting speaker, and just after an echo path change."""
        return self._convergence_score > 0.5

    def estimate_echo(self, capture_frame: Samples, render_frame: Samples) -> Samples:
        self._render_spectra = np.vstack(
            [np.fft.rfft(np.concatenate([self._previous_render_frame, render_frame])), self._render_spectra[:-1]]
        )
        self._previous_render_frame = render_frame
        echo = np.fft.irfft((self._render_spectra * self._frequency_response).sum(axis=0))[FRAME_SAMPLES:].astype(
            np.float32
        )
        self._detect_echo_path_change(echo, capture_frame - echo)
        self._update_filter(capture_frame - echo)
        return echo

    def update_convergence(self, capture_frame: Samples, echo: Samples) -> None:
        """Update the convergence score from a `capture_frame` that contains only echo."""
        error = capture_frame - echo
        self._convergence_score += 0.01 * (
            float(error @ error < _MAX_RESIDUAL_RATIO * (capture_frame @ capture_frame)) - self._convergence_score
        )

    def _detect_echo_path_change(self, echo: Samples, error: Samples) -> None:
        """Reset convergence if `error` correlates with `echo`.

        Near-end speech is uncorrelated with the estimate; the error after a change of delay or volume is correlated.
        """
        signals = np.stack([echo, error])
        self._covariance = 0.88 * self._covariance + signals @ signals.T
        (echo_power, cross_power), (_, error_power) = self._covariance
        if (
            self.is_converged
            and error_power > _MAX_RESIDUAL_RATIO * echo_power
            and cross_power**2 > _PATH_CHANGE_CORRELATION * echo_power * error_power
        ):
            self._convergence_score = 0.0
            self._variance = np.maximum(self._variance, _PRIOR_VARIANCE)

    def _update_filter(self, error: Samples) -> None:
        """Apply one Kalman update. The gain falls as `error` grows, so near-end speech does not corrupt the filter."""
        spectrum = np.fft.rfft(np.concatenate([_SILENT_FRAME, error]))
        power = np.abs(self._render_spectra) ** 2
        self._error_power = 0.7 * self._error_power + 0.3 * np.abs(spectrum) ** 2
        gain = self._variance / ((self._variance * power).sum(axis=0) + 2 * self._error_power + 1e-9)
        self._frequency_response += gain * self._render_spectra.conj() * spectrum
        process_noise = np.abs(self._frequency_response) ** 2 + 0.1 * _PRIOR_VARIANCE
        self._variance = (
            _TRANSITION_FACTOR * self._variance * (1 - gain * power / 2) + (1 - _TRANSITION_FACTOR) * process_noise
        )
        # Constrain each partition to one frame, or its circular convolution wraps around.
        self._frame_count += 1
        partitions = slice(self._frame_count % _CONSTRAINT_INTERVAL_FRAMES, None, _CONSTRAINT_INTERVAL_FRAMES)
        self._frequency_response[partitions] = np.fft.rfft(
            np.fft.irfft(self._frequency_response[partitions])[:, :FRAME_SAMPLES], 2 * FRAME_SAMPLES
        )
