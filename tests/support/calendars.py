"""Calendar files for tests and benchmarks."""

from pathlib import Path

DATA_DIRECTORY = Path(__file__).parent.parent / "calendars" / "data"
SAMPLE_CALENDAR_PATH = DATA_DIRECTORY / "sample.ics"  # The weeks around `dialogue_driver.NOW`.


def build_event(uid, title, *lines):
    return "\r\n".join(
        ["BEGIN:VEVENT", f"UID:{uid}", "DTSTAMP:20270101T000000Z", f"SUMMARY:{title}", *lines, "END:VEVENT", ""]
    )


def build_calendar(*components):
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Test//EN\r\n{''.join(components)}END:VCALENDAR\r\n"
