"""Run blocking work off the UI thread and deliver its result on the UI thread."""

import contextlib
import functools
from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from assistant.errors import HarkenError, log_failure
from assistant.runtime.threads import SerialExecutor, start_daemon_thread
from assistant_models import ModelError


class _CallbackDispatcher(QObject):
    callback_posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.callback_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    def _invoke_callback(self, callback: Callable[[], object]) -> None:
        callback()


@functools.cache
def _get_dispatcher() -> _CallbackDispatcher:
    return _CallbackDispatcher()


def bind_to_ui_thread[T](owner: QObject, callback: Callable[[T], object]) -> Callable[[T], None]:
    """Return a thread-safe function that queues `callback` on the UI thread, unless `owner` is deleted first."""
    dispatcher = _get_dispatcher()

    def post_callback(value: T) -> None:
        with contextlib.suppress(RuntimeError):  # Qt has shut down and deleted the dispatcher.
            dispatcher.callback_posted.emit(lambda: shiboken6.isValid(owner) and callback(value))

    return post_callback


def run_in_background[T](
    owner: QObject,
    task: Callable[[], T],
    on_success: Callable[[T], object],
    on_error: Callable[[str], object],
    executor: SerialExecutor | None = None,
) -> None:
    """Run `task` on `executor`, or by default on a new daemon thread, which does not delay exit."""
    post_result, post_error = bind_to_ui_thread(owner, on_success), bind_to_ui_thread(owner, on_error)

    def run_task() -> None:
        try:
            post_result(task())
        except (HarkenError, ModelError) as error:
            post_error(str(error))
        except Exception as error:
            log_failure("Background task", error)
            post_error(f"Something went wrong: {type(error).__name__}: {error}")

    if executor:
        executor.submit(run_task)
    else:
        start_daemon_thread(run_task)
