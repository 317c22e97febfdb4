"""A client of sway's IPC socket. See sway-ipc(7)."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from assistant.errors import HarkenError

RUN_COMMAND, GET_WORKSPACES, SUBSCRIBE, GET_TREE, GET_CONFIG = 0, 1, 2, 4, 9
_HEADER, _MAGIC = struct.Struct("=6sII"), b"i3-ipc"
_TIMEOUT_SECONDS = 3.0


def is_sway_session() -> bool:
    return bool(os.environ.get("SWAYSOCK"))


class SwayConnection:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)  # type: ignore[attr-defined, unused-ignore]
        self._socket.settimeout(_TIMEOUT_SECONDS)
        self._stream = self._socket.makefile("rb")
        with self._close_on_error():
            self._socket.connect(os.environ["SWAYSOCK"])

    def send_request(self, message_type: int, payload: str = "") -> Any:
        with self._close_on_error():
            self._socket.sendall(_HEADER.pack(_MAGIC, len(payload), message_type) + payload.encode("ascii"))
        return self.receive_message()

    def subscribe_to_events(self, *event_types: str) -> None:
        """From now on, `receive_message` returns the next event, and blocks until there is one or `interrupt`."""
        self.send_request(SUBSCRIBE, json.dumps(event_types))
        self._socket.settimeout(None)

    def receive_message(self) -> Any:
        with self._close_on_error():
            _, length, _ = _HEADER.unpack(self._stream.read(_HEADER.size))
            return json.loads(self._stream.read(length).decode(errors="replace"))

    def interrupt(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._stream.close()
        self._socket.close()

    @contextmanager
    def _close_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, struct.error) as error:
            self.close()
            raise HarkenError("sway didn't answer.") from error


def send_request(message_type: int, payload: str = "") -> Any:
    with closing(SwayConnection()) as connection:
        return connection.send_request(message_type, payload)


def run_command(command: str) -> None:
    for result in send_request(RUN_COMMAND, command):
        if not result["success"]:
            raise HarkenError(f"sway refused: {result['error'].rstrip('.')}.")
