"""Kills a worker process that hangs or exceeds a resource limit while it has pending work."""

import contextlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from assistant.runtime.threads import start_daemon_thread

if TYPE_CHECKING:
    import psutil

type Violation = Literal["hang", "cpu", "memory"]

# (maximum time without a response, maximum time without a response or any CPU use)
_LOADING_TIMEOUTS_SECONDS = (600.0, 60.0)
_CPU_STALL_TIMEOUT_SECONDS = 8.0
_RESOURCE_POLL_INTERVAL_SECONDS = 0.05


@dataclass(frozen=True)
class ResourceLimits:
    cpu_seconds: float  # Per job. Unlike wall-clock time, CPU time does not depend on system load.
    memory_mb: int


class Watchdog(ABC):
    def __init__(self, pid: int, has_pending_work: Callable[[], bool], poll_interval_seconds: float) -> None:
        self.violation: Violation | None = None  # Set before the process is killed.
        self._poll_interval_seconds = poll_interval_seconds
        start_daemon_thread(self._monitor_process, pid, has_pending_work)

    @abstractmethod
    def record_response(self) -> None: ...

    @abstractmethod
    def _detect_violation(self, process: psutil.Process) -> Violation | None: ...

    def _monitor_process(self, pid: int, has_pending_work: Callable[[], bool]) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            while process.is_running():
                time.sleep(self._poll_interval_seconds)
                if has_pending_work() and (violation := self._detect_violation(process)):
                    self.violation = violation
                    process.kill()
                    return


class HangWatchdog(Watchdog):
    """Sums poll intervals instead of reading a clock, so that system suspend does not count toward a timeout."""

    def __init__(self, pid: int, has_pending_work: Callable[[], bool], timeout_seconds: float) -> None:
        self._timeouts = _LOADING_TIMEOUTS_SECONDS
        self._loaded_timeouts = (timeout_seconds, min(timeout_seconds, _CPU_STALL_TIMEOUT_SECONDS))
        self._unresponsive_seconds = self._stalled_seconds = self._cpu_seconds = 0.0
        super().__init__(pid, has_pending_work, self._loaded_timeouts[1] / 8)

    def record_response(self) -> None:
        self._unresponsive_seconds = self._stalled_seconds = 0.0
        self._timeouts = self._loaded_timeouts

    def _detect_violation(self, process: psutil.Process) -> Violation | None:
        previous_cpu_seconds, self._cpu_seconds = self._cpu_seconds, sum(process.cpu_times())
        is_stalled = self._cpu_seconds == previous_cpu_seconds
        self._unresponsive_seconds += self._poll_interval_seconds
        self._stalled_seconds = self._stalled_seconds + self._poll_interval_seconds if is_stalled else 0.0
        response_timeout, stall_timeout = self._timeouts
        if self._unresponsive_seconds > response_timeout or self._stalled_seconds > stall_timeout:
            return "hang"
        return None


class ResourceWatchdog(Watchdog):
    """Limits resident memory, and the CPU time used since the first poll after the last response."""

    def __init__(self, pid: int, has_pending_work: Callable[[], bool], limits: ResourceLimits) -> None:
        self._limits = limits
        self._baseline_cpu_seconds: float | None = None
        super().__init__(pid, has_pending_work, _RESOURCE_POLL_INTERVAL_SECONDS)

    def record_response(self) -> None:
        self._baseline_cpu_seconds = None

    def _detect_violation(self, process: psutil.Process) -> Violation | None:
        cpu_times = process.cpu_times()
        cpu_seconds = cpu_times.user + cpu_times.system
        if (baseline := self._baseline_cpu_seconds) is None:
            baseline = self._baseline_cpu_seconds = cpu_seconds
        if cpu_seconds - baseline > self._limits.cpu_seconds:
            return "cpu"
        if process.memory_info().rss > self._limits.memory_mb * 1e6:
            return "memory"
        return None
