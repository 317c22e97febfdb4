"""Skills with example dialogues, in the real dialogue manager."""

from itertools import product
from typing import Annotated

import pytest

from assistant.nlu.catalog import Catalog
from assistant.skills.api import (
    Ask,
    Call,
    Context,
    ExampleTurn,
    NoSettings,
    Plan,
    Skill,
    SlotAct,
    SlotActType,
    SpecialValue,
)
from assistant.skills.loader import load_skills
from tests.support.dialogue_driver import DialogueDriver

AREAS, FOODS = ["north", "south", "east"], ["thai", "greek", "italian"]
AREA_TYPE = Catalog(AREAS)
Area = Annotated[str, AREA_TYPE]
Venue = Annotated[str, Catalog([f"{food} house" for food in FOODS] + ["corner cafe"]), Ask("Where to?")]


def build_dialogues():
    for area, food in product(AREAS, FOODS):
        offer = [SlotAct(SlotActType.OFFER, "diner", "name", f"{food} house")]
        yield [
            ExampleTurn("Find a diner", "diner.find", reply_acts=offer),
            ExampleTurn(f"Somewhere in the {area}", "diner.find", {"diner.area": area}, reply_acts=offer),
            ExampleTurn(f"I'd like {food} food", "diner.find", {"diner.food": food}, reply_acts=offer),
            ExampleTurn("That sounds good", "diner.find", {"diner.name": f"{food} house"}),
            ExampleTurn("Get me a cab to the diner", "cab.book", {"cab.destination": f"{food} house"}),
        ]
        yield [
            ExampleTurn(f"Find a diner in the {area}", "diner.find", {"diner.area": area}, reply_acts=offer),
            ExampleTurn("Any part of town is fine", "diner.find", {"diner.area": SpecialValue.NO_PREFERENCE}),
            ExampleTurn("Thanks"),
        ]


def declare_skills(dialogues):
    diner, cab = (Skill(name, NoSettings, dialogues=dialogues) for name in ("diner", "cab"))
    # An exact phrase starts the conversation, because examples would retrain the intent classifier.
    diner.phrases(lambda ctx: {"find a diner": Call("diner.find", {})})

    @diner.command("find", read_only=True)
    def find_diner(
        ctx: Context[NoSettings],
        area: Area | None = None,
        food: Annotated[str, Catalog(FOODS)] | None = None,
        name: Venue | None = None,
    ) -> Plan:
        return Plan("Try the corner cafe.", offers={"name": "corner cafe"})

    @cab.command("book")
    def book_cab(ctx: Context[NoSettings], destination: Venue) -> Plan:
        """Book a cab."""
        return Plan(f"Booked to the {destination}.", do=lambda: None, undo=lambda: None)

    return [diner, cab]


@pytest.fixture(scope="module")
def shared_driver():
    return DialogueDriver(extra_skills=declare_skills(list(build_dialogues())))


@pytest.fixture
def driver(shared_driver):
    shared_driver.reset()("Find a diner.")
    return shared_driver


def test_values_accumulate_until_the_user_has_no_preference(driver):
    driver("Somewhere in the south, please.")
    assert driver("I'd like greek food.").actions[0].slots == {"area": "south", "food": "greek"}
    assert driver("Any part of town is fine.").actions[0].slots == {"food": "greek"}


def test_accepted_offer_is_carried_to_another_skill_and_confirmed(driver):
    driver("I'd like thai food.")
    assert driver("That sounds good.").actions[0].slots["name"] == "corner cafe"
    assert driver("Get me a cab to the diner.").reply == "Did you want to book a cab?"
    assert driver("Yes.").reply == "Booked to the corner cafe."


def test_built_in_commands_are_unaffected(driver):
    assert driver("Set a timer for five minutes.").intents == ("timer.start",)


def test_frames_expire_with_the_context(driver):
    driver("Somewhere in the south.")
    driver.advance_clock(minutes=11)
    assert driver("Find a diner.").actions[0].slots == {}


def test_skill_with_an_invalid_dialogue_is_not_loaded():
    skills, errors = load_skills(declare_skills([[ExampleTurn("Cheap", "diner.find", {"diner.price": "cheap"})]]))
    assert "timer" in skills
    assert "diner" not in skills
    assert "'diner.price', which is not a parameter" in errors["diner"]


@pytest.mark.parametrize(
    ("text", "expected_values"),
    [
        ("the acorn guesthouse or kings college", ["acorn guest house", "king's college"]),
        ("pizza hut fenditton", ["pizza hut fen ditton"]),
        ("is the acron guest house open", ["acorn guest house"]),
        ("from ely to italy", ["ely"]),
        ("the and", []),
    ],
)
def test_catalog_finds_the_longest_name_despite_its_spelling(text, expected_values):
    catalog = Catalog(["acorn guest house", "king's college", "pizza hut", "pizza hut fen ditton", "ely"])
    assert [span.value for span in catalog.find_spans(text.split())] == expected_values
