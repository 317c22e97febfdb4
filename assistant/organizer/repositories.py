"""Direct access to the skills' records. Edits use the same collections, trash and erasure as spoken commands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Any, NamedTuple, override

from assistant.builtin_skills.alarm import ALARMS
from assistant.builtin_skills.common.restoration import CalendarOpener, restore_from_trash
from assistant.builtin_skills.common.schedule import Schedule
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem, get_item_collection, parse_due_date
from assistant.builtin_skills.reminder import REMINDERS
from assistant.dialogue.plan import Missing
from assistant.entities.dates import UnclearTimeError
from assistant.erasure import erase_quotations, erase_trash_entries
from assistant.errors import HarkenError
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.list_items import normalize_list_name
from assistant.language.en.reply_formatting import truncate_words
from assistant.retrieval.notes import Note, get_note_collection
from assistant.skills.deletion import Trashed, trash_records
from assistant.storage.collections import Collection, Store
from assistant.storage.trash import Trash, TrashEntry
from assistant.text.limits import check_text_length
from assistant.text.spelling import fold_letters

_MAX_TIME_CHARS = 200  # The time grammar is run on each keystroke.


class Record[T](NamedTuple):
    key: int
    value: T


@dataclass(frozen=True)
class StorageContext:
    store: Store
    clock: Callable[[], datetime]

    @property
    def now(self) -> datetime:
        return self.clock()


class Repository[T](ABC):
    """The records of one type. Thread-safe. Every method may block on the disk, and raises `HarkenError` on failure."""

    def __init__(self, context: StorageContext) -> None:
        self._context = context
        self._sorted_cache: tuple[Mapping[int, T], list[Record[T]]] = ({}, [])
        self._search_cache: tuple[list[Record[T]], str, list[Record[T]]] = ([], "", [])

    def list_records(self) -> list[Record[T]]:
        """Return all records in display order: the same object until they change."""
        values, (cached_values, records) = self._read_values(), self._sorted_cache
        if values is not cached_values:
            records = self._sort_records(list(map(Record._make, values.items())))
            self._sorted_cache = values, records
        return records

    def get_value(self, key: int) -> T | None:
        return self._read_values().get(key)

    def search_records(self, query: str) -> list[Record[T]]:
        """Return the records that contain every word of `query`, ignoring case and accents."""
        records, (cached_records, cached_query, matches) = self.list_records(), self._search_cache
        if not (terms := fold_letters(query).split()):
            return records
        if records is not cached_records or query != cached_query:
            texts = ((record, fold_letters(self._get_search_text(record.value))) for record in records)
            matches = [record for record, text in texts if all(term in text for term in terms)]
            self._search_cache = records, query, matches
        return matches

    @abstractmethod
    def _read_values(self) -> Mapping[int, T]: ...

    @abstractmethod
    def _sort_records(self, records: list[Record[T]]) -> list[Record[T]]:
        """Return `records`, which are oldest first, in display order."""

    @abstractmethod
    def _get_search_text(self, value: T) -> str: ...


class EditableRepository[T](Repository[T]):
    def __init__(self, context: StorageContext, collection: Collection[T], delete_command: str) -> None:
        super().__init__(context)
        self._collection, self._delete_command = collection, delete_command

    def delete_records(self, keys: Iterable[int]) -> list[int]:
        """Move the records to the trash, erase their quotations, and return the keys of the new trash entries."""
        store = self._context.store
        with store.transaction():
            values = self._collection.all()
            trashed = {key: self._describe_for_trash(values[key]) for key in keys if key in values}
            edit = self._collection.edit(dict.fromkeys(trashed))
            entries = trash_records(store, edit, trashed, self._delete_command, self._context.now)
        erase_quotations(store, self._delete_command.partition(".")[0], [item.text for item in trashed.values()])
        return list(entries)

    def _save_value(self, value: T, original: Record[T] | None) -> int:
        """Store `value`. Only the fields that differ from `original` are written, so a concurrent change stays."""
        store = self._context.store
        with store.transaction():
            Trash(store).expire_undo()
            if original is None or (current := self._collection.get(original.key)) is None:
                return self._collection.add(value)
            old_fields, current_fields = vars(original.value), vars(current)
            changes = {name: field for name, field in vars(value).items() if field != old_fields[name]}
            if "text" in changes and current_fields["text"] != old_fields["text"]:
                return self._collection.add(value)  # Both texts were edited, so both are kept.
            merged_value: Any = current
            self._collection.put(original.key, replace(merged_value, **changes))
            return original.key

    @override
    def _read_values(self) -> Mapping[int, T]:
        return self._collection.all()

    @abstractmethod
    def _describe_for_trash(self, value: T) -> Trashed: ...


class NoteRepository(EditableRepository[Note]):
    def __init__(self, context: StorageContext) -> None:
        super().__init__(context, get_note_collection(context.store), "note.delete")

    def save_note(self, text: str, original: Record[Note] | None = None) -> int:
        taken = original.value.taken if original else self._context.now
        return self._save_value(Note(_validate_text(text, "The note is empty."), taken), original)

    @override
    def _sort_records(self, records: list[Record[Note]]) -> list[Record[Note]]:
        return records[::-1]

    @override
    def _get_search_text(self, value: Note) -> str:
        return value.text

    @override
    def _describe_for_trash(self, value: Note) -> Trashed:
        return Trashed("note", f"“{truncate_words(value.text, max_words=8)}”", value.text)


class ListRepository(EditableRepository[ListItem]):
    def __init__(self, context: StorageContext) -> None:
        super().__init__(context, get_item_collection(context.store), "list.remove")
        self._group_cache: tuple[list[Record[ListItem]], dict[str, list[Record[ListItem]]]] = ([], {})

    def get_lists(self) -> dict[str, list[Record[ListItem]]]:
        """Return the items by list name, both oldest first: the same object until they change."""
        records, (cached_records, lists) = self.list_records(), self._group_cache
        if records is not cached_records:
            lists = {}
            for record in records:
                lists.setdefault(record.value.list, []).append(record)
            self._group_cache = records, lists
        return lists

    def save_item(self, item: ListItem, original: Record[ListItem] | None = None) -> int:
        list_name = item.list if item.list in self.get_lists() else normalize_list_name(item.list.strip())
        item = replace(
            item,
            list=_validate_text(list_name, "The list needs a name."),
            text=_validate_text(item.text, "The item is empty."),
        )
        return self._save_value(item, original)

    def set_done(self, key: int, is_done: bool) -> None:
        with self._context.store.transaction():
            if item := self._collection.get(key):
                self._save_value(replace(item, is_done=is_done), Record(key, item))

    def parse_due_time(self, text: str) -> tuple[date | None, time | None]:
        """Return the values of `ListItem.due_date` and `ListItem.due_time`, which are None for an empty `text`."""
        if not text.strip():
            return None, None
        if len(text) > _MAX_TIME_CHARS or not (moment := parse_due_date(text)):
            raise HarkenError("That is not a day or a time. Try “Friday” or “tomorrow at 5 pm”.")
        try:
            if moment.clock:
                due = moment.resolve(self._context.now)
                return due.date(), due.time()
            return moment.date(self._context.now), None
        except UnclearTimeError as error:
            raise HarkenError(str(error)) from error

    @override
    def _sort_records(self, records: list[Record[ListItem]]) -> list[Record[ListItem]]:
        return records

    @override
    def _get_search_text(self, value: ListItem) -> str:
        return f"{value.list} {value.text}"

    @override
    def _describe_for_trash(self, value: ListItem) -> Trashed:
        return Trashed(f"{value.list} list", value.text, value.text)


class ScheduleRepository(EditableRepository[ScheduleEntry]):
    """Reminders or alarms. The scheduler polls their collection, so an edit needs no further step."""

    def __init__(self, context: StorageContext, schedule: Schedule) -> None:
        super().__init__(context, schedule.get_collection(context), f"{schedule.kind}.cancel")
        self.kind = schedule.kind
        self._schedule = schedule

    def parse_entry(self, text: str, time_text: str) -> ScheduleEntry:
        """Return an unsaved entry for `time_text`, in which any time that can be spoken is understood."""
        if len(time_text) > _MAX_TIME_CHARS or not (moment := MOMENT.parse(time_text)):
            raise HarkenError("That is not a time. Try “tomorrow at 9” or “every other Thursday at 6 pm”.")
        try:
            return self._schedule.create_entry(self._context, text, moment)
        except Missing as error:
            raise HarkenError(error.question) from error

    def save_entry(self, text: str, time_text: str | None, original: Record[ScheduleEntry] | None = None) -> int:
        """If `time_text` is None, keep the schedule of `original`, including its skipped days."""
        if text.strip() or self._schedule is not ALARMS:
            text = _validate_text(text, "The reminder is empty.")
        if original and time_text is None:
            return self._save_value(replace(original.value, text=text.strip()), original)
        entry = self.parse_entry(text.strip(), time_text or "")
        return self._save_value(replace(entry, snoozed=bool(original and original.value.snoozed)), original)

    def skip_occurrence(self, key: int) -> None:
        """Skip the next occurrence of a series."""
        with self._context.store.transaction():
            if entry := self._collection.get(key):
                if not (next_entry := entry.skip_next(self._context.now)):
                    raise HarkenError("That is the last one, so delete it instead.")
                self._save_value(next_entry, Record(key, entry))

    @override
    def _sort_records(self, records: list[Record[ScheduleEntry]]) -> list[Record[ScheduleEntry]]:
        return sorted(records, key=lambda record: record.value.due.timestamp())

    @override
    def _get_search_text(self, value: ScheduleEntry) -> str:
        return value.text

    @override
    def _describe_for_trash(self, value: ScheduleEntry) -> Trashed:
        return self._schedule.describe_for_trash(value, self._context.now)


class TrashRepository(Repository[TrashEntry]):
    def __init__(self, context: StorageContext, open_calendars: CalendarOpener) -> None:
        super().__init__(context)
        self._trash, self._open_calendars = Trash(context.store), open_calendars

    def restore_entries(self, keys: Iterable[int]) -> None:
        restore_from_trash(self._context.store, self._select_entries(keys), self._open_calendars, self._context.now)

    def erase_entries(self, keys: Iterable[int]) -> None:
        erase_trash_entries(self._context.store, self._select_entries(keys))

    def _select_entries(self, keys: Iterable[int]) -> dict[int, TrashEntry]:
        entries = self._trash.get_entries()
        return {key: entries[key] for key in keys if key in entries}

    @override
    def _read_values(self) -> Mapping[int, TrashEntry]:
        return self._trash.get_entries()

    @override
    def _sort_records(self, records: list[Record[TrashEntry]]) -> list[Record[TrashEntry]]:
        return records[::-1]

    @override
    def _get_search_text(self, value: TrashEntry) -> str:
        return f"{value.category} {value.label} {value.text}"


class Organizer:
    """All the repositories of `store`."""

    def __init__(
        self, store: Store, clock: Callable[[], datetime], open_calendars: CalendarOpener = lambda: None
    ) -> None:
        context = StorageContext(store, clock)
        self.clock = clock
        self.lists = ListRepository(context)
        self.notes = NoteRepository(context)
        self.reminders = ScheduleRepository(context, REMINDERS)
        self.alarms = ScheduleRepository(context, ALARMS)
        self.trash = TrashRepository(context, open_calendars)


def _validate_text(text: str, empty_message: str) -> str:
    check_text_length(text := text.strip())
    if not text:
        raise HarkenError(empty_message)
    return text
