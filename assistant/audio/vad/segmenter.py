"""Splits a stream of any length into segments of speech, at its pauses and in constant memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from assistant.audio.frames import SAMPLE_RATE, Samples
from assistant.audio.vad.silero import WINDOW_SAMPLES, SileroVad

# Lengths are in Silero's windows of 32 ms.
_MIN_SEGMENT_WINDOWS, _MAX_SEGMENT_WINDOWS = 250, 625  # Continuous speech is split after 8 to 20 s.
_LONG_PAUSE_WINDOWS = 62  # A pause of 2 s always ends a segment.
_MARGIN_WINDOWS = 12  # Kept before and after speech.
_PAUSE_SMOOTHING_WINDOWS = 21
_BLOCK_WINDOWS = 64
_SPEECH_PROBABILITY = 0.35
_MIN_SPEECH_WINDOWS = 3
_SILENCE_PEAK = 1e-4  # Three quantization steps of 16-bit audio.
_MIN_VAD_PEAK, _MAX_VAD_GAIN = 0.1, 30  # Silero misses quiet speech that Whisper recognizes.


@dataclass(frozen=True, eq=False)
class SpeechSegment:
    start_sample: int
    audio: Samples

    @property
    def end_sample(self) -> int:
        return self.start_sample + len(self.audio)

    @property
    def start_seconds(self) -> float:
        return self.start_sample / SAMPLE_RATE


class SpeechSegmenter:
    """A segment depends only on the audio up to a few seconds after it, and not on the sizes of the blocks."""

    def __init__(self, vad: SileroVad) -> None:
        vad.reset()
        self._vad = vad
        self._start_sample = 0  # Of `_audio` in the stream.
        self._audio = np.zeros(0, np.float32)
        self._probabilities = np.zeros(0, np.float32)  # Of the leading windows of `_audio`.

    def feed_block(self, block: Samples) -> Iterator[SpeechSegment]:
        """Append `block`, and yield the segments that later audio cannot change."""
        self._audio = np.concatenate([self._audio, block])
        while len(self._audio) >= (len(self._probabilities) + _BLOCK_WINDOWS) * WINDOW_SAMPLES:
            self._classify_next_block()
            yield from self._release_segments(is_final=False)

    def flush(self) -> Iterator[SpeechSegment]:
        self._classify_next_block()
        yield from self._release_segments(is_final=True)

    def _classify_next_block(self) -> None:
        block = self._audio[len(self._probabilities) * WINDOW_SAMPLES :][: _BLOCK_WINDOWS * WINDOW_SAMPLES]
        probabilities = np.zeros(_BLOCK_WINDOWS, np.float32)
        if (peak := float(np.abs(block).max(initial=0))) > _SILENCE_PEAK:
            gain = min(max(_MIN_VAD_PEAK / peak, 1), _MAX_VAD_GAIN)
            padding = _BLOCK_WINDOWS * WINDOW_SAMPLES - len(block)
            probabilities = self._vad.process_block(np.pad(block * gain, (0, padding)))
        if probabilities.max() < _SPEECH_PROBABILITY:
            self._vad.reset()  # Silero loses sensitivity during non-speech.
        self._probabilities = np.concatenate([self._probabilities, probabilities])

    def _release_segments(self, is_final: bool) -> Iterator[SpeechSegment]:
        while len(speech_indices := np.flatnonzero(self._probabilities >= _SPEECH_PROBABILITY)):
            if speech_indices[0] > _MARGIN_WINDOWS:
                self._discard_windows(int(speech_indices[0]) - _MARGIN_WINDOWS)
                continue
            if not (window_count := self._find_segment_end(speech_indices.tolist(), is_final)):
                return
            if np.count_nonzero(speech_indices < window_count) >= _MIN_SPEECH_WINDOWS:
                yield SpeechSegment(self._start_sample, self._audio[: window_count * WINDOW_SAMPLES].copy())
            self._discard_windows(window_count)
        self._discard_windows(max(len(self._probabilities) - _MARGIN_WINDOWS, 0))

    def _find_segment_end(self, speech_indices: list[int], is_final: bool) -> int | None:
        """Return the length of the first segment in windows, or None if it depends on later audio."""
        known_count = len(self._probabilities) + is_final * _LONG_PAUSE_WINDOWS
        for index, next_index in zip(speech_indices, [*speech_indices[1:], known_count], strict=True):
            if index >= _MAX_SEGMENT_WINDOWS + _LONG_PAUSE_WINDOWS:  # So the remainder is never a fragment.
                return self._find_longest_pause()
            if next_index - index > _LONG_PAUSE_WINDOWS:
                return min(index + 1 + _MARGIN_WINDOWS, len(self._probabilities))
        return None

    def _find_longest_pause(self) -> int:
        """Return the index of the middle of the longest pause, or without one of the least speech-like window."""
        smoothed = np.convolve(self._probabilities, np.hanning(_PAUSE_SMOOTHING_WINDOWS), "same")
        return _MIN_SEGMENT_WINDOWS + int(smoothed[_MIN_SEGMENT_WINDOWS:_MAX_SEGMENT_WINDOWS].argmin())

    def _discard_windows(self, window_count: int) -> None:
        self._start_sample += window_count * WINDOW_SAMPLES
        self._audio = self._audio[window_count * WINDOW_SAMPLES :]
        self._probabilities = self._probabilities[window_count:]


def iter_speech_segments(blocks: Iterable[Samples], vad: SileroVad) -> Iterator[SpeechSegment]:
    segmenter = SpeechSegmenter(vad)
    for block in blocks:
        yield from segmenter.feed_block(block)
    yield from segmenter.flush()
