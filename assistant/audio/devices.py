"""PortAudio streams at each device's native sample rate, and resampling. Stream callbacks only copy samples."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable
from typing import Literal

import numpy as np
import sounddevice
import soxr

from assistant.audio.buffer_size import AdaptiveBufferSize
from assistant.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples
from assistant.errors import HarkenError

type DeviceDirection = Literal["input", "output"]

_MIN_LATENCY_SECONDS = {"input": 0.04, "output": 0.03}  # Multiplied by `AdaptiveBufferSize.multiplier`.
_STALL_TIMEOUT_SECONDS = 1.5
_DEVICE_LABELS = {"input": "microphone", "output": "speaker"}


def list_device_names(direction: DeviceDirection) -> list[str]:
    default_host_api = sounddevice.default.hostapi
    devices = sounddevice.query_devices()
    return [
        device["name"]
        for device in devices
        if device[f"max_{direction}_channels"] and device["hostapi"] == default_host_api
    ]


def rescan_devices() -> None:
    """Reinitialize PortAudio, which enumerates devices only at initialization. All streams must be closed."""
    sounddevice._terminate()
    sounddevice._initialize()


class Downsampler:
    """Resamples 10 ms device blocks to frames with a delay of 3 ms; soxr's streaming API delays by up to 40 ms."""

    _DELAY_SAMPLES = 48

    def __init__(self, block_size: int) -> None:
        self._matrix = self._compute_matrix(block_size)
        self._previous_block = np.zeros(block_size, np.float32)

    @classmethod
    @functools.cache  # Recomputing the matrix would delay recording whenever the microphone is reopened.
    def _compute_matrix(cls, block_size: int) -> Samples:
        impulse_responses = soxr.resample(np.eye(2 * block_size, dtype=np.float32), block_size * 100, SAMPLE_RATE, "HQ")
        return np.array(
            impulse_responses[FRAME_SAMPLES - cls._DELAY_SAMPLES : 2 * FRAME_SAMPLES - cls._DELAY_SAMPLES],
            np.float32,
            order="C",
        )

    def resample_block(self, block: Samples) -> Samples:
        window, self._previous_block = np.concatenate([self._previous_block, block]), block
        return np.asarray(self._matrix @ window, np.float32)


class AudioDevice:
    """An open stream of mono 10 ms blocks. `on_block` reads each input block or fills each output block."""

    def __init__(
        self,
        direction: DeviceDirection,
        name: str,
        on_block: Callable[[Samples], None],
        buffer_size: AdaptiveBufferSize | None = None,
    ) -> None:
        self.is_running = False
        self._on_block = on_block
        self._buffer_size = buffer_size or AdaptiveBufferSize()
        self._last_block_time = time.monotonic()
        try:
            matching_indices = (
                device["index"]
                for device in sounddevice.query_devices()
                if device["name"] == name and device[f"max_{direction}_channels"]
            )
            index = next(matching_indices, None) if name else None
            if name and index is None:
                raise HarkenError(f"The {_DEVICE_LABELS[direction]} “{name}” is not connected.")
            device_info = sounddevice.query_devices(index, direction)
            self.name: str = device_info["name"]
            self.sample_rate = int(device_info["default_samplerate"])
            self.block_size = round(self.sample_rate / 100)
            stream_class = sounddevice.InputStream if direction == "input" else sounddevice.OutputStream
            latency = _MIN_LATENCY_SECONDS[direction] * self._buffer_size.multiplier
            self._stream = stream_class(
                self.sample_rate, self.block_size, index, 1, "float32", latency, callback=self._on_stream_callback
            )
        except (sounddevice.PortAudioError, ValueError) as error:
            raise HarkenError(f"No {_DEVICE_LABELS[direction]} could be opened ({error}).") from error

    def start(self) -> None:
        self._last_block_time, self.is_running = time.monotonic(), True
        with contextlib.suppress(sounddevice.PortAudioError):  # `is_stalled` reports the failure.
            self._stream.start()

    def stop(self) -> None:
        self.is_running = False
        self._stream.abort()

    @property
    def is_stalled(self) -> bool:
        """Whether the callbacks have stopped, the only sign of a crashed or hung sound server."""
        return self.is_running and time.monotonic() - self._last_block_time > _STALL_TIMEOUT_SECONDS

    def close(self) -> None:
        self._stream.close()

    def _on_stream_callback(
        self, block: Samples, _sample_count: int, _time_info: object, status: sounddevice.CallbackFlags
    ) -> None:
        self._last_block_time = time.monotonic()
        if status.output_underflow or status.input_overflow:
            self._buffer_size.record_dropout(self._last_block_time)
        self._on_block(block[:, 0])


def is_recording_from_monitor_source() -> bool:
    """Return whether PulseAudio substituted the speaker's monitor, as it does when no microphone is left."""
    if sys.platform != "linux":
        return False
    try:
        import pulsectl
    except OSError:  # libpulse is not installed.
        return False
    try:
        with pulsectl.Pulse("harken", connect=False) as pulse:
            pulse.connect()  # With a timeout, pulsectl blocks for all of it even if the server answers at once.
            streams = pulse.source_output_list()
            source_indices = [
                stream.source for stream in streams if stream.proplist.get("application.process.id") == str(os.getpid())
            ]
            return any(pulse.source_info(source).monitor_of_sink_name for source in source_indices)
    except pulsectl.PulseError:
        return False
