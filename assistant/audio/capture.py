"""Converts microphone frames to speech onset and offset events, and buffers recent audio for ASR."""

from collections import deque
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from assistant.audio.echo.canceller import EchoFilter
from assistant.audio.frames import FRAME_SECONDS, Samples, compute_rms
from assistant.audio.messages import AudioConfig, VadEvent, WakeWordDetected
from assistant.audio.vad.detector import VoiceActivityDetector
from assistant.audio.wake_word import WakeWordDetector


class CapturePipeline:
    def __init__(self) -> None:
        self._echo_filter: EchoFilter | None = EchoFilter()
        self._wake_word_detector: WakeWordDetector | None = None
        self._vad = VoiceActivityDetector()
        self._ring_buffer: deque[tuple[float, Samples]] = deque()  # `apply_config` sets its maximum length.
        self.rms_level = 0.0

    def apply_config(self, config: AudioConfig) -> None:
        self._echo_filter = (self._echo_filter or EchoFilter()) if config.audio.echo_cancellation else None
        self._wake_word_detector = WakeWordDetector(config.wake_word) if config.wake_word else None
        self._ring_buffer = deque(self._ring_buffer, maxlen=round(config.buffer_seconds / FRAME_SECONDS))

    def reset(self) -> None:
        """Discard the buffered audio and the speech state when capture stops."""
        self._ring_buffer.clear()
        self._vad.is_speech_active = False

    def reset_echo_filter(self) -> None:
        self._echo_filter = self._echo_filter and EchoFilter()

    def process_frame(
        self, capture_frame: Samples, render_frame: Samples, timestamp: float
    ) -> Iterator[VadEvent | WakeWordDetected]:
        """Process the microphone frame that ends at `timestamp`, with the corresponding speaker frame."""
        frame, may_be_echo = (
            self._echo_filter.cancel_echo(capture_frame, render_frame) if self._echo_filter else (capture_frame, False)
        )
        self._ring_buffer.append((timestamp, frame))
        self.rms_level = compute_rms(frame)
        if vad_event := self._vad.process_frame(frame, timestamp, may_be_echo):
            yield vad_event
        if self._wake_word_detector and self._wake_word_detector.process_frame(frame):
            yield WakeWordDetected(timestamp)

    def read_segment(self, start_time: float, end_time: float) -> Samples:
        newest_first = takewhile(lambda entry: entry[0] > start_time, reversed(self._ring_buffer))
        return np.concatenate(
            [np.zeros(0, np.float32), *[frame for frame_time, frame in newest_first if frame_time <= end_time][::-1]]
        )
