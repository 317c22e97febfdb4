"""Reading and editing .ics files. The exports are model-written in the layout of each program."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.calendars import editing
from assistant.calendars.config import CalendarSettings
from assistant.calendars.editing import EventDraft
from assistant.calendars.service import CalendarService
from assistant.calendars.sources.base import ConflictError
from assistant.entities.recurrence import Recurrence
from assistant.errors import HarkenError
from tests.support.calendars import DATA_DIRECTORY, build_calendar, build_event
from tests.support.dialogue_driver import NOW

HOUR = timedelta(hours=1)


def open_file(path, dry_run=False):
    return CalendarService(CalendarSettings(files=[path]), None, dry_run)


def list_events(service, day_count=40):
    return service.get_agenda(NOW, NOW + timedelta(day_count), NOW).events


def describe_events(service):
    return [
        f"{event.start:%m-%d}{'' if event.is_all_day else f' {event.start:%H:%M}'} {event.title}"
        for event in list_events(service)
    ]


def shift_event(event, shift):
    return replace(EventDraft.from_event(event), start=event.start + shift, end=event.end + shift)


@pytest.fixture
def copy_export(tmp_path):
    return lambda name: shutil.copy(DATA_DIRECTORY / name, tmp_path / name)


ROADMAP = "Quarterly roadmap review with the platform and infrastructure teams"
GOOGLE_EVENTS = [
    "03-12 Trip to Lyon, France",
    "03-17 12:00 Planning (moved)",
    "03-30 10:00 Planning",
    "04-06 10:00 Planning",
]


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("google.ics", GOOGLE_EVENTS),
        (
            "outlook.ics",
            [f"03-11 12:00 {ROADMAP}", "03-12 09:00 Vendor call", "03-15 Training day"]
            + [f"03-{day} 12:00 {ROADMAP}" for day in (18, 25)],
        ),
        ("apple.ics", ["03-13 10:00 Café with Zoë", "03-14 Ida's birthday"]),
    ],
)
def test_export_is_read_in_the_local_zone(file_name, expected):
    service = open_file(DATA_DIRECTORY / file_name)
    assert describe_events(service) == expected
    assert service.list_problems(NOW) == ()


def test_guests_exclude_the_organizer_and_alarm_recipients():
    assert list_events(open_file(DATA_DIRECTORY / "google.ics"))[-1].guests == ()
    assert list_events(open_file(DATA_DIRECTORY / "outlook.ics"))[0].guests == ("Shah, Priya",)


@pytest.mark.parametrize("file_name", ["google.ics", "outlook.ics", "apple.ics"])
def test_editing_one_occurrence_changes_no_other_and_undo_restores_the_content(copy_export, file_name):
    path = copy_export(file_name)
    service, original_data = open_file(path), path.read_bytes()
    original_events = list_events(service)
    for event in original_events:
        others = [other for other in original_events if other != event]
        draft = shift_event(event, timedelta(1) if event.is_all_day else HOUR)
        for change, expected in (
            (editing.build_occurrence_edit(event, draft, NOW), [replace(event, start=draft.start, end=draft.end)]),
            (editing.build_occurrence_removal([event], NOW), []),
        ):
            service.write_changes([change])
            assert set(list_events(open_file(path))) == {*others, *expected}
            service.write_changes([change.build_inverse()])
            assert sorted(path.read_bytes().splitlines()) == sorted(original_data.splitlines())


def test_edit_preserves_unknown_properties_the_zone_name_and_all_other_bytes(copy_export):
    path = copy_export("outlook.ics")
    path.chmod(0o640)
    service, original_data = open_file(path), path.read_bytes()
    event = list_events(service)[0]
    service.write_changes([editing.build_occurrence_edit(event, shift_event(event, HOUR), NOW)])
    prefix, suffix = original_data.split(event.resource.components)
    data = path.read_bytes()
    assert data.startswith(prefix) and data.endswith(suffix)
    assert data.count(b"X-MICROSOFT-CDO-BUSYSTATUS:BUSY") == data.count(b"RSVP=TRUE") == 2
    assert b"America/Los_Angeles" not in data
    assert path.stat().st_mode & 0o777 == 0o640
    assert [item.name for item in path.parent.iterdir()] == [path.name]


def test_series_edit_moves_its_exceptions_and_end_with_it(copy_export):
    service = open_file(copy_export("google.ics"))
    event = list_events(service)[2]
    service.write_changes([editing.build_series_edit(event, shift_event(event, timedelta(1) + HOUR), NOW)])
    assert describe_events(service)[1:] == [GOOGLE_EVENTS[1], "03-31 11:00 Planning", "04-07 11:00 Planning"]


def test_new_series_keeps_its_clock_time_across_daylight_saving(tmp_path):
    service = open_file(path := tmp_path / "new.ics")
    draft = EventDraft("Yoga; mats,\nblocks", NOW + HOUR, NOW + 2 * HOUR)
    change = editing.build_addition(service.list_calendars(NOW)[0], draft, Recurrence("WEEKLY", count=2), NOW)
    service.write_changes([change])
    assert describe_events(open_file(path)) == ["03-10 15:00 Yoga; mats, blocks", "03-17 15:00 Yoga; mats, blocks"]
    assert b"BEGIN:VTIMEZONE\r\nTZID:America/New_York" in path.read_bytes()


def test_external_change_conflicts_only_if_it_is_to_the_same_event(copy_export):
    path = copy_export("outlook.ics")
    service = open_file(path)
    roadmap, vendor_call = list_events(service)[:2]
    path.write_bytes(path.read_bytes().replace(b"Vendor call", b"Supplier call"))
    with pytest.raises(ConflictError):
        service.write_changes([editing.build_series_removal(roadmap), editing.build_series_removal(vendor_call)])
    assert len(list_events(service)) == 5  # The first change was reverted.
    service.write_changes([editing.build_series_removal(roadmap)])
    assert describe_events(service) == ["03-12 09:00 Supplier call", "03-15 Training day"]


def test_dry_run_sees_its_change_and_leaves_the_file(copy_export):
    path = copy_export("apple.ics")
    service, original_data = open_file(path, dry_run=True), path.read_bytes()
    service.write_changes([editing.build_series_removal(list_events(service)[0])])
    assert describe_events(service) == ["03-14 Ida's birthday"]
    assert path.read_bytes() == original_data


@pytest.mark.parametrize("content", ["<html>Sign in</html>", "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\n"])
def test_invalid_file_is_reported_and_never_overwritten(tmp_path, content):
    (path := tmp_path / "bad.ics").write_bytes(content.encode())
    service = open_file(path)
    agenda = service.get_agenda(NOW, NOW + HOUR, NOW)
    assert not agenda.is_readable and "isn't a complete iCalendar file" in agenda.problems[0].message
    change = editing.build_addition(service.list_calendars(NOW)[0], EventDraft("A", NOW, NOW + HOUR), None, NOW)
    with pytest.raises(HarkenError):
        service.write_changes([change])
    assert path.read_bytes() == content.encode()


def test_invalid_events_are_counted_and_the_rest_are_read(tmp_path):
    (path := tmp_path / "mixed.ics").write_text(
        build_calendar(
            build_event("a", "Good", "DTSTART:20270311T150000Z"),
            build_event("b", "No start"),
            build_event("c", "Flood", "DTSTART:20200101T000000Z", "RRULE:FREQ=SECONDLY"),
        )
    )
    service = open_file(path)
    assert describe_events(service) == ["03-11 10:00 Good"]
    assert service.list_problems(NOW)[0].message == "I can't read 2 events in mixed.ics."


@settings(max_examples=25)
@given(
    start=st.datetimes(datetime(2027, 2, 20), datetime(2027, 3, 25)),
    hour_count=st.integers(1, 400),
    zone=st.sampled_from(["Pacific/Kiritimati", "Pacific/Pago_Pago", "Europe/Berlin"]),
    rule=st.sampled_from(["X-RULE:none", "RRULE:FREQ=DAILY;INTERVAL=5;UNTIL=20270326T000000Z"]),
)
def test_estimated_bounds_enclose_every_occurrence(tmp_path, start, hour_count, zone, rule):
    event = build_event("a", "A", f"DTSTART;TZID={zone}:{start:%Y%m%dT%H%M%S}", f"DURATION:PT{hour_count}H", rule)
    (path := tmp_path / "one.ics").write_text(build_calendar(event))
    (resource,) = {item.resource for item in open_file(path).iter_events(NOW - timedelta(30), NOW + timedelta(30), NOW)}
    for week_index in range(-4, 7):
        for item in resource.expand_week(NOW.date() + timedelta(7 * week_index - 2), NOW.tzinfo):
            assert resource.first_ordinal <= item.start.toordinal() <= item.end.toordinal() <= resource.last_ordinal
