"""Privacy checks on a default GUI run with one spoken and one typed turn, with all processes under strace."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from assistant import paths
from assistant.storage.collections import Store
from tests.fault_injection.app_process import build_headless_env
from tests.support.assistant_process import HARKEN_COMMAND, get_small_model_options
from tests.support.dialogue_driver import get_shared_driver
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_display import start_private_display
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

TRACED_SYSCALLS = "socket,bind,/^open,creat,/^mkdir,/^rename,/^link,/^symlink,execve"
EXPECTED_WRITE_PATTERN = re.compile(
    r"""~/\.(config|local|local/share|cache)
    | ~/\.config/harken
    | ~/\.local/share/harken (/control | /(harken\.db|history\.sqlite3) (\.new|\.lock)? (-journal)?)?
    | ~/\.cache/harken/ (nlu(/.*)? | [\w-]+\.npz\w* | models/\w+/auto)  # trained on Harken's own examples
    | (~/\.cache|/var/cache)/fontconfig(/.*)?
    | ~/tmp/ ((tmp)?\w{8} | cc\w{6}\.[.\w]+)  # ctypes asks the compiler where libpulse is
    | /dev/shm/jack.*  # PortAudio looks for a JACK server
    | /dev/(null|tty|shm/sem\..*|dri/.*|snd/.*)
    | CARD/cookie
    | /proc/.*""",
    re.VERBOSE,
)


def build_new_user_env(home):
    """Return a minimal environment for `home` with no opt-out variables. Only the cache directory is shared."""
    (home / "tmp").mkdir()
    (home / ".cache").mkdir()
    (home / ".cache" / "harken").symlink_to(paths.get_cache_directory())
    env = {name: os.environ[name] for name in ("PATH", "LANG", "LD_LIBRARY_PATH") if name in os.environ}
    buses = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), f"unix:path={home}/nothing")
    return env | buses | {"HOME": str(home), "TMPDIR": f"{home}/tmp", "PYTHONDONTWRITEBYTECODE": "1"}


def file_contains(file, text):
    return file.exists() and text.encode() in file.read_bytes().lower()


@pytest.fixture(scope="module")
def traced_run(tmp_path_factory):
    home, log_directory = tmp_path_factory.mktemp("me"), tmp_path_factory.mktemp("logs")
    data_directory = home / ".local" / "share" / "harken"
    strace_command = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-z",
        "-e",
        f"trace={TRACED_SYSCALLS}",
        "-o",
        log_directory / "calls",
    ]
    get_shared_driver()  # Fill the NLU cache first: training is slow under strace.
    request_audio = synthesize_speech("Add bananas to my shopping list.")

    def try_spoken_request(timeout_seconds):
        """Speak the request once and return whether it was stored. GUI readiness is unobservable, so callers retry."""
        display.run_client("xdotool", "keydown", "ctrl+alt+space")
        card.play_into_microphone(request_audio)
        display.run_client("xdotool", "keyup", "ctrl+alt+space")
        return wait_until(lambda: file_contains(data_directory / "harken.db", "bananas"), timeout_seconds)

    with (
        VirtualSoundCard() as card,
        start_private_display(window_manager=True) as display,
        (log_directory / "output").open("w") as output,
    ):
        env = build_new_user_env(home) | card.env_overrides | display.env
        command = [*strace_command, *HARKEN_COMMAND, *get_small_model_options()]
        with psutil.Popen(command, env=env, stdout=output, stderr=output, umask=0) as tracer:
            try:
                assert wait_until(lambda: file_contains(log_directory / "calls", "libllama"), 200)
                assert any(map(try_spoken_request, (4, 30, 90)))
                display.run_client("xdotool", "type", "What is the capital of France?")
                display.run_client("xdotool", "key", "Return")
                assert wait_until(lambda: file_contains(data_directory / "history.sqlite3", "france"), 60)
                modes = {
                    path: path.stat().st_mode
                    for path in (home / ".config" / "harken", data_directory, *data_directory.iterdir())
                }
            finally:
                for child in tracer.children():
                    child.terminate()
    calls = (log_directory / "calls").read_text().replace(str(paths.get_cache_directory()), f"{home}/.cache/harken")
    calls = calls.replace(str(home), "~").replace(str(card.runtime_directory), "CARD")
    return SimpleNamespace(
        calls=calls.splitlines(), output=(log_directory / "output").read_text(), modes=modes, home=home
    )


def test_trace_covers_every_engine(traced_run):
    for library in ("libportaudio", "libctranslate2", "libllama", "onnxruntime", "libQt6Widgets"):
        assert any(library in call for call in traced_run.calls), library


def test_no_process_opens_network_socket(traced_run):
    assert {match[1] for call in traced_run.calls if (match := re.search(r" socket\((\w+)", call))} == {"AF_UNIX"}


def test_only_expected_files_are_written(traced_run):
    write_pattern = re.compile(r"O_WRONLY|O_RDWR|O_CREAT| (creat|bind|mkdir\w*|rename\w*|(sym)?link\w*)\(")
    written_paths = {
        path for call in traced_run.calls if write_pattern.search(call) for path in re.findall(r'"([^"]+)"', call)
    }
    assert "~/.local/share/harken/history.sqlite3" in written_paths
    assert {path for path in written_paths if not EXPECTED_WRITE_PATTERN.fullmatch(path)} == set()


def test_no_audio_is_stored(traced_run):
    files = [file for directory in (".local", ".config", "tmp") for file in (traced_run.home / directory).rglob("*")]
    dump_sizes = []
    for database in (file for file in files if file.is_file() and file.stat().st_size):
        with closing(sqlite3.connect(database)) as db:
            dump_sizes.append(len("".join(db.iterdump())))
    assert 0 < sum(dump_sizes) < 16_000  # One second of speech takes 32,000 bytes.


def test_data_and_control_socket_are_private_with_zero_umask(traced_run):
    assert "control" in [path.name for path in traced_run.modes]
    assert [path for path, mode in traced_run.modes.items() if mode & 0o077] == []


def test_user_text_is_not_logged(traced_run):
    assert not re.search("banana|france|paris", traced_run.output, re.IGNORECASE)


def test_opening_store_restores_private_permissions():
    Store.open_default().close()
    for path in (exposed_paths := [paths.get_data_directory() / "harken.db", paths.get_data_directory()]):
        path.chmod(0o755)
    with closing(Store.open_default()):
        assert [path.stat().st_mode & 0o077 for path in exposed_paths] == [0, 0]


FAULTY_CLI_SCRIPT = """
import threading, assistant.cli, assistant.pipeline.dialogue_manager

def raise_value_error(_, request):
    thread = threading.Thread(target=float, args=request.hypotheses)
    thread.start()
    thread.join()
    return int(*request.hypotheses)

assistant.pipeline.dialogue_manager.DialogueManager.plan_turn = raise_value_error
assistant.cli.main()
"""


def test_exception_log_has_type_and_location_but_no_user_text(isolated_home):
    command = [sys.executable, "-c", FAULTY_CLI_SCRIPT, "ask", "my password is swordfish"]
    result = subprocess.run(command, env=build_headless_env(isolated_home), capture_output=True, text=True)
    assert (result.stderr.count("failed from ValueError"), "in raise_value_error" in result.stderr) == (2, True)
    assert "swordfish" not in result.stdout + result.stderr
