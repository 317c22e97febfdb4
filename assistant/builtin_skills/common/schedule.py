"""Creating, selecting and firing one-off and recurring entries, for alarms, reminders and scheduled commands."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any, Literal, Protocol

from pydantic import JsonValue

from assistant.builtin_skills.common.schedule_entry import ScheduleEntry, to_fixed_offset
from assistant.entities.dates import RelativeDate, UnclearTimeError, resolve_nearest_date
from assistant.entities.datetimes import Moment
from assistant.entities.recurrence import SeriesLimit
from assistant.events import Scheduled
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.formatting import format_moment, format_recurrence, format_time
from assistant.language.en.lexicon import extract_keywords
from assistant.skills import active_alerts
from assistant.skills.api import (
    Choice,
    Context,
    Deletion,
    HarkenError,
    Missing,
    Plan,
    Trashed,
    count,
    guard_change,
    listing,
    plan_deletion,
    storing,
)
from assistant.storage.collections import Collection, Store
from assistant.text.spelling import respell_text

_MAX_LISTED_ENTRIES = 4
_MAX_PERIOD_DAYS = 366
_OVERDUE_THRESHOLD = timedelta(minutes=2)
_MAX_ZONE_OFFSET_CHANGE = timedelta(hours=27)  # The most by which a zone change can advance a due time.
_LARGE_CLOCK_JUMP_SECONDS = 12 * 3600  # Rewinding after a smaller backward jump would fire entries twice.


class ScheduleContext(Protocol):
    """The part of a skill's `Context` that is needed to create and store an entry."""

    @property
    def store(self) -> Store: ...

    @property
    def now(self) -> datetime: ...


