import pytest

from assistant.audio import messages
from assistant.audio.messages import PlaybackControl
from assistant.events import AssistantState, Route, TurnStarted, UtteranceIgnored
from assistant.turn_taking import config, effects, inputs
from tests.turn_taking.simulator import TurnSimulator

LONG_RESPONSE = (
    "Lisbon lies on the Tagus. It is built on seven steep hills. Yellow trams climb them all day long. Go and see."
)


@pytest.fixture
def simulator():
    return TurnSimulator()


@pytest.fixture
def push_to_talk_simulator():
    return TurnSimulator(mode="push-to-talk")


def get_endpointing_delay(simulator):
    return simulator.get_effect_time(effects.CommitTurn) - simulator.speech_end_time


def test_complete_command_commits_within_200_ms(simulator):
    simulator.send_speech("Set a timer for ten minutes.", silence_seconds=2)
    assert get_endpointing_delay(simulator) < 0.2
    assert simulator.finished_responses == ["Done."]


def test_slowest_endpointing_preset_delays_commit():
    simulator = TurnSimulator(patience="patient")
    simulator.send_speech("Set a timer for ten minutes.", silence_seconds=2)
    assert get_endpointing_delay(simulator) > 0.6


def measure_delay(simulator, end_probability):
    simulator.effect_log.clear()
    simulator.end_probability = end_probability
    simulator.send_speech("What time is it?", silence_seconds=6)
    return get_endpointing_delay(simulator)


def test_delay_grows_as_end_probability_falls(simulator):
    delays = [measure_delay(simulator, probability) for probability in (1.0, 0.8, 0.6, 0.0)]
    assert delays == sorted(set(delays))
    assert delays[-1] == pytest.approx(config.ENDPOINTING_TIMEOUTS["normal"].maximum, abs=0.02)


def test_cut_in_lengthens_later_delays_and_the_effect_decays(simulator):
    initial_delay = measure_delay(simulator, 0.8)
    simulator.response_text, simulator.end_probability = LONG_RESPONSE, 0.999
    simulator.send_speech("Set a timer for five minutes.", silence_seconds=1)
    simulator.response_text = "Done."
    simulator.send_speech("And thirty seconds.", silence_seconds=6)
    delays = [measure_delay(simulator, 0.8) for _ in range(20)]
    assert delays[0] > initial_delay + 0.2
    assert delays[-1] == pytest.approx(initial_delay, abs=0.03)


def test_pause_in_incomplete_utterance_does_not_end_turn(simulator):
    simulator.end_probability = 0.02
    simulator.send_speech("Remind me to", silence_seconds=2)
    simulator.end_probability = 0.999
    simulator.send_speech("feed the cat.", silence_seconds=1)
    assert simulator.committed_transcripts == ["Remind me to feed the cat."]
    assert sum(end - start for start, end in simulator.get_effects(effects.TranscribeAudio)[-1].segments) < 3


def test_irreversible_action_uses_maximum_timeout(simulator):
    simulator.is_irreversible = True
    simulator.send_speech("Yes.", silence_seconds=3)
    assert get_endpointing_delay(simulator) >= 2


def test_response_is_prefetched_before_commit(simulator):
    simulator.end_probability = 0.6
    simulator.send_speech("I had a long day.", silence_seconds=2)
    assert simulator.get_effect_time(effects.PrefetchResponse) < simulator.get_effect_time(effects.CommitTurn) - 0.4


def test_continuation_after_commit_amends_turn(simulator):
    simulator.response_text = "Your timer is set for five minutes."
    simulator.send_speech("Set a timer for five minutes.", silence_seconds=1.2)
    simulator.send_speech("And thirty seconds.", silence_seconds=1)
    first, second = simulator.get_effects(TurnStarted)
    assert (second.transcript, second.replaced_turn) == ("Set a timer for five minutes and thirty seconds.", first.turn)


@pytest.mark.parametrize("next_transcript", ["What time is it?", "No, ten."])
def test_new_request_does_not_amend_previous_turn(simulator, next_transcript):
    simulator.response_text = "Your timer is set for five minutes."
    simulator.send_speech("Set a timer for five minutes.", silence_seconds=1.2)
    simulator.send_speech(next_transcript, silence_seconds=1)
    assert simulator.committed_transcripts[1] == next_transcript


