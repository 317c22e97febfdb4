"""The assistant's side of turn-taking: the current response, and the queued announcements and alerts."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from assistant.audio.messages import PlayAudio, PlaybackControl
from assistant.events import AnnouncementIssued, ResponseUpdated, TurnFinished
from assistant.turn_taking import config, inputs
from assistant.turn_taking.effects import CancelTurn, Effect, StopRinging, SynthesizeAnnouncement
from assistant.turn_taking.playback_progress import AssistantResponse, ResponseProgress

type TimerEntry = tuple[float, Callable[[], None]]  # (deadline, callback)


class AssistantTurnController:
    def __init__(
        self, turn_ids: Iterator[int], emit_effect: Callable[[Effect], None], clock: Callable[[], float]
    ) -> None:
        self.response: AssistantResponse | None = None
        self.resume_text = ""  # The remainder of the last interrupted response.
        self.last_response_end_time = -math.inf
        self.active_alerts: tuple[str, ...] = ()
        self.announcements: deque[str] = deque()
        self._turn_ids = turn_ids
        self._emit_effect = emit_effect
        self._clock = clock
        self._next_alert_time = 0.0
        # Responses interrupted before `TurnExecuted`, whose `TurnFinished` is still to be emitted.
        self._unreported_responses: dict[int, AssistantResponse] = {}

    def get_timers(self) -> Iterator[TimerEntry]:
        """Yield the timer of the next announcement or alert, which applies only while the user is silent."""
        if not self.response and self.announcements:
            yield self._clock(), lambda: self._start_announcement(self.announcements.popleft())
        elif not self.response and self.active_alerts:
            yield self._next_alert_time, partial(self._start_announcement, " ".join(self.active_alerts), chime=True)

    def start_response(self, response: AssistantResponse) -> None:
        self.response, self.resume_text = response, ""

    def handle_progress(self, event: ResponseProgress) -> AssistantResponse | None:
        """Apply `event`, and return the response if `event` completes its playback."""
        if isinstance(event, inputs.TurnExecuted) and (
            interrupted_response := self._unreported_responses.pop(event.turn, None)
        ):
            interrupted_response.apply_progress(event)
            self._emit_turn_finished(interrupted_response, interrupted=True)
        response = self.response
        if not response or not response.apply_progress(event) or not response.is_playable:
            return None
        for chunk in response.release_chunks():
            self._emit_effect(PlayAudio(response.turn, chunk.clip))
        if isinstance(event, inputs.TurnExecuted | inputs.ChunkSynthesized) and (
            outcome := response.build_partial_result(response.text)
        ):
            self._emit_effect(ResponseUpdated(response.turn, outcome))
        if not response.is_finished:
            return None
        self._close_response(response, interrupted=False)
        return response

    def set_playback(self, playback: PlaybackControl) -> None:
        if self.response and self.response.playback is not playback:
            self.response.playback = playback
            self._emit_effect(playback)

    def interrupt_response(self) -> None:
        if response := self.response:
            self.resume_text = "" if response.is_announcement else response.get_resume_text()
            self._close_response(response, interrupted=True)

    def stop_output(self) -> None:
        self.interrupt_response()
        if self.active_alerts:
            self.active_alerts = ()
            self._emit_effect(StopRinging())

    def set_active_alerts(self, texts: tuple[str, ...]) -> None:
        if set(texts) - set(self.active_alerts):
            self._next_alert_time = self._clock()
        self.active_alerts = texts
        if not texts and self.response and self.response.is_announcement:
            self.interrupt_response()

    def _start_announcement(self, text: str, chime: bool = False) -> None:
        self.response = AssistantResponse(next(self._turn_ids), is_announcement=True)
        self._emit_effect(SynthesizeAnnouncement(self.response.turn, text, chime))
        if not chime:
            self._emit_effect(AnnouncementIssued(text))

    def _close_response(self, response: AssistantResponse, interrupted: bool) -> None:
        self.response, self.last_response_end_time = None, self._clock()
        self._next_alert_time = self._clock() + config.ALERT_INTERVAL_SECONDS
        self._emit_effect(PlaybackControl.CLEAR)
        self._emit_effect(CancelTurn(response.turn))
        if response.is_playable:
            self._emit_turn_finished(response, interrupted)
        else:
            self._unreported_responses[response.turn] = response

    def _emit_turn_finished(self, response: AssistantResponse, interrupted: bool) -> None:
        text = response.full_text if interrupted else response.text
        if outcome := response.build_partial_result(text):
            unspoken = (
                text.removeprefix(response.get_played_text(response.played_seconds)).strip() if interrupted else ""
            )
            self._emit_effect(TurnFinished(response.turn, outcome, interrupted, unspoken=unspoken))
