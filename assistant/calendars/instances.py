"""The `CalendarService` that the users of one store share."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from assistant.calendars.config import CalendarSettings
from assistant.storage.collections import Store

if TYPE_CHECKING:
    from assistant.calendars.service import CalendarService

CACHE_FILE_NAME = "calendar.sqlite3"

_services: WeakKeyDictionary[Store, CalendarService] = WeakKeyDictionary()
_lock = threading.Lock()


def get_calendar_service(store: Store, settings: CalendarSettings, dry_run: bool) -> CalendarService:
    """Return the instance for `store`, rebuilt if `settings` have changed. The libraries are imported on first use."""
    from assistant.calendars.service import CalendarService

    with _lock:
        if store not in _services or _services[store].settings != settings:
            cache_path = store.path.with_name(CACHE_FILE_NAME) if store.path and not dry_run else None
            _services[store] = CalendarService(settings, cache_path, dry_run)
        return _services[store]


def erase_calendar_cache(store: Store) -> None:
    """Drop the service of `store`, and delete its copies of remote calendars."""
    with _lock:
        _services.pop(store, None)
        if store.path:
            with suppress(OSError):  # On Windows another process may have it open. The next start tries again.
                store.path.with_name(CACHE_FILE_NAME).unlink()


def discard_dry_run_changes(store: Store) -> None:
    with _lock:
        if store in _services and _services[store].has_written:
            del _services[store]
