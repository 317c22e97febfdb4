"""Loaders for the public recordings, and noise augmentation."""

import functools
import re
from dataclasses import dataclass

import numpy as np
from num2words import num2words

from assistant.audio import files
from assistant.audio.frames import SAMPLE_RATE
from benchmarks.common import DATA_DIRECTORY


@dataclass(frozen=True)
class Clip:
    name: str
    audio: np.ndarray
    text: str = ""

    @property
    def seconds(self):
        return len(self.audio) / SAMPLE_RATE


def load_clips(subdirectory, pattern="*.flac"):
    return [
        Clip(path.stem, files.read_audio_file(path)) for path in sorted((DATA_DIRECTORY / subdirectory).rglob(pattern))
    ]


def load_transcribed_clips(subdirectory):
    rows = (line.split("\t") for line in (DATA_DIRECTORY / subdirectory / "transcripts.tsv").read_text().splitlines())
    return [Clip(name, files.read_audio_file(DATA_DIRECTORY / subdirectory / name), text) for name, text in rows]


def concatenate_clips(recordings):
    return Clip(
        "joined", np.concatenate([clip.audio for clip in recordings]), " ".join(clip.text for clip in recordings)
    )


@functools.cache
def _load_kitchen_noise():
    return files.read_audio_file(DATA_DIRECTORY / "audio" / "kitchen.flac")


def add_kitchen_noise(audio, seed, snr_db=10):
    noise = np.resize(
        np.roll(_load_kitchen_noise(), np.random.default_rng(seed).integers(len(_load_kitchen_noise()))), len(audio)
    )
    return (audio + noise * audio.std() / noise.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def normalize_for_wer(text):
    """Lowercase `text`, spell out numbers and remove punctuation, for computing the word error rate."""
    text = text.lower().replace("%", " percent").replace("mr.", "mister").replace("mrs.", "missus")
    return " ".join(re.findall(r"[a-z']+", re.sub(r"\d+", lambda match: f" {num2words(match[0])} ", text)))
