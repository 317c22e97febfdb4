"""The work that is done while the user is still speaking. All of it is cancelled or suspended when they pause.

Interim transcripts are displayed, and the last one is the draft of the final transcription. The local LLM evaluates the
words on which the last two agree, or starts the reply if the last one is a whole sentence.
"""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

from assistant.asr.base import Transcript
from assistant.audio.client import AudioClient
from assistant.errors import HarkenError
from assistant.events import EventCallback, InterimTranscript, Route
from assistant.language.en import turn_cues
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.pipeline.reply_chunks import chunk_reply
from assistant.pipeline.speculative_reply import SpeculativeReply
from assistant.pipeline.speech import SpeechService
from assistant.pipeline.turn_plan import TurnPlan
from assistant.runtime.job import JobGroup
from assistant.runtime.threads import SerialExecutor, start_daemon_thread
from assistant.settings.schema import StreamingLevel
from assistant.turn_taking.inputs import TurnRequest
from assistant.turn_taking.utterance_progress import UtteranceProgress

INTERIM_INTERVAL_SECONDS = 0.2  # From the start of one interim transcription to the next, at least.
MAX_INTERIM_DUTY_CYCLE = 0.5  # The interval grows so that ASR takes at most this fraction of the time.
_FIRST_INTERIM_SECONDS = 0.4
_MAX_STREAMED_SECONDS = 28.0  # Whisper's window. Longer speech is transcribed only at its pauses.
_MIN_SPECULATION_CONFIDENCE = 0.6


