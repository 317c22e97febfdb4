"""The typed summary of one day, which the spoken briefing and the window's Today page both present."""

import datetime as dt
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from assistant.builtin_skills.lists.items import ListItem, get_item_collection
from assistant.builtin_skills.mail.access import get_service as get_mail_service
from assistant.builtin_skills.reminder import REMINDERS
from assistant.builtin_skills.weather import open_meteo
from assistant.errors import format_user_error
from assistant.events import Scheduled
from assistant.runtime.background_value import BackgroundValue
from assistant.runtime.threads import DaemonTask
from assistant.skills.api import Context

if TYPE_CHECKING:
    from assistant.calendars.event import Agenda

_FORECAST_MAX_AGE_SECONDS = 15 * 60
_FORECAST_RETRY_SECONDS = 60

type RemoteSource = Literal["mail", "weather"]
type ContextProvider = Callable[[str], Context[Any] | None]  # By skill name; None if the skill is unavailable.


@dataclass(frozen=True)
class DayWeather:
    """Temperatures are whole degrees, in the units of the weather skill's settings."""

    location_name: str
    conditions: str  # "partly cloudy"; empty if unknown.
    min_temperature: int
    max_temperature: int
    precipitation_percent: int | None
    current_temperature: int | None  # Only for today.


@dataclass(frozen=True)
class DaySummary:
    """An optional field is None if its skill is off, or if its source is in `pending_sources` or `errors`."""

    day: dt.date
    agenda: Agenda | None  # All of the day's events, including those that have ended.
    reminders: tuple[Scheduled, ...]  # Those that have yet to ring on `day`, by time.
    tasks: Mapping[int, ListItem]  # The open items due on `day`, and for today the overdue ones; most urgent first.
    unread_mail_count: int | None  # Only for today.
    weather: DayWeather | None
    pending_sources: tuple[RemoteSource, ...]  # Still being fetched: a later call gets their result.
    errors: Mapping[RemoteSource, str]  # User-facing messages.


def build_day_summary(
    get_context: ContextProvider, day: dt.date, now: dt.datetime, timeout_seconds: float = 0
) -> DaySummary:
    """Summarize `day`, waiting at most `timeout_seconds` in all for the mail and weather servers.

    `get_context` is `SkillRegistry.get_skill_context`. Both servers' results are cached, so repeated calls are cheap.
    """
    deadline = time.monotonic() + timeout_seconds
    forecast_task = _start_forecast(get_context("weather"), day, now)
    mail_context = get_context("mail") if day == now.date() else None
    mail_task = get_mail_service(mail_context).start_unread_count() if mail_context else None
    pending_sources: list[RemoteSource] = []
    errors: dict[RemoteSource, str] = {}

    def collect_result[T](source: RemoteSource, task: DaemonTask[T] | None) -> T | None:
        if task is None:
            return None
        if not task.wait_until_done(max(0, deadline - time.monotonic())):
            pending_sources.append(source)
        elif error := task.exception():
            errors[source] = format_user_error(error)
        else:
            return task.result()
        return None

    agenda = _get_agenda(get_context("calendar"), day, now)
    reminders = _list_reminders(get_context("reminder"), day, now)
    tasks = _list_due_tasks(get_context("list"), day, now)
    unread_mail_count = collect_result("mail", mail_task)
    located_forecast = collect_result("weather", forecast_task)
    weather = _extract_weather(*located_forecast, day, now) if located_forecast else None
    return DaySummary(day, agenda, reminders, tasks, unread_mail_count, weather, tuple(pending_sources), errors)


def _get_agenda(ctx: Context[Any] | None, day: dt.date, now: dt.datetime) -> Agenda | None:
    if ctx is None:
        return None
    from assistant.calendars import get_calendar_service

    start = dt.datetime.combine(day, dt.time(), now.tzinfo)
    return get_calendar_service(ctx.store, ctx.settings, ctx.dry_run).get_agenda(start, start + dt.timedelta(1), now)


def _list_reminders(ctx: Context[Any] | None, day: dt.date, now: dt.datetime) -> tuple[Scheduled, ...]:
    if ctx is None:
        return ()
    reminders = []
    for key, entry in REMINDERS.get_collection(ctx).all().items():
        # `due` is the next occurrence, so only an earlier series can have another one on `day`.
        occurrence = entry if entry.get_local_due_time(now).date() >= day else entry.get_occurrence(day, now)
        if occurrence and (due := occurrence.get_local_due_time(now)).date() == day:
            reminders.append(Scheduled("reminder", key, entry.text, due))
    return tuple(sorted(reminders, key=lambda reminder: reminder.due or now))


def _list_due_tasks(ctx: Context[Any] | None, day: dt.date, now: dt.datetime) -> dict[int, ListItem]:
    items = get_item_collection(ctx.store).all().items() if ctx else ()
    tasks = [(key, item) for key, item in items if item.is_due_by(day) and day in (item.due_date, now.date())]
    return dict(sorted(tasks, key=lambda pair: pair[1].urgency_key))


def _start_forecast(
    ctx: Context[Any] | None, day: dt.date, now: dt.datetime
) -> DaemonTask[tuple[str, open_meteo.Forecast]] | None:
    is_in_range = 0 <= (day - now.date()).days <= open_meteo.MAX_DAYS_AHEAD
    if ctx is None or ctx.dry_run or not (is_in_range and (location_name := ctx.settings.place.strip())):
        return None
    settings = ctx.settings
    cache = _get_forecast_cache(
        settings.geocoding_server, settings.forecast_server, location_name, settings.units == "imperial"
    )
    return cache.get_task(_FORECAST_RETRY_SECONDS if cache.error else _FORECAST_MAX_AGE_SECONDS)


@lru_cache(maxsize=1)
def _get_forecast_cache(
    geocoding_server: str, forecast_server: str, location_name: str, imperial: bool
) -> BackgroundValue[tuple[str, open_meteo.Forecast]]:
    def fetch_forecast() -> tuple[str, open_meteo.Forecast]:
        location = open_meteo.geocode_location(geocoding_server, location_name)
        return location.name, open_meteo.fetch_forecast(forecast_server, location, imperial)

    return BackgroundValue(fetch_forecast)


def _extract_weather(
    location_name: str, forecast: open_meteo.Forecast, day: dt.date, now: dt.datetime
) -> DayWeather | None:
    if not (day_forecast := forecast.daily.get_day(day)):
        return None
    return DayWeather(
        location_name,
        day_forecast.conditions,
        day_forecast.min_temperature,
        day_forecast.max_temperature,
        day_forecast.precipitation_percent,
        round(forecast.current.temperature_2m) if day == now.date() else None,
    )
