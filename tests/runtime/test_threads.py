import threading

from assistant.runtime.threads import SerialExecutor, allow_exclusive_calls, submit_daemon_task


def test_exclusive_call_runs_only_while_the_task_allows_it():
    executor, events = SerialExecutor(), []
    started, may_wait, may_finish = threading.Event(), threading.Event(), threading.Event()

    def run_task():
        started.set()
        may_wait.wait()
        events.append("task waits")
        with allow_exclusive_calls():
            may_finish.wait()
        events.append("task finishes")

    future = executor.submit(run_task)
    started.wait()
    call = submit_daemon_task(lambda: executor.call_exclusively(lambda: events.append("exclusive call")))
    assert not call.wait_until_done(0.05)
    may_wait.set()
    call.result(5)
    may_finish.set()
    future.result(5)
    executor.close()
    assert events == ["task waits", "exclusive call", "task finishes"]
