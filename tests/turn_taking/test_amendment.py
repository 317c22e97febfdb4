"""After a cut-in, the next request holds both halves of the user's turn."""

import pytest

from assistant.events import Route, TurnStarted
from tests.turn_taking.simulator import TurnSimulator

LONG_RESPONSE = "Lisbon lies on the Tagus. It is built on seven steep hills. Yellow trams climb them all day long."


def simulate_cut_in(first_half, route, end_probability=0.999, response_text=LONG_RESPONSE):
    """Return a simulator that committed `first_half` one second ago."""
    simulator = TurnSimulator()
    simulator.response_text, simulator.route, simulator.end_probability = response_text, route, end_probability
    simulator.send_speech(first_half)
    while not simulator.committed_transcripts:
        simulator.advance_clock(0.1)
    simulator.advance_clock(1)
    simulator.end_probability = 0.999
    return simulator


@pytest.mark.parametrize(
    ("first_half", "first_route", "end_probability", "second_half", "second_route", "expected"),
    [
        ("Who discovered?", Route.CHAT, 0.999, "Radium?", Route.CHAT, "Who discovered Radium?"),
        ("My name is Sam.", Route.CHAT, 0.999, "I lost my keys.", Route.CHAT, "My name is Sam I lost my keys."),
        ("In an hour.", Route.CHAT, 0.02, "Lock the screen.", Route.COMMAND, "In an hour Lock the screen."),
        ("Remind me to call.", Route.COMMAND, 0.5, "The bank.", Route.CHAT, "Remind me to call The bank."),
    ],
)
def test_second_half_replaces_the_turn_with_both_halves(
    first_half, first_route, end_probability, second_half, second_route, expected
):
    simulator = simulate_cut_in(first_half, first_route, end_probability)
    simulator.route = second_route
    simulator.send_speech(second_half, silence_seconds=1)
    first, second = simulator.get_effects(TurnStarted)
    assert (second.transcript, second.replaced_turn) == (expected, first.turn)


@pytest.mark.parametrize(
    ("first_route", "transcript", "route"),
    [
        (Route.CHAT, "Set a timer for ten minutes.", Route.COMMAND),
        (Route.CHAT, "When was it built?", Route.CHAT),
        (Route.CHAT, "Thank you.", Route.CHAT),
        (Route.COMMAND, "I had a long day.", Route.CHAT),
    ],
)
def test_independent_turn_does_not_amend_a_certain_turn(first_route, transcript, route):
    simulator = simulate_cut_in("What is next?", first_route)
    simulator.route = route
    simulator.send_speech(transcript, silence_seconds=1)
    assert simulator.committed_transcripts == ["What is next?", transcript]


def test_continuation_amends_a_command_whose_response_has_finished():
    simulator = simulate_cut_in("Set an alarm for seven.", Route.COMMAND, response_text="Done.")
    simulator.route = Route.CHAT
    simulator.send_speech("On Saturday.", silence_seconds=1)
    assert simulator.committed_transcripts[-1] == "Set an alarm for seven on Saturday."


def test_one_word_with_low_asr_confidence_completes_an_uncertain_turn():
    simulator = simulate_cut_in("Who discovered?", Route.CHAT, end_probability=0.5)
    simulator.asr_confidence = 0.4
    simulator.send_speech("Radium.", speech_seconds=0.5, silence_seconds=1)
    assert simulator.committed_transcripts[-1] == "Who discovered Radium."


def test_second_cut_in_keeps_the_first_part():
    simulator = simulate_cut_in("Set a timer for an hour.", Route.COMMAND)
    simulator.send_speech("And five minutes", silence_seconds=0.18)
    simulator.send_speech("for the roast.", silence_seconds=1)
    assert simulator.committed_transcripts[-1] == "Set a timer for an hour and five minutes for the roast."
