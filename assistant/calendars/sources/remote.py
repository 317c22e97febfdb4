"""The caching and background synchronization that subscriptions and CalDAV accounts share."""

import threading
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from assistant.calendars.cache import CalendarCache, RemoteDocument, SourceState
from assistant.calendars.document import Document, InvalidDocumentError
from assistant.calendars.event import Calendar, SourceProblem
from assistant.calendars.sources.base import CalendarSource
from assistant.errors import HarkenError, format_user_error
from assistant.runtime.threads import DaemonTask, submit_daemon_task

type DocumentChanges = dict[str, RemoteDocument | None]  # By href. None removes the document.

# Measured from the start of a process's first synchronization, so that a command-line query sees recent changes.
_CACHED_WAIT_SECONDS = 0.8
_UNCACHED_WAIT_SECONDS = 25.0


class RemoteSource(CalendarSource):
    def __init__(self, source_id: str, name: str, cache: CalendarCache, dry_run: bool) -> None:
        super().__init__(source_id, name, dry_run)
        self._cache = cache
        self._sync_lock = threading.RLock()  # Serializes synchronizations and writes.
        self._task_lock = threading.Lock()
        self._sync_task: DaemonTask[None] | None = None
        self._attempted_at: datetime | None = None
        self._wait_deadline: float | None = None
        self._error_message = ""
        self._is_detached = False  # A dry run has written to `index`, which a synchronization would revert.
        self._documents: dict[str, RemoteDocument] = {}
        self._state, documents = cache.load_source(source_id)
        self._update_index(self._state, documents)

    @abstractmethod
    def _fetch_changes(self) -> tuple[tuple[Calendar, ...], DocumentChanges]:
        """Return the server's calendars, and how its documents differ from `_documents`."""

    def start_refresh(self, now: datetime, max_age_seconds: float) -> None:
        with self._task_lock:
            is_running = self._sync_task and not self._sync_task.done()
            if is_running or _is_recent(self._attempted_at, now, max_age_seconds):
                return
            if self._wait_deadline is None or not self._state.synced_at:
                wait_seconds = _CACHED_WAIT_SECONDS if self._state.synced_at else _UNCACHED_WAIT_SECONDS
                self._wait_deadline = time.monotonic() + wait_seconds
            self._attempted_at = now
            self._sync_task = submit_daemon_task(lambda: self.refresh_index(now), name="calendar sync")

    def wait_until_loaded(self) -> None:
        if self._sync_task and self._wait_deadline:
            self._sync_task.wait_until_done(max(0, self._wait_deadline - time.monotonic()))

    def refresh_index(self, now: datetime) -> None:
        with self._sync_lock:
            if self._is_detached:
                return
            self._attempted_at = now
            try:
                calendars, changes = self._fetch_changes()
                self._commit_changes(SourceState(now, calendars), changes)
            except Exception as error:
                self._error_message = format_user_error(error)
            else:
                self._error_message = ""

    def get_problem(self, now: datetime, max_age_seconds: float) -> SourceProblem | None:
        if (synced_at := self._state.synced_at) is None:
            return SourceProblem(self.name, self._error_message or f"I'm still fetching {self.name}.", has_events=False)
        if self._error_message or not (self._is_detached or _is_recent(synced_at, now, max_age_seconds)):
            return SourceProblem(self.name, self._error_message, synced_at.astimezone(now.tzinfo))
        return None

    def _commit_changes(self, state: SourceState, changes: DocumentChanges) -> None:
        self._update_index(state, changes)
        with suppress(HarkenError):  # On a full disk the copy stays outdated, and the next process fetches the changes.
            self._cache.save_source(self.source_id, state, changes)

    def _update_index(self, state: SourceState, changes: Mapping[str, RemoteDocument | None]) -> None:
        calendars = {calendar.href: calendar for calendar in state.calendars}
        if state.calendars != self.calendars:  # Every resource refers to its calendar.
            changes = {**self._documents, **changes}
        scanned: dict[str, tuple[Calendar, Document] | None] = dict.fromkeys(changes)
        for href, document in changes.items():
            if document and document.calendar_href in calendars:
                with suppress(InvalidDocumentError):
                    scanned[href] = (calendars[document.calendar_href], Document.from_bytes(document.data, self.name))
        if changes:
            self._documents = {href: document for href, document in {**self._documents, **changes}.items() if document}
            self.index = self.index.replace_documents(scanned)
        self.calendars, self._state = state.calendars, state


def _is_recent(timestamp: datetime | None, now: datetime, max_age_seconds: float) -> bool:
    return timestamp is not None and abs(now.timestamp() - timestamp.timestamp()) < max_age_seconds
