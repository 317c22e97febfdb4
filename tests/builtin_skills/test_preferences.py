import pytest

from assistant.dialogue.preferences import Preferences, load_preferences
from assistant.language.en.formatting import set_24_hour_clock
from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver():
    yield get_shared_driver()
    set_24_hour_clock(False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call me Alex.", Preferences(name="Alex")),
        ("please call me mary jane from now on", Preferences(name="Mary Jane")),
        ("You can call me Will.", Preferences(name="Will")),
        ("Use 24-hour time.", Preferences(clock_format="24-hour")),
        ("Could you switch to the twenty-four hour clock?", Preferences(clock_format="24-hour")),
        ("From now on always use 24 hour time.", Preferences(clock_format="24-hour")),
        ("Stop using 12-hour time.", Preferences(clock_format="24-hour")),
        ("From now on, keep your answers short.", Preferences(instructions=["From now on, keep your answers short."])),
        ("Never use emoji.", Preferences(instructions=["Never use emoji."])),
    ],
)
def test_preference_is_stored_and_can_be_undone(driver, text, expected):
    driver(text)
    assert load_preferences(driver.store) == expected
    driver("Undo that.")
    assert load_preferences(driver.store) == Preferences()


@pytest.mark.parametrize(
    "text",
    [
        "Call me a taxi.",
        "Call me back tomorrow.",
        "Call me at five.",
        "Call me crazy.",
        "From now on, pay my rent on the first.",
        "Always reply to my boss's emails.",
        "Never mind.",
        "I prefer tea.",
        "What is 3 PM in 24 hour time?",
    ],
)
def test_other_utterance_sets_no_preference(driver, text):
    assert not any(intent.startswith("preference.") for intent in driver(text).intents)
    assert load_preferences(driver.store) == Preferences()


def test_command_replies_use_clock_format(driver):
    driver("Use 24-hour time.")
    assert driver("What time is it?").reply == "It's 14:00."
    assert "18:30" in driver("Set an alarm for 6:30 PM.").reply
    driver("Go back to 12-hour time.")
    assert driver("What time is it?").reply == "It's 2 PM."


def test_preferences_outlast_conversation_until_reset(driver):
    driver("Call me Alex.")
    driver("Always answer in French.")
    driver.manager.reset()
    assert "Alex" in driver("What's my name?").reply
    assert "in French" in driver("What are my preferences?").reply
    driver("Stop calling me Alex.")
    assert not load_preferences(driver.store).name
    driver("Reset my preferences.")
    driver("Yes.")
    assert load_preferences(driver.store) == Preferences()


@pytest.mark.parametrize("setup", [[], ["Remember that I parked on level four."]])
def test_forget_everything_includes_preferences(driver, setup):
    for text in ("Call me Alex.", *setup):
        driver(text)
    assert "your preferences" in driver("Forget everything.").reply
    driver("Yes.")
    assert load_preferences(driver.store) == Preferences()
    driver("Undo that.")
    assert load_preferences(driver.store).name == "Alex"
