"""Window management on KDE's Wayland session, through one-off KWin scripts that report back over D-Bus."""

import json
import secrets
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty
from typing import Any

from assistant.desktop.linux.dbus import Bus, BusError, Endpoint
from assistant.desktop.window_manager import (
    WINDOW_GONE_MESSAGE,
    Rect,
    TileSide,
    Window,
    WindowManager,
    compute_tile_rect,
)
from assistant.errors import HarkenError

_SCRIPTING = Endpoint("org.kde.KWin", "/Scripting", "org.kde.kwin.Scripting")
_REPLY_INTERFACE = "io.github.harken.KWinScript"
_TIMEOUT_SECONDS = 3.0
# Values are passed as the JSON object `input`. KWin 6 renamed clients to windows, and made desktops objects.
_SCRIPT_TEMPLATE = """
const input = {input};
const isKWin5 = !workspace.windowList;
const windows = Array.from(isKWin5 ? workspace.clientList() : workspace.windowList());
const target = windows.find(window => String(window.internalId) == input.id);
const desktopCount = isKWin5 ? workspace.desktops : workspace.desktops.length;
const desktop = isKWin5 ? input.workspace : workspace.desktops[input.workspace - 1];
const activate = () => {{ target.minimized = false; workspace[isKWin5 ? 'activeClient' : 'activeWindow'] = target; }};
let reply;
if (input.id && !target) reply = {{error: input.goneMessage}};
else if (input.workspace > desktopCount) reply = {{error: `There is no workspace ${{input.workspace}}.`}};
else try {{ reply = {{result: (() => {{ {script} }})()}}; }}
catch (error) {{ reply = {{error: `KWin refused: ${{error}}.`}}; }}
callDBus(input.caller, input.path, input.interface, 'Reply', JSON.stringify(reply));
"""
_LIST_WINDOWS = """
return windows.filter(window => window.caption && (window.normalWindow || window.dialog))
    .sort((first, second) => second.stackingOrder - first.stackingOrder)
    .map(window => [String(window.internalId), window.caption,
                    [String(window.resourceName), String(window.resourceClass)],
                    window.pid, window.active, window.minimized]);
"""
_RESTORE = "if (!target.minimized) { target.fullScreen = false; target.setMaximize(false, false); } activate();"
_GET_WORK_AREA = """
const area = workspace.clientArea(KWin.MaximizeArea, target);
return [area.x, area.y, area.width, area.height];
"""
_SET_FRAME = "activate(); target.setMaximize(false, false); target.frameGeometry = input.frame;"
_GET_WORKSPACE = "return isKWin5 ? workspace.currentDesktop : workspace.currentDesktop.x11DesktopNumber;"
_MOVE = "if (isKWin5) target.desktop = desktop; else target.desktops = [desktop];"


class KWinWindowManager(WindowManager):
    def __init__(self, session_bus: Bus) -> None:
        self._bus = session_bus

    def list_windows(self) -> Sequence[Window]:
        return [
            Window(window_id, title, tuple(app_id.lower() for app_id in app_ids if app_id), *state)
            for window_id, title, app_ids, *state in self._run_script(_LIST_WINDOWS)
        ]

    def get_focused_window(self) -> Window | None:
        """Return None if KWin is out of reach, as from a sandbox: typing works without it."""
        with suppress(BusError):
            return super().get_focused_window()
        return None

    def focus_window(self, window: Window) -> None:
        self._run_script("activate();", id=window.id)

    def close_window(self, window: Window) -> None:
        self._run_script("target.closeWindow();", id=window.id)

    def minimize_window(self, window: Window) -> None:
        self._run_script("target.minimized = true;", id=window.id)

    def maximize_window(self, window: Window) -> None:
        self._run_script("activate(); target.setMaximize(true, true);", id=window.id)

    def restore_window(self, window: Window) -> None:
        self._run_script(_RESTORE, id=window.id)

    def tile_window(self, window: Window, side: TileSide) -> None:
        work_area = Rect(*map(round, self._run_script(_GET_WORK_AREA, id=window.id)))
        self._run_script(_SET_FRAME, id=window.id, frame=compute_tile_rect(work_area, side)._asdict())

    def get_current_workspace(self) -> int:
        return int(self._run_script(_GET_WORKSPACE))

    def switch_workspace(self, workspace: int) -> None:
        self._run_script("workspace.currentDesktop = desktop;", workspace=workspace)

    def move_window(self, window: Window, workspace: int) -> None:
        self._run_script(_MOVE, id=window.id, workspace=workspace)

    def _run_script(self, script: str, **values: object) -> Any:
        name = f"harken_{secrets.token_hex(8)}"
        values |= {"caller": self._bus.unique_name, "path": f"/{name}", "interface": _REPLY_INTERFACE}
        source = _SCRIPT_TEMPLATE.format(
            input=json.dumps({**values, "goneMessage": WINDOW_GONE_MESSAGE}), script=script
        )
        with (
            tempfile.NamedTemporaryFile("wb", buffering=0, suffix=".js") as file,
            self._bus.receive_calls(_REPLY_INTERFACE, f"/{name}") as calls,
        ):
            file.write(source.encode())
            self._bus.call_method(_SCRIPTING, "loadScript", "ss", file.name, name)
            try:
                self._bus.call_method(_SCRIPTING, "start")
                call = calls.get(timeout=_TIMEOUT_SECONDS)
                self._bus.send_empty_reply(call)
            except Empty as error:
                raise HarkenError("KWin didn't answer.") from error
            finally:
                self._bus.call_method(_SCRIPTING, "unloadScript", "s", name)
        reply = json.loads(call.body[0])
        if "error" in reply:
            raise HarkenError(reply["error"])
        return reply.get("result")
