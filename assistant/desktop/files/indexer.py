"""Maintains an index of the home directory, built and refreshed in the background."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from assistant.desktop.entities import File
from assistant.desktop.files.inverted_index import MAX_RESULTS, FileTable
from assistant.errors import HarkenError
from assistant.runtime.threads import DaemonThread, start_daemon_thread

MAX_INDEXED_FILES = 300_000
_INDEX_TTL_SECONDS = 60.0
_SCAN_TIMEOUT_SECONDS = 4.0
_EXCLUDED_NAMES = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "AppData", "Library", "snap"})
_BUNDLE_SUFFIXES = (".app", ".photoslibrary", ".musiclibrary")  # Directories that macOS presents as a single file.
_COMMON_DIRECTORIES = ("Desktop", "Documents", "Downloads", "Pictures", "Pictures/Screenshots")


class FileIndex:
    def __init__(self, home_directory: Path) -> None:
        self._home_directory = home_directory
        self._table: FileTable | None = None
        self._scanned_at = 0.0
        self._scan_thread: DaemonThread | None = None
        self._lock = threading.Lock()

    def start_scan(self) -> DaemonThread:
        """Start a scan unless one is running, and return its thread."""
        with self._lock:
            if self._scan_thread is None or not self._scan_thread.is_alive():
                self._scan_thread = start_daemon_thread(self._rebuild_table, name="file-index")
            return self._scan_thread

    def search_files(self, description: str, now: datetime) -> list[File]:
        if self._table is None:
            self.start_scan().join(_SCAN_TIMEOUT_SECONDS)
        if self._table is None:
            raise HarkenError("I'm still looking through your files. Try again in a moment.")
        matches = self._search_with_recent_files(self._table, description, now)
        if abs(time.time() - self._scanned_at) > _INDEX_TTL_SECONDS:  # The system clock may have been set back.
            scan_thread = self.start_scan()
            if not matches:
                scan_thread.join(_SCAN_TIMEOUT_SECONDS)
                matches = self._search_with_recent_files(self._table, description, now)
        return matches

    def _search_with_recent_files(self, table: FileTable, description: str, now: datetime) -> list[File]:
        """Search `table`, and rescan the modified common directories, because new files are requested most often."""
        candidates = {file.path: file for file in table.search_files(description, now) if file.path.exists()}
        merged_table = FileTable(self._home_directory)
        for directory in (self._home_directory, *(self._home_directory / name for name in _COMMON_DIRECTORIES)):
            if directory.is_dir() and directory.stat().st_mtime >= self._scanned_at - 1:
                for name, modified_time, is_directory in _list_directory(str(directory)):
                    candidates.pop(directory / name, None)
                    merged_table.add(str(directory), name, modified_time, is_directory)
        for path, file in candidates.items():
            merged_table.add(str(path.parent), path.name, file.modified.timestamp(), file.is_folder)
        return merged_table.search_files(description, now)[:MAX_RESULTS]

    def _rebuild_table(self) -> None:
        """Scan breadth-first, so that `MAX_INDEXED_FILES` excludes the most deeply nested files."""
        start_time, table = time.time(), FileTable(self._home_directory)
        pending_directories = deque([str(self._home_directory)])
        while pending_directories and len(table) < MAX_INDEXED_FILES:
            directory = pending_directories.popleft()
            for name, modified_time, is_directory in _list_directory(directory):
                table.add(directory, name, modified_time, is_directory)
                child_path = os.path.join(directory, name)  # noqa: PTH118  (pathlib would double the scan's time)
                # A top-level symlink is typically a directory on another disk. Deeper symlinks could form a cycle.
                if (
                    is_directory
                    and not name.endswith(_BUNDLE_SUFFIXES)
                    and (directory == str(self._home_directory) or not Path(child_path).is_symlink())
                ):
                    pending_directories.append(child_path)
        self._table, self._scanned_at = table, start_time


def _list_directory(directory: str) -> Iterator[tuple[str, float, bool]]:
    """Yield (name, modification time, is_directory) for each entry of `directory`, skipping unreadable ones."""
    try:
        entries = list(os.scandir(directory))
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name in _EXCLUDED_NAMES:
            continue
        try:
            yield entry.name, entry.stat().st_mtime, entry.is_dir()
        except OSError:
            continue
