"""Schedules speaker verification, and lets only the enrolled voice pause a response."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from assistant.audio.messages import PlaybackControl
from assistant.turn_taking import config
from assistant.turn_taking.assistant_turn import AssistantTurnController, TimerEntry
from assistant.turn_taking.effects import Effect, VerifySpeaker
from assistant.turn_taking.inputs import SpeakerVerified
from assistant.turn_taking.user_turn import Utterance


@dataclass
class SpeakerGate:
    assistant_turn: AssistantTurnController
    emit_effect: Callable[[Effect], None]
    clock: Callable[[], float]
    is_voice_enrolled: bool = False

    def needs_check(self, utterance: Utterance) -> bool:
        return self.is_voice_enrolled and not utterance.is_push_to_talk

    def may_pause_response(self, utterance: Utterance) -> bool:
        response = self.assistant_turn.response
        may_interrupt = not self.needs_check(utterance) or utterance.speaker_check.is_enrolled_voice
        return bool(response and response.playback is PlaybackControl.DUCK and may_interrupt)

    def get_timers(self, utterance: Utterance) -> Iterator[TimerEntry]:
        """Verify the speaker at each pause, ahead of ASR, and periodically while speech overlaps a response."""
        if not self.needs_check(utterance):
            return
        check = utterance.speaker_check
        if utterance.speech_start_time is None:
            if utterance.has_speech and check.requested_end_time != utterance.paused_at:
                yield utterance.paused_at, partial(self._start_check, utterance)
        elif self.assistant_turn.response and not (check.is_enrolled_voice or check.is_pending):
            due_time = max(utterance.start_time, check.requested_end_time) + config.SPEAKER_CHECK_INTERVAL_SECONDS
            yield due_time, partial(self._start_check, utterance)

    def apply_result(self, utterance: Utterance, event: SpeakerVerified) -> bool:
        """Duck or restore the response according to `event`. Return False if `event` has been superseded."""
        if not utterance.speaker_check.apply_result(event.end_time, event.is_enrolled_voice):
            return False
        response = self.assistant_turn.response
        if not event.is_enrolled_voice:
            self.assistant_turn.set_playback(PlaybackControl.RESTORE)
        elif response and response.playback is PlaybackControl.RESTORE:
            self.assistant_turn.set_playback(PlaybackControl.DUCK)
        return True

    def _start_check(self, utterance: Utterance) -> None:
        end_time = utterance.paused_at if utterance.speech_start_time is None else self.clock()
        utterance.speaker_check.requested_end_time = end_time
        *segments, (last_start_time, _) = utterance.get_speech_segments(self.clock())
        self.emit_effect(VerifySpeaker((*segments, (last_start_time, end_time)), end_time))
