import json

import pytest
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.errors import HarkenError
from assistant.evaluation.dst import matches_goal, read_splits
from assistant.evaluation.dst.augmentation import iter_action_openings
from assistant.evaluation.dst.corpus import Dialogue, Service
from assistant.evaluation.dst.schema_adapter import infer_slot_type
from assistant.language.en.datetimes import MOMENT


def make_service(name, town_slot):
    return {
        "service_name": name,
        "slots": [
            {"name": town_slot, "description": "The town to go to"},
            {"name": "date", "description": "The day of the ride"},
            {"name": "car", "description": "Size", "is_categorical": True, "possible_values": ["Big car", "Small car"]},
        ],
        "intents": [
            {
                "name": "Book",
                "description": "Book a taxi",
                "is_transactional": True,
                "required_slots": [town_slot, "date"],
                "optional_slots": {"car": "Small car"},
            }
        ],
    }


def make_dialogue(name, town_slot, town):
    def make_user_turn(text, intent="", **goal):
        frame = {
            "service": name,
            "actions": [{"act": "INFORM_INTENT", "slot": "intent", "values": [intent]}] if intent else [],
            "state": {"active_intent": "Book", "slot_values": {slot: [value] for slot, value in goal.items()}},
        }
        return {"speaker": "USER", "utterance": text, "frames": [frame]}

    def make_system_turn(act, **values):
        actions = [{"act": act, "slot": slot, "values": [value] if value else []} for slot, value in values.items()]
        return {"speaker": "SYSTEM", "utterance": "", "frames": [{"service": name, "actions": actions}]}

    turns = [
        make_user_turn(f"Book me a taxi to {town}.", "Book", **{town_slot: town}),
        make_system_turn("REQUEST", date=""),
        make_user_turn("On Friday.", **{town_slot: town}, date="Friday"),
        make_system_turn("CONFIRM", date="Friday", car="Small car"),
        make_user_turn("Yes, please.", **{town_slot: town}, date="Friday", car="Small car"),
        make_system_turn("NOTIFY_SUCCESS"),
        make_user_turn("No, make it Monday.", **{town_slot: town}, date="Monday", car="Small car"),
    ]
    return {"services": [name], "turns": turns}


@pytest.fixture
def data_directory(tmp_path):
    for split, name, town_slot, towns in [
        ("train", "Taxi_1", "town", ["Leeds", "York"]),
        ("dev", "Taxi_1", "town", ["Hull", "Bath"]),
        ("test", "Taxi_2", "destination", ["Ripon"]),
    ]:
        (tmp_path / split).mkdir()
        (tmp_path / split / "schema.json").write_text(json.dumps([make_service(name, town_slot)]))
        lines = [json.dumps(make_dialogue(name, town_slot, town)) for town in towns]
        (tmp_path / split / "dialogues.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    return tmp_path


def test_unseen_service_is_tracked_through_request_confirmation_and_correction(data_directory):
    report = json.loads(
        CliRunner().invoke(app, ["state", str(data_directory), "--json"], catch_exceptions=False).stdout
    )
    assert report["joint_goal_accuracy"] == {"turns": 4, "harken": 100, "lookup": 0, "empty": 0}
    assert report["unseen_services"] == ["Taxi_2"]
    assert "not comparable" in report["note"]


def test_evaluation_dialogues_are_excluded_from_training(data_directory):
    for split, expected_sizes in [("dev", (3, 1)), ("test", (4, 1))]:
        train_corpus, eval_corpus = read_splits(data_directory, split)
        assert (len(train_corpus.dialogues), len(eval_corpus.dialogues)) == expected_sizes
        assert eval_corpus.dialogues[0] not in train_corpus.dialogues


def test_later_request_for_an_action_becomes_an_opening_with_its_value_spelled_out():
    dialogue = Dialogue(**make_dialogue("Taxi_1", "town", "Leeds"))
    request = dialogue.turns[4]
    request.utterance = "Book a taxi to it."
    request.frames[0].actions = [*dialogue.turns[0].frames[0].actions, dialogue.turns[1].frames[0].actions[0]]
    (opening,) = iter_action_openings(dialogue, {"Taxi_1": Service(**make_service("Taxi_1", "town"))})
    assert opening.turns[0].utterance == "Book a taxi to Leeds."
    assert opening.turns[0].frames[0].state.slot_values == {"town": ["Leeds"], "date": ["Friday"]}


def test_state_matches_goal_only_if_every_slot_matches():
    taxi = {slot.name: infer_slot_type(slot) for slot in Service(**make_service("Taxi_1", "town")).slots}
    goal = {"town": ["NYC", "New York"], "date": ["the 3rd of May"]}
    correct_values = {"town": "new york", "date": MOMENT.parse("May 3rd")}
    assert matches_goal(correct_values, goal, taxi)
    for incorrect_values in ({"town": "NYC"}, correct_values | {"town": "York"}, correct_values | {"car": "Big car"}):
        assert not matches_goal(incorrect_values, goal, taxi)


@pytest.mark.parametrize(
    ("file_name", "text", "expected_error"),
    [
        ("dialogues.jsonl", '{"services": []}', "turns: Field required"),
        ("dialogues.jsonl", "", "has no dialogues"),
        ("schema.json", "[]", "lacks the service Taxi_2"),
        ("schema.json", "[", "Invalid JSON"),
    ],
)
def test_invalid_corpus_raises_descriptive_error(data_directory, file_name, text, expected_error):
    (data_directory / "test" / file_name).write_text(text)
    with pytest.raises(HarkenError, match=expected_error):
        read_splits(data_directory, "test")