@dataclass(frozen=True)
class Schedule:
    kind: str  # The noun in replies. Its plural is the name of the stored collection.
    text_slot: str
    format_name: Callable[[ScheduleEntry, datetime], str]  # For prompts and listings.
    format_announcement: Callable[[ScheduleEntry, datetime], str]

    def get_collection(self, ctx: ScheduleContext) -> Collection[ScheduleEntry]:
        return ctx.store.collection(f"{self.kind}s", ScheduleEntry)

    def create_entry(self, ctx: ScheduleContext, text: str, time: Moment) -> ScheduleEntry:
        """Return an entry due at `time`. Raise Missing if `time` is ambiguous, invalid or in the past."""
        try:
            due = to_fixed_offset(time.resolve(ctx.now, waking=self.kind == "alarm"))
        except UnclearTimeError as error:
            raise Missing("time", str(error), keep=not time.has_time or bool(time.problem)) from error
        except (OverflowError, ValueError) as error:
            raise Missing("time", "That's too far off. When do you mean?") from error
        is_wall_clock_time = time.delay is None and time.zone is None and not (time.repeat and time.repeat.step)
        return ScheduleEntry(text, due, due, time.repeat.rrule(ctx.now) if time.repeat else "", is_wall_clock_time)

    def plan_write(self, ctx: Context[Any], key: int, entry: ScheduleEntry, reply: str) -> Plan:
        edit = self.get_collection(ctx).edit({key: entry})
        return storing(edit, reply, about=[key], slots=self._serialize_slots(entry), offers={"time": entry.due})

    def _serialize_slots(self, entry: ScheduleEntry) -> dict[str, JsonValue]:
        return {
            self.text_slot: entry.text or None,
            "time": entry.due.replace(tzinfo=None).isoformat(timespec="seconds"),
            "repeat": entry.rrule or None,
        }

    def filter_by_time(self, ctx: Context[Any], time: Moment | None) -> dict[int, ScheduleEntry]:
        """Return the entries that match `time`, or all if it is None, ordered by due time."""
        entries = sorted(self.get_collection(ctx).all().items(), key=lambda pair: pair[1].due)
        days = _resolve_days(ctx, time)
        return {key: entry for key, entry in entries if time is None or entry.matches_time(time, days, ctx.now)}

    def select_entries(self, ctx: Context[Any], text: str | None, time: Moment | None) -> dict[int, ScheduleEntry]:
        if not self.get_collection(ctx).all():
            raise HarkenError(f"You have no {self.kind}s.")
        if text and not time and (time := MOMENT.parse(text)):
            text = None
        if re.search(rf"\b(?:first|second|third|fourth|fifth) (?:{self.kind}|one)\b", ctx.heard, re.IGNORECASE):
            time = None  # The ordinal is a list index that was parsed as a day of the month.
        entries = self.filter_by_time(ctx, time)
        is_plural = re.search(rf"\b(?<!one of my )(?:{self.kind}s|every {self.kind})\b", ctx.heard, re.IGNORECASE)
        if re.search(r"\b(?:last|latest|newest|previous)\b", ctx.heard, re.IGNORECASE):
            entries = dict(sorted(entries.items()))  # Keys are in creation order.
        if text and text.lower() == "next" and not is_plural:  # The soonest, whichever were mentioned last.
            entries = dict(list(entries.items())[:1])
        elif text:
            entries = self.filter_by_text(ctx, entries, text, select_all=bool(is_plural))
        elif not (is_plural or ctx.referents.exception):
            keys = ctx.pick_many(self._build_choices(ctx, entries), ask=f"Which {self.kind}?")
            entries = {key: entries[key] for key in keys}
        if not entries:
            raise HarkenError(f"I can't find that {self.kind}.")
        return entries

    def filter_by_text(
        self, ctx: Context[Any], entries: Mapping[int, ScheduleEntry], text: str, select_all: bool
    ) -> dict[int, ScheduleEntry]:
        text = _respell_name(text, entries.values())
        keys = ctx.matching([Choice(key, entry.text, entry.aliases, key) for key, entry in entries.items()], text)
        if not keys and not select_all and (keys := _find_near_matches(ctx, entries, text)):
            near_matches = self._build_choices(ctx, {key: entries[key] for key in keys})
            return {key: entries[key] for key in ctx.pick_many(near_matches, ask=f"Which {self.kind}?")}
        if not select_all:  # Formatting a name is slow, so build choices only for the matches.
            choices = self._build_choices(
                ctx, {key: entries[key] for key in keys} if keys or not text.startswith("#") else entries
            )
            keys = ctx.pick_many(choices, text, ask=f"Which {self.kind}?")
        return {key: entries[key] for key in keys}

    def plan_listing(self, ctx: Context[Any], text: str | None, time: Moment | None) -> Plan:
        entries = self.filter_by_time(ctx, time)
        entries = self.filter_by_text(ctx, entries, text, select_all=True) if text else entries
        if re.search(rf"\bnext {self.kind}\b", ctx.heard, re.IGNORECASE):
            entries = dict(list(entries.items())[:1])
        if not entries:
            qualifier = " like that" if text else " then" if time else ""
            return Plan(f"You have no {self.kind}s{qualifier}.")
        listed_keys = list(entries)[
            : _MAX_LISTED_ENTRIES if len(entries) <= _MAX_LISTED_ENTRIES else _MAX_LISTED_ENTRIES - 1
        ]
        names = [self.format_name(entries[key], ctx.now) for key in listed_keys]
        if len(entries) > len(listed_keys):
            names.append(f"{len(entries) - len(listed_keys):,} more")
        return Plan(f"{count(len(entries), self.kind)}: {listing(names)}.", about=listed_keys)

    def plan_cancellation(
        self, ctx: Context[Any], entries: Mapping[int, ScheduleEntry], time: Moment | None, text: str | None = None
    ) -> Plan:
        """Cancel `entries`. For a repeating one, a named day, "skip" or "next" cancels that occurrence only."""
        targets = ctx.targets(self._build_choices(ctx, entries), _get_name(text, entries.values()), by_topic=True)
        entries = {key: entries[key] for key in targets.values}
        remaining = {key: _remove_occurrences(ctx, entry, time) for key, entry in entries.items()}
        summary = targets.names[0] if len(entries) == 1 else count(len(entries), self.kind)
        scope = _format_scope(ctx, time)
        reply = f"Skipped {scope}: {summary}." if any(remaining.values()) else f"Cancelled: {summary}."
        verb = f"Skip, {scope}," if all(remaining.values()) else "Cancel"
        noun = f"the {self.kind}" if len(entries) == 1 else summary
        deletion = Deletion(targets, f"{verb} {noun}: {listing(targets.names, most=_MAX_LISTED_ENTRIES)}?")
        trashed = {key: self.describe_for_trash(entry, ctx.now) for key, entry in entries.items() if not remaining[key]}
        return plan_deletion(
            ctx, self.get_collection(ctx).edit(remaining), reply, deletion, trashed, about=list(entries)
        )

    def describe_for_trash(self, entry: ScheduleEntry, now: datetime) -> Trashed:
        # The label is stored, so it omits relative days such as "tomorrow".
        time = entry.format_due_time(now) if entry.rrule else f"at {format_time(entry.get_local_due_time(now))}"
        return Trashed(self.kind, f"{entry.text} {time}".strip(), entry.text, replace(entry, restored=True))

    def plan_reschedule(
        self, ctx: Context[Any], text: str | None, old_time: Moment | None, time: Moment | None
    ) -> Plan:
        entries = self.select_entries(ctx, text, old_time)
        key = ctx.pick(self._build_choices(ctx, entries), ask=f"Which {self.kind}?") or next(iter(entries))
        if time is None:
            raise Missing("time", "To when?")
        entry = entries[key]
        if entry.rrule and (days := self._list_bounded_days(ctx, time)):  # "to eight for the next three days"
            plan = self._plan_occurrence_move(ctx, key, entry, days, replace(time, day=None, repeat=None))
        elif entry.rrule and not time.repeat and (days := _select_moved_days(ctx, entry, old_time, time)):
            plan = self._plan_occurrence_move(ctx, key, entry, days, time)
        elif entry.rrule and time.day and not time.repeat:
            raise HarkenError(f"That {self.kind} repeats. Tell me the days that it should repeat on, or a new time.")
        else:
            new_entry = replace(self._move_entry(ctx, entry, time), snoozed=entry.snoozed)
            plan = self.plan_write(ctx, key, new_entry, f"Moved: {self.format_name(new_entry, ctx.now)}.")
        return guard_change(ctx, plan, self._build_choices(ctx, {key: entry}), _get_name(text, [entry]))

    def _list_bounded_days(self, ctx: Context[Any], time: Moment) -> list[date]:
        """Return the days of `time` if it is a clock time that repeats for a limited period, otherwise []."""
        if not (time.clock and time.repeat and (time.repeat.count or time.repeat.until)) or time.repeat.step:
            return []
        days: list[date] = []
        entry: ScheduleEntry | None = self.create_entry(ctx, "", time)
        while entry and len(days) < _MAX_PERIOD_DAYS:
            days.append(entry.due.date())
            entry = entry.advance_past(entry.get_local_due_time(ctx.now))
        return days

    def _plan_occurrence_move(
        self, ctx: Context[Any], key: int, entry: ScheduleEntry, days: list[date], time: Moment
    ) -> Plan:
        """Skip the occurrences of the series `entry` on `days`, and add a one-off entry at `time` for each."""
        occurrences = [occurrence for day in days if (occurrence := entry.get_occurrence(day, ctx.now))]
        if not occurrences or (time.day and len(occurrences) > 1):
            raise HarkenError(f"That {self.kind} repeats. Tell me which one day to move.")
        moved = {ctx.store.new_key(): self._move_entry(ctx, occurrence, time) for occurrence in occurrences}
        names = listing([self.format_name(moved_entry, ctx.now) for moved_entry in moved.values()], most=3)
        edit = self.get_collection(ctx).edit({key: entry.skip_days(days, ctx.now), **moved})
        slots = self._serialize_slots(next(iter(moved.values())))
        return storing(edit, f"Moved{' just this once' * (len(moved) == 1)}: {names}.", about=list(moved), slots=slots)

    def _move_entry(self, ctx: Context[Any], entry: ScheduleEntry, time: Moment) -> ScheduleEntry:
        due_time = entry.get_local_due_time(ctx.now)
        if time.delay is not None and (shift_sign := _parse_shift_sign(ctx.heard)):
            due_time = datetime.fromtimestamp(
                due_time.timestamp() + shift_sign * time.delay.total_seconds(), ctx.now.tzinfo
            )
            time = Moment()
        current_moment = Moment.at(due_time)
        current_moment = (
            replace(current_moment, day=None, repeat=entry.recurrence)
            if entry.rrule and not time.day
            else current_moment
        )
        requested_moment = current_moment.merge(time)
        if not time.day and requested_moment.clock and due_time.date() == ctx.now.date():
            requested_moment = replace(requested_moment, day=None)  # A time that has passed today resolves to tomorrow.
        return self.create_entry(ctx, entry.text, requested_moment)

    def list_scheduled(self, ctx: Context[Any], kind: Literal["alarm", "reminder"]) -> Iterator[Scheduled]:
        for key, entry in self.get_collection(ctx).all().items():
            yield Scheduled(kind, key, entry.text, entry.get_local_due_time(ctx.now))

    def fire_due_entries(self, ctx: Context[Any]) -> list[str]:
        def start_alerts(entries: Iterable[ScheduleEntry]) -> list[str]:
            alert_texts = [self._format_alert_text(entry, ctx.now) for entry in entries]
            return active_alerts.start_alerts(ctx.store, self.kind, alert_texts)

        return self.take_due_entries(ctx, start_alerts)

    def take_due_entries[T](self, ctx: Context[Any], handle: Callable[[Iterable[ScheduleEntry]], list[T]]) -> list[T]:
        """Remove or advance the due entries, and return the result of `handle` on them, in one transaction."""
        collection, now = self.get_collection(ctx), ctx.now
        if ctx.clock_jump < -_LARGE_CLOCK_JUMP_SECONDS:
            # Rewind the recurring entries that advanced while the system clock was ahead.
            recomputed = ((key, entry, entry.advance_past(now)) for key, entry in collection.all().items())
            collection.write(
                {
                    key: rewound_entry
                    for key, entry, rewound_entry in recomputed
                    if rewound_entry and rewound_entry.due < entry.due
                }
            )
        if restored_entries := {key: entry for key, entry in collection.all().items() if entry.restored}:
            collection.write({key: entry.resume_series(now) for key, entry in restored_entries.items()})

        def find_due_entries() -> dict[int, ScheduleEntry]:
            horizon = to_fixed_offset(now) + _MAX_ZONE_OFFSET_CHANGE
            candidates = ((key, entry) for key, entry in collection.all().items() if entry.due < horizon)
            return {
                key: entry for key, entry in candidates if entry.get_local_due_time(now).timestamp() <= now.timestamp()
            }

        if not find_due_entries():
            return []
        with ctx.store.transaction():
            due_entries = find_due_entries()  # Reread in the transaction: another process may have fired them.
            collection.write({key: entry.advance_past(now) for key, entry in due_entries.items()})
            return handle(sorted(due_entries.values(), key=lambda entry: entry.due))

    def _format_alert_text(self, entry: ScheduleEntry, now: datetime) -> str:
        text = entry.text if entry.snoozed else self.format_announcement(entry, now)
        is_overdue = to_fixed_offset(now) - entry.get_local_due_time(now) > _OVERDUE_THRESHOLD
        return f"{text} It was due {format_moment(entry.get_local_due_time(now), now)}." if is_overdue else text

    def _build_choices(self, ctx: Context[Any], entries: Mapping[int, ScheduleEntry]) -> list[Choice[int]]:
        @cache
        def find_entries_due_at(answer: str) -> Mapping[int, ScheduleEntry]:
            time = MOMENT.parse(re.sub(r"^the | one$| alarm$| reminder$", "", answer))
            return self.filter_by_time(ctx, time) if time else {}

        def build_choice(key: int, entry: ScheduleEntry) -> Choice[int]:
            aliases = entry.aliases
            return Choice(
                key, self.format_name(entry, ctx.now), aliases, key, lambda answer: key in find_entries_due_at(answer)
            )

        return [build_choice(key, entry) for key, entry in entries.items()]


