"""Keep cancelled events in the trash, as the changes that removed them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import ConfigDict, TypeAdapter

from assistant.calendars.service import CalendarService
from assistant.calendars.sources.base import EventChange
from assistant.errors import HarkenError
from assistant.storage.collections import Store
from assistant.storage.trash import EVENT_COLLECTION, Trash, TrashEntry

# Base64, because a calendar file need not be UTF-8. A bare dataclass accepts no `config`, hence the tuple.
_CHANGES_ADAPTER = TypeAdapter(tuple[EventChange], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))

type Entries = Mapping[int, TrashEntry]


class EventRemoval(NamedTuple):
    change: EventChange
    label: str  # As in `TrashEntry`.
    text: str


class EventTrash:
    """Each method changes both the calendar and the trash, or raises HarkenError."""

    def __init__(self, store: Store, calendars: CalendarService) -> None:
        self._store, self._trash, self._calendars = store, Trash(store), calendars

    def build_entries(self, removals: Sequence[EventRemoval], command: str, now: datetime) -> Entries:
        """Return one batch of unsaved entries."""
        batch = self._store.new_key()
        return {
            self._store.new_key(): TrashEntry(
                EVENT_COLLECTION, 0, _encode_change(change), command, "event", label, text, now, batch
            )
            for change, label, text in removals
        }

    def cancel_events(self, entries: Entries) -> None:
        """Store `entries` first, so that a crash cannot lose an event."""
        with self._store.transaction():
            self._trash.add_entries(entries)
            self._trash.expire_undo()  # A later process undoes only the deletion of records.
        try:
            self._calendars.write_changes(_decode_changes(entries))
        except HarkenError:
            self._trash.remove_entries(entries)
            raise

    def restore_events(self, entries: Entries, now: datetime) -> None:
        if not entries.keys() <= self._trash.get_entries().keys():
            raise HarkenError("That is no longer in the trash.")
        changes = [change.build_inverse() for change in reversed(_decode_changes(entries))]
        known_calendars = {(calendar.source_id, calendar.href) for calendar in self._calendars.list_calendars(now)}
        for calendar in (change.calendar for change in changes):
            if (calendar.source_id, calendar.href) not in known_calendars:
                raise HarkenError(f"That event was on {calendar.name}, which is no longer one of your calendars.")
        self._calendars.write_changes(changes)
        self._trash.remove_entries(entries)


def _encode_change(change: EventChange) -> str:
    return _CHANGES_ADAPTER.dump_json((change,)).decode()


def _decode_changes(entries: Entries) -> list[EventChange]:
    return [_CHANGES_ADAPTER.validate_json(entry.value)[0] for entry in entries.values()]
