"""Date expressions, and the candidate dates that each can refer to."""

from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Protocol

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekdays

from assistant.errors import HarkenError

# The names in the `calendar` module depend on the locale, so they are not used.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(7)
LAST_INDEX = -1


class UnclearTimeError(HarkenError):
    """A time or date is malformed, impossible, past or missing. The message is the question to ask the user."""


class DateExpression(Protocol):
    def get_candidate_dates(self, today: date) -> list[date]:
        """Return the dates around `today` that the expression can refer to, in ascending order."""


@dataclass(frozen=True)
class RelativeDate:
    """An offset from today: "tomorrow", "in three weeks". With `from_now` ("in two days"), it also implies the time."""

    days: int = 0
    months: int = 0
    from_now: bool = False

    def get_candidate_dates(self, today: date) -> list[date]:
        return [today + relativedelta(days=self.days, months=self.months)]


TODAY, TOMORROW = RelativeDate(), RelativeDate(1)


@dataclass(frozen=True)
class Weekday:
    """A weekday, in the week `week_offset` weeks from the current one if that is given. Weeks begin on Monday."""

    weekday: int
    week_offset: int | None = None

    def get_candidate_dates(self, today: date) -> list[date]:
        this_week = today + timedelta(self.weekday - today.weekday())
        return [
            this_week + timedelta(weeks=weeks)
            for weeks in ((-1, 0, 1) if self.week_offset is None else [self.week_offset])
        ]


@dataclass(frozen=True)
class NextWeekday:
    """The weekday in next week, but never tomorrow. If not `forward`, its latest occurrence before today."""

    weekday: int
    forward: bool = True

    def get_candidate_dates(self, today: date) -> list[date]:
        if not self.forward:
            return [today - timedelta((today.weekday() - self.weekday - 1) % 7 + 1)]
        days_ahead = 7 + self.weekday - today.weekday()
        return [today + timedelta(days_ahead if days_ahead > 1 else days_ahead + 7)]


@dataclass(frozen=True)
class MonthExpression:
    """A partially specified month: its number and year, or its offset from today in months or years."""

    number: int | None = None
    year: int | None = None
    month_offset: int | None = None
    year_offset: int | None = None

    def get_first_days(self, today: date) -> list[date]:
        if self.number is None:
            offsets = range(-14, 15) if self.month_offset is None else [self.month_offset]
            return [today + relativedelta(day=1, months=offset) for offset in offsets]
        year = self.year if self.year_offset is None else today.year + self.year_offset
        # Eight years in either direction always include a February 29th.
        years = [year] if year else range(today.year - 8, today.year + 9)
        return [date(year, self.number, 1) for year in years]


@dataclass(frozen=True)
class DayOfMonth:
    """A day of a month, by number or `LAST_INDEX`. If `weekday` is given, the date must fall on it."""

    day: int
    month: MonthExpression = MonthExpression()
    weekday: int | None = None

    def get_candidate_dates(self, today: date) -> list[date]:
        first_days = self.month.get_first_days(today)
        month_lengths = [monthrange(first_day.year, first_day.month)[1] for first_day in first_days]
        dates = [
            first_day.replace(day=month_length if self.day == LAST_INDEX else self.day)
            for first_day, month_length in zip(first_days, month_lengths, strict=True)
            if self.day == LAST_INDEX or 1 <= self.day <= month_length
        ]
        if not dates:
            month = MONTHS[first_days[0].month - 1] if self.month != MonthExpression() else "A month"
            raise UnclearTimeError(f"{month} has no day {self.day}. Which day do you mean?")
        if self.weekday is None:
            return dates
        matching_dates = [day for day in dates if day.weekday() == self.weekday]
        # A distant date that falls on the weekday by chance is less likely than a user error.
        max_distance = timedelta(366 if self.month.number else 62)
        matching_dates = [day for day in matching_dates if len(dates) == 1 or abs(day - today) <= max_distance]
        if not matching_dates:
            raise UnclearTimeError(f"That date isn't a {WEEKDAYS[self.weekday]}. Which day do you mean?")
        return matching_dates


