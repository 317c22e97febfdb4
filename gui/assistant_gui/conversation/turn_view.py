"""Widgets that display one turn: its transcript, actions and reply."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from assistant.events import Route, TurnResult
from assistant.storage.history import HistoryRecord
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.conversation.cards import ActionCard
from assistant_gui.conversation.drawer import Drawer
from assistant_gui.conversation.feedback import FeedbackBar
from assistant_gui.conversation.teaching import create_teach_button
from assistant_gui.widgets.controls import (
    Button,
    CopyButton,
    Icon,
    Label,
    ProgressBar,
    create_caption,
    create_frame,
    format_tooltip,
)
from assistant_gui.widgets.layouts import (
    CachedHeightWidget,
    FlowLayout,
    clear_layout,
    create_column,
    create_row,
    wrap_layout,
)
from assistant_gui.widgets.markdown_label import RichTextView

_MAX_SOURCE_LINK_WIDTH = 260
_ROUTE_LABELS = {
    Route.COMMAND: "A command",
    Route.ASK: "Something was missing, so Harken asked",
    Route.CHAT: "No command, so Harken conversed",
    Route.IGNORED: "Nothing",
}


class MessageBubble(QWidget):
    """A right-aligned bubble that displays the user's utterance."""

    def __init__(self, text: str = "", variant: str = "bubble") -> None:
        super().__init__()
        self.text = RichTextView("You said")
        self.text.show_text(text)
        frame = create_frame(variant)
        create_row(self.text, parent=frame, margins=(14, 9, 14, 9))
        create_row(None, frame, parent=self, margins=(48, 0, 0, 0))


class TurnDetails(QWidget):
    """A table of the transcript, the recognized intents and the latency of each stage."""

    def __init__(self, outcome: TurnResult, timings: Mapping[str, float]) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(1, 1)
        fields = {"Heard": outcome.heard, "Understood": ", ".join(outcome.intents) or _ROUTE_LABELS[outcome.route]}
        for row, (name, value) in enumerate(fields.items()):
            grid.addWidget(Label(name, "muted", 0.92, wrap=False), row, 0)
            grid.addWidget(Label(value, scale=0.92), row, 1, 1, 2)
        max_milliseconds = max([1, *timings.values()])
        for row, (stage, milliseconds) in enumerate(timings.items(), start=len(fields)):
            bar = ProgressBar(stage)
            bar.set_progress(milliseconds, max_milliseconds)
            grid.addWidget(Label(formatting.format_title(stage), "muted", 0.92, wrap=False), row, 0)
            grid.addWidget(bar, row, 1)
            grid.addWidget(Label(f"{milliseconds:,.0f} ms", scale=0.92, wrap=False), row, 2)


