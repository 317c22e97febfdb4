"""Transcribes audio and video files in the background, with the recognizer that spoken turns also use."""

import contextlib
import mimetypes
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.app.model_manager import ModelManager
from assistant.asr.base import SegmentRequest, SegmentTranscript
from assistant.asr.transcript_formats import TranscriptFormat, format_transcript
from assistant.audio.frames import Samples
from assistant.errors import format_user_error
from assistant.runtime.job import JobGroup
from assistant.runtime.threads import SerialExecutor
from assistant.settings.schema import Settings

if TYPE_CHECKING:
    from assistant.asr.recordings import RecordingSegment, TranscriptionOptions

type ProgressCallback = Callable[[float | None], None]  # From 0 to 1, or None if the duration is unknown.

_POLL_INTERVAL_SECONDS = 0.2
# `mimetypes` lacks these on some systems.
_MEDIA_SUFFIXES = frozenset({".amr", ".caf", ".flv", ".m2ts", ".m4b", ".mka", ".mkv", ".mts", ".oga", ".opus", ".wma"})


def is_media_file(path: Path) -> bool:
    """Return whether the name of `path` is that of an audio or video file. The file is not opened."""
    media_type = mimetypes.guess_file_type(path)[0] or ""
    return path.suffix.lower() in _MEDIA_SUFFIXES or media_type.startswith(("audio/", "video/"))


@dataclass
class FileTranscription:
    """One file's transcription. After an error or a cancellation, `segments` holds the part before it."""

    path: Path
    segments: list[RecordingSegment] = field(default_factory=list)
    error: str = ""  # A user-facing message.
    jobs: JobGroup = field(default_factory=JobGroup)

    @property
    def is_cancelled(self) -> bool:
        return self.jobs.is_cancelled

    def cancel(self) -> None:
        self.jobs.cancel_jobs()

    def format_text(self, transcript_format: TranscriptFormat = "txt") -> str:
        """Return the transcript so far, which is empty in "txt" if there was no speech."""
        return "".join(format_transcript(self.path, list(self.segments), transcript_format))


class FileTranscriber:
    """Gives way to spoken turns: their ASR jobs preempt its own, and it waits while `is_turn_active` returns True."""

    def __init__(
        self, models: ModelManager, get_settings: Callable[[], Settings], is_turn_active: Callable[[], bool]
    ) -> None:
        self._models = models
        self._get_settings = get_settings
        self._is_turn_active = is_turn_active

    def start_transcription(
        self, path: Path, on_progress: ProgressCallback, on_finished: Callable[[FileTranscription], None]
    ) -> FileTranscription:
        """Queue `path` and return at once. The callbacks run on another thread, and `on_finished` always runs once."""
        transcription = FileTranscription(path)
        self._executor.submit(lambda: self._run_transcription(transcription, on_progress, on_finished))
        return transcription

    def iter_segments(
        self, transcription: FileTranscription, options: TranscriptionOptions, on_progress: ProgressCallback
    ) -> Iterator[RecordingSegment]:
        """Yield the segments without storing them. An error ends the iteration, and sets `transcription.error`."""
        from assistant.asr.recordings import transcribe_blocks
        from assistant.audio.files import open_media_file

        def iter_blocks() -> Iterator[Samples]:
            for block in media.iter_blocks():
                self._wait_until_idle(transcription.jobs)
                on_progress(min(media.decoded_seconds / total, 1) if (total := media.declared_seconds) else None)
                yield block

        try:
            with contextlib.suppress(CancelledError), open_media_file(transcription.path) as media:
                yield from transcribe_blocks(
                    iter_blocks(), options, lambda request: self._transcribe_segment(request, transcription.jobs)
                )
                transcription.error = media.damage
        except Exception as error:
            transcription.error = format_user_error(error)

    @cached_property
    def _executor(self) -> SerialExecutor:
        return SerialExecutor(name="file transcription")

    def _run_transcription(
        self,
        transcription: FileTranscription,
        on_progress: ProgressCallback,
        on_finished: Callable[[FileTranscription], None],
    ) -> None:
        from assistant.asr.recordings import TranscriptionOptions

        settings = self._get_settings()
        options = TranscriptionOptions(settings.models.language, settings.listening.vocabulary, needs_word_times=True)
        for segment in self.iter_segments(transcription, options, on_progress):
            transcription.segments.append(segment)
        on_finished(transcription)

    def _transcribe_segment(self, request: SegmentRequest, jobs: JobGroup) -> SegmentTranscript:
        while True:
            self._wait_until_idle(jobs)
            job = self._models.load_recognizer().submit_segment(request)
            if job and (transcript := jobs.register_job(job).result()):
                return transcript
            jobs.wait_for_cancellation(_POLL_INTERVAL_SECONDS)

    def _wait_until_idle(self, jobs: JobGroup) -> None:
        while self._is_turn_active() and not jobs.wait_for_cancellation(_POLL_INTERVAL_SECONDS):
            pass
        if jobs.is_cancelled:
            raise CancelledError
