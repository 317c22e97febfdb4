"""Running timers, and the next alarm or reminder."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFont, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from assistant.builtin_skills.calls import create_agenda_call
from assistant.events import Call, Scheduled
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.widgets.controls import Button, Icon, IconButton, Label, format_tooltip, set_variant
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import FlowLayout, ScrollColumn, clear_layout, create_row

_INITIAL_CHIP_COUNT, _CHIP_PAGE_SIZE = 4, 20
_MAX_HEIGHT_FRACTION = 0.2  # Relative to the window height.
_TICK_MS = 1000
_POLL_INTERVAL_MS = 10_000  # Another process may set an alarm, and "tomorrow" becomes "today".


def _get_identity_key(item: Scheduled) -> object:
    return item.kind, item.id, item.label, item.due is None


class AgendaChip(QFrame):
    def __init__(self, item: Scheduled, run_command: Callable[[Call], object]) -> None:
        super().__init__()
        set_variant(self, "card")
        self.time_label = Label(bold=True, wrap=False)
        tabular_font = self.time_label.font()
        tabular_font.setFeature(QFont.Tag("tnum"), 1)
        self.time_label.setFont(tabular_font)
        name = item.label or item.kind.capitalize()
        self.setToolTip(format_tooltip(name))
        label = Label(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 150), "muted", wrap=False)

        def create_button(icon_name: str, verb: Literal["pause", "resume", "cancel"]) -> IconButton:
            return IconButton(
                icon_name, f"{verb.capitalize()} {name}", lambda: run_command(create_agenda_call(item, verb)), 24
            )

        pause_buttons = (
            [create_button("pause", "pause") if item.due else create_button("play", "resume")]
            if item.kind == "timer"
            else []
        )
        buttons = create_row(*pause_buttons, create_button("close", "cancel"), spacing=0)
        create_row(
            Icon(item.kind, "accent", 17),
            self.time_label,
            label,
            buttons,
            parent=self,
            spacing=7,
            margins=(10, 4, 5, 4),
        )

    def show_time(self, item: Scheduled) -> None:
        if item.due is None:
            self.time_label.setText(f"{formatting.format_countdown(item.seconds_left or 0)} paused")
        elif item.seconds_left is not None:
            self.time_label.setText(formatting.format_countdown(round(item.seconds_left)))
        else:
            self.time_label.setText(formatting.format_datetime(item.due))


class AgendaView(ScrollColumn):
    def __init__(self, session: Session) -> None:
        self._chip_layout = FlowLayout()
        super().__init__(self._chip_layout, None, spacing=0, margins=(20, 4, 20, 2))
        self.setFixedHeight(0)
        self.setAccessibleName("Timers and alarms")
        self._session = session
        self.chips: list[AgendaChip] = []
        self._items: list[Scheduled] = []
        self._max_chips = _INITIAL_CHIP_COUNT
        self._refresh_timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._refresh_timer.timeout.connect(self._load_items)
        session.data_changed.connect(self._load_items)

    def showEvent(self, event: QShowEvent) -> None:
        self._load_items()

    def hideEvent(self, event: QHideEvent) -> None:
        self._refresh_timer.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_height()

    def _load_items(self) -> None:
        if self.isVisible() and (services := self._session.harken.services):
            run_in_background(self, services.scheduler.get_agenda, self._show_items, self._session.show_error)

    def _show_items(self, items: list[Scheduled]) -> None:
        next_alerts = itertools.islice((item for item in items if item.kind != "timer"), 1)
        items = [*(item for item in items if item.kind == "timer"), *next_alerts]
        has_changed = list(map(_get_identity_key, items)) != list(map(_get_identity_key, self._items))
        self._items = items
        if has_changed:
            self._rebuild_chips(self._max_chips)
        self._update_times()
        seconds_left = next((item.seconds_left for item in items if item.due and item.seconds_left), None)
        if self.isVisible():
            # Align ticks with the timer's whole seconds, so that the countdown neither skips nor repeats a value.
            self._refresh_timer.start(
                _POLL_INTERVAL_MS if seconds_left is None else round(((seconds_left - 0.5) % 1 + 0.5) * _TICK_MS)
            )

    def _rebuild_chips(self, max_chips: int) -> None:
        self._max_chips = max_chips
        self.chips = [AgendaChip(item, self._session.harken.run_command) for item in self._items[:max_chips]]
        widgets: list[QWidget] = [*self.chips]
        if hidden_count := len(self._items) - len(self.chips):
            widgets.append(
                Button(f"{hidden_count:,} more", partial(self._rebuild_chips, max_chips + _CHIP_PAGE_SIZE), "link")
            )
        if len(self.chips) > _INITIAL_CHIP_COUNT:
            widgets.append(Button("Fewer", partial(self._rebuild_chips, _INITIAL_CHIP_COUNT), "link"))
        with preserve_focus(self.content_widget):
            clear_layout(self._chip_layout)
            for widget in widgets:
                self._chip_layout.addWidget(widget)
                widget.show()  # The layout does not measure a widget until it is shown.
        self._update_times()

    def _update_times(self) -> None:
        for chip, item in zip(self.chips, self._items, strict=False):
            chip.show_time(item)
        self._update_height()

    def _update_height(self) -> None:
        content_height = self.body.heightForWidth(self.content_widget.width())
        self.setFixedHeight(min(content_height, round(self.window().height() * _MAX_HEIGHT_FRACTION)))
