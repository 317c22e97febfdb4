"""Ticking off, due times and priorities; the stopwatch; the briefing; and routines on a schedule."""

import datetime as dt

import pytest

from assistant.builtin_skills.briefing.speech import MAX_SPOKEN_CHARACTERS
from assistant.builtin_skills.lists.items import ListItem, get_item_collection
from assistant.language.en.past_periods import parse_past_period
from assistant.language.en.tts_normalizer import normalize_for_tts
from assistant.settings.schema import Settings
from tests.support.dialogue_driver import NOW, get_shared_driver

TODAY = NOW.date()


@pytest.fixture
def driver():
    driver = get_shared_driver()
    for item in (
        ListItem("shopping", "milk"),
        ListItem("shopping", "eggs"),
        ListItem("to-do", "call the plumber"),
        ListItem("to-do", "pay the rent", TODAY - dt.timedelta(1)),
        ListItem("to-do", "send the invoice", TODAY + dt.timedelta(2), dt.time(17)),
    ):
        get_item_collection(driver.store).add(item)
    return driver


def get_item(driver, text):
    return next((item for item in get_item_collection(driver.store).all().values() if item.text == text), None)


def write_calendar(path, titles):
    events = (
        f"BEGIN:VEVENT\nUID:{index}\nSUMMARY:{title}\n"
        f"DTSTART:20270310T{9 + 2 * index % 14:02}4500\nDURATION:PT30M\nEND:VEVENT\n"
        for index, title in enumerate(titles)
    )
    path.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n")
    return Settings(skills={"calendar": {"enabled": True, "files": [str(path)]}})


def test_record_without_the_new_fields_is_an_open_item(driver):
    driver.store.write_json("list_items", {1: b'{"list": "old", "text": "tea"}'})
    assert get_item(driver, "tea") == ListItem("old", "tea", priority="normal", is_done=False)


def test_ticked_item_is_kept_but_not_read(driver):
    assert driver("Tick off the milk.").reply == "Okay, ticked off milk."
    assert driver("What's on my shopping list?").reply == "Your shopping list has eggs."
    assert driver("What have I ticked off?").reply == "1 item ticked off: milk."
    driver("Untick the milk.")
    assert not get_item(driver, "milk").is_done


def test_ticked_item_can_be_added_again_or_cleared(driver):
    driver("Cross milk and eggs off my shopping list.")
    driver("Add milk to my shopping list.")
    driver("Clear the completed items from my shopping list.")
    assert (get_item(driver, "milk"), get_item(driver, "eggs")) == (ListItem("shopping", "milk"), None)


def test_near_match_is_confirmed_and_an_exception_is_kept_open(driver):
    assert driver("Tick off the plummer.").reply != "Okay, ticked off call the plumber."
    driver("No.")
    driver("Tick off everything on my shopping list except the eggs.")
    driver("Yes.")
    assert [get_item(driver, text).is_done for text in ("milk", "eggs", "call the plumber")] == [True, False, False]


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("Mark call the plumber as urgent.", ListItem("to-do", "call the plumber", priority="high")),
        (
            "Make the plumber task due tomorrow at 9 am.",
            ListItem("to-do", "call the plumber", TODAY + dt.timedelta(1), dt.time(9)),
        ),
        ("Move the invoice task to Monday.", ListItem("to-do", "send the invoice", dt.date(2027, 3, 15), dt.time(17))),
        ("Remove the due date from pay the rent.", ListItem("to-do", "pay the rent")),
        (
            "Add a high priority task to book flights, due Friday.",
            ListItem("to-do", "book flights", dt.date(2027, 3, 12), None, "high"),
        ),
        ("Add a high chair to my shopping list.", ListItem("shopping", "a high chair")),
        ("Rename my shopping list to errands.", ListItem("errands", "milk")),
    ],
)
def test_change_is_stored_and_can_be_undone(driver, utterance, expected):
    items = dict(get_item_collection(driver.store).all())
    driver(utterance)
    assert get_item(driver, expected.text) == expected
    driver("Undo that.")
    assert get_item_collection(driver.store).all() == items


