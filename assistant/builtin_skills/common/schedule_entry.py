"""The stored record of an alarm, a reminder or a scheduled command, and its recurrence arithmetic."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone

from assistant.entities.datetimes import Moment
from assistant.entities.recurrence import Recurrence
from assistant.language.en.formatting import format_moment, format_recurrence, format_time
from assistant.skills.unattended import UnattendedCommand

_DELAY_TOLERANCE = timedelta(minutes=5)  # "My alarm in an hour" is approximate.


@dataclass(frozen=True)
class ScheduleEntry:
    text: str
    due: datetime  # Has the UTC offset in effect when and where the entry was created.
    first: datetime  # The first occurrence of the series.
    rrule: str = ""
    floats: bool = True  # True for wall-clock times ("at seven"), which follow zone changes; not for delays.
    skips: tuple[date, ...] = ()
    snoozed: bool = False  # If True, `text` is the complete announcement.
    restored: bool = False  # Restored from the trash since the last poll.
    command: UnattendedCommand | None = None  # What a scheduled command runs.

    @property
    def recurrence(self) -> Recurrence | None:
        return Recurrence.from_rrule(self.rrule) if self.rrule else None

    @property
    def aliases(self) -> list[str]:
        """The names that identify the entry: its text, and the verb of a scheduled command, such as "shutdown"."""
        return [self.text, *self.command_verbs] if self.text else []

    @property
    def command_verbs(self) -> list[str]:
        return [name.partition(".")[2] for name in self.command.intent_names] if self.command else []

    def get_local_due_time(self, now: datetime) -> datetime:
        local_due = self.due.astimezone(now.tzinfo)
        has_offset_changed = self.floats and local_due.utcoffset() != self.due.utcoffset()
        return self.due.replace(tzinfo=now.tzinfo) if has_offset_changed else local_due

    def advance_past(self, instant: datetime) -> ScheduleEntry | None:
        """Return the entry at its first occurrence after `instant`, or None if the series has ended."""
        recurrence = self.recurrence
        due = recurrence.next(self.first, instant) if recurrence else None
        while recurrence and due and due.date() in self.skips:
            due = recurrence.next(self.first, due)
        return replace(self, due=to_fixed_offset(due)) if due else None

    def resume_series(self, now: datetime) -> ScheduleEntry:
        """Clear `restored`, and skip the occurrences of a series that passed while it was in the trash."""
        entry = replace(self, restored=False)
        return (entry.get_local_due_time(now) < now and entry.advance_past(now)) or entry

    def _occurs_on(self, days: list[date], now: datetime) -> bool:
        due = self.get_local_due_time(now)
        if due.date() >= days[0]:
            return due.date() in days
        next_entry = self.advance_past(
            datetime.combine(days[0], datetime.min.time(), now.tzinfo) - timedelta(seconds=1)
        )
        return next_entry is not None and next_entry.due.date() in days

    def matches_time(self, moment: Moment, days: list[date], now: datetime) -> bool:
        """Return whether the entry matches `moment`, such as "at seven", "in the morning" or "on Mondays".

        `days` are the dates that `moment` resolves to.
        """
        due, clock = self.get_local_due_time(now), moment.clock
        if moment.delay is not None:
            return abs(due - to_fixed_offset(now) - moment.delay) <= _DELAY_TOLERANCE
        if clock:
            hour = moment.part.resolve_hour(clock.hour) if moment.part and not clock.is_24_hour else clock.hour
            period_minutes = 60 * (24 if clock.is_24_hour or moment.part else 12)
            # `clock.minute` may be negative: it is -10 for "ten to six".
            if (60 * (due.hour - hour) + due.minute - clock.minute) % period_minutes:
                return False
        elif moment.part and due.hour not in [hour % 24 for hour in moment.part.hours]:
            return False
        if moment.repeat:
            requested_weekdays, recurrence = set(moment.repeat.weekdays), self.recurrence
            is_daily = recurrence and recurrence.frequency == "DAILY" and not recurrence.weekdays
            entry_weekdays = {due.weekday(), *(range(7) if is_daily else recurrence.weekdays if recurrence else ())}
            return bool(requested_weekdays & entry_weekdays) if requested_weekdays else recurrence is not None
        return not days or self._occurs_on(days, now)

    def skip_days(self, days: list[date], now: datetime) -> ScheduleEntry | None:
        entry = replace(self, skips=(*(day for day in self.skips if day >= now.date()), *days))
        return entry.advance_past(entry.get_local_due_time(now) - timedelta(seconds=1))

    def skip_next(self, now: datetime) -> ScheduleEntry | None:
        due = self.get_local_due_time(now)
        has_several_per_day = self.recurrence and self.recurrence.step
        return self.advance_past(due) if has_several_per_day else self.skip_days([due.date()], now)

    def remove_weekdays(self, weekdays: Collection[int], now: datetime) -> ScheduleEntry | None:
        """Return a daily or weekly series without `weekdays`, or None if no day remains."""
        recurrence = self.recurrence
        if recurrence is None:
            return None
        remaining = recurrence.exclude_weekdays(frozenset(weekdays))
        return replace(self, rrule=remaining.rrule(now)).skip_days([], now) if remaining else None

    def get_occurrence(self, day: date, now: datetime) -> ScheduleEntry | None:
        """Return the remaining occurrence on `day` as a one-off entry, or None if there is none."""
        start = max(now, datetime.combine(day, datetime.min.time(), now.tzinfo) - timedelta(seconds=1))
        entry = self.advance_past(start)
        return replace(entry, first=entry.due, rrule="", skips=()) if entry and entry.due.date() == day else None

    def format_due_time(self, now: datetime) -> str:
        due, recurrence = self.get_local_due_time(now), self.recurrence
        if recurrence is None:
            return format_moment(due, now)
        return f"{format_recurrence(recurrence)}{', next' if recurrence.step else ''} at {format_time(due)}"


def to_fixed_offset(instant: datetime) -> datetime:
    return instant.replace(tzinfo=timezone(instant.utcoffset() or timedelta()), fold=0)
