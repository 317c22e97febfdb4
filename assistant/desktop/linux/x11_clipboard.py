"""The CLIPBOARD and PRIMARY selections of an X server, as the ICCCM specifies them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from Xlib import X, Xatom, error
from Xlib.ext import xfixes
from Xlib.protocol.event import SelectionNotify

from assistant.desktop.linux import x11
from assistant.desktop.linux.mime_clipboard import MimeClipboard
from assistant.desktop.linux.wayland import PASSWORD_HINT_MIME_TYPE
from assistant.desktop.system_clipboard import NO_RESPONSE_MESSAGE, ClipboardContents, check_size, collect_formats
from assistant.errors import HarkenError

# Targets that are operations or metadata, and whose conversion yields no data or has an effect.
_PROTOCOL_TARGETS = frozenset(
    {"TARGETS", "MULTIPLE", "TIMESTAMP", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY"}
)
_TRANSFER_PROPERTY = "HARKEN_PASTE"
_RESPONSE_TIMEOUT_SECONDS = 3
_MAX_REQUEST_BYTES = 200_000  # The core protocol limits a request to 256 kB.


class X11Clipboard(MimeClipboard):
    def read_contents(self) -> ClipboardContents:
        with x11.connect_display() as display:
            convert_selection = partial(_convert_selection, display, _create_window(display), "CLIPBOARD")
            names = [display.get_atom_name(atom) for atom in convert_selection("TARGETS") or () if atom]

            def read_format(name: str) -> bytes | None:
                data = convert_selection(name)
                return data if isinstance(data, bytes) else None  # Anything else is a list of server resources.

            return collect_formats([name for name in names if name not in _PROTOCOL_TARGETS], read_format)

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        with x11.connect_display() as display:
            display.xfixes_query_version()
            display.xfixes_select_selection_input(
                display.screen().root, display.get_atom("CLIPBOARD"), xfixes.XFixesSetSelectionOwnerNotifyMask
            )
            display.sync()
            events: list[Any] = []

            def has_changed() -> bool:
                events.extend(display.next_event() for _ in range(display.pending_events()))
                return any(event.type != X.MappingNotify for event in events)  # Every client gets MappingNotify.

            yield has_changed

    def _take_ownership(self, contents: ClipboardContents, on_read: Callable[[], None]) -> Callable[[], None]:
        display = x11.open_display()
        display.set_error_handler(lambda *_: None)  # A requestor can be destroyed at any time.
        data_by_target = {display.get_atom(name): data for name, data in contents.items()}
        _create_window(display).set_selection_owner(display.get_atom("CLIPBOARD"), X.CurrentTime)
        display.sync()

        def serve_requests() -> None:
            with suppress(error.ConnectionClosedError):
                while (event := display.next_event()).type != X.SelectionClear:
                    if event.type == X.SelectionRequest:
                        _answer_request(display, event, data_by_target)
                        if event.target in data_by_target:
                            on_read()
                display.close()

        return serve_requests

    def _get_holder_command(self, format_name: str) -> Sequence[str]:
        return ["xclip", "-selection", "clipboard", "-target", format_name]


def read_clipboard_text() -> str:
    """Return the CLIPBOARD selection's text, or "" if there is none or it is marked as secret."""
    with x11.connect_display() as display:
        convert_selection = partial(_convert_selection, display, _create_window(display), "CLIPBOARD")
        targets = convert_selection("TARGETS") or ()
        if display.get_atom(PASSWORD_HINT_MIME_TYPE) in targets or display.get_atom("UTF8_STRING") not in targets:
            return ""
        return bytes(convert_selection("UTF8_STRING") or b"").decode(errors="replace")


def read_primary_selection(window_id: int) -> str:
    """Return the PRIMARY selection's text if the X client of `window_id` owns it, and otherwise ""."""
    with x11.connect_display() as display:
        owner = display.get_selection_owner(Xatom.PRIMARY)
        client_mask = ~display.display.info.resource_id_mask
        if owner == X.NONE or owner.id & client_mask != window_id & client_mask:
            return ""
        data = _convert_selection(display, _create_window(display), "PRIMARY", "UTF8_STRING")
        return data.decode(errors="replace") if isinstance(data, bytes) else ""


def _create_window(display: Any) -> Any:
    return display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask)


def _convert_selection(display: Any, window: Any, selection: str, target: str) -> Any:
    """Return bytes for 8-bit data, an array for wider data, or None if there is no owner or it refuses `target`."""
    property_atom = display.get_atom(_TRANSFER_PROPERTY)

    def wait_for_owner(predicate: Callable[[Any], bool]) -> Any:
        if (event := x11.wait_for_event(display, predicate, _RESPONSE_TIMEOUT_SECONDS)) is None:
            raise HarkenError(NO_RESPONSE_MESSAGE)
        return event

    def take_property() -> Any:
        content = window.get_full_property(property_atom, X.AnyPropertyType)
        window.delete_property(property_atom)
        return content

    window.convert_selection(display.get_atom(selection), display.get_atom(target), property_atom, X.CurrentTime)
    if not wait_for_owner(lambda event: event.type == X.SelectionNotify).property or not (content := take_property()):
        return None
    if content.property_type != display.get_atom("INCR"):
        return content.value
    data = bytearray()
    while True:  # Deleting the property requests the next chunk. An empty chunk ends the transfer.
        wait_for_owner(lambda event: event.type == X.PropertyNotify and event.state == X.PropertyNewValue)
        if not (chunk := take_property()):
            continue
        if not chunk.value:
            return bytes(data)
        data += chunk.value
        check_size(len(data))


def _answer_request(display: Any, request: Any, data_by_target: dict[int, bytes]) -> None:
    property_atom, targets_atom = request.property or request.target, display.get_atom("TARGETS")
    if request.target == targets_atom:
        request.requestor.change_property(property_atom, Xatom.ATOM, 32, [targets_atom, *data_by_target])
    elif (data := data_by_target.get(request.target)) is None:
        property_atom = X.NONE
    else:
        for offset in range(0, len(data) or 1, _MAX_REQUEST_BYTES):
            chunk, mode = data[offset : offset + _MAX_REQUEST_BYTES], X.PropModeAppend if offset else X.PropModeReplace
            request.requestor.change_property(property_atom, request.target, 8, chunk, mode)
    request.requestor.send_event(
        SelectionNotify(
            time=request.time,
            requestor=request.requestor,
            selection=request.selection,
            target=request.target,
            property=property_atom,
        )
    )
    display.flush()
