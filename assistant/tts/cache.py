"""An LRU cache of synthesized chunks. Only the fixed replies, which hold no user text, are also cached on disk."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from assistant.audio.frames import AudioClip
from assistant.embeddings.array_cache import ArrayCache
from assistant.tts.base import JobRegistrar, SpeechSynthesizer

_MAX_CACHE_ENTRIES = 150
_MAX_CACHED_CHUNK_SECONDS = 3.0  # Longer chunks rarely recur.
_FILE_VERSION = "replies 1"  # Increment when the same voice, text and speed give different audio.


class CachingSynthesizer(SpeechSynthesizer):
    def __init__(self, synthesizer: SpeechSynthesizer, voice_path: Path) -> None:
        self._synthesizer = synthesizer
        self._voice_path = voice_path
        self._cache: OrderedDict[tuple[str, float], AudioClip] = OrderedDict()
        self._lock = threading.Lock()  # Held during synthesis, so that a chunk being prefetched is not made twice.

    def synthesize_chunk(self, text: str, speed: float, register_job: JobRegistrar | None = None) -> AudioClip | None:
        key = (text, speed)
        with self._lock:
            clip = self._cache.pop(key, None) or self._synthesizer.synthesize_chunk(text, speed, register_job)
            if clip and clip.seconds <= _MAX_CACHED_CHUNK_SECONDS:
                self._cache[key] = clip
            if len(self._cache) > _MAX_CACHE_ENTRIES:
                self._cache.popitem(last=False)
            return clip

    def prefill_cache(self, fixed_texts: Iterable[str], speed: float) -> None:
        """Load the clips of `fixed_texts` from disk, and synthesize and save those that are missing."""
        file_cache = ArrayCache.for_model("replies", self._voice_path, f"{_FILE_VERSION} at speed {speed}")
        saved_clips = _load_clips(file_cache)
        texts = list(dict.fromkeys(fixed_texts))
        with self._lock:
            self._cache |= {(text, speed): saved_clips[text] for text in texts if text in saved_clips}
        clips = {text: clip for text in texts if (clip := self.synthesize_chunk(text, speed))}
        if clips.keys() - saved_clips.keys():
            _save_clips(file_cache, clips)


def _load_clips(file_cache: ArrayCache) -> dict[str, AudioClip]:
    if not (arrays := file_cache.load()):
        return {}
    clip_samples = np.split(arrays["samples"], np.cumsum(arrays["lengths"])[:-1])
    return {
        text: AudioClip(samples, int(arrays["sample_rate"]))
        for text, samples in zip(arrays["texts"].tolist(), clip_samples, strict=True)
    }


def _save_clips(file_cache: ArrayCache, clips: dict[str, AudioClip]) -> None:
    file_cache.save(
        {
            "texts": list(clips),
            "lengths": [len(clip.samples) for clip in clips.values()],
            "samples": np.concatenate([clip.samples for clip in clips.values()]),
            "sample_rate": next(iter(clips.values())).sample_rate,
        }
    )
