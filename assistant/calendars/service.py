"""Query and change all configured calendars. Queries read memory only, apart from a `stat` of each file."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from assistant.calendars.cache import CalendarCache
from assistant.calendars.config import CalendarSettings
from assistant.calendars.event import Agenda, Calendar, CalendarEvent, SourceProblem
from assistant.calendars.resource import WEEK
from assistant.calendars.sources.base import CalendarSource, EventChange
from assistant.calendars.sources.file import FileSource
from assistant.errors import HarkenError
from assistant.language.en.formatting import format_count

_QUERY_REFRESH_SECONDS = 30  # A query starts a background synchronization if the last attempt is older.
_STALE_INTERVAL_COUNT = 3  # A cache is stale after this many missed synchronizations.
_PRELOADED_RANGE = timedelta(weeks=5)


class CalendarService:
    """Thread-safe. Times are timezone-aware, and results are in the zone of `now`."""

    def __init__(self, settings: CalendarSettings, cache_path: Path | None, dry_run: bool = False) -> None:
        self.settings = settings
        self.has_written = False
        paths = dict.fromkeys(path.expanduser() for path in settings.files)
        sources = [
            *_create_remote_sources(settings, cache_path, dry_run),
            *(FileSource(path, dry_run) for path in paths),
        ]
        self._sources = {source.source_id: source for source in sources}
        self._sync_interval_seconds = 60 * settings.sync_minutes

    def get_agenda(self, start: datetime, end: datetime, now: datetime) -> Agenda:
        """Return the occurrences that overlap [start, end). Only the first query after start-up may block."""
        events = tuple(self.iter_events(start, end, now))
        return Agenda(events, self.list_problems(now), self.is_readable(now))

    def iter_events(
        self, start: datetime, end: datetime, now: datetime, fragments: Sequence[str] = ()
    ) -> Iterator[CalendarEvent]:
        """Lazily yield the occurrences in [start, end) by start. `fragments` go to `EventIndex.filter_by_text`."""
        assert now.tzinfo
        self._load_sources(now, _QUERY_REFRESH_SECONDS)
        indexes = [source.index.filter_by_text(fragments) for source in self._sources.values()]
        start, end = start.astimezone(now.tzinfo), end.astimezone(now.tzinfo)
        monday = start.date() - timedelta(start.weekday())
        seen: set[tuple[str, datetime]] = set()  # An event may span weeks, or be in two calendars.
        while monday <= (end - timedelta.resolution).date():
            events = (event for index in indexes for event in index.expand_week(monday, now.tzinfo))
            for event in sorted((event for event in events if event.overlaps_range(start, end)), key=_get_sort_key):
                if (identity := (event.resource.uid, event.start)) not in seen:
                    seen.add(identity)
                    yield event
            monday += WEEK

    def list_problems(self, now: datetime) -> tuple[SourceProblem, ...]:
        problems = []
        for source in self._sources.values():
            if problem := self._get_problem(source, now):
                problems.append(problem)
            elif invalid_count := source.index.invalid_count:
                message = f"I can't read {format_count(invalid_count, 'event')} in {source.name}."
                problems.append(SourceProblem(source.name, message))
        return tuple(problems)

    def is_readable(self, now: datetime) -> bool:
        problems = (self._get_problem(source, now) for source in self._sources.values())
        return any(problem is None or problem.has_events for problem in problems)

    def list_calendars(self, now: datetime) -> list[Calendar]:
        self._load_sources(now, _QUERY_REFRESH_SECONDS)
        return [calendar for source in self._sources.values() for calendar in source.calendars]

    def get_address(self, calendar: Calendar) -> str:
        """Return the server to which changes of `calendar` are sent, or "" for a file."""
        return self._sources[calendar.source_id].address

    def write_changes(self, changes: Sequence[EventChange]) -> None:
        """Apply all of `changes`. If one fails, such as with ConflictError, revert those before it."""
        self.has_written = True
        for applied_count, change in enumerate(changes):
            try:
                self._sources[change.calendar.source_id].write_change(change)
            except HarkenError as error:
                self._revert_changes(changes[:applied_count], error)
                raise

    def preload_events(self, now: datetime) -> None:
        """Start the synchronizations that are due, and expand the coming weeks so that no query has to."""
        assert now.tzinfo
        self._load_sources(now, self._sync_interval_seconds)
        monday = now.date() - timedelta(now.weekday())
        for source in self._sources.values():
            for week_index in range(_PRELOADED_RANGE // WEEK):
                source.index.expand_week(monday + week_index * WEEK, now.tzinfo)
            source.index.build_search_texts()

    def check_sources(self, now: datetime) -> str:
        """Read every source now. Return a summary, or raise HarkenError with the reason for each failure."""
        for source in self._sources.values():
            source.refresh_index(now)
        problems = [problem for source in self._sources.values() if (problem := self._get_problem(source, now))]
        if problems:
            raise HarkenError(" ".join(problem.message for problem in problems))
        calendar_names = [calendar.name for source in self._sources.values() for calendar in source.calendars]
        event_count = sum(len(source.index.resources) for source in self._sources.values())
        return f"Found {format_count(event_count, 'event')} in {', '.join(calendar_names)}."

    def _revert_changes(self, changes: Sequence[EventChange], cause: HarkenError) -> None:
        for index, change in reversed(list(enumerate(changes))):
            try:
                self._sources[change.calendar.source_id].write_change(change.build_inverse())
            except HarkenError as error:
                raise HarkenError(
                    f"I had changed {format_count(index + 1, 'event')} when that failed. {cause}"
                ) from error

    def _load_sources(self, now: datetime, max_age_seconds: float) -> None:
        for source in self._sources.values():
            source.start_refresh(now, max_age_seconds)
        for source in self._sources.values():
            source.wait_until_loaded()

    def _get_problem(self, source: CalendarSource, now: datetime) -> SourceProblem | None:
        return source.get_problem(now, _STALE_INTERVAL_COUNT * self._sync_interval_seconds)


def _create_remote_sources(settings: CalendarSettings, cache_path: Path | None, dry_run: bool) -> list[CalendarSource]:
    """Return the accounts and subscriptions, and erase the cached copies of any that were removed."""
    if not (settings.accounts or settings.subscriptions):
        if cache_path:
            cache_path.unlink(missing_ok=True)
        return []
    from assistant.calendars.sources.caldav import CalDavSource
    from assistant.calendars.sources.subscription import SubscriptionSource

    cache = CalendarCache(cache_path)
    sources: list[CalendarSource] = [CalDavSource(account, cache, dry_run) for account in settings.accounts]
    sources += [SubscriptionSource(subscription, cache, dry_run) for subscription in settings.subscriptions]
    cache.retain_sources({source.source_id for source in sources})
    return sources


def _get_sort_key(event: CalendarEvent) -> tuple[datetime, bool, datetime, str]:
    return event.start, not event.is_all_day, event.end, event.title
