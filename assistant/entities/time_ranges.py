"""A moment with an extent, and its resolution to a range of days and clock times."""

import datetime as dt
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Self

from dateutil.relativedelta import relativedelta

from assistant.entities.clock_times import ClockTime, DayPart
from assistant.entities.dates import SATURDAY, DateExpression, UnclearTimeError, resolve_nearest_date
from assistant.entities.datetimes import Moment

ONE_DAY = dt.timedelta(1)

_FIRST_MORNING_HOUR = 7  # An ambiguous hour below this is in the afternoon or evening.
# The hours that "this afternoon" covers. `DayPart.hours` are wider, because they only disambiguate a spoken hour.
_PART_HOURS = {
    DayPart.AM: (0, 12),
    DayPart.PM: (12, 24),
    DayPart.MORNING: (0, 12),
    DayPart.BREAKFAST: (6, 10),
    DayPart.MID_MORNING: (9, 12),
    DayPart.LUNCH: (12, 14),
    DayPart.AFTERNOON: (12, 18),
    DayPart.MID_AFTERNOON: (14, 17),
    DayPart.EVENING: (17, 24),
    DayPart.DINNER: (18, 21),
    DayPart.NIGHT: (17, 24),
    DayPart.BEDTIME: (21, 24),
}


class CalendarUnit(Enum):
    WEEKEND = auto()
    WEEK = auto()
    MONTH = auto()
    YEAR = auto()


class Bound(Enum):
    BEFORE = auto()
    AFTER = auto()


class DayRange(NamedTuple):
    first: dt.date
    last: dt.date  # Inclusive.

    @property
    def day_count(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True)
class TimeRange(Moment):
    """The inherited fields give the start."""

    length: dt.timedelta | None = None  # From `clock`: "from two to four".
    bound: Bound | None = None  # The range lies on this side of `clock` or `part`: "after three".
    unit: CalendarUnit | None = None  # The range is the unit that contains `day`: "next week".
    last_day: DateExpression | None = None  # "Monday to Wednesday"
    is_all_day: bool = False

    @classmethod
    def from_moment(cls, moment: Moment) -> Self:
        return moment if isinstance(moment, cls) else cls(**vars(moment))

    def merge(self, newer: Moment) -> TimeRange:
        newer = TimeRange.from_moment(newer)
        days_source = newer if newer.day else self
        merged = replace(
            TimeRange.from_moment(super().merge(newer)),
            length=newer.length or self.length,
            bound=newer.bound if newer.clock or newer.part else self.bound,
            unit=days_source.unit,
            last_day=days_source.last_day,
            is_all_day=newer.is_all_day or (self.is_all_day and not newer.clock),
        )
        return replace(merged, clock=None, part=None, length=None) if newer.is_all_day else merged

    def resolve_days(self, now: dt.datetime, past: bool = False) -> DayRange:
        """Resolve the days. A unit that has begun starts today, unless `past`."""
        today = now.date()
        day = self.date(now, past and not self.last_day and self.unit is not CalendarUnit.WEEKEND)
        if self.limits and not self.repeat:  # "For two weeks", "until Friday"
            limit = self.limits[0]
            if limit.duration:
                return DayRange(today, today + limit.duration - ONE_DAY)
            if limit.until:
                return DayRange(today, resolve_nearest_date(limit.until, today))
        if self.last_day:
            # "Monday to Wednesday" ends after its start, but "until tomorrow" is relative to today.
            last_days = (resolve_nearest_date(self.last_day, anchor) for anchor in (today, day))
            if not (last_day := next((candidate for candidate in last_days if candidate >= day), None)):
                raise UnclearTimeError("That would end before it starts. Which days do you mean?")
            return DayRange(day, last_day)
        first, last = _get_unit_days(self.unit, day) if self.unit else (day, day)
        return DayRange(today if first < today <= last and not past else first, last)

    def resolve_clock(self) -> dt.timedelta | None:
        """Return `clock` as an offset from midnight, taking an ambiguous hour to be in the waking day."""
        if self.problem:
            raise UnclearTimeError(self.problem)
        if self.clock is None:
            return None
        return self.clock.get_offset_from_midnight(resolve_daytime_hour(self.clock, self.part))

    def resolve_hours(self) -> tuple[dt.timedelta, dt.timedelta]:
        """Return the range within each day as offsets from midnight. They are equal for a single clock time."""
        if (start := self.resolve_clock()) is not None:
            end = start + (self.length or dt.timedelta())
        else:
            first_hour, end_hour = _PART_HOURS[self.part] if self.part else (0, 24)
            start, end = dt.timedelta(hours=first_hour), dt.timedelta(hours=end_hour)
        if self.bound is Bound.BEFORE:
            return dt.timedelta(), start
        if self.bound is Bound.AFTER:
            return (end if self.part is not DayPart.LUNCH else start + dt.timedelta(hours=1)), ONE_DAY
        return start, end


def resolve_daytime_hour(clock: ClockTime, part: DayPart | None) -> int:
    if clock.is_24_hour:
        return clock.hour
    if part:
        return part.resolve_hour(clock.hour)
    return clock.hour % 12 + (12 if clock.hour % 12 < _FIRST_MORNING_HOUR else 0)


def _get_unit_days(unit: CalendarUnit, day: dt.date) -> tuple[dt.date, dt.date]:
    monday = day - dt.timedelta(day.weekday())
    match unit:
        case CalendarUnit.WEEKEND:
            return monday + dt.timedelta(SATURDAY), monday + dt.timedelta(6)
        case CalendarUnit.WEEK:
            return monday, monday + dt.timedelta(6)
        case CalendarUnit.MONTH:
            return day.replace(day=1), day + relativedelta(day=31)
        case CalendarUnit.YEAR:
            return day.replace(month=1, day=1), day.replace(month=12, day=31)
