import contextlib
import stat

from assistant import paths
from assistant.runtime import control_socket


def test_command_is_delivered_over_private_socket():
    commands = []
    assert not control_socket.send_command("start")
    with contextlib.closing(control_socket.ControlSocket(commands.append)):
        assert control_socket.send_command("toggle")
        assert stat.S_IMODE(paths.get_data_directory().stat().st_mode) == 0o700
    assert commands == ["toggle"]
    assert not control_socket.send_command("stop")
