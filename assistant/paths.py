"""Application directories. Each is resolved on every call, so that changes to XDG_*_HOME take effect."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from platformdirs import PlatformDirs

from assistant.errors import HarkenError

_PLATFORM_DIRECTORIES = PlatformDirs("harken", appauthor=False)


def get_config_directory() -> Path:
    return _ensure_private_directory(_PLATFORM_DIRECTORIES.user_config_path)


def get_data_directory() -> Path:
    return _ensure_private_directory(_PLATFORM_DIRECTORIES.user_data_path)


def get_cache_directory() -> Path:
    return _ensure_private_directory(_PLATFORM_DIRECTORIES.user_cache_path)


def get_models_directory() -> Path:
    return get_cache_directory() / "models"


def get_training_directory(data_directory: Path | None = None) -> Path:
    """Return the directory of the adapters, without creating it or the data directory."""
    return (data_directory or _PLATFORM_DIRECTORIES.user_data_path) / "training"


def get_runtime_directory() -> Path:
    return _ensure_private_directory(_PLATFORM_DIRECTORIES.user_runtime_path)


def restrict_permissions(path: Path) -> None:
    """Remove group and other permissions from `path`, which an editor, a backup or a copy may have added."""
    with contextlib.suppress(OSError):  # Some file systems have no permissions.
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def back_up_damaged_file(damaged_path: Path) -> Path:
    """Copy `damaged_path` to a uniquely named, owner-only file in the same directory, and return the copy's path."""
    prefix = f"{damaged_path.name}.damaged-{time.strftime('%Y%m%d')}-"
    descriptor, backup_path = tempfile.mkstemp(prefix=prefix, dir=damaged_path.parent)
    try:
        with os.fdopen(descriptor, "wb") as copy, damaged_path.open("rb") as original:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(descriptor)
    except OSError:
        Path(backup_path).unlink()
        raise
    return Path(backup_path)


def _ensure_private_directory(directory: Path) -> Path:
    try:
        # `parents=True` would leave the ancestors' modes to the umask.
        for ancestor in (*reversed(directory.parents), directory):
            if not ancestor.is_dir():
                ancestor.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise HarkenError(f"The folder {directory} could not be made: {error.strerror}.") from error
    restrict_permissions(directory)
    return directory


@contextlib.contextmanager
def open_private_file(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """Yield a UTF-8 file that only the user can read, and that replaces `path` if the block succeeds."""
    with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        temporary_path.touch(0o600)
        with temporary_path.open("w", encoding="utf-8", newline=newline) as file:
            yield file
        temporary_path.replace(path)
