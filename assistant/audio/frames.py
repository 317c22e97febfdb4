"""The sample format, and operations on frames of samples."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

SAMPLE_RATE = 16_000  # Hz; all captured audio is resampled to this rate.
FRAME_SAMPLES = 160  # 10 ms
FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE

type Samples = npt.NDArray[np.float32]


@dataclass(frozen=True)
class AudioClip:
    samples: Samples
    sample_rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


def compute_rms(samples: Samples) -> float:
    """Return the root mean square of `samples`."""
    return float(np.sqrt(samples @ samples / len(samples)))


def split_frames(samples: Samples, frame_size: int = FRAME_SAMPLES) -> Samples:
    """Reshape `samples` to one row per frame of `frame_size` samples, dropping an incomplete last frame."""
    return samples[: len(samples) // frame_size * frame_size].reshape(-1, frame_size)


def encode_pcm16(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes()
