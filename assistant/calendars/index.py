"""An immutable, in-memory snapshot of a source's events, expanded one week at a time."""

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo

from assistant.calendars.document import Document
from assistant.calendars.event import Calendar, CalendarEvent
from assistant.calendars.resource import WEEK, EventResource


class EventIndex:
    def __init__(self, resources: Iterable[EventResource] = ()) -> None:
        self.resources = tuple(resources)
        self._weeks: dict[tuple[date, tzinfo], list[CalendarEvent]] = {}
        self._search_texts: list[tuple[str, EventResource]] | None = None

    @property
    def invalid_count(self) -> int:
        """The number of resources that a query has failed to parse."""
        return sum(resource.is_invalid for resource in self.resources)

    def expand_week(self, monday: date, zone: tzinfo) -> list[CalendarEvent]:
        """Return the occurrences that overlap the week from `monday`, unordered."""
        if (monday, zone) not in self._weeks:
            first_ordinal, end_ordinal = monday.toordinal(), (monday + WEEK).toordinal()
            self._weeks[monday, zone] = [
                event
                for resource in self.resources
                if resource.first_ordinal < end_ordinal and resource.last_ordinal >= first_ordinal
                for event in resource.expand_week(monday, zone)
            ]
        return self._weeks[monday, zone]

    def filter_by_text(self, fragments: Sequence[str]) -> EventIndex:
        """Return the index of the resources whose `search_text` contains all of `fragments`."""
        if not fragments:
            return self
        entries = self.build_search_texts()
        for fragment in fragments:
            entries = [entry for entry in entries if fragment in entry[0]]
        return EventIndex(resource for _, resource in entries)

    def build_search_texts(self) -> list[tuple[str, EventResource]]:
        """Return each resource with its `search_text`. The result is cached."""
        if self._search_texts is None:
            self._search_texts = [(resource.search_text, resource) for resource in self.resources]
        return self._search_texts

    def replace_documents(self, documents: dict[str, tuple[Calendar, Document] | None]) -> EventIndex:
        """Return the index with new `documents` by href; None removes one. Unchanged resources keep their caches."""
        resources = [resource for resource in self.resources if resource.href not in documents]
        reusable = {
            (resource.calendar, resource.href, resource.default_timezone, resource.components): resource
            for resource in self.resources
            if resource.href in documents
        }
        for href, entry in documents.items():
            if entry is None:
                continue
            calendar, document = entry
            for uid in document.event_spans:
                components = document.get_components(uid)
                resources.append(
                    reusable.get((calendar, href, document.default_timezone, components))
                    or EventResource(calendar, href, uid, components, document.timezones, document.default_timezone)
                )
        return EventIndex(resources)
