"""Lists the files under the configured directories."""

import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from assistant.retrieval.document_parser import READER_VERSION, SUPPORTED_SUFFIXES


@dataclass
class ScanResult:
    stamps: dict[Path, str] = field(default_factory=dict)  # Each changes whenever its file must be read again.
    sizes: dict[Path, int] = field(default_factory=dict)
    skip_reasons: dict[Path, str] = field(default_factory=dict)


def scan_directories(roots: Iterable[Path], before_each_file: Callable[[], None]) -> ScanResult:
    """Follow symbolic links, but enter each directory only once. Hidden files and Office's lock files are omitted."""
    result = ScanResult()
    visited_directories: set[str] = set()

    def record_unreadable(error: OSError) -> None:
        result.skip_reasons[Path(error.filename)] = f"it cannot be read: {error.strerror}"

    for root in roots:
        for parent, subdirectories, file_names in os.walk(root, onerror=record_unreadable, followlinks=True):
            if (real_path := os.path.realpath(parent)) in visited_directories:
                subdirectories.clear()
                continue
            visited_directories.add(real_path)
            subdirectories[:] = sorted(
                name for name in subdirectories if not name.startswith(".") and name != "node_modules"
            )
            for path in (Path(parent, name) for name in file_names if not name.startswith((".", "~$"))):
                before_each_file()
                try:
                    _record_file(result, path)
                except OSError as error:
                    record_unreadable(error)
    return result


def describe_unsupported_suffix(path: Path) -> str:
    return f"Harken does not read {f'{path.suffix.lower()} files' if path.suffix else 'files with no extension'}"


def _record_file(result: ScanResult, path: Path) -> None:
    if path.suffix.lower() not in SUPPORTED_SUFFIXES:
        result.skip_reasons[path] = describe_unsupported_suffix(path)
    elif stat.S_ISREG((file_stat := path.stat()).st_mode):
        result.stamps[path] = f"{READER_VERSION} {file_stat.st_size} {file_stat.st_mtime_ns} {file_stat.st_ctime_ns}"
        result.sizes[path] = file_stat.st_size
    else:
        result.skip_reasons[path] = "it is not a regular file"
