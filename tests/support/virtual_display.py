"""A private X server or sway, which isolates tests from the developer's display."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.virtual_sound_card import wait_until

NOBODY_ID = 65534
SWAY_CONFIG = """
output HEADLESS-1 resolution {size}
xwayland disable
swaybg_command -
default_border none
set $mod Mod4
bindsym $mod+Return nop
"""


@contextmanager
def start_process(*command, **options):
    """Yield a subprocess that runs `command`, and terminate it by PID on exit."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class VirtualDisplay:
    def __init__(self, name, **variables):
        self.name = name
        self.env = {"DISPLAY": name, "WAYLAND_DISPLAY": "", "XDG_SESSION_TYPE": "x11", "QT_QPA_PLATFORM": "xcb"}
        self.env |= {"SWAYSOCK": "", "XDG_CURRENT_DESKTOP": "", **variables}

    def run_client(self, *command, check=True, **options):
        """Run a client, such as xdotool, and return its stdout."""
        result = subprocess.run(
            command, env=os.environ | self.env, check=check, capture_output=True, text=True, **options
        )
        return result.stdout

    def start_client(self, *command, **options):
        """Return a context manager that runs a client until the `with` block exits."""
        return start_process(*command, env=os.environ | self.env, **options)


@contextmanager
def start_private_display(window_manager=False, size="1280x900"):
    """Yield a `VirtualDisplay`. Clients connect to it when its `env` is added to their environment.

    Focusing and closing windows require `window_manager=True`.
    """
    with ExitStack() as stack:
        command = ("Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset")
        server = stack.enter_context(start_process(*command, stdout=subprocess.PIPE, text=True))
        display = VirtualDisplay(f":{int(server.stdout.readline())}")
        if window_manager:
            stack.enter_context(display.start_client("openbox", "--sm-disable"))
            assert wait_until(lambda: display.run_client("xdotool", "get_num_desktops", check=False).strip())
        yield display


@contextmanager
def start_private_sway(size="1280x900"):
    """Yield a `VirtualDisplay` for a headless sway. Its seat has no keyboard until a client attaches a virtual one."""
    with tempfile.TemporaryDirectory(prefix="sway") as directory_name:
        directory, credentials = Path(directory_name), {}
        (directory / "config").write_text(SWAY_CONFIG.format(size=size))
        if os.getuid() == 0:  # sway refuses to run as root.
            credentials = {"user": NOBODY_ID, "group": NOBODY_ID, "extra_groups": []}
            for path in (directory, directory / "config"):
                os.chown(path, NOBODY_ID, NOBODY_ID)
        env = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), directory_name) | {
            "SWAYSOCK": f"{directory}/ipc",
            "WLR_BACKENDS": "headless",
            "WLR_RENDERER": "pixman",
        }
        command = (shutil.which("sway") or "sway", "--unsupported-gpu", "--config", directory / "config")
        with start_process(*command, env=env, cwd=directory, **credentials):
            display = VirtualDisplay(
                "",
                WAYLAND_DISPLAY=f"{directory}/wayland-1",
                SWAYSOCK=env["SWAYSOCK"],
                XDG_SESSION_TYPE="wayland",
                XDG_CURRENT_DESKTOP="sway",
                QT_QPA_PLATFORM="wayland",
            )
            assert wait_until((directory / "ipc").exists)
            assert wait_until(
                lambda: "HEADLESS-1" in display.run_client("swaymsg", "-t", "get_workspaces", check=False)
            )
            yield display
