"""Load and save `settings.toml`, preserving the user's edits."""

import os
import re
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from assistant import paths
from assistant.errors import HarkenError
from assistant.settings.encoding import decode_text
from assistant.settings.recovery import repair_toml
from assistant.settings.schema import Settings

VERSION = 2
_VERSION_1_DICTATION_HOTKEY = "Ctrl+Alt+D"  # The default for a file of that version.
MAX_FILE_BYTES = 1_000_000


def get_path() -> Path:
    return paths.get_config_directory() / "settings.toml"


def load() -> tuple[Settings, list[str]]:
    """Return the settings, and a message for each part of the file that was ignored."""
    try:
        text, file_errors = _read_repaired_text()
    except OSError as error:
        text, file_errors = "", [f"it cannot be read, so the defaults are in use ({error.strerror})"]
    settings, validation_errors = _validate_settings(text)
    return settings, [f"{get_path().name}: {message}." for message in (*file_errors, *validation_errors)]


def save(old: Settings, new: Settings) -> None:
    """Write only the differences from `old`, preserving comments, invalid values and a newer version's keys."""
    import tomlkit
    from filelock import FileLock

    try:
        with FileLock(paths.get_data_directory() / "settings.lock", mode=0o600):
            text, file_errors = _read_repaired_text()
            document = tomlkit.parse(text)
            document.setdefault("version", VERSION)
            _apply_changes(document, *(settings.model_dump(mode="json", exclude_none=True) for settings in (old, new)))
            new_text = tomlkit.dumps(document)
            discards_invalid_values = set(_validate_settings(text)[1]) - set(_validate_settings(new_text)[1])
            if file_errors or discards_invalid_values:
                paths.back_up_damaged_file(get_path())
            _write_atomically(get_path().resolve(), new_text)
    except OSError as error:
        raise HarkenError(f"The settings could not be saved: {error.strerror}.") from error


def _read_repaired_text() -> tuple[str, list[str]]:
    """Return the file as valid TOML, and a message for each part that was ignored."""
    if not get_path().exists():
        return "", []
    if get_path().stat().st_size > MAX_FILE_BYTES:
        return "", [f"it is over {MAX_FILE_BYTES:,} bytes long, so the defaults are in use"]
    try:
        text = decode_text(get_path().read_bytes())
    except UnicodeDecodeError:
        return "", ["it is not text, so the defaults are in use"]
    return repair_toml(re.sub("\r\n?", "\n", text))


def _validate_settings(text: str) -> tuple[Settings, list[str]]:
    values = tomllib.loads(text)
    validation_errors: list[str] = []
    if values.pop("version", None) == 1 and isinstance(listening := values.setdefault("listening", {}), dict):
        listening.setdefault("dictation_hotkey", _VERSION_1_DICTATION_HOTKEY)
    while True:
        try:
            return Settings.model_validate(values), validation_errors
        except ValidationError as error:
            first_error = error.errors()[0]
            reason = "there is no such setting" if first_error["type"] == "extra_forbidden" else first_error["msg"]
            validation_errors.append(f"{_discard_invalid_value(values, first_error['loc'])} is ignored ({reason})")


def _discard_invalid_value(values: Any, location: tuple[int | str, ...]) -> str:
    """Remove the innermost existing value along `location`, and return its dotted path."""
    key, *inner_location = location
    inner_values = values[key]
    if inner_location and (
        inner_location[0] in inner_values
        if isinstance(inner_values, dict)
        else isinstance(inner_values, list) and isinstance(inner_location[0], int)
    ):
        return f"{key}.{_discard_invalid_value(inner_values, tuple(inner_location))}"
    del values[key]
    return str(key)


def _apply_changes(table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict):
            if not isinstance(table.get(key), Mapping):
                table[key] = {}
            _apply_changes(table[key], old.get(key) or {}, value)
        else:
            table[key] = value


def _write_atomically(target: Path, text: str) -> None:
    temporary_path = target.with_name(f".{target.name}.new")
    try:
        temporary_path.touch(0o600)
        with temporary_path.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
