"""A partially specified point in time, and its resolution to the most plausible occurrence."""

import datetime as dt
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from assistant.entities.clock_times import INVALID_TIME, ClockTime, DayPart
from assistant.entities.dates import (
    TODAY,
    TOMORROW,
    UNKNOWN_DATE,
    DateExpression,
    OffsetDate,
    RelativeDate,
    UnclearTimeError,
    list_candidate_dates,
    make_absolute_date,
    resolve_nearest_date,
    translate_date_range_errors,
)
from assistant.entities.recurrence import Recurrence, SeriesLimit

_NIGHT_END_HOUR = 5  # Earlier hours are not assumed unless stated, and they still count as "tonight".
# The maximum length of a nap. An hour before _NIGHT_END_HOUR is plausible if it is this near.
_NEAR_FUTURE = dt.timedelta(hours=3)
_INVALID_TIME_QUESTION = "I didn't catch that time. What time do you mean?"


@dataclass(frozen=True)
class Offset:
    """A signed distance from a time or a date: "ten minutes before". `part` is the night of "the night before"."""

    seconds: int = 0
    days: int = 0
    months: int = 0
    part: DayPart | None = None

    @property
    def question(self) -> str:
        """The question that asks for the time or date to which the offset applies."""
        distance = self.seconds or self.days or self.months
        preposition = "Before" if distance < 0 else "After" if distance else "On"
        return f"{preposition} {'what time' if self.seconds else 'which day'}?"


