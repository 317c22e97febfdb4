import numpy as np
import pytest

from assistant.audio.messages import PlaybackControl
from assistant.audio.playback import PlaybackQueue

SAMPLE_RATE, BLOCK_SAMPLES = 16_000, 160


@pytest.fixture
def queue():
    queue = PlaybackQueue(SAMPLE_RATE)
    queue.add(1, np.ones(SAMPLE_RATE + 50, np.float32), 1.0)
    queue.add(1, np.ones(SAMPLE_RATE, np.float32), 1.0)
    return queue


def read_output(queue, seconds):
    return np.concatenate([queue.read(BLOCK_SAMPLES) for _ in range(int(seconds * 100))])


def test_chunks_play_without_gap(queue):
    assert np.array_equal(np.flatnonzero(read_output(queue, 3)), np.arange(2 * SAMPLE_RATE + 50))
    assert queue.progress.seconds == 2.0


@pytest.mark.parametrize(
    ("control", "gain"), [(PlaybackControl.DUCK, 0.15), (PlaybackControl.PAUSE, 0), (PlaybackControl.CLEAR, 0)]
)
def test_gain_ramps_down_within_one_block_without_click(queue, control, gain):
    before = read_output(queue, 0.1)
    queue.apply_control(control)
    after = read_output(queue, 0.1)
    assert after[BLOCK_SAMPLES:] == pytest.approx(gain)
    assert np.abs(np.diff(np.concatenate([before, after]))).max() < 0.01


def test_paused_playback_resumes_at_last_word_gap():
    speech = np.random.default_rng(0).uniform(-1, 1, SAMPLE_RATE).astype(np.float32)
    speech[8000:8800] = 0
    queue = PlaybackQueue(SAMPLE_RATE)
    queue.add(1, speech, 1.0)
    read_output(queue, 0.8)
    queue.apply_control(PlaybackControl.PAUSE)
    read_output(queue, 1)
    queue.apply_control(PlaybackControl.RESTORE)
    assert queue.progress.seconds == pytest.approx(0.52, abs=0.03)
