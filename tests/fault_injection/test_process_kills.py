import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

from assistant.settings import toml_file
from assistant.storage.collections import Store
from tests.fault_injection.app_process import build_headless_env, run_cli
from tests.support.assistant_process import HARKEN_COMMAND

PIPE_OPTIONS = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}


def dump_collections(*collection_names):
    warnings = []
    with closing(Store.open_default(warnings.append)) as store:
        records = [record for name in collection_names for record in store.collection(name, dict).all().values()]
    assert warnings == []
    return str(records)


def kill_during_write(fork_server, rng):
    """Fork a writer, send it SIGKILL during a write and return the markers that it acknowledged."""
    print(file=fork_server.stdin)
    lines = [fork_server.stdout.readline() for _ in range(rng.choice([1, 3, 3, 5]))]
    time.sleep(rng.uniform(0, 0.008))  # A random point within the next write.
    os.kill(int(lines[0].removeprefix("doing")), signal.SIGKILL)
    while not lines[-1].startswith("died"):
        lines.append(fork_server.stdout.readline())
    assert lines.pop() == f"died -{signal.SIGKILL}\n"
    assert {line.split()[0] for line in lines} <= {"doing", "done"}
    return [line.split()[1] for line in lines if line.startswith("done")]


def test_acknowledged_writes_are_durable_and_atomic_across_100_kills():
    rng = random.Random(9)
    with subprocess.Popen([sys.executable, "-m", "tests.fault_injection.crash_writer"], **PIPE_OPTIONS) as fork_server:
        acknowledged = {marker for _ in range(100) for marker in kill_during_write(fork_server, rng)}
    settings, problems = toml_file.load()
    items = dump_collections("list_items")
    stored_markers = re.findall(
        r"w\d+x\d+y", f"{dump_collections('notes', 'reminders', 'timers')} {items} {settings.listening.vocabulary}"
    )
    assert len(acknowledged) >= 80
    assert (acknowledged - set(stored_markers), problems) == (set(), [])
    assert set(Counter(re.findall(r"w\d+x\d+y", items)).values()) == {3}


def test_acknowledged_cli_writes_survive_kill(isolated_home):
    with subprocess.Popen(
        [*HARKEN_COMMAND, "chat", "--llm", "none"], env=build_headless_env(isolated_home), **PIPE_OPTIONS
    ) as chat_process:
        chat_process.stdin.writelines(f"add {item} to my shopping list\n" for item in ("milk", "eggs", "rice", "soap"))
        assert "eggs" in chat_process.stdout.readline() + chat_process.stdout.readline()
        chat_process.kill()
    next_run = run_cli(isolated_home, "ask", "what is on my shopping list")
    assert ("milk" in next_run.stdout, "eggs" in next_run.stdout, next_run.stderr) == (True, True, "")
