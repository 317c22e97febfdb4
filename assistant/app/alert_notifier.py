"""Desktop notifications for ringing alerts."""

import contextlib
from collections.abc import Callable, Sequence

from assistant.builtin_skills.calls import SILENCE_CALL, SNOOZE_CALL
from assistant.desktop import Desktop
from assistant.errors import HarkenError
from assistant.events import Call

_BUTTON_LABELS = {SILENCE_CALL.name: "Stop", SNOOZE_CALL.name: "Snooze"}  # By command name.


class AlertNotifier:
    def __init__(self, desktop: Desktop, run_command: Callable[[Call], None]) -> None:
        self._desktop = desktop
        self._run_command = run_command
        self._dismiss_callbacks: list[Callable[[], None]] = []

    def update_notifications(self, new_alerts: Sequence[str], is_ringing: bool) -> None:
        """Dismiss the open notifications unless `is_ringing`, then show one for each of `new_alerts`."""
        with contextlib.suppress(HarkenError):  # Alerts still ring on a desktop without notifications.
            while self._dismiss_callbacks and not is_ringing:
                self._dismiss_callbacks.pop()()
            for text in new_alerts:
                dismiss = self._desktop.notify("Harken", text, _BUTTON_LABELS, self._on_button_clicked)
                self._dismiss_callbacks.append(dismiss)

    def _on_button_clicked(self, command_name: str) -> None:
        if command_name in _BUTTON_LABELS:
            self._run_command(Call(command_name))
