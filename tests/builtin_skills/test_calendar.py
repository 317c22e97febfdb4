"""Conversations with the calendar skill, on a copy of the sample calendar. It is Wednesday at 2 PM."""

import shutil
import subprocess
import sys

import pytest

from assistant.calendars.instances import CACHE_FILE_NAME
from assistant.errors import HarkenError
from assistant.organizer.repositories import Organizer
from assistant.settings.schema import Settings
from assistant.storage.trash import Trash
from tests.support.calendars import SAMPLE_CALENDAR_PATH
from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver(tmp_path):
    path = shutil.copy(SAMPLE_CALENDAR_PATH, tmp_path)
    return get_shared_driver().reset(Settings(skills={"calendar": {"enabled": True, "files": [path]}}))


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("What's on my calendar today?", "2 events today: Standup at 9:30 AM and Design sync at 4 PM."),
        ("What's on next week?", "Company offsite all day. Also Standup at 9:30 AM on 5 days."),
        ("What's coming up tomorrow?", "2 events tomorrow"),
        ("When's my next meeting?", "Design sync is today from 4 PM to 4:30 PM."),
        ("When is my next one on one with Maria?", "1:1 with Maria is Tuesday from 3 PM"),
        ("What time is the stand up tomorrow?", "Standup is tomorrow from 9:30 AM"),
        ("What's on my calendar tomorrow?|Where is the second one?", "is at Room 4"),
        ("Am I free tomorrow at 2:30?", "You have Budget review tomorrow from 2 PM to 3 PM. You're next free at 3 PM."),
        ("Find me an hour on Friday.", "Friday from 9:45 AM to 11 AM and from 12 PM to 6 PM"),
        ("Schedule a meeting with Priya tomorrow at 2:30 for 45 minutes.", "to 3:15 PM. That clashes with Budget"),
        ("Schedule a meeting tomorrow at 10 with Priya.", "Meeting with Priya, tomorrow from 10 AM"),
        ("Put dinner with Ana in my calendar on Friday at 7.", "Friday from 7 PM to 8 PM"),
        ("Create an event.|Piano lesson.|Saturday.|From 10 to 11:30.", "Piano lesson, Saturday from 10 AM to 11:30 AM"),
        ("Add Mum's birthday to my calendar on June 5th.", "June 5th, all day"),
        ("Schedule lunch with Sam on Saturday at noon.|No, make it 1.|What's on Saturday?", "1 event on Saturday"),
        ("When is the budget review?|Move it to 4.", "Moved: Budget review, tomorrow from 4 PM to 5 PM."),
        ("Move my one on one with Maria to Wednesday.", "Moved just this one: 1:1 with Maria, Wednesday, March 17th"),
        ("Add parents' evening to my calendar on Friday from 5 to 7 pm.", "evening, Friday from 5 PM to 7 PM"),
        ("Schedule a weekly team lunch on Fridays at noon.", "Team lunch, every Friday, starting Friday from 12 PM"),
        ("Push my 2 o'clock tomorrow back by half an hour.", "tomorrow from 2:30 PM to 3:30 PM"),
        ("Make the budget review 30 minutes longer.", "tomorrow from 2 PM to 3:30 PM"),
        ("Move the design sync to 5.", "has guests: Priya Shah. Make it today from 5 PM to 5:30 PM?"),
        ("Move the standup to 10.|Just this one.|What do I have on Friday?", "Standup at 9:30 AM"),
        ("Move the standup to 10.|The whole series.|What do I have on Friday?", "Standup at 10 AM"),
        ("Cancel Friday's standup.|What's on next week?", "on 5 days"),
        ("Cancel the standup.|All of them.", "Cancel the whole series of Standup?"),
        ("Cancel my 4 o'clock.|No.|When's my next meeting?", "Design sync"),
        ("Clear my calendar tomorrow.|Yes.|What do I have tomorrow?", "Nothing on your calendar tomorrow."),
        ("Clear my calendar tomorrow.|Yes.|Undo that.|What do I have tomorrow?", "2 events"),
        ("Cancel the budget review.|Undo that.|What's in the trash?", "The trash is empty."),
        ("Cancel the budget review.|Restore the budget review.|Undo that.|What do I have tomorrow?", "1 event"),
        ("Delete the budget review meeting permanently.|Yes.|What's in the trash?", "The trash is empty."),
        ("Move the budget review a month later.", "Sunday, April 11th from 2 PM"),
        ("Push the budget review back a month.", "Sunday, April 11th from 2 PM"),
        ("Move the budget review to next month.", "April 11th from 2 PM"),
        ("Move the budget review to next year.", "March 11th, 2028"),
        ("Cancel the standup until Monday.", "Cancel 3 events"),
        ("Cancel the standup next week.|Yes.|When is the standup on March 22nd?", "9:30 AM"),
        ("Cancel the standup next week.", "Cancel 5 events"),
        ("Cancel the standup from next week.", "I can't end a series"),
        ("Cancel the marketing meeting.", "I can't find “marketing meeting”"),
        ("Remind me ten minutes before the budget review.", "Tomorrow at 1:50 PM: Budget review at 2 PM."),
        ("Remind me an hour before my dentist appointment to eat.", "Friday at 10 AM: eat."),
        ("When's my next meeting?|Remind me ten minutes before.", "Today at 3:50 PM: Design sync"),
        ("Remind me ten minutes before the launch party.", "Before what time?"),
    ],
)
def test_last_reply(driver, turns, expected):
    assert expected in [driver(text).reply for text in turns.split("|")][-1]


