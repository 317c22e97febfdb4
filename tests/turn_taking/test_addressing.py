"""Whom the state machine answers: addressee detection, speaker verification and the wake phrase."""

from dataclasses import replace

import pytest

from assistant.audio import messages
from assistant.events import AssistantState, InterimTranscript, StateChanged, TurnFinished, UtteranceIgnored
from assistant.turn_taking import effects, inputs
from assistant.turn_taking.inputs import Addressing
from assistant.turn_taking.rejection import RejectionReason
from tests.turn_taking.simulator import TurnSimulator

LONG_REPLY = "The sea is salty because rivers carry minerals into it. " * 4


class AddressingSimulator(TurnSimulator):
    """A checked request is addressed only if it contains "timer"."""

    is_enrolled_voice, verification_seconds = True, 0.03

    def send_input(self, event):
        if isinstance(event, inputs.TurnPlanned):
            request = self.requests[event.turn]
            event = replace(
                event, is_addressed=request.addressing is Addressing.EXPLICIT or "timer" in request.transcript
            )
        super().send_input(event)

    def handle_effect(self, effect):
        if isinstance(effect, effects.VerifySpeaker):
            result = inputs.SpeakerVerified(effect.end_time, self.is_enrolled_voice)
            self.schedule_inputs(self.verification_seconds, result)
        super().handle_effect(effect)

    @property
    def rejection_reasons(self):
        return [event.reason for event in self.get_effects(UtteranceIgnored)]


def create_enrolled_simulator(is_enrolled_voice, **settings):
    simulator = AddressingSimulator(**settings)
    simulator.is_enrolled_voice = is_enrolled_voice
    simulator.send_input(inputs.VoiceEnrollmentChanged(True))
    return simulator


def test_unaddressed_speech_is_reported_and_gets_no_reply():
    simulator = AddressingSimulator()
    simulator.send_speech("We moved here last year.", silence_seconds=4)
    assert simulator.rejection_reasons == [RejectionReason.NOT_ADDRESSED]
    assert simulator.committed_transcripts == simulator.get_effects(effects.PrefetchResponse) == []


def test_only_speech_soon_after_a_response_is_a_follow_up():
    simulator = AddressingSimulator()
    for silence_seconds in (5, 12, 3):
        simulator.send_speech("Set a timer.", silence_seconds=silence_seconds)
    addressings = [request.addressing for request in simulator.requests.values()]
    assert addressings == [Addressing.UNPROMPTED, Addressing.FOLLOW_UP, Addressing.UNPROMPTED]


@pytest.mark.parametrize("is_held", [True, False])
def test_speech_after_the_key_is_always_addressed(is_held):
    simulator = AddressingSimulator()
    simulator.send_input(inputs.KeyPressed())
    simulator.schedule_inputs(1.5 if is_held else 0.1, inputs.KeyReleased())
    simulator.advance_clock(0.2 if is_held else 2)
    simulator.send_speech("We moved here last year.", silence_seconds=3)
    assert simulator.committed_transcripts == ["We moved here last year."]


def test_wake_phrase_opens_a_turn_and_other_speech_leaves_no_trace():
    simulator = AddressingSimulator(mode="wake-word", wake_word="Hey Harken")
    simulator.send_speech("Set a timer.", silence_seconds=3)
    assert simulator.get_effects(InterimTranscript | UtteranceIgnored | StateChanged | effects.PlanTurn) == []
    simulator.send_speech("Hey, Harkin, I moved house.", silence_seconds=4)
    simulator.send_speech("Dinner is ready.", silence_seconds=10)
    assert simulator.committed_transcripts == ["I moved house."]
    assert simulator.rejection_reasons == [RejectionReason.NOT_ADDRESSED]


def test_wake_phrase_alone_opens_a_listening_window():
    simulator = AddressingSimulator(mode="wake-word", wake_word="Hey Harken")
    simulator.send_speech("Hey Harken.", silence_seconds=2)
    assert simulator.machine.state is AssistantState.LISTENING
    simulator.send_speech("I moved house.", silence_seconds=3)
    assert simulator.committed_transcripts == ["I moved house."]


def test_verification_does_not_delay_the_commit():
    commit_times = []
    for simulator in (AddressingSimulator(), create_enrolled_simulator(True)):
        simulator.send_speech("Set a timer.", silence_seconds=3)
        commit_times.append(simulator.get_effect_time(effects.CommitTurn))
    assert commit_times[0] == commit_times[1]


@pytest.mark.parametrize("verification_seconds", [0.03, 2.5])
@pytest.mark.parametrize("is_enrolled_voice", [True, False])
def test_only_the_enrolled_voice_commands(is_enrolled_voice, verification_seconds):
    simulator = create_enrolled_simulator(is_enrolled_voice)
    simulator.verification_seconds = verification_seconds
    simulator.send_speech("Set a timer.", silence_seconds=5)
    assert simulator.committed_transcripts == ["Set a timer."] * is_enrolled_voice
    assert simulator.rejection_reasons == [RejectionReason.OTHER_SPEAKER] * (not is_enrolled_voice)


@pytest.mark.parametrize("is_enrolled_voice", [True, False])
def test_only_the_enrolled_voice_interrupts(is_enrolled_voice):
    simulator = create_enrolled_simulator(is_enrolled_voice)
    simulator.play_response(LONG_REPLY)
    simulator.send_speech("No, cancel the timer.", speech_seconds=2, silence_seconds=1)
    assert simulator.playback_controls[:2] == ["duck", "pause" if is_enrolled_voice else "restore"]
    assert any(event.interrupted for event in simulator.get_effects(TurnFinished)) == is_enrolled_voice


@pytest.mark.parametrize("is_enrolled_voice", [True, False])
def test_wake_word_stops_a_response_only_in_the_enrolled_voice(is_enrolled_voice):
    simulator = create_enrolled_simulator(is_enrolled_voice, mode="wake-word")
    simulator.play_response(LONG_REPLY)
    simulator.schedule_inputs(0.6, messages.WakeWordDetected(simulator.now + 0.6))
    simulator.send_speech("Hey Jarvis.", speech_seconds=0.7, silence_seconds=2)
    assert simulator.machine.state is (AssistantState.LISTENING if is_enrolled_voice else AssistantState.SPEAKING)


def test_held_key_works_for_any_voice():
    simulator = create_enrolled_simulator(False)
    simulator.send_input(inputs.KeyPressed())
    simulator.send_speech("Set a timer.")
    simulator.send_input(inputs.KeyReleased())
    simulator.advance_clock(2)
    assert simulator.committed_transcripts == ["Set a timer."]
