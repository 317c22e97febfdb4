"""Build the change that adds, edits or removes an event. Properties that an edit does not name are preserved."""

from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Any
from uuid import uuid4

import icalendar

from assistant.calendars.event import Calendar, CalendarEvent
from assistant.calendars.resource import list_property_values
from assistant.calendars.sources.base import EventChange
from assistant.entities.dates import resolve_nearest_date
from assistant.entities.recurrence import Recurrence
from assistant.errors import HarkenError

_WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_SERIES_PROPERTIES = ("RRULE", "RDATE", "EXDATE")
_TIMEZONE_YEARS = 20  # The span of the transitions in a generated VTIMEZONE.


class UnsupportedSeriesError(HarkenError):
    def __init__(self) -> None:
        super().__init__("That series repeats in a way that I can't change safely. Please use your calendar app.")


@dataclass(frozen=True)
class EventDraft:
    """The fields of an event that the user can set."""

    title: str
    start: datetime
    end: datetime
    is_all_day: bool = False
    location: str = ""  # Only for a new event.

    @classmethod
    def from_event(cls, event: CalendarEvent) -> EventDraft:
        return cls(event.title, event.start, event.end, event.is_all_day)


def build_addition(calendar: Calendar, draft: EventDraft, repeat: Recurrence | None, now: datetime) -> EventChange:
    """A single event is stored in UTC, and a series in the zone of `draft`, so that it follows daylight saving."""
    uid, component, timezones = str(uuid4()), icalendar.Event(), {}
    component.add("UID", uid)
    component.add("SUMMARY", draft.title)
    if draft.location:
        component.add("LOCATION", draft.location)
    component.add("CREATED", now.astimezone(UTC))
    zone = draft.start.tzinfo if repeat and hasattr(draft.start.tzinfo, "key") else UTC
    for name, value in (("DTSTART", draft.start), ("DTEND", draft.end)):
        component.add(name, value.date() if draft.is_all_day else value.astimezone(zone))
    if repeat:
        _add_recurrence(component, repeat, draft, now)
    if tzid := component["DTSTART"].params.get("TZID"):
        timezones[tzid] = _build_timezone(tzid, draft.start.year)
    _mark_modified(component, now)
    return EventChange(calendar, uid, b"", component.to_ical(), timezones)


def build_occurrence_edit(event: CalendarEvent, draft: EventDraft, now: datetime) -> EventChange:
    """Change a single event, or one occurrence of a series by means of an override."""
    components = _parse_editable_components(event)
    component = _find_override(components, event) if event.is_recurring else _find_master(components)
    if component is None:
        component = _create_override(_require_master(components), event)
        components.append(component)
    if (draft.start, draft.end, draft.is_all_day) != (event.start, event.end, event.is_all_day):
        _set_times(component, draft)
    if draft.title != event.title:
        _set_title(component, draft.title)
    _mark_modified(component, now)
    return _build_change(event, components)


def build_series_edit(event: CalendarEvent, draft: EventDraft, now: datetime) -> EventChange:
    """Apply to every occurrence the change from `event`, which must not be rescheduled, to `draft`."""
    components = _parse_editable_components(event)
    master = _require_master(components)
    template = master["DTSTART"]
    if draft.is_all_day != event.is_all_day or event.recurrence_id is None:
        raise UnsupportedSeriesError
    zone = event.start.tzinfo
    old_start = _convert_like(template, event.recurrence_id, zone)
    # The wall-clock shift in the zone of the series.
    shift = _convert_like(template, draft.start, zone) - old_start if draft.start != event.start else timedelta()
    if shift:
        _shift_rules(master, shift, (_get_date(old_start + shift) - _get_date(old_start)).days)
    for component in components:
        # An override keeps a time or a title that differs from that of the series.
        is_on_schedule = component is master or component["DTSTART"].dt == component["RECURRENCE-ID"].dt
        if component is not master and shift:
            original_start = _convert_like(template, component["RECURRENCE-ID"].dt, zone)
            _set_time(component, "RECURRENCE-ID", original_start + shift, template)
        if is_on_schedule and (shift or draft.end - draft.start != event.duration):
            duration = draft.end - draft.start if draft.end - draft.start != event.duration else component.duration
            _set_span(component, _convert_like(template, component["DTSTART"].dt, zone) + shift, duration, template)
        if draft.title != event.title and (component is master or component.get("SUMMARY") == event.title):
            _set_title(component, draft.title)
        _mark_modified(component, now)
    return _build_change(event, components)


