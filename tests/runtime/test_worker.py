import itertools
import os
import signal
import subprocess
import sys

import psutil
import pytest

from assistant.runtime.job import EngineError
from assistant.runtime.worker import Worker
from tests.support.virtual_sound_card import has_exited, wait_until


@pytest.fixture
def events():
    return []


@pytest.fixture
def worker(events, request):
    should_retry = getattr(request, "param", False)
    worker = Worker(
        "stt",
        "tests.runtime.fake_engine:FakeEngine",
        emit=events.append,
        hang_timeout_seconds=1,
        retry_on_crash=should_retry,
    )
    assert worker.wait()
    yield worker
    worker.close()


def test_next_job_runs_after_stream_is_cancelled(worker):
    stream = worker.submit("stream_integers")
    assert list(itertools.islice(stream, 3)) == [0, 1, 2]
    stream.cancel()
    assert worker.submit("double_number", 4).result() == 8


def test_cancel_callback_unblocks_job_without_restart(worker, events):
    job = worker.submit("block_until_cancelled")
    assert next(iter(job)) == "blocking"
    job.cancel()
    assert worker.submit("double_number", 4).result() == 8
    assert [event.status for event in events] == ["loading", "ready"]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["crash", "hang"])
def test_crash_or_hang_fails_job_and_restarts_engine(worker, events, fault):
    stream = worker.submit("stream_integers")
    os.kill(worker.pid, fault)
    with pytest.raises(EngineError, match="stopped unexpectedly"):
        stream.result()
    assert worker.submit("double_number", 1).result() == 2
    assert [event.status for event in events] == ["loading", "ready", "failed", "loading", "ready"]


def test_engine_in_busy_loop_is_restarted(worker):
    with pytest.raises(EngineError, match="stopped unexpectedly"):
        worker.submit("busy_loop").result()
    assert worker.submit("double_number", 1).result() == 2


@pytest.mark.parametrize("worker", [True], ids=["retry_on_crash"], indirect=True)
def test_retryable_job_is_retried_only_once(worker):
    os.kill(worker.pid, signal.SIGSTOP)
    job = worker.submit("double_number", 21)
    os.kill(worker.pid, signal.SIGKILL)
    assert job.result() == 42
    with pytest.raises(EngineError, match="stopped unexpectedly"):
        worker.submit("exit_process").result()


def test_engine_restarts_after_crash_backoff(worker, events, monkeypatch):
    monkeypatch.setattr("assistant.runtime.worker._MAX_CRASHES_PER_MINUTE", 0)
    monkeypatch.setattr("assistant.runtime.worker._RESTART_BACKOFF_SECONDS", 0.05)
    with pytest.raises(EngineError):
        worker.submit("exit_process").result()
    assert wait_until(lambda: worker.is_ready)
    assert worker.submit("double_number", 2).result() == 4


def test_load_error_is_reported_to_jobs(events):
    worker = Worker("stt", "tests.runtime.fake_engine:FakeEngine", True, emit=events.append)
    assert not worker.wait()
    with pytest.raises(EngineError, match="no good"):
        worker.submit("double_number", 1).result()


def test_suspended_engine_exits_with_parent():
    script = (
        "import os; from assistant.runtime.worker import Worker;"
        "worker = Worker('stt', 'tests.runtime.fake_engine:FakeEngine', emit=id); worker.wait();"
        "worker.submit('stream_integers');"
        "print(worker.pid, flush=True); os.kill(worker.pid, 19); os.kill(os.getpid(), 9)"
    )
    pid = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE).stdout)
    assert wait_until(lambda: not psutil.pid_exists(pid) or has_exited(psutil.Process(pid)))
