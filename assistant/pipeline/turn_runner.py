"""Run the stages of each turn for the state machine: ASR, the dialogue manager and TTS."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from assistant.asr.base import Transcript
from assistant.audio.chime import synthesize_chime
from assistant.audio.client import AudioClient
from assistant.audio.frames import Samples
from assistant.chat.response import ReplyStream
from assistant.errors import HarkenError, format_user_error
from assistant.events import EventCallback, RequestFailed, Route, TurnFinished, TurnResult
from assistant.llm.suspension import Suspension
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.pipeline.latency import LatencyTracker
from assistant.pipeline.reply_chunks import chunk_reply
from assistant.pipeline.speculative_reply import SpeculativeReply
from assistant.pipeline.speech import SpeechService
from assistant.pipeline.streaming import UtteranceStreamer
from assistant.pipeline.turn_evidence import build_turn_evidence
from assistant.pipeline.turn_plan import CommittedTurn, TurnPlan
from assistant.runtime.job import JobGroup
from assistant.runtime.threads import SerialExecutor, start_daemon_thread
from assistant.tts.chunker import TextChunk, split_into_chunks
from assistant.turn_taking import effects, inputs
from assistant.turn_taking.inputs import TurnRequest


@dataclass
class TurnContext:
    """The state and the cancellable jobs of one turn."""

    turn: int
    latency: LatencyTracker = field(default_factory=LatencyTracker)
    request: TurnRequest = field(init=False)
    speech: tuple[Samples, Transcript] | None = None  # None for a typed turn.
    plan: TurnPlan | None = None
    planning_error: str = ""
    committed_turn: CommittedTurn | None = None
    reply_stream: ReplyStream | None = None
    is_typed: bool = False
    is_silent: bool = False
    is_generating: bool = False
    jobs: JobGroup = field(default_factory=JobGroup)


@dataclass
class TurnRunner:
    """The event loop calls the public methods, which do not block. Results return to it through `post_input`."""

    audio_client: AudioClient
    speech: SpeechService
    streamer: UtteranceStreamer
    dialogue_executor: SerialExecutor
    get_services: Callable[[], DialogueServices]  # Raises `HarkenError` until the NLU has loaded.
    wait_for_llm: Callable[[], None]
    on_turn_executed: Callable[[], None]  # Called on the dialogue thread.
    post_input: Callable[[inputs.TurnInput], None]
    emit: EventCallback
    is_quiet: Callable[[], bool] = lambda: False  # Whether the user has asked for a quiet period.
    _active_contexts: dict[int, TurnContext] = field(default_factory=dict, init=False)
    _committed_contexts: dict[int, TurnContext] = field(default_factory=dict, init=False)  # Kept until `finish_turn`.

    def start_transcription(self, effect: effects.TranscribeAudio) -> None:
        self.streamer.cancel_interim_jobs()
        context = self._active_contexts[effect.turn] = TurnContext(effect.turn, LatencyTracker(effect.speech_end_time))
        start_daemon_thread(self._run_transcription, context, effect)

    def plan_turn(self, turn: int, request: TurnRequest) -> None:
        context = self._active_contexts.setdefault(turn, TurnContext(turn))
        context.request, context.is_silent = request, request.is_silent
        self.streamer.discard_reply(unless_transcript=request.transcript)
        self.dialogue_executor.submit(lambda: self._run_planning(context))

    def prefetch_response(self, turn: int) -> None:
        context = self._active_contexts[turn]
        if not (plan := context.plan) or plan.is_provisional:
            return
        if plan.route is Route.CHAT:
            if self.get_services().language_models.is_remote:  # The user may go on, and make it a private command.
                return
            reply = self.streamer.take_reply(plan)
            self._start_generation(context, lambda: reply or self.get_services().manager.prefetch_reply(plan))
        elif chunks := self._split_reply(context, plan.reply):
            start_daemon_thread(self.speech.synthesize_chunk, chunks[0].tts_text, context.jobs.register_job)

    def commit_turn(self, turn: int, is_typed: bool) -> None:
        context = self._committed_contexts[turn] = self._active_contexts[turn]
        context.is_typed = is_typed
        context.latency.mark_stage("end of turn")
        self.dialogue_executor.submit(lambda: self._run_commit(context))

    def cancel_turn(self, turn: int) -> None:
        if context := self._active_contexts.pop(turn, None):
            context.jobs.cancel_jobs()

    def finish_turn(self, event: TurnFinished) -> None:
        """Record the turn in the conversation, then emit `event` with its timings and sensitivity."""
        context = self._committed_contexts.pop(event.turn)
        outcome = event.outcome
        try:
            if turn := context.committed_turn:
                # The user has read all of a written reply, but heard only the played part of a spoken one.
                is_written = context.is_typed or (context.reply_stream and context.reply_stream.spoken_form)
                delivered_reply = outcome.reply if is_written else outcome.reply.removesuffix(event.unspoken).rstrip()
                result = self.get_services().manager.finish_turn(
                    turn, delivered_reply, context.reply_stream, outcome.reply
                )
                outcome = replace(result, heard=outcome.heard, reply=outcome.reply)
        finally:
            self.emit(replace(event, outcome=outcome, timings=context.latency.get_stage_durations_ms()))

    def start_announcement(self, effect: effects.SynthesizeAnnouncement) -> None:
        context = self._active_contexts[effect.turn] = TurnContext(effect.turn)
        context.is_silent = not effect.chime and self.is_quiet()  # An alert always rings.
        if effect.chime and self.audio_client.is_output_available:
            chime = synthesize_chime()
            self.post_input(inputs.ChunkSynthesized(effect.turn, "", chime.seconds, chime))
        start_daemon_thread(self._synthesize_chunks, context, self._split_reply(context, effect.text))

    def suspend_llm(self) -> Suspension:
        try:
            return self.get_services().chat.suspend_llm()
        except HarkenError:  # No LLM runs before the NLU has loaded.
            return Suspension()

    def _run_transcription(self, context: TurnContext, effect: effects.TranscribeAudio) -> None:
        try:
            audio = self.audio_client.read_segments(effect.segments)
            context.latency.mark_stage("pause")
            with self.suspend_llm():
                job = context.jobs.register_job(self.speech.submit_transcription(audio, effect.hint_words))
                transcript = job.result()
        except Exception as error:
            self.post_input(inputs.AudioTranscribed(context.turn, (), error_message=format_user_error(error)))
            return
        context.latency.mark_stage("transcribe")
        if transcript:
            context.speech = audio, transcript
            self.post_input(
                inputs.AudioTranscribed(
                    context.turn,
                    transcript.hypotheses,
                    transcript.confidence,
                    uncertain_words=transcript.uncertain_words,
                )
            )

    def _run_planning(self, context: TurnContext) -> None:
        planned = inputs.TurnPlanned(context.turn)
        try:
            services = self.get_services()
            context.is_silent |= self.is_quiet()
            plan = context.plan = services.manager.plan_turn(context.request)
            planned = inputs.TurnPlanned(
                context.turn,
                plan.route is not Route.CHAT,
                plan.is_irreversible,
                is_addressed=services.is_addressed(plan),
            )
            if context.speech:
                probability = services.end_of_turn_detector.predict_probability(
                    build_turn_evidence(plan, *context.speech, services.is_foreign(plan))
                )
                planned = replace(planned, end_of_turn_probability=probability)
        except Exception as error:
            context.planning_error = format_user_error(error)
        context.latency.mark_stage("understand")
        self.post_input(planned)

    def _run_commit(self, context: TurnContext) -> None:
        is_capturing = False
        try:
            manager = self.get_services().manager
            is_capturing = manager.is_capturing
            if context.plan is None:
                raise HarkenError(context.planning_error)
            context.committed_turn = manager.commit_turn(context.plan, context.jobs.register_job)
            result, is_capturing = context.committed_turn.result, manager.is_capturing
            # The replies that start and end a quiet period are spoken.
            context.is_silent = context.request.is_silent or (context.is_silent and self.is_quiet())
        except Exception as error:
            result = TurnResult(context.request.transcript, Route.COMMAND, format_user_error(error))
            self.emit(RequestFailed(result.reply))
        context.latency.mark_stage("act")
        self.on_turn_executed()
        self.post_input(inputs.TurnExecuted(context.turn, result, is_capturing))
        if (turn := context.committed_turn) and turn.needs_generation:
            self._start_generation(context, lambda: manager.generate_reply(turn))
        else:
            start_daemon_thread(self._synthesize_chunks, context, self._split_reply(context, result.reply))

    def _start_generation(
        self, context: TurnContext, start_stream: Callable[[], ReplyStream | SpeculativeReply]
    ) -> None:
        """Stream the reply into TTS, unless it was prefetched."""

        def generate_chunks() -> Iterator[TextChunk]:
            self.wait_for_llm()
            deltas = start_stream()
            context.reply_stream = deltas.stream if isinstance(deltas, SpeculativeReply) else deltas
            context.jobs.register_job(context.reply_stream)
            for chunk in chunk_reply(deltas, self.speech.create_chunker(context.request.transcript)):
                context.latency.mark_stage("first words")
                yield chunk

        if not context.is_generating:
            context.is_generating = True
            start_daemon_thread(self._synthesize_chunks, context, generate_chunks())

    def _is_audible(self, context: TurnContext) -> bool:
        return self.audio_client.is_output_available and not context.is_silent

    def _split_reply(self, context: TurnContext, text: str) -> list[TextChunk]:
        if not self._is_audible(context):
            return [TextChunk(text, tts_text="")]
        return split_into_chunks(text, self.speech.create_chunker())

    def _synthesize_chunks(self, context: TurnContext, chunks: Iterable[TextChunk]) -> None:
        reply = ""
        try:
            for chunk in chunks:
                if context.jobs.is_cancelled:
                    return
                tts_text = chunk.tts_text if self._is_audible(context) else ""
                # The LLM and TTS each use every core, so they are faster in sequence than in parallel.
                with self.suspend_llm() if context.is_generating else Suspension():
                    clip = self.speech.synthesize_chunk(tts_text, context.jobs.register_job)
                if context.jobs.is_cancelled:
                    return
                if clip:
                    context.latency.mark_stage("synthesise")
                self.post_input(
                    inputs.ChunkSynthesized(context.turn, chunk.display_text, clip.seconds if clip else 0, clip)
                )
                reply += chunk.display_text
            if (turn := context.committed_turn) and self._is_audible(context) and not context.jobs.is_cancelled:
                # The cores are idle while the reply plays.
                self.get_services().chat.prefill_after_turn(replace(turn.result, reply=reply), context.reply_stream)
        except Exception as error:
            self.emit(RequestFailed(reason := format_user_error(error)))
            self.post_input(inputs.ChunkSynthesized(context.turn, f" {reason}"))
        finally:
            self.post_input(inputs.SynthesisFinished(context.turn))
