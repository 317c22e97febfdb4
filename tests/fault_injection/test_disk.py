"""Recovery from a full disk and a corrupt database, and concurrent writers."""

import json
import random
import resource
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from assistant.errors import HarkenError
from assistant.settings import toml_file
from assistant.settings.schema import Settings, WindowSettings
from assistant.storage.collections import Store
from assistant.storage.recovery import PAGE_SIZE_BYTES
from tests.fault_injection.app_process import build_headless_env, run_cli, simulate_full_disk
from tests.support.assistant_process import HARKEN_COMMAND
from tests.support.dialogue_driver import NOW
from tests.support.virtual_sound_card import wait_until

NOTES = {key: f"Note {key}. " + "Tra la la. " * (900 if key % 100 == 50 else 5) for key in range(1, 601)}


def overwrite_with_random_bytes(path, offset, length):
    with path.open("r+b") as stream:
        stream.seek(offset)
        stream.write(random.Random(offset).randbytes(length))


def truncate_file(path, fraction):
    with path.open("r+b") as stream:
        stream.truncate(int(path.stat().st_size * fraction))


def read_notes(path, warnings):
    with closing(Store(path, warnings.append)) as store:
        return store.collection("notes", str).all()


def test_full_disk_fails_only_writes_until_space_is_freed(assistant_process):
    assistant_process("add milk to my shopping list")
    assistant_process("remind me to feed the cat at 4 pm")
    with simulate_full_disk(assistant_process.process.pid):
        for request in ("add eggs to my shopping list", "clear my shopping list", "set a timer for five minutes"):
            assert "could not be saved: the disk is full" in assistant_process(request)
        assert assistant_process("what is on my shopping list") == "Your shopping list has milk."
        assistant_process.set_clock(NOW + timedelta(hours=2, seconds=1))
        assert wait_until(lambda: assistant_process.find_notices("feed the cat"))
        assert "disk" not in assistant_process("stop")
    assert "added eggs" in assistant_process("add eggs to my shopping list")
    with closing(Store(assistant_process.database_path)) as store:
        assert [len(store.collection(name, dict).all()) for name in ("list_items", "reminders", "timers")] == [2, 0, 0]


