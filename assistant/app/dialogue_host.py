"""Load the dialogue services on demand, and own the thread on which their turns run."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from assistant.errors import HarkenError
from assistant.events import ComponentStatusChanged, EventCallback, Notice
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.runtime.threads import SerialExecutor

_CLOSE_TIMEOUT_SECONDS = 5


class DialogueHost:
    """`build_services` may download the encoder and train the NLU, so it runs only on `load_services`."""

    def __init__(self, build_services: Callable[[], DialogueServices], emit: EventCallback) -> None:
        self.services: DialogueServices | None = None
        self.executor = SerialExecutor(lambda reason: emit(Notice(reason, "error")), name="dialogue")
        self._build_services = build_services
        self._emit = emit
        self._load_lock = threading.Lock()
        self._unavailable_reason = "Harken has not finished starting."

    def get_services(self) -> DialogueServices:
        """Return the services, or raise `HarkenError` with the reason that they are not loaded."""
        if self.services is None:
            raise HarkenError(self._unavailable_reason)
        return self.services

    def load_services(self) -> DialogueServices:
        with self._load_lock:
            if self.services:
                return self.services
            self._emit(ComponentStatusChanged("nlu", "loading"))
            try:
                self.services = self._build_services()
            except HarkenError as error:
                self._unavailable_reason = str(error)
                self._emit(ComponentStatusChanged("nlu", "failed", str(error)))
                raise
        self._emit(ComponentStatusChanged("nlu", "ready"))
        return self.services

    def call_and_wait[T](self, function: Callable[[DialogueServices], T]) -> T:
        """Load the services, and return the result of `function` on the dialogue thread."""
        services = self.load_services()
        return self.executor.submit_and_wait(lambda: function(services))

    def submit_if_loaded(self, function: Callable[[DialogueServices], object]) -> Future[object]:
        return self.executor.submit(lambda: self.services and function(self.services))

    def close(self, action_timeout_seconds: float) -> None:
        self.executor.close(_CLOSE_TIMEOUT_SECONDS)
        if self.services:
            self.services.close(action_timeout_seconds)