class TurnView(CachedHeightWidget):
    """If `is_redacted`, the turn's text is a placeholder, so the buttons that act on it are omitted.

    If `is_past`, its cards omit the current data, which may differ from what the turn reported.
    """

    undo_requested = Signal(object)  # Argument: the undo token.

    def __init__(self, session: Session, transcript: str, is_redacted: bool = False, is_past: bool = False) -> None:
        super().__init__()
        self._session, self._is_redacted, self._is_past = session, is_redacted, is_past
        self.outcome = TurnResult(transcript, Route.IGNORED)
        self.reply = RichTextView("Harken said")
        self.cards: list[ActionCard] = []
        self.undone = False
        self._timings: Mapping[str, float] = {}
        self._tool_steps: dict[str, str] = {}
        self._undo_button: Button | None = None
        self._feedback: FeedbackBar | None = None
        self._drawer, self._status_label = Drawer(), create_caption()
        self._details_button = self._drawer.create_toggle_button(
            "info", "Details", lambda: TurnDetails(self.outcome, self._timings)
        )
        teach_buttons = (
            [create_teach_button(session, self._drawer, transcript)] if transcript and not is_redacted else []
        )
        copy_buttons = [] if is_redacted else [CopyButton("Copy the reply", lambda: self.outcome.reply)]
        self._tool_layout = create_row(*copy_buttons, *teach_buttons, self._details_button, spacing=0)
        self._toolbar = wrap_layout(self._tool_layout)
        size_policy = self._toolbar.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)
        self._toolbar.setSizePolicy(size_policy)
        self._card_layout, self._option_layout = create_column(spacing=6), FlowLayout()
        self._option_panel = wrap_layout(self._option_layout)
        self._source_layout = FlowLayout()
        self._source_panel = wrap_layout(self._source_layout)
        self._footer = create_row(None)
        reply_column = create_column(None, self.reply, self._status_label, None, spacing=4)
        reply_row = create_row(reply_column, create_column(self._toolbar, None), margins=(2, 0, 0, 0))
        reply_row.setStretch(1, 0)
        reply_section = create_column(reply_row, self._source_panel, self._footer, spacing=0)
        bubbles = [MessageBubble(transcript)] if transcript else []
        create_column(
            *bubbles, self._card_layout, reply_section, self._option_panel, self._drawer, parent=self, spacing=10
        )
        self._toolbar.hide()
        self._option_panel.hide()
        self._source_panel.hide()

    def show_outcome(self, outcome: TurnResult) -> None:
        previous, self.outcome = self.outcome, outcome
        if outcome.route is Route.CHAT and previous.route is not Route.CHAT:
            self._footer.addWidget(self._toolbar)  # Aligns the toolbar with the feedback buttons.
        # A skill's reply quotes the user ("2 * 3 * 4"); only the language model writes markdown.
        if outcome.route is Route.CHAT or outcome.prompt:
            self.reply.show_markdown(outcome.reply)
        else:
            self.reply.show_text(outcome.reply)
        if (outcome.actions, outcome.undo_token) != (previous.actions, previous.undo_token):
            self._show_actions()
        if outcome.sources != previous.sources:
            clear_layout(self._source_layout)
            for source in outcome.sources:
                self._source_layout.addWidget(self._create_source_link(Path(source)))
            self._source_panel.setVisible(bool(outcome.sources))
        if outcome.options != previous.options:
            clear_layout(self._option_layout)
            for option in outcome.options:
                self._option_layout.addWidget(self._create_option_button(option))
            self._option_panel.setVisible(bool(outcome.options))

    def finish_turn(
        self, outcome: TurnResult, interrupted: bool, timings: Mapping[str, float], unspoken: str = ""
    ) -> None:
        self.show_outcome(outcome)
        if unspoken:
            self.reply.mark_suffix(outcome.reply, unspoken)
        if not outcome.reply:
            self.reply.hide()
        self._status_label.show_text(
            "Interrupted. The grey text was not spoken." if unspoken else "Interrupted" if interrupted else ""
        )
        self._timings = timings
        self._toolbar.show()
        is_ratable = outcome.route is Route.CHAT and outcome.reply and not self._is_redacted
        if is_ratable and (services := self._session.harken.services):
            self._feedback = FeedbackBar(self._session, services.feedback, self._drawer, outcome)
            self._footer.insertWidget(0, self._feedback)

    def show_tool_step(self, request: str, tool_title: str) -> None:
        """Add a step to the list of those under way, which the action cards replace."""
        self._tool_steps[request] = f"{tool_title}: “{request}”" if tool_title else f"Working out “{request}”…"
        self._status_label.show_text("\n".join(self._tool_steps.values()))

    def add_tool_button(self, button: QWidget) -> None:
        self._tool_layout.addWidget(button)

    def hide_latest_turn_controls(self) -> None:
        """Hide the option and regenerate buttons, which apply only to the latest turn."""
        self._option_panel.hide()
        if self._feedback:
            self._feedback.regenerate_button.hide()

    def refresh_rating(self) -> None:
        if self._feedback:
            self._feedback.load_rating()

    def show_undone(self, command_names: tuple[str, ...]) -> None:
        self.undone = True
        for card in self.cards:
            if card.name in command_names:
                card.show_undone()
        if self._undo_button:
            self._undo_button.hide()

    def _create_option_button(self, text: str) -> Button:
        return Button(capitalize_first(text), lambda: self._session.harken.send_text(text), "chip")

    def _create_source_link(self, path: Path) -> Button:
        def open_source() -> None:
            desktop = self._session.harken.desktop
            run_in_background(self, lambda: desktop.open_file(path), lambda _: None, self._session.show_error)

        title = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, _MAX_SOURCE_LINK_WIDTH)
        link = Button(title, open_source, "link", f"Open {path.name}")
        link.setToolTip(format_tooltip(str(path)))
        return link

    def _show_actions(self) -> None:
        clear_layout(self._card_layout)
        self.cards = [
            ActionCard(self._session, action, shows_data=not self._is_past) for action in self.outcome.actions
        ]
        for card in self.cards:
            self._card_layout.addWidget(card)
        self._undo_button = None
        if self.cards and (token := self.outcome.undo_token) is not None:
            title = "Undo" if len(self.cards) == 1 else "Undo all"
            self._undo_button = Button(title, lambda: self.undo_requested.emit(token), "link")
            self.cards[-1].row_layout.addWidget(self._undo_button)


def create_past_turn_view(session: Session, record: HistoryRecord) -> TurnView:
    view = TurnView(session, record.outcome.heard, is_redacted=record.outcome.sensitive, is_past=True)
    view.finish_turn(record.outcome, record.interrupted, record.timings, record.unspoken)
    view.hide_latest_turn_controls()
    view.refresh_rating()
    return view


class StatusLine(CachedHeightWidget):
    """An icon and a caption, displayed between turns."""

    def __init__(self, icon_name: str, text: str) -> None:
        super().__init__()
        self.row_layout = create_row(Icon(icon_name, size=16), create_caption(text), margins=(2, 0, 0, 0))
        self.body = create_column(self.row_layout, parent=self)


class IgnoredView(StatusLine):
    def __init__(self, session: Session, reason: str, transcript: str) -> None:
        super().__init__("off", f"Ignored “{transcript}”: {reason}" if transcript else f"Ignored: {reason}")
        self.drawer = Drawer()
        self.body.addWidget(self.drawer)
        if transcript:
            self.row_layout.addWidget(create_teach_button(session, self.drawer, transcript))
