"""The thread that feeds the turn-taking state machine and dispatches its effects."""

import queue
import time
from collections.abc import Callable

from assistant.audio.client import AudioClient
from assistant.audio.messages import PlayAudio, PlaybackControl
from assistant.errors import format_user_error
from assistant.events import EventCallback, Notice, TurnFinished
from assistant.llm.suspension import Suspension
from assistant.pipeline.turn_runner import TurnRunner
from assistant.runtime.threads import start_daemon_thread
from assistant.turn_taking import effects, inputs
from assistant.turn_taking.state_machine import TurnStateMachine

InputQueue = queue.SimpleQueue[inputs.TurnInput | None]  # None stops the loop.


class TurnLoop:
    def __init__(
        self,
        machine: TurnStateMachine,
        input_queue: InputQueue,
        turn_runner: TurnRunner,
        audio_client: AudioClient,
        silence_alerts: Callable[[], None],
        verify_speaker: Callable[[effects.VerifySpeaker], None],
        emit: EventCallback,
    ) -> None:
        self.machine = machine
        self.is_metering = False  # Capture audio for the level meter, even while speech would be ignored.
        self._input_queue = input_queue
        self._turn_runner = turn_runner
        self._audio_client = audio_client
        self._silence_alerts = silence_alerts
        self._verify_speaker = verify_speaker
        self._emit = emit
        self._llm_suspension = Suspension()
        input_queue.put(inputs.Tick())  # An open microphone needs capture before any other input arrives.
        start_daemon_thread(self._run)

    def _run(self) -> None:
        while event := self._get_next_input():
            for effect in self.machine.process_event(event, time.monotonic()):
                try:
                    self._execute_effect(effect)
                except Exception as error:  # The loop must survive the failure of any component.
                    self._emit(Notice(format_user_error(error), "error"))
            self._turn_runner.streamer.follow_utterance(self.machine.utterance_progress)
            self._audio_client.set_capture_enabled(self.machine.needs_capture or self.is_metering)

    def _get_next_input(self) -> inputs.TurnInput | None:
        deadline = self.machine.deadline
        try:
            return self._input_queue.get(timeout=None if deadline is None else max(deadline - time.monotonic(), 0))
        except queue.Empty:
            return inputs.Tick()

    def _execute_effect(self, effect: effects.Effect) -> None:
        match effect:
            case effects.TranscribeAudio():
                self._turn_runner.start_transcription(effect)
            case effects.VerifySpeaker():
                self._verify_speaker(effect)
            case effects.PlanTurn(turn, request):
                self._turn_runner.plan_turn(turn, request)
            case effects.PrefetchResponse(turn):
                self._turn_runner.prefetch_response(turn)
            case effects.CommitTurn(turn, is_typed):
                self._turn_runner.commit_turn(turn, is_typed)
            case effects.CancelTurn(turn):
                self._turn_runner.cancel_turn(turn)
            case TurnFinished():
                self._turn_runner.finish_turn(effect)
            case effects.SynthesizeAnnouncement():
                self._turn_runner.start_announcement(effect)
            case PlayAudio():
                self._audio_client.play_chunk(effect)
            case PlaybackControl():
                self._audio_client.control_playback(effect)
                self._update_llm_suspension(effect)
            case effects.StopRinging():
                self._silence_alerts()
            case _:
                self._emit(effect)

    def _update_llm_suspension(self, playback: PlaybackControl) -> None:
        """Suspend the LLM while playback is paused, because ASR then has an interruption to transcribe."""
        if playback is not PlaybackControl.DUCK:
            previous_suspension = self._llm_suspension
            self._llm_suspension = (
                self._turn_runner.suspend_llm() if playback is PlaybackControl.PAUSE else Suspension()
            )
            previous_suspension.release()
