"""The user's side of turn-taking: starts an utterance, and commits or rejects it at its endpoint."""

from collections.abc import Callable, Iterator
from functools import partial

from assistant.audio import messages
from assistant.audio.messages import PlaybackControl
from assistant.events import TurnStarted, UtteranceIgnored
from assistant.turn_taking import config, inputs
from assistant.turn_taking.amendment import CommittedTurn
from assistant.turn_taking.assistant_turn import AssistantTurnController, TimerEntry
from assistant.turn_taking.effects import CommitTurn, Effect
from assistant.turn_taking.endpointing import Endpointer
from assistant.turn_taking.inputs import TurnRequest
from assistant.turn_taking.listening import ListeningPolicy
from assistant.turn_taking.playback_progress import AssistantResponse
from assistant.turn_taking.rejection import RejectionReason
from assistant.turn_taking.speaker_gate import SpeakerGate
from assistant.turn_taking.speculation import SpeculationController
from assistant.turn_taking.user_turn import SpeculativeTurn, Utterance


class UserTurnController:
    def __init__(
        self,
        listening: ListeningPolicy,
        assistant_turn: AssistantTurnController,
        turn_ids: Iterator[int],
        emit_effect: Callable[[Effect], None],
        clock: Callable[[], float],
    ) -> None:
        self.utterance: Utterance | None = None
        self.speech_start_time: float | None = None  # From the VAD, with or without an utterance. None in silence.
        self._listening = listening
        self._assistant_turn = assistant_turn
        self._turn_ids = turn_ids
        self._emit_effect = emit_effect
        self._clock = clock
        self._speaker_gate = SpeakerGate(assistant_turn, emit_effect, clock)
        self._speculation = SpeculationController(
            listening, assistant_turn, turn_ids, emit_effect, clock, self.discard_utterance
        )
        self._endpointer = Endpointer()
        self._last_committed_turn: CommittedTurn | None = None

    def handle_event(self, event: inputs.TurnInput) -> None:
        utterance = self.utterance
        pending = utterance.speculative_turn if utterance else None
        match event:
            case messages.SoundOnsetDetected(timestamp) if not utterance:
                self._on_sound_onset(timestamp)
            case messages.SoundSustained(timestamp) if utterance:
                self._on_sound_sustained(utterance, timestamp)
            case messages.SpeechStarted(timestamp):
                self._on_speech_started(timestamp)
            case messages.SpeechPaused(timestamp, speech_probability) if utterance:
                utterance.mark_speech_end(timestamp, speech_probability)
            case messages.WakeWordDetected(timestamp):
                self._on_wake_word(timestamp)
            case inputs.AudioTranscribed(turn) if utterance and pending and pending.turn == turn:
                self._speculation.apply_transcript(utterance, pending, event)
            case inputs.TurnPlanned(turn) if utterance and pending and pending.turn == turn:
                self._speculation.apply_plan(utterance, pending, event)
            case inputs.SpeakerVerified() if utterance:
                is_current = self._speaker_gate.apply_result(utterance, event)
                if is_current and pending and pending.transcript and not pending.request:
                    self._speculation.apply_transcript(utterance, pending, pending.transcript)
            case inputs.VoiceEnrollmentChanged(is_enrolled):
                self._speaker_gate.is_voice_enrolled = is_enrolled

    def get_timers(self) -> Iterator[TimerEntry]:
        if utterance := self.utterance:
            yield from self._speaker_gate.get_timers(utterance)
            yield from self._get_utterance_timers(utterance)

    def start_push_to_talk(self) -> None:
        self._start_utterance(Utterance(self._clock(), is_push_to_talk=True))

    def release_key(self, is_tap: bool) -> None:
        """End a push-to-talk utterance. After a tap, silence ends it instead."""
        if not (self.utterance and self.utterance.is_push_to_talk):
            return
        if is_tap:
            self.utterance.is_push_to_talk = False
            self._listening.open_explicit_window()
        else:
            self.utterance.released_at = self._clock()

    def submit_request(self, request: TurnRequest) -> None:
        self.discard_utterance()
        self._assistant_turn.interrupt_response()
        response = AssistantResponse(next(self._turn_ids), is_typed=True)
        self._speculation.start_planning(response.turn, request)
        self._commit_turn(response, request)

    def discard_utterance(self) -> None:
        if self.utterance:
            self._speculation.cancel_turn(self.utterance)
        self.utterance = None
        self._assistant_turn.set_playback(PlaybackControl.RESTORE)

    def stop_listening(self) -> None:
        self.discard_utterance()
        self._listening.close_window()

    def _get_utterance_timers(self, utterance: Utterance) -> Iterator[TimerEntry]:
        yield (
            utterance.start_time + config.MAX_UTTERANCE_SECONDS,
            partial(self._reject_utterance, utterance, RejectionReason.TOO_LONG),
        )
        if utterance.speech_start_time is not None:
            if self._speaker_gate.may_pause_response(utterance):
                yield (
                    utterance.start_time + config.BARGE_IN_PAUSE_DELAY_SECONDS,
                    partial(self._assistant_turn.set_playback, PlaybackControl.PAUSE),
                )
            if utterance.released_at is not None:
                yield (
                    utterance.released_at + config.KEY_RELEASE_TAIL_SECONDS,
                    partial(utterance.mark_speech_end, self._clock()),
                )
        elif not utterance.has_speech:
            reason = RejectionReason.NO_SPEECH if utterance.is_push_to_talk else None
            yield (
                utterance.get_endpoint_time(config.RESUME_AFTER_NOISE_SECONDS),
                partial(self._reject_utterance, utterance, reason),
            )
        elif not utterance.speculative_turn:
            yield utterance.speculative_asr_time, partial(self._speculation.start_transcription, utterance)
        else:
            yield from self._get_endpoint_timers(utterance, utterance.speculative_turn)

    def _get_endpoint_timers(self, utterance: Utterance, speculative_turn: SpeculativeTurn) -> Iterator[TimerEntry]:
        """Yield the timers that reject or commit `speculative_turn`, once its ASR and planning results are known."""
        request, plan = speculative_turn.request, speculative_turn.plan
        if speculative_turn.rejection_reason and speculative_turn.transcript:
            transcript = next(iter(speculative_turn.transcript.hypotheses), "")
            yield (
                utterance.get_endpoint_time(config.RESUME_AFTER_BACKCHANNEL_SECONDS),
                partial(self._reject_utterance, utterance, speculative_turn.rejection_reason, transcript),
            )
        elif speculative_turn.transcript and request and plan:
            timeouts = config.ENDPOINTING_TIMEOUTS[self._listening.settings.patience]
            silence_timeout = self._endpointer.select_silence_timeout(plan, timeouts)
            if self._listening.is_capturing:  # An early endpoint only divides dictated text into phrases.
                silence_timeout = min(silence_timeout, utterance.phrase_pause_seconds)
            endpoint_time = utterance.get_endpoint_time(silence_timeout)
            if not plan.is_addressed:  # Wait as for a turn, because the words after a pause may make it a request.
                reason = RejectionReason.NOT_ADDRESSED
                yield endpoint_time, partial(self._reject_utterance, utterance, reason, request.transcript)
                return
            if not speculative_turn.is_prefetched:
                prefetch_time = utterance.paused_at + silence_timeout - config.PREFETCH_LEAD_SECONDS
                yield prefetch_time, partial(self._speculation.prefetch_response, speculative_turn)
            yield endpoint_time, partial(self._end_turn, utterance, speculative_turn, request, plan)

    def _create_utterance(self, start_time: float) -> Utterance:
        response, last_turn = self._assistant_turn.response, self._last_committed_turn
        is_barge_in = response and response.accepts_barge_in and not response.is_announcement
        may_amend = last_turn and start_time <= last_turn.amend_deadline
        return Utterance(
            start_time,
            needs_wake_phrase=not self._listening.accepts_speech,
            addressing=self._listening.get_addressing(start_time),
            is_during_alert=not (self._listening.is_listening or is_barge_in),
            overlapped_response=response,
            previous_turn=last_turn if may_amend else None,
            paused_at=self._clock(),
        )

    def _on_sound_onset(self, timestamp: float) -> None:
        """Duck an audible response without waiting for the VAD to confirm speech."""
        listening, response = self._listening, self._assistant_turn.response
        if listening.is_muted or not (response and response.played_seconds):
            return
        if listening.accepts_barge_in or listening.is_listening:
            self.utterance = self._create_utterance(timestamp)
            self._assistant_turn.set_playback(PlaybackControl.DUCK)

    def _on_sound_sustained(self, utterance: Utterance, timestamp: float) -> None:
        """Pause a ducked response. It resumes unless the VAD confirms speech."""
        if self._speaker_gate.may_pause_response(utterance) and not utterance.speech_seconds:
            utterance.paused_at = timestamp
            self._assistant_turn.set_playback(PlaybackControl.PAUSE)

    def _on_wake_word(self, timestamp: float) -> None:
        if self._listening.is_muted or (self.utterance and self.utterance.is_push_to_talk):
            return
        start_time = timestamp - config.WAKE_WORD_SECONDS
        self._start_utterance(
            Utterance(start_time, has_wake_word=True, paused_at=timestamp, speech_seconds=1, speech_probability=1)
        )

    def _on_speech_started(self, timestamp: float) -> None:
        listening, response = self._listening, self._assistant_turn.response
        if not self.utterance:
            if listening.is_muted or not (listening.accepts_speech or listening.settings.wake_phrase):
                return
            self.utterance = self._create_utterance(timestamp)
            if not listening.is_capturing:
                self.utterance.include_previous_audio()
        utterance = self.utterance
        if utterance.released_at is None or timestamp < utterance.released_at:
            self._speculation.cancel_turn(utterance)
            utterance.mark_speech_start(timestamp)
            is_other_speaker = utterance.speaker_check.is_enrolled_voice is False
            if response and response.playback is PlaybackControl.RESTORE and not is_other_speaker:
                self._assistant_turn.set_playback(
                    PlaybackControl.DUCK if response.played_seconds else PlaybackControl.PAUSE
                )

    def _start_utterance(self, utterance: Utterance) -> None:
        if self._speaker_gate.needs_check(utterance):  # The output stops only once the speaker is verified.
            self.discard_utterance()
            self._assistant_turn.set_playback(PlaybackControl.DUCK)
        else:
            self.stop_listening()
            self._assistant_turn.stop_output()
        self.utterance = utterance
        if self.speech_start_time is not None:
            utterance.speech_start_time = max(self.speech_start_time, utterance.start_time)

    def _end_turn(
        self, utterance: Utterance, speculative_turn: SpeculativeTurn, request: TurnRequest, plan: inputs.TurnPlanned
    ) -> None:
        self.utterance = None
        self._commit_turn(speculative_turn.response, request)
        if not utterance.is_push_to_talk:
            self._endpointer.record_turn(follows_cut_in=bool(speculative_turn.transcript_prefix))
            self._last_committed_turn = CommittedTurn(
                plan,
                request.transcript,
                speculative_turn.transcript_prefix,
                utterance.start_time,
                self._clock() + config.AMEND_WINDOW_SECONDS,
                utterance.has_wake_word,
            )

    def _commit_turn(self, response: AssistantResponse, request: TurnRequest) -> None:
        self._assistant_turn.start_response(response)
        self._last_committed_turn = None
        self._listening.close_window()
        self._emit_effect(CommitTurn(response.turn, response.is_typed))
        self._emit_effect(TurnStarted(response.turn, request.transcript, request.amended_turn_id))

    def _reject_utterance(self, utterance: Utterance, reason: str | None, transcript: str = "") -> None:
        self.discard_utterance()
        if utterance.released_at is not None and self.speech_start_time is not None:
            self._on_speech_started(self.speech_start_time)  # The speech started after the key release.
        if reason and not utterance.needs_wake_phrase:
            self._emit_effect(UtteranceIgnored(str(reason), transcript))
