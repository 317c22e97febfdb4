import numpy as np
import pytest

from assistant import paths
from assistant.audio.frames import AudioClip
from assistant.tts.cache import CachingSynthesizer
from tests.support.full_disk import simulate_full_disk

FIXED_TEXTS = ["Done.", "Timer set."]


class RecordingSynthesizer:
    def __init__(self):
        self.texts = []

    def synthesize_chunk(self, text, speed, register_job=None):
        self.texts.append(text)
        return AudioClip(np.array([*text.encode()], np.float32), 22_050)


@pytest.fixture
def voice_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (path := tmp_path / "voice.onnx").write_bytes(b"weights")
    return path


def prefill_new_cache(voice_path, texts=FIXED_TEXTS, speed=1.0):
    """Return the texts that were synthesized rather than loaded."""
    synthesizer = CachingSynthesizer(engine := RecordingSynthesizer(), voice_path)
    synthesizer.prefill_cache(texts, speed)
    for text in texts:
        clip = synthesizer.synthesize_chunk(text, speed)
        assert (clip.samples.tolist(), clip.sample_rate) == ([*text.encode()], 22_050)
    return engine.texts


def test_only_new_fixed_replies_are_synthesized_after_restart(voice_path):
    assert prefill_new_cache(voice_path) == FIXED_TEXTS
    assert prefill_new_cache(voice_path, ["Okay.", *FIXED_TEXTS]) == ["Okay."]
    assert prefill_new_cache(voice_path, ["Okay.", *FIXED_TEXTS]) == []


def test_replies_are_synthesized_again_for_other_speed_other_voice_or_corrupt_file(voice_path):
    prefill_new_cache(voice_path, speed=1.5)
    assert prefill_new_cache(voice_path) == FIXED_TEXTS
    next(paths.get_cache_directory().iterdir()).write_bytes(b"corrupt")
    assert prefill_new_cache(voice_path) == FIXED_TEXTS
    voice_path.write_bytes(b"other weights")
    assert prefill_new_cache(voice_path) == FIXED_TEXTS


def test_other_replies_are_not_written_to_disk(voice_path):
    synthesizer = CachingSynthesizer(RecordingSynthesizer(), voice_path)
    synthesizer.synthesize_chunk("Your PIN is 1234.", 1.0)
    synthesizer.prefill_cache(FIXED_TEXTS, 1.0)
    [cache_path] = paths.get_cache_directory().iterdir()
    with np.load(cache_path) as arrays:
        assert (arrays["texts"].tolist(), len(arrays["samples"])) == (FIXED_TEXTS, len("".join(FIXED_TEXTS)))


def test_replies_are_cached_in_memory_on_full_disk(voice_path):
    with simulate_full_disk():
        assert prefill_new_cache(voice_path) == FIXED_TEXTS
    assert list(paths.get_cache_directory().iterdir()) == []
