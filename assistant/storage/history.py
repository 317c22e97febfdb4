"""The turn history. It has its own database file, so that it can be erased separately."""

import contextlib
import json
import math
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from assistant.errors import HarkenError
from assistant.events import TurnResult
from assistant.paths import get_data_directory, open_private_file
from assistant.storage.database import Database, DatabaseFormat
from assistant.storage.recovery import RecoveredRow

CONVERSATION_TIMEOUT = timedelta(minutes=30)  # A longer gap between turns starts a new conversation.

_SCHEMA_VERSION = 2
_CONVERSATION_COLUMN = "conversation_id INTEGER NOT NULL DEFAULT 0"
_CONVERSATION_INDEX = "CREATE INDEX by_conversation ON turns (conversation_id)"
_SCHEMA = f"""
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL, {_CONVERSATION_COLUMN});
{_CONVERSATION_INDEX};
CREATE VIRTUAL TABLE words USING fts5(heard, reply, tokenize = 'unicode61 remove_diacritics 2')
"""
_CONVERSATION_QUERY = """
SELECT conversation_id, count(*), min(id), max(id) FILTER ({condition}) AS matching_id
FROM turns GROUP BY conversation_id HAVING matching_id ORDER BY max(id) DESC
"""
_EXPORT_PAGE_SIZE = 500


@dataclass(frozen=True)
class HistoryRecord:
    """One finished turn."""

    at: datetime
    outcome: TurnResult
    interrupted: bool = False
    timings: Mapping[str, float] = field(default_factory=dict)
    unspoken: str = ""  # The suffix of `outcome.reply` that was shown but not spoken.
    conversation_id: int = 0


class ConversationMatch(NamedTuple):
    conversation_id: int
    turn_count: int
    first_turn_id: int
    matching_turn_id: int  # The latest turn that matches the search.


def create_conversation_id(start_time: datetime) -> int:
    """Return a timestamp in microseconds, so that an id is allocated without a write and is never reused."""
    return round(start_time.timestamp() * 1e6)


_RECORD_ADAPTER = TypeAdapter(HistoryRecord)
# A prompt holds the clipboard or a document, and the undo token and options expire with the conversation.
_EXCLUDED_FIELDS: dict[str, Any] = {
    "outcome": {"prompt": True, "undo_token": True, "options": True, "actions": {"__all__": {"record_keys"}}}
}


class History:
    """Thread-safe. If `path` is None, the history is in memory. The file is opened and checked on first use."""

    def __init__(self, path: Path | None) -> None:
        self.on_warning: Callable[[str], None] = lambda _: None  # Receives messages about corruption.
        self._path = path
        self._lock = threading.RLock()
        self._database: Database | None = None

    @classmethod
    def open_default(cls) -> History:
        return cls(get_data_directory() / "history.sqlite3")

    def add(self, *records: HistoryRecord) -> list[int]:
        """Store the records and return their ids. A sensitive turn is stored without its text."""
        with self._get_database().begin_transaction("saved") as db:
            return [_insert_record(db, _redact_if_sensitive(record)) for record in records]

    def search_turns(self, text: str = "") -> list[int]:
        """Return the ids of the turns in which every word of `text` begins a word, newest first; all for no text."""
        with self._get_database().acquire_connection("searched") as db:
            if query := _build_search_query(text):
                rows = db.execute("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC", (query,))
            else:
                rows = db.execute("SELECT id FROM turns ORDER BY id DESC")
            return [turn_id for (turn_id,) in rows]

    def search_conversations(self, text: str = "") -> list[ConversationMatch]:
        """Return the conversations with a turn that `search_turns` finds for `text`, the most recently active first."""
        query = _build_search_query(text)
        condition = "WHERE id IN (SELECT rowid FROM words(:query))" if query else "WHERE true"
        with self._get_database().acquire_connection("searched") as db:
            rows = db.execute(_CONVERSATION_QUERY.format(condition=condition), {"query": query})
            return list(map(ConversationMatch._make, rows))

    def list_turn_ids(self, conversation_id: int) -> list[int]:
        """Return the ids of the conversation's turns, oldest first."""
        with self._get_database().acquire_connection() as db:
            rows = db.execute("SELECT id FROM turns WHERE conversation_id = ? ORDER BY id", (conversation_id,))
            return [turn_id for (turn_id,) in rows]

    def search_any(self, terms: Iterable[str]) -> list[int]:
        """Return the ids of the turns in which any of `terms` begins a word."""
        return list({turn_id for term in terms for turn_id in self.search_turns(term)})

    def read(self, ids: Sequence[int]) -> dict[int, HistoryRecord]:
        """Return the records with `ids`, oldest first, omitting erased ones."""
        query = "SELECT id, record, conversation_id FROM turns WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        with self._get_database().acquire_connection() as db:
            rows = db.execute(query, (json.dumps(list(ids)),)).fetchall()
        records = _decode_records(rows)
        if len(records) < len(rows):
            self.on_warning("A turn in the history is damaged, and cannot be shown. It stays in the file.")
        return records

    def erase_turns(self, *ids: int) -> None:
        with self._get_database().begin_transaction("erased") as db:
            db.executemany("DELETE FROM turns WHERE id = ?", zip(ids, strict=True))
            db.executemany("DELETE FROM words WHERE rowid = ?", zip(ids, strict=True))
            # A delete only adds tombstones to the index; merging its segments removes the words.
            db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def clear(self) -> None:
        """Remove the file, its journal and its corrupt backups. Unlike deleting rows, this needs no free disk space."""
        with _translate_os_errors("cleared"), self._lock:
            self.close()
            for file in sorted(self._path.parent.glob(f"{self._path.name}*")) if self._path else ():
                file.unlink()

    def export_turns(self, path: Path) -> int:
        """Write every turn, oldest first, as JSON Lines to a .jsonl `path` and otherwise as text. Return the count."""
        ids = self.search_turns()[::-1]
        format_record = _format_as_json if path.suffix.lower() == ".jsonl" else _format_as_text
        with _translate_os_errors("exported"), open_private_file(path) as file:
            for start in range(0, len(ids), _EXPORT_PAGE_SIZE):
                file.writelines(map(format_record, self.read(ids[start : start + _EXPORT_PAGE_SIZE]).values()))
        return len(ids)

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _get_database(self) -> Database:
        with self._lock:
            if not self._database:
                self._database = Database(
                    self._path,
                    DatabaseFormat("The history", _SCHEMA, _SCHEMA_VERSION, _recover_records, [_add_conversations]),
                    self.on_warning,
                )
            return self._database


