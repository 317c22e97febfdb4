"""Whisper's encoder on the CPU, for input shorter than its 30 s window."""

from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from assistant.asr.graphs import open_encoder_session
from assistant.asr.weights import map_weights, read_rows
from assistant.audio.frames import FRAME_SAMPLES, Samples
from assistant.runtime.onnx_session import create_cancellable_run_options

SAMPLES_PER_STATE = 2 * FRAME_SAMPLES


class Encoder:
    def __init__(self, model_path: Path, feature_extractor: FeatureExtractor, thread_count: int) -> None:
        weights = map_weights(model_path)
        self._feature_extractor = feature_extractor
        self._session = open_encoder_session(weights, thread_count)
        self._position_encodings = read_rows(weights, "encoder/position_encodings/encodings", slice(None))

    def encode_audio(self, audio: Samples, sample_count: int) -> Samples:
        """Return a state for each `SAMPLES_PER_STATE` samples of `audio`, padded with zeros to `sample_count`."""
        state_count = sample_count // SAMPLES_PER_STATE
        features = self._feature_extractor(np.pad(audio, (0, state_count * SAMPLES_PER_STATE - len(audio))), padding=0)
        inputs = {"features": features[np.newaxis], "position_encodings": self._position_encodings[:state_count]}
        return np.asarray(self._session.run(None, inputs, create_cancellable_run_options())[0])
