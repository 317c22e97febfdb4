"""An utterance that is longer than one window, transcribed in segments like a file."""

import zlib
from collections.abc import Callable, Generator, Sequence

from assistant.asr.base import SegmentRequest, SegmentTranscript, Transcript
from assistant.audio.frames import Samples
from assistant.audio.vad.segmenter import SpeechSegmenter
from assistant.audio.vad.silero import SileroVad
from assistant.text.scripts import join_phrases


class LongFormTranscriber:
    """An utterance is transcribed again at each pause, so the segments that later audio cannot change are cached."""

    def __init__(self, decode_segment: Callable[[SegmentRequest], Generator[None, None, SegmentTranscript]]) -> None:
        self._decode_segment = decode_segment
        self._vad = SileroVad()
        self._final_transcripts: list[SegmentTranscript] = []
        self._resume_sample = 0  # The end of the last final segment.
        self._cache_key = (0, "")  # The checksum of the audio before `_resume_sample`, and the language.

    def transcribe_audio(
        self, audio: Samples, hints: Sequence[str], language: str
    ) -> Generator[None, None, Transcript]:
        """Yield at each cancellation point, and return the transcript."""
        if self._compute_cache_key(audio, language) != self._cache_key:
            self._final_transcripts, self._resume_sample = [], 0
            self._cache_key = self._compute_cache_key(audio, language)
        segmenter, offset = SpeechSegmenter(self._vad), self._resume_sample
        for segment in segmenter.feed_block(audio[offset:]):
            transcript = yield from self._decode_segment(SegmentRequest(segment.audio, language, hints))
            self._final_transcripts.append(transcript)
            self._resume_sample = offset + segment.end_sample
            self._cache_key = self._compute_cache_key(audio, language)
        transcripts = list(self._final_transcripts)
        for segment in segmenter.flush():
            transcripts.append((yield from self._decode_segment(SegmentRequest(segment.audio, language, hints))))
        if not (transcripts := [transcript for transcript in transcripts if transcript.text]):
            return Transcript()
        return Transcript((join_phrases(transcript.text for transcript in transcripts),), transcripts[-1].confidence)

    def _compute_cache_key(self, audio: Samples, language: str) -> tuple[int, str]:
        return zlib.crc32(audio[: self._resume_sample].tobytes()), language
