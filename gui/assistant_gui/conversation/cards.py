"""The card of one action. For lists, reminders, alarms and the calendar, it shows the current records themselves."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QWidget

from assistant.builtin_skills import calls
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem
from assistant.calendars import CalendarEvent, open_calendars
from assistant.events import Action
from assistant.organizer.repositories import Record, ScheduleRepository
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.live_query import LiveQuery
from assistant_gui.organizer.rows import TaskRow, TimedRow, create_event_row, replace_rows
from assistant_gui.widgets.controls import Button, Icon, Label, create_caption, set_variant
from assistant_gui.widgets.layouts import create_column, create_row

_MAX_ROWS = 8
_TITLE_HEIGHT = 26  # That of the Undo button, which only some cards have.


class _CardBody[T](QWidget):
    """Rows that follow the store. The subclass loads the data off the UI thread."""

    icon_name: str
    title: str

    def __init__(self, session: Session, action: Action) -> None:
        super().__init__()
        self._session, self._action = session, action
        row_layout = create_column(parent=self, spacing=0)
        LiveQuery(
            self,
            session,
            self._load_data,
            lambda data: replace_rows(self, row_layout, self._iter_rows(data)),
            executor=session.records_executor,
        )

    def _load_data(self) -> T:
        raise NotImplementedError

    def _iter_rows(self, data: T) -> Iterator[QWidget]:
        raise NotImplementedError

    def _create_page_link(self, page_title: str, subject: str) -> Button:
        return Button("Show all", partial(self._session.page_requested.emit, page_title, subject), "add")


class _ListBody(_CardBody[list[Record[ListItem]]]):
    """The items that the reply named, which may be on several lists."""

    icon_name = "list"

    def __init__(self, session: Session, action: Action) -> None:
        super().__init__(session, action)
        self._list_name = str(action.slots.get("list") or "")
        self.title = capitalize_first(f"{self._list_name} list") if self._list_name else "Lists"

    def _load_data(self) -> list[Record[ListItem]]:
        get_item = self._session.organizer.lists.get_value
        return [Record(key, item) for key in self._action.record_keys[:_MAX_ROWS] if (item := get_item(key))]

    def _iter_rows(self, data: list[Record[ListItem]]) -> Iterator[QWidget]:
        yield from (TaskRow(self._session, record, record.value.list != self._list_name) for record in data)
        if len(self._action.record_keys) > _MAX_ROWS:
            yield self._create_page_link("Lists", self._list_name)


class _ScheduleBody(_CardBody[list[ScheduleEntry]]):
    """The reminders or alarms that the reply named."""

    def __init__(self, session: Session, action: Action, repository: ScheduleRepository) -> None:
        super().__init__(session, action)
        self._repository = repository
        self.icon_name = repository.kind
        self.title = repository.kind.capitalize() + "s" * (len(action.record_keys) > 1)

    def _load_data(self) -> list[ScheduleEntry]:
        return list(filter(None, map(self._repository.get_value, self._action.record_keys[:_MAX_ROWS])))

    def _iter_rows(self, data: list[ScheduleEntry]) -> Iterator[QWidget]:
        now = self._session.organizer.clock()
        for entry in data:
            due = entry.get_local_due_time(now)
            detail = "  ·  ".join(
                filter(None, [formatting.format_day(due.date()), formatting.format_rrule(entry.rrule)])
            )
            yield TimedRow(formatting.format_clock(due), "", entry.text or self._repository.kind.capitalize(), detail)


class _AgendaBody(_CardBody[Sequence[CalendarEvent]]):
    """The events of the days that was asked about."""

    icon_name, title = "calendar", "Agenda"

    def __init__(self, session: Session, action: Action) -> None:
        super().__init__(session, action)
        now = session.organizer.clock()
        first_day = date.fromisoformat(str(action.slots["day"]))
        last_day = date.fromisoformat(str(action.slots.get("last_day", first_day)))
        is_rest_of_period = first_day == now.date() < last_day
        self._start = now if is_rest_of_period else datetime.combine(first_day, time(), now.tzinfo)
        self._end = datetime.combine(last_day, time.max, now.tzinfo)

    def _load_data(self) -> Sequence[CalendarEvent]:
        harken = self._session.harken
        calendars = open_calendars(harken.settings, harken.store, harken.options.dry_run)
        return calendars.get_agenda(self._start, self._end, self._session.organizer.clock()).events if calendars else ()

    def _iter_rows(self, data: Sequence[CalendarEvent]) -> Iterator[QWidget]:
        now = self._session.organizer.clock()
        for day, events in itertools.groupby(data[:_MAX_ROWS], lambda event: max(event.start, self._start).date()):
            yield create_caption(formatting.format_day(day))
            yield from (create_event_row(event, day, now) for event in events)
        if len(data) > _MAX_ROWS:
            yield self._create_page_link("Today", self._start.date().isoformat())


def _create_body(session: Session, action: Action) -> _CardBody[Any] | None:
    if action.name in calls.LIST_ITEM_COMMANDS and action.record_keys:
        return _ListBody(session, action)
    if action.name in calls.REMINDER_ENTRY_COMMANDS and action.record_keys:
        return _ScheduleBody(session, action, session.organizer.reminders)
    if action.name in calls.ALARM_ENTRY_COMMANDS and action.record_keys:
        return _ScheduleBody(session, action, session.organizer.alarms)
    if action.name == calls.READ_AGENDA_COMMAND and "day" in action.slots:
        return _AgendaBody(session, action)
    return None


class ActionCard(QFrame):
    """Without `shows_data`, or once the action is undone, it shows the action's slot values instead of records."""

    def __init__(self, session: Session, action: Action, shows_data: bool) -> None:
        super().__init__()
        set_variant(self, "card")
        self.name = action.name
        self._body = body = _create_body(session, action) if shows_data and action.ok else None
        if body:
            self._icon = Icon(body.icon_name, "accent")
        else:
            self._icon = Icon("check", "good") if action.ok else Icon("alert", "error")
        self.status = create_caption("" if action.ok else "Failed", "error")
        self.status.setWordWrap(False)
        self._slots_text = formatting.format_slots(action)
        self._slots_label = create_caption("" if body else self._slots_text)
        title_label = Label(body.title if body else formatting.format_action_title(action), bold=True)
        title_label.setMinimumHeight(_TITLE_HEIGHT if body else 0)
        self.row_layout = create_row(
            self._icon, create_column(title_label, self._slots_label, spacing=1), self.status, spacing=10
        )
        create_column(self.row_layout, *filter(None, [body]), parent=self, spacing=4, margins=(12, 8, 12, 8))

    def show_undone(self) -> None:
        self._icon.set_icon("undo", "muted")
        self.status.show_text("Undone", "muted")
        if self._body:
            self._body.hide()
            self._slots_label.show_text(self._slots_text)
