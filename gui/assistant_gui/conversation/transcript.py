"""The scrolling transcript of the current conversation."""

from collections import deque
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from assistant.events import (
    AnnouncementIssued,
    AssistantState,
    Event,
    InterimTranscript,
    NetworkRequestSent,
    ResponseUpdated,
    StateChanged,
    ToolStepStarted,
    TurnFinished,
    TurnResult,
    TurnStarted,
    UtteranceIgnored,
)
from assistant.storage.history import HistoryRecord
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.conversation.turn_view import IgnoredView, MessageBubble, StatusLine, TurnView, create_past_turn_view
from assistant_gui.widgets.controls import notify_screen_reader
from assistant_gui.widgets.layouts import ScrollColumn, create_column, delete_widget

MAX_VISIBLE_ENTRIES = 60  # Older turns are available on the history page.
_MAX_RESTORED_ENTRIES = 8


class TranscriptView(ScrollColumn):
    def __init__(self, session: Session, empty_state: QWidget) -> None:
        self._entry_layout = create_column(spacing=16)
        self._interim_bubble = MessageBubble(variant="ghost")
        self._truncation_notice = StatusLine("history", "Earlier turns are in the history, if it is switched on.")
        super().__init__(
            empty_state,
            self._truncation_notice,
            self._entry_layout,
            self._interim_bubble,
            None,
            spacing=16,
            margins=(20, 8, 20, 12),
        )
        self.body.setStretch(0, 1000)
        self.setAccessibleName("Conversation")
        self._session, self._empty_state = session, empty_state
        self._entries: deque[QWidget] = deque()
        self.turns: dict[int, TurnView] = {}
        self._undo_target: TurnView | None = None
        self._is_auto_scrolling = True
        self._interim_bubble.hide()
        self._truncation_notice.hide()
        scroll_bar = self.verticalScrollBar()
        scroll_bar.rangeChanged.connect(self._scroll_to_end)
        scroll_bar.valueChanged.connect(
            lambda value: setattr(self, "_is_auto_scrolling", value >= scroll_bar.maximum() - 4)
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        session.event_received.connect(self._on_event)

    def clear(self) -> None:
        while self._entries:
            self._remove_entry(self._entries[0])
        self._truncation_notice.hide()
        self._show_interim_transcript("")

    def show_past_turns(self, records: Sequence[HistoryRecord]) -> None:
        self.clear()
        self._truncation_notice.setVisible(len(records) > _MAX_RESTORED_ENTRIES)
        for record in records[-_MAX_RESTORED_ENTRIES:]:
            self._add_entry(create_past_turn_view(self._session, record))
        self.append_entry(StatusLine("history", f"Continued from: {formatting.format_datetime(records[-1].at)}"))

    def append_entry(self, entry: QWidget) -> None:
        """Add `entry` and scroll to it."""
        self._is_auto_scrolling = True
        self._add_entry(entry)

    def _on_event(self, event: Event) -> None:
        match event:
            case InterimTranscript(text):
                self._show_interim_transcript(text)
            case TurnStarted(turn, transcript, replaced_turn):
                if replaced_turn in self.turns:
                    self._remove_entry(self.turns[replaced_turn])
                self._add_turn(turn, transcript)
            case ResponseUpdated(turn, outcome) if turn in self.turns:
                self._mark_undone(self.turns[turn], outcome)
                self.turns[turn].show_outcome(outcome)
            case ToolStepStarted(request, tool_title) if self.turns:
                self.turns[max(self.turns)].show_tool_step(request, tool_title)
            case TurnFinished(turn, outcome, interrupted, timings, unspoken) if turn in self.turns:
                self._mark_undone(self.turns[turn], outcome)
                self.turns[turn].finish_turn(outcome, interrupted, timings, unspoken)
                self._undo_target = None
                notify_screen_reader(self, outcome.reply)
                if outcome.actions:  # A command, such as "good answer", may have changed a stored rating.
                    for view in self.turns.values():
                        view.refresh_rating()
            case UtteranceIgnored(reason, transcript):
                # An open microphone rejects many utterances, so consecutive rejections share one entry.
                if (
                    self._entries
                    and isinstance(last_entry := self._entries[-1], IgnoredView)
                    and not last_entry.drawer.active_button
                ):
                    self._remove_entry(last_entry)
                self._add_entry(IgnoredView(self._session, reason, transcript))
                self._show_interim_transcript("")
            case AnnouncementIssued(text):
                self._add_entry(StatusLine("reminder", text))
                notify_screen_reader(self, text)
            case NetworkRequestSent(address):
                self._add_entry(StatusLine("globe", f"Left this computer: text was sent to {address}"))
            case StateChanged(AssistantState.IDLE | AssistantState.MUTED):
                self._show_interim_transcript("")

    def _add_turn(self, turn: int, transcript: str) -> None:
        for earlier_view in self.turns.values():
            earlier_view.hide_latest_turn_controls()
        view = self.turns[turn] = TurnView(self._session, transcript)
        view.undo_requested.connect(lambda token: self._request_undo(view, token))
        self.append_entry(view)
        self._show_interim_transcript("")

    def _request_undo(self, view: TurnView, token: int) -> None:
        self._undo_target = view
        self._session.harken.undo_turn(token)

    def _mark_undone(self, current_view: TurnView, outcome: TurnResult) -> None:
        """Mark the turn that `outcome` reverses: the one whose Undo was clicked, else the latest with that action."""
        if not outcome.undone or current_view.outcome.undone:
            return
        for view in filter(None, [self._undo_target, *reversed(self.turns.values())]):
            if not view.undone and any(action.ok and action.name in outcome.undone for action in view.outcome.actions):
                view.show_undone(outcome.undone)
                return

    def _show_interim_transcript(self, text: str) -> None:
        self._interim_bubble.text.show_text(text)
        self._interim_bubble.setVisible(bool(text))
        self._empty_state.setVisible(not text and not self._entries)

    def _add_entry(self, entry: QWidget) -> None:
        self._empty_state.hide()
        self._entries.append(entry)
        self._entry_layout.addWidget(entry)
        if len(self._entries) > MAX_VISIBLE_ENTRIES:
            self._remove_entry(self._entries[0])
            self._truncation_notice.show()

    def _remove_entry(self, entry: QWidget) -> None:
        self._entries.remove(entry)
        self.turns = {turn: view for turn, view in self.turns.items() if view is not entry}
        if entry is self._undo_target:
            self._undo_target = None
        delete_widget(entry)

    def _scroll_to_end(self, _minimum: int, maximum: int) -> None:
        if self._is_auto_scrolling and self._entries:
            self.verticalScrollBar().setValue(maximum)
