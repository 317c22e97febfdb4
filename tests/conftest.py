"""Distributes the tests, and isolates each test's settings and data. Downloaded models are shared."""

import itertools
import os
import time
import zoneinfo
from importlib.resources import files

import pytest
from hypothesis import HealthCheck, settings

import assistant  # noqa: F401  (disables telemetry before any library is imported)
from tests.support.encoder_cache import memoize_forward_pass

# In descending order of duration, so that the pytest workers finish together.
SLOW_DIRECTORIES = ("app", "fault_injection", "chat", "gui", "desktop", "builtin_skills", "compatibility", "asr")

# Each engine in a child process gets one thread: with more threads than cores, they busy-wait for one another.
os.environ["PYTHON_CPU_COUNT"] = "1"

# Python, libc and child processes all use UTC and the pinned tzdata package, never the machine's zone or database.
os.environ.update(TZ="UTC", PYTHONTZPATH="", TZDIR=str(files("tzdata") / "zoneinfo"))
zoneinfo.reset_tzpath()
zoneinfo.ZoneInfo.clear_cache()
if hasattr(time, "tzset"):
    time.tzset()

settings.register_profile(
    "harken", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("harken")


def get_group_name(item):
    return item.path.relative_to(item.config.rootpath / "tests").parts[0]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Run each directory in one pytest worker: its fixtures start once, and the real-time tests never overlap."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(get_group_name(item)))
    ranks = {name: rank for rank, name in enumerate(SLOW_DIRECTORIES)}
    items.sort(key=lambda item: ranks.get(get_group_name(item), len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def configure_shared_services():
    from assistant.embeddings.encoder import Encoder

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "_run_model", memoize_forward_pass(Encoder._run_model))
        # Otherwise CPU load defers an action, and its reply is "I'm working on it."
        patch.setattr("assistant.pipeline.command_runner.ACTION_TIMEOUT_SECONDS", 60)
        yield


@pytest.fixture(scope="session")
def home_paths(tmp_path_factory):
    """An iterator of unused paths. `mktemp` for each test would list all previous directories every time."""
    parent_directory = tmp_path_factory.mktemp("home", numbered=False)
    return (parent_directory / str(index) for index in itertools.count())


@pytest.fixture(autouse=True)
def isolated_home(home_paths, monkeypatch):
    home = next(home_paths)
    home.mkdir(mode=0o700)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    return home