def test_first_run_on_full_disk_prints_one_error_line(isolated_home):
    failed_process = run_cli(
        isolated_home, "ask", "hello", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    [line] = failed_process.stderr.splitlines()
    assert (failed_process.returncode, "the disk is full" in line) == (1, True)
    warnings = []
    assert (read_notes(isolated_home / "data" / "harken" / "harken.db", warnings), warnings) == ({}, [])


def test_ask_exits_non_zero_when_a_save_fails_but_not_for_a_negative_answer(isolated_home):
    assert run_cli(isolated_home, "ask", "add milk to my shopping list").returncode == 0
    successful_process = run_cli(
        isolated_home, "chat", "--llm", "none", input="delete my note about tax\nwhat is 1 divided by 0\n"
    )
    assert (successful_process.returncode, successful_process.stderr) == (0, "")
    arguments = ("ask", "--json", "add eggs to my shopping list")
    failed_process = run_cli(
        isolated_home, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    [line] = failed_process.stderr.splitlines()
    assert (failed_process.returncode, line.startswith("harken: "), "could not be saved" in line) == (1, True, True)
    assert json.loads(failed_process.stdout)["intents"] == ["list.add"]


def test_chat_continues_and_exits_non_zero_when_a_save_fails_after_its_turn(isolated_home):
    run_cli(isolated_home, "ask", "add milk to my shopping list")
    with closing(sqlite3.connect(isolated_home / "data" / "harken" / "harken.db")) as other_connection:
        other_connection.execute("BEGIN IMMEDIATE")
        failed_process = run_cli(
            isolated_home, "chat", "--json", input="add eggs to my shopping list\nwhat is 6 times 7\n"
        )
    assert (failed_process.returncode, len(failed_process.stdout.splitlines())) == (1, 2)
    assert failed_process.stderr.count("another program is holding it") == 1


def test_full_disk_leaves_settings_and_corrupt_database_unchanged(tmp_path):
    toml_file.save(Settings(), dark_settings := Settings(window=WindowSettings(theme="dark")))
    (path := tmp_path / "harken.db").write_bytes(b"garbage")
    with simulate_full_disk():
        with pytest.raises(HarkenError, match="could not be saved"):
            toml_file.save(dark_settings, Settings())
        with pytest.raises(HarkenError, match="disk is full"):
            Store(path)
    assert (toml_file.load(), list(toml_file.get_path().parent.iterdir())) == (
        (dark_settings, []),
        [toml_file.get_path()],
    )
    assert path.read_bytes() == b"garbage"


@pytest.mark.parametrize(
    ("corrupt_file", "min_recovered_fraction"),
    [
        pytest.param(lambda path: overwrite_with_random_bytes(path, 0, 100), 1, id="header"),
        pytest.param(lambda path: overwrite_with_random_bytes(path, 0, 3 * PAGE_SIZE_BYTES), 1, id="header and roots"),
        pytest.param(
            lambda path: overwrite_with_random_bytes(path, 10 * PAGE_SIZE_BYTES, 3 * PAGE_SIZE_BYTES),
            0.7,
            id="middle pages",
        ),
        pytest.param(
            lambda path: overwrite_with_random_bytes(path, path.read_bytes().index(b"Note 77."), 20),
            0.99,
            id="one value",
        ),
        pytest.param(lambda path: truncate_file(path, 0.5), 0.4, id="cut in half"),
        pytest.param(lambda path: truncate_file(path, 0), 0, id="emptied"),
    ],
)
def test_corrupt_database_is_backed_up_and_readable_records_are_recovered(
    tmp_path, corrupt_file, min_recovered_fraction
):
    path, warnings = tmp_path / "harken.db", []
    with closing(Store(path)) as store:
        store.collection("notes", str).write(NOTES | {0: "Deleted."})
        store.collection("notes", str).remove(0)
    corrupt_file(path)
    corrupt_bytes = path.read_bytes()
    recovered_notes = read_notes(path, warnings)
    assert recovered_notes.items() <= NOTES.items() and len(recovered_notes) >= min_recovered_fraction * len(NOTES)
    assert read_notes(path, warnings) == recovered_notes
    [backup_path], [warning] = tmp_path.glob("*.damaged-*"), warnings
    assert (
        backup_path.read_bytes(),
        str(backup_path) in warning,
        f"the {len(recovered_notes)} entries" in warning,
    ) == (corrupt_bytes, True, True)


def test_recovery_tolerates_corruption_in_any_page(tmp_path):
    path, rng = tmp_path / "harken.db", random.Random(1)
    with closing(Store(path)) as store:
        store.collection("notes", str).write({key: NOTES[key] for key in range(1, 151)})
    valid_bytes = path.read_bytes()
    for page in range(len(valid_bytes) // PAGE_SIZE_BYTES):
        for offset in (0, rng.randrange(16, 120), rng.randrange(PAGE_SIZE_BYTES - 16)):
            path.write_bytes(valid_bytes)
            overwrite_with_random_bytes(path, page * PAGE_SIZE_BYTES + offset, 16)
            assert len(read_notes(path, []).items() & NOTES.items()) >= 80, (page, offset)


def test_running_app_reopens_database_recovered_by_cli(assistant_process):
    assistant_process("add milk to my shopping list")
    with assistant_process.suspend_process():
        overwrite_with_random_bytes(assistant_process.database_path, 0, 100)
        ask_process = run_cli(assistant_process.home, "ask", "add eggs to my shopping list")
    assert "was damaged" in ask_process.stderr
    assistant_process("add rice to my shopping list")
    with closing(Store(assistant_process.database_path)) as store:
        assert [item["text"] for item in store.collection("list_items", dict).all().values()] == [
            "milk",
            "eggs",
            "rice",
        ]


@pytest.mark.parametrize(
    "corrupt_file",
    [
        lambda path: overwrite_with_random_bytes(path, PAGE_SIZE_BYTES, PAGE_SIZE_BYTES),
        lambda path: truncate_file(path, 0),
    ],
)
def test_corruption_while_app_runs_loses_no_records(assistant_process, corrupt_file):
    assistant_process("add milk to my shopping list")
    assert assistant_process("what is on my shopping list") == "Your shopping list has milk."
    corrupt_file(assistant_process.database_path)
    assert "added eggs" in assistant_process("add eggs to my shopping list")
    assert assistant_process("what is on my shopping list") == "Your shopping list has milk and eggs."
    assert len(assistant_process.find_notices("was damaged")) == 1


def test_concurrent_app_and_cli_writes_are_all_saved(assistant_process):
    def generate_requests(prefix):
        for index in range(15):
            yield from (f"add {prefix}{index} to my shopping list", f"make a note that {prefix}{index} is fixed")

    command = [*HARKEN_COMMAND, "chat", "--json", "--llm", "none"]
    with subprocess.Popen(
        command,
        env=build_headless_env(assistant_process.home),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as chat_process:
        chat_process.stdin.writelines(f"{request}\n" for request in generate_requests("pear"))
        chat_process.stdin.close()
        turns = [chat_process.stdout.readline()]  # Blocks until the process has started writing.
        for request in generate_requests("plum"):
            assistant_process(request)
        turns += chat_process.stdout
    assert [action["ok"] for turn in turns for action in json.loads(turn)["actions"]] == [True] * 30
    assert assistant_process("read my notes").startswith("30 notes")
    assert assistant_process("clear my shopping list").startswith("Clear 30 items")
    assert assistant_process("yes").startswith("Cleared, 30 items")


def test_concurrent_settings_writers_preserve_all_changes():
    skills = {f"skill{index}": {"enabled": False} for index in range(12)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: toml_file.save(Settings(), Settings(skills={name: skills[name]})), skills))
    assert toml_file.load() == (Settings(skills=skills), [])