@dataclass
class UtteranceStreamer:
    """The public methods do not block."""

    audio_client: AudioClient
    speech: SpeechService
    dialogue_executor: SerialExecutor
    get_services: Callable[[], DialogueServices]  # Raises `HarkenError` until the NLU has loaded.
    get_level: Callable[[], StreamingLevel]
    emit: EventCallback
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)  # Guards the fields below.
    _jobs: JobGroup | None = field(default=None, init=False)  # Those of the current stretch of speech.
    _reply: SpeculativeReply | None = field(default=None, init=False)
    _utterance_start_time: float | None = field(default=None, init=False)
    _interim_text: str = field(default="", init=False)
    _next_interim_time: float = field(default=0.0, init=False)

    def follow_utterance(self, progress: UtteranceProgress | None) -> None:
        """Start or stop working according to `progress`, which is None if there is no utterance to work on."""
        with self._lock:
            start_time = progress.start_time if progress else None
            if start_time != self._utterance_start_time:
                if self._jobs and self._interim_text:  # It was abandoned in mid-speech, so no result replaces its text.
                    self.emit(InterimTranscript(""))
                self.cancel_interim_jobs()
                self.discard_reply()
                self._utterance_start_time, self._interim_text = start_time, ""
                self._next_interim_time = (start_time or 0) + _FIRST_INTERIM_SECONDS
            if not (progress and progress.is_speaking):
                self.cancel_interim_jobs()
            elif not self._jobs and self.get_level() != "off":
                self._jobs = JobGroup()
                start_daemon_thread(self._stream_speech, progress, self._jobs)

    def cancel_interim_jobs(self) -> None:
        """Free the ASR and TTS engines."""
        with self._lock:
            if self._jobs:
                self._jobs.cancel_jobs()
            self._jobs = None

    def take_reply(self, plan: TurnPlan) -> SpeculativeReply | None:
        """Return the speculative reply if it is the one that the chat turn `plan` would start, or else cancel it."""
        with self._lock:
            if reply := self._reply:
                request = plan.request
                is_new_utterance = not request.direct_action and request.amended_turn_id is None
                is_same_state = reply.chat_state is self.get_services().manager.state.chat
                if is_new_utterance and is_same_state and reply.transcript == request.transcript:
                    self._reply = None
                    return reply
            self.discard_reply()
            return None

    def discard_reply(self, unless_transcript: str | None = None) -> None:
        with self._lock:
            if self._reply and self._reply.transcript != unless_transcript:
                self._reply.stream.cancel()
                self._reply = None

    def _stream_speech(self, progress: UtteranceProgress, jobs: JobGroup) -> None:
        with contextlib.suppress(HarkenError):  # The final transcription meets the same error, and reports it.
            services = self.get_services()
            while not jobs.wait_for_cancellation(self._next_interim_time - time.monotonic()):
                if (start_time := time.monotonic()) > progress.start_time + _MAX_STREAMED_SECONDS:
                    return
                audio = self.audio_client.read_segments(progress.segments)
                with services.chat.suspend_llm():
                    transcript = jobs.register_job(self.speech.submit_interim_transcription(audio)).result()
                interval = max(INTERIM_INTERVAL_SECONDS, (time.monotonic() - start_time) / MAX_INTERIM_DUTY_CYCLE)
                self._next_interim_time = start_time + interval
                if transcript:
                    self._handle_transcript(transcript, progress, jobs)

    def _handle_transcript(self, transcript: Transcript, progress: UtteranceProgress, jobs: JobGroup) -> None:
        text = turn_cues.strip_wake_word(transcript.text, progress.wake_word) if progress.wake_word else transcript.text
        with self._lock:
            if jobs.is_cancelled or not text:
                return
            previous_text, self._interim_text = self._interim_text, text
            if text != previous_text:
                self.emit(InterimTranscript(text))
            self.discard_reply(unless_transcript=text)
        services, level = self.get_services(), self.get_level()
        if self._reply or level == "transcript" or not progress.may_be_chat or services.language_models.is_remote:
            return
        if not self.dialogue_executor.submit_and_wait(lambda: services.manager.is_chat_request(text)):
            return
        if level == "reply" and _is_whole_sentence(text) and transcript.confidence >= _MIN_SPECULATION_CONFIDENCE:
            start_daemon_thread(self._speculate_reply, text, jobs)
        elif (stable_prefix := find_stable_prefix(previous_text, text)) and not jobs.is_cancelled:
            services.chat.prefill_prompt(stable_prefix)

    def _speculate_reply(self, text: str, jobs: JobGroup) -> None:
        """Start the reply to `text`. Its words are prefilled first, so that they survive if the reply is aborted."""

        def is_outdated() -> bool:
            return jobs.is_cancelled or text != self._interim_text or self._reply is not None

        services = self.get_services()
        with contextlib.suppress(HarkenError):
            if is_outdated() or not (job := services.chat.prefill_prompt(text)):
                return
            job.result()
            if is_outdated():
                return
            chat_state = services.manager.state.chat
            stream = services.manager.prefetch_reply(TurnPlan(TurnRequest((text,)), text, route=Route.CHAT))
            with self._lock:
                if is_outdated():
                    stream.cancel()
                    return
                reply = self._reply = SpeculativeReply(text, chat_state, stream)
            self._synthesize_opening(reply, jobs)

    def _synthesize_opening(self, reply: SpeculativeReply, jobs: JobGroup) -> None:
        """Put the first chunk into the synthesizer's cache. The reply to a longer transcript often opens alike."""
        chunk = next(chunk_reply(reply, self.speech.create_chunker(reply.transcript)), None)
        if chunk and reply is self._reply and not jobs.is_cancelled and self.audio_client.is_output_available:
            with self.get_services().chat.suspend_llm():
                self.speech.synthesize_chunk(chunk.tts_text, jobs.register_job)


def find_stable_prefix(previous_text: str, text: str) -> str:
    """Return the leading words of `text` on which `previous_text` agrees, ignoring final punctuation."""
    word_pairs = zip(previous_text.rstrip(".?!,").split(), text.rstrip(".?!,").split(), strict=False)
    return " ".join(word for _, word in takewhile(lambda pair: pair[0] == pair[1], word_pairs))


def _is_whole_sentence(text: str) -> bool:
    return text.endswith((".", "?", "!")) and not text.endswith("...")
