"""Delays and conditions on any command, and the schedule skill that runs the delayed ones."""

import pytest

from tests.support.dialogue_driver import DialogueDriver, get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()


def collect_announcements(driver, **duration):
    announcements = driver.advance_clock(**duration) + driver.announcements
    driver.announcements.clear()
    return announcements


@pytest.mark.parametrize(
    ("utterance", "expected_command", "expected_time"),
    [
        ("Lock the screen in five minutes.", "lock the screen", "10T14:05"),
        ("At 11 pm pause the music.", "pause the music", "10T23:00"),
        ("Every weekday at 6 mute the sound.", "mute the sound", "10T18:00"),
        ("Could you turn the volume up at 6, please?", "turn the volume up", "10T18:00"),
        ("Tomorrow open Firefox at 9.", "open Firefox", "11T09:00"),
        ("Start a ten minute timer at 5 pm.", "start a ten minute timer", "10T17:00"),
        ("Wait five minutes and then lock the screen.", "lock the screen", "10T14:05"),
        ("Pause the music and lock the screen at 11 pm.", "pause the music and lock the screen", "10T23:00"),
    ],
)
def test_delayed_command_is_scheduled_instead_of_run(driver, utterance, expected_command, expected_time):
    (action,) = driver(utterance).actions
    assert (action.name, action.slots["command"]) == ("schedule.add", expected_command)
    assert expected_time in action.slots["time"]


@pytest.mark.parametrize(
    ("utterance", "expected_names"),
    [
        ("Set the volume at 20.", ["volume.set"]),
        ("Add renew passport to my to-do list, due Friday.", ["list.add"]),
        ("Remember that my flight is at 6 pm.", ["memory.remember"]),
        ("Remind me to lock the screen at 5.", ["reminder.set"]),
        ("Mute the sound and unmute it in ten minutes.", ["volume.mute", "schedule.add"]),
        ("Remind me at 5 to take an umbrella if it rains.", ["reminder.set"]),
        ("When I say focus time, pause the music.", ["routine.add"]),
        ("Set a timer for 5 minutes if you can.", ["timer.start"]),
        ("Wake me when it's 7.", ["alarm.set"]),
    ],
)
def test_time_or_condition_that_belongs_to_a_command_is_not_a_modifier(driver, utterance, expected_names):
    assert [action.name for action in driver(utterance).actions] == expected_names


@pytest.mark.parametrize(
    "utterance",
    [
        "Close Firefox when the download finishes.",
        "Cancel my alarm if it snows.",
        "If it rains tomorrow set an alarm for 7.",
        "Pause the music after this song.",
        "Lock the screen in five minutes unless I come back.",
    ],
)
def test_conditional_command_is_declined(driver, utterance):
    result = driver(utterance)
    assert not result.actions
    assert "can't tell when" in result.reply


def test_due_command_runs_once_after_a_restart_without_ringing(driver):
    driver("Mute the sound in five minutes.")
    restarted = DialogueDriver(store=driver.store)
    assert collect_announcements(restarted, minutes=4) == []
    assert not restarted.desktop.muted()
    assert collect_announcements(restarted, minutes=1) == ["As scheduled: Muted."]
    assert restarted.desktop.muted()
    assert not restarted.services.scheduler.get_ringing_alerts()
    assert collect_announcements(restarted, minutes=1) == []


def test_due_command_leaves_the_open_prompt_open(driver):
    driver("Mute the sound in one minute.")
    driver("Set a timer.")
    driver.advance_clock(minutes=1)
    assert driver("Ten minutes.").actions[0].name == "timer.start"


def test_late_occurrence_is_skipped_and_the_series_continues(driver):
    driver("Mute the sound every day at 3 pm.")
    assert "skipped" in collect_announcements(driver, hours=2)[0]
    assert not driver.desktop.muted()
    driver.advance_clock(hours=23)
    assert driver.desktop.muted()


def test_confirmation_is_asked_when_scheduling(driver):
    assert driver("Shut down the computer in an hour.").reply.startswith("Today at 3 PM: Shut down the computer?")
    driver("Yes.")
    assert collect_announcements(driver, hours=1) == ["As scheduled: Shutting down."]


def test_due_command_does_not_run_if_its_question_has_changed(driver):
    driver("Set a rice timer for 2 hours.")
    driver("Set an egg timer for 3 hours.")
    driver("Cancel all my timers in ten minutes.")
    driver("Yes.")
    driver("Set a soup timer for 4 hours.")
    assert "ask you first" in collect_announcements(driver, minutes=10)[0]
    assert driver("What timers are running?").reply.startswith("3 timers")


def test_sensitive_text_is_not_announced(driver):
    assert driver("At 3 pm type otter42").sensitive
    assert collect_announcements(driver, hours=1) == ["As scheduled: Typed."]


@pytest.mark.parametrize("utterance", ["Cancel it.", "Cancel the scheduled mute.", "Don't mute the sound."])
def test_cancelled_command_goes_to_the_trash(driver, utterance):
    driver("Mute the sound in five minutes.")
    driver(utterance)
    assert collect_announcements(driver, minutes=5) == []
    assert "mute the sound" in driver("What's in the trash?").reply


def test_time_in_the_answer_to_a_confirmation_defers_the_command(driver):
    driver("Shut down the computer.")
    result = driver("Yes, but in an hour.")
    assert (result.actions, result.asks_about) == ((), "schedule.add")


def test_restated_command_replaces_the_scheduled_one(driver):
    driver("Lock the screen in five minutes.")
    driver("No, lock the screen in ten minutes.")
    assert driver("What commands are scheduled?").reply == "1 scheduled command: lock the screen, today at 2:10 PM."


def test_deferred_pronoun_keeps_its_skill(driver):
    driver("Set a timer for 5 minutes.")
    assert driver("Pause it in two minutes.").actions[0].slots["command"] == "pause the timer"
