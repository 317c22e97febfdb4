"""A Harken subprocess without audio devices or a display, whose clock and disk the test controls."""

import json
import os
import resource
import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil

from tests.support import models
from tests.support.assistant_process import HARKEN_COMMAND
from tests.support.virtual_sound_card import wait_until


def build_headless_env(home):
    """Return an environment rooted at `home`, with no sound server, display or D-Bus."""
    invalid_bus_address = f"unix:path={home}/nothing"
    env = os.environ | {"XDG_CONFIG_HOME": f"{home}/config", "XDG_DATA_HOME": f"{home}/data"}
    env |= {
        "DBUS_SESSION_BUS_ADDRESS": invalid_bus_address,
        "DBUS_SYSTEM_BUS_ADDRESS": invalid_bus_address,
        "DISPLAY": "",
    }
    env |= {"PULSE_SERVER": f"unix:{home}/nothing", "ALSA_CONFIG_PATH": os.devnull, "WAYLAND_DISPLAY": ""}
    return env


def run_cli(home, *arguments, **options):
    return subprocess.run(
        [*HARKEN_COMMAND, *arguments], env=build_headless_env(home), capture_output=True, text=True, **options
    )


@contextmanager
def simulate_full_disk(pid=0):
    """Make every file write by process `pid` fail, through RLIMIT_FSIZE.

    Unlike mounting a small file system, this needs no privileges, and it also applies to root.
    """
    _, hard_limit = original_limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, hard_limit))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, original_limits)


class HeadlessAssistantProcess:
    def __init__(self, home):
        self.home = home
        self.database_path = home / "data" / "harken" / "harken.db"
        self.output_lines = []
        command = [sys.executable, "-m", "tests.fault_injection.stdin_driver", models.fetch_stt(), models.fetch_voice()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(command, env=build_headless_env(home), text=True, bufsize=1, **pipes)
        threading.Thread(target=self._read_output, daemon=True).start()

    def __call__(self, text):
        """Submit `text` as a typed turn and return the reply."""
        first_line_index = len(self.output_lines)
        print(text, file=self.process.stdin)
        result_lines = wait_until(
            lambda: [line for line in self.output_lines[first_line_index:] if line.startswith('{"heard"')], 200
        )
        assert result_lines, "".join(self.output_lines)
        return json.loads(result_lines[0])["reply"]

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def find_notices(self, text):
        """Return the output lines that contain `text`, excluding turn results."""
        return [line for line in self.output_lines if text in line and not line.startswith('{"heard"')]

    def set_clock(self, now, during_suspend=False):
        print(json.dumps({"timestamp": now.timestamp(), "during_suspend": during_suspend}), file=self.process.stdin)

    def set_timezone(self, zone):
        print(json.dumps({"zone": zone}), file=self.process.stdin)

    @contextmanager
    def suspend_process(self):
        process = psutil.Process(self.process.pid)
        process.suspend()
        assert wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
        try:
            yield
        finally:
            process.resume()

    def _read_output(self):
        with self.process.stdout as output:
            for line in output:
                self.output_lines.append(line)