def _get_name(text: str | None, entries: Iterable[ScheduleEntry]) -> str | None:
    """Return `text` as `entries` spell it, or None if it is a time, which `select_entries` matches only exactly."""
    return _respell_name(text, entries) if text and not MOMENT.parse(text) else None


def _respell_name(text: str, entries: Iterable[ScheduleEntry]) -> str:
    """Return `text` with the accents and hyphens that its words have in `entries`: "Soren" becomes "Søren"."""
    return respell_text(text, "\n".join(entry.text for entry in entries))


def _find_near_matches(ctx: Context[Any], entries: Mapping[int, ScheduleEntry], text: str) -> list[int]:
    """Return the keys of the entries with one word that resembles `text`: "call Maria" for "Mario"."""
    choices = [Choice(key, entry.text, extract_keywords(entry.text), key) for key, entry in entries.items()]
    return [] if text.startswith("#") else ctx.matching(choices, text)


def _remove_occurrences(ctx: Context[Any], entry: ScheduleEntry, time: Moment | None) -> ScheduleEntry | None:
    """Return the series `entry` without the occurrences that the user named, or None to cancel all of it."""
    if not entry.rrule:
        return None
    if days := _resolve_days(ctx, time):
        if time and time.limits and entry.get_local_due_time(ctx.now).date() == ctx.now.date():
            is_duration = any(limit.duration for limit in time.limits)
            days = [ctx.now.date(), *(days[:-1] if is_duration else days)]  # The period begins with today's occurrence.
        return entry.skip_days(days, ctx.now)
    if time and time.repeat and time.repeat.weekdays:
        return entry.remove_weekdays(time.repeat.weekdays, ctx.now)
    return entry.skip_next(ctx.now) if ctx.is_single_occurrence else None


