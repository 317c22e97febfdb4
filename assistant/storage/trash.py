"""Deleted records, kept in the store so that any process can restore them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from assistant.storage.collections import Store

RETENTION = timedelta(days=30)
EVENT_COLLECTION = "calendar"  # Marks a cancelled event, which `Trash.restore_entries` cannot restore.


@dataclass(frozen=True)
class TrashEntry:
    """One deleted record. Stored: do not rename the fields."""

    collection: str
    key: int
    value: str  # The record as JSON.
    command: str  # The full name of the command that deleted it.
    category: str  # What the user calls it, or what held it: "note", "shopping list".
    label: str  # How it is named in a reply.
    text: str  # The user's own words in it.
    deleted_at: datetime
    batch: int  # Shared by the records that one command deleted.

    @property
    def is_event(self) -> bool:
        return self.collection == EVENT_COLLECTION


class Trash:
    """Thread-safe, and cheap to construct."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries = store.collection("trash", TrashEntry)
        self._undoable_batch = store.collection("trash_undo", int)

    def get_entries(self) -> Mapping[int, TrashEntry]:
        """Return the entries by key, oldest first: the same object until they change."""
        return self._entries.all()

    def add_entries(self, entries: Mapping[int, TrashEntry]) -> None:
        """Store one batch, which becomes the undoable one. The caller deletes its records in the same transaction."""
        with self._store.transaction():
            self._entries.write(entries)
            self._undoable_batch.put(0, max((entry.batch for entry in entries.values()), default=0))

    def remove_entries(self, keys: Iterable[int]) -> None:
        self._entries.remove(*keys)

    def restore_entries(self, keys: Iterable[int]) -> int:
        """Move the entries back to their collections, and return how many of `keys` were still in the trash."""
        with self._store.transaction():
            entries = {key: entry for key in keys if (entry := self._entries.get(key))}
            records_by_collection: dict[str, dict[int, bytes]] = defaultdict(dict)
            for entry in entries.values():
                records_by_collection[entry.collection][entry.key] = entry.value.encode()
            for name, records in records_by_collection.items():
                self._store.write_json(name, records)
            self._entries.remove(*entries)
        return len(entries)

    def get_undoable_entries(self) -> dict[int, TrashEntry]:
        """Return the last batch, unless a command has changed something since it was deleted."""
        batch = self._undoable_batch.get(0)
        return {key: entry for key, entry in self.get_entries().items() if entry.batch == batch}

    def expire_undo(self) -> None:
        if self._undoable_batch.all():
            self._undoable_batch.remove(0)

    def get_expired_entries(self, now: datetime) -> dict[int, TrashEntry]:
        return {key: entry for key, entry in self.get_entries().items() if now - entry.deleted_at > RETENTION}
