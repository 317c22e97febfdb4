"""Coordination, previous values, single occurrences, exceptions and near matches, through the real dialogue."""

import random

import pytest

from tests.support.dialogue_driver import get_shared_driver

DAILY_ALARM = "Set an alarm for 6:30 am every day."


@pytest.fixture
def driver():
    return get_shared_driver()


def get_action_times(result):
    """Return the day of the month and the time of each action, as "11T08:00"."""
    return [action.slots["time"][8:16] for action in result.actions]


@pytest.mark.parametrize(
    ("utterance", "expected_times"),
    [
        ("Remind me every day at 8 am and 8 pm to take my pills.", ["11T08:00", "10T20:00"]),
        ("Set alarms for 6, 6:30 and 7 pm tomorrow.", ["11T18:00", "11T18:30", "11T19:00"]),
        ("Wake me at 7 on weekdays and at 9 on weekends.", ["11T07:00", "13T09:00"]),
        ("Remind me today and tomorrow at 5 to water the plants.", ["10T17:00", "11T17:00"]),
        ("Remind me to stretch at 3, call Mum at 5 and cook at 7.", ["10T15:00", "10T17:00", "10T19:00"]),
        ("Mute the sound at 3 pm and 5 pm.", ["10T15:00", "10T17:00"]),
        ("Wake me at 7 every Monday and Thursday.", ["11T07:00"]),
        ("Remind me at 5 to buy eggs and 2 pints of milk.", ["10T17:00"]),
    ],
)
def test_each_coordinated_time_gets_one_command(driver, utterance, expected_times):
    assert get_action_times(driver(utterance)) == expected_times


@pytest.mark.parametrize("seed", range(10))
def test_list_of_times_shares_its_final_meridiem_and_day(driver, seed):
    generator = random.Random(seed)
    hours = sorted(generator.sample(range(5, 12), generator.randint(2, 4)))
    result = driver(f"Set alarms for {', '.join(map(str, hours[:-1]))} and {hours[-1]} am on Friday.")
    assert get_action_times(result) == [f"12T{hour:02}:00" for hour in hours]


def test_coordinated_complements_keep_their_own_text(driver):
    actions = driver("Remind me to pick up the kids at 3 and to call Mum at 5.").actions
    assert [action.slots["text"] for action in actions] == ["pick up the kids", "call Mum"]


@pytest.mark.parametrize("template", ["Turn the volume from {} to {}.", "Take the brightness from {} down to {}."])
def test_previous_value_is_not_set(driver, template):
    assert driver(template.format(70, 40)).actions[0].slots == {"level": 40}


@pytest.mark.parametrize(
    "utterance",
    ["Move tomorrow's alarm to 8.", "Move my alarm to 8 just this once.", "Change my alarm to 8 for tomorrow only."],
)
def test_moving_one_occurrence_keeps_the_series(driver, utterance):
    driver(DAILY_ALARM)
    driver(utterance)
    assert driver("What alarms do I have tomorrow?").reply == "1 alarm: tomorrow at 8 AM."
    assert driver("What alarms do I have on Friday?").reply == "1 alarm: every day at 6:30 AM."


@pytest.mark.parametrize(
    "utterance", ["Skip my next alarm.", "Cancel my alarm just this once.", "Cancel my alarm, but just for tomorrow."]
)
def test_skipping_one_occurrence_keeps_the_series(driver, utterance):
    driver(DAILY_ALARM)
    driver(utterance)
    assert driver("What alarms do I have tomorrow?").reply == "You have no alarms then."
    assert driver("What alarms do I have on Friday?").reply == "1 alarm: every day at 6:30 AM."


def test_cancelling_some_weekdays_keeps_the_others(driver):
    driver(DAILY_ALARM)
    driver("Turn my alarm off on weekends.")
    assert driver("What alarms do I have?").reply == "1 alarm: every weekday at 6:30 AM."


def test_exception_applies_to_a_non_destructive_command(driver):
    driver("Set a rice timer for 10 minutes.")
    driver("Set an egg timer for 5 minutes.")
    assert driver("Pause all timers except the rice one.").reply == "Paused. 5 minutes left on the egg timer."


@pytest.mark.parametrize("utterance", ["Skip my alarm for the next three days.", "Cancel my alarm until Sunday."])
def test_skipping_a_period_keeps_the_series(driver, utterance):
    driver(DAILY_ALARM)
    if driver(utterance).options:
        driver("Yes.")
    has_alarm = [
        "6:30" in driver(f"What alarms do I have on {day}?").reply for day in ("Thursday", "Saturday", "Sunday")
    ]
    assert has_alarm == [False, False, True]


@pytest.mark.parametrize(
    ("utterances", "expected_time", "expected_text"),
    [
        (["My train is at 6:40 pm, remind me 30 minutes before."], "10T18:10", "my train"),
        (["Remind me 30 minutes before, my train is at 6:40 pm."], "10T18:10", "my train"),
        (["I have a meeting at 3 tomorrow. Remind me an hour before to print it."], "11T14:00", "print it"),
        (["Remind me 20 minutes before my 5 pm call."], "10T16:40", "my call"),
        (["Remind me 20 minutes before my call.", "5 pm."], "10T16:40", "my call"),
    ],
)
def test_offset_applies_to_the_time_of_its_event(driver, utterances, expected_time, expected_text):
    *_, result = map(driver, utterances)
    assert get_action_times(result) == [expected_time]
    assert result.actions[0].slots["text"].lower().startswith(expected_text)


@pytest.mark.parametrize(
    ("setup", "utterance"),
    [
        ("Remind me at 5 to call Maria.", "Move the Mario reminder to 6."),
        ("Remind me at 5 to take vitamin C.", "Move the reminder to take vitamin D to 6."),
        ("Set a custard timer for 5 minutes.", "Pause the mustard timer."),
    ],
)
def test_near_match_is_not_changed_without_confirmation(driver, setup, utterance):
    driver(setup)
    assert not any(action.ok for action in driver(utterance).actions)


@pytest.mark.parametrize(
    ("setup", "utterance"),
    [
        ("Remind me at 5 to call Søren.", "Move the Soren reminder to 6."),
        ("Remind me at 5 to call Søren.", "Cancel the Soren reminder."),
        ("Remind me at 5 to reset the Wi-Fi.", "Cancel the wifi reminder."),
        ("Set a crêpe timer for 5 minutes.", "Pause the crepe timer."),
    ],
)
def test_accents_and_hyphens_are_no_difference(driver, setup, utterance):
    driver(setup)
    assert [action.ok for action in driver(utterance).actions] == [True]


def test_each_coordinated_duration_gets_one_command(driver):
    actions = driver("Set timers for 5, 10 and 15 minutes.").actions
    assert [action.slots["duration"] for action in actions] == [300, 600, 900]


def test_moving_a_bounded_period_keeps_the_series(driver):
    driver(DAILY_ALARM)
    driver("Move my alarm to 8 for the next three days.")
    assert driver("What alarms do I have on Saturday?").reply == "1 alarm: Saturday at 8 AM."
    assert driver("What alarms do I have on Sunday?").reply == "1 alarm: every day at 6:30 AM."
