"""A read-only calendar that is published at an address. The address is a credential, kept in the keyring."""

import re
from http import HTTPStatus

from assistant.calendars.cache import CalendarCache, RemoteDocument
from assistant.calendars.config import CALENDAR_SKILL, Subscription, validate_server_url
from assistant.calendars.document import Document
from assistant.calendars.event import Calendar
from assistant.calendars.sources.base import EventChange
from assistant.calendars.sources.http import HttpSession
from assistant.calendars.sources.remote import DocumentChanges, RemoteSource
from assistant.errors import HarkenError
from assistant.storage.secrets import get_secret

_HREF = "subscription"  # Stands for the address, which must not reach the cache.


class SubscriptionSource(RemoteSource):
    def __init__(self, subscription: Subscription, cache: CalendarCache, dry_run: bool) -> None:
        super().__init__(f"subscription:{subscription.name}", subscription.name, cache, dry_run)
        self._secret_name = subscription.secret_name

    def write_change(self, change: EventChange) -> None:
        raise HarkenError(f"{self.name} is a subscription, so I can only read it.")

    def _fetch_changes(self) -> tuple[tuple[Calendar, ...], DocumentChanges]:
        url, cached = self._get_url(), self._documents.get(_HREF)
        with HttpSession(self.name, url) as session:
            response = session.send_request(
                "GET", url, {"If-None-Match": cached.etag} if cached and cached.etag else {}
            )
        calendars = (Calendar(self.source_id, _HREF, self.name, is_writable=False),)
        if response.status == HTTPStatus.NOT_MODIFIED:
            return calendars, {}
        if response.status != HTTPStatus.OK:
            raise HarkenError(f"{self.name} answered with error {response.status}. Check its address in Settings.")
        Document.from_bytes(
            response.body, self.name
        )  # A login page or a truncated download must not replace the cache.
        document = RemoteDocument(_HREF, response.etag, response.body)
        return calendars, {} if document == cached else {_HREF: document}

    def _get_url(self) -> str:
        if not (address := get_secret(CALENDAR_SKILL, self._secret_name).strip()):
            raise HarkenError(f"{self.name} needs its address. Enter it in Settings, under Skills.")
        try:
            return validate_server_url(re.sub(r"(?i)^webcals?://", "https://", address))
        except ValueError as error:
            raise HarkenError(f"The address of {self.name} must start with https:// or webcal://.") from error
