import json
import zipfile

import pytest
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.errors import HarkenError
from assistant.evaluation.multiwoz import read_splits
from assistant.evaluation.multiwoz.venues import is_match

RESTAURANTS = [
    {"name": name, "food": food, "area": "north", "pricerange": "cheap", "address": "1 Mill Road", "phone": phone}
    for name, food, phone in [("olive tree", "greek", "0111"), ("lotus", "thai", "0222"), ("roma", "italian", "0333")]
]


def make_dialogue(food, goal_food=None, requested_attributes=("phone",)):
    name = next(venue["name"] for venue in RESTAURANTS if venue["food"] == food)
    restaurant = {"restaurant": {"semi": {"food": food, "area": "not mentioned"}, "book": {"booked": []}}}
    chosen_restaurant = {"restaurant": {"semi": {"food": food, "area": "dontcare", "name": name}}}
    log = [
        {"text": f"I 'd like {food} food .", "dialog_act": {"Restaurant-Inform": [["Food", food]]}},
        {"text": f"Try {name} .", "metadata": restaurant, "dialog_act": {"Restaurant-Recommend": [["Name", name]]}},
        {"text": "Any area is fine . What 's their phone number ?", "dialog_act": {"Restaurant-Request": []}},
        {"text": "Here it is .", "metadata": chosen_restaurant},
        {"text": "I need a taxi to the restaurant .", "dialog_act": {"Taxi-Inform": []}},
        {"text": "When ?", "metadata": chosen_restaurant | {"taxi": {"semi": {"destination": name}}}},
    ]
    goal = {"info": {"food": goal_food or food}, "reqt": list(requested_attributes)}
    return {"goal": {"restaurant": goal, "hotel": {}, "message": ["Find food."]}, "log": log}


@pytest.fixture
def data_directory(tmp_path):
    (tmp_path / "db").mkdir()
    for domain in ("attraction", "hotel", "restaurant", "train"):
        (tmp_path / "db" / f"{domain}_db.json").write_text(json.dumps(RESTAURANTS * (domain == "restaurant")))
    with zipfile.ZipFile(tmp_path / "val.json.zip", "w") as archive:
        dialogues = {f"V{index}": make_dialogue(food) for index, food in enumerate(["greek", "thai"] * 3)}
        archive.writestr("val.json", json.dumps(dialogues))
    test_dialogues = {
        "SUCCESS": make_dialogue("italian"),
        "NO_BOOKING": make_dialogue("thai"),
        "WRONG_VENUE": make_dialogue("greek", goal_food="thai"),
        "PAST_LIMIT": make_dialogue("greek"),
    }
    test_dialogues["NO_BOOKING"]["goal"]["restaurant"]["book"] = {"people": "2"}
    test_dialogues["WRONG_VENUE"]["log"][-1]["metadata"]["taxi"]["semi"]["leaveAt"] = "10:00"
    (tmp_path / "test.json").write_text(json.dumps(test_dialogues))
    return tmp_path


def test_state_inform_and_success_are_scored_separately(data_directory):
    html_path = data_directory / "report.html"
    arguments = ["multiwoz", str(data_directory), "--json", "--limit", "3", "--html", str(html_path)]
    results = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    scores = [results[name] for name in ("joint_goal_accuracy", "inform", "success")]
    assert scores == pytest.approx([8 / 9, 2 / 3, 1 / 3])
    assert "restaurant: no reference" in html_path.read_text()
    assert "taxi.leave_at = 10:00" in html_path.read_text()


def test_held_out_dialogues_are_excluded_from_training(data_directory):
    splits = read_splits(data_directory, "dev")
    assert (len(splits.train_dialogues), list(splits.eval_dialogues)) == (4, ["V0", "V5"])


def test_train_times_are_bounds():
    train = {"leave_at": "09:00", "arrive_by": "10:00"}
    assert is_match(train, {"leave_at": "08:30", "arrive_by": "10:00", "day": None})
    assert not is_match(train, {"leave_at": "09:15"})
    assert not is_match(train, {"arrive_by": "09:45"})


@pytest.mark.parametrize(
    ("file_name", "text", "expected_error"),
    [
        ("test.json", '{"A": {"goal": {}}}', "A.log: Field required"),
        ("test.json", "{}", "has no dialogues"),
        ("val.json.zip", "not an archive", "could not be read"),
        ("db/hotel_db.json", "[", "Invalid JSON"),
    ],
)
def test_invalid_data_raises_descriptive_error(data_directory, file_name, text, expected_error):
    (data_directory / file_name).write_text(text)
    with pytest.raises(HarkenError, match=expected_error):
        read_splits(data_directory, "test")
