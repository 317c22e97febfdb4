"""Takes a paused utterance through ASR and planning, which ends in a planned request or a rejection reason."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from assistant.events import InterimTranscript
from assistant.language.en import turn_cues
from assistant.language.en.wake_phrase import find_text_after_wake_phrase
from assistant.turn_taking import barge_in
from assistant.turn_taking.assistant_turn import AssistantTurnController
from assistant.turn_taking.effects import CancelTurn, Effect, PlanTurn, PrefetchResponse, TranscribeAudio
from assistant.turn_taking.inputs import AudioTranscribed, TurnPlanned, TurnRequest
from assistant.turn_taking.listening import ListeningPolicy
from assistant.turn_taking.playback_progress import AssistantResponse
from assistant.turn_taking.rejection import RejectionReason
from assistant.turn_taking.user_turn import SpeculativeTurn, Utterance, is_speech


@dataclass(frozen=True)
class SpeculationController:
    listening: ListeningPolicy
    assistant_turn: AssistantTurnController
    turn_ids: Iterator[int]
    emit_effect: Callable[[Effect], None]
    clock: Callable[[], float]
    discard_utterance: Callable[[], None]

    def start_transcription(self, utterance: Utterance) -> None:
        speculative_turn = utterance.speculative_turn = SpeculativeTurn(AssistantResponse(next(self.turn_ids)))
        segments = utterance.get_speech_segments(self.clock())
        hint_words = utterance.get_hint_words(self.listening.settings.wake_word)
        self.emit_effect(TranscribeAudio(speculative_turn.turn, segments, utterance.paused_at, hint_words))

    def apply_transcript(
        self, utterance: Utterance, speculative_turn: SpeculativeTurn, event: AudioTranscribed
    ) -> None:
        speculative_turn.transcript = event
        if event.error_message:
            speculative_turn.rejection_reason = event.error_message
            return
        if utterance.speaker_check.is_pending:
            return  # `SpeakerVerified` applies the transcript again.
        hypotheses = self._strip_wake_word(utterance, event)
        if utterance.needs_wake_phrase or utterance.speaker_check.is_enrolled_voice is False:
            speculative_turn.rejection_reason = (
                RejectionReason.NO_WAKE_PHRASE if utterance.needs_wake_phrase else RejectionReason.OTHER_SPEAKER
            )
            return
        if utterance.has_wake_word and not utterance.includes_previous_audio:
            self.assistant_turn.stop_output()
            if not hypotheses[0]:
                self.discard_utterance()
                self.listening.open_explicit_window()
                return
        if utterance.audible_response:
            hypotheses = barge_in.correct_misrecognized_stop(hypotheses, utterance.audible_response)
        transcript = hypotheses[0]
        speculative_turn.rejection_reason = utterance.get_rejection_reason(transcript, event.confidence)
        if speculative_turn.rejection_reason:
            return
        self.emit_effect(InterimTranscript(transcript))
        if (
            utterance.overlapped_response
            and not (utterance.overlapped_response.expects_answer or self.assistant_turn.active_alerts)
            and turn_cues.is_stop_request(transcript)
        ):
            speculative_turn.rejection_reason = RejectionReason.STOP_REQUEST
        else:
            request = TurnRequest(hypotheses, addressing=utterance.addressing, uncertain_words=event.uncertain_words)
            speculative_turn.request = self._apply_amendment(utterance, speculative_turn, request)
        self.assistant_turn.interrupt_response()
        if speculative_turn.request:
            self.start_planning(speculative_turn.turn, speculative_turn.request)

    def start_planning(self, turn: int, request: TurnRequest) -> None:
        resume_text = self.assistant_turn.resume_text
        may_resume = resume_text and not (request.direct_action or self.listening.is_capturing)
        if may_resume and turn_cues.is_resume_request(request.transcript):
            request = TurnRequest(request.hypotheses, resume_text=resume_text)
        self.emit_effect(PlanTurn(turn, request))

    def apply_plan(self, utterance: Utterance, speculative_turn: SpeculativeTurn, plan: TurnPlanned) -> None:
        request, previous_turn = speculative_turn.request, utterance.previous_turn
        if (
            previous_turn
            and request
            and request.amended_turn_id is None
            and not plan.is_command
            and previous_turn.is_continued_by_chat(request.transcript, utterance.overlapped_response)
        ):
            speculative_turn.request = speculative_turn.amend_turn(previous_turn, previous_turn.transcript, request)
            self.emit_effect(PlanTurn(speculative_turn.turn, speculative_turn.request))
            return
        speculative_turn.plan = plan
        if utterance.is_during_alert and not plan.is_command:
            speculative_turn.rejection_reason = RejectionReason.NON_COMMAND_DURING_ALERT

    def prefetch_response(self, speculative_turn: SpeculativeTurn) -> None:
        speculative_turn.is_prefetched = True
        self.emit_effect(PrefetchResponse(speculative_turn.turn))

    def cancel_turn(self, utterance: Utterance) -> None:
        if utterance.speculative_turn:
            self.emit_effect(CancelTurn(utterance.speculative_turn.turn))
            utterance.speculative_turn = None

    def _strip_wake_word(self, utterance: Utterance, event: AudioTranscribed) -> tuple[str, ...]:
        """Return the hypotheses without the wake word, and mark `utterance` if they contain the wake phrase."""
        hypotheses, settings = event.hypotheses or ("",), self.listening.settings
        phrase = None if self.listening.is_capturing else settings.wake_phrase
        if phrase and is_speech(utterance.speech_probability, event.confidence):
            remainders = [find_text_after_wake_phrase(text, phrase) for text in hypotheses]
            if remainders[0] is not None:
                utterance.mark_wake_phrase()
                return tuple(text for text in remainders if text is not None)
        if utterance.has_wake_word:
            return tuple(turn_cues.strip_wake_word(text, settings.wake_word) for text in hypotheses)
        return hypotheses

    def _apply_amendment(
        self, utterance: Utterance, speculative_turn: SpeculativeTurn, request: TurnRequest
    ) -> TurnRequest:
        """Return `request` as an amendment of the previous turn if it continues that turn, and otherwise unchanged."""
        if previous_turn := utterance.previous_turn:
            if utterance.includes_previous_audio:
                return speculative_turn.amend_turn(previous_turn, previous_turn.transcript_prefix, request)
            if not self.listening.is_capturing and previous_turn.is_continued_by(
                request.transcript, utterance.overlapped_response
            ):
                return speculative_turn.amend_turn(previous_turn, previous_turn.transcript, request)
        return request
