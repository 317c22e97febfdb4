"""An answer that leaves the choice to the assistant, and the offer that follows it."""

import pytest

from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()


@pytest.mark.parametrize(
    "answer", ["I don't mind.", "It doesn't matter.", "Oh, whatever you think is best.", "You pick."]
)
def test_suggestion_runs_only_after_it_is_accepted(driver, answer):
    driver("Set a timer.")
    offer = driver(answer)
    assert (offer.reply, offer.options, offer.actions) == ("How about 5 minutes?", ("Yes", "No"), ())
    assert driver("Sounds good.").actions[0].slots["duration"] == 300


def test_suggestion_completes_the_day_that_was_given(driver):
    driver("Remind me on Friday to call Ann.")
    assert driver("Any time.").reply == "How about 9 AM?"
    assert "Friday at 9 AM: call Ann" in driver("Yes.").reply


def test_declined_suggestion_returns_to_the_question(driver):
    driver("Remind me on Friday to call Ann.")
    driver("I don't mind.")
    assert driver("No.").reply == "At what time?"
    assert "Friday at 3 PM" in driver("At three.").reply


def test_another_value_replaces_the_suggestion(driver):
    driver("Set a timer.")
    driver("I don't mind.")
    assert driver("No, make it ten minutes.").actions[0].slots["duration"] == 600


def test_suggestion_expires_after_a_digression(driver):
    driver("Set a timer.")
    driver("I don't mind.")
    driver("What time is it?")
    assert driver("Yes.").actions == ()


def test_slot_without_a_suggestion_is_requested_once_more(driver):
    driver("Set an alarm.")
    assert driver("I don't mind.").reply == "I can't choose that for you. For what time?"
    assert driver("Whenever.").reply == "I can't choose that for you."
    assert not driver.expects_answer


@pytest.mark.parametrize("answer", ["Never mind.", "Forget it.", "Don't bother."])
def test_abandonment_is_not_taken_for_no_preference(driver, answer):
    driver("Set a timer.")
    driver(answer)
    assert not driver.expects_answer


@pytest.mark.parametrize(("request_text", "expected_actions"), [("Pause the timer.", 1), ("Cancel the timer.", 0)])
def test_first_choice_is_taken_but_a_deletion_is_confirmed(driver, request_text, expected_actions):
    driver("Set a tea timer for 5 minutes.")
    driver("Set an egg timer for 7 minutes.")
    driver("What time is it?")
    driver(request_text)
    result = driver("Either one.")
    assert "tea" in result.reply.lower()
    assert (len(result.actions), driver.expects_answer) == (expected_actions, not expected_actions)


def test_no_preference_is_not_a_confirmation(driver):
    driver("Set a tea timer for 5 minutes.")
    driver("Set an egg timer for 7 minutes.")
    driver("Cancel the timer.")
    driver("Either one.")
    assert driver("I don't mind.").actions == ()
