"""Calendars from .ics files, subscriptions and CalDAV accounts.

    if calendars := open_calendars(ctx.app_settings, ctx.store, ctx.dry_run):
        agenda = calendars.get_agenda(start, end, ctx.now)

Importing this package loads no calendar library.
"""

from typing import TYPE_CHECKING

from pydantic import ValidationError

from assistant.calendars.config import CALENDAR_SKILL, CalendarSettings
from assistant.calendars.event import Agenda, CalendarEvent, SourceProblem
from assistant.calendars.instances import discard_dry_run_changes, erase_calendar_cache, get_calendar_service
from assistant.settings.schema import Settings
from assistant.storage.collections import Store

if TYPE_CHECKING:
    from assistant.calendars.service import CalendarService

__all__ = [
    "Agenda",
    "CalendarEvent",
    "SourceProblem",
    "discard_dry_run_changes",
    "erase_calendar_cache",
    "get_calendar_service",
    "open_calendars",
]


def open_calendars(app_settings: Settings, store: Store, dry_run: bool = False) -> CalendarService | None:
    """Return the shared service, or None unless the calendar skill is enabled and set up."""
    values = app_settings.skills.get(CALENDAR_SKILL, {})
    try:
        if values.get("enabled") is not True or not (settings := CalendarSettings.model_validate(values)).has_sources:
            return None
    except ValidationError:  # The skill reports it.
        return None
    return get_calendar_service(store, settings, dry_run)
