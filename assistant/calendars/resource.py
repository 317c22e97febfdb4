"""The components that share a UID: one event, or a series with its overrides. They are parsed on first use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Any

import icalendar
import recurring_ical_events
from icalendar.timezone import tzp

from assistant.calendars.document import unfold_text
from assistant.calendars.event import Calendar, CalendarEvent
from assistant.text.spelling import fold_letters

if TYPE_CHECKING:
    from recurring_ical_events import CalendarQuery

WEEK = timedelta(weeks=1)

_PROPERTY_PARAMETERS = r'(?:;(?:"[^"\n]*"|[^":\n])*)?'
_DATE_PROPERTY = re.compile(rf"\n(?:DTSTART|DTEND){_PROPERTY_PARAMETERS}:(\d{{8}})", re.IGNORECASE)
_OPEN_ENDED_PROPERTY = re.compile(r"\n(?:RDATE|DURATION:\+?P(?!T\d{1,2}[HM])|RECURRENCE-ID[^\n]*RANGE)", re.IGNORECASE)
_RULE_PROPERTY = re.compile(r"\nRRULE[;:](?:[^\n]*?UNTIL=(\d{8}))?", re.IGNORECASE)
_SUB_HOURLY_RULE = re.compile(r"\nRRULE[^\n]*FREQ=(?:SECOND|MINUTE)LY", re.IGNORECASE)
_SERIES_PROPERTY = re.compile(r"\n(?:RRULE|RDATE|RECURRENCE-ID)[;:]", re.IGNORECASE)
_SEARCHABLE_PROPERTY = re.compile(r"\n(?:SUMMARY|LOCATION|ATTENDEE|ORGANIZER)([;:][^\r\n]*)", re.IGNORECASE)
_BOUNDS_MARGIN_DAYS = 6  # Covers any zone offset, plus a DURATION of up to 99 hours.
_ZONE_MARGIN_DAYS = 2


@dataclass(eq=False)
class EventResource:
    calendar: Calendar
    href: str  # Of the document that contains it.
    uid: str
    components: bytes
    timezones: dict[str, bytes]  # The VTIMEZONE components of its document.
    default_timezone: str = ""  # X-WR-TIMEZONE, in which Google means floating and UTC times to recur.

    def __post_init__(self) -> None:
        self.is_invalid = False  # Set when an expansion fails.
        self._text = unfold_text(self.components)
        self._weeks: dict[tuple[date, tzinfo], list[CalendarEvent]] = {}
        self.first_ordinal, self.last_ordinal = _estimate_bounds(self._text)

    @cached_property
    def search_text(self) -> str:
        """The titles, locations and people, folded by `fold_letters`."""
        return fold_letters(" ".join(_SEARCHABLE_PROPERTY.findall(self._text)))

    def parse_components(self) -> icalendar.Calendar:
        """Return a new calendar that contains only these components."""
        for tzid, definition in self.timezones.items():
            # icalendar registers a VTIMEZONE as it parses it. IANA and Windows names resolve without one, and faster.
            if tzp.timezone(tzid) is None:
                icalendar.Timezone.from_ical(unfold_text(definition))
        return icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\r\n{self._text}END:VCALENDAR\r\n".encode())

    def expand_week(self, monday: date, zone: tzinfo) -> list[CalendarEvent]:
        """Return the occurrences that overlap the week from `monday` in `zone`. The result is cached."""
        if (monday, zone) not in self._weeks and not self.is_invalid:
            start = datetime.combine(monday, time(), zone)
            try:
                components = self._query.between(start, start + WEEK)
                self._weeks[monday, zone] = [
                    self._build_event(component, zone)
                    for component in components
                    if str(component.get("STATUS")).upper() != "CANCELLED"
                ]
            except ValueError, KeyError, TypeError, AttributeError, OverflowError:  # How the libraries reject input.
                self.is_invalid = True
        return self._weeks.get((monday, zone), [])

    @cached_property
    def _query(self) -> CalendarQuery:
        if _SUB_HOURLY_RULE.search(self._text):
            raise ValueError("FREQ is below HOURLY, so the expansion would be unbounded in time and memory")
        calendar = self.parse_components()
        if self.default_timezone and (zone := tzp.timezone(self.default_timezone)):
            calendar["X-WR-TIMEZONE"] = str(zone)
        return recurring_ical_events.of(calendar)

    def _build_event(self, component: Any, zone: tzinfo) -> CalendarEvent:
        start, end = component["DTSTART"].dt, component["DTEND"].dt
        if isinstance(start, datetime) and str(component.get("X-MICROSOFT-CDO-ALLDAYEVENT")).upper() == "TRUE":
            start, end = (start.date(), end.date()) if start.time() == time() else (start, end)
        if is_all_day := not isinstance(start, datetime):
            end = max(end, start + timedelta(1))
        organizers = list_property_values(component, "ORGANIZER")
        organizer_addresses = {organizer.lower() for organizer in organizers}
        attendees = list_property_values(component, "ATTENDEE")
        return CalendarEvent(
            title=_get_text(component, "SUMMARY"),
            start=_convert_to_zone(start, zone),
            end=_convert_to_zone(end, zone),
            is_all_day=is_all_day,
            location=_get_text(component, "LOCATION"),
            guests=_get_names(attendee for attendee in attendees if attendee.lower() not in organizer_addresses),
            organizer="".join(_get_names(organizers[:1])),
            is_busy=not is_all_day and str(component.get("TRANSP")).upper() != "TRANSPARENT",
            recurrence_id=component["RECURRENCE-ID"].dt if _SERIES_PROPERTY.search(self._text) else None,
            resource=self,
        )


def list_property_values(component: Any, name: str) -> list[Any]:
    """Return the values of the property `name`, which icalendar wraps in a list only if there are several."""
    values = component.get(name, [])
    return values if isinstance(values, list) else [values]


def _get_text(component: Any, name: str) -> str:
    return " ".join(" ".join(map(str, list_property_values(component, name)[:1])).split())


def _get_names(addresses: Iterable[Any]) -> tuple[str, ...]:
    return tuple(str(address.params.get("CN") or address.rpartition(":")[2]) for address in addresses)


def _convert_to_zone(value: date, zone: tzinfo) -> datetime:
    """Convert an aware time. A date or a floating time has the same wall-clock reading in every zone."""
    if not isinstance(value, datetime):
        return datetime.combine(value, time(), zone)
    return value.astimezone(zone) if value.tzinfo else value.replace(tzinfo=zone)


def _estimate_bounds(text: str) -> tuple[int, int]:
    """Return day ordinals that enclose every occurrence, so that a query parses only the resources near its range."""
    unbounded = date.max.toordinal()
    try:
        ordinals = [date.fromisoformat(value).toordinal() for value in _DATE_PROPERTY.findall(text)]
        rule_ends = [date.fromisoformat(end).toordinal() if end else unbounded for end in _RULE_PROPERTY.findall(text)]
        first_ordinal, last_ordinal = min(ordinals), max(ordinals)
    except ValueError:  # The parser reports it.
        return 0, unbounded
    if _OPEN_ENDED_PROPERTY.search(text):
        return 0, unbounded
    if rule_ends:  # No occurrence is longer than `last_ordinal - first_ordinal`.
        last_ordinal = max(last_ordinal, max(rule_ends) + last_ordinal - first_ordinal)
    margin_days = _BOUNDS_MARGIN_DAYS if len(ordinals) != 2 else _ZONE_MARGIN_DAYS
    return first_ordinal - _ZONE_MARGIN_DAYS, last_ordinal + margin_days
