"""Find the gaps between events."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from assistant.calendars.event import CalendarEvent


def iter_gaps(
    events: Iterable[CalendarEvent], start: datetime, end: datetime, min_duration: timedelta
) -> Iterator[tuple[datetime, datetime]]:
    """Yield each maximal range within [start, end) that no busy event overlaps. `events` are ordered by start."""
    for event in events:
        if event.is_busy and event.duration:
            if min(event.start, end) - start >= min_duration:
                yield start, min(event.start, end)
            start = max(start, event.end)
    if end - start >= min_duration:
        yield start, end
