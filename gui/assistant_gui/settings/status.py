"""The status page: component statuses and the diagnostic checks of `harken doctor`."""

from PySide6.QtWidgets import QWidget

from assistant import diagnostics
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.component_status import ComponentStatusRow
from assistant_gui.theme import Tone
from assistant_gui.widgets.controls import Button, Icon
from assistant_gui.widgets.layouts import Card, FormRow, create_column, create_heading

_STATUS_ICONS: dict[str, tuple[str, Tone]] = {
    "ok": ("check", "good"),
    "warning": ("alert", "warning"),
    "fault": ("alert", "error"),
}


class StatusPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        component_card = Card(*(ComponentStatusRow(session, component) for component in formatting.COMPONENT_LABELS))
        retry_row = FormRow(
            "Start again what failed",
            "Downloads go on from where they stopped.",
            Button("Try again", session.start),
        )
        self._check_button = Button("Check", self._start_checks)
        self._diagnostics_row = FormRow(
            "Check this computer", "Names each fault and its fix, as “harken doctor” does.", self._check_button
        )
        self._results_card = Card()
        create_column(
            component_card,
            create_heading("If something is wrong"),
            Card(retry_row, self._diagnostics_row),
            self._results_card,
            parent=self,
            spacing=10,
        )
        self._results_card.hide()

    def _start_checks(self) -> None:
        post_result, settings = bind_to_ui_thread(self, self._add_result), self._session.settings

        def run_checks() -> None:
            for check in diagnostics.run_checks(settings):
                post_result(check)

        self._results_card.clear()
        self._check_button.setEnabled(False)
        self._check_button.set_title("Checking…")
        run_in_background(self, run_checks, lambda _: self._on_checks_finished(""), self._on_checks_finished)

    def _add_result(self, check: diagnostics.CheckResult) -> None:
        result_row = FormRow(check.name, check.detail, leading=Icon(*_STATUS_ICONS[check.status]))
        result_row.error_label.show_text(check.fix, "text")
        self._results_card.add(result_row)
        self._results_card.show()

    def _on_checks_finished(self, error_message: str) -> None:
        self._diagnostics_row.error_label.show_text(error_message)
        self._check_button.setEnabled(True)
        self._check_button.set_title("Check again")
