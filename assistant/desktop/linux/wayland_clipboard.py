"""The Wayland clipboard, through the data control protocol. Unlike wl-copy, this can offer several formats at once."""

import os
import select
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

from assistant.desktop.linux.mime_clipboard import MimeClipboard
from assistant.desktop.linux.wayland_connection import WaylandConnection, decode_integer, decode_string
from assistant.desktop.system_clipboard import NO_RESPONSE_MESSAGE, ClipboardContents, check_size, collect_formats
from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

_MANAGER_INTERFACES = ("ext_data_control_manager_v1", "zwlr_data_control_manager_v1")  # Their opcodes are the same.
# Opcodes of requests, then of events.
_MANAGER_CREATE_SOURCE, _MANAGER_GET_DEVICE, _DEVICE_SET_SELECTION, _SOURCE_OFFER, _OFFER_RECEIVE = 0, 1, 0, 0, 0
_DEVICE_DATA_OFFER, _DEVICE_SELECTION, _SOURCE_SEND = 0, 1, 0
_RESPONSE_TIMEOUT_SECONDS = 3


class DataControlUnsupportedError(HarkenError):
    """The compositor does not offer the protocol."""


def has_data_control() -> bool:
    try:
        DataControlDevice().close()
    except DataControlUnsupportedError:
        return False
    return True


class WaylandClipboard(MimeClipboard):
    def read_contents(self) -> ClipboardContents:
        with closing(DataControlDevice()) as device:
            return collect_formats(device.get_mime_types(), device.read_format)

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        with closing(DataControlDevice()) as device:
            initial_count = device.count_selection_events()
            yield lambda: device.count_selection_events() != initial_count

    def _take_ownership(self, contents: ClipboardContents, on_read: Callable[[], None]) -> Callable[[], None]:
        device = DataControlDevice()
        device.set_selection(contents, on_read)
        return device.serve_requests

    def _get_holder_command(self, format_name: str) -> Sequence[str]:
        return ["wl-copy", "--type", "text/plain;charset=utf-8" if format_name == "UTF8_STRING" else format_name]


class DataControlDevice:
    """A connection to the compositor, bound to the clipboard of its first seat. Not thread-safe."""

    def __init__(self) -> None:
        self._connection = WaylandConnection()
        self._mime_types_by_offer: dict[int, list[str]] = defaultdict(list)
        self._offer_id = 0
        self._selection_event_count = 0
        self._is_owner = False
        try:
            self._bind_device()
        except HarkenError:
            self.close()
            raise

    def get_mime_types(self) -> list[str]:
        return self._mime_types_by_offer[self._offer_id]

    def read_format(self, mime_type: str) -> bytes:
        read_descriptor, write_descriptor = os.pipe()
        with os.fdopen(read_descriptor, "rb", buffering=0) as pipe:
            with os.fdopen(write_descriptor, "wb"):
                self._connection.send_request(self._offer_id, _OFFER_RECEIVE, mime_type, descriptors=[write_descriptor])
            data = bytearray()
            while select.select([pipe], [], [], _RESPONSE_TIMEOUT_SECONDS)[0]:
                if not (chunk := pipe.read(65536)):
                    return bytes(data)
                data += chunk
                check_size(len(data))
        raise HarkenError(NO_RESPONSE_MESSAGE)

    def count_selection_events(self) -> int:
        self._connection.run_round_trip()
        return self._selection_event_count

    def set_selection(self, contents: ClipboardContents, on_read: Callable[[], None]) -> None:
        source_id = self._connection.create_object(partial(self._on_source_event, contents, on_read))
        self._connection.send_request(self._manager_id, _MANAGER_CREATE_SOURCE, source_id)
        for mime_type in contents:
            self._connection.send_request(source_id, _SOURCE_OFFER, mime_type)
        self._is_owner = bool(contents)
        self._connection.send_request(self._device_id, _DEVICE_SET_SELECTION, source_id if contents else 0)
        self._connection.run_round_trip()

    def serve_requests(self) -> None:
        """Serve the contents of `set_selection` until they are replaced, then close the connection."""
        with closing(self), suppress(HarkenError):
            while self._is_owner:
                self._connection.dispatch_events(timeout_seconds=None)

    def close(self) -> None:
        self._connection.close()

    def _bind_device(self) -> None:
        connection = self._connection
        interface = next((name for name in _MANAGER_INTERFACES if name in connection.global_names), None)
        if interface is None or "wl_seat" not in connection.global_names:
            raise DataControlUnsupportedError("This desktop doesn't let me use the clipboard.")
        seat_id, self._manager_id = connection.bind_global("wl_seat"), connection.bind_global(interface)
        self._device_id = connection.create_object(self._on_device_event)
        connection.send_request(self._manager_id, _MANAGER_GET_DEVICE, self._device_id, seat_id)
        connection.run_round_trip()

    def _on_device_event(self, opcode: int, body: bytes) -> None:
        if opcode == _DEVICE_DATA_OFFER:
            mime_types = self._mime_types_by_offer[offer_id := decode_integer(body)] = []
            self._connection.handlers[offer_id] = lambda _, body: mime_types.append(decode_string(body))
        elif opcode == _DEVICE_SELECTION:
            self._offer_id = decode_integer(body)
            self._selection_event_count += 1

    def _on_source_event(
        self, contents: ClipboardContents, on_read: Callable[[], None], opcode: int, body: bytes
    ) -> None:
        if opcode == _SOURCE_SEND:
            data = contents.get(decode_string(body), b"")
            start_daemon_thread(
                _write_to_pipe, self._connection.received_descriptors.popleft(), data
            )  # The reader may stall.
            on_read()
        else:  # The only other event is "cancelled".
            self._is_owner = False


def _write_to_pipe(descriptor: int, data: bytes) -> None:
    with suppress(OSError), os.fdopen(descriptor, "wb") as pipe:
        os.set_blocking(descriptor, True)
        pipe.write(data)
