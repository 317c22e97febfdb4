"""Convert records to iCalendar components: items to to-dos, notes to journal entries, and the rest to events."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import icalendar

from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem
from assistant.entities.dates import resolve_nearest_date
from assistant.entities.recurrence import Recurrence
from assistant.language.en.reply_formatting import truncate_words
from assistant.organizer.repositories import Organizer
from assistant.retrieval.notes import Note

_PRIORITY_VALUES = {"high": 1, "normal": 0, "low": 9}


def format_calendar(organizer: Organizer, kinds: Collection[str]) -> str:
    now = organizer.clock()
    calendar = icalendar.Calendar(version="2.0", prodid="-//Harken//Export//EN")
    for key, component in _iter_components(organizer, kinds, now):
        component.add("UID", f"{key}@harken")  # Stable, so that a second import updates instead of duplicating.
        component.add("DTSTAMP", now.astimezone(UTC))
        calendar.add_component(component)
    calendar.add_missing_timezones(first_date=now.date())
    return bytes(calendar.to_ical()).decode()


def _iter_components(
    organizer: Organizer, kinds: Collection[str], now: datetime
) -> Iterator[tuple[int, icalendar.Component]]:
    if "lists" in kinds:
        yield from ((key, _build_todo(item)) for key, item in organizer.lists.list_records())
    if "notes" in kinds:
        yield from ((key, _build_journal(note)) for key, note in organizer.notes.list_records())
    for kind, repository in (("reminders", organizer.reminders), ("alarms", organizer.alarms)):
        if kind in kinds:
            yield from ((key, _build_event(entry, now)) for key, entry in repository.list_records())


def _build_todo(item: ListItem) -> icalendar.Todo:
    todo = icalendar.Todo()
    todo.add("SUMMARY", item.text)
    todo.add("CATEGORIES", [item.list])
    todo.add("STATUS", "COMPLETED" if item.is_done else "NEEDS-ACTION")
    todo.add("PRIORITY", _PRIORITY_VALUES[item.priority])
    if item.due_date:
        todo.add("DUE", datetime.combine(item.due_date, item.due_time) if item.due_time else item.due_date)
    return todo


def _build_journal(note: Note) -> icalendar.Journal:
    journal = icalendar.Journal()
    journal.add("SUMMARY", truncate_words(note.text, max_words=8))
    journal.add("DESCRIPTION", note.text)
    journal.add("DTSTART", note.taken.astimezone(UTC))
    return journal


def _build_event(entry: ScheduleEntry, now: datetime) -> icalendar.Event:
    """Return an event that starts at the next occurrence of `entry`, with an alarm at its start."""
    summary, start = entry.text or "Alarm", _get_start_time(entry, now)
    event, alarm = icalendar.Event(), icalendar.Alarm()
    event.add("SUMMARY", summary)
    event.add("DTSTART", start)
    event.add("TRANSP", "TRANSPARENT")
    if recurrence := entry.recurrence:
        event.add("RRULE", _build_rule(entry, recurrence, start, now))
        excluded_days = [*entry.skips]
        if recurrence.excluded_date:
            excluded_days.append(resolve_nearest_date(recurrence.excluded_date, entry.first.date()))
        for day in excluded_days:
            event.add("EXDATE", datetime.combine(day, start.timetz()))
    alarm.add("ACTION", "DISPLAY")
    alarm.add("DESCRIPTION", summary)
    alarm.add("TRIGGER", timedelta())
    event.add_component(alarm)
    return event


def _get_start_time(entry: ScheduleEntry, now: datetime) -> datetime:
    """Return a floating time for a wall-clock entry, a zoned one for a series in a named zone, and otherwise UTC."""
    recurrence = entry.recurrence
    if recurrence and recurrence.zone:
        return entry.due.astimezone(ZoneInfo(recurrence.zone))
    if entry.floats or (recurrence and not recurrence.step):
        return entry.get_local_due_time(now).replace(tzinfo=None)
    return entry.due.astimezone(UTC)


def _build_rule(entry: ScheduleEntry, recurrence: Recurrence, start: datetime, now: datetime) -> icalendar.vRecur:
    """Return the RRULE without Harken's extensions. COUNT becomes UNTIL, because it includes past occurrences."""
    rule: icalendar.vRecur = icalendar.vRecur.from_ical(
        replace(recurrence, until=None, count=None, excluded_date=None, zone=None).rrule(now)
    )
    if recurrence.count:
        while next_entry := entry.advance_past(entry.get_local_due_time(now)):
            entry = next_entry
        end = _get_start_time(entry, now)
    elif recurrence.until:
        last_day = resolve_nearest_date(recurrence.until, entry.first.date())
        end = datetime.combine(last_day, time(23, 59, 59), now.tzinfo if start.tzinfo is UTC else start.tzinfo)
    else:
        return rule
    rule["UNTIL"] = [end.astimezone(UTC) if end.tzinfo else end]
    return rule
