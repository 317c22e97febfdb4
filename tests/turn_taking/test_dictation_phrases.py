"""Dictation with the dictation key: each phrase is a turn."""

import pytest

from assistant.audio import messages
from assistant.events import Action, AssistantState, Route, TurnResult, UtteranceIgnored
from assistant.turn_taking import config, effects, inputs
from tests.turn_taking.simulator import TurnSimulator


@pytest.fixture
def simulator():
    simulator = TurnSimulator(mode="push-to-talk")
    simulator.send_input(inputs.KeyPressed(is_dictation=True))
    return simulator


def release_key(simulator, seconds=0.5):
    simulator.send_input(inputs.KeyReleased())
    simulator.advance_clock(seconds)


def get_audio_ranges(simulator):
    return [
        (effect.segments[0][0], effect.segments[-1][1]) for effect in simulator.get_effects(effects.TranscribeAudio)
    ]


def test_phrases_are_committed_while_key_is_held(simulator):
    simulator.send_speech("Dear Sam,", silence_seconds=0.7)
    simulator.send_speech("shut down", silence_seconds=0.3)
    simulator.send_speech("the server.", silence_seconds=0.7)
    assert simulator.committed_transcripts == ["Dear Sam,", "shut down the server."]
    assert {request.direct_action for request in simulator.requests.values()} == {inputs.DictateRequest()}
    assert simulator.machine.state is AssistantState.LISTENING
    assert simulator.get_effects(messages.PlayAudio) == []


def test_only_last_phrase_is_transcribed_after_release(simulator):
    for index in range(100):  # Longer than `MAX_UTTERANCE_SECONDS`.
        simulator.send_speech(f"Phrase {index}.", speech_seconds=3, silence_seconds=0.6)
    simulator.effect_log.clear()
    simulator.send_speech("Goodbye.")
    release_key(simulator)
    [(start_time, end_time)] = get_audio_ranges(simulator)
    assert end_time - start_time == pytest.approx(1 + config.PRE_ROLL_SECONDS)
    assert simulator.committed_transcripts == ["Goodbye."]
    assert (simulator.machine.state, simulator.machine.deadline) == (AssistantState.IDLE, None)


def test_long_phrase_ends_at_short_pause(simulator):
    simulator.send_speech("One.", speech_seconds=10, silence_seconds=0.2)
    simulator.send_speech("Two.")
    assert simulator.committed_transcripts == ["One."]


def test_speech_without_pause_is_split_without_gap_or_overlap(simulator):
    simulator.send_speech("One.", speech_seconds=40)
    release_key(simulator)
    (_, first_end_time), (second_start_time, _) = get_audio_ranges(simulator)
    assert second_start_time == pytest.approx(first_end_time)


def test_phrases_wait_for_release_if_key_blocks_typing():
    simulator = TurnSimulator(mode="push-to-talk")
    simulator.send_input(inputs.KeyPressed(is_dictation=True, blocks_typing=True))
    simulator.send_speech("One.", silence_seconds=1)
    simulator.send_speech("Two.", silence_seconds=1)
    assert (simulator.committed_transcripts, len(get_audio_ranges(simulator))) == ([], 2)
    release_key(simulator, seconds=0.05)
    assert simulator.committed_transcripts == ["One.", "Two."]


def test_phrases_are_typed_in_order_when_transcripts_are_reordered():
    machine = TurnSimulator(mode="push-to-talk").machine
    machine.process_event(inputs.KeyPressed(is_dictation=True), 0)
    for start_time in (1, 3):
        machine.process_event(messages.SpeechStarted(start_time), start_time)
        machine.process_event(messages.SpeechPaused(start_time + 1, 1.0), start_time + 1.9)
    assert machine.process_event(inputs.AudioTranscribed(2, ("Two.",)), 5) == []
    assert effects.CommitTurn(1) in machine.process_event(inputs.AudioTranscribed(1, ("One.",)), 5)
    outcome = TurnResult("One.", Route.COMMAND, actions=(Action("dictation.type", {}),))
    assert effects.CommitTurn(2) in machine.process_event(inputs.TurnExecuted(1, outcome), 5)


def test_speech_that_continues_after_release_is_cut_off(simulator):
    simulator.send_input(messages.SpeechStarted(simulator.now))
    simulator.advance_clock(1)
    release_time = simulator.now
    release_key(simulator)
    assert get_audio_ranges(simulator)[0][1] == pytest.approx(release_time + config.KEY_RELEASE_TAIL_SECONDS, abs=0.02)


@pytest.mark.parametrize("ends_with_tap", [False, True])
def test_tap_dictates_until_silence_or_second_tap(simulator, ends_with_tap):
    release_key(simulator, seconds=4)
    simulator.send_speech("One.", silence_seconds=1.5)
    simulator.send_speech("Two.", silence_seconds=0 if ends_with_tap else 3)
    if ends_with_tap:
        simulator.send_input(inputs.KeyPressed(is_dictation=True))
        release_key(simulator)
    simulator.send_speech("Three.", silence_seconds=3)
    assert simulator.committed_transcripts == ["One.", "Two."]


def test_stop_discards_open_phrase(simulator):
    simulator.send_speech("One.", silence_seconds=0.3)
    simulator.send_input(inputs.StopRequested())
    release_key(simulator)
    assert simulator.committed_transcripts == []


def test_announcement_waits_for_end_of_dictation(simulator):
    simulator.send_input(inputs.AnnouncementRequested("Tea is ready."))
    simulator.advance_clock(2)
    assert simulator.get_effects(effects.SynthesizeAnnouncement) == []
    release_key(simulator)
    assert [effect.text for effect in simulator.get_effects(effects.SynthesizeAnnouncement)] == ["Tea is ready."]
    assert [effect.reason for effect in simulator.get_effects(UtteranceIgnored)] == ["No speech was heard."]


def test_unreported_release_ends_dictation_after_timeout(simulator):
    simulator.advance_clock(config.MAX_HELD_KEY_SILENCE_SECONDS + 1)
    assert not simulator.machine.needs_capture
