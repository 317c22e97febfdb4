"""The Qt window."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assistant.settings.overrides import Options


def main(options: Options) -> int:
    """Open the window, or raise that of a running instance, and return the exit code when the user quits."""
    from assistant.runtime import control_socket

    if control_socket.send_command("ping" if options.hidden else "show"):
        return 0

    from assistant_gui.launch import run

    return run(options)