def build_occurrence_removal(events: list[CalendarEvent], now: datetime) -> EventChange:
    """Remove `events`, which share one resource: a single event, or some occurrences of a series."""
    if not events[0].is_recurring:
        return build_series_removal(events[0])
    components = _parse_editable_components(events[0])
    master = _find_master(components)
    for event in events:
        assert event.recurrence_id
        override = _find_override(components, event)
        components = [component for component in components if component is not override]
        if master is not None:
            excluded = _convert_like(master["DTSTART"], event.recurrence_id, event.start.tzinfo)
            master.add("EXDATE", _build_time_list([excluded], master["DTSTART"]))
    if master is not None:
        _mark_modified(master, now)
    return _build_change(events[0], components)


def build_series_removal(event: CalendarEvent) -> EventChange:
    return _build_change(event, [])


def _build_change(event: CalendarEvent, components: list[Any]) -> EventChange:
    resource = event.resource
    data = b"".join(component.to_ical(sorted=False) for component in components)
    return EventChange(resource.calendar, resource.uid, resource.components, data, resource.timezones, resource.href)


def _parse_editable_components(event: CalendarEvent) -> list[Any]:
    components: list[Any] = list(event.resource.parse_components().events)
    if any("RANGE" in component["RECURRENCE-ID"].params for component in components if "RECURRENCE-ID" in component):
        raise UnsupportedSeriesError
    if any(component.errors or "UID" not in component for component in components):
        raise HarkenError("Part of that event is damaged, so I won't rewrite it. Please use your calendar app.")
    return components


def _find_master(components: list[Any]) -> Any:
    masters = (component for component in components if "RECURRENCE-ID" not in component)
    return max(masters, key=_get_sequence, default=None)


def _require_master(components: list[Any]) -> Any:
    if (master := _find_master(components)) is None:  # The user was invited to single occurrences only.
        raise UnsupportedSeriesError
    return master


def _find_override(components: list[Any], event: CalendarEvent) -> Any:
    assert event.recurrence_id
    overrides = (
        component
        for component in components
        if (value := component.get("RECURRENCE-ID"))
        and value.dt == _convert_like(value, event.recurrence_id, event.start.tzinfo)
    )
    return max(overrides, key=_get_sequence, default=None)


def _create_override(master: Any, event: CalendarEvent) -> Any:
    assert event.recurrence_id
    override, template = deepcopy(master), master["DTSTART"]
    for name in _SERIES_PROPERTIES:
        override.pop(name, None)
    start = _convert_like(template, event.recurrence_id, event.start.tzinfo)
    _set_time(override, "RECURRENCE-ID", start, template)
    _set_span(override, start, master.duration, template)
    return override


def _shift_rules(master: Any, shift: timedelta, day_shift: int) -> None:
    """Shift the rule and the exceptions of `master` with its start, so that each refers to the same occurrence."""
    template = master["DTSTART"]
    rules = list_property_values(master, "RRULE")
    if "RDATE" in master or len(rules) != 1 or {"BYHOUR", "BYMINUTE"} & rules[0].keys():
        raise UnsupportedSeriesError
    rule = rules[0]
    if day_shift:
        weekdays = list(rule.get("BYDAY", []))
        if rule["FREQ"] != ["WEEKLY"] or len(weekdays) > 1 or {name for name in rule if name[:2] == "BY"} - {"BYDAY"}:
            raise UnsupportedSeriesError
        if weekdays:
            rule["BYDAY"] = [_WEEKDAY_CODES[(_WEEKDAY_CODES.index(weekdays[0]) + day_shift) % 7]]
    if "UNTIL" in rule:
        rule["UNTIL"] = [
            until + (shift if isinstance(until, datetime) else timedelta(day_shift)) for until in rule["UNTIL"]
        ]
    excluded = [item.dt for values in list_property_values(master, "EXDATE") for item in values.dts]
    if any(isinstance(value, datetime) != isinstance(template.dt, datetime) for value in excluded):
        raise UnsupportedSeriesError
    if excluded:
        master["EXDATE"] = _build_time_list(
            [_convert_like(template, value, UTC) + shift for value in excluded], template
        )


