"""The records that calendar queries return."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assistant.calendars.resource import EventResource


@dataclass(frozen=True)
class Calendar:
    """One .ics file, subscription or CalDAV collection."""

    source_id: str
    href: str
    name: str
    is_writable: bool


@dataclass(frozen=True, slots=True)
class CalendarEvent:
    """One occurrence. Its text comes from other people: display it as plain text."""

    title: str
    start: datetime  # Timezone-aware, in the zone of the query. Midnight if `is_all_day`.
    end: datetime  # Exclusive.
    is_all_day: bool
    location: str
    guests: tuple[str, ...]  # The attendees other than the organizer, by name or else by address.
    organizer: str
    is_busy: bool  # It occupies its time. False for a transparent or all-day event.
    recurrence_id: date | None  # Its original start, a date or a datetime, if it belongs to a series.
    resource: EventResource = field(repr=False, compare=False)

    @property
    def key(self) -> str:
        """An identity that is stable when the occurrence is moved or renamed."""
        return make_event_key(self.resource.uid, self.recurrence_id)

    @property
    def calendar(self) -> Calendar:
        return self.resource.calendar

    @property
    def is_recurring(self) -> bool:
        return self.recurrence_id is not None

    @property
    def is_rescheduled(self) -> bool:
        """Whether it is an occurrence that starts at another time than its series gives."""
        if not isinstance(self.recurrence_id, datetime):
            return self.recurrence_id not in (None, self.start.date())
        return self.recurrence_id != (self.start if self.recurrence_id.tzinfo else self.start.replace(tzinfo=None))

    @property
    def duration(self) -> timedelta:
        return self.end - self.start

    def overlaps_range(self, start: datetime, end: datetime) -> bool:
        """Return whether the event intersects [start, end). An event of zero duration counts at its start."""
        return self.start < end and (self.end > start or self.start == start)


@dataclass(frozen=True)
class SourceProblem:
    """A source whose events may be outdated or incomplete."""

    source_name: str
    message: str  # A user-facing sentence, or "" if the only problem is the age of the cache.
    synced_at: datetime | None = None  # Set if the events come from an outdated cache.
    has_events: bool = True  # False if nothing of the source could be read.


@dataclass(frozen=True)
class Agenda:
    """The occurrences in a time range, ordered by start, with all-day events first on each day."""

    events: tuple[CalendarEvent, ...]
    problems: tuple[SourceProblem, ...] = ()
    is_readable: bool = True  # False if no source could be read, so that empty `events` does not mean a free day.


def make_event_key(uid: str, recurrence_id: date | None) -> str:
    if isinstance(recurrence_id, datetime) and recurrence_id.tzinfo:
        recurrence_id = recurrence_id.astimezone(UTC)
    return f"{uid} {recurrence_id}"
