"""A D-Bus client that raises HarkenError. All threads share one connection."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Queue
from typing import Any, NamedTuple

from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

_TIMEOUT_SECONDS = 3.0


class Endpoint(NamedTuple):
    name: str
    path: str
    interface: str


DAEMON_ENDPOINT = Endpoint("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")


class BusError(HarkenError):
    """`is_service_missing` is true if no process provides the service, and false on a refusal or a timeout."""

    def __init__(self, message: str, absent: bool = False) -> None:
        super().__init__(message)
        self.is_service_missing = absent


class Bus:
    """`bus_type` is "SESSION", "SYSTEM" or the address of another bus."""

    def __init__(self, bus_type: str) -> None:
        self._bus_type = bus_type
        self._router: Any = None
        self._lock = threading.Lock()
        self._signal_queues: list[Queue[Any]] = []

    @property
    def unique_name(self) -> str:
        return str(self._ensure_connected().unique_name)

    def call_method(
        self,
        endpoint: Endpoint,
        method: str,
        signature: str | None = None,
        *body: object,
        timeout: float = _TIMEOUT_SECONDS,
    ) -> tuple[Any, ...]:
        from jeepney import DBusAddress, DBusErrorResponse, new_method_call
        from jeepney.io.common import RouterClosed
        from jeepney.wrappers import unwrap_msg

        message = new_method_call(
            DBusAddress(endpoint.path, endpoint.name, endpoint.interface), method, signature, body
        )
        try:
            return tuple(unwrap_msg(self._ensure_connected().send_and_get_reply(message, timeout=timeout)))
        except DBusErrorResponse as error:
            reason = str(error.data[0] if error.data else error.name).rstrip(".")
            raise BusError(f"The system refused: {reason}.", absent="Unknown" in error.name) from error
        except (OSError, RouterClosed) as error:
            raise BusError("The desktop didn't answer.") from error

    def get_properties(self, endpoint: Endpoint, timeout: float = _TIMEOUT_SECONDS) -> dict[str, Any]:
        properties_endpoint = endpoint._replace(interface="org.freedesktop.DBus.Properties")
        return unwrap_variants(
            self.call_method(properties_endpoint, "GetAll", "s", endpoint.interface, timeout=timeout)[0]
        )

    def list_names(self) -> list[str]:
        return list(self.call_method(DAEMON_ENDPOINT, "ListNames")[0])

    @contextmanager
    def subscribe_to_signals(self, interface: str, path: str) -> Iterator[Queue[Any]]:
        """Yield a queue of the signals of `interface` at `path`. A None item means that the connection is closing."""
        from jeepney import MatchRule

        rule = MatchRule(type="signal", interface=interface, path=path)
        queue: Queue[Any] = Queue()
        with self._ensure_connected().filter(rule, queue=queue):
            self.call_method(DAEMON_ENDPOINT, "AddMatch", "s", rule.serialise())
            self._signal_queues.append(queue)
            try:
                yield queue
            finally:
                self._signal_queues.remove(queue)

    @contextmanager
    def receive_calls(self, interface: str, path: str) -> Iterator[Queue[Any]]:
        """Yield a queue of the method calls that this connection receives for `interface` at `path`."""
        from jeepney import MatchRule

        rule = MatchRule(type="method_call", interface=interface, path=path)
        with self._ensure_connected().filter(rule, queue=Queue()) as queue:
            yield queue

    def send_empty_reply(self, call: Any) -> None:
        from jeepney import new_method_return

        self._ensure_connected().send(new_method_return(call))

    def start_signal_listener(self, endpoint: Endpoint, handler: Callable[[str, tuple[Any, ...]], None]) -> None:
        """Call `handler(member, body)` on a thread for each signal of `endpoint`, until the bus is closed."""
        from jeepney import HeaderFields

        subscribed = threading.Event()

        def dispatch_signals() -> None:
            with suppress(BusError), self.subscribe_to_signals(endpoint.interface, endpoint.path) as queue:
                subscribed.set()
                while (signal := queue.get()) is not None:
                    handler(signal.header.fields[HeaderFields.member], signal.body)

        self._ensure_connected()
        start_daemon_thread(dispatch_signals, name="d-bus")
        subscribed.wait(_TIMEOUT_SECONDS)

    def close(self) -> None:
        for queue in list(self._signal_queues):
            queue.put(None)
        with self._lock:
            if self._router:
                self._router.close()
                self._router.conn.close()
                self._router = None

    def _ensure_connected(self) -> Any:
        from jeepney.io.threading import DBusRouter, open_dbus_connection

        with self._lock:
            if self._router is None:
                try:
                    self._router = DBusRouter(open_dbus_connection(self._bus_type))
                except (KeyError, OSError, RuntimeError, ValueError) as error:
                    raise BusError(f"There is no {self._bus_type.lower()} D-Bus here.", absent=True) from error
            return self._router


def unwrap_variants(variants: dict[str, tuple[str, Any]]) -> dict[str, Any]:
    """Return the values of `variants` without their type signatures."""
    return {key: value for key, (_, value) in variants.items()}


@contextmanager
def translate_missing_service_error(message: str) -> Iterator[None]:
    """Replace the message of a missing-service BusError with the user-facing `message`."""
    try:
        yield
    except BusError as error:
        if error.is_service_missing:
            raise BusError(message, absent=True) from error
        raise
