"""Commands to the running instance, over a socket that only the current user can access."""

import contextlib
import hashlib
import sys
from collections.abc import Callable
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Literal, cast, get_args

from assistant import paths
from assistant.runtime.threads import start_daemon_thread

ControlCommand = Literal[
    "start",
    "stop",
    "toggle",
    "dictation-start",
    "dictation-toggle",
    "show",
    "ping",
    "reload-voice",
    "reload-models",
    "mute",
    "unmute",
]

_MAX_SOCKET_PATH_BYTES = 100


def _get_socket_address() -> str:
    """Return an address unique to the data directory, which two instances must not share."""
    path = paths.get_data_directory() / "control"
    name = f"harken-{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    if sys.platform == "win32":
        return rf"\\.\pipe\{name}"  # By default, other users have no write access to the pipe.
    return str(path if len(bytes(path)) <= _MAX_SOCKET_PATH_BYTES else paths.get_runtime_directory() / name)


def send_command(command: ControlCommand) -> bool:
    """Return whether a running instance acknowledged `command`."""
    try:
        with Client(_get_socket_address()) as connection:
            connection.send_bytes(command.encode())
            return connection.poll(5) and connection.recv_bytes() == b"ok"
    except OSError, EOFError:
        return False


class ControlSocket:
    def __init__(self, handle_command: Callable[[ControlCommand], None]) -> None:
        self._handle_command = handle_command
        self._is_closed = False
        address = _get_socket_address()
        if sys.platform != "win32":
            Path(address).unlink(missing_ok=True)  # Remove the stale socket of a killed instance.
        self._listener = Listener(address)
        if sys.platform != "win32":
            Path(address).chmod(0o600)
        start_daemon_thread(self._accept_commands, name="control")

    def close(self) -> None:
        self._is_closed = True
        with contextlib.suppress(OSError):
            Client(self._listener.address).close()  # Unblocks the thread in `accept`.
            self._listener.close()

    def _accept_commands(self) -> None:
        while not self._is_closed:
            with contextlib.suppress(OSError, EOFError), self._listener.accept() as connection:
                command = connection.recv_bytes(16).decode(errors="replace") if connection.poll(1) else ""
                if command in get_args(ControlCommand):
                    self._handle_command(cast(ControlCommand, command))
                    connection.send_bytes(b"ok")
