"""Decides whether speech is accepted without the key or the wake word, and what is known about its addressee."""

from collections.abc import Callable, Iterator

from assistant.settings.schema import ListeningSettings
from assistant.turn_taking import config
from assistant.turn_taking.assistant_turn import AssistantTurnController, TimerEntry
from assistant.turn_taking.inputs import Addressing
from assistant.turn_taking.playback_progress import AssistantResponse


class ListeningPolicy:
    def __init__(
        self, settings: ListeningSettings, assistant_turn: AssistantTurnController, clock: Callable[[], float]
    ) -> None:
        self.settings = settings
        self.is_muted = False
        self.is_capturing = False  # A skill receives every utterance.
        self._assistant_turn = assistant_turn
        self._clock = clock
        self._window_deadline: float | None = None
        self._is_explicit_window = False  # The user opened the listening window, with the key or the wake word.

    @property
    def is_listening(self) -> bool:
        return self.settings.mode == "open-microphone" or self.is_capturing or self._window_deadline is not None

    @property
    def accepts_barge_in(self) -> bool:
        """Whether speech may interrupt the current response without the key or the wake word."""
        response = self._assistant_turn.response
        return bool(response and response.accepts_barge_in)

    @property
    def accepts_speech(self) -> bool:
        return self.is_listening or self.accepts_barge_in or bool(self._assistant_turn.active_alerts)

    def get_timers(self) -> Iterator[TimerEntry]:
        """Yield the timer that closes the listening window, which applies only while the user is silent."""
        if self._window_deadline is not None:
            yield self._window_deadline, self.close_window

    def get_addressing(self, start_time: float) -> Addressing:
        if self.settings.mode == "push-to-talk" or not self.settings.addressee_detection or self._is_explicit_window:
            return Addressing.EXPLICIT
        assistant_turn = self._assistant_turn
        seconds_since_response = 0 if assistant_turn.response else start_time - assistant_turn.last_response_end_time
        is_follow_up = seconds_since_response <= config.CONVERSATION_WINDOW_SECONDS
        return Addressing.FOLLOW_UP if is_follow_up else Addressing.UNPROMPTED

    def open_explicit_window(self) -> None:
        self._open_window(config.LISTENING_WINDOW_SECONDS, is_explicit=True)

    def open_follow_up_window(self, finished_response: AssistantResponse) -> None:
        """Listen after a spoken question, and in wake word mode after any reply."""
        if finished_response.is_typed or self.is_muted:
            return
        if finished_response.expects_answer and finished_response.played_seconds:
            self._open_window(config.LISTENING_WINDOW_SECONDS, is_explicit=False)
        elif self.settings.mode == "wake-word" and not finished_response.is_announcement:
            self._open_window(config.FOLLOW_UP_WINDOW_SECONDS, is_explicit=False)

    def close_window(self) -> None:
        self._window_deadline, self._is_explicit_window = None, False

    def _open_window(self, seconds: float, is_explicit: bool) -> None:
        self._window_deadline, self._is_explicit_window = self._clock() + seconds, is_explicit