@dataclass(frozen=True)
class NthWeekday:
    """The `nth` `weekday` of `month`: "the third Friday". `nth` may be `LAST_INDEX`."""

    nth: int
    weekday: int
    month: MonthExpression = MonthExpression()

    def get_candidate_dates(self, today: date) -> list[date]:
        dates = []
        for first_day in self.month.get_first_days(today):
            days = range(
                1 + (self.weekday - first_day.weekday()) % 7, monthrange(first_day.year, first_day.month)[1] + 1, 7
            )
            if self.nth <= len(days):
                dates.append(first_day.replace(day=days[LAST_INDEX if self.nth == LAST_INDEX else self.nth - 1]))
        if not dates:
            raise UnclearTimeError(f"That month has only four {WEEKDAYS[self.weekday]}s. Which day do you mean?")
        return dates


@dataclass(frozen=True)
class Easter:
    month: MonthExpression

    def get_candidate_dates(self, today: date) -> list[date]:
        return [easter(first_day.year) for first_day in self.month.get_first_days(today)]


@dataclass(frozen=True)
class OffsetDate:
    """A date at an offset of `days` and `months` from `day`: "a week from Friday"."""

    day: DateExpression
    days: int
    months: int = 0

    def get_candidate_dates(self, today: date) -> list[date]:
        shift = relativedelta(days=self.days, months=self.months)
        anchors = self.day.get_candidate_dates(today)
        if isinstance(self.day, Weekday):
            anchors = [anchor for anchor in anchors if anchor >= today][:1] or anchors
        return [anchor + shift for anchor in anchors]


@dataclass(frozen=True)
class AnchoredWeekday:
    """The `nth` `weekday` after `day`, or before it if `nth` is negative: "the Friday before Christmas"."""

    weekday: int
    nth: int
    day: DateExpression

    def get_candidate_dates(self, today: date) -> list[date]:
        shift = relativedelta(days=1 if self.nth > 0 else -1, weekday=weekdays[self.weekday](self.nth))
        return [anchor + shift for anchor in OffsetDate(self.day, 0).get_candidate_dates(today)]


@dataclass(frozen=True)
class WeekdayOfSameWeek:
    """The `weekday` in the week that contains `day`: "two months from today, on Tuesday"."""

    weekday: int
    day: DateExpression

    def get_candidate_dates(self, today: date) -> list[date]:
        return [anchor + timedelta(self.weekday - anchor.weekday()) for anchor in self.day.get_candidate_dates(today)]


@dataclass(frozen=True)
class PreviousOccurrence:
    """The latest occurrence of `day` before today: "last Christmas"."""

    day: DateExpression

    def get_candidate_dates(self, today: date) -> list[date]:
        return [resolve_nearest_date(self.day, today - timedelta(1), past=True)]


@dataclass(frozen=True)
class Holiday:
    """A named holiday. `build_expression(year, year_offset)` returns its date; either argument may be None."""

    name: str
    build_expression: Callable[[int | None, int | None], DateExpression]
    year: int | None = None
    year_offset: int | None = None

    def get_candidate_dates(self, today: date) -> list[date]:
        return self.build_expression(self.year, self.year_offset).get_candidate_dates(today)


@dataclass(frozen=True)
class UnknownDate:
    """The date of an event that the user did not give: "my birthday"."""

    def get_candidate_dates(self, today: date) -> list[date]:
        raise UnclearTimeError("Which day do you mean?")


UNKNOWN_DATE = UnknownDate()


def make_absolute_date(day: date) -> DateExpression:
    return DayOfMonth(day.day, MonthExpression(day.month, day.year))


@contextmanager
def translate_date_range_errors() -> Iterator[None]:
    """Raise `UnclearTimeError` for the errors with which `datetime` rejects a year outside 1 to 9999."""
    try:
        yield
    except ValueError, OverflowError, OSError:
        raise UnclearTimeError("That is beyond my calendar. Which day do you mean?") from None


@translate_date_range_errors()
def list_candidate_dates(day: DateExpression, today: date) -> list[date]:
    return day.get_candidate_dates(today)


def resolve_nearest_date(day: DateExpression, today: date, past: bool = False) -> date:
    """Return the next candidate date of `day`, or the latest one if `past`.

    If there is none in that direction, return the nearest candidate in the other.
    """
    dates = list_candidate_dates(day, today)
    if past:
        return max((candidate for candidate in dates if candidate <= today), default=dates[0])
    return min((candidate for candidate in dates if candidate >= today), default=dates[-1])
