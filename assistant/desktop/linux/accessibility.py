"""Read a window's text from its AT-SPI accessibility tree."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from assistant.desktop.linux.dbus import DAEMON_ENDPOINT, Bus, BusError, Endpoint
from assistant.desktop.window_manager import Window
from assistant.desktop.window_text import MAX_WINDOW_TEXT_CHARS

_LAUNCHER_ENDPOINT = Endpoint("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus")
_ACCESSIBLE, _TEXT = "org.a11y.atspi.Accessible", "org.a11y.atspi.Text"
_STATE_ACTIVE, _STATE_SHOWING = 1 << 1, 1 << 25
_ROLE_MENU_BAR, _ROLE_PASSWORD_TEXT, _ROLE_SCROLL_BAR, _ROLE_TOOL_BAR = 34, 40, 48, 63
_SKIPPED_ROLES = frozenset({_ROLE_MENU_BAR, _ROLE_PASSWORD_TEXT, _ROLE_SCROLL_BAR, _ROLE_TOOL_BAR})
_EMBEDDED_OBJECT = "\ufffc"  # In a node's text, each stands for the next child, such as a link.
_CALL_TIMEOUT_SECONDS = 1.0
_TRAVERSAL_TIMEOUT_SECONDS = 5.0
_MAX_DEPTH = 100


class _Node(NamedTuple):
    bus_name: str
    path: str


_ROOT_NODE = _Node("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")


def read_accessible_text(session_bus: Bus, window: Window | None) -> str:
    """Return the visible text of `window`, or of the active window if it is None, or "" if it exposes none."""
    with suppress(BusError), closing(Bus(session_bus.call_method(_LAUNCHER_ENDPOINT, "GetAddress")[0])) as bus:
        tree = _AccessibilityTree(bus)
        if frame := tree.find_frame(window):
            return tree.read_frame(frame)
    return ""


class _AccessibilityTree:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._deadline = time.monotonic() + _TRAVERSAL_TIMEOUT_SECONDS
        self._remaining_chars = MAX_WINDOW_TEXT_CHARS

    def find_frame(self, window: Window | None) -> _Node | None:
        ranks: dict[_Node, tuple[bool, ...]] = {}
        for application in self._list_children(_ROOT_NODE):
            with suppress(BusError):  # An application may be frozen, or have just quit.
                ranks |= dict(self._rank_frames(application, window))
        return max(ranks, key=ranks.__getitem__, default=None)

    def read_frame(self, frame: _Node) -> str:
        text = "\n".join(self._read_node(child, depth=1) for child in self._list_children(frame))
        return "\n".join(line for line in text.splitlines() if line.strip())

    def _rank_frames(self, application: _Node, window: Window | None) -> Iterator[tuple[_Node, tuple[bool, ...]]]:
        """Yield the frames that may be `window`. A sandboxed application's process ID differs from its window's."""
        (process_id,) = self._bus.call_method(DAEMON_ENDPOINT, "GetConnectionUnixProcessID", "s", application.bus_name)
        if process_id == os.getpid():
            return
        is_same_process = window is not None and window.process_id == process_id
        for frame in self._list_children(application):
            is_active = self._has_state(frame, _STATE_ACTIVE)
            is_same_title = window is not None and window.title == self._get_property(frame, _ACCESSIBLE, "Name")
            if sum((is_active, is_same_process, is_same_title)) >= (2 if window else 1):
                yield frame, (is_same_process, is_active, is_same_title)

    def _read_node(self, node: _Node, depth: int) -> str:
        if depth > _MAX_DEPTH or self._remaining_chars <= 0 or time.monotonic() > self._deadline:
            return ""
        try:
            if self._call_method(node, "GetRole") in _SKIPPED_ROLES or not self._has_state(node, _STATE_SHOWING):
                return ""
            children = self._list_children(node)
            if _TEXT in self._call_method(node, "GetInterfaces"):
                text = self._read_text_near_caret(node)
            else:
                text = "" if children else self._get_property(node, _ACCESSIBLE, "Name")
        except BusError:  # The node was destroyed.
            return ""
        self._remaining_chars -= len(text)
        child_texts = (self._read_node(child, depth + 1) for child in children)
        first_part, *parts = text.split(_EMBEDDED_OBJECT)
        text = first_part + "".join(f" {next(child_texts, '')} {part}" for part in parts)
        return "\n".join([text, *child_texts])

    def _read_text_near_caret(self, node: _Node) -> str:
        """Return at most the remaining characters. A terminal's text starts with all of its scrollback."""
        end, max_chars = self._get_property(node, _TEXT, "CharacterCount"), self._remaining_chars
        if end > max_chars:
            end = min(end, max(max_chars, self._get_property(node, _TEXT, "CaretOffset") + max_chars // 2))
        return str(self._bus.call_method(Endpoint(*node, _TEXT), "GetText", "ii", max(0, end - max_chars), end)[0])

    def _list_children(self, node: _Node) -> list[_Node]:
        return [_Node(*child) for child in self._call_method(node, "GetChildren")]

    def _has_state(self, node: _Node, state: int) -> bool:
        return bool(self._call_method(node, "GetState")[0] & state)

    def _call_method(self, node: _Node, method: str) -> Any:
        return self._bus.call_method(Endpoint(*node, _ACCESSIBLE), method, timeout=_CALL_TIMEOUT_SECONDS)[0]

    def _get_property(self, node: _Node, interface: str, name: str) -> Any:
        endpoint = Endpoint(*node, "org.freedesktop.DBus.Properties")
        return self._bus.call_method(endpoint, "Get", "ss", interface, name, timeout=_CALL_TIMEOUT_SECONDS)[0][1]