def test_renaming_onto_an_existing_list_asks_first(driver):
    assert "Merge" in driver("Rename my to-do list to shopping.").reply
    assert get_item(driver, "pay the rent").list == "to-do"


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("What's due today?", "1 item due today: pay the rent (due yesterday)."),
        ("What's due tomorrow?", "You have nothing due tomorrow."),
        ("Is anything overdue?", "1 item overdue: pay the rent (due yesterday)."),
        ("What tasks are due next week?", "You have nothing due next week."),
        ("When is the invoice task due?", "Send the invoice is due Friday at 5 PM."),
    ],
)
def test_due_items_are_read(driver, utterance, expected):
    assert driver(utterance).reply == expected


def test_stopwatch_counts_laps_and_skips_a_pause(driver):
    replies = []
    for utterance in (
        "Start the stopwatch.",
        "Lap.",
        "Pause it.",
        "Start the stopwatch.",
        "Lap.",
        "Stop the stopwatch.",
    ):
        replies.append(driver(utterance).reply)
        driver.advance_clock(seconds=12.5)
    assert replies == [
        "Stopwatch started.",
        "Lap 1, 12.5 seconds.",
        "Paused, at 25 seconds.",
        "Resumed, from 25 seconds.",
        "Lap 2, 25 seconds. Total, 37.5 seconds.",
        "Stopped, at 50 seconds.",
    ]
    assert driver("Start the stopwatch.").reply == "Stopwatch started."
    driver("Undo that.")
    assert driver("What's on the stopwatch?").reply == "50 seconds, stopped."


def test_briefing_joins_the_sources_that_are_on(driver, tmp_path):
    driver("Remind me every day at 6 pm to stretch.")
    driver.services.apply_settings(write_calendar(tmp_path / "a.ics", ["Standup", "Lunch", "Retro", "Budget review"]))
    assert driver("How's my day?").reply == (
        "Today you have 2 more events: Retro at 1:45 PM and Budget review at 3:45 PM. 1 reminder: stretch at 6 PM. "
        "1 task due: pay the rent (overdue)."
    )
    assert driver("How does Friday look?").reply == (
        "Friday you have 1 reminder: stretch at 6 PM. 1 task due: send the invoice by 5 PM."
    )


def test_full_day_is_shortened_but_keeps_its_counts(driver, tmp_path):
    for index in range(200):
        get_item_collection(driver.store).add(ListItem("to-do", f"file the quarterly report number {index}", TODAY))
    driver.services.apply_settings(write_calendar(tmp_path / "a.ics", ["Quarterly planning session " * 9] * 70))
    reply = driver("Give me my briefing.").reply
    assert "50 more events" in reply and "201 tasks due" in reply
    assert len(normalize_for_tts(reply)) <= MAX_SPOKEN_CHARACTERS


@pytest.mark.parametrize(
    "utterance",
    ["Run my morning routine every weekday at 7 am.", "Every weekday at 7 am, give me my briefing."],
)
def test_routine_or_briefing_runs_on_a_schedule(driver, utterance):
    driver("When I say morning, set the volume to 30 and give me my briefing.")
    assert [action.name for action in driver(utterance).actions] == ["schedule.add"]
    for hours in (17, 24):
        driver.advance_clock(hours=hours)
    assert len(driver.announcements) == 2 and "2 tasks due" in driver.announcements[1]


@pytest.mark.parametrize(
    ("text", "expected_start", "expected_end"),
    [
        ("yesterday", "03-09 00", "03-10 00"),
        ("this morning", "03-10 00", "03-10 12"),
        ("since Monday", "03-08 00", "03-11 00"),
        ("on Friday", "03-05 00", "03-06 00"),
        ("last week", "03-01 00", "03-08 00"),
        ("in the last hour", "03-10 13", "03-11 00"),
        ("overnight", "03-09 18", "03-10 08"),
    ],
)
def test_past_period_resolves_backwards(text, expected_start, expected_end):
    assert [f"{bound:%m-%d %H}" for bound in parse_past_period(text).resolve(NOW)] == [expected_start, expected_end]
