"""A private, durable SQLite file that is shared between processes and recovers from corruption."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from assistant.errors import HarkenError
from assistant.paths import back_up_damaged_file, restrict_permissions
from assistant.storage.recovery import PAGE_SIZE_BYTES, RecoveredRow, recover_rows

# Any other error may indicate corruption.
_EXTERNAL_ERROR_MESSAGES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_BUSY: "another program is holding it",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_CANTOPEN: "the disk is full, or its folder cannot be written to",
}


class UnwritableError(HarkenError):
    """The file is intact, but a full disk, its permissions or another program's lock prevents access."""


@dataclass(frozen=True)
class DatabaseFormat:
    title: str  # The subject of error messages: "The history".
    schema: str
    version: int = 1
    recover_records: Callable[[sqlite3.Connection, Iterable[RecoveredRow]], int] | None = None
    """Inserts a corrupt file's rows into a new file and returns their count. If None, the file is only a cache."""
    migrations: Sequence[Callable[[sqlite3.Connection], None]] = ()  # The first upgrades version 1 to version 2.


class Database:
    """Thread-safe. If `path` is None, the database is in memory.

    `on_warning` receives a message about corruption. `on_external_change` is called after another connection's write.
    """

    def __init__(
        self,
        path: Path | None,
        database_format: DatabaseFormat,
        on_warning: Callable[[str], None] = lambda _: None,
        on_external_change: Callable[[sqlite3.Connection], None] = lambda _: None,
    ) -> None:
        self._path = path
        self._format = database_format
        self._on_warning = on_warning
        self._on_external_change = on_external_change
        self.lock = threading.RLock()
        self._db: sqlite3.Connection
        self._last_file_stamp: tuple[int, ...] = ()
        self._last_data_version = 0
        with self._translate_errors("opened"):
            self._open()

    @contextmanager
    def acquire_connection(self, verb: str = "read") -> Iterator[sqlite3.Connection]:
        """Yield the connection for reads or VACUUM. Raises HarkenError: "<title> could not be <verb>: ..."."""
        with self.lock, self._translate_errors(verb):
            if not self._db.in_transaction and not self._is_unchanged():
                self._reopen_database()
            yield self._db

    @contextmanager
    def begin_transaction(self, verb: str = "saved") -> Iterator[sqlite3.Connection]:
        """Yield the connection under an exclusive write lock, and commit atomically and durably on exit."""
        with self.acquire_connection(verb) as db, db:
            db.execute("BEGIN IMMEDIATE")
            if (version := _get_data_version(db)) != self._last_data_version:  # Changed while waiting for the lock.
                self._last_data_version = version
                self._on_external_change(db)
            yield db
            db.commit()
            self._last_file_stamp = self._get_file_stamp()

    def close(self) -> None:
        with self.lock:
            self._db.close()

    def _get_file_stamp(self) -> tuple[int, ...]:
        file_stat = self._path.stat() if self._path else None
        return (file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns) if file_stat else ()

    def _is_unchanged(self) -> bool:
        try:
            return (
                self._get_file_stamp() == self._last_file_stamp
                and _get_data_version(self._db) == self._last_data_version
            )
        except FileNotFoundError:
            return False
        except sqlite3.DatabaseError as error:
            if _get_external_cause(error) or isinstance(
                error, sqlite3.ProgrammingError
            ):  # Such as a closed connection.
                raise
            return False

    def _reopen_database(self) -> None:
        """Open the file again, because an external change may have corrupted, replaced or deleted it."""
        if self._path:
            self._db.close()
            self._db = _open_connection(":memory:")  # A placeholder, in case `_open` fails.
            self._last_file_stamp = ()
            self._open()

    def _open(self) -> None:
        self._db = (
            (self._open_if_valid(self._path) or self._recreate_database(self._path))
            if self._path
            else self._create_database()
        )
        self._last_file_stamp, self._last_data_version = self._get_file_stamp(), _get_data_version(self._db)
        self._on_external_change(self._db)

    def _open_if_valid(self, path: Path) -> sqlite3.Connection | None:
        """Return a connection, or None if the file is missing or corrupt."""
        if not path.exists():
            return None
        restrict_permissions(path)
        try:
            with ExitStack() as on_failure:
                db = on_failure.enter_context(closing(_open_connection(path)))
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version < 1 or db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    return None
                if version > self._format.version:
                    raise HarkenError(f"{path} was written by a newer Harken, and is left as it is. Upgrade to use it.")
                if version < self._format.version:
                    self._apply_migrations(db)
                on_failure.pop_all()
                return db
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote corrupt bytes.
            if _get_external_cause(error):
                raise
            return None

    def _apply_migrations(self, db: sqlite3.Connection) -> None:
        """Upgrade the file in one transaction, so that a failure leaves it in its old version."""
        with db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()  # Another process may have upgraded it.
            for migrate in self._format.migrations[version - 1 :]:
                migrate(db)
            db.execute(f"PRAGMA user_version = {self._format.version}")

    def _recreate_database(self, path: Path) -> sqlite3.Connection:
        """Build a new file from the recoverable rows, back up the old file, then replace it atomically."""
        from filelock import FileLock

        temporary_path, warning = path.with_name(f"{path.name}.new"), ""
        with FileLock(path.with_name(f"{path.name}.lock"), mode=0o600):
            if db := self._open_if_valid(path):  # Another process has already recreated it.
                return db
            temporary_path.unlink(missing_ok=True)
            temporary_path.touch(0o600)
            with closing(self._create_database(temporary_path)) as db:
                if path.exists() and self._format.recover_records:
                    db.execute("BEGIN")
                    recovered_count = self._format.recover_records(db, recover_rows(path.read_bytes()))
                    db.commit()
                    warning = (
                        f"{self._format.title} was damaged. Harken goes on with the {recovered_count:,} "
                        f"{'entry' if recovered_count == 1 else 'entries'} that it could read, "
                        f"and has kept the damaged file as {back_up_damaged_file(path)}."
                    )
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # SQLite would apply it to the new file.
            temporary_path.replace(path)
        if warning:
            self._on_warning(warning)
        return _open_connection(path)

    def _create_database(self, path: Path | str = ":memory:") -> sqlite3.Connection:
        db = _open_connection(path)
        db.executescript(
            f"PRAGMA page_size = {PAGE_SIZE_BYTES}; BEGIN; {self._format.schema};"
            f"PRAGMA user_version = {self._format.version}; COMMIT"
        )
        return db

    @contextmanager
    def _translate_errors(self, verb: str) -> Iterator[None]:
        message_prefix = f"{self._format.title} could not be {verb}"
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if cause := _get_external_cause(error):
                raise UnwritableError(f"{message_prefix}: {cause}.") from error
            if not isinstance(error, sqlite3.ProgrammingError):
                self._last_file_stamp = ()  # Force an integrity check on the next use.
            raise HarkenError(f"{message_prefix}: {str(error).rstrip('.')}. Please try again.") from error


def _open_connection(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
    with ExitStack() as on_failure:
        on_failure.callback(db.close)
        # The rollback journal stays: a write-ahead log would keep copies of what was erased.
        db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY")
        on_failure.pop_all()
    return db


def _get_data_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def _get_external_cause(error: Exception) -> str | None:
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return _EXTERNAL_ERROR_MESSAGES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
