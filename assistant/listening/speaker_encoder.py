"""Speaker embeddings from Resemblyzer's GE2E model (Resemble AI, Apache-2.0), an LSTM that ONNX Runtime runs."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.ndimage import binary_dilation

from assistant.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples
from assistant.embeddings.arrays import FloatArray, normalize_rows
from assistant.errors import HarkenError
from assistant.listening.torch_checkpoint import read_state_dict
from assistant.runtime.onnx_session import open_session

# The model was trained with these parameters.
_FFT_SIZE = 400
_MEL_BAND_COUNT = 40
_LAYER_COUNT = 3
_HIDDEN_SIZE = 256
_WINDOW_FRAMES = 160
_TARGET_FRAME_POWER = 0.32  # That of speech at -30 dBFS.

# Spectral subtraction. The model's features are not logarithmic, and noise moves its embeddings far.
_NOISE_PERCENTILE = 20
_OVERSUBTRACTION_FACTOR = 3
_SPECTRAL_FLOOR = 0.02
_MIN_RELATIVE_POWER = 10 ** (-25 / 10)  # A frame 25 dB below the loud ones is a pause.
_PAUSE_MARGIN_FRAMES = 3


class SpeakerEncoder:
    def __init__(self) -> None:
        weights = read_state_dict(_locate_weights(), "model_state")
        self._lstm = open_session(_build_lstm_model(weights))
        self._projection, self._projection_bias = weights["linear.weight"].T.copy(), weights["linear.bias"].copy()
        self._mel_filters = _build_mel_filters()

    def extract_features(self, audio: Samples) -> FloatArray:
        """Return the mel power spectrogram of `audio`, one row per 10 ms, without steady noise and without pauses."""
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(audio, _FFT_SIZE // 2), _FFT_SIZE)[::FRAME_SAMPLES]
        frames = np.abs(np.fft.rfft(windows * np.hanning(_FFT_SIZE + 1)[:-1])) ** 2 @ self._mel_filters
        noise_power = _OVERSUBTRACTION_FACTOR * np.percentile(frames, _NOISE_PERCENTILE, axis=0)
        frames = np.maximum(frames - noise_power, _SPECTRAL_FLOOR * frames)
        frame_powers = frames.sum(axis=1)
        is_loud = frame_powers >= _MIN_RELATIVE_POWER * np.percentile(frame_powers, 90)
        return np.asarray(frames[binary_dilation(is_loud, iterations=_PAUSE_MARGIN_FRAMES)], np.float32)

    def embed_features(self, frames: FloatArray) -> FloatArray:
        """Return the unit-norm mean embedding of the 1.6 s windows of `frames`, which are repeated if fewer."""
        frames = frames * np.float32(_TARGET_FRAME_POWER / (frames.sum(axis=1).mean() + 1e-12))
        frames = np.pad(frames, ((0, max(_WINDOW_FRAMES - len(frames), 0)), (0, 0)), "wrap")
        last_start = len(frames) - _WINDOW_FRAMES
        starts = np.linspace(0, last_start, 1 + round(last_start / _WINDOW_FRAMES), dtype=int)
        windows = np.stack([frames[start : start + _WINDOW_FRAMES] for start in starts], axis=1)
        (states,) = self._lstm.run(None, {"states0": windows})
        embeddings = normalize_rows(np.maximum(states[-1] @ self._projection + self._projection_bias, 0))
        return normalize_rows(embeddings.mean(axis=0))


def _locate_weights() -> Path:
    """Return the checkpoint in Resemblyzer's distribution, which is never imported because it needs PyTorch."""
    try:
        return Path(str(metadata.distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")))
    except metadata.PackageNotFoundError as error:
        raise HarkenError("Recognising a voice needs one more package: pip install --no-deps resemblyzer") from error


def _build_lstm_model(weights: Mapping[str, FloatArray]) -> bytes:
    """Return an ONNX model from spectrograms to the last layer's states, both with shape (step, batch, feature)."""

    def get_gates(name: str) -> FloatArray:
        input_gate, forget_gate, cell_gate, output_gate = np.split(weights[f"lstm.{name}"], 4)
        return np.concatenate([input_gate, output_gate, forget_gate, cell_gate])[None]

    nodes, constants = [], [numpy_helper.from_array(np.array([1], np.int64), "direction_axis")]
    for layer in range(_LAYER_COUNT):
        parameters = {
            f"input_weights{layer}": get_gates(f"weight_ih_l{layer}"),
            f"hidden_weights{layer}": get_gates(f"weight_hh_l{layer}"),
            f"biases{layer}": np.hstack([get_gates(f"bias_ih_l{layer}"), get_gates(f"bias_hh_l{layer}")]),
        }
        constants += [numpy_helper.from_array(array, name) for name, array in parameters.items()]
        nodes += [
            helper.make_node("LSTM", [f"states{layer}", *parameters], [f"outputs{layer}"], hidden_size=_HIDDEN_SIZE),
            helper.make_node("Squeeze", [f"outputs{layer}", "direction_axis"], [f"states{layer + 1}"]),
        ]
    graph_input, graph_output = (
        helper.make_tensor_value_info(f"states{layer}", TensorProto.FLOAT, [None] * 3) for layer in (0, _LAYER_COUNT)
    )
    graph = helper.make_graph(nodes, "ge2e", [graph_input], [graph_output], constants)
    return bytes(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 14)]).SerializeToString())


def _build_mel_filters() -> FloatArray:
    """Return Slaney's area-normalized filters, with shape (FFT bin, band). His scale is linear below 15 mel, 1 kHz."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, _MEL_BAND_COUNT + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(log_step * (mels - 15)))
    frequencies = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, band_edges, [0, 2 / (band_edges[2] - band_edges[0]), 0])
        for band_edges in np.lib.stride_tricks.sliding_window_view(edges, 3)
    ]
    return np.stack(filters, axis=1, dtype=np.float32)
