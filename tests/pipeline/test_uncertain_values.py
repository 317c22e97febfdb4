"""A value that speech recognition was unsure of is confirmed before it changes anything."""

import pytest

from assistant.asr.base import Transcript
from assistant.events import Route


def run_spoken_turn(driver, text, *uncertain_words):
    return driver.commit_turn(driver.plan_turn(text, uncertain_words=uncertain_words))


@pytest.mark.parametrize(
    ("text", "word", "phrase"),
    [
        ("Set a timer for 50 minutes.", "50", "50 minutes"),
        ("Add leaks to my shopping list.", "leaks", "leaks"),
        ("Remind me to return the library box at 5 pm.", "box", "return the library box"),
    ],
)
def test_uncertain_value_runs_after_a_yes(driver, text, word, phrase):
    question = run_spoken_turn(driver, text, word)
    assert (question.route, question.actions) == (Route.ASK, ())
    assert phrase in question.uncertain_value.phrase and phrase in question.reply
    assert [action.ok for action in driver("Yes.").actions] == [True]


def test_denial_requests_only_the_uncertain_slot(driver):
    run_spoken_turn(driver, "Remind me to return the library box at 5 pm.", "box")
    assert driver("No.").asks_for == "text"
    [action] = driver("Return the library books.").actions
    assert action.slots["text"].lower() == "return the library books" and "17:00" in action.slots["time"]


def test_correction_replaces_the_uncertain_value(driver):
    run_spoken_turn(driver, "Set a timer for 50 minutes.", "50")
    assert driver("No, 15 minutes.").actions[0].slots["duration"] == 900


def test_uncertainty_outlives_a_request_for_another_slot(driver):
    assert run_spoken_turn(driver, "Remind me to return the library box.", "box").asks_for == "time"
    assert driver("At 5 pm.").uncertain_value.slot == "text"


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Set a timer for 5 minutes.", "set"),
        ("Remind me to call the dentist at 5 pm.", "the"),
        ("What time is it in Lisbon?", "lisbon"),
    ],
    ids=["outside the values", "function word", "read-only command"],
)
def test_irrelevant_uncertainty_asks_nothing(driver, text, word):
    assert run_spoken_turn(driver, text, word).route is Route.COMMAND


def test_value_from_an_alternative_transcript_is_confirmed(driver):
    result = driver.commit_turn(driver.plan_turn("At leaps, the chopping missed.", "Add leeks to the shopping list."))
    assert (result.uncertain_value.phrase, result.actions) == ("leeks", ())


def test_number_needs_less_confidence_than_another_word():
    transcript = Transcript(("Add five leeks.",), word_confidences={"add": 0.9, "five": 0.5, "leeks": 0.5})
    assert transcript.uncertain_words == {"leeks"}
