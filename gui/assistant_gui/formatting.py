"""Format the assistant's records as display text."""

import contextlib
import math
from datetime import date, datetime, time
from typing import TYPE_CHECKING

from pydantic import JsonValue
from PySide6.QtCore import QLocale, QTime

from assistant.builtin_skills.calls import ADJUST_TIMER_COMMAND
from assistant.entities.recurrence import Recurrence
from assistant.events import Action, AssistantState, ComponentName
from assistant.language.en.formatting import format_recurrence
from assistant.text.sentences import capitalize_first
from assistant.tools.registry import CALL_COMMAND
from assistant_gui.theme import Tone
from assistant_models import format_size

if TYPE_CHECKING:
    from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
    from assistant.builtin_skills.lists.items import ListItem

STATE_LABELS = {
    AssistantState.IDLE: "Ready",
    AssistantState.LISTENING: "Listening",
    AssistantState.THINKING: "Thinking",
    AssistantState.SPEAKING: "Speaking",
    AssistantState.MUTED: "Muted",
}
COMPONENT_LABELS: dict[ComponentName, str] = {
    "microphone": "Microphone",
    "speaker": "Speaker",
    "hotkey": "Hotkey",
    "stt": "Speech recognition",
    "nlu": "Commands",
    "llm": "Language model",
    "voice": "Voice",
}
_CHOICE_LABELS = {"auto": "Automatic", "cpu": "CPU only", "system": "Same as the desktop"}
_TIME_SLOTS = frozenset({"time", "due", "day", "last_day", "old"})
_RELATIVE_DAY_LABELS = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


def format_title(name: str) -> str:
    """Convert an identifier such as "push-to-talk" to a label such as "Push to talk"."""
    return _CHOICE_LABELS.get(name) or capitalize_first(name.replace("_", " ").replace("-", " "))


def format_wake_word(name: str) -> str:
    return format_title(name).title()


def format_command(name: str) -> str:
    return format_title(name.replace(".", " · "))


def format_action_title(action: Action) -> str:
    """An MCP call is titled with its server and tool: "Git · git commit"."""
    tool_id = str(action.slots.get("tool", "")) if action.name == CALL_COMMAND else ""
    return format_title(" · ".join(tool_id.rsplit("/", 1))) or format_command(action.name)


def format_count(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_meaning(command: str | None) -> str:
    """Describe a lesson that maps its phrase to `command`, or to no command if it is None."""
    return f"It means “{command}”." if command else "It is no command."


def format_progress(downloaded_bytes: int, total_bytes: int) -> str:
    return (
        f"{format_size(downloaded_bytes)} of {format_size(total_bytes)}"
        if downloaded_bytes < total_bytes
        else "Installing…"
    )


def format_countdown(seconds: float) -> str:
    minutes, remaining_seconds = divmod(max(0, math.ceil(seconds)), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{remaining_seconds:02}"
        if minutes >= 60
        else f"{minutes}:{remaining_seconds:02}"
    )


def format_duration(seconds: float) -> str:
    minutes, remaining_seconds = divmod(round(abs(seconds)), 60)
    parts = [
        f"{amount} {unit}"
        for amount, unit in ((minutes // 60, "h"), (minutes % 60, "min"), (remaining_seconds, "s"))
        if amount
    ]
    return "−" * (seconds < 0) + (" ".join(parts) or "0 s")


def truncate_text(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[:max_chars].rstrip()}…"


def format_clock(clock_time: datetime | time) -> str:
    time_format = QLocale().timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", "")
    return QLocale().toString(QTime(clock_time.hour, clock_time.minute), time_format)


def format_day(day: date) -> str:
    """Format as "Tomorrow" or "Thu 14 Jan"."""
    year = f" {day.year}" if day.year != date.today().year else ""
    return _RELATIVE_DAY_LABELS.get((day - date.today()).days) or f"{day:%a} {day.day} {day:%b}{year}"


def format_day_name(day: date) -> str:
    return _RELATIVE_DAY_LABELS.get((day - date.today()).days) or f"{day:%A}"


def format_long_date(day: date) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"


def format_datetime(timestamp: datetime) -> str:
    timestamp = timestamp.astimezone()
    return f"{format_day(timestamp.date())}, {format_clock(timestamp)}"


def format_rrule(rrule: str) -> str:
    """Format a stored rule as "Every other Thursday", or return "" for an empty one."""
    return capitalize_first(format_recurrence(Recurrence.from_rrule(rrule))) if rrule else ""


def format_schedule(entry: ScheduleEntry, now: datetime) -> str:
    return "  ·  ".join(filter(None, [format_datetime(entry.get_local_due_time(now)), format_rrule(entry.rrule)]))


def format_due_status(item: ListItem, now: datetime) -> tuple[str, Tone]:
    """Return the due time of `item`, or "" if it has none, and a tone that marks it as overdue or due today."""
    if item.due_date is None:
        return "", "muted"
    text = format_day(item.due_date) + (f", {format_clock(item.due_time)}" if item.due_time else "")
    if not item.is_due_by(now.date()):
        return text, "muted"
    return text, "error" if datetime.combine(item.due_date, item.due_time or time.max, now.tzinfo) < now else "accent"


def format_slots(action: Action) -> str:
    arguments = action.slots.get("arguments") if action.name == CALL_COMMAND else None
    slots = arguments if isinstance(arguments, dict) else action.slots
    filled_slots = {name: value for name, value in slots.items() if value not in (None, "", [])}
    return "   ·   ".join(
        f"{format_title(name)}: {_format_slot(action.name, name, value)}" for name, value in filled_slots.items()
    )


def _format_slot(intent: str, name: str, value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(_format_slot(intent, name, item) for item in value)
    if isinstance(value, int | float) and (name == "duration" or (intent, name) == (ADJUST_TIMER_COMMAND, "by")):
        return format_duration(value)
    if isinstance(value, str) and name in _TIME_SLOTS:
        with contextlib.suppress(ValueError, OverflowError):
            timestamp = datetime.fromisoformat(value)
            return format_datetime(timestamp) if "T" in value else format_day(timestamp.date())
    if isinstance(value, str) and name == "repeat":
        with contextlib.suppress(ValueError, KeyError):  # A third-party skill or a tool may use any text.
            return format_recurrence(Recurrence.from_rrule(value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
