import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.language.acts import ControlAct
from assistant.language.en import turn_cues
from assistant.language.en.control_acts import match_control_act
from assistant.language.en.tokenizer import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hey, Jarvis. What now?", "What now?"),
        ("Hey Travis, play", "play"),
        ("Hey Jarvis!", ""),
        ("Play it", "Play it"),
    ],
)
def test_wake_word_is_stripped(text, expected):
    assert turn_cues.strip_wake_word(text, "hey_jarvis") == expected


@pytest.mark.parametrize("text", ["Stop the timer.", "Wait, what time is it?", "No.", "Okay.", "Cancel."])
def test_other_utterance_is_not_a_stop_request(text):
    assert not turn_cues.is_stop_request(text)


@pytest.mark.parametrize("text", ["Stop talking.", "Stop speaking.", "Silence!", "Shush.", "That'll do.", "Enough."])
def test_silence_request_is_both_a_turn_cue_and_a_control_act(text):
    assert turn_cues.is_stop_request(text)
    assert match_control_act(tokenize(text)) is ControlAct.STOP


@given(st.text(), st.text())
def test_arbitrary_transcripts_can_be_joined(first, second):
    assert turn_cues.join_transcripts(first, second).startswith(first.rstrip(".?!… "))
