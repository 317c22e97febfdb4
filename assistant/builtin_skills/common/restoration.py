"""Restore trash entries to where they came from: records to the store, and events to their calendar."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from assistant.errors import HarkenError
from assistant.storage.collections import Store
from assistant.storage.trash import Trash, TrashEntry

if TYPE_CHECKING:
    from assistant.calendars.service import CalendarService

type CalendarOpener = Callable[[], CalendarService | None]


def restore_from_trash(
    store: Store, entries: Mapping[int, TrashEntry], open_calendars: CalendarOpener, now: datetime
) -> Callable[[], None]:
    """Restore `entries`, and return a function that deletes them again."""
    trash, event_trash = Trash(store), None
    events = {key: entry for key, entry in entries.items() if entry.is_event}
    records = {key: entry for key, entry in entries.items() if not entry.is_event}
    if events:
        from assistant.calendars.trash import EventTrash

        if not (calendars := open_calendars()):
            raise HarkenError("I can't restore an event while Calendar is switched off.")
        event_trash = EventTrash(store, calendars)
        event_trash.restore_events(events, now)
    if not (trash.restore_entries(records) or events):
        raise HarkenError("That is no longer in the trash.")

    def return_to_trash() -> None:
        if event_trash:
            event_trash.cancel_events(events)
        with store.transaction():
            for entry in records.values():
                store.write_json(entry.collection, {entry.key: None})
            trash.add_entries(records)

    return return_to_trash