def _format_scope(ctx: Context[Any], time: Moment | None) -> str:
    """Describe which occurrences of a series `time` selects."""
    if len(days := _resolve_days(ctx, time)) > 1:
        return f"for {count(len(days), 'day')}"
    return format_recurrence(time.repeat) if time and time.repeat and not days else "just this once"


def _select_moved_days(ctx: Context[Any], entry: ScheduleEntry, old_time: Moment | None, time: Moment) -> list[date]:
    """Return the days of the occurrences to move, or [] to move the whole series."""
    if days := _resolve_days(ctx, old_time) or (_resolve_days(ctx, time) if time.clock else []):
        return days
    return [entry.get_local_due_time(ctx.now).date()] if ctx.is_single_occurrence else []


def _resolve_days(ctx: Context[Any], time: Moment | None) -> list[date]:
    """Return the dates that `time` covers: a single day, or the rest of its weekend, week or month."""
    if time and time.limits and not time.repeat:
        return _list_period_days(ctx.now.date(), time.limits[0])
    if time is None or time.day is None or time.repeat:
        return []
    try:
        first_day = time.date(ctx.now)
    except UnclearTimeError as error:
        raise HarkenError("I don't know which day that is.") from error
    if time.day == RelativeDate(7) and re.search(r"\bnext week\b", ctx.heard, re.IGNORECASE):
        first_day -= timedelta(first_day.weekday())
    days = [first_day + timedelta(offset) for offset in range(31)]
    if re.search(r"\b(?:this|next|the) week(?:end)?\b", ctx.heard, re.IGNORECASE):
        return days[: 7 - first_day.weekday()]
    if re.search(r"\b(?:this|next|the) month\b", ctx.heard, re.IGNORECASE):
        return [day for day in days if day.month == first_day.month]
    return [first_day]


def _list_period_days(today: date, limit: SeriesLimit) -> list[date]:
    """Return the days after `today` that "for a week" or "until Monday" covers. Monday itself is excluded."""
    if limit.duration:
        day_count = limit.duration.days
    elif limit.until:
        day_count = (resolve_nearest_date(limit.until, today) - today).days - 1
    else:
        day_count = -1
    if not 0 <= day_count <= _MAX_PERIOD_DAYS:
        raise HarkenError("I don't know which days you mean.")
    return [today + timedelta(offset) for offset in range(1, day_count + 1)] or [today]


def _parse_shift_sign(transcript: str) -> int:
    """Return -1 for a shift to earlier, 1 for a shift to later, or 0 if the duration is relative to now."""
    if re.search(r"\b(?:earlier|sooner|forward|off|subtract)\b", transcript, re.IGNORECASE):
        return -1
    return int(
        re.search(r"\b(?:later|back|by|add|delay|postpone|more|extend)\b", transcript, re.IGNORECASE) is not None
    )
