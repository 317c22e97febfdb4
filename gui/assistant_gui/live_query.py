"""Keep a widget's data current while it is visible."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from assistant.runtime.threads import SerialExecutor
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background


class LiveQuery[T](QObject):
    """Runs `load` off the UI thread when `owner` is shown and when the data may have changed.

    `on_change` receives each result that differs from the last. A nonzero `poll_interval_ms` also detects the writes of
    other processes. At most one load is in progress, on `executor` or else on a new thread.
    """

    def __init__(
        self,
        owner: QWidget,
        session: Session,
        load: Callable[[], T],
        on_change: Callable[[T], object],
        poll_interval_ms: int = 0,
        executor: SerialExecutor | None = None,
    ) -> None:
        super().__init__(owner)
        self._owner, self._session, self._load, self._on_change = owner, session, load, on_change
        self._executor = executor
        self._last_result: tuple[T] | None = None
        self._is_loading = self._is_outdated = False
        self._poll_timer = QTimer(self, singleShot=True, interval=poll_interval_ms)
        self._poll_timer.timeout.connect(self.reload)
        session.data_changed.connect(self.reload)
        owner.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self.reload()
        return False

    def reload(self) -> None:
        self._is_outdated = self._is_loading
        if self._owner.isVisible() and not self._is_loading:
            self._is_loading = True
            run_in_background(self, self._load, self._on_loaded, self._on_error, self._executor)

    def _on_loaded(self, result: T) -> None:
        self._is_loading = False
        if self._last_result != (result,):
            self._last_result = (result,)
            self._on_change(result)
        if self._is_outdated:
            self.reload()
        elif self._poll_timer.interval():
            self._poll_timer.start()

    def _on_error(self, message: str) -> None:
        self._is_loading = False
        self._session.show_error(message)
