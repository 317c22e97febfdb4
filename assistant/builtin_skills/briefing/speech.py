"""Word a day's summary so that it takes under 30 seconds to say."""

import datetime as dt
from collections.abc import Sequence

from assistant.builtin_skills.briefing.summary import DaySummary, DayWeather
from assistant.builtin_skills.lists.items import ListItem
from assistant.language.en.agenda_formatting import format_event_in_day
from assistant.language.en.formatting import format_count, format_list, format_relative_day, format_time
from assistant.language.en.reply_formatting import format_sentence, truncate_words
from assistant.language.en.tts_normalizer import normalize_for_tts

MAX_SPOKEN_CHARACTERS = 380  # After normalization for TTS. The default voice says about 14 characters a second.
_MAX_TEXT_WORDS = 6
_MIN_PRECIPITATION_PERCENT = 30
# The numbers of (events, reminders, tasks) to name, from the fullest briefing to the shortest.
_DETAIL_LEVELS = ((6, 4, 4), (5, 3, 3), (4, 2, 2), (3, 2, 2), (3, 1, 1), (2, 1, 1), (1, 1, 1), (1, 0, 0), (0, 0, 0))
_SOURCE_NAMES = {"mail": "your mail", "weather": "the weather"}


def format_briefing(summary: DaySummary, now: dt.datetime) -> str:
    """Return the fullest wording that fits. Every count is given, however few items are named."""
    for limits in _DETAIL_LEVELS:
        if len(normalize_for_tts(text := _format_sections(summary, now, *limits))) <= MAX_SPOKEN_CHARACTERS:
            break
    return text


def _format_sections(summary: DaySummary, now: dt.datetime, max_events: int, max_reminders: int, max_tasks: int) -> str:
    day_start, agenda = dt.datetime.combine(summary.day, dt.time(), now.tzinfo), summary.agenda
    all_events = agenda.events if agenda else ()
    events = [format_event_in_day(event, day_start) for event in all_events if event.end > now or event.start >= now]
    reminders = [
        f"{truncate_words(reminder.label, _MAX_TEXT_WORDS)} at {format_time(reminder.due)}"
        for reminder in summary.reminders
        if reminder.due
    ]
    tasks = [_format_task(task, now) for task in summary.tasks.values()]
    sections = [
        _format_section("more event" if len(events) < len(all_events) else "event", "", events, max_events),
        _format_section("reminder", "", reminders, max_reminders),
        _format_section("task", " due", tasks, max_tasks),
    ]
    day_name = format_relative_day(summary.day, now.date())
    if first_section := next(filter(None, sections), ""):
        sections[sections.index(first_section)] = f"{day_name} you have {first_section}"
    else:
        absent = ["events"] * bool(agenda and agenda.is_readable) + ["reminders", "tasks due"]
        sections = [f"{day_name} you have no {'more ' * bool(all_events)}{format_list(absent, 'or')}"]
    sections += [_format_mail(summary.unread_mail_count), _format_weather(summary.weather), *_list_caveats(summary)]
    return " ".join(format_sentence(section) for section in sections if section)


def _format_section(noun: str, suffix: str, names: Sequence[str], max_names: int) -> str:
    if not names:
        return ""
    total = format_count(len(names), noun) + suffix
    if len(names) <= max_names:
        return f"{total}: {format_list(names)}"
    return f"{total}, starting with {format_list(names[:max_names])}" if max_names else total


def _format_task(task: ListItem, now: dt.datetime) -> str:
    text = truncate_words(task.text, _MAX_TEXT_WORDS)
    if task.due_date and task.due_date < now.date():
        return f"{text} (overdue)"
    return f"{text} by {format_time(task.due_time)}" if task.due_time else text


def _format_mail(unread_count: int | None) -> str:
    if unread_count is None:
        return ""
    return format_count(unread_count, "unread email") if unread_count else "no unread mail"


def _format_weather(weather: DayWeather | None) -> str:
    if weather is None:
        return ""
    parts = [weather.conditions, f"{weather.min_temperature} to {weather.max_temperature} degrees"]
    if (percent := weather.precipitation_percent or 0) >= _MIN_PRECIPITATION_PERCENT:
        parts.append(f"{percent} percent chance of {'snow' if weather.conditions == 'snowy' else 'rain'}")
    return f"It will be {', '.join(filter(None, parts))}"


def _list_caveats(summary: DaySummary) -> list[str]:
    """Name each source that is on but missing. Asking that skill directly gives the cause."""
    missing_names = [_SOURCE_NAMES[source] for source in sorted({*summary.pending_sources, *summary.errors})]
    agenda = summary.agenda
    missing_names = ["your calendar"] * bool(agenda and not agenda.is_readable) + missing_names
    caveats = [f"I couldn't check {format_list(missing_names, 'or')}"] * bool(missing_names)
    return caveats + ["Your calendar may be out of date"] * bool(agenda and agenda.is_readable and agenda.problems)