def _add_recurrence(component: Any, repeat: Recurrence, draft: EventDraft, now: datetime) -> None:
    rule = icalendar.vRecur.from_ical(replace(repeat, until=None, excluded_date=None, zone=None).rrule(now))
    if repeat.until:
        last_day = resolve_nearest_date(repeat.until, now.date())
        last_second = datetime.combine(last_day, time(23, 59, 59), draft.start.tzinfo)
        rule["UNTIL"] = [last_day if draft.is_all_day else last_second.astimezone(UTC)]
    component.add("RRULE", rule)
    if repeat.excluded_date:
        excluded = datetime.combine(resolve_nearest_date(repeat.excluded_date, now.date()), draft.start.timetz())
        template = component["DTSTART"]
        component["EXDATE"] = _build_time_list([_convert_like(template, excluded, excluded.tzinfo)], template)


def _set_title(component: Any, title: str) -> None:
    component["SUMMARY"] = icalendar.vText(title, params=dict(getattr(component.get("SUMMARY"), "params", {})))


def _set_times(component: Any, draft: EventDraft) -> None:
    template = component["DTSTART"]
    if draft.is_all_day == isinstance(template.dt, datetime):  # The value type changes.
        template = icalendar.vDDDTypes(draft.start.date() if draft.is_all_day else draft.start.astimezone(UTC))
        if "X-MICROSOFT-CDO-ALLDAYEVENT" in component:
            component["X-MICROSOFT-CDO-ALLDAYEVENT"] = str(draft.is_all_day).upper()
    start, end = (_convert_like(template, value, value.tzinfo) for value in (draft.start, draft.end))
    _set_span(component, start, end - start, template)


def _set_span(component: Any, start: date, duration: timedelta, template: Any) -> None:
    component.pop("DURATION", None)
    _set_time(component, "DTSTART", start, template)
    _set_time(component, "DTEND", start + duration, template)


def _set_time(component: Any, name: str, value: date, template: Any) -> None:
    component[name] = _copy_time_parameters(icalendar.vDDDTypes(value), template)


def _build_time_list(values: list[date], template: Any) -> Any:
    return _copy_time_parameters(icalendar.vDDDLists(values), template)


def _copy_time_parameters(value: Any, template: Any) -> Any:
    """Keep the TZID of `template`: icalendar would write the IANA name of a Windows zone, which has no VTIMEZONE."""
    value.params = icalendar.Parameters({name: text for name, text in template.params.items() if name != "RANGE"})
    return value


def _convert_like(template: Any, value: date, local_zone: tzinfo | None) -> Any:
    """Return `value` as a date, a floating time or a time in the zone, whichever the property `template` holds."""
    if not isinstance(template.dt, datetime):
        return _get_date(value)
    if not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if template.dt.tzinfo is None:
        return value.replace(tzinfo=None)
    return (value if value.tzinfo else value.replace(tzinfo=local_zone)).astimezone(template.dt.tzinfo)


def _get_date(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value


def _get_sequence(component: Any) -> int:
    return int(component.get("SEQUENCE", -1))


def _mark_modified(component: Any, now: datetime) -> None:
    component["SEQUENCE"] = icalendar.vInt(max(_get_sequence(component), 0) + ("DTSTAMP" in component))
    for name in ("DTSTAMP", "LAST-MODIFIED"):
        component[name] = icalendar.vDDDTypes(now.astimezone(UTC).replace(microsecond=0))


@cache
def _build_timezone(tzid: str, year: int) -> bytes:
    first_date, last_date = date(year - 1, 1, 1), date(year + _TIMEZONE_YEARS, 1, 1)
    return bytes(icalendar.Timezone.from_tzid(tzid, first_date=first_date, last_date=last_date).to_ical())
