import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.audio.frames import SAMPLE_RATE, split_frames
from assistant.audio.vad.segmenter import SpeechSegmenter, iter_speech_segments
from assistant.audio.vad.silero import WINDOW_SAMPLES


class AmplitudeVad:
    def reset(self):
        pass

    def process_block(self, block):
        return (np.abs(split_frames(block, WINDOW_SAMPLES)).max(axis=1) > 0).astype(np.float32)


def build_audio(*durations):
    """Alternate between silence and a constant level, starting with silence."""
    levels = itertools.cycle([0, 0.5])
    return np.concatenate([np.full(int(seconds * SAMPLE_RATE), next(levels), np.float32) for seconds in durations])


def get_spans(blocks):
    return [(segment.start_sample, segment.end_sample) for segment in iter_speech_segments(blocks, AmplitudeVad())]


@settings(max_examples=15)
@given(st.lists(st.floats(0.3, 45), min_size=1, max_size=6), st.integers(1, 40))
def test_segments_hold_all_speech_once_whatever_the_block_size(durations, block_count):
    audio = build_audio(*durations)
    spans = get_spans([audio])
    assert spans == get_spans(np.array_split(audio, block_count))
    assert all(end <= next_start for (_, end), (next_start, _) in itertools.pairwise(spans))
    assert all(end - start < 28 * SAMPLE_RATE for start, end in spans)
    assert sum(np.count_nonzero(audio[start:end]) for start, end in spans) == np.count_nonzero(audio)


def test_continuous_speech_is_split_in_its_longest_pause():
    (_, end), _ = get_spans([build_audio(0, 10, 0.2, 4, 0.6, 3, 0.1, 10)])
    assert 14.2 < end / SAMPLE_RATE < 14.8


def test_silence_is_not_buffered():
    segmenter = SpeechSegmenter(AmplitudeVad())
    assert not [segment for _ in range(600) for segment in segmenter.feed_block(build_audio(1))]
    assert len(segmenter._audio) < 3 * SAMPLE_RATE
