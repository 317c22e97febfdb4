"""Poll for due alerts, and report the ringing ones to the state machine and the front end."""

from collections.abc import Callable

from assistant.app.alert_notifier import AlertNotifier
from assistant.app.dialogue_host import DialogueHost
from assistant.app.run_state import RunState
from assistant.builtin_skills.calls import SILENCE_CALL
from assistant.events import EventCallback, RingingChanged
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.turn_taking import inputs


class AlertMonitor:
    def __init__(
        self,
        run_state: RunState,
        dialogue: DialogueHost,
        post_input: Callable[[inputs.TurnInput], None],
        emit: EventCallback,
    ) -> None:
        self._run_state = run_state
        self._dialogue = dialogue
        self._post_input = post_input
        self._emit = emit
        self._ringing_alerts: tuple[str, ...] = ()

    def poll_alerts(self, notifier: AlertNotifier) -> None:
        if services := self._dialogue.services:
            new_alerts = self._dialogue.executor.call_exclusively(lambda: self._start_due_alerts(services))
            notifier.update_notifications(new_alerts, is_ringing=bool(self._ringing_alerts))

    def silence_alerts(self) -> None:
        self._dialogue.submit_if_loaded(self._run_silence_command)

    def report_ringing_alerts(self) -> None:
        """Report any change in the ringing alerts. The caller must hold the dialogue executor."""
        services = self._dialogue.services
        if services and self._run_state.is_interactive:
            alerts = services.scheduler.get_ringing_alerts()
            if alerts != self._ringing_alerts:
                self._ringing_alerts = alerts
                self._post_input(inputs.AlertsChanged(alerts))
                self._emit(RingingChanged(alerts))

    def _start_due_alerts(self, services: DialogueServices) -> list[str]:
        new_alerts = services.scheduler.poll_due_alerts()
        self.report_ringing_alerts()
        return new_alerts

    def _run_silence_command(self, services: DialogueServices) -> None:
        services.manager.commit_turn(services.manager.plan_turn(inputs.TurnRequest(("",), SILENCE_CALL)))
        self.report_ringing_alerts()
