"""Find the calendar events that a spoken name and time refer to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from assistant.calendars import CalendarEvent, get_calendar_service
from assistant.entities.dates import translate_date_range_errors
from assistant.entities.datetimes import Moment
from assistant.entities.time_ranges import ONE_DAY, DayRange, TimeRange
from assistant.language.en import calendar_cues
from assistant.language.en.phonetics import match_names
from assistant.skills.api import Context, HarkenError
from assistant.text.spelling import make_spelling_key

if TYPE_CHECKING:
    from assistant.calendars.service import CalendarService

MAX_RANGE_DAYS = 366
MAX_RESULTS = 200

_NEAR_MATCH_DAYS = 28  # A misrecognized name is compared with the titles of this many days.
_NEAR_MATCH_SHORTLIST_SIZE = 20
_MIN_SPELLING_KEY_LENGTH = 5
_WHOLE_DAY = (timedelta(), ONE_DAY)


@dataclass(frozen=True)
class TimeWindow:
    """The same hours on each of consecutive days."""

    days: DayRange
    hours: tuple[timedelta, timedelta]  # Offsets from midnight, which are equal for a single clock time.
    now: datetime
    excludes_past: bool = False

    @classmethod
    def from_now(cls, now: datetime, day_count: int = MAX_RANGE_DAYS) -> Self:
        return cls(DayRange(now.date(), now.date() + timedelta(day_count - 1)), _WHOLE_DAY, now, excludes_past=True)

    @classmethod
    def from_moment(cls, moment: Moment, now: datetime, past: bool = False) -> Self:
        """Raise HarkenError if `moment` is invalid, or spans more than MAX_RANGE_DAYS."""
        time_range = TimeRange.from_moment(moment)
        with translate_date_range_errors():
            if time_range.delay is not None or (time_range.zone and time_range.clock):
                start = time_range.resolve(now)
                offset = start - get_midnight(start.date(), now)
                return cls(
                    DayRange(start.date(), start.date()), (offset, offset + (time_range.length or timedelta())), now
                )
            window = cls(time_range.resolve_days(now, past), time_range.resolve_hours(), now)
            if window.end - window.start > timedelta(MAX_RANGE_DAYS + 1):
                raise HarkenError("I can look at up to a year at a time.")
        return window

    @property
    def start(self) -> datetime:
        start = get_midnight(self.days.first, self.now) + self.hours[0]
        return max(start, self.now) if self.excludes_past and not self.is_instant else start

    @property
    def end(self) -> datetime:
        return get_midnight(self.days.last, self.now) + self.hours[1] + timedelta(seconds=self.is_instant)

    @property
    def is_instant(self) -> bool:
        return self.hours[0] == self.hours[1]

    @property
    def is_whole_days(self) -> bool:
        return self.hours == _WHOLE_DAY

    def contains_event(self, event: CalendarEvent) -> bool:
        """Apply `hours` to an event between `start` and `end`. An all-day event is at no particular hour."""
        if self.is_whole_days or event.is_all_day:
            return self.is_whole_days
        midnight = get_midnight(max(event.start.date(), self.days.first), self.now)
        return event.overlaps_range(
            midnight + self.hours[0], midnight + self.hours[1] + timedelta(seconds=self.is_instant)
        )


def get_midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)


def is_generic_name(name: str | None) -> bool:
    return not (name and calendar_cues.list_search_queries(name))


def iter_window_events(
    calendars: CalendarService, window: TimeWindow, fragments: tuple[str, ...] = ()
) -> Iterator[CalendarEvent]:
    return filter(window.contains_event, calendars.iter_events(window.start, window.end, window.now, fragments))


def search_events(
    calendars: CalendarService, window: TimeWindow, name: str | None, limit: int = MAX_RESULTS
) -> list[CalendarEvent]:
    """Return the first `limit` occurrences in `window` whose title, location or people match `name`."""
    if not name or is_generic_name(name):
        return list(islice(iter_window_events(calendars, window), limit))
    for query in calendar_cues.list_search_queries(name):
        candidates = iter_window_events(calendars, window, tuple(query.values()))
        matches = (event for event in candidates if query.keys() <= _extract_event_terms(event))
        if events := list(islice(matches, limit)):
            return events
    return _find_near_matches(calendars, window, name)[:limit]


def get_calendars(ctx: Context[Any]) -> CalendarService:
    """Return the service for a command of the calendar skill."""
    return get_calendar_service(ctx.store, ctx.settings, ctx.dry_run)


def _extract_event_terms(event: CalendarEvent) -> set[str]:
    return calendar_cues.extract_terms(" ".join([event.title, event.location, event.organizer, *event.guests]))


def _find_near_matches(calendars: CalendarService, window: TimeWindow, name: str) -> list[CalendarEvent]:
    """Match titles that differ from `name` in spacing ("stand up") or in spelling but not in sound."""
    from rapidfuzz import fuzz, process, utils

    last_day = min(window.days.last, window.days.first + timedelta(_NEAR_MATCH_DAYS - 1))
    events = list(iter_window_events(calendars, replace(window, days=DayRange(window.days.first, last_day))))
    query = calendar_cues.remove_generic_words(name)
    titles, key = {event.title for event in events}, make_spelling_key(query)
    shortlist = [
        title
        for title, _, _ in process.extract(
            query,
            sorted(titles),
            scorer=fuzz.partial_ratio,
            processor=utils.default_process,
            limit=_NEAR_MATCH_SHORTLIST_SIZE,
        )
    ]
    matches = {title for title in shortlist if len(key) >= _MIN_SPELLING_KEY_LENGTH and key in make_spelling_key(title)}
    matches = matches or set(match_names(query, shortlist))
    return [event for event in events if event.title in matches]
