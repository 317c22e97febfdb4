import subprocess
import sys
import time

import psutil
import pytest

from assistant.llm.suspension import ProcessSuspender


@pytest.fixture
def child_process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield psutil.Process(process.pid)
        process.kill()


def wait_for_status(process, is_stopped):
    deadline = time.monotonic() + 10
    while (process.status() == psutil.STATUS_STOPPED) != is_stopped:
        assert time.monotonic() < deadline, f"status is still {process.status()}"
        time.sleep(0.01)


def test_process_resumes_only_after_last_release(child_process):
    suspender = ProcessSuspender(timeout_seconds=60)
    with suspender.suspend_process(child_process.pid):
        second_suspension = suspender.suspend_process(child_process.pid)
        wait_for_status(child_process, is_stopped=True)
        second_suspension.release()
        second_suspension.release()
        assert child_process.status() == psutil.STATUS_STOPPED
    wait_for_status(child_process, is_stopped=False)


def test_unreleased_suspension_expires_and_cannot_end_a_later_one(child_process):
    suspender = ProcessSuspender(timeout_seconds=1)
    expired_suspension = suspender.suspend_process(child_process.pid)
    wait_for_status(child_process, is_stopped=True)
    wait_for_status(child_process, is_stopped=False)
    with suspender.suspend_process(child_process.pid):
        wait_for_status(child_process, is_stopped=True)
        expired_suspension.release()
        assert child_process.status() == psutil.STATUS_STOPPED
