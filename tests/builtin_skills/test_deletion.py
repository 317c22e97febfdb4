"""Destructive commands: confirmation, exceptions and the trash."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.builtin_skills.lists.items import ListItem
from assistant.skills.api import Call, Choice, Context, Deletion, Name, NoSettings, Plan, Skill, Trashed, plan_deletion
from assistant.storage.collections import Store
from tests.support.dialogue_driver import DialogueDriver, get_shared_driver

SETUP = [
    "Add vitamin C to my shopping list",
    "Add peanut butter to my packing list",
    "Note: the wifi password is on the fridge",
    "Remember that I parked on level four",
    "Set an alarm for 7 am",
    "Remind me at 5 pm to call Maria",
    "Set a pasta timer for ten minutes",
    "When I say focus time, pause the music",
    "What time is it?",
]
EXACT_DELETIONS = [
    "Take vitamin C off my shopping list",
    "Clear my packing list",
    "Delete my note about the wifi password",
    "Forget where I parked",
    "Cancel my 7 am alarm",
    "Cancel the reminder to call Maria",
    "Cancel the pasta timer",
    "Delete my focus time routine",
]
COLLECTIONS = ("list_items", "notes", "memories", "alarms", "reminders", "timers", "routines")


@pytest.fixture
def driver():
    return get_shared_driver()


def send_all(driver, *requests):
    return [driver(request) for request in requests][-1]


def get_records(driver):
    contents = driver.store.contents()
    return [record for name in COLLECTIONS for record in contents.get(name, [])]


@pytest.mark.parametrize("request_text", EXACT_DELETIONS)
def test_exact_deletion_runs_without_confirmation(driver, request_text):
    send_all(driver, *SETUP)
    record_count = len(get_records(driver))
    assert driver(request_text).route == "command"
    assert len(get_records(driver)) == record_count - 1


@pytest.mark.parametrize(
    "request_text",
    [
        *(f"{verb} my shopping list" for verb in ("Back up", "Copy", "Tidy up", "Hide", "Refresh", "Finish", "Print")),
        "Delete my note about the bank password",
        "Delete the password from my note about the wifi",
        "Take vitamin D off my shopping list",
        "Take butter off my packing list",
        "Clear my chopping list",
        "Cancel the reminder to call Mario",
        "Cancel the pastor timer",
        "Cancel my alarm if it snows tomorrow",
        "Tom, clear the shopping list",
        "Forget where Anna parked",
        "Delete my focus routine",
    ],
)
def test_unexplained_word_or_near_match_deletes_nothing(driver, request_text):
    send_all(driver, *SETUP)
    records = get_records(driver)
    driver(request_text)
    assert set(get_records(driver)) >= set(records)


@settings(max_examples=60)
@given(
    request_text=st.sampled_from(EXACT_DELETIONS),
    phrase=st.sampled_from(["unless Dave objects", "on Mars", "after the audit", "to save space", "halfway"]),
    separator=st.sampled_from([" ", ", "]),
    is_prefix=st.booleans(),
)
def test_added_content_phrase_prevents_unconfirmed_deletion(request_text, phrase, separator, is_prefix):
    driver = get_shared_driver()
    send_all(driver, *SETUP)
    records = get_records(driver)
    driver(separator.join([phrase, request_text] if is_prefix else [request_text, phrase]))
    assert set(get_records(driver)) >= set(records)


def test_near_match_question_names_the_target(driver):
    send_all(driver, *SETUP)
    assert (
        driver("Delete my note about the bank password").reply
        == "Delete the note “the wifi password is on the fridge”?"
    )
    assert driver("Yes").reply == "Deleted: the wifi password is on the fridge."


def test_case_accents_and_hyphens_match_exactly(driver):
    driver("Add Crème Fraîche and ice-cream to my shopping list")
    assert driver("Take creme fraiche and ice cream off my shopping list").route == "command"
    assert get_records(driver) == []


def test_clearing_a_large_list_is_confirmed_and_restorable(driver):
    driver.store.collection("list_items", ListItem).write(
        {key: ListItem("shopping", f"item {key}") for key in range(5039)}
    )
    expected = "Clear 5,039 items off your shopping list: item 0, item 1, item 2, item 3 and 5,035 more?"
    assert driver("Clear my shopping list").reply == expected
    driver("Yes")
    assert get_records(driver) == []
    driver("Bring back my shopping list")
    assert len(get_records(driver)) == 5039


def test_confirmation_is_repeated_if_the_targets_changed(driver):
    send_all(driver, "Add eggs and milk to my shopping list", "Clear my shopping list")
    driver.store.collection("list_items", ListItem).add(ListItem("shopping", "tea"))
    assert driver("Yes").reply == "Clear 3 items off your shopping list: eggs, milk and tea?"


@pytest.mark.parametrize(
    "request_text",
    [
        "Delete all my reminders except the one about my pills",
        "Cancel every reminder apart from the pills one",
        "Delete all but the pills reminder",
        "Clear my reminders, but keep the 5 pm one",
        "Get rid of all the reminders other than pills",
    ],
)
def test_exception_is_the_only_record_kept(driver, request_text):
    send_all(driver, "Remind me at 5 pm to take my pills", "Remind me at 6 pm to cook", "Remind me at 7 pm to run")
    assert driver(request_text).reply == "Cancel 2 reminders: cook, today at 6 PM and run, today at 7 PM?"
    driver("Yes")
    assert [reminder.text for reminder in get_records(driver)] == ["take my pills"]


@pytest.mark.parametrize(
    ("setup", "request_text", "kept_text"),
    [
        (["Add eggs, tea and milk to my list"], "Remove everything but tea from my shopping list", "tea"),
        (["Note: buy stamps", "Note: the boiler is old"], "Delete all my notes except the boiler one", "boiler"),
        (["Set an alarm for 6 am", "Set an alarm for 9 am"], "Cancel all my alarms except the 9 am one", "9, 0"),
        (["Rice timer, 9 minutes", "Egg timer, 5 minutes"], "Cancel all timers except the rice one", "rice"),
        (["Remember that I like tea", "Remember that my code is 12"], "Forget everything except my code", "code"),
    ],
)
def test_every_destructive_command_accepts_an_exception(driver, setup, request_text, kept_text):
    send_all(driver, *setup, request_text, "Yes")
    (record,) = get_records(driver)
    assert kept_text in repr(record)


def test_unknown_exception_deletes_nothing(driver):
    send_all(driver, "Remind me at 6 pm to cook", "Remind me at 7 pm to run")
    assert driver("Delete all my reminders except the dentist").reply.endswith("so I've deleted nothing.")
    assert len(get_records(driver)) == 2


def test_skip_keeps_the_rest_of_a_series(driver):
    send_all(driver, "Set an alarm for 6 am every day", "Skip my next alarm")
    (alarm,) = get_records(driver)
    assert (alarm.due.day, alarm.rrule) == (12, "FREQ=DAILY")


@pytest.mark.parametrize(
    ("deletion", "restoration"),
    [
        ("Clear my packing list", "Bring back my packing list"),
        ("Take vitamin C off my shopping list", "Restore the vitamin C"),
        ("Delete my note about the wifi password", "Undelete my note"),
        ("Cancel my 7 am alarm", "Bring my alarm back"),
        ("Cancel the reminder to call Maria", "Recover the reminder to call Maria"),
        ("Delete my focus time routine", "Undo that"),
        ("Delete my last note", "Undo"),
    ],
)
def test_another_process_restores_a_deletion(deletion, restoration):
    with closing(Store.open_default()) as first_store, closing(Store.open_default()) as second_store:
        first_driver = DialogueDriver(store=first_store)
        send_all(first_driver, *SETUP)
        first_driver.advance_clock(seconds=0)
        records = get_records(first_driver)
        first_driver(deletion)
        first_driver.services.skills.wait_for_jobs()
        assert get_records(first_driver) != records
        second_driver = DialogueDriver(store=second_store)
        second_driver(restoration)
        second_driver.advance_clock(seconds=0)
        assert get_records(first_driver) == records
        assert second_driver("What's in the trash?").reply == "The trash is empty."


def test_undo_does_not_reach_past_a_later_change(driver):
    send_all(driver, "Note: buy stamps", "Delete my last note", "Turn the volume up")
    driver.manager.reset()
    assert driver("Undo").reply == "There's nothing to undo."


def test_trash_keeps_a_record_for_30_days(driver):
    send_all(driver, "Note: buy stamps", "Delete my last note")
    driver.advance_clock(days=29)
    assert driver("What's in the trash?").reply == "The trash has 1 note, “buy stamps”."
    driver.advance_clock(days=2)
    assert driver.store.contents()["trash"] == []


def test_restored_series_does_not_ring_for_missed_occurrences(driver):
    send_all(driver, "Set an alarm for 6 am every day", "Cancel my alarm")
    driver.advance_clock(days=2)
    driver("Bring back my alarm")
    assert driver.advance_clock(seconds=1) == []
    assert driver.advance_clock(hours=16) == ["It's your 6 AM alarm."]


def test_undo_does_not_restore_an_erased_record(driver):
    token = send_all(driver, "Note: buy stamps", "Delete my last note").undo_token
    send_all(driver, "Empty the trash", "Yes")
    assert driver.undo_turn(token).reply == "I couldn't undo that. That is no longer in the trash."
    assert get_records(driver) == []


def test_third_party_command_gets_confirmation_and_trash():
    skill = Skill("plant", NoSettings)

    @skill.command("remove", destructive=True)
    def remove_plant(ctx: Context, name: Name) -> Plan:
        plants = ctx.store.collection("plants", str)
        choices = [Choice(key, plant, key=key) for key, plant in plants.all().items()]
        keys = ctx.pick_many(choices, name)
        targets = ctx.targets([choice for choice in choices if choice.value in keys], name)
        trashed = {choice.value: Trashed("plant", choice.name, choice.name) for choice in targets.choices}
        deletion = Deletion(targets, f"Dig up the {targets.names[0]}?")
        return plan_deletion(ctx, plants.edit(dict.fromkeys(keys)), "Done.", deletion, trashed)

    @skill.command("reset", destructive=True)
    def reset_garden(ctx: Context) -> Plan:
        """Bulldoze the garden."""
        return Plan("Done.", do=lambda: None, undo=lambda: None)

    driver = DialogueDriver(extra_skills=[skill])
    driver.store.collection("plants", str).add("tree fern")

    def call_command(command_name, **slots):
        return driver.run_action(Call(command_name, slots)).reply

    assert call_command("plant.remove", name="fern") == "Dig up the tree fern?"
    driver("No")
    assert call_command("plant.remove", name="tree fern") == "Done."
    assert driver("Restore the tree fern").reply == "Restored. 1 plant, tree fern."
    assert call_command("plant.reset") == "Shall I bulldoze the garden?"
