"""Reading and writing audio files."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import av.container
import numpy as np
import soundfile
import soxr

from assistant.audio.frames import SAMPLE_RATE, AudioClip, Samples
from assistant.errors import HarkenError

MAX_DURATION_MINUTES = 10
_BLOCK_SAMPLES = 1 << 16
_CONTAINER_OPTIONS = {"protocol_whitelist": "none"}  # A playlist must not open other files or URLs.
_MIN_GAP_SECONDS = 0.2  # A smaller difference between a frame's timestamp and its position is jitter.
_MAX_GAP_SECONDS = 3600  # A larger one is a discontinuity of the clock.
_DURATION_TOLERANCE_SECONDS = 1.0
_RIFF_HEADER_BYTES = 8
_MIN_PLACEHOLDER_RIFF_SIZE = 0x7FFF0000  # A program that writes to a pipe declares a size of 2 or 4 GB.


class MediaFile:
    """The audio stream of any audio or video file that FFmpeg decodes. `open_media_file` creates it."""

    def __init__(self, path: Path, container: av.container.InputContainer, declared_bytes: int) -> None:
        if not container.streams.audio:
            raise HarkenError(f"{path} holds no sound: it has no audio stream.")
        self.path = path
        self.declared_seconds = container.duration / av.time_base if container.duration else None  # May be wrong.
        self.decoded_seconds = 0.0
        self.damage = ""  # Once `iter_blocks` is exhausted: a message, if part of the file could not be decoded.
        self._container = container
        self._declared_bytes = declared_bytes
        self._stream = container.streams.audio[0]
        self._start_seconds = (container.start_time or 0) / av.time_base
        self._demuxed_seconds = 0.0  # In any stream: the picture may outlast the sound.

    def iter_blocks(self) -> Iterator[Samples]:
        """Yield the audio as 16 kHz mono. Silence replaces whatever is missing, so that positions match a player's."""
        frames = self._fill_gaps(self._decode_frames())
        for _, similar_frames in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
            yield from _convert_frames(similar_frames)
        if not self.decoded_seconds:
            raise HarkenError(self.damage or f"{self.path} holds no sound.")
        if self._is_truncated():
            self.damage = f"{self.path} is truncated: it ends at {_format_position(self.decoded_seconds)}."

    def _decode_frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end_seconds = float((packet.pts + (packet.duration or 0)) * packet.time_base) - self._start_seconds
                    self._demuxed_seconds = max(self._demuxed_seconds, end_seconds)
                if packet.stream is self._stream:
                    yield from self._decode_packet(packet)
        except av.FFmpegError, OSError:
            self._record_damage()

    def _decode_packet(self, packet: av.Packet[Any]) -> Sequence[av.AudioFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._record_damage()
            return ()

    def _fill_gaps(self, frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        for frame in frames:
            gap_seconds = (frame.time or 0) - self._start_seconds - self.decoded_seconds
            if _MIN_GAP_SECONDS < gap_seconds < _MAX_GAP_SECONDS:
                self.decoded_seconds += gap_seconds
                yield from _generate_silent_frames(round(gap_seconds * SAMPLE_RATE))
            self.decoded_seconds += frame.samples / frame.rate
            frame.pts = None  # The converter's filter graph must not act on the timestamps again.
            yield frame

    def _record_damage(self) -> None:
        self.damage = self.damage or f"{self.path} is damaged at {_format_position(self.decoded_seconds)}."

    def _is_truncated(self) -> bool:
        if 0 < (self._container.size or 0) < self._declared_bytes:
            return True
        if not self.declared_seconds or self._container.duration_estimation_method == "bitrate":
            return False
        # Some containers count the duration from time zero, and others from their first packet.
        end_seconds = max(self._demuxed_seconds, self.decoded_seconds) + max(self._start_seconds, 0)
        return end_seconds < self.declared_seconds - _DURATION_TOLERANCE_SECONDS


@contextlib.contextmanager
def open_media_file(path: Path) -> Iterator[MediaFile]:
    with contextlib.ExitStack() as exit_stack:
        try:
            file = exit_stack.enter_context(path.open("rb"))
            if not (header := file.peek(_RIFF_HEADER_BYTES)):
                raise HarkenError(f"{path} is empty.")
            container = av.open(file, "r", container_options=_CONTAINER_OPTIONS)
        except (av.FFmpegError, ValueError) as error:
            raise HarkenError(f"{path} is not WAV, MP3, M4A or another known kind of audio, or is damaged.") from error
        except OSError as error:
            raise HarkenError(f"Cannot read {path}: {error.strerror}.") from error
        yield MediaFile(path, exit_stack.enter_context(container), _read_riff_size(header))


def read_audio_file(path: Path) -> Samples:
    """Return all the audio that can be decoded. The limit applies to the samples, because a header may be wrong."""
    blocks = []
    with open_media_file(path) as media:
        for block in media.iter_blocks():
            blocks.append(block)
            if media.decoded_seconds > MAX_DURATION_MINUTES * 60:
                raise HarkenError(f"{path} is longer than {MAX_DURATION_MINUTES} minutes.")
    return np.concatenate(blocks)


def _read_riff_size(header: bytes) -> int:
    """Return the size that a WAV or AVI `header` declares, or 0. FFmpeg silently limits it to that of the file."""
    size = int.from_bytes(header[4:_RIFF_HEADER_BYTES], "little")
    return size if header.startswith(b"RIFF") and size < _MIN_PLACEHOLDER_RIFF_SIZE else 0


def _convert_frames(frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    """Convert `frames`, which must have the same format, layout and rate, to 16 kHz mono."""
    converter, resampler = av.AudioResampler("flt", frame_size=_BLOCK_SAMPLES), None
    for frame in chain(frames, [None]):  # None flushes the converter.
        for block in converter.resample(frame):
            resampler = resampler or soxr.ResampleStream(block.sample_rate, SAMPLE_RATE, 1)
            samples = np.nan_to_num(block.to_ndarray()).reshape(block.samples, -1)
            yield resampler.resample_chunk(samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32))
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _generate_silent_frames(sample_count: int) -> Iterator[av.AudioFrame]:
    for offset in range(0, sample_count, _BLOCK_SAMPLES):
        samples = np.zeros((1, min(_BLOCK_SAMPLES, sample_count - offset)), np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.rate = SAMPLE_RATE
        yield frame


def _format_position(seconds: float) -> str:
    minutes, whole_seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole_seconds:02}"


def write_wav_file(path: Path, clips: Sequence[AudioClip]) -> None:
    """Concatenate `clips` into a WAV file at `path`, at the sample rate of the first."""
    sample_rate = clips[0].sample_rate if clips else SAMPLE_RATE
    resampled_clips = (soxr.resample(clip.samples, clip.sample_rate, sample_rate) for clip in clips)
    samples = np.concatenate([np.zeros(0, np.float32), *resampled_clips])
    try:
        with path.open("wb") as file:
            soundfile.write(file, samples, sample_rate, format="WAV")
    except OSError as error:
        raise HarkenError(f"Cannot write {path}: {error.strerror}.") from error
