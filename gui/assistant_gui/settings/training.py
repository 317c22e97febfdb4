"""The training page: starts a run, and shows each adapter with its checks and its replies before and after."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.training.adapters import Adapter, AdapterReport, AdapterService, ReplyComparison
from assistant.training.examples import collect_examples
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import bind_to_ui_thread, run_in_background
from assistant_gui.forms.fields import ChoiceEditor
from assistant_gui.live_query import LiveQuery
from assistant_gui.widgets.controls import Button, Icon, Label, ProgressBar, create_caption
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import Card, FormRow, clear_layout, create_column, create_heading, create_row

if TYPE_CHECKING:
    from assistant.training.job import Method

_METHOD_CHOICES: dict[Method, str] = {
    "sft": "Replies (SFT)",
    "dpo": "Preferences (DPO)",
    "ppo": "Rewards (RLOO)",
}
_STATUS_TITLES = {"active": "In use", "ready": "Not in use", "rejected": "Rejected", "retired": "Retired"}
_POLL_INTERVAL_MS = 2000  # `harken train` may be running in a terminal.
_MAX_SHOWN_ADAPTERS = 10


class TrainingController(QObject):
    """Runs training, which continues after the page is closed."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.method: Method = "sft"
        self.is_running = False
        self.summary = self.stage = self.error_message = ""
        self.fraction = 0.0
        self._is_stopping = False

    def start_training(self) -> None:
        self._is_stopping = False
        self._set_fields({"is_running": True, "summary": "", "stage": "Loading", "fraction": 0.0, "error_message": ""})
        run_in_background(
            self,
            partial(self._run_training, bind_to_ui_thread(self, self._set_fields)),
            lambda summary: self._set_fields({"is_running": False, "summary": summary}),
            lambda message: self._set_fields({"is_running": False, "summary": "", "error_message": message}),
        )

    def stop_training(self) -> None:
        self._is_stopping = True

    def _run_training(self, post_fields: Callable[[dict[str, object]], None]) -> str:
        from assistant.training.run import TrainingOptions, open_training_run

        def report_progress(stage: str, fraction: float) -> None:
            if self._is_stopping:
                raise HarkenError("Stopped. Train again to continue from the last checkpoint.")
            post_fields({"stage": stage, "fraction": fraction})

        harken = self._session.harken
        if harken.options.dry_run:
            raise HarkenError("A dry run does not train.")
        feedback, options = FeedbackStore(harken.store), TrainingOptions(self.method)
        with open_training_run(options, harken.settings, feedback, harken.models.store.fetch_model) as run:
            estimate = run.estimate_cost()
            run.check_resources(estimate)
            post_fields({"summary": f"{run.describe_plan()} {estimate.format_sentence()}"})
            adapter = run.train_adapter(report_progress)
        return f"{adapter.name} is now in use." if adapter.status == "active" else f"{adapter.name} was rejected."

    def _set_fields(self, fields: dict[str, object]) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self.changed.emit()


class TrainingPage(QWidget):
    def __init__(self, session: Session, controller: TrainingController) -> None:
        super().__init__()
        self._session, self._controller = session, controller
        self._service = AdapterService()
        self._shortages: dict[Method, str] | None = None
        self._method_editor = ChoiceEditor("Method", _METHOD_CHOICES, controller.method)
        self._method_editor.edited.connect(self._on_method_edited)
        self._train_button = Button("Train", controller.start_training, "primary")
        self._stop_button = Button("Stop", controller.stop_training, accessible_name="Stop training")
        self._progress_bar = ProgressBar("Training progress")
        self._run_row = FormRow("", "", self._train_button, self._stop_button, below=self._progress_bar)
        self._adapter_layout = create_column(spacing=10)
        description = create_caption(
            "Harken can tune its language model on your ratings and rewrites, on this computer. "
            "The result is used only if it does better on feedback that it has not seen, and loses little else."
        )
        run_card = Card(
            FormRow("Method", "Each begins by imitating the replies that you wrote or liked.", self._method_editor),
            self._run_row,
        )
        create_column(description, run_card, self._adapter_layout, parent=self, spacing=10)
        self._query = LiveQuery(self, session, self._load_state, self._show_state, _POLL_INTERVAL_MS)
        controller.changed.connect(self._show_run)
        self._show_run()

    def _load_state(self) -> tuple[dict[Method, str], list[Adapter]]:
        examples = collect_examples(FeedbackStore(self._session.harken.store).get_records())
        return {method: examples.describe_shortage(method) for method in _METHOD_CHOICES}, self._service.list_adapters()

    def _show_state(self, state: tuple[dict[Method, str], list[Adapter]]) -> None:
        self._shortages, adapters = state
        self._show_run()
        shown_adapters = sorted(adapters, key=lambda adapter: adapter.status == "active")[-_MAX_SHOWN_ADAPTERS:]
        with preserve_focus(self):
            clear_layout(self._adapter_layout)
            if adapters:
                self._adapter_layout.addWidget(create_heading("Adapters"))
            for adapter in reversed(shown_adapters):
                self._adapter_layout.addWidget(self._create_adapter_card(adapter))

    def _on_method_edited(self) -> None:
        self._controller.method = self._method_editor.get_value()
        self._show_run()

    def _show_run(self) -> None:
        controller, row = self._controller, self._run_row
        shortage = self._shortages[controller.method] if self._shortages else ""
        row.title.show_text(controller.stage if controller.is_running else "Train a new adapter")
        row.detail.show_text(controller.summary if controller.is_running else shortage or controller.summary)
        row.error_label.show_text(controller.error_message)
        self._progress_bar.set_progress(controller.fraction, 1)
        self._progress_bar.setVisible(controller.is_running)
        self._stop_button.setVisible(controller.is_running)
        self._train_button.setVisible(not controller.is_running)
        self._train_button.setEnabled(self._shortages is not None and not shortage)
        self._method_editor.setEnabled(not controller.is_running)

    def _create_adapter_card(self, adapter: Adapter) -> Card:
        title = f"{adapter.name} · {_STATUS_TITLES[adapter.status]}"
        if (report := adapter.report) is None:
            return Card(FormRow(title, "It was deleted when feedback that it was trained on was erased."))
        buttons = []
        if report.is_accepted and not self._session.harken.options.dry_run:
            is_active = adapter.status == "active"
            text, operation = (
                ("Revert", self._service.revert_adapter) if is_active else ("Use", self._service.use_adapter)
            )
            on_click = partial(self._run_operation, partial(operation, adapter.name))
            buttons.append(Button(text, on_click, accessible_name=f"{text} {adapter.name}"))
        header = FormRow(title, report.format_origin(), *buttons, below=_create_check_list(report))
        return Card(header, *(FormRow(item.prompt, below=_create_comparison(item)) for item in report.replies))

    def _run_operation(self, operation: Callable[[], str]) -> None:
        run_in_background(self, operation, lambda _: self._query.reload(), self._session.show_error)


def _create_check_list(report: AdapterReport) -> QVBoxLayout:
    rows = [
        create_row(
            Icon("check", "muted", 16) if check.is_passed else Icon("alert", "error", 16),
            create_caption(
                f"{check.name}{'' if check.is_passed else ' failed'}: {check.format_result()}",
                "muted" if check.is_passed else "error",
            ),
        )
        for check in report.checks
    ]
    return create_column(*rows, spacing=2)


def _create_comparison(comparison: ReplyComparison) -> QHBoxLayout:
    layout = create_row(spacing=16)
    for title, reply in (("Before", comparison.before), ("After", comparison.after)):
        layout.addLayout(create_column(create_caption(title), Label(reply), None, spacing=1), 1)
    return layout
