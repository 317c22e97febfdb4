"""The connection to an X server, and its input focus."""

import select
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, error
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from assistant.desktop.window_manager import WINDOW_GONE_MESSAGE
from assistant.errors import HarkenError


def open_display() -> Any:
    try:
        return Display()
    except (error.DisplayError, error.ConnectionClosedError, OSError) as cause:
        raise HarkenError("I can't reach a screen: there is no X display.") from cause


@contextmanager
def connect_display() -> Iterator[Any]:
    display = open_display()
    display.set_error_handler(lambda *_: None)  # A window can be destroyed at any time.
    try:
        yield display
        display.sync()
    except (error.XError, error.ConnectionClosedError) as cause:
        raise HarkenError(WINDOW_GONE_MESSAGE) from cause
    finally:
        with suppress(error.ConnectionClosedError):
            display.close()


def get_focused_window_id() -> int:
    with connect_display() as display:
        window = display.get_input_focus().focus
        return int(getattr(window, "id", window))


def wait_for_focused_app(display: Any) -> None:
    """Block until the focused client has processed all earlier events, using a _NET_WM_PING round trip."""
    root, ping_atom = display.screen().root, display.get_atom("_NET_WM_PING")
    window = display.get_input_focus().focus  # An int if no window has the focus.
    while not isinstance(window, int) and window != root:
        if ping_atom in window.get_wm_protocols():
            # Toolkits reply with different event masks.
            root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
            send_protocol_message(display, window, "_NET_WM_PING")
            wait_for_event(
                display, lambda event: event.type == X.ClientMessage and event.data[1][0] == ping_atom, timeout=5
            )
            return
        window = window.query_tree().parent
    time.sleep(0.5)


def create_client_message(display: Any, window: Any, message_type: str, data: Sequence[int]) -> Any:
    return ClientMessage(window=window, client_type=display.get_atom(message_type), data=(32, [*data, 0, 0, 0, 0][:5]))


def send_protocol_message(display: Any, window: Any, protocol: str) -> None:
    window.send_event(
        create_client_message(display, window, "WM_PROTOCOLS", [display.get_atom(protocol), X.CurrentTime, window.id])
    )


def wait_for_event(display: Any, predicate: Callable[[Any], bool], timeout: float) -> Any:
    deadline = time.monotonic() + timeout
    display.flush()
    while display.pending_events() or select.select([display], [], [], max(0, deadline - time.monotonic()))[0]:
        if display.pending_events() and predicate(event := display.next_event()):
            return event
    return None
