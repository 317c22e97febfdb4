"""The Today page: the weather, unread mail, events, reminders and due tasks of one day."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QWidget

from assistant.builtin_skills.briefing.summary import DaySummary, DayWeather, build_day_summary
from assistant.builtin_skills.lists.items import ListItem
from assistant.calendars import CalendarEvent, SourceProblem
from assistant.calendars.config import CALENDAR_SKILL
from assistant.events import Scheduled
from assistant.organizer.repositories import Record
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.live_query import LiveQuery
from assistant_gui.organizer.record_page import POLL_INTERVAL_MS
from assistant_gui.organizer.rows import TaskRow, TimedRow, create_event_row, replace_rows
from assistant_gui.widgets.controls import Button, Icon, IconButton, Label, create_caption, create_frame, set_variant
from assistant_gui.widgets.layouts import ScrollColumn, create_column, create_row, wrap_layout

_ROWS_PER_PAGE = 10
_PENDING_SOURCE_TIMEOUT_SECONDS = 1.0  # The first load does not wait for the mail and weather servers.
_SOURCE_TITLES = {"mail": "Mail", "weather": "Weather"}


class _DayData(NamedTuple):
    summary: DaySummary
    tasks: list[Record[ListItem]]  # Those of `summary`, and those that were ticked while the page was open.
    next_alarm_time: datetime | None
    now: datetime  # Truncated to the minute, so that the page is rebuilt at most once a minute.


class _Tile(QFrame):
    def __init__(self, icon_name: str, value: str, caption: str) -> None:
        super().__init__()
        set_variant(self, "info")
        value_row = create_row(Icon(icon_name, "accent", 20), Label(value, scale=1.25, bold=True), spacing=6)
        create_column(value_row, create_caption(caption), None, parent=self, spacing=2, margins=(12, 10, 8, 10))


class TodayPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._day_offset = 0  # Read off the UI thread.
        self._retained_keys: Sequence[int] = ()  # The tasks that stay on the page when they are ticked.
        self._data: _DayData | None = None
        self._row_limits: dict[str, int] = {}  # By section title.
        self._title_label, self._date_label = Label("Today", scale=1.5, bold=True), create_caption()
        self._today_button = Button("Today", partial(self._shift_day, None), "link", "Back to today")
        header = create_row(
            create_column(self._title_label, self._date_label, spacing=0),
            self._today_button,
            IconButton("back", "Previous day", partial(self._shift_day, -1)),
            IconButton("forward", "Next day", partial(self._shift_day, 1)),
            spacing=2,
        )
        self._section_layout = create_column(create_caption("Getting ready…"), spacing=12)
        scroll_area = ScrollColumn(header, self._section_layout, None, spacing=12, margins=(20, 4, 20, 16))
        scroll_area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        scroll_area.setAccessibleName("The day")
        create_column(scroll_area, parent=self)
        self._today_button.hide()
        self.setFocusProxy(scroll_area)
        self._live_query = LiveQuery(self, session, self._load_day, self._show_day, POLL_INTERVAL_MS)

    def select_day(self, day: date) -> None:
        self._day_offset = (day - self._session.organizer.clock().date()).days
        self._live_query.reload()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._day_offset, self._row_limits, self._retained_keys = 0, {}, ()

    def _shift_day(self, day_count: int | None) -> None:
        """Move by `day_count` days, or to today if it is None."""
        self._day_offset = 0 if day_count is None else self._day_offset + day_count
        self._row_limits, self._retained_keys = {}, ()
        self._live_query.reload()

    def _load_day(self) -> _DayData | None:
        if not (services := self._session.harken.services):
            return None
        organizer = self._session.organizer
        now = organizer.clock()
        day, was_pending = now.date() + timedelta(self._day_offset), self._data and self._data.summary.pending_sources
        summary = build_day_summary(
            services.skills.get_skill_context, day, now, _PENDING_SOURCE_TIMEOUT_SECONDS if was_pending else 0
        )
        tasks = dict(summary.tasks)
        for key in self._retained_keys:
            if key not in tasks and (item := organizer.lists.get_value(key)) and item.is_done:
                tasks[key] = item
        self._retained_keys = list(tasks)
        records = [Record(key, tasks[key]) for key in sorted(tasks, key=lambda key: (tasks[key].urgency_key, key))]
        alarms = organizer.alarms.list_records() if summary.day == now.date() else []
        next_alarm_time = alarms[0].value.get_local_due_time(now) if alarms else None
        return _DayData(summary, records, next_alarm_time, now.replace(second=0, microsecond=0))

    def _show_day(self, data: _DayData | None) -> None:
        if data is None:
            return
        self._data, day = data, data.summary.day
        if data.summary.pending_sources:
            self._live_query.reload()
        self._title_label.setText(formatting.format_day_name(day))
        self._date_label.show_text(formatting.format_long_date(day))
        if self._today_button.hasFocus():
            self.setFocus()
        self._today_button.setVisible(day != data.now.date())
        replace_rows(self, self._section_layout, self._iter_sections(data))

    def _iter_sections(self, data: _DayData) -> Iterator[QWidget]:
        summary = data.summary
        if tiles := list(_iter_tiles(data)):
            tile_row = create_row(*tiles)
            for index in range(len(tiles)):
                tile_row.setStretch(index, 1)
            yield wrap_layout(tile_row)
        messages = [f"{_SOURCE_TITLES[source]}: {message}" for source, message in summary.errors.items()]
        for message in [*map(_describe_problem, summary.agenda.problems if summary.agenda else ()), *messages]:
            banner = create_frame("warning")
            create_row(Icon("alert", "warning"), Label(message), parent=banner, spacing=10, margins=(12, 8, 12, 8))
            yield banner
        yield self._create_schedule_section(data)
        task_factories = [partial(TaskRow, self._session, record, shows_list_name=True) for record in data.tasks]
        open_lists = Button("Lists", partial(self._session.page_requested.emit, "Lists", ""), "link", "Open the lists")
        yield self._create_section("Due", task_factories, "Nothing is due.", open_lists)

    def _create_schedule_section(self, data: _DayData) -> QWidget:
        def get_sort_key(entry: CalendarEvent | Scheduled) -> tuple[bool, datetime]:
            return (
                (True, entry.due or data.now) if isinstance(entry, Scheduled) else (not entry.is_all_day, entry.start)
            )

        def create_entry_row(entry: CalendarEvent | Scheduled) -> QWidget:
            if isinstance(entry, Scheduled):
                return TimedRow(formatting.format_clock(entry.due or data.now), "reminder", entry.label)
            return create_event_row(entry, data.summary.day, data.now)

        agenda = data.summary.agenda
        entries: list[CalendarEvent | Scheduled] = [*(agenda.events if agenda else ()), *data.summary.reminders]
        entries.sort(key=get_sort_key)
        if len(entries) > _ROWS_PER_PAGE and data.summary.day == data.now.date():  # Show what is still ahead first.
            entries.sort(key=lambda entry: isinstance(entry, CalendarEvent) and entry.end <= data.now)
        if agenda is None:
            empty_message = "No reminders. Add a calendar to see its events here."
        else:
            empty_message = "Nothing is planned." if agenda.is_readable else "The calendar could not be read."
        open_settings = partial(self._session.page_requested.emit, "Settings", CALENDAR_SKILL)
        button = Button("Calendars" if agenda else "Add a calendar", open_settings, "link")
        return self._create_section(
            "Schedule", [partial(create_entry_row, entry) for entry in entries], empty_message, button
        )

    def _create_section(
        self, title: str, row_factories: Sequence[Callable[[], QWidget]], empty_message: str, button: Button
    ) -> QWidget:
        def show_more_rows() -> None:
            self._row_limits[title] = row_limit + 3 * _ROWS_PER_PAGE
            self._show_day(self._data)

        row_limit = self._row_limits.get(title, _ROWS_PER_PAGE)
        rows = [create_entry_row() for create_entry_row in row_factories[:row_limit]] or [Label(empty_message, "muted")]
        if (hidden_count := len(row_factories) - row_limit) > 0:
            rows.append(Button(f"{hidden_count:,} more", show_more_rows, "add"))
        card = create_frame("card")
        header = create_row(Label(title, scale=1.05, bold=True), button, margins=(0, 0, 0, 4))
        create_column(header, *rows, parent=card, spacing=0, margins=(16, 10, 12, 12))
        return card


def _iter_tiles(data: _DayData) -> Iterator[_Tile]:
    summary = data.summary
    if summary.weather:
        yield _create_weather_tile(summary.weather)
    if summary.unread_mail_count is not None:
        yield _Tile("mail", f"{summary.unread_mail_count:,}", "Unread mail")
    for source in summary.pending_sources:
        yield _Tile(source, "…", f"Checking the {source}")
    if alarm_time := data.next_alarm_time:
        yield _Tile(
            "alarm", formatting.format_clock(alarm_time), f"Next alarm  ·  {formatting.format_day(alarm_time.date())}"
        )


def _create_weather_tile(weather: DayWeather) -> _Tile:
    temperature_range = f"{weather.min_temperature}° to {weather.max_temperature}°"
    is_current = weather.current_temperature is not None
    details = [
        capitalize_first(weather.conditions),
        temperature_range * is_current,
        f"{weather.precipitation_percent}% chance of rain" if weather.precipitation_percent else "",
    ]
    value = f"{weather.current_temperature}°" if is_current else temperature_range
    return _Tile("weather", value, "  ·  ".join(filter(None, details)))


def _describe_problem(problem: SourceProblem) -> str:
    if problem.synced_at is None:
        return problem.message
    age = f"{problem.source_name} was last updated: {formatting.format_datetime(problem.synced_at)}."
    return f"{problem.message} {age}".strip()
