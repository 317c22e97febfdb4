"""Direct edits, and their interaction with spoken commands, the scheduler, the trash and the history."""

from contextlib import closing
from dataclasses import replace

import pytest

from assistant.builtin_skills.lists.items import ListItem
from assistant.errors import HarkenError
from assistant.events import Route, TurnResult
from assistant.organizer.repositories import Organizer
from assistant.paths import get_data_directory
from assistant.storage.history import History, HistoryRecord
from tests.support.dialogue_driver import NOW, DialogueDriver


def get_texts(repository, query=""):
    return [value.text for _, value in repository.search_records(query)]


def test_direct_edits_and_spoken_commands_share_records_scheduler_and_trash():
    driver = DialogueDriver()
    organizer = Organizer(driver.store, lambda: driver.now)
    organizer.lists.save_item(ListItem("My Shopping list", "lemons"))
    assert driver("What's on my shopping list?").reply == "Your shopping list has lemons."
    driver("Remind me to call Ana tomorrow at 9 am")
    organizer.reminders.save_entry("call Anna", "in 10 minutes", organizer.reminders.list_records()[0])
    assert driver.advance_clock(minutes=10) == ["Reminder: call Anna."]
    organizer.notes.delete_records([organizer.notes.save_note("The boiler is due in October")])
    driver("Restore my note about the boiler")
    assert get_texts(organizer.notes) == ["The boiler is due in October"]
    driver("Take lemons off my shopping list")
    organizer.trash.restore_entries([key for key, _ in organizer.trash.list_records()])
    assert get_texts(organizer.lists) == ["lemons"]


def test_deletion_erases_history_and_erasure_leaves_no_bytes(organizer):
    text = "My locker code is zqxjkvw"
    with closing(History.open_default()) as history:
        history.add(HistoryRecord(NOW, TurnResult(f"Note that {text}", Route.COMMAND, "Noted.", ("note.add",))))
        trash_keys = organizer.notes.delete_records([organizer.notes.save_note(text)])
        assert (history.search_turns(), get_texts(organizer.trash)) == ([], [text])
    organizer.trash.erase_entries(trash_keys)
    assert not any(b"qxjkvw" in path.read_bytes() for path in get_data_directory().iterdir())


def test_search_ignores_case_accents_and_word_order(organizer):
    for text in ("Crème fraîche from Søren", "Bread"):
        organizer.notes.save_note(text)
    assert get_texts(organizer.notes, "SOREN creme") == ["Crème fraîche from Søren"]
    assert get_texts(organizer.notes) == ["Bread", "Crème fraîche from Søren"]


def test_edit_preserves_concurrent_changes(organizer):
    key = organizer.lists.save_item(ListItem("shopping", "milk"))
    [original] = organizer.lists.list_records()
    organizer.lists.set_done(key, True)
    organizer.lists.save_item(replace(original.value, text="oat milk"), original)
    assert organizer.lists.list_records() == [(key, ListItem("shopping", "oat milk", is_done=True))]
    organizer.lists.save_item(replace(original.value, text="soy milk"), original)
    assert get_texts(organizer.lists) == ["oat milk", "soy milk"]
    organizer.lists.delete_records([key])
    organizer.lists.save_item(replace(original.value, text="rice milk"), original)
    assert get_texts(organizer.lists) == ["soy milk", "rice milk"]


def test_renaming_series_keeps_skipped_occurrence(organizer):
    organizer.alarms.skip_occurrence(organizer.alarms.save_entry("", "every day at 7 am"))
    key = organizer.alarms.save_entry("Gym", None, organizer.alarms.list_records()[0])
    entry = organizer.alarms.get_value(key)
    assert (entry.text, entry.due.day) == ("Gym", NOW.day + 2)


@pytest.mark.parametrize(
    "time_text",
    [
        "tomorrow at 6:45 am",
        "May 3rd 2028 at noon",
        "every other Thursday at 6 pm",
        "every weekday at 7 am",
        "the last Friday of every month at 9 am",
        "every day at 8 am until April 2nd",
        "every year on June 5th at 9 am",
    ],
)
def test_displayed_time_parses_to_same_schedule(organizer, time_text):
    entry = organizer.reminders.parse_entry("", time_text)
    assert organizer.reminders.parse_entry("", entry.format_due_time(NOW)) == entry


@pytest.mark.parametrize(
    ("text", "time_text", "message"),
    [("", "at 5 pm", "is empty"), ("Call", "soonish", "not a time"), ("a" * 10_001, "at 5 pm", "10,000")],
    ids=["empty", "unparsed", "long"],
)
def test_invalid_reminder_is_rejected(organizer, text, time_text, message):
    with pytest.raises(HarkenError, match=message):
        organizer.reminders.save_entry(text, time_text)
    assert organizer.reminders.list_records() == []
