"""A private D-Bus daemon that serves as both session and system bus, and fake services for it."""

import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.threading import ReceiveStopped, open_dbus_connection

from tests.support.virtual_display import start_process

# No service directories are configured, so this bus cannot activate the host's services.
CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


class FakeMethodError(Exception):
    """Raise `FakeMethodError(error_name, text)` in a fake method to reply with a D-Bus error."""


class FakeService:
    """Owns the bus name `name`. Replies with `methods[member](*body)`, which returns None or (signature, body)."""

    def __init__(self, address, name, methods):
        self.calls = []  # (member, body)
        self.caller = None  # Unique bus name of the latest caller.
        self._methods = methods
        self._connection = open_dbus_connection(address, enable_fds=True)
        self._connection.send(message_bus.RequestName(name))
        while self._connection.receive().header.message_type != MessageType.method_return:
            pass
        self._thread = threading.Thread(target=self._serve_calls, daemon=True)
        self._thread.start()

    def get_calls(self, member):
        return [body for name, body in self.calls if name == member]

    def emit_signal(self, path, interface, member, signature, body):
        self._connection.send(new_signal(DBusAddress(path, interface=interface), member, signature, body))

    def close(self):
        self._connection.interrupt()
        self._thread.join()
        self._connection.close()

    def _serve_calls(self):
        with suppress(ReceiveStopped, ConnectionError):
            while True:
                message = self._connection.receive()
                if message.header.message_type == MessageType.method_call:
                    self._connection.send(self._build_reply(message))

    def _build_reply(self, message):
        member = message.header.fields[HeaderFields.member]
        self.caller = message.header.fields[HeaderFields.sender]
        self.calls.append((member, message.body))
        if member not in self._methods:
            return new_error(message, "org.freedesktop.DBus.Error.UnknownMethod", "s", (member,))
        try:
            return new_method_return(message, *(self._methods[member](*message.body) or ()))
        except FakeMethodError as error:
            return new_error(message, error.args[0], "s", (error.args[1],))


class PrivateBus:
    def __init__(self, address):
        self.address = address
        self.env = {"DBUS_SESSION_BUS_ADDRESS": address, "DBUS_SYSTEM_BUS_ADDRESS": address}
        self.services = []

    def add_service(self, name, **methods):
        self.services.append(FakeService(self.address, name, methods))
        return self.services[-1]


@contextmanager
def start_private_bus():
    """Yield a `PrivateBus`. Clients connect to it when its `env` is added to their environment."""
    with tempfile.TemporaryDirectory(prefix="harken-bus-") as directory:
        config_path = Path(directory, "bus.conf")
        config_path.write_text(CONFIG.format(socket=Path(directory, "socket")))
        command = ("dbus-daemon", f"--config-file={config_path}", "--nofork", "--print-address")
        with start_process(*command, stdout=subprocess.PIPE, text=True) as daemon:
            bus = PrivateBus(daemon.stdout.readline().strip())
            try:
                yield bus
            finally:
                for service in bus.services:
                    service.close()
