"""Export lists, notes, reminders and alarms as Markdown or iCalendar."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem
from assistant.errors import HarkenError
from assistant.language.en.formatting import format_recurrence
from assistant.organizer.repositories import Organizer
from assistant.paths import open_private_file

RecordKind = Literal["lists", "notes", "reminders", "alarms"]

RECORD_KINDS: tuple[RecordKind, ...] = get_args(RecordKind)
_INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w+;)|#$")
_BLOCK_MARKER = re.compile(r"^(?P<number>\d*)(?P<marker>(?<=\d)[.)](?= |$)|(?<!\d)[-+#=])")


def export_records(organizer: Organizer, path: Path, kinds: Collection[RecordKind] = RECORD_KINDS) -> int:
    """Write the records of `kinds` in the format that the suffix of `path` names, and return their count."""
    match path.suffix.lower():
        case ".md" | ".markdown":
            text = "\n".join(_iter_markdown_lines(organizer, kinds))
        case ".ics":
            from assistant.organizer.icalendar_export import format_calendar

            text = format_calendar(organizer, kinds)
        case _:
            raise HarkenError(f"{path.name} must end in .md for Markdown, or in .ics for iCalendar.")
    try:
        with open_private_file(path, newline="") as file:
            file.write(text)
    except OSError as error:
        raise HarkenError(f"{path} could not be written: {error.strerror}.") from error
    return sum(len(getattr(organizer, kind).list_records()) for kind in set(kinds))


def _iter_markdown_lines(organizer: Organizer, kinds: Collection[RecordKind]) -> Iterator[str]:
    if "lists" in kinds:
        yield "# Lists\n"
        for name, records in organizer.lists.get_lists().items():
            yield f"## {_escape_line(name)}\n"
            yield from (_format_item(item) for _, item in records)
            yield ""
    if "notes" in kinds:
        yield "# Notes\n"
        for _, note in organizer.notes.list_records():
            lines = (_escape_line(line) for line in note.text.splitlines())
            yield f"## {note.taken:%Y-%m-%d %H:%M}\n\n{'  \n'.join(lines)}\n"
    now = organizer.clock()
    for kind, repository in (("reminders", organizer.reminders), ("alarms", organizer.alarms)):
        if kind in kinds:
            yield f"# {kind.capitalize()}\n"
            yield from (_format_entry(entry, now) for _, entry in repository.list_records())
            yield ""


def _escape_line(text: str) -> str:
    """Return `text` on one line, escaped so that it renders literally."""
    line = _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _BLOCK_MARKER.sub(r"\g<number>\\\g<marker>", line)


def _format_item(item: ListItem) -> str:
    details = [f"{item.priority} priority"] * (item.priority != "normal")
    if item.due_date:
        details.append(f"due {item.due_date}" + (f" {item.due_time:%H:%M}" if item.due_time else ""))
    suffix = f" ({', '.join(details)})" if details else ""
    return f"- [{'x' if item.is_done else ' '}] {_escape_line(item.text)}{suffix}"


def _format_entry(entry: ScheduleEntry, now: datetime) -> str:
    text = f": {_escape_line(entry.text)}" if entry.text else ""
    suffix = f" ({format_recurrence(recurrence)})" if (recurrence := entry.recurrence) else ""
    return f"- {entry.get_local_due_time(now):%Y-%m-%d %H:%M}{text}{suffix}"
