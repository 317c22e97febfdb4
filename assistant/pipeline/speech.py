"""ASR and TTS as a turn uses them, while the engines behind them may be loading or restarting."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from assistant.asr.base import SpeechRecognizer, Transcript
from assistant.audio.frames import AudioClip, Samples
from assistant.errors import HarkenError
from assistant.language.multilingual.detection import is_foreign_text
from assistant.runtime.job import Job
from assistant.settings.languages import ENGLISH
from assistant.tts.base import ForeignText, JobRegistrar, SpeechSynthesizer
from assistant.tts.bilingual import BilingualChunker
from assistant.tts.cache import CachingSynthesizer
from assistant.tts.chunker import Chunker, TextChunker, split_into_chunks


class ForeignVoice(Protocol):
    synthesizer: SpeechSynthesizer | None
    failure_reason: str


class SpeechEngines(Protocol):
    @property
    def recognizer(self) -> SpeechRecognizer | None: ...

    @property
    def synthesizer(self) -> CachingSynthesizer | None: ...

    @property
    def foreign_voice(self) -> ForeignVoice: ...


class SpeechService:
    """`get_hints` returns the phrases that the dialogue expects, and `get_speed` the speaking rate."""

    def __init__(
        self,
        engines: SpeechEngines,
        get_hints: Callable[[], Sequence[str]],
        get_speed: Callable[[], float],
        get_language: Callable[[], str] = lambda: ENGLISH,
    ) -> None:
        self._engines = engines
        self._get_hints = get_hints
        self._get_speed = get_speed
        self._get_language = get_language

    def submit_transcription(self, audio: Samples, expected_phrases: Sequence[str] = ()) -> Job[Transcript]:
        return self._get_recognizer().submit_transcription(audio, [*expected_phrases, *self._get_hints()])

    def submit_interim_transcription(self, audio: Samples) -> Job[Transcript]:
        return self._get_recognizer().submit_interim_transcription(audio)

    def create_chunker(self, prompt: str = "") -> Chunker:
        """Return a chunker for the reply to the chat `prompt`, or without one for a command's reply."""
        if (language := self._get_language()) == ENGLISH:
            return TextChunker()
        return BilingualChunker(language, is_foreign=bool(prompt) and is_foreign_text(prompt, language))

    def synthesize_chunk(self, text: str, register_job: JobRegistrar) -> AudioClip | None:
        """Return None if `text` cannot be spoken, in which case it is only shown."""
        if text and (synthesizer := self._select_synthesizer(text)):
            with contextlib.suppress(HarkenError):  # The worker has reported its own failure.
                return synthesizer.synthesize_chunk(text, self._get_speed(), register_job)
        return None

    def synthesize_text(self, text: str) -> list[AudioClip]:
        """Return a clip for each chunk of `text`. Raise `HarkenError` if synthesis fails."""
        clips = []
        for chunk in split_into_chunks(text, self.create_chunker()):
            if not (synthesizer := self._select_synthesizer(chunk.tts_text)):
                raise HarkenError(self._engines.foreign_voice.failure_reason or "The voice is not ready yet.")
            if chunk.tts_text and (clip := synthesizer.synthesize_chunk(chunk.tts_text, self._get_speed())):
                clips.append(clip)
        return clips

    def prefill_cache(self, replies: Iterable[str]) -> None:
        """Cache the first chunk of each reply. `replies` must hold no user text, because they are written to disk."""
        if synthesizer := self._engines.synthesizer:
            synthesizer.prefill_cache((split_into_chunks(reply)[0].tts_text for reply in replies), self._get_speed())

    def _select_synthesizer(self, text: str) -> SpeechSynthesizer | None:
        return (self._engines.foreign_voice if isinstance(text, ForeignText) else self._engines).synthesizer

    def _get_recognizer(self) -> SpeechRecognizer:
        if not (recognizer := self._engines.recognizer):
            raise HarkenError("Speech recognition is not ready yet.")
        return recognizer
