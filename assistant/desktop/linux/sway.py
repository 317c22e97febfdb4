"""Window management on sway."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from assistant.desktop.linux.sway_ipc import GET_TREE, GET_WORKSPACES, run_command, send_request
from assistant.desktop.window_manager import (
    WINDOW_GONE_MESSAGE,
    Rect,
    TileSide,
    Window,
    WindowManager,
    compute_tile_rect,
)
from assistant.errors import HarkenError

type _Node = dict[str, Any]

_SCRATCHPAD_NAME = "__i3_scratch"
_TRANSACTION_TIMEOUT_SECONDS = 0.25  # sway waits 200 ms for clients to commit their new sizes.
_CLIENT_TIMEOUT_SECONDS = 1.5  # A client with size constraints may never commit the requested size.


class _LayoutChange(NamedTuple):
    window: Window
    rect: Rect
    timestamp: float


class SwayWindowManager(WindowManager):
    """sway has no minimized or maximized state: the scratchpad and full screen take their place."""

    def __init__(self) -> None:
        self._last_layout_change: _LayoutChange | None = None

    def list_windows(self) -> Sequence[Window]:
        return [_build_window(node, workspace) for node, workspace in self._iterate_views()]

    def focus_window(self, window: Window) -> None:
        self._run_window_command(window, self._build_focus_command(window))

    def close_window(self, window: Window) -> None:
        self._run_window_command(window, "kill")  # Despite its name, this sends the close request.

    def minimize_window(self, window: Window) -> None:
        self._change_layout(window, "move scratchpad")

    def maximize_window(self, window: Window) -> None:
        self._change_layout(window, self._build_focus_command(window), "fullscreen enable")

    def restore_window(self, window: Window) -> None:
        self._change_layout(window, self._build_focus_command(window), "fullscreen disable")

    def tile_window(self, window: Window, side: TileSide) -> None:
        _, workspace = self._find_view(window)
        if workspace["name"] == _SCRATCHPAD_NAME:
            workspace = _get_focused_workspace()
        x, y, width, height = compute_tile_rect(Rect(**workspace["rect"]), side)
        self._change_layout(
            window,
            self._build_focus_command(window),
            "fullscreen disable",
            "floating enable",
            f"resize set {width} px {height} px",
            f"move absolute position {x} px {y} px",
        )

    def get_window_rect(self, window: Window) -> Rect:
        return Rect(**self._find_view(window)[0]["rect"])

    def get_current_workspace(self) -> int:
        return int(_get_focused_workspace()["num"])

    def switch_workspace(self, workspace: int) -> None:
        run_command(f"workspace --no-auto-back-and-forth number {workspace}")

    def move_window(self, window: Window, workspace: int) -> None:
        self._change_layout(window, f"move --no-auto-back-and-forth container to workspace number {workspace}")

    def _build_focus_command(self, window: Window) -> str:
        _, workspace = self._find_view(window)
        return "scratchpad show, floating disable" if workspace["name"] == _SCRATCHPAD_NAME else "focus"

    def _change_layout(self, window: Window, *commands: str) -> None:
        """Run `commands` as one sway transaction, after the previous transaction has ended.

        sway holds back a new size while it waits for a client to commit the previous one, and that commit then
        overwrites the new size of a floating window.
        """
        self._wait_for_last_layout_change()
        self._run_window_command(window, ", ".join(commands))
        self._last_layout_change = _LayoutChange(window, self.get_window_rect(window), time.monotonic())

    def _wait_for_last_layout_change(self) -> None:
        """IPC does not report the end of a transaction, so wait for its timeout and for any late commit's reversal."""
        if (change := self._last_layout_change) is None:
            return
        time.sleep(max(0, change.timestamp + _TRANSACTION_TIMEOUT_SECONDS - time.monotonic()))
        while time.monotonic() < change.timestamp + _CLIENT_TIMEOUT_SECONDS and any(
            node["id"] == change.window.id and Rect(**node["rect"]) != change.rect for node, _ in self._iterate_views()
        ):
            time.sleep(0.01)

    def _iterate_views(self) -> Iterator[tuple[_Node, _Node]]:
        tree = send_request(GET_TREE)
        return _iterate_views(tree, workspace=tree)

    def _find_view(self, window: Window) -> tuple[_Node, _Node]:
        for node, workspace in self._iterate_views():
            if node["id"] == window.id:
                return node, workspace
        raise HarkenError(WINDOW_GONE_MESSAGE)

    def _run_window_command(self, window: Window, command: str) -> None:
        node, _ = self._find_view(window)  # sway reports success for criteria that match no window.
        run_command(f"[con_id={node['id']}] {command}")


def _get_focused_workspace() -> _Node:
    workspaces: list[_Node] = send_request(GET_WORKSPACES)
    return next(workspace for workspace in workspaces if workspace["focused"])


def _iterate_views(node: _Node, workspace: _Node) -> Iterator[tuple[_Node, _Node]]:
    """Yield (view, its workspace) for each view under `node`, in focus order."""
    if "pid" in node:
        yield node, workspace
    ranks = {child_id: rank for rank, child_id in enumerate(node.get("focus", ()))}
    children = [*node.get("nodes", ()), *node.get("floating_nodes", ())]
    for child in sorted(children, key=lambda child: ranks.get(child["id"], len(ranks))):
        yield from _iterate_views(child, child if child["type"] == "workspace" else workspace)


def _build_window(node: _Node, workspace: _Node) -> Window:
    x11_properties = node.get("window_properties", {})
    app_ids = (node.get("app_id"), x11_properties.get("instance"), x11_properties.get("class"))
    return Window(
        id=node["id"],
        title=node["name"] or "",
        app_ids=tuple(app_id.lower() for app_id in app_ids if app_id),
        process_id=node["pid"],
        is_focused=node["focused"],
        is_minimized=workspace["name"] == _SCRATCHPAD_NAME,
    )
