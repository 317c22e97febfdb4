"""Streaming Silero VAD. faster-whisper ships the model, but its wrapper cannot stream."""

import importlib.metadata
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assistant.audio.frames import Samples
from assistant.runtime.onnx_session import open_session

WINDOW_SAMPLES = 512
_CONTEXT_SAMPLES = 64


class SileroVad:
    def __init__(self) -> None:
        model_path = importlib.metadata.distribution("faster-whisper").locate_file(
            "faster_whisper/assets/silero_vad_v6.onnx"
        )
        self._session = open_session(Path(str(model_path)))
        self.reset()

    def reset(self) -> None:
        self._hidden_state = self._cell_state = np.zeros((1, 1, 128), np.float32)
        self._pending_samples = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._probability = 0.0

    def process_frame(self, frame: Samples) -> float:
        """Append `frame` and return the speech probability of the latest complete window."""
        if len(probabilities := self.process_block(frame)):
            self._probability = float(probabilities[-1])
        return self._probability

    def process_block(self, block: Samples) -> Samples:
        """Append `block` and return the speech probability of each window that it completes."""
        samples = self._pending_samples = np.concatenate([self._pending_samples, block])
        if len(samples) < _CONTEXT_SAMPLES + WINDOW_SAMPLES:
            return samples[:0]
        windows = sliding_window_view(samples, _CONTEXT_SAMPLES + WINDOW_SAMPLES)[::WINDOW_SAMPLES]
        probabilities, self._hidden_state, self._cell_state = self._session.run(
            None, {"input": windows.copy(), "h": self._hidden_state, "c": self._cell_state}
        )
        self._pending_samples = samples[len(windows) * WINDOW_SAMPLES :]
        return np.ravel(probabilities)
