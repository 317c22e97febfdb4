import ctypes
import sys

import pytest

from assistant_models import hardware


@pytest.mark.parametrize(
    ("platform", "installed_libraries", "expected_memory"),
    [
        ("linux", {"libcublas.so.13", "libcublas.so.12"}, 8),
        ("linux", {"libcublas.so.13"}, 0),
        ("win32", {"cublas64_12.dll"}, 8),
        ("win32", set(), 0),
    ],
)
def test_whisper_uses_gpu_only_with_cublas_12(monkeypatch, platform, installed_libraries, expected_memory):
    def load_library(name, **_):
        if name not in installed_libraries:
            raise OSError(name)

    monkeypatch.setattr(hardware, "_query_nvidia_gpu", lambda: ("GeForce GTX 1080", 8))
    monkeypatch.setattr(hardware, "_has_native_library", lambda *_: False)
    monkeypatch.setattr(ctypes, "CDLL", load_library)
    monkeypatch.setattr(sys, "platform", platform)
    assert hardware.detect_hardware.__wrapped__().whisper_gpu_memory == expected_memory
