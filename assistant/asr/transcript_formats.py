"""The output formats of a recording's transcript. Each but JSON is produced as its segments arrive."""

import html
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from assistant.asr.base import TimedText
from assistant.asr.subtitles import build_cues
from assistant.text.scripts import CLOSING_MARKS, SENTENCE_TERMINATORS, join_phrases

if TYPE_CHECKING:
    from assistant.asr.recordings import RecordingSegment

TranscriptFormat = Literal["txt", "srt", "vtt", "json"]

_MAX_LINE_CHARS = 1000  # Whisper sometimes omits punctuation.


def format_transcript(
    path: Path, segments: Iterable[RecordingSegment], transcript_format: TranscriptFormat
) -> Iterator[str]:
    """Yield the transcript of the file at `path` in pieces. Every format but "txt" needs the times of the words."""
    match transcript_format:
        case "txt":
            yield from _format_paragraphs(segments)
        case "srt":
            for number, cue in enumerate(_iter_cues(segments), 1):
                yield f"{number}\n{_format_interval(cue, ',')}\n{cue.text}\n\n"
        case "vtt":
            yield "WEBVTT\n\n"
            for cue in _iter_cues(segments):
                yield f"{_format_interval(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n"
        case "json":
            yield _format_json(path, list(segments))


def _format_paragraphs(segments: Iterable[RecordingSegment]) -> Iterator[str]:
    """Yield a line at each end of a segment that is also the end of a sentence."""
    line = ""
    for segment in segments:
        line = join_phrases([line, segment.text])
        if line.rstrip(CLOSING_MARKS).endswith(tuple(SENTENCE_TERMINATORS)) or len(line) > _MAX_LINE_CHARS:
            yield f"{line}\n"
            line = ""
    if line:
        yield f"{line}\n"


def _format_json(path: Path, segments: list[RecordingSegment]) -> str:
    languages = Counter(segment.language for segment in segments)
    document = {
        "file": str(path),
        "language": max(languages, key=languages.__getitem__, default=None),
        "text": join_phrases(segment.text for segment in segments),
        "segments": [_serialize_timed_text(cue) for cue in _iter_cues(segments)],
        "words": [_serialize_timed_text(word) for segment in segments for word in segment.words],
    }
    return f"{json.dumps(document, ensure_ascii=False)}\n"


def _serialize_timed_text(item: TimedText) -> dict[str, float | str]:
    text = join_phrases(item.text.split("\n"))
    return {"start": round(item.start_seconds, 3), "end": round(item.end_seconds, 3), "text": text}


def _iter_cues(segments: Iterable[RecordingSegment]) -> Iterator[TimedText]:
    return (cue for segment in segments for cue in build_cues(segment.words, segment.end_seconds))


def _format_interval(cue: TimedText, decimal_mark: str) -> str:
    return " --> ".join(_format_time(seconds, decimal_mark) for seconds in (cue.start_seconds, cue.end_seconds))


def _format_time(seconds: float, decimal_mark: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{decimal_mark}{milliseconds % 1000:03}"
