"""The result of an interrupted turn, and microphone capture after a typed turn."""

import pytest

from assistant.audio import messages
from assistant.events import AssistantState, Route, StateChanged, TurnFinished, TurnResult
from assistant.turn_taking import inputs
from tests.turn_taking.simulator import TurnSimulator

LONG_RESPONSE = "Lisbon lies on the Tagus. It is built on seven steep hills. Go and see."
TYPED_REQUEST = inputs.RequestSubmitted(inputs.TurnRequest(("Shut down.",)))


@pytest.mark.parametrize(
    "interruption", [inputs.StopRequested(), TYPED_REQUEST, inputs.KeyPressed(), messages.AudioDeviceLost()]
)
def test_interrupted_reply_is_complete_and_has_an_unspoken_suffix(interruption):
    simulator = TurnSimulator()
    simulator.play_response(LONG_RESPONSE, duration_seconds=1.6)
    simulator.send_input(interruption)
    [finished] = simulator.get_effects(TurnFinished)
    assert (finished.outcome.reply, finished.unspoken) == (
        LONG_RESPONSE,
        "It is built on seven steep hills. Go and see.",
    )


def test_completed_reply_has_no_unspoken_suffix():
    simulator = TurnSimulator()
    simulator.send_input(TYPED_REQUEST)
    simulator.advance_clock(2)
    assert [(turn.outcome.reply, turn.unspoken) for turn in simulator.get_effects(TurnFinished)] == [("Done.", "")]


def test_command_reply_is_kept_when_interrupted_before_synthesis():
    simulator = TurnSimulator()
    simulator.send_input(TYPED_REQUEST)
    simulator.send_input(inputs.StopRequested())
    simulator.send_input(inputs.TurnExecuted(1, TurnResult("Shut down.", Route.COMMAND, "That failed.")))
    [finished] = simulator.get_effects(TurnFinished)
    assert (finished.outcome.reply, finished.unspoken) == ("That failed.", "That failed.")


@pytest.mark.parametrize("mode", ["push-to-talk", "wake-word"])
@pytest.mark.parametrize(("route", "reply"), [(Route.ASK, "Sure?"), (Route.CHAT, "And you?"), (Route.COMMAND, "Done.")])
def test_typed_turn_does_not_start_listening(mode, route, reply):
    simulator = TurnSimulator(mode=mode)
    simulator.route, simulator.response_text = route, reply
    simulator.send_input(TYPED_REQUEST)
    simulator.advance_clock(1)
    simulator.send_speech("Yes.", silence_seconds=3)
    assert simulator.committed_transcripts == ["Shut down."]
    assert StateChanged(AssistantState.LISTENING) not in simulator.get_effects(StateChanged)


@pytest.mark.parametrize(
    ("mode", "expected"), [("push-to-talk", []), ("wake-word", []), ("open-microphone", ["Yeah."])]
)
def test_speech_over_a_typed_confirmation_answers_it_only_with_an_open_microphone(mode, expected):
    simulator = TurnSimulator(mode=mode)
    simulator.play_response("Shall I shut the computer down now?", duration_seconds=1.5, route=Route.ASK)
    assert simulator.machine.needs_capture == (mode != "push-to-talk")
    simulator.send_input(messages.SoundOnsetDetected(simulator.now))
    simulator.send_speech("Yeah.", speech_seconds=0.3, silence_seconds=1)
    assert simulator.committed_transcripts == expected