def _build_search_query(text: str) -> str:
    # Quote each word, so that FTS5 never parses it as an operator.
    return " ".join('"{}"*'.format(word.replace('"', '""')) for word in text.replace("\0", " ").split())


def _redact_if_sensitive(record: HistoryRecord) -> HistoryRecord:
    turn_result = record.outcome
    if not turn_result.sensitive:
        return record
    actions = tuple(replace(action, slots={}) for action in turn_result.actions)
    redacted = replace(turn_result, heard="Private request", reply="Its words were not kept.", actions=actions)
    return replace(record, outcome=redacted, unspoken="")


def _insert_record(db: sqlite3.Connection, record: HistoryRecord, record_id: int | None = None) -> int:
    encoded_record = _RECORD_ADAPTER.dump_json(record, exclude=_EXCLUDED_FIELDS)
    row_id = db.execute(
        "INSERT INTO turns VALUES (?, ?, ?)", (record_id, encoded_record, record.conversation_id)
    ).lastrowid
    assert row_id is not None
    turn_result = record.outcome
    db.execute(
        "INSERT INTO words (rowid, heard, reply) VALUES (?, ?, ?)", (row_id, turn_result.heard, turn_result.reply)
    )
    return row_id


def _decode_records(rows: Iterable[tuple[int, bytes, int]]) -> dict[int, HistoryRecord]:
    records = {}
    for turn_id, text, conversation_id in rows:
        with contextlib.suppress(ValidationError):
            records[turn_id] = replace(_RECORD_ADAPTER.validate_json(text), conversation_id=conversation_id)
    return records


def _assign_conversations(records: Mapping[int, HistoryRecord]) -> Iterator[tuple[int, HistoryRecord]]:
    """Yield `records` in id order. Those of version 1, which have no conversation, are split at each long gap."""
    conversation_id, previous_timestamp = 0, -math.inf
    for turn_id, record in sorted(records.items()):
        if abs(record.at.timestamp() - previous_timestamp) > CONVERSATION_TIMEOUT.total_seconds():
            conversation_id = create_conversation_id(record.at)
        previous_timestamp = record.at.timestamp()
        yield turn_id, replace(record, conversation_id=record.conversation_id or conversation_id)


def _add_conversations(db: sqlite3.Connection) -> None:
    """Migrate version 1 to version 2."""
    db.execute(f"ALTER TABLE turns ADD COLUMN {_CONVERSATION_COLUMN}")
    records = _decode_records(db.execute("SELECT id, record, conversation_id FROM turns"))
    db.executemany(
        "UPDATE turns SET conversation_id = ? WHERE id = ?",
        ((record.conversation_id, turn_id) for turn_id, record in _assign_conversations(records)),
    )
    db.execute(_CONVERSATION_INDEX)


def _recover_records(db: sqlite3.Connection, rows: Iterable[RecoveredRow]) -> int:
    """Insert the `rows` that decode as records, which the search index's rows do not. Return the count."""
    records = _decode_records(
        (turn_id, record, conversation_id if isinstance(conversation_id, int) else 0)
        for turn_id, _, record, conversation_id in rows
    )
    for turn_id, record in _assign_conversations(records):
        _insert_record(db, record, turn_id)
    return len(records)


@contextlib.contextmanager
def _translate_os_errors(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarkenError(f"The history could not be {verb}: {error.strerror}.") from error


def _format_as_json(record: HistoryRecord) -> str:
    return _RECORD_ADAPTER.dump_json(record, exclude=_EXCLUDED_FIELDS).decode() + "\n"


def _format_as_text(record: HistoryRecord) -> str:
    suffix = " (interrupted)" if record.interrupted else ""
    reply = record.outcome.reply
    if record.unspoken:
        reply = f"{reply.removesuffix(record.unspoken)}[not spoken: {record.unspoken}]"
    return f"{record.at:%Y-%m-%d %H:%M}\nYou: {record.outcome.heard}\nHarken: {reply}{suffix}\n\n"
