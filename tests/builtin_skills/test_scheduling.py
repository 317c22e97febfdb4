"""Timers, alarms and reminders on a simulated clock."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from assistant.builtin_skills.calls import SILENCE_CALL
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry, to_fixed_offset
from assistant.events import Route
from assistant.settings.schema import Settings
from assistant.skills import scheduler
from assistant.storage.collections import Store
from tests.support.dialogue_driver import NOW, DialogueDriver, get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()


def get_due_times(driver):
    return [f"{entry.due:%a %H:%M}" for entry in driver.services.scheduler.get_agenda()]


@pytest.mark.parametrize(
    "utterance", ["Stop.", "Okay!", "Thanks.", "Turn it off.", "Stop the timer.", "Cancel the alarm."]
)
def test_silencing_expired_timer_leaves_other_timers_running(driver, utterance):
    driver("set a tea timer for three minutes")
    driver("set a timer for two hours")
    assert driver.advance_clock(seconds=179) == []
    assert driver.advance_clock(seconds=1) == ["Your tea timer is done."]
    assert driver.advance_clock(minutes=30) == [] and driver.services.scheduler.get_ringing_alerts() == (
        "Your tea timer is done.",
    )
    driver(utterance)
    assert driver.services.scheduler.get_ringing_alerts() == () and get_due_times(driver) == ["Wed 16:00"]
    assert driver("okay").route is Route.CHAT


def test_paused_timer_keeps_remaining_time(driver):
    driver("set a timer for ten minutes")
    driver.advance_clock(minutes=4)
    driver("pause the timer")
    assert driver.advance_clock(hours=1) == []
    assert driver("start the timer again").reply == "Resumed. 6 minutes left."
    assert driver("start the timer again").reply == "Restarted. 10 minutes left."


def test_subtracting_more_than_remaining_time_fails(driver):
    driver("set a timer for two minutes")
    assert not driver("take five minutes off the timer").actions[0].ok and get_due_times(driver) == ["Wed 14:02"]


def test_adding_time_to_a_ringing_timer_makes_it_ring_again(driver):
    driver("set an egg timer for one minute")
    driver.advance_clock(minutes=1)
    driver("add two more minutes")
    assert driver.services.scheduler.get_ringing_alerts() == () and driver.advance_clock(minutes=2) == [
        "Your egg timer is done."
    ]


def test_selecting_expired_choice_does_not_fall_back_to_other_timer(driver):
    driver("set a tea timer for one minute")
    driver("set a rice timer for an hour")
    driver("pause the timer")
    driver.advance_clock(minutes=1)
    assert not driver("the tea timer").actions[0].ok and get_due_times(driver) == ["Wed 15:00"]


def test_clock_jump_does_not_shorten_a_timer(driver, monkeypatch):
    driver("set a timer for ten minutes")
    driver.services.scheduler.poll_due_alerts()
    boot_timestamp = scheduler.get_boot_timestamp()
    with monkeypatch.context() as patch:
        patch.setattr(scheduler, "get_boot_timestamp", lambda: boot_timestamp + 3600)
        assert driver.advance_clock(hours=1) == []
        assert driver.advance_clock(minutes=10, seconds=1) == ["Your 10-minute timer is done."]
    driver.services.scheduler.poll_due_alerts()


def test_alert_can_be_snoozed_shortly_after_being_silenced(driver):
    driver("remind me to take my pills at three")
    assert driver.advance_clock(hours=1) == ["Reminder: take your pills."]
    driver.run_action(SILENCE_CALL)
    assert driver("snooze").reply == "Snoozed. 9 minutes."
    assert driver.advance_clock(minutes=9) == ["Reminder: take your pills."]
    driver("stop")
    driver.advance_clock(minutes=5)
    assert driver("snooze").reply == "Nothing is ringing."


def test_alert_can_be_silenced_while_alarm_skill_is_disabled(driver):
    driver("set an alarm for 3 pm")
    driver.services.apply_settings(Settings(skills={"alarm": {"enabled": False}}))
    assert driver.advance_clock(hours=1) == ["It's your 3 PM alarm."]
    driver("stop")
    assert driver.services.scheduler.get_ringing_alerts() == ()


def test_missed_recurring_alarm_fires_once_and_keeps_its_hour_across_dst(driver):
    driver("set an alarm for 7 am every weekday")
    assert driver.advance_clock(days=3) == ["It's your 7 AM alarm. It was due Thursday, March 11th, 2027 at 7 AM."]
    assert get_due_times(driver) == ["Mon 07:00"]


def test_cancelling_one_occurrence_keeps_the_series(driver):
    driver("set an alarm for 7 am every weekday")
    driver("cancel my alarm for Friday")
    driver.advance_clock(hours=17)
    assert get_due_times(driver) == ["Mon 07:00"]


def test_zone_change_preserves_wall_clock_times_and_relative_delays(driver):
    driver("wake me at 7 am")
    driver("remind me to land in an hour")
    driver.now = driver.now.astimezone(ZoneInfo("America/Los_Angeles"))
    assert get_due_times(driver) == ["Wed 12:00", "Thu 07:00"]


def test_turning_off_pending_alarm_requires_confirmation(driver):
    driver("wake me at 7 am")
    driver("what time is it")
    assert driver("turn off my alarm").reply == "Nothing is ringing. Turn off the next alarm, tomorrow at 7 AM?"
    driver("yes")
    assert get_due_times(driver) == []


def test_rescheduling_preserves_unspecified_fields(driver):
    driver("set an alarm for 6 am every Monday")
    driver("remind me to call the bank on Friday at 4 pm")
    driver("change my alarm to 6:30")
    driver("move the bank reminder to Thursday")
    assert get_due_times(driver) == ["Thu 16:00", "Mon 06:30"]
    assert "every Monday" in driver("what alarms do I have").reply


def test_timers_and_ringing_state_are_shared_between_processes(tmp_path):
    app, command_line = (DialogueDriver(store=Store(tmp_path / "harken.db")) for _ in range(2))
    app.services.scheduler.poll_due_alerts()
    command_line("set a timer for one minute")
    assert app.advance_clock(minutes=6) == ["Your 1-minute timer ended 5 minutes ago."]
    assert (
        command_line.advance_clock(minutes=6) == []
        and command_line.services.scheduler.get_ringing_alerts() == app.services.scheduler.get_ringing_alerts() != ()
    )


def test_replies_are_truncated_with_a_thousand_reminders(driver):
    times = (to_fixed_offset(NOW) + timedelta(hours=hours) for hours in range(1, 1001))
    entries = {key: ScheduleEntry(f"errand {key}", time, time) for key, time in enumerate(times, 1)}
    driver.store.collection("reminders", ScheduleEntry).write(entries | {77: ScheduleEntry("oil the hinges", NOW, NOW)})
    reply = driver("what are my reminders").reply
    assert reply.startswith("1,000 reminders") and reply.endswith("and 997 more.")
    assert "oil the hinges" in driver("cancel the reminder about the hinges").reply
    (text,) = driver.advance_clock(days=100)
    assert text.startswith("999 things came due") and len(text) < 300


def test_bulk_cancellation_requires_confirmation(driver):
    for hour in range(3, 9):
        driver(f"set an alarm for {hour} am")
    assert driver("cancel my alarms").reply.startswith("Cancel 6 alarms: ") and len(get_due_times(driver)) == 6
    driver("yes")
    assert get_due_times(driver) == []
