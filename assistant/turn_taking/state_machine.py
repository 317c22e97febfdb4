"""The turn-taking state machine. It reads no clock and starts no thread: it maps an event and a time to effects.

It routes each event to the controllers of the user's turn, the assistant's turn and dictation, and runs their timers.
"""

import itertools
import math
from collections.abc import Iterator

from assistant.audio import messages
from assistant.audio.messages import PlaybackControl
from assistant.events import AssistantState, StateChanged, UtteranceIgnored
from assistant.settings.schema import ListeningSettings
from assistant.turn_taking import config, inputs
from assistant.turn_taking.assistant_turn import AssistantTurnController, TimerEntry
from assistant.turn_taking.dictation import DictationController
from assistant.turn_taking.effects import Effect
from assistant.turn_taking.listening import ListeningPolicy
from assistant.turn_taking.playback_progress import ResponseProgress
from assistant.turn_taking.rejection import RejectionReason
from assistant.turn_taking.user_turn_controller import UserTurnController
from assistant.turn_taking.utterance_progress import UtteranceProgress


class TurnStateMachine:
    def __init__(self, settings: ListeningSettings) -> None:
        self._now = 0.0
        self._effects: list[Effect] = []
        turn_ids, emit_effect, clock = itertools.count(1), self._effects.append, lambda: self._now
        self._assistant_turn = AssistantTurnController(turn_ids, emit_effect, clock)
        self._listening = ListeningPolicy(settings, self._assistant_turn, clock)
        self._user_turn = UserTurnController(self._listening, self._assistant_turn, turn_ids, emit_effect, clock)
        self._dictation = DictationController(self._assistant_turn, turn_ids, emit_effect, clock)
        self._pressed_at: float | None = None
        self.state = AssistantState.IDLE

    @property
    def deadline(self) -> float | None:
        """The time at which the next `Tick` is due, or None if no timer is pending."""
        return min((deadline for deadline, _ in self._get_timers()), default=None)

    @property
    def needs_capture(self) -> bool:
        """Whether speech can affect the state, so that microphone frames must be processed."""
        listening = self._listening
        is_active = self._user_turn.utterance or self._dictation.is_active or listening.accepts_speech
        return not listening.is_muted and bool(is_active or listening.settings.mode == "wake-word")

    @property
    def utterance_progress(self) -> UtteranceProgress | None:
        """The utterance to transcribe while it lasts. None if it may be echo, or speech that Harken was not sent."""
        utterance, response = self._dictation.utterance or self._user_turn.utterance, self._assistant_turn.response
        if not utterance or utterance.needs_wake_phrase or utterance.is_during_alert:
            return None
        if response and response.playback is not PlaybackControl.PAUSE:
            return None
        *earlier_segments, (last_start_time, _) = utterance.get_speech_segments(self._now)
        return UtteranceProgress(
            utterance.start_time,
            (*earlier_segments, (last_start_time, math.inf)),
            is_speaking=utterance.speech_start_time is not None,
            wake_word=self._listening.settings.wake_word if utterance.has_wake_word else "",
            may_be_chat=not (response or self._dictation.is_recording or utterance.includes_previous_audio),
        )

    def process_event(self, event: inputs.TurnInput, now: float) -> list[Effect]:
        self._now = now
        self._dispatch_event(event)
        while expired_timers := [timer for timer in self._get_timers() if timer[0] <= now]:
            min(expired_timers, key=lambda timer: timer[0])[1]()
        if (state := self._compute_state()) is not self.state:
            self.state = state
            self._effects.append(StateChanged(state))
        if not self.needs_capture:
            self._user_turn.speech_start_time = None  # No `SpeechPaused` arrives while capture is disabled.
        effects = self._effects.copy()
        self._effects.clear()
        return effects

    def _dispatch_event(self, event: inputs.TurnInput) -> None:
        if isinstance(event, messages.SpeechStarted | messages.SpeechPaused):
            self._user_turn.speech_start_time = event.timestamp if isinstance(event, messages.SpeechStarted) else None
        self._dictation.handle_event(event)
        match event:
            case inputs.KeyPressed() if self._pressed_at is None:
                self._on_key_pressed(event)
            case inputs.KeyReleased(was_tapped) if self._pressed_at is not None:
                is_tap = was_tapped or self._now - self._pressed_at < config.MAX_TAP_SECONDS
                self._pressed_at = None
                self._dictation.release_key(is_tap)
                self._user_turn.release_key(is_tap)
            case inputs.RequestSubmitted(request):
                self._dictation.finish_recording()
                self._user_turn.submit_request(request)
            case (
                inputs.TurnExecuted()
                | inputs.ChunkSynthesized()
                | inputs.SynthesisFinished()
                | messages.PlaybackProgressed()
            ):
                self._on_response_progress(event)
            case inputs.AnnouncementRequested(text):
                self._assistant_turn.announcements.append(text)
            case inputs.AlertsChanged(texts):
                self._assistant_turn.set_active_alerts(texts)
            case inputs.StopRequested():
                self._dictation.cancel_phrases()
                self._stop_conversation()
            case inputs.MuteChanged(muted):
                self._listening.is_muted = muted
                self._reset_input_state()
            case messages.AudioDeviceLost():
                self._reset_input_state()
                self._assistant_turn.interrupt_response()
            case inputs.SettingsUpdated(settings):
                self._listening.settings = settings
            case messages.SpeechStarted() | messages.WakeWordDetected() if self._dictation.is_recording:
                pass  # Dictated speech starts no other turn.
            case _:
                self._user_turn.handle_event(event)

    def _get_timers(self) -> Iterator[TimerEntry]:
        """Yield the pending timers, which are derived from the current state."""
        yield from self._dictation.get_timers()
        yield from self._user_turn.get_timers()
        if not (self._user_turn.utterance or self._dictation.is_active):
            yield from self._listening.get_timers()
            yield from self._assistant_turn.get_timers()

    def _compute_state(self) -> AssistantState:
        utterance, response = self._user_turn.utterance, self._assistant_turn.response
        if response and response.playback is not PlaybackControl.PAUSE:
            return AssistantState.SPEAKING if response.played_seconds else AssistantState.THINKING
        if self._listening.is_muted:
            return AssistantState.MUTED
        if self._dictation.is_active and not utterance:
            return AssistantState.LISTENING if self._dictation.is_listening else AssistantState.THINKING
        if utterance and utterance.released_at is not None:
            return AssistantState.THINKING
        is_user_turn = utterance and not utterance.needs_wake_phrase
        return AssistantState.LISTENING if is_user_turn or self._listening.is_listening else AssistantState.IDLE

    def _on_key_pressed(self, event: inputs.KeyPressed) -> None:
        if self._listening.is_muted:
            self._stop_conversation()
            self._effects.append(UtteranceIgnored(RejectionReason.MUTED.value))
            return
        self._pressed_at = self._now
        if event.is_dictation:
            self._stop_conversation()
            self._dictation.press_key(event.blocks_typing, is_speaking=self._user_turn.speech_start_time is not None)
        else:
            self._dictation.finish_recording()
            self._user_turn.start_push_to_talk()

    def _on_response_progress(self, event: ResponseProgress) -> None:
        if isinstance(event, inputs.TurnExecuted):
            self._listening.is_capturing = event.is_capturing
        if (utterance := self._user_turn.utterance) and utterance.speculative_turn:
            utterance.speculative_turn.response.apply_progress(event)
        if finished_response := self._assistant_turn.handle_progress(event):
            self._listening.open_follow_up_window(finished_response)

    def _reset_input_state(self) -> None:
        self._dictation.finish_recording()
        self._user_turn.stop_listening()
        self._user_turn.speech_start_time = self._pressed_at = None

    def _stop_conversation(self) -> None:
        self._user_turn.stop_listening()
        self._assistant_turn.stop_output()
