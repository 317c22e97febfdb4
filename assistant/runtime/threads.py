"""The only module that starts threads. Background threads are daemons, so a hung call never blocks process exit."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from assistant.errors import format_user_error

type DaemonThread = threading.Thread

_thread_state = threading.local()  # On a `SerialExecutor`'s thread, `task_lock` is that executor's lock.


def start_daemon_thread[*Arguments](
    function: Callable[[*Arguments], object], *arguments: *Arguments, name: str | None = None
) -> DaemonThread:
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


def schedule_call(delay_seconds: float, function: Callable[[], object]) -> threading.Timer:
    """Call `function` on a daemon thread after `delay_seconds`, unless the returned timer is cancelled first."""
    timer = threading.Timer(delay_seconds, function)
    timer.daemon = True
    timer.start()
    return timer


def map_in_parallel[T, R](function: Callable[[T], R], items: Iterable[T], max_threads: int) -> list[R]:
    """Return `function(item)` for each of `items`, in order."""
    with ThreadPoolExecutor(max_threads) as pool:
        return list(pool.map(function, items))


class DaemonTask[T](Future[T]):
    """The future of a function that runs on a daemon thread."""

    def wait_until_done(self, timeout_seconds: float) -> bool:
        return bool(wait([self], timeout_seconds).done)


def submit_daemon_task[T](function: Callable[[], T], name: str | None = None) -> DaemonTask[T]:
    """Run `function` on a dedicated daemon thread. A standard executor would join a hung `function` at exit."""
    task: DaemonTask[T] = DaemonTask()
    start_daemon_thread(_resolve_future, task, function, name=name)
    return task


class SerialExecutor:
    """Runs functions on one daemon thread, in submission order."""

    def __init__(self, on_failure: Callable[[str], None] | None = None, name: str | None = None) -> None:
        self._on_failure = on_failure
        self._task_lock = threading.Lock()
        self._task_queue: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._thread = start_daemon_thread(self._run_tasks, name=name)

    def submit[T](self, function: Callable[[], T]) -> Future[T]:
        """Queue `function`. If it raises, `on_failure` receives the user-facing message."""
        future = self._enqueue_task(function)
        future.add_done_callback(self._report_failure)
        return future

    def submit_and_wait[T](self, function: Callable[[], T]) -> T:
        """Return the result of `function`. Its exception is raised here and does not reach `on_failure`."""
        return self._enqueue_task(function).result()

    def call_exclusively[T](self, function: Callable[[], T]) -> T:
        """Run `function` on the calling thread, between two queued functions or inside `allow_exclusive_calls`."""
        with self._task_lock:
            return function()

    def close(self, timeout_seconds: float | None = 0) -> None:
        """Stop after the queued functions; wait up to `timeout_seconds` for them, or indefinitely if it is None."""
        self._task_queue.put(None)
        self._thread.join(timeout_seconds)

    def _enqueue_task[T](self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._task_queue.put((future, function))
        return future

    def _report_failure(self, future: Future[Any]) -> None:
        if self._on_failure and not future.cancelled() and (error := future.exception()):
            self._on_failure(format_user_error(error))

    def _run_tasks(self) -> None:
        _thread_state.task_lock = self._task_lock
        for future, function in iter(self._task_queue.get, None):
            with self._task_lock:
                _resolve_future(future, function)


@contextlib.contextmanager
def allow_exclusive_calls() -> Iterator[None]:
    """Mark a long wait that touches no shared state, during which this thread's executor admits `call_exclusively`."""
    if not (task_lock := getattr(_thread_state, "task_lock", None)):
        yield
        return
    task_lock.release()
    try:
        yield
    finally:
        task_lock.acquire()


def _resolve_future[T](future: Future[T], function: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except BaseException as error:  # Includes the SystemExit of a skill that calls `sys.exit`.
            future.set_exception(error)
