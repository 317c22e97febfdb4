import pytest

from assistant.builtin_skills.note import Note
from tests.support.dialogue_driver import NOW, get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()


def test_list_name_variants_resolve_to_same_list(driver):
    driver("add call Sam to my to-do list")
    driver("add fix the tap to my todo list")
    driver("add milk to my shopping list")
    driver("add eggs to the grocery list")
    driver("add holly to my Christmas shopping list")
    assert driver("what's on my to do list").reply == "Your to-do list has call Sam and fix the tap."
    assert driver("read my shopping list").reply == "Your shopping list has milk and eggs."
    assert driver("what lists do I have").reply == "You have 3 lists: to-do, shopping and christmas shopping."


def test_an_item_is_not_added_twice(driver):
    driver("add milk to my shopping list")
    assert driver("add Milk to my shopping list").reply == "Your shopping list already has Milk."


def test_removal_disambiguates_matches_and_reports_missing_items(driver):
    driver("add oat milk, goat milk and pasta to my shopping list")
    assert driver("take milk off my shopping list").options == ("oat milk", "goat milk")
    driver("the goat milk")
    assert driver("remove pastor and jam from my list").reply == "Take pasta off your shopping list?"
    assert driver("yes").reply.endswith("pasta off your shopping list. I can't find jam.")
    assert driver("read my list").reply == "Your shopping list has oat milk."


def test_clearing_asks_which_list_and_can_be_undone(driver):
    driver("add tea to my shopping list")
    driver("add socks to my packing list")
    driver.manager.reset()
    assert driver("clear my list").options == ("shopping", "packing")
    driver("packing")
    assert driver("read my packing list").reply == "Your packing list is empty."
    driver("undo")
    assert "socks" in driver("read my packing list").reply


def test_long_list_is_truncated_unless_requested_in_full(driver):
    for batch in "abc":
        driver(f"add {', '.join(f'{batch}{number}' for number in range(10))} to my shopping list")
    assert driver("read my shopping list").reply.endswith("and 19 more.")
    assert driver("read the whole list").reply.endswith("c8 and c9.")


def test_note_text_is_stored_verbatim(driver):
    driver('Take a note: ask Zoë re "Q3 plan", no, Q4; 50% done!')
    assert driver("read my last note").reply == 'Your note says: ask Zoë re "Q3 plan", no, Q4; 50% done!'


def test_one_note_is_found_among_ten_thousand(driver):
    notes = {key: Note(f"Routine entry number {key}", NOW) for key in range(10_000)}
    driver.store.collection("notes", Note).write(notes | {5: Note("The boiler was serviced in May", NOW)})
    assert "serviced in May" in driver("what did I write about servicing the boiler").reply
    assert len(driver("read my notes").reply) < 200
    assert driver("delete all my notes").reply.startswith("Delete 10,000 notes: ")
    driver("no")
    driver("delete the note about the boiler")
    assert driver("find my note about the boiler").reply == "You have no notes about the boiler."