@pytest.mark.parametrize("transcript", ["", "Mm-hmm.", "Uh-huh", "Yeah.", "Okay, right.", "It is built on"])
def test_playback_resumes_after_noise_backchannel_or_echo(simulator, transcript):
    simulator.play_response(LONG_RESPONSE)
    simulator.send_speech(transcript, speech_seconds=0.4, silence_seconds=8)
    assert simulator.playback_controls == ["duck", "pause", "restore", "clear"]
    assert (simulator.committed_transcripts, simulator.finished_responses) == ([], [LONG_RESPONSE])
    assert simulator.get_effects(UtteranceIgnored)


def test_non_speech_onset_only_ducks_playback(simulator):
    simulator.play_response(LONG_RESPONSE)
    simulator.send_input(messages.SoundOnsetDetected(simulator.now))
    simulator.advance_clock(1)
    assert simulator.playback_controls == ["duck", "restore"]


def test_sustained_sound_pauses_playback_until_it_is_not_confirmed_as_speech(simulator):
    simulator.play_response(LONG_RESPONSE)
    simulator.send_input(messages.SoundOnsetDetected(simulator.now))
    simulator.send_input(messages.SoundSustained(simulator.now))
    assert simulator.playback_controls == ["duck", "pause"]
    simulator.advance_clock(8)
    assert simulator.finished_responses == [LONG_RESPONSE]


def test_interruption_reports_played_text(simulator):
    simulator.play_response(LONG_RESPONSE, duration_seconds=2.4)
    simulator.send_speech("What time is it?", silence_seconds=2)
    assert simulator.finished_responses == ["Lisbon lies on the Tagus. It is built on", "Done."]
    assert simulator.committed_transcripts == ["What time is it?"]
    assert simulator.get_effect_time(PlaybackControl.PAUSE) - simulator.get_effect_time(PlaybackControl.DUCK) < 0.08


@pytest.mark.parametrize(
    "transcript",
    ["Stop.", "stuff", "I'm talking please.", "Top it.", "No, that's enough.", "Hold on a moment, please."],
)
def test_stop_request_ends_response_without_new_turn(push_to_talk_simulator, transcript):
    push_to_talk_simulator.play_response(LONG_RESPONSE)
    push_to_talk_simulator.send_speech(transcript, speech_seconds=0.4, silence_seconds=1)
    assert push_to_talk_simulator.committed_transcripts == []
    assert push_to_talk_simulator.machine.state is AssistantState.IDLE


def test_resume_request_restarts_interrupted_sentence(simulator):
    simulator.play_response(LONG_RESPONSE, duration_seconds=4.5)
    simulator.send_speech("Stop.", silence_seconds=3)
    simulator.send_speech("Okay, go on.", silence_seconds=5)
    assert simulator.finished_responses[-1] == "Yellow trams climb them all day long. Go and see."


def test_backchannel_during_question_is_committed_as_answer(simulator):
    simulator.play_response("Shall I shut the computer down now?", duration_seconds=1.5, route=Route.ASK)
    simulator.send_speech("Yeah.", speech_seconds=0.3, silence_seconds=1)
    assert simulator.committed_transcripts == ["Yeah."]


def test_low_vad_and_asr_confidence_rejects_utterance(simulator):
    simulator.asr_confidence = 0.3
    simulator.send_speech("Yes.", speech_seconds=0.4, silence_seconds=1, speech_probability=0.7)
    assert simulator.committed_transcripts == []


def test_push_to_talk_ignores_speech_without_key_press(push_to_talk_simulator):
    push_to_talk_simulator.send_speech("Shut down the computer.", silence_seconds=3)
    assert push_to_talk_simulator.effect_log == []


def test_push_to_talk_commits_only_on_key_release(push_to_talk_simulator):
    push_to_talk_simulator.send_input(inputs.KeyPressed())
    push_to_talk_simulator.send_speech("What time is it?", silence_seconds=5)
    assert push_to_talk_simulator.committed_transcripts == []
    push_to_talk_simulator.send_input(inputs.KeyReleased())
    assert push_to_talk_simulator.committed_transcripts == ["What time is it?"]


