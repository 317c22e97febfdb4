"""Dictation with the dictation key: divides speech into phrases at its pauses, and commits each phrase as a turn.

A phrase is transcribed and typed while the next is spoken, so only the last one remains when the key is released.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from assistant.audio import messages
from assistant.events import InterimTranscript, TurnFinished, TurnStarted, UtteranceIgnored
from assistant.turn_taking import config, inputs
from assistant.turn_taking.assistant_turn import AssistantTurnController, TimerEntry
from assistant.turn_taking.effects import CancelTurn, CommitTurn, Effect, PlanTurn, TranscribeAudio
from assistant.turn_taking.rejection import RejectionReason
from assistant.turn_taking.user_turn import Utterance


@dataclass
class _Phrase:
    utterance: Utterance
    turn: int | None = None  # Set while its transcription is valid.
    transcript: inputs.AudioTranscribed | None = None
    is_committed: bool = False


@dataclass
class _Recording:
    """One use of the key: a hold, or a tap that is followed by speech."""

    last_activity_time: float  # That of the key press or of the last speech offset.
    blocks_typing: bool = False
    is_hands_free: bool = False  # The key was tapped, so silence or a second press ends the recording.
    released_at: float | None = None
    last_phrase_end_time: float = -math.inf

    @property
    def has_phrase(self) -> bool:
        return self.last_phrase_end_time > -math.inf


class DictationController:
    def __init__(
        self,
        assistant_turn: AssistantTurnController,
        turn_ids: Iterator[int],
        emit_effect: Callable[[Effect], None],
        clock: Callable[[], float],
    ) -> None:
        self._assistant_turn = assistant_turn
        self._turn_ids = turn_ids
        self._emit_effect = emit_effect
        self._clock = clock
        self._recording: _Recording | None = None
        self._open_phrase: _Phrase | None = None  # The phrase that further speech would extend.
        self._closed_phrases: deque[_Phrase] = deque()  # Typed in order, one at a time.

    @property
    def is_recording(self) -> bool:
        return self._recording is not None

    @property
    def is_listening(self) -> bool:
        return self._recording is not None and self._recording.released_at is None

    @property
    def is_active(self) -> bool:
        return self.is_recording or bool(self._closed_phrases)

    @property
    def utterance(self) -> Utterance | None:
        return self._open_phrase.utterance if self._open_phrase else None

    def press_key(self, blocks_typing: bool, is_speaking: bool) -> None:
        if self._recording and self._recording.released_at is None:
            self._recording.blocks_typing = blocks_typing
            return
        self.finish_recording()
        self._recording = _Recording(self._clock(), blocks_typing)
        if is_speaking:
            self._on_speech_started(self._recording, self._clock())

    def release_key(self, is_tap: bool) -> None:
        if recording := self._recording:
            recording.blocks_typing = False
            if is_tap and not recording.is_hands_free:
                recording.is_hands_free = True
            else:
                recording.released_at = self._clock()

    def finish_recording(self) -> None:
        """Stop recording now. What has been spoken is still typed."""
        if self._recording and self._open_phrase:
            self._close_phrase(self._recording, self._open_phrase)
        self._recording = None

    def cancel_phrases(self) -> None:
        """Stop recording, and discard every phrase that is not being typed."""
        for phrase in (*self._closed_phrases, self._open_phrase):
            if phrase and not phrase.is_committed:
                self._cancel_transcription(phrase)
        self._closed_phrases = deque(phrase for phrase in self._closed_phrases if phrase.is_committed)
        self._recording = self._open_phrase = None

    def handle_event(self, event: inputs.TurnInput) -> None:
        match event:
            case messages.SpeechStarted(timestamp) if self._recording:
                self._on_speech_started(self._recording, timestamp)
            case messages.SpeechPaused(timestamp, speech_probability) if self._recording and self._open_phrase:
                self._recording.last_activity_time = timestamp
                self._open_phrase.utterance.mark_speech_end(timestamp, speech_probability)
            case inputs.AudioTranscribed(turn):
                for phrase in (*self._closed_phrases, self._open_phrase):
                    if phrase and phrase.turn == turn:
                        phrase.transcript = event
            case inputs.TurnExecuted(turn) if self._closed_phrases and self._closed_phrases[0].turn == turn:
                self._on_phrase_typed(event)

    def get_timers(self) -> Iterator[TimerEntry]:
        recording = self._recording
        if self._closed_phrases and not (recording and recording.blocks_typing):
            phrase = self._closed_phrases[0]
            if phrase.turn and phrase.transcript and not phrase.is_committed:
                yield self._clock(), partial(self._commit_phrase, phrase, phrase.transcript)
        if recording and self._open_phrase:
            yield from self._get_phrase_timers(recording, self._open_phrase)
        elif recording:
            yield self._get_end_time(recording), partial(self._end_recording, recording)

    def _get_phrase_timers(self, recording: _Recording, phrase: _Phrase) -> Iterator[TimerEntry]:
        utterance, released_at = phrase.utterance, recording.released_at
        close_phrase = partial(self._close_phrase, recording, phrase)
        if utterance.speech_start_time is not None:
            if released_at is not None:
                yield released_at + config.KEY_RELEASE_TAIL_SECONDS, close_phrase
            yield utterance.start_time + config.MAX_PHRASE_SECONDS, partial(self._split_phrase, recording, phrase)
            return
        if utterance.has_speech and phrase.turn is None:
            yield utterance.speculative_asr_time, partial(self._start_transcription, phrase)
        yield utterance.paused_at + utterance.phrase_pause_seconds if released_at is None else released_at, close_phrase

    @staticmethod
    def _get_end_time(recording: _Recording) -> float:
        if recording.released_at is not None:  # The VAD may still report an onset from before the release.
            return recording.released_at + config.KEY_RELEASE_TAIL_SECONDS
        if not recording.is_hands_free or recording.blocks_typing:
            return recording.last_activity_time + config.MAX_HELD_KEY_SILENCE_SECONDS
        timeout = config.HANDS_FREE_SILENCE_SECONDS if recording.has_phrase else config.LISTENING_WINDOW_SECONDS
        return recording.last_activity_time + timeout

    def _end_recording(self, recording: _Recording) -> None:
        self._recording = None
        if not (recording.has_phrase or recording.is_hands_free):
            self._emit_effect(UtteranceIgnored(RejectionReason.NO_SPEECH.value))

    def _on_speech_started(self, recording: _Recording, timestamp: float) -> None:
        if recording.released_at is not None and timestamp >= recording.released_at:
            return
        if not self._open_phrase:
            # The pre-roll must not repeat the end of the previous phrase.
            start_time = max(timestamp, recording.last_phrase_end_time + config.PRE_ROLL_SECONDS)
            self._open_phrase = _Phrase(Utterance(start_time, is_push_to_talk=True))
        self._cancel_transcription(self._open_phrase)
        self._open_phrase.utterance.mark_speech_start(timestamp)

    def _split_phrase(self, recording: _Recording, phrase: _Phrase) -> None:
        self._close_phrase(recording, phrase)
        self._on_speech_started(recording, self._clock())

    def _close_phrase(self, recording: _Recording, phrase: _Phrase) -> None:
        self._open_phrase, utterance = None, phrase.utterance
        if utterance.speech_start_time is not None:
            utterance.mark_speech_end(self._clock())
        if utterance.has_speech:
            recording.last_phrase_end_time = utterance.paused_at
            self._closed_phrases.append(phrase)
            if phrase.turn is None:
                self._start_transcription(phrase)

    def _start_transcription(self, phrase: _Phrase) -> None:
        phrase.turn, utterance = next(self._turn_ids), phrase.utterance
        segments = utterance.get_speech_segments(self._clock())
        self._emit_effect(TranscribeAudio(phrase.turn, segments, utterance.paused_at))

    def _cancel_transcription(self, phrase: _Phrase) -> None:
        if phrase.turn is not None:
            self._emit_effect(CancelTurn(phrase.turn))
        phrase.turn = phrase.transcript = None

    def _commit_phrase(self, phrase: _Phrase, transcript: inputs.AudioTranscribed) -> None:
        turn, text = transcript.turn, next(iter(transcript.hypotheses), "")
        if reason := transcript.error_message or phrase.utterance.get_rejection_reason(text, transcript.confidence):
            self._cancel_transcription(self._closed_phrases.popleft())
            self._emit_effect(UtteranceIgnored(str(reason), text))
            return
        phrase.is_committed = True
        self._emit_effect(InterimTranscript(text))
        self._emit_effect(PlanTurn(turn, inputs.TurnRequest(transcript.hypotheses, inputs.DictateRequest())))
        self._emit_effect(CommitTurn(turn))
        self._emit_effect(TurnStarted(turn, text, None))

    def _on_phrase_typed(self, event: inputs.TurnExecuted) -> None:
        """Finish the turn without speech, which would be recorded. A failure is announced after the dictation."""
        self._closed_phrases.popleft()
        outcome, announcements = event.outcome, self._assistant_turn.announcements
        self._emit_effect(CancelTurn(event.turn))
        self._emit_effect(TurnFinished(event.turn, outcome, False))
        if outcome.reply and not any(action.ok for action in outcome.actions) and outcome.reply not in announcements:
            announcements.append(outcome.reply)
