"""A client of the XDG desktop portal, through which applications request access on Wayland."""

import secrets
import time
from queue import Empty
from typing import Any

from assistant.desktop.entities import APP_ID
from assistant.desktop.linux.dbus import Bus, BusError, Endpoint, unwrap_variants
from assistant.desktop.linux.desktop_entries import install_hidden_entry
from assistant.errors import HarkenError

_BUS_NAME, _OBJECT_PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_RESPONSE_FAILED = 2
_ENTRY_DISCOVERY_SECONDS = 0.3  # The portal notices a new desktop entry through a file monitor.


class RequestFailedError(HarkenError):
    """The desktop ended a request without the user having cancelled it."""


class Portal:
    """One portal interface. It owns its connection, because closing the connection ends its sessions."""

    def __init__(self, interface: str, purpose: str) -> None:
        self.bus = Bus("SESSION")
        self.endpoint = Endpoint(_BUS_NAME, _OBJECT_PATH, f"org.freedesktop.portal.{interface}")
        self._purpose = purpose
        self._registration_error = self._register_app()
        if self._registration_error and install_hidden_entry():
            self.bus.close()
            time.sleep(_ENTRY_DISCOVERY_SECONDS)
            self._registration_error = self._register_app()

    def create_session(self) -> str:
        try:
            response = self.send_request("CreateSession", session_handle_token=("s", _generate_token()))
        except HarkenError as error:
            if self._registration_error:
                raise HarkenError(f"{error} Harken could not identify itself. {self._registration_error}") from error
            raise
        return str(response["session_handle"])

    def send_request(
        self, method: str, signature: str = "", *body: object, timeout: float | None = 60, **options: tuple[str, object]
    ) -> dict[str, Any]:
        """Call `method` and return the results of its Response signal, which may first require user consent."""
        token = _generate_token()
        path = f"{_OBJECT_PATH}/request/{self.bus.unique_name[1:].replace('.', '_')}/{token}"
        with self.bus.subscribe_to_signals("org.freedesktop.portal.Request", path) as responses:
            self.bus.call_method(
                self.endpoint, method, f"{signature}a{{sv}}", *body, {**options, "handle_token": ("s", token)}
            )
            try:
                response = responses.get(timeout=timeout)
            except Empty:
                response = None
        if response is None or response.body[0]:
            error_type = RequestFailedError if response and response.body[0] == _RESPONSE_FAILED else HarkenError
            raise error_type(f"The desktop didn't give Harken permission to {self._purpose}.")
        return unwrap_variants(response.body[1])

    def close(self) -> None:
        self.bus.close()

    def _register_app(self) -> BusError | None:
        """Return the refusal, if any. This must be the first call on a connection, and needs a desktop entry."""
        registry = self.endpoint._replace(interface="org.freedesktop.host.portal.Registry")
        try:
            self.bus.call_method(registry, "Register", "sa{sv}", APP_ID, {})
        except BusError as error:
            return None if error.is_service_missing else error  # A portal before 1.19.4 has no registry.
        return None


def _generate_token() -> str:
    return f"harken_{secrets.token_hex(8)}"