def test_key_tap_listens_for_one_turn(push_to_talk_simulator):
    push_to_talk_simulator.send_input(inputs.KeyPressed())
    push_to_talk_simulator.send_input(inputs.KeyReleased())
    push_to_talk_simulator.advance_clock(2)
    push_to_talk_simulator.send_speech("What time is it?", silence_seconds=3)
    push_to_talk_simulator.send_speech("Nice weather.", silence_seconds=3)
    assert push_to_talk_simulator.committed_transcripts == ["What time is it?"]


def test_listening_window_after_question_expires(push_to_talk_simulator):
    push_to_talk_simulator.response_text, push_to_talk_simulator.route = "How long?", Route.ASK
    push_to_talk_simulator.send_input(inputs.KeyPressed())
    push_to_talk_simulator.send_speech("Set a timer.", silence_seconds=0.5)
    push_to_talk_simulator.send_input(inputs.KeyReleased())
    push_to_talk_simulator.advance_clock(2)
    assert push_to_talk_simulator.machine.state is AssistantState.LISTENING
    push_to_talk_simulator.advance_clock(10)
    assert push_to_talk_simulator.machine.state is AssistantState.IDLE


def test_wake_word_accepts_turn_and_follow_up():
    simulator = TurnSimulator(mode="wake-word")
    simulator.send_speech("Lock the screen.", silence_seconds=3)
    simulator.send_speech("Hey, Jarvis.", speech_seconds=0.7)
    simulator.send_input(messages.WakeWordDetected(simulator.now))
    simulator.send_speech("What time is it?", silence_seconds=3)
    simulator.send_speech("And the date?", silence_seconds=10)
    simulator.send_speech("Lock the screen.", silence_seconds=3)
    assert simulator.committed_transcripts == ["What time is it?", "And the date?"]


def test_mute_discards_current_utterance(simulator):
    simulator.end_probability = 0.02
    simulator.send_speech("Remind me to", silence_seconds=0.5)
    simulator.send_input(inputs.MuteChanged(True))
    simulator.advance_clock(5)
    assert (simulator.committed_transcripts, simulator.machine.state) == ([], AssistantState.MUTED)


def test_alert_repeats_through_chat_until_key_press(push_to_talk_simulator):
    push_to_talk_simulator.send_input(inputs.AlertsChanged(("Tea is ready.",)))
    push_to_talk_simulator.route = Route.CHAT
    push_to_talk_simulator.advance_clock(2)
    push_to_talk_simulator.send_speech("Where did I put the milk?", silence_seconds=8)
    assert len(push_to_talk_simulator.get_effects(effects.SynthesizeAnnouncement)) == 3
    assert push_to_talk_simulator.committed_transcripts == []
    push_to_talk_simulator.send_input(inputs.KeyPressed())
    assert push_to_talk_simulator.get_effects(effects.StopRinging)


def test_announcement_is_deferred_until_user_turn_ends(simulator):
    simulator.send_input(messages.SpeechStarted(simulator.now))
    simulator.send_input(inputs.AnnouncementRequested("The download is done."))
    simulator.send_speech("What time is it?", silence_seconds=3)
    assert simulator.get_effect_time(effects.SynthesizeAnnouncement) > simulator.get_effect_time(effects.CommitTurn)


def test_continuation_before_playback_retranscribes_full_utterance(simulator):
    simulator.send_speech("Set a timer for an hour", silence_seconds=0.18)
    simulator.send_speech("and a half.", silence_seconds=1)
    first, second = simulator.get_effects(TurnStarted)
    assert (second.transcript, second.replaced_turn) == ("Set a timer for an hour and a half.", first.turn)
    assert len({effect.segments[0][0] for effect in simulator.get_effects(effects.TranscribeAudio)}) == 1


def test_noise_after_commit_does_not_repeat_command(simulator):
    simulator.send_speech("Next track.", silence_seconds=0.18)
    simulator.send_speech("", speech_seconds=0.3, silence_seconds=2)
    assert (simulator.committed_transcripts, simulator.finished_responses) == (["Next track."], ["Done."])
