import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import HarkenError
from assistant.events import Action, Prompt, Route, TurnResult
from assistant.storage.history import History, HistoryRecord
from tests.support.full_disk import simulate_full_disk

NOON = datetime(2027, 3, 10, 12, tzinfo=UTC)


def build_record(transcript, reply="", **result_fields):
    return HistoryRecord(NOON, TurnResult(transcript, Route.CHAT, reply, **result_fields))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.sqlite3"


def read_directory_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def test_turn_persists_in_private_file(path):
    result = TurnResult(
        "Tea timer", Route.COMMAND, "Okay.", ("timer.start",), (Action("timer.start", {"duration": 180}),)
    )
    record = HistoryRecord(NOON, result, True, {"understanding": 1.5})
    (turn_id,) = History(path).add(record)
    assert History(path).read([turn_id]) == {turn_id: record}
    assert path.stat().st_mode & 0o777 == 0o600


def test_prompt_material_is_not_stored(path):
    History(path).add(build_record("Summarise the clipboard", prompt=Prompt("Summarise.", "hunter2")))
    assert b"hunter2" not in read_directory_bytes(path)


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        ("", [3, 2, 1]),
        ("lis", [3, 1]),
        ("LISBON tagus", [1]),
        ("cafe", [2]),
        ("what's", [3]),
        ("OR", []),
        ('"tagus', [1]),
    ],
)
def test_search_matches_word_prefixes_newest_first(text, expected_ids):
    history = History(None)
    history.add(
        build_record("Where is Lisbon?", "On the Tagus."),
        build_record("Find a café"),
        build_record("What's on my list?"),
    )
    assert history.search_turns(text) == expected_ids


@given(st.text(st.sampled_from('"*()^:-+ {}\0,ANDORNEAR')) | st.text())
def test_search_accepts_arbitrary_text(text):
    history = History(None)
    history.add(build_record("hello"))
    assert history.search_turns(text) in ([], [1])


@pytest.mark.parametrize("other_turn_count", [0, 300])
def test_erased_turn_leaves_no_bytes_on_disk(path, other_turn_count):
    history = History(path)
    (secret_id,) = history.add(build_record("My code is zqxjkvw", "Noted: zqxjkvw."))
    history.add(*(build_record(f"Turn {number}") for number in range(other_turn_count)))
    assert b"qxjkvw" in read_directory_bytes(path)
    history.erase_turns(secret_id)
    assert b"qxjkvw" not in read_directory_bytes(path)
    assert len(history.search_turns()) == other_turn_count


def test_cleared_history_leaves_no_bytes_on_disk(path):
    history = History(path)
    history.add(*(build_record(f"My code is zqxjkvw{number}") for number in range(500)))
    history.clear()
    assert history.search_turns() == []
    assert b"qxjkvw" not in read_directory_bytes(path)
    assert history.add(build_record("Again")) == history.search_turns("again")


def test_export_writes_every_turn_oldest_first(tmp_path):
    history = History(None)
    history.add(*(build_record(f"Café {number}", "Yes.") for number in range(1200)))
    assert history.export_turns(tmp_path / "out.jsonl") == history.export_turns(tmp_path / "out.txt") == 1200
    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["outcome"]["heard"] for line in lines] == [f"Café {number}" for number in range(1200)]
    assert (tmp_path / "out.txt").read_text(encoding="utf-8").startswith("2027-03-10 12:00\nYou: Café 0\nHarken: Yes.")
    assert (tmp_path / "out.txt").stat().st_mode & 0o777 == 0o600


def test_failed_export_reports_cause(tmp_path):
    with pytest.raises(HarkenError, match="could not be exported: No such file"):
        History(None).export_turns(tmp_path / "nowhere" / "out.txt")


def find_quarantined_file(path):
    (backup_path,) = path.parent.glob("*.damaged-*")
    return backup_path


def test_non_database_file_is_backed_up(path):
    path.write_bytes(b"not a database" * 100)
    history = History(path)
    history.on_warning = (warnings := []).append
    assert history.add(build_record("Hello")) == [1]
    assert find_quarantined_file(path).read_bytes() == b"not a database" * 100
    assert find_quarantined_file(path).name in warnings[0]


def zero_one_page(data):
    start = data.index(b'"heard":"Turn 150"') // 4096 * 4096
    return data[:start] + bytes(4096) + data[start + 4096 :]


