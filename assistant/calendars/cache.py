"""The on-disk copy of remote calendars, from which queries are answered while a server is unreachable."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from assistant.calendars.event import Calendar
from assistant.storage.database import Database, DatabaseFormat

_SCHEMA = """
CREATE TABLE sources (source_id TEXT PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE documents (
    source_id TEXT NOT NULL,
    href TEXT NOT NULL,
    calendar_href TEXT NOT NULL,
    etag TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (source_id, href)
)
"""


class RemoteDocument(NamedTuple):
    calendar_href: str
    etag: str
    data: bytes


@dataclass(frozen=True)
class SourceState:
    synced_at: datetime | None = None
    calendars: tuple[Calendar, ...] = ()


_STATE_ADAPTER = TypeAdapter(SourceState)


class CalendarCache:
    """If `path` is None, the cache is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._database = Database(path, DatabaseFormat("The copy of your calendar", _SCHEMA))

    def load_source(self, source_id: str) -> tuple[SourceState, dict[str, RemoteDocument]]:
        with self._database.acquire_connection() as db:
            state_row = db.execute("SELECT state FROM sources WHERE source_id = ?", (source_id,)).fetchone()
            rows = db.execute("SELECT href, calendar_href, etag, data FROM documents WHERE source_id = ?", (source_id,))
            documents = {href: RemoteDocument(*fields) for href, *fields in rows}
        return _STATE_ADAPTER.validate_json(state_row[0]) if state_row else SourceState(), documents

    def save_source(self, source_id: str, state: SourceState, changes: Mapping[str, RemoteDocument | None]) -> None:
        """Store `state` and the changed documents by href, atomically. None removes a document."""
        with self._database.begin_transaction() as db:
            db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", (source_id, _STATE_ADAPTER.dump_json(state)))
            for href, document in changes.items():
                if document is None:
                    db.execute("DELETE FROM documents WHERE source_id = ? AND href = ?", (source_id, href))
                else:
                    db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", (source_id, href, *document))

    def retain_sources(self, source_ids: Collection[str]) -> None:
        """Erase every source that is not in `source_ids`."""
        with self._database.acquire_connection() as db:
            stale_rows = [row for row in db.execute("SELECT source_id FROM sources") if row[0] not in source_ids]
        if stale_rows:
            with self._database.begin_transaction() as db:
                db.executemany("DELETE FROM sources WHERE source_id = ?", stale_rows)
                db.executemany("DELETE FROM documents WHERE source_id = ?", stale_rows)
