"""`harken export`: write lists, notes, reminders and alarms to a file."""

import contextlib
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output_file import ForceOption, check_overwrite
from assistant.storage.collections import Store


class _RecordKindOption(StrEnum):
    LISTS = "lists"
    NOTES = "notes"
    REMINDERS = "reminders"
    ALARMS = "alarms"


def export_to_file(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="It ends in .md for Markdown, or .ics for iCalendar.")],
    only: Annotated[list[_RecordKindOption] | None, typer.Option(help="Leave out the rest. May be repeated.")] = None,
    force: ForceOption = False,
) -> None:
    """Write your lists, notes, reminders and alarms to a file."""
    from assistant.organizer.export import RECORD_KINDS, export_records
    from assistant.organizer.repositories import Organizer
    from assistant.skills.scheduler import get_local_time

    check_overwrite(path.expanduser(), force)
    kinds = [kind for kind in RECORD_KINDS if not only or kind in only]
    with contextlib.closing(Store.open_default(lambda message: typer.echo(message, err=True))) as store:
        record_count = export_records(Organizer(store, get_local_time), path.expanduser(), kinds)
    typer.echo(f"{path}: {record_count:,} item{'s' * (record_count != 1)}")