@pytest.mark.parametrize("text", ["What time is the Super Bowl?", "Cancel my subscription."])
def test_name_that_is_no_event_goes_to_chat_whether_the_skill_is_on_or_off(driver, text):
    assert driver(text).route == driver.reset()(text).route == "chat"


@pytest.mark.parametrize("text", ["What's on my calendar today?", "Am I free tomorrow?", "Move my 3 pm meeting to 4."])
def test_request_says_how_to_set_it_up(text):
    assert "Settings, under Skills. It also needs a calendar file" in get_shared_driver()(text).reply


def test_question_that_a_memory_answers_is_left_to_it(driver):
    for _ in ("on", "off"):
        driver("Remember that my vet appointment is on Friday.")
        assert driver("When is my vet appointment?").route == "chat"
        driver.reset()


def test_cancelled_events_are_restored_in_a_later_conversation(driver, tmp_path):
    driver("Clear my calendar tomorrow.")
    driver("Yes.")
    driver.manager.reset()
    assert "Budget review on March 11" in driver("What's in the trash?").reply
    driver("Bring back the budget review.")
    with pytest.raises(HarkenError, match="switched off"):
        Organizer(driver.store, lambda: driver.now).trash.restore_entries(Trash(driver.store).get_entries())
    driver("Restore the standup.")
    restored, original = (path.read_bytes() for path in (tmp_path / SAMPLE_CALENDAR_PATH.name, SAMPLE_CALENDAR_PATH))
    assert sorted(restored.splitlines()) == sorted(original.splitlines())
    assert not Trash(driver.store).get_entries()


def test_switching_the_skill_off_erases_the_copy_of_remote_calendars(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(driver.store, "path", tmp_path / "harken.db")
    (cache_path := tmp_path / CACHE_FILE_NAME).touch()
    driver.services.apply_settings(driver.services.skills.settings)
    assert cache_path.exists()
    driver.services.apply_settings(Settings())
    assert not cache_path.exists()


def test_missing_file_is_not_reported_as_a_free_day(driver, tmp_path):
    (tmp_path / SAMPLE_CALENDAR_PATH.name).unlink()
    assert driver("Am I free tomorrow?").reply.startswith("I can't find the calendar file")


def test_loading_the_skill_imports_no_calendar_library():
    code = "import sys, assistant.builtin_skills.calendar; sys.exit('icalendar' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
