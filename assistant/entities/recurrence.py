"""Recurrence rules, their conversion to and from RRULE strings, and their occurrences."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from math import ceil
from zoneinfo import ZoneInfo

from assistant.entities.clock_times import DayPart
from assistant.entities.dates import (
    DateExpression,
    DayOfMonth,
    MonthExpression,
    RelativeDate,
    list_candidate_dates,
    make_absolute_date,
    resolve_nearest_date,
)

_WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_FIXED_STEPS = {"MINUTELY": timedelta(minutes=1), "HOURLY": timedelta(hours=1)}
WORKING_DAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)


def _parse_date(field: str | None) -> DateExpression | None:
    return make_absolute_date(date.fromisoformat(field[:8])) if field else None


@dataclass(frozen=True)
class Recurrence:
    """The subset of an iCalendar RRULE that occurs in speech."""

    frequency: str
    interval: int = 1
    weekdays: tuple[int, ...] = ()
    nth: int | None = None  # The ordinal of the weekday within the month.
    monthdays: tuple[int, ...] = ()
    month: int | None = None
    until: DateExpression | None = None
    part: DayPart | None = None  # "Every evening" also constrains the time of day.
    count: int | None = None  # The total number of occurrences.
    excluded_date: DateExpression | None = None
    zone: str | None = None  # The IANA zone whose wall-clock time the series follows, if it is not the local one.

    @classmethod
    def from_rrule(cls, rrule: str) -> Recurrence:
        """Parse the output of the `rrule` method."""
        fields = dict(field.split("=") for field in rrule.split(";"))
        weekdays = fields["BYDAY"].split(",") if "BYDAY" in fields else []
        return cls(
            frequency=fields["FREQ"],
            interval=int(fields.get("INTERVAL", 1)),
            weekdays=tuple(_WEEKDAY_CODES.index(code[-2:]) for code in weekdays),
            nth=int(weekdays[0][:-2]) if weekdays and weekdays[0][:-2] else None,
            monthdays=tuple(int(day) for day in fields.get("BYMONTHDAY", "").split(",") if day),
            month=int(fields["BYMONTH"]) if "BYMONTH" in fields else None,
            until=_parse_date(fields.get("UNTIL")),
            excluded_date=_parse_date(fields.get("X-EXDATE")),
            count=int(fields["COUNT"]) if "COUNT" in fields else None,
            zone=fields.get("X-TZID"),
        )

    def rrule(self, now: datetime) -> str:
        """Serialize to an RRULE string in local time. `now` resolves a relative end date such as "until Friday"."""
        fields = {
            "FREQ": self.frequency,
            "INTERVAL": self.interval > 1 and self.interval,
            "BYMONTH": self.month,
            "BYMONTHDAY": ",".join(map(str, self.monthdays)),
            "BYDAY": ",".join(f"{self.nth or ''}{_WEEKDAY_CODES[weekday]}" for weekday in self.weekdays),
            "UNTIL": self.until and f"{resolve_nearest_date(self.until, now.date()):%Y%m%d}T235959",
            "COUNT": self.count,
            "X-EXDATE": self.excluded_date and f"{resolve_nearest_date(self.excluded_date, now.date()):%Y%m%d}",
            "X-TZID": self.zone,
        }
        return ";".join(f"{name}={value}" for name, value in fields.items() if value)

    @property
    def step(self) -> timedelta | None:
        """The fixed time between occurrences if the frequency is minutely or hourly, otherwise None."""
        return _FIXED_STEPS[self.frequency] * self.interval if self.frequency in _FIXED_STEPS else None

    def apply_limits(self, limits: Iterable[SeriesLimit]) -> Recurrence | None:
        """Return the series restricted by `limits`, or None if it would be empty or no rule expresses it."""
        series: Recurrence | None = self
        for limit in limits:
            series = series and limit.apply(series)
        return series

    def exclude_weekdays(self, excluded_weekdays: frozenset[int]) -> Recurrence | None:
        """Return the series without `excluded_weekdays`, or None if it would be empty or no rule expresses it."""
        is_daily = (self.frequency, self.interval) == ("DAILY", 1)
        weekdays = frozenset(range(7) if is_daily else self.weekdays) - excluded_weekdays
        if not weekdays or self.nth:
            return None
        series = replace(self, frequency="WEEKLY", weekdays=tuple(sorted(weekdays)), count=None)
        if self.count is None:
            return series
        # The excluded days do not extend a bounded series.
        days = self.count if is_daily else 7 * self.interval * ceil(self.count / len(self.weekdays))
        return series.limit_to_duration(timedelta(days))

    def limit_to_duration(self, duration: timedelta, months: int = 0) -> Recurrence | None:
        """Return the series limited to `duration` (`months` in calendar months), or None if it would be empty.

        The limit is a count where possible, so that "daily for three days" occurs three times whenever it starts.
        """
        if self.step:
            count = duration // self.step
        elif self.frequency == "MONTHLY" and months:
            count = ceil(months / self.interval) * max(1, len(self.monthdays))
        elif self.frequency == "DAILY" and not months:
            count = ceil(duration.days / self.interval)
        elif self.frequency == "WEEKLY" and not months and duration.days % 7 == 0:
            count = ceil(duration.days / 7 / self.interval) * max(1, len(self.weekdays))
        else:
            return replace(self, until=RelativeDate(0 if months else duration.days, months, from_now=True))
        return replace(self, count=count) if count else None

    def next(self, first: datetime, after: datetime) -> datetime | None:
        """Return the first occurrence later than `after` of the series starting at `first`, in the zone of `after`."""
        try:
            if self.zone is None:
                return self._compute_next(first, after)
            zone = ZoneInfo(self.zone)
            occurrence = self._compute_next(first.astimezone(zone), after.astimezone(zone))
            return occurrence and occurrence.astimezone(after.tzinfo)
        except OverflowError:  # The series has passed the year 9999.
            return None

    def _compute_next(self, first: datetime, after: datetime) -> datetime | None:
        zone = after.tzinfo
        if self.step:
            start = first.astimezone(UTC)
            index = max(0, (after - start) // self.step + 1)
            occurrence = (start + self.step * index).astimezone(zone)
            has_ended = (self.count is not None and index >= self.count) or (
                self.until is not None and occurrence.date() > resolve_nearest_date(self.until, first.date())
            )
            return None if has_ended else occurrence
        for day in self.dates(first.date(), after.date()):
            occurrence = datetime.combine(day, first.time().replace(fold=0), zone)
            if occurrence.timestamp() > after.timestamp():
                return datetime.fromtimestamp(occurrence.timestamp(), zone)
        return None

    def dates(self, start: date, since: date) -> list[date]:
        """Return up to three dates on or after `since` of the series that starts on `start`."""
        from dateutil.rrule import rrulestr

        # Validate the day first: dateutil would search for a nonexistent day until the year 9999.
        if self.monthdays:
            list_candidate_dates(DayOfMonth(self.monthdays[-1], MonthExpression(self.month)), start)
        midnight = datetime.combine(start, time())
        series = rrulestr(replace(self, zone=None, excluded_date=None).rrule(midnight), dtstart=midnight)
        excluded_date = self.excluded_date and resolve_nearest_date(self.excluded_date, start)
        occurrences = series.xafter(datetime.combine(since, time()), count=4, inc=True)
        return [occurrence.date() for occurrence in occurrences if occurrence.date() != excluded_date][:3]


@dataclass(frozen=True)
class SeriesLimit:
    """One restriction of a series: "except on Sundays", "until Friday", "for a week" or "three times"."""

    excluded_weekdays: frozenset[int] = frozenset()
    excluded_date: DateExpression | None = None
    until: DateExpression | None = None
    duration: timedelta | None = None
    months: int = 0  # The calendar months in `duration`.
    count: int | None = None

    def apply(self, repeat: Recurrence) -> Recurrence | None:
        """Return the restricted series, or None if it would be empty or no rule expresses it."""
        if self.excluded_weekdays:
            return repeat.exclude_weekdays(self.excluded_weekdays)
        if self.excluded_date:
            return None if repeat.step or repeat.excluded_date else replace(repeat, excluded_date=self.excluded_date)
        if repeat.until or repeat.count:  # An RRULE has at most one bound.
            return None
        if self.duration is not None:
            return repeat.limit_to_duration(self.duration, self.months)
        return replace(repeat, until=self.until, count=self.count)
