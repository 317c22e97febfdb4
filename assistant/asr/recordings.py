"""Transcribes a recording of any length, one segment of speech at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from assistant.asr.base import SegmentRequest, SegmentTranscript, TimedText
from assistant.audio.frames import SAMPLE_RATE, Samples
from assistant.audio.vad.segmenter import iter_speech_segments
from assistant.audio.vad.silero import SileroVad

# A detected language applies to the rest of the recording once a segment gives this much evidence for it.
_MIN_LANGUAGE_PROBABILITY, _MIN_LANGUAGE_SAMPLES = 0.8, 4 * SAMPLE_RATE


@dataclass(frozen=True)
class TranscriptionOptions:
    language: str | None = "en"  # With None, the language is detected.
    hints: Sequence[str] = ()
    needs_word_times: bool = False


@dataclass(frozen=True)
class RecordingSegment:
    """Its times count from the start of the recording."""

    start_seconds: float
    end_seconds: float
    text: str
    language: str
    words: tuple[TimedText, ...] = ()


def transcribe_blocks(
    blocks: Iterable[Samples],
    options: TranscriptionOptions,
    transcribe_segment: Callable[[SegmentRequest], SegmentTranscript],
) -> Iterator[RecordingSegment]:
    """Yield the transcript of each segment of `blocks` that has any words."""
    language = options.language
    for segment in iter_speech_segments(blocks, SileroVad()):
        result = transcribe_segment(SegmentRequest(segment.audio, language, options.hints, options.needs_word_times))
        if result.language_probability >= _MIN_LANGUAGE_PROBABILITY and len(segment.audio) >= _MIN_LANGUAGE_SAMPLES:
            language = result.language
        if result.text:
            start_seconds, end_seconds = segment.start_seconds, segment.end_sample / SAMPLE_RATE
            words = tuple(word.shift(start_seconds) for word in result.words)
            yield RecordingSegment(start_seconds, end_seconds, result.text, result.language, words)
