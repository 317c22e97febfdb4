import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from assistant.errors import HarkenError
from assistant.storage.collections import Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "harken.db"


def get_values(store):
    return list(store.collection("words", str).all().values())


def test_committed_write_survives_process_exit(path):
    script = "import os, sys, pathlib, assistant.storage.collections as s\n"
    script += "s.Store(pathlib.Path(sys.argv[1])).collection('words', str).add('kept'); os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert get_values(Store(path)) == ["kept"]


def test_concurrent_connections_see_all_writes(path):
    stores = [Store(path), Store(path)]
    assert get_values(stores[0]) == []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: stores[number % 2].collection("words", str).add(str(number)), range(40)))
    assert sorted(get_values(stores[0])) == sorted(get_values(stores[1])) == sorted(map(str, range(40)))


def test_reverted_edit_restores_order():
    store = Store()
    words = store.collection("words", str)
    first, second = words.add("one"), words.add("two")
    edit = words.edit({first: None, second: "deux", store.new_key(): "trois"})
    assert get_values(store) == ["one", "two"]
    edit.apply()
    assert get_values(store) == ["deux", "trois"]
    edit.revert()
    assert get_values(store) == ["one", "two"]


def test_failed_transaction_rolls_back():
    store = Store()
    get_values(store)
    with pytest.raises(ZeroDivisionError), store.transaction():
        store.collection("words", str).add("half")
        raise ZeroDivisionError
    assert get_values(store) == []


def test_file_is_private_and_removed_data_is_overwritten(path):
    words = Store(path).collection("words", str)
    words.remove(words.add("my secret " * 1000))
    assert not any(b"my secret" in file.read_bytes() for file in path.parent.iterdir())
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600


def test_full_disk_raises_error_and_keeps_data(path):
    store = Store(path)
    store.collection("words", str).add("kept")
    store._database._db.execute("PRAGMA max_page_count = 3")
    with pytest.raises(HarkenError, match="full"):
        store.collection("words", str).add("x" * 100_000)
    assert get_values(store) == ["kept"]


def test_corrupt_file_is_backed_up(path):
    path.write_bytes(b"not a database" * 100)
    notices = []
    store = Store(path, notices.append)
    (backup_path,) = path.parent.glob("*.damaged-*")
    assert (
        backup_path.read_bytes().startswith(b"not a database")
        and str(backup_path) in notices[0]
        and get_values(store) == []
    )


def test_invalid_record_is_skipped_and_kept(path):
    Store(path).collection("words", int).add(7)
    assert get_values(Store(path)) == []
    assert list(Store(path).collection("words", int).all().values()) == [7]


def test_newer_schema_version_is_rejected(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(HarkenError, match="newer Harken"):
        Store(path)


def test_urgent_write_survives_full_disk_and_is_reported_on_close(path):
    notices = []
    store = Store(path, notices.append)
    store._database._db.execute("PRAGMA max_page_count = 3")
    store.collection("words", str, urgent=True).add("x" * 100_000)
    assert (get_values(store), notices) == (["x" * 100_000], [])
    store.close()
    assert notices == ["Harken's data could not be saved: the disk is full."]


def test_invalid_record_is_reported_with_its_content_and_kept(tmp_path):
    notices = []
    store = Store(tmp_path / "harken.db", notices.append)
    store.write_json("counts", {1: b"5", 2: b'"buy stamps"'})
    counts = store.collection("counts", int)
    counts.put(3, 7)
    assert counts.all() == {1: 5, 3: 7}
    store.write_json("counts", {4: b"9"})
    assert len(counts.all()) == 3
    (notice,) = notices
    assert "1 of the 3 entries in “counts”" in notice and "buy stamps" in notice
    assert Store(tmp_path / "harken.db").collection("counts", str).all() == {2: "buy stamps"}
