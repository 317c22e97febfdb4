import shlex
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def log_path(tmp_path_factory):
    return tmp_path_factory.mktemp("desk") / "changes"


@pytest.fixture(scope="package")
def server_command(log_path):
    return shlex.join([sys.executable, str(Path(__file__).with_name("mcp_server.py")), str(log_path)])
