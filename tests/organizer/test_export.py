"""Exports are read back with independent parsers."""

from datetime import date, time, timedelta

import icalendar
import pytest
import recurring_ical_events
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from assistant.builtin_skills.lists.items import ListItem
from assistant.cli.commands import app
from assistant.errors import HarkenError
from assistant.organizer.export import export_records
from assistant.organizer.repositories import Organizer
from assistant.storage.collections import Store
from tests.support.dialogue_driver import NOW

MARKUP_FRAGMENTS = [*"#*_`[]()<>|~\\-+=.1a ", "&amp;", "\n", "1. ", "![a](b)"]


def test_command_writes_private_markdown_file(organizer, tmp_path):
    organizer.lists.save_item(ListItem("to-do", "Pay €950", date(2027, 3, 12), time(17), "high"))
    organizer.lists.save_item(ListItem("to-do", "Call", is_done=True))
    organizer.notes.save_note("Not exported")
    organizer.reminders.save_entry("Bins", "every other Thursday at 6 pm")
    path = tmp_path / "out.md"
    result = CliRunner().invoke(app, ["export", str(path), "--only", "lists", "--only", "reminders"])
    assert result.output == f"{path}: 3 items\n"
    text = path.read_text(encoding="utf-8")
    assert "## to-do\n\n- [ ] Pay €950 (high priority, due 2027-03-12 17:00)\n- [x] Call\n" in text
    assert "- 2027-03-11 18:00: Bins (every other Thursday)" in text
    assert ("Not exported" in text, path.stat().st_mode & 0o777) == (False, 0o600)


def test_command_replaces_a_file_only_when_forced(tmp_path):
    (path := tmp_path / "work.ics").write_text("my calendar")
    assert "--force" in str(CliRunner().invoke(app, ["export", str(path)]).exception)
    assert path.read_text() == "my calendar"
    CliRunner().invoke(app, ["export", str(path), "--force"])
    assert path.read_text().startswith("BEGIN:VCALENDAR")


@settings(max_examples=30)
@given(st.lists(st.sampled_from(MARKUP_FRAGMENTS), max_size=8).map("".join).filter(str.strip))
def test_markdown_renders_text_literally(tmp_path, text):
    organizer = Organizer(Store(), lambda: NOW)
    organizer.notes.save_note(text)
    export_records(organizer, tmp_path / "out.md", ["notes"])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse((tmp_path / "out.md").read_text())[6:]
    children = [child for token in tokens for child in token.children or ()]
    assert " ".join(child.content for child in children).split() == text.split()


def test_icalendar_holds_items_and_notes(organizer, tmp_path):
    organizer.lists.save_item(ListItem("to-do", "Pay; rent, now", date(2027, 3, 12), priority="high", is_done=True))
    organizer.notes.save_note("One\nEND:VCALENDAR")
    export_records(organizer, tmp_path / "out.ics")
    todo, journal = icalendar.Calendar.from_ical((tmp_path / "out.ics").read_bytes()).subcomponents
    assert (todo["SUMMARY"], todo["DUE"].dt, todo["STATUS"]) == ("Pay; rent, now", date(2027, 3, 12), "COMPLETED")
    assert journal["DESCRIPTION"] == "One\nEND:VCALENDAR"


@pytest.mark.parametrize(
    "time_text",
    [
        "in 20 minutes",
        "every other Thursday at 6 pm",
        "every day at 7 am for five days",
        "every weekday at 7 am until March 19th",
        "every day at 9 am except March 13th",
        "every Monday at 9 am London time",
        "every six hours until Sunday",
    ],
)
def test_icalendar_occurrences_match_scheduler(organizer, tmp_path, time_text):
    key = organizer.reminders.save_entry("Pills", time_text)
    if organizer.reminders.get_value(key).rrule:
        organizer.reminders.skip_occurrence(key)
    end, expected, entry = NOW + timedelta(weeks=5), [], organizer.reminders.get_value(key)
    while entry and (due := entry.get_local_due_time(NOW)) < end:
        expected.append(due)
        entry = entry.advance_past(due)
    export_records(organizer, tmp_path / "out.ics")
    calendar = icalendar.Calendar.from_ical((tmp_path / "out.ics").read_bytes())
    starts = [event["DTSTART"].dt for event in recurring_ical_events.of(calendar).between(NOW, end)]
    assert [start.replace(tzinfo=start.tzinfo or NOW.tzinfo).timestamp() for start in starts] == [
        due.timestamp() for due in expected
    ]


@pytest.mark.parametrize(("name", "message"), [("out.pdf", "must end in .md"), ("nowhere/out.md", "No such file")])
def test_failed_export_reports_cause(organizer, tmp_path, name, message):
    with pytest.raises(HarkenError, match=message):
        export_records(organizer, tmp_path / name)
