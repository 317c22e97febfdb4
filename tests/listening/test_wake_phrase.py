import pytest
from pydantic import ValidationError

from assistant.language.en.wake_phrase import find_text_after_wake_phrase
from assistant.settings.schema import ListeningSettings


@pytest.mark.parametrize(
    ("transcript", "wake_phrase", "expected"),
    [
        ("Hey, Harkin, what time is it?", "Hey Harken", "what time is it?"),
        ("Hey hark in. Set a timer.", "Hey Harken", "Set a timer."),
        ("Hey Harken, a timer please.", "Hey Harken", "a timer please."),
        ("I'll ask. Um, hey Harken.", "Hey Harken", ""),
        ("Okay, computer, pause.", "Computer", "pause."),
        ("A computer is slow.", "Computer", None),
        ("Hey Karen, what time is it?", "Hey Harken", None),
        ("A. Harkin, what time is it?", "Hey Harken", "what time is it?"),
        ("A Karen.", "Hey Harken", None),
        ("Hey, what time is it?", "Hey Harken", None),
        ("", "Hey Harken", None),
    ],
)
def test_wake_phrase_is_found_only_at_the_start_of_a_sentence(transcript, wake_phrase, expected):
    assert find_text_after_wake_phrase(transcript, wake_phrase) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("Hey Jarvis", ("hey_jarvis", None)), (" Hey  Harken", (None, "Hey Harken"))]
)
def test_wake_word_selects_a_model_or_a_phrase(text, expected):
    settings = ListeningSettings(mode="wake-word", wake_word=text)
    assert (settings.wake_word_model, settings.wake_phrase) == expected


def test_short_wake_phrase_is_refused():
    with pytest.raises(ValidationError, match="at least 4 letters"):
        ListeningSettings(wake_word="Hi!")
