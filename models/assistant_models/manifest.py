"""The manifest of an installed model, which detects corruption without hashing every file at each start."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

_MANIFEST_FILENAME = "manifest.json"
_MANIFEST_VERSION = 1


def write_manifest(model_directory: Path) -> None:
    """Flush the files in `model_directory` to disk, and record their sizes, mtimes and checksums."""
    (model_directory / _MANIFEST_FILENAME).unlink(missing_ok=True)  # Left by an interrupted installation.
    files = {}
    for file in model_directory.iterdir():
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
        files[file.name] = {
            "size": file.stat().st_size,
            "modified": file.stat().st_mtime_ns,
            "sha256": _compute_sha256(file),
        }
    _write_atomically(model_directory, files)


def verify_manifest(model_directory: Path, hash_all_files: bool = False) -> bool:
    """Return whether the files match the manifest. Unless `hash_all_files`, hash only those with a new mtime."""
    try:
        manifest = json.loads((model_directory / _MANIFEST_FILENAME).read_bytes())
        if manifest["version"] != _MANIFEST_VERSION:
            return False
        for name, record in manifest["files"].items():
            file_stat = (model_directory / name).stat()
            has_new_mtime = file_stat.st_mtime_ns != record["modified"]
            if file_stat.st_size != record["size"]:
                return False
            if (has_new_mtime or hash_all_files) and _compute_sha256(model_directory / name) != record["sha256"]:
                (model_directory / _MANIFEST_FILENAME).unlink()  # So that a check without hashing also fails.
                return False
            if has_new_mtime:  # The content is intact: the file was copied or restored from a backup.
                record["modified"] = file_stat.st_mtime_ns
                with contextlib.suppress(OSError):
                    _write_atomically(model_directory, manifest["files"])
    except OSError, ValueError, KeyError, TypeError:
        return False
    return True


def _write_atomically(model_directory: Path, files: object) -> None:
    temporary_path = model_directory / f".{_MANIFEST_FILENAME}.{os.getpid()}"
    temporary_path.write_text(json.dumps({"version": _MANIFEST_VERSION, "files": files}, indent=2), encoding="utf-8")
    temporary_path.replace(model_directory / _MANIFEST_FILENAME)


def _compute_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
