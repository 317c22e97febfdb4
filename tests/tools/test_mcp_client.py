import contextlib
import json
import shlex
import socket
import subprocess
import time

import psutil
import pytest
from pydantic import ValidationError

from assistant.settings.chat_schema import ToolServer
from assistant.tools import mcp_client
from assistant.tools.mcp_client import McpConnection

SECRETS = {("tools", "Desk.API_KEY"): "s3cret"}


@contextlib.contextmanager
def open_connection(events=None, **settings):
    emit = (events if events is not None else []).append
    with contextlib.closing(McpConnection(ToolServer(name="Desk", **settings), emit)) as connection:
        connection.startup_finished.wait()
        yield connection


@pytest.fixture(scope="module", autouse=True)
def _fake_keyring():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mcp_client, "get_secret", lambda *key: SECRETS.get(key, ""))
        yield


@pytest.fixture(scope="module")
def connection(server_command):
    with open_connection(command=server_command, environment={"REGION": "north"}, secrets=["API_KEY"]) as connection:
        yield connection


def test_structured_content_and_embedded_resources_are_read(connection):
    assert json.loads(connection.call_tool("get_structured_only", {})) == {"balance": "€950"}
    assert connection.call_tool("get_embedded_resource", {}) == "The memo's text"


def test_environment_and_secrets_reach_the_server(connection):
    values = [connection.call_tool("get_environment_variable", {"name": name}) for name in ("REGION", "API_KEY")]
    assert values == ["north", "s3cret"]


def test_server_that_has_exited_is_restarted_by_the_next_call(connection):
    process_id = connection.call_tool("get_process_id", {})
    psutil.Process(int(process_id)).kill()
    assert connection.call_tool("get_process_id", {}) != process_id


@pytest.mark.parametrize(
    ("settings", "expected_reason"),
    [
        ({"command": "no-such-program-anywhere"}, "no-such-program-anywhere"),
        ({"command": "true", "secrets": ["MISSING"]}, "MISSING is not in the keyring"),
    ],
)
def test_startup_failure_names_the_server_and_the_cause(settings, expected_reason):
    events = []
    with open_connection(events, **settings) as connection:
        assert connection.status == "failed" and expected_reason in connection.error_message
    assert "Desk could not be started" in events[0].text


def test_http_server_receives_the_token(server_command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with subprocess.Popen([*shlex.split(server_command), str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not psutil.Process(process.pid).net_connections():
                time.sleep(0.05)
            with open_connection(address=f"http://127.0.0.1:{port}/mcp", secrets=["API_KEY"]) as connection:
                assert connection.call_tool("get_authorization_header", {}) == "Bearer s3cret"
                assert all(tool.is_open_world for tool in connection.tools)
        finally:
            process.kill()


@pytest.mark.parametrize("settings", [{}, {"command": "serve", "address": "http://localhost/mcp"}])
def test_server_needs_exactly_one_transport(settings):
    with pytest.raises(ValidationError, match="either a command or an address"):
        ToolServer(name="Desk", **settings)
