"""A fake XDG desktop portal."""

from functools import partial

OBJECT_PATH = "/org/freedesktop/portal/desktop"
SESSION_PATH = f"{OBJECT_PATH}/session/harken/1"


class FakePortal:
    """Each keyword names a method and the results of its Response signal, or None to simulate a user refusal.

    A function in place of the results receives the call's options, and may also return `FAILED`.
    """

    FAILED = object()

    def __init__(self, bus, register=lambda *_: None, notify_keysym=lambda *_: None, **results):
        results = {"CreateSession": {"session_handle": ("s", SESSION_PATH)}, **results}
        self.service = bus.add_service(
            "org.freedesktop.portal.Desktop",
            Register=register,
            NotifyKeyboardKeysym=notify_keysym,
            **{method: partial(self._emit_response, result) for method, result in results.items()},
        )

    def emit_shortcut_signal(self, member, name, session=SESSION_PATH):
        self.service.emit_signal(
            OBJECT_PATH, "org.freedesktop.portal.GlobalShortcuts", member, "osta{sv}", (session, name, 0, {})
        )

    def _emit_response(self, result, *body):
        sender = self.service.caller[1:].replace(".", "_")
        request = f"{OBJECT_PATH}/request/{sender}/{body[-1]['handle_token'][1]}"
        result = result(body[-1]) if callable(result) else result
        response = (1, {}) if result is None else (2, {}) if result is self.FAILED else (0, result)
        self.service.emit_signal(request, "org.freedesktop.portal.Request", "Response", "ua{sv}", response)
        return "o", (request,)
