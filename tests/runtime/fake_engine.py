"""An engine in a module of its own, so that a worker process starts without importing pytest."""

import itertools
import os
import threading
import time

from assistant.errors import HarkenError
from assistant.runtime.cancellation import register_cancel_callback


class FakeEngine:
    description = "for tests"

    def __init__(self, should_fail=False):
        if should_fail:
            raise HarkenError("The model is no good.")

    def double_number(self, number):
        return 2 * number

    def busy_loop(self):
        while True:
            pass

    def block_until_cancelled(self):
        stopped = threading.Event()
        register_cancel_callback(stopped.set)
        yield "blocking"
        stopped.wait()

    def exit_process(self):
        os._exit(1)

    def stream_integers(self):
        for number in itertools.count():
            time.sleep(0.001)
            yield number
