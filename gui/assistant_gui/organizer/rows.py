"""Rows for a few tasks or timed entries, which the Today page and the conversation's cards share."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from assistant.builtin_skills.lists.items import ListItem
from assistant.calendars import CalendarEvent
from assistant.organizer.repositories import Record
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.widgets.controls import Icon, Label, TickBox, create_caption
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import clear_layout, create_column, create_row

_MAX_TITLE_CHARS = 160
_ROW_MARGINS = (0, 5, 0, 5)


def replace_rows(container: QWidget, layout: QLayout, rows: Iterable[QWidget]) -> None:
    with preserve_focus(container):
        clear_layout(layout)
        for row in rows:
            layout.addWidget(row)


class TaskRow(QWidget):
    def __init__(self, session: Session, record: Record[ListItem], shows_list_name: bool = False) -> None:
        super().__init__()
        key, item = record
        text = formatting.truncate_text(item.text, _MAX_TITLE_CHARS)
        tick_box, label = TickBox(text, item.is_done), Label(text, "muted" if item.is_done else "text")
        font = label.font()
        font.setStrikeOut(item.is_done)
        label.setFont(font)

        def on_error(message: str) -> None:
            tick_box.setChecked(item.is_done)
            session.show_error(message)

        tick_box.clicked.connect(
            lambda is_checked: session.edit_records(
                self, partial(session.organizer.lists.set_done, key, is_checked), on_error=on_error
            )
        )
        due_text, due_tone = formatting.format_due_status(item, session.organizer.clock())
        details: list[QWidget] = [Label(due_text, due_tone, 0.92, wrap=False)] if due_text else []
        if item.priority == "high" and not item.is_done:
            details.insert(0, Icon("flag", "error", 16))
            tick_box.setAccessibleDescription("High priority")
        list_name = capitalize_first(item.list) if shows_list_name else ""
        text_column = create_column(label, create_caption(list_name), spacing=0)
        create_row(tick_box, text_column, *details, parent=self, margins=(0, 3 + 2 * shows_list_name) * 2)


class TimedRow(QWidget):
    """A time, an optional icon and a title. A row that `is_past` is muted."""

    def __init__(self, time_text: str, icon_name: str, title: str, detail: str = "", is_past: bool = False) -> None:
        super().__init__()
        time_label = Label(time_text, "muted" if is_past else "text", bold=not is_past, wrap=False)
        time_label.setMinimumWidth(time_label.fontMetrics().horizontalAdvance(formatting.format_clock(time(22))) + 6)
        leading_widgets = [time_label, *([Icon(icon_name, "muted" if is_past else "accent", 17)] if icon_name else [])]
        text_column = create_column(
            Label(formatting.truncate_text(title, _MAX_TITLE_CHARS), "muted" if is_past else "text"),
            create_caption(formatting.truncate_text(detail, _MAX_TITLE_CHARS)),
            spacing=0,
        )
        row_layout = create_row(*leading_widgets, text_column, parent=self, spacing=10, margins=_ROW_MARGINS)
        for widget in leading_widgets:
            row_layout.setAlignment(widget, Qt.AlignmentFlag.AlignTop)


def create_event_row(event: CalendarEvent, day: date, now: datetime) -> TimedRow:
    """Return the row of `event` in the agenda of `day`, on which it need not start or end."""
    spans_day = event.is_all_day or event.start.date() < day < (event.end - timedelta.resolution).date()
    end_text = formatting.format_clock(event.end) if event.end.date() == day else formatting.format_datetime(event.end)
    if spans_day:
        time_text, period = "All day", ""
    else:
        time_text = formatting.format_clock(event.start) if event.start.date() == day else "Ongoing"
        period = f"Until {end_text}" if event.duration else ""
    is_current = not spans_day and event.start <= now < event.end
    details = filter(None, ["Now" * is_current, period, event.location])
    return TimedRow(time_text, "calendar", event.title or "Untitled", "  ·  ".join(details), is_past=event.end <= now)
