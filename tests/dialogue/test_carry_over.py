"""A day, time or place passes from one skill's reply to the next command. It is Wednesday, March 10th, at 2 PM."""

import shutil

import pytest

from assistant.settings.schema import Settings
from tests.support.calendars import SAMPLE_CALENDAR_PATH
from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver(tmp_path, monkeypatch):
    # The forecast's day and place are reported in place of the HTTP request.
    monkeypatch.setattr(
        "assistant.builtin_skills.weather._fetch_weather_report", lambda ctx, place, days: f"{place}: {days}"
    )
    calendar = {"enabled": True, "files": [shutil.copy(SAMPLE_CALENDAR_PATH, tmp_path)]}
    weather = {"enabled": True, "place": "Leeds"}
    return get_shared_driver().reset(Settings(skills={"calendar": calendar, "weather": weather}))


def run_conversation(driver, conversation):
    return [driver(utterance) for utterance in conversation.split("|")][-1]


@pytest.mark.parametrize(
    ("conversation", "expected_reply"),
    [
        ("When is my dentist appointment?|Remind me to floss at 8 am that day.", "Friday at 8 AM: floss."),
        ("When is my dentist appointment?|Remind me to floss that morning.", "Friday at 9 AM: floss."),
        ("When is my dentist appointment?|Set an alarm for two hours before that.", "Friday at 9 AM"),
        ("When is my dentist appointment?|What's the weather like that day?", "Leeds: [datetime.date(2027, 3, 12)]"),
        ("When is my dentist appointment?|Will it rain then?", "Leeds: [datetime.date(2027, 3, 12)]"),
        ("What's on my calendar on Friday?|Remind me to buy milk the same day.|At five.", "Friday at 5 PM: buy milk."),
        ("When is my dentist appointment?|Remind me to call Ann.|At the same time.", "Friday at 11 AM: call Ann."),
        ("Remind me on Friday at 3 pm to call Ann.|Set an alarm for the same time tomorrow.", "omorrow at 3 PM"),
        ("When is Easter?|What's on my calendar that day?", "March 28th"),
        ("What time is it in Paris?|What's the weather like there?", "Paris: []"),
        ("What's the weather in Tokyo?|What time is it there?", "in Tokyo"),
        ("Am I free on Friday at 3?|Put a haircut in my calendar at that time.", "Haircut, Friday from 3 PM to 4 PM"),
        ("Am I free on Friday at 3?|Remind me to call Ann then.", "Friday at 3 PM: call Ann."),
    ],
)
def test_value_is_carried_to_another_skill(driver, conversation, expected_reply):
    assert expected_reply in run_conversation(driver, conversation).reply


@pytest.mark.parametrize(
    ("utterance", "expected_text"),
    [
        ("Make a note that the car is in the garage that day.", "the car is in the garage that day"),
        ("Remind me tomorrow at 5 to ask about that day.", "ask about that day"),
        ("Type see you then.", "see you then"),
    ],
)
def test_free_text_keeps_its_reference(driver, utterance, expected_text):
    (action,) = run_conversation(driver, f"When is my dentist appointment?|{utterance}").actions
    assert expected_text in action.slots["text"]


@pytest.mark.parametrize("digression", ["Tell me about the moon landing.", "What's six times seven?"])
def test_value_is_not_carried_past_another_topic(driver, digression):
    result = run_conversation(driver, f"When is my dentist appointment?|{digression}|Remind me to floss at that time.")
    assert (result.asks_for, result.actions) == ("time", ())


def test_final_then_does_not_delay_a_command(driver):
    result = run_conversation(driver, "When is my dentist appointment?|Mute the sound then.")
    assert "schedule.add" not in result.intents


def test_deletion_by_a_carried_value_is_confirmed(driver):
    result = run_conversation(driver, "Set an alarm for Friday at 7 am.|Cancel the alarm for that day.")
    assert (result.asks_about, result.actions) == ("alarm.cancel", ())
