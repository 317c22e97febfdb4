"""Gapless playback queue with click-free duck, pause and clear."""

import threading
from collections import deque

import numpy as np

from assistant.audio.frames import Samples, split_frames
from assistant.audio.messages import PlaybackControl, PlaybackProgressed

_GAINS = {PlaybackControl.RESTORE: 1.0, PlaybackControl.DUCK: 0.15, PlaybackControl.PAUSE: 0.0}
_MAX_REWIND_SECONDS = 0.5  # Range searched for a gap between words at which to resume.


class PlaybackQueue:
    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self._lock = threading.Lock()
        self._chunks: deque[tuple[Samples, float]] = deque()  # (samples, nominal duration in seconds)
        self._sample_offset = 0  # Within the first chunk.
        self._completed_seconds = 0.0  # Total duration of the chunks already played.
        self._turn_id = 0
        self._gain = self._target_gain = 1.0
        self._fade_out_samples = np.zeros(0, np.float32)  # The faded tail of a cleared response.

    @property
    def progress(self) -> PlaybackProgressed | None:
        with self._lock:
            return (
                PlaybackProgressed(self._turn_id, self._completed_seconds + self._sample_offset / self.sample_rate)
                if self._turn_id
                else None
            )

    def add(self, turn_id: int, samples: Samples, seconds: float) -> None:
        with self._lock:
            self._turn_id = turn_id
            self._chunks.append((samples, seconds))

    def apply_control(self, control: PlaybackControl) -> None:
        with self._lock:
            if control is PlaybackControl.CLEAR:
                tail = self._pop_samples(self.sample_rate // 100)
                self._fade_out_samples = tail * np.linspace(self._gain, 0, len(tail), dtype=np.float32)
                self._chunks.clear()
                self._sample_offset, self._completed_seconds, self._turn_id = 0, 0.0, 0
                self._gain = self._target_gain = 1.0
                return
            if control is PlaybackControl.RESTORE and not self._gain:
                self._rewind_to_word_gap()
            self._target_gain = _GAINS[control]

    def read(self, sample_count: int) -> Samples:
        """Return the next `sample_count` output samples, with the gain ramp applied."""
        with self._lock:
            block = (
                self._pop_samples(sample_count)
                if self._gain or self._target_gain
                else np.zeros(sample_count, np.float32)
            )
            if (self._gain, self._target_gain) != (1, 1):
                block *= np.linspace(self._gain, self._target_gain, sample_count, dtype=np.float32)
                self._gain = self._target_gain
            if len(self._fade_out_samples):
                block[: len(self._fade_out_samples)] += self._fade_out_samples[:sample_count]
                self._fade_out_samples = self._fade_out_samples[sample_count:]
            return block

    def _pop_samples(self, sample_count: int) -> Samples:
        block = np.zeros(sample_count, np.float32)
        filled_count = 0
        while filled_count < sample_count and self._chunks:
            samples, seconds = self._chunks[0]
            segment = samples[self._sample_offset : self._sample_offset + sample_count - filled_count]
            block[filled_count : filled_count + len(segment)] = segment
            filled_count += len(segment)
            self._sample_offset += len(segment)
            if self._sample_offset == len(samples):
                self._chunks.popleft()
                self._sample_offset = 0
                self._completed_seconds += seconds
        return block

    def _rewind_to_word_gap(self) -> None:
        min_offset = self._sample_offset - int(_MAX_REWIND_SECONDS * self.sample_rate)
        if min_offset <= 0:
            self._sample_offset = 0
            return
        frame_size = self.sample_rate // 50
        recent_frames = split_frames(self._chunks[0][0][min_offset : self._sample_offset], frame_size)
        self._sample_offset = min_offset + frame_size * int(recent_frames.std(axis=1).argmin())