@dataclass(frozen=True)
class Moment:
    """Every field is optional, so that "tomorrow" can later be merged into "at three"."""

    clock: ClockTime | None = None
    part: DayPart | None = None
    day: DateExpression | None = None
    delay: dt.timedelta | None = None
    repeat: Recurrence | None = None
    zone: str | None = None
    offset: Offset | None = None  # Pending until a time or date is merged to which it can be applied.
    limits: tuple[SeriesLimit, ...] = ()  # Pending until a recurrence is merged, or a time, which then repeats daily.
    event: str = ""  # The event that an offset refers to: "my call" in "20 minutes before my 5 pm call".

    @classmethod
    def at(cls, when: dt.datetime) -> Moment:
        return cls(ClockTime(when.hour, when.minute, when.second, is_24_hour=True), day=make_absolute_date(when.date()))

    @classmethod
    def on(cls, day: dt.date) -> Moment:
        return cls(day=make_absolute_date(day))

    @property
    def has_time(self) -> bool:
        """Whether the time of day is specified to the minute, although it may have a `problem`."""
        is_relative_to_now = isinstance(self.day, RelativeDate) and self.day.from_now and self.part is None
        is_relative = is_relative_to_now or self.delay is not None or (self.offset and self.offset.seconds)
        return bool(self.clock or is_relative or (self.repeat and self.repeat.step))

    @property
    def problem(self) -> str:
        """The question to ask if the time is invalid or incomplete, otherwise "". Only resolution validates a date."""
        if self.offset:
            return self.offset.question
        return _INVALID_TIME_QUESTION if self.clock and self.clock.is_invalid else ""

    def merge(self, newer: Moment) -> Moment:
        """Return this moment with the fields that `newer` adds or corrects."""
        if newer.delay is not None:
            return replace(newer, repeat=newer.repeat or self.repeat, offset=self.offset).apply_pending_fields()
        clock, part = newer.clock or self.clock, newer.part or self.part
        if newer.clock and self.clock and not newer.part:
            clock = self._inherit_meridiem(newer.clock)
        elif newer.part and self.clock and not newer.clock:
            hour = newer.part.resolve_hour(self.clock.hour)
            # After "at three", "in the morning" means 3 AM, but "tomorrow morning" replaces the time.
            replaces_time = newer.day is not None and hour not in newer.part.hours
            clock = None if replaces_time else replace(self.clock, hour=hour, is_24_hour=True)
        day = newer.day or (None if newer.repeat and _has_explicit_days(newer.repeat) else self.day)
        delay = None if newer.clock or newer.day or newer.part else self.delay
        return Moment(
            clock,
            part,
            day,
            delay,
            newer.repeat or self.repeat,
            newer.zone or self.zone,
            newer.offset or self.offset,
            self.limits + newer.limits,
            newer.event or self.event,
        ).apply_pending_fields()

    def apply_pending_fields(self) -> Moment:
        """Apply `offset`, `limits` and `zone` to the fields that they modify, where those are present."""
        moment = self._apply_offset(self.offset) if self.offset else self
        if moment.day and SeriesLimit(until=moment.day) in moment.limits:
            # "Until Friday" alone names a day, but it is the end of a recurrence that is merged with it.
            if moment.repeat is None:
                return moment
            moment = replace(moment, day=None)
        if not (moment.repeat or (moment.limits and (moment.clock or moment.part))):
            return moment
        repeat = (moment.repeat or Recurrence("DAILY")).apply_limits(moment.limits)
        if repeat is None:
            return replace(moment, clock=INVALID_TIME, repeat=None, limits=())
        if moment.day and isinstance(repeat.until, RelativeDate) and repeat.until.from_now:
            # In "for a month starting on Monday", the duration counts from `day`.
            repeat = replace(repeat, until=OffsetDate(moment.day, repeat.until.days - 1, repeat.until.months))
        return replace(moment, repeat=replace(repeat, zone=moment.zone), limits=())

    def _apply_offset(self, offset: Offset) -> Moment:
        if offset.seconds:
            if self.clock and not self.clock.is_invalid:
                return replace(self, clock=self.clock.add_seconds(offset.seconds), offset=None)
            if self.delay and (delay := self.delay + dt.timedelta(seconds=offset.seconds)) > dt.timedelta():
                return replace(self, delay=delay, offset=None)
            return self
        if self.day is None or self.day == UNKNOWN_DATE:
            return self
        # In "the night before my 6 AM flight", the clock time is that of the event only.
        clock = self.clock
        is_event_time = offset.part and clock and clock.is_24_hour and clock.hour not in offset.part.hours
        return replace(
            self,
            clock=None if is_event_time else clock,
            part=offset.part or self.part,
            day=OffsetDate(self.day, offset.days, offset.months),
            offset=None,
        )

    def date(self, now: dt.datetime, past: bool = False) -> dt.date:
        """Resolve the date. `past` prefers the latest candidate to the next one: "what day was the 3rd?"."""
        if self.delay is not None or self.offset:
            return self.resolve(now).date()
        if self.day is None and self.repeat and _has_explicit_days(self.repeat):
            return next(iter(self._list_candidate_days(now, waking=False)), now.date())
        return resolve_nearest_date(self.day or TODAY, now.date(), past)

    @translate_date_range_errors()
    def resolve(self, now: dt.datetime, waking: bool = False) -> dt.datetime:
        """Return the next plausible occurrence, in the zone of `now`. `waking` marks the time as a wake-up time."""
        if self.problem:
            raise UnclearTimeError(self.problem)
        if self.delay is not None:
            timestamp = now.timestamp() + self.delay.total_seconds()
        elif self.repeat and self.repeat.step and not (self.clock or self.part or self.day):
            timestamp = now.timestamp() + self.repeat.step.total_seconds()
        else:
            timestamp = self._find_next_timestamp(now.astimezone(ZoneInfo(self.zone)) if self.zone else now, waking)
        occurrence = dt.datetime.fromtimestamp(timestamp, now.tzinfo)
        if self.repeat:
            _validate_first_occurrence(self.repeat, occurrence, now)
        return occurrence

    def _find_next_timestamp(self, now: dt.datetime, waking: bool) -> float:
        clock = self.clock or self._get_default_clock(now, waking)
        hours = self._list_candidate_hours(clock, now, waking)
        # At a DST change, a repeated hour is tried in both folds, and a skipped hour resolves to one hour later.
        for day in self._list_candidate_days(now, waking):
            for hour in hours:
                wall_time = dt.datetime.combine(day, dt.time(), now.tzinfo) + clock.get_offset_from_midnight(hour)
                for instant in (wall_time.timestamp(), wall_time.replace(fold=1).timestamp()):
                    if instant > now.timestamp():
                        return instant
        raise UnclearTimeError("That time has already passed. When do you mean?" if self.clock else "At what time?")

    def _get_default_clock(self, now: dt.datetime, waking: bool) -> ClockTime:
        if self.part and self.part.default_hour:
            return ClockTime(7 if waking and self.part is DayPart.MORNING else self.part.default_hour, is_24_hour=True)
        if self.has_time:
            return ClockTime(now.hour, now.minute, now.second, is_24_hour=True)
        raise UnclearTimeError("At what time?")

    def _list_candidate_days(self, now: dt.datetime, waking: bool) -> list[dt.date]:
        today = now.date()
        yesterday = today - dt.timedelta(1)
        if self.repeat and not self.repeat.step and (self.day is None or _has_explicit_days(self.repeat)):
            start = max(today, resolve_nearest_date(self.day or TODAY, today))
            # "Every other Friday" starts on the coming Friday, so the interval applies only from there.
            if _has_explicit_days(self.repeat):
                return replace(self.repeat, interval=1, count=None).dates(start, start)
            return Recurrence("DAILY", excluded_date=self.repeat.excluded_date).dates(start, start)
        if self.day is None:
            return [yesterday, *_list_day_and_next(today)]
        if now.hour < _NIGHT_END_HOUR:  # A user who is still awake does not count the new day as begun.
            if self.day == TODAY and self.part is DayPart.NIGHT:
                return [yesterday, today]
            if self.day == TOMORROW and waking and now.hour < _NIGHT_END_HOUR - 1:
                return _list_day_and_next(today)
        return [day for day in list_candidate_dates(self.day, today) if day >= today]

    def _list_candidate_hours(self, clock: ClockTime, now: dt.datetime, waking: bool) -> list[int]:
        """Return the hours that `clock` can refer to, in the order in which to try them on each day."""
        if clock.is_24_hour:
            is_after_midnight = self.part is DayPart.NIGHT and clock.hour < _NIGHT_END_HOUR  # "2 AM tonight"
            return [clock.hour + 24 if is_after_midnight else clock.hour]
        if self.part:
            return [self.part.resolve_hour(clock.hour)]
        am_hour, pm_hour = clock.hour % 12, clock.hour % 12 + 12
        if self.repeat or self.day not in (None, TODAY):
            return [am_hour if am_hour >= (3 if waking else 7) else pm_hour]

        def is_soon(hour: int) -> bool:
            since_midnight = dt.timedelta(hours=now.hour, minutes=now.minute)
            return (clock.get_offset_from_midnight(hour) - since_midnight) % dt.timedelta(1) <= _NEAR_FUTURE

        if self.day == TODAY:
            return [am_hour, pm_hour] if am_hour >= _NIGHT_END_HOUR or is_soon(am_hour) else [pm_hour]
        if waking:
            is_nap = pm_hour <= 18 and is_soon(pm_hour)
            return [am_hour] if am_hour >= 4 and not is_nap else [am_hour, pm_hour]
        return [am_hour, pm_hour] if am_hour > _NIGHT_END_HOUR or is_soon(am_hour) else [pm_hour]

    def _inherit_meridiem(self, clock: ClockTime) -> ClockTime:
        """Infer AM or PM from this moment: after "7 PM", "eight" is 8 PM; after "11 AM", "one" is 1 PM."""
        if clock.is_24_hour or self.clock is None or not self.clock.is_24_hour:
            return clock
        old_hour = self.clock.hour
        meridiem_offset = 12 if old_hour % 24 >= 12 else 0
        same_half_hour, other_half_hour = clock.hour % 12 + meridiem_offset, clock.hour % 12 + 12 - meridiem_offset
        changes_meridiem = abs(other_half_hour - old_hour) < abs(same_half_hour - old_hour) and (
            abs(other_half_hour - old_hour) <= 3 or same_half_hour < _NIGHT_END_HOUR - 1
        )
        if meridiem_offset and other_half_hour + 24 - old_hour <= 3:
            return replace(clock, hour=other_half_hour + 24, is_24_hour=True)
        return replace(clock, hour=other_half_hour if changes_meridiem else same_half_hour, is_24_hour=True)


def _validate_first_occurrence(repeat: Recurrence, occurrence: dt.datetime, now: dt.datetime) -> None:
    series_date = occurrence.astimezone(ZoneInfo(repeat.zone)).date() if repeat.zone else occurrence.date()
    if repeat.until and series_date > resolve_nearest_date(repeat.until, now.date()):
        raise UnclearTimeError("That would end before it starts. When do you mean?")
    # The read-back would pair the days in the other zone with the local time.
    if series_date != occurrence.date() and _has_explicit_days(repeat):
        raise UnclearTimeError("That falls on a different day here. Which days and time do you mean, in local time?")


def _has_explicit_days(repeat: Recurrence) -> bool:
    return bool(repeat.weekdays or repeat.monthdays)


def _list_day_and_next(day: dt.date) -> list[dt.date]:
    return [day, day + dt.timedelta(1)]
