"""CPU and memory management for engines."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # Parameters of glibc's `mallopt`.
_RETAINED_BLOCK_BYTES = 32 << 20  # The largest `M_MMAP_THRESHOLD` that glibc accepts.


def get_engine_thread_count(max_threads: int) -> int:
    """Return the usable physical core count, at most `max_threads`. Engines run in turn, so each may use all cores."""
    import psutil

    return min(psutil.cpu_count(logical=False) or 1, os.process_cpu_count() or 1, max_threads)


def retain_freed_memory() -> None:
    """Keep freed heap until `release_memory`. Faulting its tensors in afresh takes a tenth of an engine's run."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _RETAINED_BLOCK_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _RETAINED_BLOCK_BYTES)


def release_memory() -> None:
    """Return freed heap to the OS. Loading a model frees buffers as large as the model, and glibc retains them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
