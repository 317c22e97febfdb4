"""The built-in commands that code outside their skills refers to.

Importing this module loads no skill, so the window can use it at start-up.
"""

from typing import Literal

from assistant.events import Call, Scheduled

SILENCE_CALL = Call("alarm.silence")
SNOOZE_CALL = Call("alarm.snooze")
OPEN_FILE_CALL = Call("file.open")  # The file that was last found or cited.

FILE_SKILL = "file"
MEMORY_SKILL = "memory"
REWRITE_COMMAND = "feedback.rewrite"
ADJUST_TIMER_COMMAND = "timer.adjust"
READ_AGENDA_COMMAND = "calendar.list"
# Commands whose `Action.record_keys` identify list items, reminders or alarms that exist afterwards.
LIST_ITEM_COMMANDS = frozenset({"list.read", "list.add", "list.complete", "list.change", "list.replace"})
REMINDER_ENTRY_COMMANDS = frozenset({"reminder.set", "reminder.list", "reminder.change"})
ALARM_ENTRY_COMMANDS = frozenset({"alarm.set", "alarm.list", "alarm.change"})
SCHEDULING_COMMANDS = frozenset({"timer.start", "alarm.set", "reminder.set"})  # Each creates an item that rings later.


def create_agenda_call(item: Scheduled, verb: Literal["pause", "resume", "cancel"]) -> Call:
    """Return the call that applies `verb` to `item`. Only a timer can be paused and resumed."""
    return Call(f"{item.kind}.{verb}", {"text" if item.kind == "reminder" else "label": f"#{item.id}"})


def create_type_call(text: str) -> Call:
    """Return the call that types `text` into the focused application."""
    return Call("dictation.type", {"text": text})
