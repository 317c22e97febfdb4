"""The interface of a source, and the unit of change that it writes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from assistant.calendars.document import Document, is_same_content
from assistant.calendars.event import Calendar, SourceProblem
from assistant.calendars.index import EventIndex
from assistant.errors import HarkenError


class ConflictError(HarkenError):
    def __init__(self) -> None:
        super().__init__("That event was changed somewhere else, so I've left it as it is.")


@dataclass(frozen=True)
class EventChange:
    """Replaces the components of `uid` if they still equal `before`. Empty bytes mean that the event does not exist."""

    calendar: Calendar
    uid: str
    before: bytes
    after: bytes
    timezones: dict[str, bytes] = field(default_factory=dict)  # The VTIMEZONE components that `after` refers to.
    href: str = ""  # Of the document. Empty for a new event, whose source chooses it.

    def build_inverse(self) -> Self:
        return replace(self, before=self.after, after=self.before)

    def apply_to(self, document: Document) -> bytes:
        """Return the changed data of `document`, or raise ConflictError."""
        if not is_same_content(document.get_components(self.uid), self.before):
            raise ConflictError
        return document.replace_components(self.uid, self.after, self.timezones)


class CalendarSource(ABC):
    """Thread-safe. `index` and `calendars` are replaced, never mutated. In a dry run, writes change only `index`."""

    def __init__(self, source_id: str, name: str, dry_run: bool) -> None:
        self.source_id = source_id
        self.name = name
        self.index = EventIndex()
        self.calendars: tuple[Calendar, ...] = ()
        self.address = ""  # The server that a write is sent to.
        self._dry_run = dry_run

    @abstractmethod
    def start_refresh(self, now: datetime, max_age_seconds: float) -> None:
        """Update `index` if the source may have changed. Network requests continue in the background."""

    def wait_until_loaded(self) -> None:  # noqa: B027
        """Block while the first refresh is likely to improve `index`."""

    @abstractmethod
    def refresh_index(self, now: datetime) -> None:
        """Update `index`, and block until done. `get_problem` reports a failure."""

    @abstractmethod
    def get_problem(self, now: datetime, max_age_seconds: float) -> SourceProblem | None:
        """Return why `index` is empty or outdated, or None if it is current."""

    @abstractmethod
    def write_change(self, change: EventChange) -> None:
        """Apply `change`, or raise HarkenError and change nothing."""
