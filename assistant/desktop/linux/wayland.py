"""Clipboard access and screenshots on Wayland, which isolates applications from each other."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from assistant.desktop import subprocesses
from assistant.desktop.linux.dbus import BusError
from assistant.desktop.linux.portal import Portal, RequestFailedError
from assistant.errors import HarkenError

PASSWORD_HINT_MIME_TYPE = "x-kde-passwordManagerHint"  # Password managers offer this type with a secret, also on X11.


def is_wayland_session() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def is_desktop(name: str) -> bool:
    return name in os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")


def read_clipboard() -> str:
    try:
        mime_types = subprocesses.run_program(["wl-paste", "--list-types"]).split()
    except HarkenError:
        if shutil.which("wl-paste"):  # wl-paste fails if the clipboard is empty.
            return ""
        raise
    if PASSWORD_HINT_MIME_TYPE in mime_types or not any(mime_type.startswith("text/plain") for mime_type in mime_types):
        return ""
    return subprocesses.run_program(["wl-paste", "--no-newline", "--type", "text"])


def take_screenshot(path: Path) -> Path:
    """Save a screenshot at `path`, through the Screenshot portal or, if there is none, with grim."""
    try:
        uri = _request_screenshot()
    except BusError as error:
        if not error.is_service_missing:
            raise
        subprocesses.run_program(["grim", str(path)])
    else:
        shutil.move(Path.from_uri(uri), path)  # Some portals use a temporary file, which they delete later.
    return path


def _request_screenshot() -> str:
    with closing(Portal("Screenshot", "take a screenshot")) as portal:
        try:
            return str(portal.send_request("Screenshot", "s", "")["uri"])
        except RequestFailedError:
            # GNOME asks for permission only for the focused application, but shows its screenshot tool for any.
            return str(portal.send_request("Screenshot", "s", "", interactive=("b", True))["uri"])
