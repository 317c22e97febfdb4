"""An .ics file, which other programs may change at any time."""

import os
import shutil
import tempfile
import threading
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from assistant.calendars.document import EMPTY_DOCUMENT, MAX_DOCUMENT_BYTES, Document
from assistant.calendars.event import Calendar, SourceProblem
from assistant.calendars.index import EventIndex
from assistant.calendars.sources.base import CalendarSource, ConflictError, EventChange
from assistant.errors import HarkenError
from assistant.paths import get_data_directory

_LOCK_TIMEOUT_SECONDS = 10


class FileSource(CalendarSource):
    """A missing file is reported as a problem, and is created by the first new event."""

    def __init__(self, path: Path, dry_run: bool) -> None:
        super().__init__(f"file:{path}", path.name, dry_run)
        self._path = path
        self._lock = threading.RLock()
        self._loaded_stamp: tuple[int, ...] | None = None
        self._dry_run_document: Document | None = None
        self._error_message = ""

    def start_refresh(self, now: datetime, max_age_seconds: float) -> None:
        self.refresh_index(now)

    def refresh_index(self, now: datetime) -> None:
        with self._lock:
            if self._dry_run_document or (stamp := self._get_stamp()) == self._loaded_stamp:
                return
            self._loaded_stamp = stamp
            try:
                self._load_document(self._read_document())
            except HarkenError as error:
                self.index, self._error_message = EventIndex(), str(error)
                self.calendars = (self._describe_calendar(self._path.stem),)
            if not stamp:
                self._error_message = f"I can't find the calendar file {self._path}."

    def get_problem(self, now: datetime, max_age_seconds: float) -> SourceProblem | None:
        return SourceProblem(self.name, self._error_message, has_events=False) if self._error_message else None

    def write_change(self, change: EventChange) -> None:
        with self._lock:
            if self._dry_run:
                data = change.apply_to(self._dry_run_document or self._read_document())
                self._dry_run_document = Document.from_bytes(data, self.name)
                self._load_document(self._dry_run_document)
                return
            try:
                with FileLock(get_data_directory() / "calendar-files.lock", _LOCK_TIMEOUT_SECONDS, mode=0o600):
                    stamp = self._get_stamp()
                    self._replace_file(change.apply_to(self._read_document()), expected_stamp=stamp)
            except OSError as error:
                cause = (error.strerror or "another Harken is writing to it").lower()
                raise HarkenError(f"I couldn't save {self.name}: {cause}. It is unchanged.") from error
            self._loaded_stamp = None

    def _get_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read_document(self) -> Document:
        try:
            if self._path.exists() and not self._path.is_file():
                raise HarkenError(f"{self._path} isn't a file.")
            with self._path.open("rb") as file:
                data = file.read(MAX_DOCUMENT_BYTES + 1)
        except FileNotFoundError:
            data = b""
        except OSError as error:
            raise HarkenError(f"I can't read {self.name}: {str(error.strerror).lower()}.") from error
        if len(data) > MAX_DOCUMENT_BYTES:
            raise HarkenError(f"{self.name} is over my limit of {MAX_DOCUMENT_BYTES // 1_000_000} MB.")
        return Document.from_bytes(data if data.strip() else EMPTY_DOCUMENT, self.name)

    def _load_document(self, document: Document) -> None:
        calendar = self._describe_calendar(document.name or self._path.stem)
        self.index = self.index.replace_documents({calendar.href: (calendar, document)})
        self.calendars, self._error_message = (calendar,), ""

    def _describe_calendar(self, name: str) -> Calendar:
        is_writable = os.access(self._path if self._path.exists() else self._path.parent, os.W_OK)
        return Calendar(self.source_id, str(self._path), name, is_writable)

    def _replace_file(self, data: bytes, expected_stamp: tuple[int, ...]) -> None:
        """Replace the file atomically, preserving its mode and any symbolic link to it."""
        path = self._path.resolve()
        descriptor, temporary_name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            if self._get_stamp() != expected_stamp:
                raise ConflictError
            if expected_stamp:
                shutil.copymode(path, temporary_name)
            Path(temporary_name).replace(path)
        finally:
            Path(temporary_name).unlink(missing_ok=True)
