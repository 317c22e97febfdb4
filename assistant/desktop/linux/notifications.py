"""Desktop notifications with action buttons."""

import html
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from assistant.desktop.entities import APP_ID
from assistant.desktop.linux.dbus import Bus, BusError, Endpoint, translate_missing_service_error

_SERVER_ENDPOINT = Endpoint(
    "org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.freedesktop.Notifications"
)
_NO_REPLACED_ID, _NEVER_EXPIRE, _DEFAULT_EXPIRY = 0, 0, -1


class NotificationClient:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._handlers: dict[int, Callable[[str], None]] = {}
        self._is_listening = False

    def show_notification(
        self, title: str, body: str, actions: Mapping[str, str], on_action: Callable[[str], None] | None
    ) -> Callable[[], None]:
        with translate_missing_service_error("This desktop doesn't show notifications."):
            if "body-markup" in self._bus.call_method(_SERVER_ENDPOINT, "GetCapabilities")[0]:
                body = html.escape(body, quote=False)
        if on_action and not self._is_listening:
            self._is_listening = True
            self._bus.start_signal_listener(_SERVER_ENDPOINT, self._on_signal)
        buttons = [part for action in actions.items() for part in action]
        hints = {"desktop-entry": ("s", APP_ID), "urgency": ("y", 2 if actions else 1)}
        expiry = _NEVER_EXPIRE if actions else _DEFAULT_EXPIRY
        (notification_id,) = self._bus.call_method(
            _SERVER_ENDPOINT,
            "Notify",
            "susssasa{sv}i",
            "Harken",
            _NO_REPLACED_ID,
            APP_ID,
            title,
            body,
            buttons,
            hints,
            expiry,
        )
        if on_action:
            self._handlers[notification_id] = on_action
        return lambda: self._close_notification(notification_id)

    def _close_notification(self, notification_id: int) -> None:
        self._handlers.pop(notification_id, None)
        with suppress(BusError):  # The notification is already closed.
            self._bus.call_method(_SERVER_ENDPOINT, "CloseNotification", "u", notification_id)

    def _on_signal(self, member: str, body: tuple[Any, ...]) -> None:
        if member == "ActionInvoked" and (handler := self._handlers.pop(body[0], None)):
            handler(body[1])
        elif member == "NotificationClosed":
            self._handlers.pop(body[0], None)
