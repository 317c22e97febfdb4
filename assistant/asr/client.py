"""The app-side proxy of the ASR worker."""

import threading
import time
from collections.abc import Callable, Sequence

from assistant.asr.base import SegmentRequest, SegmentTranscript, SpeechRecognizer, Transcript
from assistant.audio.frames import Samples
from assistant.runtime.job import Job
from assistant.runtime.worker import Worker

_SEGMENT_HOLDOFF_SECONDS = 1.5  # After a job for a spoken turn, another usually follows within this time.


class RecognizerClient(SpeechRecognizer):
    """A job for a spoken turn preempts the segment of a file. `get_language` returns the user's language."""

    def __init__(self, worker: Worker, get_language: Callable[[], str]) -> None:
        self._worker = worker
        self._get_language = get_language
        self._lock = threading.Lock()  # Guards the fields below.
        self._segment_job: Job[SegmentTranscript] | None = None
        self._holdoff_end_time = 0.0

    def submit_transcription(self, audio: Samples, hints: Sequence[str] = ()) -> Job[Transcript]:
        self.preempt_segment()
        return self._worker.submit("transcribe_audio", audio, hints, self._get_language())

    def submit_interim_transcription(self, audio: Samples) -> Job[Transcript]:
        self.preempt_segment()
        return self._worker.submit("transcribe_interim", audio, self._get_language())

    def submit_segment(self, request: SegmentRequest) -> Job[SegmentTranscript] | None:
        """Start transcribing `request`, or return None during a spoken turn. A preempted job has no result."""
        with self._lock:
            if time.monotonic() < self._holdoff_end_time:
                return None
            self._segment_job = self._worker.submit("transcribe_segment", request)
            return self._segment_job

    def preempt_segment(self) -> None:
        with self._lock:
            self._holdoff_end_time = time.monotonic() + _SEGMENT_HOLDOFF_SECONDS
            if self._segment_job:
                self._segment_job.cancel()
            self._segment_job = None
