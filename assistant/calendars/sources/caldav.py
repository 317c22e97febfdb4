"""A CalDAV account. Every write is conditional on the ETag of the cached document."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import quote

from assistant.calendars.cache import CalendarCache, RemoteDocument
from assistant.calendars.config import CALENDAR_SKILL, Account
from assistant.calendars.document import EMPTY_DOCUMENT, Document
from assistant.calendars.event import Calendar
from assistant.calendars.sources.base import ConflictError, EventChange
from assistant.calendars.sources.caldav_client import CalDavClient, join_url
from assistant.calendars.sources.http import HttpSession
from assistant.calendars.sources.remote import DocumentChanges, RemoteSource
from assistant.errors import HarkenError
from assistant.storage.secrets import get_secret


class CalDavSource(RemoteSource):
    def __init__(self, account: Account, cache: CalendarCache, dry_run: bool) -> None:
        super().__init__(f"caldav:{account.name}:{account.username}@{account.address}", account.name, cache, dry_run)
        self.address = account.address
        self._account = account
        self._home_url = ""
        self._ctags: dict[str, str] = {}  # Of the collections whose members are all in `_documents`.

    def write_change(self, change: EventChange) -> None:
        url = change.href or join_url(change.calendar.href, f"{quote(change.uid, safe='')}.ics")
        with self._sync_lock:
            cached = self._documents.get(url)
            data = change.apply_to(Document.from_bytes(cached.data if cached else EMPTY_DOCUMENT, self.name))
            is_empty = not Document.from_bytes(data, self.name).event_spans
            document = None if is_empty else RemoteDocument(change.calendar.href, "", data)
            self._is_detached = self._dry_run
            if not self._dry_run:
                document = self._upload_document(url, document, cached)
            self._commit_changes(self._state, {url: document})

    def _upload_document(
        self, url: str, document: RemoteDocument | None, cached: RemoteDocument | None
    ) -> RemoteDocument | None:
        """Store `document`, or delete `url` if it is None. Return the document as the server now has it."""
        self._ctags = {}
        try:
            with self._open_client() as client:
                if cached and not cached.etag:  # An unconditional write could overwrite another client's change.
                    raise ConflictError
                if document is None:
                    client.delete_document(url, cached.etag if cached else "")
                    return None
                if etag := client.put_document(url, document.data, cached.etag if cached else None):
                    return document._replace(etag=etag)
                with suppress(HarkenError):  # A server omits the ETag if it has rewritten the data.
                    for _, etag, data in client.fetch_documents(document.calendar_href, [url]):
                        return document._replace(etag=etag, data=data)
                return document
        except ConflictError:
            with suppress(HarkenError):  # Fetch the other change, so that a repeated request applies to it.
                calendars, changes = self._fetch_changes()
                self._commit_changes(replace(self._state, calendars=calendars), changes)
            raise

    def _fetch_changes(self) -> tuple[tuple[Calendar, ...], DocumentChanges]:
        # After a failure, the next attempt discovers the home again and compares every ETag.
        home_url, self._home_url = self._home_url, ""
        known_ctags, self._ctags = self._ctags, {}
        with self._open_client() as client:
            home_url = home_url or client.discover_home(self.address)
            collections = sorted(client.list_collections(home_url))
            unchanged_urls = {item.url for item in collections if item.ctag and known_ctags.get(item.url) == item.ctag}
            changes: DocumentChanges = {
                url: None for url, cached in self._documents.items() if cached.calendar_href not in unchanged_urls
            }
            for collection in collections:
                if collection.url not in unchanged_urls:
                    self._diff_collection(client, collection.url, changes)
        if not collections:
            raise HarkenError(f"{self.name} has no calendars.")
        self._home_url, self._ctags = home_url, {item.url: item.ctag for item in collections}
        return tuple(Calendar(self.source_id, item.url, item.name, item.is_writable) for item in collections), changes

    def _diff_collection(self, client: CalDavClient, collection_url: str, changes: DocumentChanges) -> None:
        """Update `changes`, which initially removes every cached member, to the collection's current members."""
        outdated_urls = []
        for url, etag in client.list_etags(collection_url).items():
            if etag and url in self._documents and self._documents[url].etag == etag:
                changes.pop(url, None)
            else:
                outdated_urls.append(url)
        for url, etag, data in client.fetch_documents(collection_url, outdated_urls):
            changes[url] = RemoteDocument(collection_url, etag, data)

    @contextmanager
    def _open_client(self) -> Iterator[CalDavClient]:
        if not (password := get_secret(CALENDAR_SKILL, self._account.secret_name)):
            raise HarkenError(f"{self.name} needs its password. Enter it in Settings, under Skills.")
        with HttpSession(self.name, self.address, (self._account.username, password)) as session:
            yield CalDavClient(session, self.name)
