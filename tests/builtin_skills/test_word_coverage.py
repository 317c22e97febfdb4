"""No word of a request is dropped or misused by the math, list, note, memory, web and desktop skills."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.builtin_skills.lists.items import ListItem
from assistant.builtin_skills.math import parser, quantities, units
from assistant.builtin_skills.note import Note
from assistant.language.en.list_items import split_items
from assistant.text.limits import MAX_TEXT_CHARS
from assistant.text.spelling import find_phrase, respell_text
from tests.support.dialogue_driver import get_shared_driver

BOILER_NOTE = "the boiler service is on Tuesday, call 555 0134"


@pytest.fixture
def driver():
    return get_shared_driver()


def get_list_items(driver):
    return [(item.list, item.text) for item in driver.store.collection("list_items", ListItem).all().values()]


def get_note_texts(driver):
    return [note.text.rstrip(".") for note in driver.store.collection("notes", Note).all().values()]


def has_succeeded(turn):
    return any(action.ok for action in turn.actions)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What's $5 minus 75 cents?", "is $4.25."),
        ("What's 5 pounds minus 70 pence?", "is £4.30."),
        ("What's 2 dollars 50 plus 80 cents?", "is $3.30."),
        ("Split 90 dollars 4 ways.", "is $22.50."),
        ("What's the sum of $12, 15 and 9?", "is $36."),
        ("What's 1 kg minus 250 grams?", "is 0.75 kilograms."),
        ("What's 90 minutes times 3 in hours?", "is 4.5 hours."),
        ("What's 2 hours and 30 minutes plus 45 minutes?", "is 3.25 hours."),
        ("What's 100 miles divided by 2 hours?", "is 50 miles per hour."),
        ("What's 3 meters times 400 cm?", "is 12 square meters."),
        ("What's 12 below zero Fahrenheit in Celsius?", "is about -24.4 degrees Celsius."),
        ("What's 1 m 75 in feet?", "is about 5.74 feet."),
    ],
)
def test_units_take_part_in_the_calculation(driver, question, expected):
    units.is_length(units.find_unit(["meter"]))  # Loads pint outside the planning timeout.
    assert driver(question).reply.endswith(expected)


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from([("kg", "grams", 1000), ("dollars", "cents", 100)]))
def test_sum_of_unit_and_subunit_is_exact(major_count, minor_count, unit_pair):
    major_unit, minor_unit, ratio = unit_pair
    term = parser.parse_expression(f"{major_count} {major_unit} plus {minor_count} {minor_unit}").term
    assert (
        quantities.evaluate_quantity(term, quantities.Quantity(0)).number * ratio == major_count * ratio + minor_count
    )


@pytest.mark.parametrize(
    "question",
    [
        "What's 100 plus 50 without tax?",
        "What's 5 minus 75 cents?",
        "What's 5 kg plus 3 miles?",
        "What's $5 plus 3 euros?",
        "How many hours in a day on Mars?",
    ],
)
def test_sum_with_an_unexplained_word_is_not_answered(driver, question):
    assert not has_succeeded(driver(question))


def test_follow_up_replaces_one_operand(driver):
    driver("What's 20% of 80?")
    assert driver("And of 120?").reply == "20% of 120 is 24."
    assert driver("What about 25%?").reply == "25% of 120 is 30."
    assert driver("What about a third?").reply == "1/3 of 120 is 40."
    assert driver("No, I meant 7 times 6.").reply == "7 times 6 is 42."
    assert not has_succeeded(driver("What about 5?"))


@pytest.mark.parametrize(
    "expected",
    [
        ["two and a half pounds of mince", "a hundred and twenty envelopes"],
        ["a pound and a half of beef", "a dozen eggs"],
        ["email Priya and Tom about the trip"],
        ["call the vet", "fix the gate"],
        ["wash and dry the car"],
        ["water bottles", "socks"],
        ["a card for Ann and Joe", "fish and chips"],
    ],
)
def test_items_split_only_between_items(expected):
    assert split_items(" and ".join(expected)) == expected


@pytest.mark.parametrize(
    ("item", "request_text", "expected"),
    [
        ("tea", "Swap tea for coffee on my shopping list.", ("shopping", "coffee")),
        ("two lemons", "Change the lemons to three on my shopping list.", ("shopping", "three lemons")),
        ("call Tom", "Change Tom to Tim on my shopping list.", ("shopping", "call Tim")),
        ("tea", "Move tea from my shopping list to my work list.", ("work", "tea")),
    ],
)
def test_list_edit_is_applied_and_undone(driver, item, request_text, expected):
    driver(f"Add {item} to my shopping list.")
    driver(request_text)
    assert get_list_items(driver) == [expected]
    driver("Undo.")
    assert get_list_items(driver) == [("shopping", item)]


@pytest.mark.parametrize(
    "request_text",
    ["Swap milk for juice on my shopping list.", "Move goat milk from my shopping list to my work list."],
)
def test_near_match_is_not_edited_without_confirmation(driver, request_text):
    driver("Add oat milk to my shopping list.")
    driver(request_text)
    assert get_list_items(driver) == [("shopping", "oat milk")]


@pytest.mark.parametrize("request_text", ["Put milk back on my list.", "Put it back on my list."])
def test_removed_item_is_put_back(driver, request_text):
    driver("Add milk to my shopping list.")
    driver("Take milk off my list.")
    driver(request_text)
    assert get_list_items(driver) == [("shopping", "milk")]


def test_due_date_is_stored_and_other_trailing_words_are_declined(driver):
    driver("Add renew passport to my to-do list, due Friday.")
    driver("Add socks to my packing list in red.")
    assert get_list_items(driver) == [("to-do", "renew passport")]
    assert driver("What's on my to-do list?").reply == "Your to-do list has renew passport (due Friday)."


def test_enumeration_after_a_list_command_goes_to_the_named_list(driver):
    driver("Add rice to my shopping list.")
    driver("Add eggs and bread to my packing list.")
    assert get_list_items(driver) == [("shopping", "rice"), ("packing", "eggs"), ("packing", "bread")]


def test_new_list_is_distinct_from_a_similar_name(driver):
    driver("Add tent to my packing list.")
    driver("Add ticket to my parking list.")
    assert get_list_items(driver) == [("packing", "tent"), ("parking", "ticket")]


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("Change Tuesday to Friday in my note about the boiler.", "the boiler service is on Friday, call 555 0134"),
        ("Add bring the receipt to my boiler note.", f"{BOILER_NOTE}. Bring the receipt"),
        ("Remove call 555 0134 from my note about the boiler.", "the boiler service is on Tuesday"),
        ("Delete the last sentence of my boiler note.", "the boiler service is on Tuesday"),
    ],
)
def test_note_edit_is_applied_and_undone(driver, request_text, expected):
    driver(f"Note: {BOILER_NOTE}")
    driver(request_text)
    assert get_note_texts(driver) == [expected]
    driver("Undo.")
    assert get_note_texts(driver) == [BOILER_NOTE]


@pytest.mark.parametrize("part", ["the phone number", "the price", "the bit about calling"])
def test_removing_a_part_keeps_the_note(driver, part):
    driver(f"Note: {BOILER_NOTE}")
    driver(f"Delete {part} from my note about the boiler.")
    driver("Yes.")
    assert "Tuesday" in get_note_texts(driver)[0]


@pytest.mark.parametrize(
    "spellings", [("José", "jose"), ("Wi-Fi", "wifi"), ("Søren", "Soren"), ("check-in", "check in")]
)
@pytest.mark.parametrize("order", [1, -1])
def test_spelling_does_not_hide_notes_or_memories(driver, spellings, order):
    stored, requested = spellings[::order]
    assert respell_text(f"about {requested}", f"{stored} is here") == f"about {stored}"
    driver(f"Note: the {stored} code is 4471")
    driver(f"Remember that the {stored} code is 2280.")
    assert "4471" in driver(f"What did I write about {requested}?").reply
    assert "2280" in driver(f"Do you remember the {requested} code?").reply


def test_forgetting_one_of_two_facts_is_confirmed(driver):
    driver("Remember that my locker is 12 and my code is 4471.")
    assert not has_succeeded(driver("Forget the code."))


def test_phrase_matches_only_whole_words_and_numbers():
    assert not find_phrase("don't eat 1.5 steaks", "tea")
    assert not find_phrase("don't eat 1.5 steaks", "15")


@pytest.mark.parametrize(
    "request_text",
    [
        "Visit example.com for more details.",
        "Go to example dot com for the slides.",
        "Close the Firefox tab.",
        "Skip to track 5.",
        "Mute Firefox.",
        "Dim the keyboard backlight.",
        "Lock my phone screen.",
        "How much battery does my phone have?",
        "How much memory is Firefox using?",
    ],
)
def test_request_with_another_target_does_nothing(driver, request_text):
    assert not has_succeeded(driver(request_text))


def test_skip_count_is_applied(driver):
    start_index = driver.desktop.track_index
    driver("Skip three songs.")
    assert driver.desktop.track_index == start_index + 3


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [("Turn the volume down by half.", 20), ("Double the volume.", 80), ("Turn the volume up two notches.", 60)],
)
def test_volume_scales_and_steps(driver, request_text, expected):
    driver.desktop.set_volume(40)
    driver(request_text)
    assert driver.desktop.volume() == expected


@pytest.mark.parametrize("answer", ["A brace of minutes.", "A minute twice over."])
def test_answer_with_an_unknown_count_is_asked_again(driver, answer):
    driver("Set a timer.")
    assert not driver(answer).actions


def test_note_cannot_grow_past_the_limit(driver):
    text = "the boiler " + "a" * (MAX_TEXT_CHARS - 20)
    driver(f"Note: {text}")
    assert "10,000 characters" in driver("Add bring the receipt to my note about the boiler.").reply
    assert get_note_texts(driver) == [text]
