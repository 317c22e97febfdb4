import socket
import subprocess
import sys
import time

import httpx2
import pytest

from assistant.events import NetworkRequestSent, Notice
from tests.support import models


@pytest.fixture
def closed_port():
    """A loopback port that this process has bound but does not listen on."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield bound_socket.getsockname()[1]


@pytest.fixture
def server_address():
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        port = probe_socket.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --n_ctx 512 --n_threads 1 --n_threads_batch 1 --api_key sesame"
    command = [
        sys.executable,
        "-m",
        "llama_cpp.server",
        "--model",
        models.fetch_llm(),
        "--logits_all",
        "0",
        *options.split(),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                try:
                    httpx2.get(f"http://127.0.0.1:{port}/v1/models", trust_env=False)
                    break
                except httpx2.TransportError:
                    time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def test_remote_reply_emits_network_request_event(create_chat_driver, server_address):
    driver = create_chat_driver(remote={"address": f"http://{server_address}/v1", "key": "sesame"})
    assert driver("Thank you.")
    assert driver.get_events(NetworkRequestSent) == []
    driver.manager.reset()
    assert "Paris" in driver("What is the capital of France?")
    assert driver.get_events(NetworkRequestSent) == [NetworkRequestSent(server_address)]

    driver.apply_settings(remote={"address": f"http://{server_address}/v1", "key": "wrong"})
    assert "status 401" in driver("What is the capital of Spain?")


def test_unreachable_server_falls_back_to_local_model(llm_driver, closed_port):
    llm_driver.apply_settings(remote={"address": f"http://127.0.0.1:{closed_port}/v1", "key": "sesame"})
    assert "Paris" in llm_driver("What is the capital of France?")
    assert "can't be reached" in llm_driver.get_events(Notice)[0].text
