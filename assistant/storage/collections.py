"""Typed collections of records, and the transactions that change them."""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from assistant.errors import HarkenError
from assistant.paths import get_data_directory
from assistant.storage.database import Database, DatabaseFormat, UnwritableError
from assistant.storage.recovery import RecoveredRow

_MAX_QUOTED_RECORDS = 3
_MAX_QUOTED_CHARACTERS = 300

_SCHEMA = """
CREATE TABLE records (
    collection TEXT NOT NULL,
    key INTEGER NOT NULL,
    value BLOB NOT NULL CHECK (json_valid(CAST(value AS TEXT))),  -- so that quick_check finds corrupt values too
    PRIMARY KEY (collection, key)
)
"""


class Store:
    """Safe to share between threads and processes. If `path` is None, the store is in memory.

    `notify` receives a message for the user if the file is corrupt, holds an invalid record, or closes with unsaved
    changes.
    """

    def __init__(self, path: Path | None = None, notify: Callable[[str], None] = lambda _: None) -> None:
        self.path = path
        self._notify = notify
        self._collections: dict[str, Collection[Any]] = {}
        self._pending_writes: dict[tuple[str, int], bytes | None] = {}  # None removes the key.
        self._in_transaction = self._is_urgent = False
        self._last_key = 0
        self._database = Database(
            path, DatabaseFormat("Harken's data", _SCHEMA, 1, self._recover_records), notify, self._on_external_change
        )

    @classmethod
    def open_default(cls, notify: Callable[[str], None] = lambda _: None) -> Self:
        return cls(get_data_directory() / "harken.db", notify)

    def collection[T](self, name: str, kind: type[T], urgent: bool = False) -> Collection[T]:
        """Open a collection. A write to an `urgent` one takes effect even on a full disk, and is flushed later."""
        with self._database.lock:
            if name not in self._collections:
                self._collections[name] = Collection(self, name, kind, urgent)
            return self._collections[name]

    def contents(self) -> dict[str, list[object]]:
        """Return the records of every collection that has been opened."""
        return {name: list(collection.all().values()) for name, collection in list(self._collections.items())}

    def new_key(self) -> int:
        """Return a timestamp in microseconds, so that keys sort by age and can be allocated before a write."""
        with self._database.acquire_connection():
            # If the clock was set back, the random step keeps two processes from allocating the same key.
            self._last_key = max(time.time_ns() // 1000, self._last_key + 1 + secrets.randbelow(4096))
            return self._last_key

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the enclosed writes atomically, under an exclusive write lock."""
        with self._database.lock:
            if self._in_transaction:
                yield
                return
            previous_writes, self._in_transaction, self._is_urgent = dict(self._pending_writes), True, False
            try:
                with self._database.begin_transaction() as db:
                    yield
                    self._flush_pending_writes(db)
                self._pending_writes.clear()
            except BaseException as error:
                if not (self._is_urgent and isinstance(error, UnwritableError)):
                    self._pending_writes = previous_writes
                    self._invalidate_caches()
                    raise
            finally:
                self._in_transaction = False

    def write_json(self, name: str, changes: Mapping[int, bytes | None]) -> None:
        """Write encoded records to the collection `name`, whose type the caller need not know. None removes a key."""
        with self.transaction():
            self._pending_writes.update({(name, key): value for key, value in changes.items()})
            if collection := self._collections.get(name):
                collection._records = None

    def erase(self) -> None:
        """Remove every record of every collection."""
        with self._database.begin_transaction() as db:
            db.execute("DELETE FROM records")
            self._pending_writes.clear()
            self._invalidate_caches()

    def close(self) -> None:
        if self._pending_writes:
            try:
                with self.transaction():
                    pass  # Committing flushes the pending writes.
            except HarkenError as error:
                self._notify(str(error))
        self._database.close()

    def _flush_pending_writes(self, db: sqlite3.Connection) -> None:
        for (name, key), value in self._pending_writes.items():
            if value is None:
                db.execute("DELETE FROM records WHERE collection = ? AND key = ?", (name, key))
            else:
                db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", (name, key, value))

    def _read_collection(self, db: sqlite3.Connection, name: str) -> dict[int, bytes]:
        stored_rows = dict(db.execute("SELECT key, value FROM records WHERE collection = ?", (name,)))
        return _merge_changes(
            stored_rows,
            {key: value for (collection_name, key), value in self._pending_writes.items() if collection_name == name},
        )

    def _on_external_change(self, db: sqlite3.Connection) -> None:
        self._invalidate_caches()
        (max_key,) = db.execute("SELECT max(key) FROM records WHERE key < 1e18").fetchone()
        self._last_key = max(self._last_key, max_key or 0)

    def _invalidate_caches(self) -> None:
        for collection in self._collections.values():
            collection._records = None

    def _recover_records(self, db: sqlite3.Connection, rows: Iterable[RecoveredRow]) -> int:
        """Insert the valid `rows`, then the cached records, which may be missing from the file. Return the count."""
        insert_sql = "INSERT OR IGNORE INTO records VALUES (?, ?, ?)"
        for _, name, key, value in rows:
            with suppress(ValueError, TypeError, AttributeError):  # The row is corrupt.
                json.loads(value)
                db.execute(insert_sql, (name.decode(), int(key), value))
        for name, collection in self._collections.items():
            records = collection._records or {}
            db.executemany(
                insert_sql, ((name, key, collection._adapter.dump_json(record)) for key, record in records.items())
            )
        return int(db.execute("SELECT count(*) FROM records").fetchone()[0])


class Collection[T]:
    def __init__(self, store: Store, name: str, kind: type[T], urgent: bool) -> None:
        self._store = store
        self.name = name
        self._adapter = TypeAdapter(kind)
        self._is_urgent = urgent
        self._records: dict[int, T] | None = None  # Copy-on-write, so that readers need no lock.
        self._reported_keys: set[int] = set()

    def all(self) -> Mapping[int, T]:
        """Return every record by key, oldest first. The same object is returned until the collection changes."""
        with self._store._database.acquire_connection() as db:
            if self._records is None:
                self._records = dict(self._decode_records(self._store._read_collection(db, self.name)))
            return self._records

    def get(self, key: int) -> T | None:
        return self.all().get(key)

    def add(self, value: T) -> int:
        key = self._store.new_key()
        self.put(key, value)
        return key

    def put(self, key: int, value: T) -> None:
        self.write({key: value})

    def remove(self, *keys: int) -> None:
        self.write(dict.fromkeys(keys))

    def clear(self) -> None:
        """Remove every record, including invalid ones."""
        with self._store.transaction(), self._store._database.acquire_connection() as db:
            self.remove(*self._store._read_collection(db, self.name))

    def edit(self, changes: Mapping[int, T | None]) -> Edit[T]:
        """Prepare a reversible `write`, without storing anything."""
        records = self.all()
        return Edit(self, {key: records.get(key) for key in changes}, changes)

    def write(self, changes: Mapping[int, T | None]) -> None:
        """Store each value under its key, atomically. None removes the key."""
        with self._store.transaction():
            self._store._is_urgent |= self._is_urgent and bool(changes)
            for key, value in changes.items():
                self._store._pending_writes[self.name, key] = None if value is None else self._adapter.dump_json(value)
            if self._records is not None:
                self._records = _merge_changes(self._records, changes)

    def dump_json(self, value: Any) -> str:
        return self._adapter.dump_json(value).decode()

    def _decode_records(self, rows: Mapping[int, bytes]) -> Iterator[tuple[int, T]]:
        """Yield the valid records. Invalid ones stay in the file, and the user is shown their content once."""
        invalid_rows = {}
        for key, value in rows.items():
            try:
                yield key, self._adapter.validate_json(value)
            except ValidationError:
                invalid_rows[key] = value
        if invalid_rows.keys() - self._reported_keys:
            self._reported_keys.update(invalid_rows)
            excerpts = [value.decode(errors="replace")[:_MAX_QUOTED_CHARACTERS] for value in invalid_rows.values()]
            self._store._notify(
                f"Harken cannot use {len(invalid_rows):,} of the {len(rows):,} entries in “{self.name}”, "
                "perhaps because another version wrote them. "
                f"They stay in {self._store.path}: {' '.join(excerpts[:_MAX_QUOTED_RECORDS])}"
            )


@dataclass(frozen=True)
class Edit[T]:
    collection: Collection[T]
    before: Mapping[int, T | None]
    after: Mapping[int, T | None]

    def apply(self) -> None:
        self.collection.write(self.after)

    def revert(self) -> None:
        self.collection.write(self.before)


def _merge_changes[T](records: Mapping[int, T], changes: Mapping[int, T | None]) -> dict[int, T]:
    merged = {**records, **changes}
    return {key: value for key in sorted(merged) if (value := merged[key]) is not None}
