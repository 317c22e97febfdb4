"""Real-time audio processing, run as an engine in its own worker process.

In that process no import, repaint or slow skill can cause an underrun, and a hung sound server blocks nothing else.
"""

import itertools
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import soxr

from assistant.audio.capture import CapturePipeline
from assistant.audio.device_manager import AudioDeviceManager
from assistant.audio.devices import Downsampler
from assistant.audio.frames import FRAME_SAMPLES, FRAME_SECONDS, AudioClip, Samples, compute_rms
from assistant.audio.messages import AudioConfig, AudioLevels, PlaybackControl
from assistant.audio.playback import PlaybackQueue
from assistant.runtime.threads import start_daemon_thread

_REPORT_INTERVAL_BLOCKS = 4
_SILENT_FRAME = np.zeros(FRAME_SAMPLES, np.float32)


class AudioEngine:
    description = ""

    def __init__(self, emit: Callable[[object], None]) -> None:
        sys.setswitchinterval(0.0005)  # Bounds the time that a device callback waits for the GIL.
        self.is_capture_enabled = False
        self._emit = emit
        self._capture = CapturePipeline()
        self._capture_lock = threading.Lock()
        self._playback_queue = PlaybackQueue(48_000)
        self._input_blocks: deque[tuple[float, Samples, Downsampler]] = deque()
        self._input_notifications: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._render_blocks: deque[tuple[Samples, Downsampler] | None] = deque(maxlen=100)
        self._pre_roll_block_count = 0
        self._output_block_count = 0
        self._device_manager = AudioDeviceManager(self, emit)
        start_daemon_thread(self._run_capture_loop)

    # Methods that the app calls through the worker

    def apply_config(self, config: AudioConfig) -> None:
        self._pre_roll_block_count = round(config.pre_roll_seconds / FRAME_SECONDS)
        with self._capture_lock:
            self._capture.apply_config(config)
        self._device_manager.apply_config(config)

    def set_capture_enabled(self, enabled: bool) -> None:
        """While `enabled` is false, no frame is processed and only the pre-roll is buffered."""
        self.is_capture_enabled = enabled
        self._render_blocks.clear()
        if not enabled:
            with self._capture_lock:
                self._capture.reset()
        self._device_manager.request_speaker()
        self._device_manager.request_poll()  # The microphone may have been unplugged while capture was disabled.

    def read_segments(self, segments: Sequence[tuple[float, float]]) -> Samples:
        with self._capture_lock:
            return np.concatenate([self._capture.read_segment(start, end) for start, end in segments])

    def enqueue_clip(self, turn_id: int, clip: AudioClip) -> None:
        self._playback_queue.add(
            turn_id, soxr.resample(clip.samples, clip.sample_rate, self._playback_queue.sample_rate, "MQ"), clip.seconds
        )
        self._device_manager.request_speaker()

    def control_playback(self, control: PlaybackControl) -> None:
        self._playback_queue.apply_control(control)

    def check_liveness(self) -> None:
        """Return as a liveness signal, even while a hung sound server blocks the device thread."""
        self._device_manager.report_if_blocked()

    # StreamHandler callbacks, called by AudioDeviceManager

    @property
    def is_playing(self) -> bool:
        return self._playback_queue.progress is not None

    def on_microphone_start(self) -> None:
        self._render_blocks.clear()

    def on_speaker_start(self, sample_rate: int) -> None:
        self._playback_queue.sample_rate = sample_rate
        with self._capture_lock:
            self._capture.reset_echo_filter()  # A restarted stream has a different delay.

    def on_input_block(self, block: Samples, downsampler: Downsampler) -> None:
        self._input_blocks.append((time.monotonic(), block.copy(), downsampler))
        if self.is_capture_enabled:
            self._input_notifications.put(None)
        elif len(self._input_blocks) > self._pre_roll_block_count:
            self._input_blocks.popleft()

    def on_output_block(self, block: Samples, downsampler: Downsampler) -> None:
        block[:] = samples = self._playback_queue.read(len(block))
        progress = self._playback_queue.progress
        self._render_blocks.append((samples, downsampler) if progress or samples.any() else None)
        self._output_block_count += 1
        if progress and self._output_block_count % _REPORT_INTERVAL_BLOCKS == 0:
            self._emit(progress)
            self._emit(AudioLevels(output_rms=compute_rms(samples)))

    def _run_capture_loop(self) -> None:
        backlogs: deque[int] = deque(maxlen=50)
        for block_index in itertools.count():
            while not self._input_blocks or not self.is_capture_enabled:
                self._input_notifications.get()
            timestamp, block, downsampler = self._input_blocks.popleft()
            # The canceller must receive a render block before its echo, so drop any persistent render backlog.
            backlogs.append(len(self._render_blocks))
            if min(backlogs) > 2 and self._render_blocks:
                self._render_blocks.popleft()
                backlogs = deque((backlog - 1 for backlog in backlogs), backlogs.maxlen)
            render_block = self._render_blocks.popleft() if self._render_blocks else None
            frames = (
                downsampler.resample_block(block),
                render_block[1].resample_block(render_block[0]) if render_block else _SILENT_FRAME,
            )
            with self._capture_lock:
                events = list(self._capture.process_frame(*frames, timestamp))
            for event in events:
                self._emit(event)
            if block_index % _REPORT_INTERVAL_BLOCKS == 0:
                self._emit(AudioLevels(input_rms=self._capture.rms_level))
