"""XDG desktop entries: the installed applications and Harken's autostart entry."""

import configparser
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs.unix import Unix

from assistant.desktop.base import get_login_command
from assistant.desktop.entities import APP_ID, App

_XDG_DIRECTORIES = Unix(multipath=True)
_ESCAPES = {"s": " ", "n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_ROLES_BY_CATEGORY = {
    "WebBrowser": "web browser",
    "TerminalEmulator": "terminal",
    "FileManager": "file manager",
    "TextEditor": "text editor",
    "IDE": "code editor",
    "Email": "mail client",
    "Calculator": "calculator",
    "Calendar": "calendar",
    "WordProcessor": "word processor",
    "Spreadsheet": "spreadsheet",
    "Presentation": "presentation",
    "Music": "music player",
}
# Only the default handler of one of these types is preferred for its role; any app may be the default for other types.
_ROLE_MIME_TYPES = ("x-scheme-handler/https", "x-scheme-handler/mailto", "inode/directory", "text/plain")
_WRAPPER_PROGRAM_PATTERN = re.compile(r"env|flatpak|snap|(ba)?sh|python[\d.]*|java|wine|gapplication|xdg-open|pkexec")


@dataclass(frozen=True)
class DesktopEntry:
    app: App
    argv: tuple[str, ...]
    working_directory: Path | None


def load_installed_entries() -> dict[str, DesktopEntry]:
    """Return the visible entries by ID. A user entry overrides or hides the system entry with the same ID."""
    directories = _list_entry_directories()
    paths = {
        "-".join(path.relative_to(directory).parts).removesuffix(".desktop"): path
        for directory in reversed(directories)
        for path in directory.rglob("*.desktop")
    }
    preferred_ids = set(_read_default_app_ids([_XDG_DIRECTORIES.user_config_path, *directories]))
    entries = {}
    for app_id, path in sorted(paths.items()):
        fields = _read_section(path, "Desktop Entry")
        with suppress(ValueError):  # Raised for an Exec line with an unclosed quote.
            if _is_visible(fields) and (argv := _build_argv(fields)):
                entries[app_id] = _build_entry(app_id, fields, argv, app_id in preferred_ids)
    return entries


def split_exec(line: str) -> list[str]:
    """Split the Exec `line` into arguments, dropping the field codes for files and URLs."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = (word for word in lexer if not re.fullmatch(r"%[a-zA-Z]|@@u?", word))
    return [re.sub(r"\\([$`])|%(%)|%[a-zA-Z]", lambda match: match[1] or match[2] or "", word) for word in words]


def join_exec(argv: Sequence[str]) -> str:
    quoted = (re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") for word in argv)
    return " ".join(f'"{word}"' for word in quoted)


def starts_at_login() -> bool:
    fields = _read_section(_get_autostart_path(), "Desktop Entry")
    return bool(fields) and fields.get("hidden") != "true" and fields.get("x-gnome-autostart-enabled") != "false"


def set_start_at_login(enabled: bool) -> None:
    path = _get_autostart_path()
    if enabled:
        _write_own_entry(path)
    else:
        path.unlink(missing_ok=True)


def install_hidden_entry() -> bool:
    """Give Harken a desktop entry that is in no menu, unless it has a working one. Return whether one was written."""
    paths = [directory / f"{APP_ID}.desktop" for directory in _list_entry_directories()]
    command = next((_read_section(path, "Desktop Entry").get("exec", "") for path in paths if path.exists()), "")
    try:
        if any(shutil.which(program) for program in split_exec(command)[:1]):
            return False
        _write_own_entry(paths[0], "NoDisplay=true\n")
    except OSError, ValueError:
        return False
    return True


def _write_own_entry(path: Path, extra_fields: str = "") -> None:
    command = join_exec(get_login_command()).replace("\\", "\\\\")
    fields = f"Type=Application\nName=Harken\nIcon={APP_ID}\nExec={command}\n{extra_fields}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"[Desktop Entry]\n{fields}", "utf-8")


def _list_entry_directories() -> list[Path]:
    """Return the user's directory, then the system's."""
    data_directories = [_XDG_DIRECTORIES.user_data_dir, *_XDG_DIRECTORIES.site_data_dir.split(os.pathsep)]
    return [Path(directory, "applications") for directory in data_directories]


def _get_autostart_path() -> Path:
    return _XDG_DIRECTORIES.user_config_path / "autostart" / f"{APP_ID}.desktop"


def _read_section(path: Path, name: str) -> dict[str, str]:
    """Return section `name` with lowercase keys, or {} if the file is corrupt, so that other entries still load."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=", allow_no_value=True)
    try:
        parser.read_string(path.read_text("utf-8-sig", errors="replace"))
        section = parser[name]
    except OSError, KeyError, configparser.Error:
        return {}
    return {
        key: re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), value or "")
        for key, value in section.items()
    }


def _read_default_app_ids(directories: Sequence[Path]) -> Iterator[str]:
    default_sections = [_read_section(directory / "mimeapps.list", "Default Applications") for directory in directories]
    for mime_type in _ROLE_MIME_TYPES:
        default_entries = next((section[mime_type] for section in default_sections if mime_type in section), "")
        yield default_entries.partition(";")[0].removesuffix(".desktop")


def _is_visible(fields: Mapping[str, str]) -> bool:
    desktops = set(os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")) - {""}
    return (
        fields.get("type") == "Application"
        and bool(fields.get("name"))
        and "true" not in (fields.get("hidden"), fields.get("nodisplay"))
        and desktops.isdisjoint(fields.get("notshowin", "").split(";"))
        and ("onlyshowin" not in fields or not desktops.isdisjoint(fields["onlyshowin"].split(";")))
        and ("tryexec" not in fields or shutil.which(fields["tryexec"]) is not None)
    )


def _build_argv(fields: Mapping[str, str]) -> list[str]:
    argv = split_exec(fields.get("exec", ""))
    if argv and fields.get("terminal") == "true":
        terminal = ["xdg-terminal-exec"] if shutil.which("xdg-terminal-exec") else ["x-terminal-emulator", "-e"]
        return [*terminal, *argv]
    return argv


def _build_entry(app_id: str, fields: Mapping[str, str], argv: Sequence[str], is_preferred: bool) -> DesktopEntry:
    program = Path(split_exec(fields["exec"])[0]).name
    # A program launched with arguments, such as a browser running a web app, does not identify this app.
    program_aliases = [program] if len(argv) == 1 and not _WRAPPER_PROGRAM_PATTERN.fullmatch(program) else []
    short_id = app_id.rpartition(".")[2]
    roles = [
        _ROLES_BY_CATEGORY[category]
        for category in fields.get("categories", "").split(";")
        if category in _ROLES_BY_CATEGORY
    ]
    if generic_name := fields.get("genericname"):
        roles.append(generic_name.lower())
    window_classes = frozenset(name.lower() for name in (fields.get("startupwmclass") or short_id, *program_aliases))
    aliases = (short_id, *program_aliases)
    app = App(app_id, fields["name"], aliases, tuple(dict.fromkeys(roles)), is_preferred, window_classes)
    return DesktopEntry(app, tuple(argv), Path(fields["path"]) if fields.get("path") else None)
