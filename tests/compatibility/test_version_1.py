"""What commit 763e6d9 stored or documented keeps working. Never regenerate or edit the files in `version_1/`.

That commit wrote the settings, the store and the history from a model-written conversation; `water.py` is the skill in
its `docs/writing-a-skill.md`.
"""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from assistant import paths
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.settings import toml_file
from assistant.storage.collections import Store
from assistant.storage.history import History
from tests.support.dialogue_driver import DialogueDriver
from tests.support.full_disk import simulate_full_disk

FIXTURE_DIRECTORY = Path(__file__).parent / "version_1"


@pytest.fixture(autouse=True)
def installed_fixture():
    shutil.copy(FIXTURE_DIRECTORY / "settings.toml", paths.get_config_directory())
    shutil.copy(FIXTURE_DIRECTORY / "harken.db", paths.get_data_directory())
    shutil.copy(FIXTURE_DIRECTORY / "history.sqlite3", paths.get_data_directory())
    (paths.get_config_directory() / "skills").mkdir()
    shutil.copy(FIXTURE_DIRECTORY / "water.py", paths.get_config_directory() / "skills")


def query_fixture(file_name, query):
    with closing(sqlite3.connect(f"{(FIXTURE_DIRECTORY / file_name).as_uri()}?immutable=1", uri=True)) as connection:
        return connection.execute(query).fetchall()


def select_keys(actual, expected):
    """Return `actual` without the keys that later versions added."""
    if isinstance(expected, dict):
        return {key: select_keys(actual[key], value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [select_keys(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


def test_every_setting_is_loaded():
    expected = tomllib.loads((FIXTURE_DIRECTORY / "settings.toml").read_text("utf-8"))
    del expected["version"]
    settings, errors = toml_file.load()
    assert errors == []
    assert select_keys(settings.model_dump(mode="json"), expected) == expected


def test_every_skill_accepts_its_settings():
    driver = DialogueDriver(toml_file.load()[0])
    assert {
        skill.name: skill.error_message for skill in driver.services.skills.list_skills() if skill.error_message
    } == {}


def test_every_store_record_is_loaded_and_answers_requests():
    notices = []
    with closing(Store.open_default(notices.append)) as store:
        driver = DialogueDriver(store=store)
        for request, expected_text in {
            "What's on my shopping list?": "eggs, crème fraîche, bread and apples",
            "Read my notes.": "The deposit is €950.",
            "What do you remember?": "your locker number is 214",
            "What timers are running?": "10 minutes on the pasta timer, paused",
            "What alarms do I have?": "flight, tomorrow at 7 AM",
            "What are my reminders?": "water the plants, every Sunday at 10 AM",
            "What are my routines?": "pause the music and set a timer for 25 minutes",
            "What have I taught you?": "the name Siobhan",
            "Log two glasses of water.": "That's 4 of 8 today.",
            "Undo that.": "Undone.",
        }.items():
            assert expected_text in driver(request).reply
        assert driver.services.scheduler.get_ringing_alerts() == ("Your rice timer is done.",)
        assert len(FeedbackStore(store).get_records()) == 6

        expected = {}
        for name, value in query_fixture("harken.db", "SELECT collection, value FROM records ORDER BY key"):
            expected.setdefault(name, []).append(json.loads(value))
        assert len(expected) == 11
        assert select_keys(to_jsonable_python(store.contents()), expected) == expected
    assert notices == []


def test_every_history_record_is_loaded_and_searchable():
    expected = [json.loads(value) for (value,) in query_fixture("history.sqlite3", "SELECT record FROM turns")]
    with closing(History.open_default()) as history:
        records = list(history.read(history.search_turns()).values())
        assert select_keys(to_jsonable_python(records), expected) == expected
        assert len(history.search_turns("creme fraiche")) == 2


def test_history_is_migrated_into_conversations_at_long_gaps():
    path = paths.get_data_directory() / "history.sqlite3"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(
            "UPDATE turns SET record = CAST(json_set(CAST(record AS TEXT), '$.at', '2020-01-01T09:00:00Z') AS BLOB) "
            "WHERE id <= 2"
        )
    turn_ids = [turn_id for (turn_id,) in query_fixture("history.sqlite3", "SELECT id FROM turns")]
    for _ in range(2):  # The second iteration opens the migrated file.
        with closing(History(path)) as history:
            conversations = [history.list_turn_ids(match.conversation_id) for match in history.search_conversations()]
        assert conversations == [turn_ids[2:], [1, 2]]


def test_failed_history_migration_leaves_file_unchanged():
    path = paths.get_data_directory() / "history.sqlite3"
    with closing(History(path)) as history:
        with simulate_full_disk(), pytest.raises(HarkenError, match="disk"):
            history.search_turns()
        assert path.read_bytes() == (FIXTURE_DIRECTORY / "history.sqlite3").read_bytes()
        assert history.search_conversations()


def test_documented_skill_runs_the_documented_conversation():
    driver = DialogueDriver()
    assert [driver(text).reply for text in ("Log my water.", "Two.", "No, three.", "Undo that.")] == [
        "How many glasses?",
        "Logged. That's 2 of 8 today.",
        "Logged. That's 3 of 8 today.",
        "Undone.",
    ]
