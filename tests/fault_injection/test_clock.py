"""Clock changes: timers measure elapsed time, alarms follow wall-clock time, and missed alerts fire once."""

import re
from datetime import timedelta

from tests.support.dialogue_driver import NOW
from tests.support.virtual_sound_card import wait_until


def wait_for_alert(process, text):
    """Wait for an announcement that contains `text`, silence it and return its output line."""
    notices = wait_until(lambda: process.find_notices(text))
    assert notices
    process("stop")
    return notices[0]


def has_about_ten_hours_left(process):
    return re.match(r"10 hours left|9 hours\D+5\d minutes left", process("how long is left on my timer"))


def test_clock_jump_preserves_timer_duration_and_reminder_time(assistant_process):
    assistant_process("set a tea timer for ten hours")
    assistant_process("remind me to feed the cat at 4 pm")
    assistant_process.set_clock(NOW + timedelta(days=3))
    assert "It was due" in wait_for_alert(assistant_process, "feed the cat")
    assert has_about_ten_hours_left(assistant_process)

    assistant_process("remind me to call Ada at 3 pm")
    assistant_process.set_clock(NOW)
    assert wait_until(lambda: has_about_ten_hours_left(assistant_process))
    assert "call Ada" in assistant_process("what are my reminders")
    assert assistant_process.find_notices("tea timer") == assistant_process.find_notices("call Ada") == []


def test_daily_reminder_is_rescheduled_after_clock_is_set_back_a_year(assistant_process):
    assistant_process("remind me to take my pills every day at 7 am")
    assistant_process.set_clock(NOW + timedelta(days=365))
    wait_for_alert(assistant_process, "pills")
    assistant_process.output_lines.clear()
    assistant_process.set_clock(NOW)
    assert wait_until(lambda: "pills" in assistant_process("what are my reminders for tomorrow"))


def test_alerts_missed_during_suspend_fire_once_and_keep_recurring(assistant_process):
    assistant_process("set a tea timer for ten minutes")
    assistant_process("remind me to take my pills every day at 7 am")
    assistant_process.set_clock(NOW + timedelta(days=3), during_suspend=True)
    missed_alert = wait_for_alert(assistant_process, "pills")
    assert (missed_alert.count("pills"), "It was due" in missed_alert) == (1, True)
    assert wait_until(lambda: assistant_process.find_notices("tea timer ended 2 days"))

    assistant_process("stop")
    assistant_process.output_lines.clear()
    assistant_process.set_clock(
        (NOW + timedelta(days=4)).replace(hour=7, second=1), during_suspend=True
    )  # Daylight saving time has started.
    on_time_alert = wait_for_alert(assistant_process, "pills")
    assert (on_time_alert.count("pills"), "It was due" in on_time_alert, "tea" in on_time_alert) == (1, False, False)


def test_timezone_change_shifts_absolute_but_not_relative_reminders(assistant_process):
    assistant_process("remind me to feed the cat at 7 pm")
    assistant_process("remind me to stretch in one hour")
    assistant_process.set_timezone("America/Los_Angeles")
    assert "11" in assistant_process("what time is it")
    assistant_process.set_clock(NOW + timedelta(hours=5, minutes=30), during_suspend=True)  # After 19:00 in New York.
    assert "cat" not in wait_for_alert(assistant_process, "stretch")
    assistant_process.set_clock(NOW + timedelta(hours=8, seconds=1), during_suspend=True)
    assert "It was due" not in wait_for_alert(assistant_process, "feed the cat")


def test_note_order_survives_backward_clock_jump(assistant_process):
    assistant_process("make a note that the key is under the mat")
    assistant_process.set_clock(NOW - timedelta(days=1))
    assistant_process("make a note that the boiler is fixed")
    assert "boiler" in assistant_process("read my last note")
