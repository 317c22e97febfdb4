"""Invariants of the turn state machine under arbitrary event sequences."""

from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.audio import messages
from assistant.audio.messages import PlaybackControl
from assistant.events import AssistantState, Route, TurnFinished, TurnStarted
from assistant.turn_taking import effects, inputs
from tests.turn_taking.simulator import SECONDS_PER_WORD, TurnSimulator

TRANSCRIPTS = ["", "Stop.", "Mm-hmm.", "Go on.", "Remind me to", "And ten seconds.", "What time is it?", "Hey Jarvis."]
RESPONSE_TEXT = "One two six. Ten and two. Six for ten."  # Equal word lengths make the time of each word exact.
ACTION_SEQUENCES = st.lists(
    st.one_of(
        st.tuples(st.just("send_speech"), st.sampled_from(TRANSCRIPTS), st.sampled_from([0.05, 0.3, 1.0])),
        st.tuples(st.just("advance_clock"), st.sampled_from([0.01, 0.06, 0.16, 0.18, 0.5, 2.5])),
        st.tuples(
            st.just("set_plan"),
            st.sampled_from([0.01, 0.6, 0.999]),
            st.sampled_from([Route.COMMAND, Route.ASK, Route.CHAT]),
        ),
        st.tuples(
            st.just("send_audio_event"),
            st.sampled_from(
                [
                    messages.SoundOnsetDetected,
                    messages.SoundSustained,
                    messages.WakeWordDetected,
                    messages.SpeechStarted,
                ]
            ),
        ),
        st.tuples(
            st.just("send_input"),
            st.sampled_from(
                [
                    inputs.KeyPressed(),
                    inputs.KeyPressed(is_dictation=True),
                    inputs.KeyPressed(is_dictation=True, blocks_typing=True),
                    inputs.KeyReleased(),
                    inputs.StopRequested(),
                    inputs.MuteChanged(True),
                    inputs.MuteChanged(False),
                    messages.AudioDeviceLost(),
                    inputs.AlertsChanged(("Tea.",)),
                    inputs.AnnouncementRequested("Done."),
                    inputs.RequestSubmitted(inputs.TurnRequest(("Hello.",))),
                ]
            ),
        ),
    ),
    max_size=25,
)


def run_simulation(mode, actions):
    simulator = TurnSimulator(mode=mode)
    simulator.response_text = RESPONSE_TEXT
    for action, *arguments in actions:
        match action:
            case "send_speech":
                simulator.send_speech(*arguments)
            case "advance_clock":
                simulator.advance_clock(*arguments)
            case "set_plan":
                simulator.end_probability, simulator.route = arguments
            case "send_audio_event":
                simulator.send_input(arguments[0](simulator.now))
            case "send_input":
                simulator.send_input(*arguments)
    for cleanup_event in (
        messages.SpeechPaused(simulator.now),
        inputs.KeyReleased(),
        inputs.AlertsChanged(()),
        inputs.MuteChanged(False),
    ):
        simulator.send_input(cleanup_event)
    simulator.advance_clock(25)
    return simulator


def assert_no_stale_audio(simulator):
    current_turn_id = None
    for effect in simulator.get_effects(object):
        if isinstance(effect, effects.CommitTurn) and simulator.requests[effect.turn].direct_action:
            continue  # A dictated phrase has no audio.
        if isinstance(effect, effects.CommitTurn | effects.SynthesizeAnnouncement):
            assert current_turn_id is None
            current_turn_id = effect.turn
        elif effect is PlaybackControl.CLEAR:
            current_turn_id = None
        elif isinstance(effect, messages.PlayAudio):
            assert effect.turn == current_turn_id


def assert_only_planned_turns_commit_once(simulator):
    planned_turn_ids = set()
    for effect in simulator.get_effects(object):
        if isinstance(effect, effects.PlanTurn):
            planned_turn_ids.add(effect.turn)
        elif isinstance(effect, effects.CancelTurn):
            planned_turn_ids.discard(effect.turn)
        elif isinstance(effect, effects.CommitTurn):
            planned_turn_ids.remove(effect.turn)


def assert_history_is_prefix_of_played_text(simulator):
    for finished in simulator.get_effects(TurnFinished):
        full_text = simulator.requests[finished.turn].resume_text or RESPONSE_TEXT
        assert full_text.startswith(finished.outcome.reply)
        assert finished.outcome.reply.endswith(finished.unspoken)
        played_text = finished.outcome.reply.removesuffix(finished.unspoken)
        assert (
            len(played_text.split()) <= simulator.played_seconds_by_turn.get(finished.turn, 0) / SECONDS_PER_WORD + 0.5
        )


def assert_final_state_is_idle(simulator, mode):
    assert simulator.machine.state is (AssistantState.LISTENING if mode == "open-microphone" else AssistantState.IDLE)
    assert simulator.machine.deadline is None
    assert sorted(turn.turn for turn in simulator.get_effects(TurnFinished)) == sorted(
        turn.turn for turn in simulator.get_effects(TurnStarted)
    )


@settings(max_examples=250)
@given(st.sampled_from(["open-microphone", "push-to-talk", "wake-word"]), ACTION_SEQUENCES)
def test_turn_taking_invariants_hold(mode, actions):
    simulator = run_simulation(mode, actions)
    assert_no_stale_audio(simulator)
    assert_only_planned_turns_commit_once(simulator)
    assert_history_is_prefix_of_played_text(simulator)
    assert_final_state_is_idle(simulator, mode)
