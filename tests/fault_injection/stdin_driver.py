"""A variant of `harken listen` that reads one typed turn or JSON clock change per line of stdin."""

import json
import os
import sys
import time

import time_machine

from assistant.cli.session import open_session
from assistant.settings.overrides import Options


class FakeSystemClock:
    """Patches Python's clock functions, since a test must not set the kernel's clocks or suspend the machine."""

    def __init__(self):
        self._wall_clock = time_machine.travel(time.time()).start()
        self._suspended_seconds = 0
        real_clock_gettime = time.clock_gettime
        time.clock_gettime = lambda clock_id: (
            real_clock_gettime(clock_id) + self._suspended_seconds * (clock_id == time.CLOCK_BOOTTIME)
        )

    def apply_change(self, zone=None, timestamp=None, during_suspend=False):
        if zone:
            os.environ["TZ"] = zone
        if timestamp:
            self._suspended_seconds += (timestamp - time.time()) * during_suspend
            self._wall_clock.move_to(timestamp)


def main(stt_path, voice_path):
    system_clock = FakeSystemClock()
    with open_session(Options(stt_path, "none", voice_path), as_json=True) as (assistant, _):
        assistant.start()
        for line in sys.stdin:
            if line.startswith("{"):  # Apply on the thread that reads the clocks, so that both change atomically.
                assistant._components.dialogue.executor.submit_and_wait(
                    lambda line=line: system_clock.apply_change(**json.loads(line))
                )
            else:
                assistant.send_text(line.strip())


if __name__ == "__main__":
    main(*sys.argv[1:])