@pytest.mark.parametrize(
    ("corrupt", "min_recovered_count"),
    [
        (zero_one_page, 260),
        (lambda data: data[: data.index(b'"heard":"Turn 250"') // 4096 * 4096], 210),
        (lambda data: bytes(100) + data[100:], 300),
    ],
)
def test_corruption_loses_only_affected_turns(path, corrupt, min_recovered_count):
    with closing(History(path)) as history:
        history.add(*(build_record(f"Turn {number}") for number in range(300)))
    path.write_bytes(corrupt_data := corrupt(path.read_bytes()))
    history.on_warning = (warnings := []).append
    records = history.read(range(1, 301))
    assert min_recovered_count <= len(records)
    assert all(record.outcome.heard == f"Turn {turn_id - 1}" for turn_id, record in records.items())
    assert f"the {len(records)} entries" in warnings[0]
    assert find_quarantined_file(path).read_bytes() == corrupt_data
    assert history.search_turns("turn") == list(records)[::-1]


def test_corrupt_record_does_not_hide_others(path):
    with closing(History(path)) as history:
        history.add(build_record("First"), build_record("Second"))
    path.write_bytes(path.read_bytes().replace(b'":"First"', b'\xff\xff"First"'))
    history.on_warning = (warnings := []).append
    assert history.read([1, 2]) == {2: build_record("Second")}
    assert "damaged" in warnings[0]


def test_clear_removes_corrupt_backups(path):
    path.write_bytes(b"zqxjkvw" * 100)
    history = History(path)
    history.search_turns()
    history.clear()
    assert read_directory_bytes(path) == b""


def test_full_disk_is_reported_keeps_data_and_allows_clear(path):
    history = History(path)
    history.add(build_record("Before zqxjkvw"))
    with simulate_full_disk(), pytest.raises(HarkenError, match=r"could not be saved: .*disk"):
        history.add(build_record("During"))
    history.add(build_record("After"))
    assert [record.outcome.heard for record in history.read(history.search_turns()).values()] == [
        "Before zqxjkvw",
        "After",
    ]
    assert not list(path.parent.glob("*.damaged-*"))
    with simulate_full_disk():
        history.clear()
    assert read_directory_bytes(path) == b""


WRITER_SCRIPT = """
import datetime, itertools, pathlib, sys
from assistant.events import TurnResult, Route
from assistant.storage.history import History, HistoryRecord
history = History(pathlib.Path(sys.argv[1]))
for _ in itertools.count():
    record = HistoryRecord(datetime.datetime.now(), TurnResult("Killed", Route.CHAT, "word " * 2000))
    print(*history.add(record), flush=True)
"""


def test_saved_turns_survive_kill(path):
    saved_ids = set()
    for turn_count in (1, 4, 9):
        with subprocess.Popen([sys.executable, "-c", WRITER_SCRIPT, path], stdout=subprocess.PIPE) as writer:
            saved_ids |= {int(writer.stdout.readline()) for _ in range(turn_count)}
            writer.kill()
            saved_ids |= set(map(int, writer.stdout))
    history = History(path)
    assert saved_ids <= history.read(history.search_turns("killed")).keys()
    assert not list(path.parent.glob("*.damaged-*"))


def test_newer_schema_version_is_rejected_unmodified(path):
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    before = path.read_bytes()
    with pytest.raises(HarkenError, match="newer Harken"):
        History(path).add(build_record("Hello"))
    assert path.read_bytes() == before


def test_conversations_are_listed_by_last_activity_with_their_matching_turn():
    history = History(None)
    turns = [(10, "Lisbon offsite"), (10, "Hotels"), (20, "Rice recipe"), (10, "Flights")]
    history.add(*(replace(build_record(text), conversation_id=key) for key, text in turns))
    assert history.search_conversations() == [(10, 3, 1, 4), (20, 1, 3, 3)]
    assert history.search_conversations("hot") == [(10, 3, 1, 2)]
    assert history.list_turn_ids(10) == [1, 2, 4]


def test_recovery_preserves_conversations(path):
    with closing(History(path)) as history:
        history.add(*(replace(build_record("Hello"), conversation_id=key) for key in (10, 20, 10)))
    path.write_bytes(bytes(100) + path.read_bytes()[100:])
    assert History(path).list_turn_ids(10) == [1, 3]
