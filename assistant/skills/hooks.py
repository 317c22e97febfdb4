"""Call the hooks through which skills provide names, phrases, agenda entries and due alerts."""

from collections.abc import Callable, Iterable
from typing import Any

from assistant.errors import HarkenError
from assistant.runtime.threads import DaemonTask, submit_daemon_task
from assistant.skills.api import Context
from assistant.skills.error_boundary import call_skill_code

HOOK_TIMEOUT_SECONDS = 0.05  # Applies to third-party skills only.

type Hook[T] = Callable[[Context[Any]], Iterable[T]]


class HookRunner:
    def __init__(self) -> None:
        self._pending_tasks: dict[object, DaemonTask[list[Any]]] = {}

    def call_hook[T](self, hook: Hook[T], context: Context[Any]) -> list[T]:
        """Return the results of `hook`, or [] if it fails or times out. A later call collects a late result."""

        def collect_results() -> list[T]:
            try:
                return call_skill_code(context.skill, lambda: list(hook(context)))
            except HarkenError:
                return []

        if hook.__module__.startswith("assistant."):
            return collect_results()
        overdue_task = self._pending_tasks.pop(hook, None)
        task = overdue_task or submit_daemon_task(collect_results)
        if task.wait_until_done(0 if overdue_task else HOOK_TIMEOUT_SECONDS):
            return task.result()
        self._pending_tasks[hook] = task
        return []
