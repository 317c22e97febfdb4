"""The pages for notes, reminders, alarms and the trash."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import override

from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.organizer.repositories import Record, ScheduleRepository
from assistant.retrieval.notes import Note
from assistant.storage.trash import RETENTION, TrashEntry
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.organizer.editor import FieldValues, RecordEditor
from assistant_gui.organizer.record_page import EditablePage, RecordPage
from assistant_gui.widgets.controls import Button, notify_screen_reader
from assistant_gui.widgets.dialogs import show_confirmation
from assistant_gui.widgets.row_list import RowContent

_ICON_NAMES_BY_SKILL = {
    "note": "note",
    "list": "list",
    "reminder": "reminder",
    "alarm": "alarm",
    "calendar": "calendar",
}


class NotesPage(EditablePage[Note]):
    title, noun, kind, icon_name = "Notes", "note", "notes", "note"
    empty_message = ("No notes yet", "Say “take a note”, or press New.")

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.organizer.notes)

    @override
    def _describe_record(self, value: Note) -> RowContent:
        return RowContent(value.text, formatting.format_datetime(value.taken), icon_name="note")

    @override
    def _create_editor(self, record: Record[Note] | None) -> RecordEditor:
        notes = self._session.organizer.notes
        editor = RecordEditor(self._session, "Edit the note", lambda values: notes.save_note(values["Note"], record))
        editor.add_text_area("Note", record.value.text if record else "")
        return editor


class SchedulePage(EditablePage[ScheduleEntry]):
    text_field_title: str
    time_example: str

    def __init__(self, session: Session, repository: ScheduleRepository) -> None:
        super().__init__(session, repository)
        self._schedule = repository

    @override
    def _describe_record(self, value: ScheduleEntry) -> RowContent:
        return RowContent(value.text or self.noun.capitalize(), self._describe_time(value), icon_name=self.icon_name)

    def _describe_time(self, entry: ScheduleEntry) -> str:
        return formatting.format_schedule(entry, self._session.organizer.clock())

    @override
    def _create_editor(self, record: Record[ScheduleEntry] | None) -> RecordEditor:
        def save_entry(values: FieldValues) -> int:
            new_time_text = None if record and values["When"] == time_text else values["When"]
            return self._schedule.save_entry(values[self.text_field_title], new_time_text, record)

        def skip_occurrence(key: int) -> None:
            if editor.is_modified:
                editor.show_error("Save or cancel your changes first.")
            else:
                skip = partial(self._schedule.skip_occurrence, key)
                self._session.edit_records(editor, skip, lambda _: self._on_saved(key), editor.show_error)

        time_text = record.value.format_due_time(self._session.organizer.clock()) if record else ""
        editor = RecordEditor(self._session, f"Edit the {self.noun}", save_entry)
        editor.add_line(self.text_field_title, record.value.text if record else "")
        editor.add_time_line(
            "When", time_text, self.time_example, lambda text: self._describe_time(self._schedule.parse_entry("", text))
        )
        if record and record.value.rrule:
            editor.add_button("Skip next", partial(skip_occurrence, record.key))
        return editor


class RemindersPage(SchedulePage):
    title, noun, kind, icon_name = "Reminders", "reminder", "reminders", "reminder"
    empty_message = ("No reminders", "Say “remind me to call Ana at five”, or press New.")
    text_field_title, time_example = "What", "every other Thursday at 6 pm"

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.organizer.reminders)


class AlarmsPage(SchedulePage):
    title, noun, kind, icon_name = "Alarms", "alarm", "alarms", "alarm"
    empty_message = ("No alarms", "Say “wake me at seven”, or press New.")
    text_field_title, time_example = "Label", "every weekday at 7 am"

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.organizer.alarms)


class TrashPage(RecordPage[TrashEntry]):
    title, noun, icon_name, action_icon_name = "Trash", "item", "trash", "undo"
    empty_message = ("The trash is empty", f"What you delete can be restored here for {RETENTION.days} days.")

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.organizer.trash)
        self._trash = session.organizer.trash
        self._restore_button = Button("Restore", lambda: self._restore_row(self.list.currentIndex().row()))
        self._erase_button = Button("Erase all…", lambda: self._confirm_erase(range(len(self.records))))
        self._title_row.addWidget(self._erase_button)
        self._filter_row.addWidget(self._restore_button)
        self.list.setAccessibleDescription("Enter restores. Delete erases for good.")
        self.list.action_clicked.connect(self._restore_row)
        self.list.submitted.connect(self._restore_row)
        self.list.delete_requested.connect(lambda row: self._confirm_erase([row]))
        self.list.selectionModel().currentChanged.connect(self._update_buttons)
        self._update_buttons()

    @override
    def _describe_record(self, value: TrashEntry) -> RowContent:
        days_left = max(1, -((self._session.organizer.clock() - value.deleted_at - RETENTION) // timedelta(days=1)))
        skill = value.command.partition(".")[0]
        return RowContent(
            value.text if skill == "note" else value.label,
            f"{capitalize_first(value.category)}  ·  {formatting.format_count(days_left, 'day')} left",
            icon_name=_ICON_NAMES_BY_SKILL.get(skill, "trash"),
        )

    @override
    def _show_records(self, result: tuple[Sequence[Record[TrashEntry]], str]) -> None:
        super()._show_records(result)
        self._erase_button.set_title("Erase these…" if result[1] else "Erase all…")
        self._update_buttons()

    def _update_buttons(self) -> None:
        self._restore_button.setEnabled(self.list.currentIndex().isValid())
        self._erase_button.setEnabled(bool(self.records))

    def _restore_row(self, row: int) -> None:
        restore_entry = partial(self._trash.restore_entries, [self.records[row].key])
        self._session.edit_records(self, restore_entry, lambda _: notify_screen_reader(self, "Restored"))

    def _confirm_erase(self, rows: Iterable[int]) -> None:
        keys = [self.records[row].key for row in rows]
        show_confirmation(
            self,
            f"Erase {formatting.format_count(len(keys), self.noun)} for good?",
            "Copies in the history, the feedback and the lessons are erased too. This cannot be undone.",
            "Erase",
            partial(self._session.edit_records, self, partial(self._trash.erase_entries, keys)),
        )
