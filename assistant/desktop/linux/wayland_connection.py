"""A minimal client of the Wayland wire protocol, for the extensions that Qt does not bind."""

import itertools
import os
import socket
import struct
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from assistant.errors import HarkenError

type EventHandler = Callable[[int, bytes], None]  # Receives an opcode and a message body.

_DISPLAY_ID = 1
_DISPLAY_SYNC, _DISPLAY_GET_REGISTRY, _REGISTRY_BIND, _REGISTRY_GLOBAL = 0, 1, 0, 0
_HEADER = struct.Struct("=II")  # The object ID; the message size and the opcode, 16 bits each.
_RESPONSE_TIMEOUT_SECONDS = 3
_DISCONNECTED_MESSAGE = "I lost the connection to the desktop."


class WaylandConnection:
    """Closing the connection destroys all of its objects. Not thread-safe."""

    def __init__(self) -> None:
        self.handlers: dict[int, EventHandler] = {}  # By object ID.
        self.global_names: dict[str, int] = {}  # By interface.
        self.received_descriptors: deque[int] = deque()
        self._object_ids = itertools.count(_DISPLAY_ID + 1)
        self._buffer = self._pending_requests = b""
        self._socket = socket.socket(socket.AF_UNIX)  # type: ignore[attr-defined, unused-ignore]
        self._socket.settimeout(_RESPONSE_TIMEOUT_SECONDS)
        try:
            self._socket.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ["WAYLAND_DISPLAY"])))
            self._registry_id = self.create_object(self._on_registry_event)
            self.send_request(_DISPLAY_ID, _DISPLAY_GET_REGISTRY, self._registry_id)
            self.run_round_trip()
        except (OSError, HarkenError) as error:
            self.close()
            raise HarkenError("I can't reach a screen: there is no Wayland display.") from error

    def create_object(self, handler: EventHandler | None = None) -> int:
        """Return a new object ID. The compositor requires requests to use the IDs in the order of their creation."""
        object_id = next(self._object_ids)
        if handler:
            self.handlers[object_id] = handler
        return object_id

    def bind_global(self, interface: str, version: int = 1) -> int:
        object_id = self.create_object()
        name = self.global_names[interface]
        self.send_request(self._registry_id, _REGISTRY_BIND, name, interface, version, object_id)
        return object_id

    def send_request(self, object_id: int, opcode: int, *arguments: int | str, descriptors: Sequence[int] = ()) -> None:
        """Queue a request until the next `dispatch_events`. One with `descriptors` is sent at once."""
        body = b"".join(map(_encode_argument, arguments))
        self._pending_requests += _HEADER.pack(object_id, (_HEADER.size + len(body)) << 16 | opcode) + body
        if descriptors:
            self._flush_requests(descriptors)

    def run_round_trip(self) -> None:
        """Block until the compositor has processed every request so far, and dispatch the resulting events."""
        callback_id = self.create_object(lambda *_: self.handlers.__delitem__(callback_id))
        self.send_request(_DISPLAY_ID, _DISPLAY_SYNC, callback_id)
        while callback_id in self.handlers:
            self.dispatch_events()

    def dispatch_events(self, timeout_seconds: float | None = _RESPONSE_TIMEOUT_SECONDS) -> None:
        """Block for the next data from the compositor, and handle each complete event."""
        self._flush_requests()
        try:
            self._socket.settimeout(timeout_seconds)
            data, descriptors, _, _ = socket.recv_fds(self._socket, 65536, 32)  # type: ignore[attr-defined, unused-ignore]
        except OSError as error:
            raise HarkenError(_DISCONNECTED_MESSAGE) from error
        if not data:
            raise HarkenError(_DISCONNECTED_MESSAGE)
        self._buffer += data
        self.received_descriptors += descriptors
        while len(self._buffer) >= _HEADER.size:
            object_id, size_and_opcode = _HEADER.unpack_from(self._buffer)
            size, opcode = divmod(size_and_opcode, 1 << 16)
            if len(self._buffer) < size:
                return
            body, self._buffer = self._buffer[_HEADER.size : size], self._buffer[size:]
            if handler := self.handlers.get(object_id):
                handler(opcode, body)

    def close(self) -> None:
        self._socket.close()

    def _flush_requests(self, descriptors: Sequence[int] = ()) -> None:
        try:
            while requests := self._pending_requests:
                sent_count = socket.send_fds(self._socket, [requests], descriptors)  # type: ignore[attr-defined, unused-ignore]
                self._pending_requests = requests[sent_count:]
                descriptors = ()
        except OSError as error:
            raise HarkenError(_DISCONNECTED_MESSAGE) from error

    def _on_registry_event(self, opcode: int, body: bytes) -> None:
        if opcode == _REGISTRY_GLOBAL:
            self.global_names.setdefault(decode_string(body[4:]), decode_integer(body))


@contextmanager
def share_memory(data: bytes) -> Iterator[int]:
    """Yield the descriptor of an unnamed in-memory file with `data`. Portable Python builds lack `os.memfd_create`."""
    with tempfile.TemporaryFile(buffering=0, dir="/dev/shm") as file:
        file.write(data)
        yield file.fileno()


def decode_integer(data: bytes) -> int:
    return int(struct.unpack_from("=I", data)[0])


def decode_string(data: bytes) -> str:
    return data[4 : 3 + decode_integer(data)].decode(errors="replace")


def _encode_argument(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return struct.pack("=I", argument)
    data = argument.encode() + b"\0"
    return struct.pack("=I", len(data)) + data + bytes(-len(data) % 4)
