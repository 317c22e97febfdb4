"""Hardware detection. It is slow, so the store persists the model choice that results from it."""

import ctypes
import functools
import importlib.util
import platform
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

APPLE_GPU_NAME = "Apple GPU"
VULKAN_GPU_NAME = "Vulkan GPU"
_BYTES_PER_GB = 2**30


@dataclass(frozen=True)
class HardwareProfile:
    """Memory is in GB. An engine's GPU memory is 0 unless that engine can use the GPU."""

    cores: int
    memory: float
    gpu: str = ""
    whisper_gpu_memory: float = 0
    llama_gpu_memory: float = 0

    def meets_requirements(self, requirements: Mapping[str, float]) -> bool:
        return all(getattr(self, resource) >= minimum for resource, minimum in requirements.items())


@functools.cache
def detect_hardware() -> HardwareProfile:
    cores = psutil.cpu_count(logical=False) or 1
    memory = psutil.virtual_memory().total / _BYTES_PER_GB
    if (sys.platform, platform.machine()) == ("darwin", "arm64"):
        # Metal can use about two thirds of the unified memory.
        return HardwareProfile(
            cores, memory, APPLE_GPU_NAME, 0, memory * 2 / 3 if _has_native_library("llama_cpp", "*ggml-metal*") else 0
        )
    gpu, gpu_memory = _query_nvidia_gpu()
    if not gpu:
        # The installer keeps a Vulkan build only if it finds a GPU. Its memory is unknown, so it selects no model.
        return HardwareProfile(
            cores, memory, VULKAN_GPU_NAME if _has_native_library("llama_cpp", "*ggml-vulkan*") else ""
        )
    has_cublas = _has_native_library("nvidia", "*cublas*12*") or _can_load_system_cublas()
    return HardwareProfile(
        cores,
        memory,
        gpu,
        gpu_memory if has_cublas else 0,
        gpu_memory if _has_native_library("llama_cpp", "*ggml-cuda*") else 0,
    )


def _query_nvidia_gpu() -> tuple[str, float]:
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    try:
        name, megabytes = subprocess.run(query, capture_output=True, text=True, timeout=10).stdout.rsplit(",", 1)
        return name, float(megabytes) / 1024
    except OSError, ValueError, subprocess.TimeoutExpired:
        return "", 0


def _can_load_system_cublas() -> bool:
    """Load cuBLAS 12 by the name and search path that CTranslate2 uses, whichever other versions are installed."""
    try:
        ctypes.CDLL("cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12", winmode=0)
    except OSError:
        return False
    return True


def _has_native_library(package: str, library_pattern: str) -> bool:
    """Return whether `package` contains a file that matches `library_pattern`, without importing it."""
    spec = importlib.util.find_spec(package)
    directories = (spec and spec.submodule_search_locations) or ()
    return any(any(Path(directory).rglob(library_pattern)) for directory in directories)
