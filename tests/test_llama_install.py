"""How packaging/functions.sh installs llama-cpp-python: the real uv, a loopback index and miniature packages."""

import functools
import io
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv", path=f"{ROOT / '.uv/bin'}{os.pathsep}{os.environ['PATH']}")
pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="stands in for Debian's tools"),
    pytest.mark.skipif(not UV, reason="needs uv, which ./run installs"),
]

WHEEL_NAME = "llama_cpp_python-1.0-py3-none-any.whl"
MODULE = """
import diskcache
__version__ = "1.0"
def llama_backend_init(): pass
def llama_supports_gpu_offload(): return "cu" in BUILD or "vulkan" in BUILD
"""
BUILD_BACKEND = f"""
import os, shutil
def build_wheel(directory, config_settings=None, metadata_directory=None):
    backend = next((name for name in ("cuda", "vulkan") if name.upper() in os.environ.get("CMAKE_ARGS", "")), "cpu")
    with open(os.environ["LOG"], "a") as log:
        print("compiled", backend, file=log)
    shutil.copy(backend, os.path.join(directory, {WHEEL_NAME!r}))
    return {WHEEL_NAME!r}
"""
# As in the real CUDA wheel, the library finds its dependencies only in its own directory.
LOAD_CUDA = """
import pathlib
for name in ("cudart", "cublas", "cublasLt"):
    (pathlib.Path(__file__).parent / f"lib/lib{name}.so.12").read_bytes()
"""


def format_metadata(name, *requirements):
    return f"Metadata-Version: 2.2\nName: {name}\nVersion: 1.0\n" + "".join(
        f"Requires-Dist: {requirement}\n" for requirement in requirements
    )


def build_wheel(name, files, *requirements):
    info = f"{name.replace('-', '_')}-1.0.dist-info"
    files = files | {
        f"{info}/METADATA": format_metadata(name, *requirements),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return content.getvalue()


def build_llama_wheel(build, extra_code=""):
    files = {"llama_cpp/__init__.py": f"BUILD = {build!r}{MODULE}{extra_code}", "llama_cpp/lib/libllama.so": ""}
    return build_wheel("llama-cpp-python", files, "diskcache")


def build_llama_sdist():
    files = {
        "PKG-INFO": format_metadata("llama-cpp-python", "diskcache").encode(),
        "pyproject.toml": b'[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BUILD_BACKEND.encode(),
        **{backend: build_llama_wheel(f"source {backend}") for backend in ("cpu", "cuda", "vulkan")},
    }
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as sdist:
        for path, data in files.items():
            member = tarfile.TarInfo(f"llama_cpp_python-1.0/{path}")
            member.size = len(data)
            sdist.addfile(member, io.BytesIO(data))
    return content.getvalue()


class Machine:
    """Installations on one machine share uv's cache."""

    def __init__(self, directory, url):
        self.directory, self.url = directory, url
        (directory / "tools").mkdir()
        (directory / "tools/uv").symlink_to(UV)
        (directory / "tools/python3").symlink_to(Path(sys.executable).resolve())
        self.add_tool("apt-get", 'if [ "$1" = install ]; then echo "installed compiler" >>"$LOG"; fi')
        for name, script in {"dpkg-query": "exit 1", "sudo": '"$@"', "nvcc": "", "nvidia-smi": "exit 9"}.items():
            self.add_tool(name, script)
        (directory / "constraints.txt").write_text("llama-cpp-python==1.0\n")
        shutil.copy(ROOT / ".python-version", directory)
        (directory / "packaging").symlink_to(ROOT / "packaging")
        self.publish("main", "llama_cpp_python-1.0.tar.gz", build_llama_sdist())
        for name, paths in {
            "diskcache": ["diskcache.py"],
            "nvidia_cuda_runtime_cu12": ["nvidia/cuda_runtime/lib/libcudart.so.12"],
            "nvidia_cublas_cu12": ["nvidia/cublas/lib/libcublas.so.12", "nvidia/cublas/lib/libcublasLt.so.12"],
        }.items():
            self.publish("main", f"{name}-1.0-py3-none-any.whl", build_wheel(name, dict.fromkeys(paths, "")))

    def add_tool(self, name, script):
        (self.directory / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.directory / "tools" / name).chmod(0o755)

    def add_gpu(self):
        self.add_tool("nvidia-smi", "echo 'GPU 0: NVIDIA RTX 4060'")

    def add_vulkan_device(self, device_type, header_text="VK_EXT_layer_settings"):
        """Return the variables that select its SDK."""
        self.add_tool("vulkaninfo", f"echo 'deviceType = PHYSICAL_DEVICE_TYPE_{device_type}'")
        (self.directory / "include/vulkan").mkdir(parents=True, exist_ok=True)
        (self.directory / "include/vulkan/vulkan_core.h").write_text(header_text)
        return {"VULKAN_SDK": str(self.directory)}

    def publish(self, index, file_name, content):
        project_directory = self.directory / index / file_name.partition("-")[0].replace("_", "-")
        project_directory.mkdir(parents=True, exist_ok=True)
        (project_directory / file_name).write_bytes(content)

    def publish_prebuilt(self, index, extra_code=""):
        self.publish(f"whl/{index}", WHEEL_NAME, build_llama_wheel(f"prebuilt {index}", extra_code))

    def install(self, has_avx2=True, **variables):
        """Install into a new environment. Return the installed build, and the compilation steps that ran."""
        log = self.directory / "log"
        log.write_text("")
        script = f"""set -euo pipefail; root=$PWD scratch=$PWD; source packaging/functions.sh
            lacks_avx2() {{ return {int(has_avx2)}; }}
            has_amd_or_intel_gpu() {{ test -x tools/vulkaninfo; }}
            ensure_uv; test -x "$(find_python)"; create_environment "$root/my env"; install_llama "$root/my env"
            install_packages "$root/my env" llama-cpp-python
            "my env/bin/python" -c 'import llama_cpp; print(llama_cpp.BUILD)'"""
        env = {
            "PATH": f"{self.directory / 'tools'}:/usr/bin:/bin",
            "HOME": str(self.directory),
            "LOG": str(log),
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_DEFAULT_INDEX": f"{self.url}/main",
            "HARKEN_LLAMA_INDEX": f"{self.url}/whl",
        }
        command = ["bash", "-c", script]
        done = subprocess.run(command, cwd=self.directory, env=env | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()[-1], log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Machine(tmp_path, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_each_backend_gets_its_own_prebuilt_wheel_without_a_compiler(machine):
    machine.publish_prebuilt("cpu")
    machine.publish_prebuilt("metal")
    machine.publish_prebuilt("cu124", LOAD_CUDA)
    assert machine.install() == ("prebuilt cpu", [])
    machine.add_gpu()
    assert machine.install() == ("prebuilt cu124", [])
    machine.add_tool("uname", "echo Darwin arm64")
    assert machine.install() == ("prebuilt metal", [])


@pytest.mark.parametrize("failure", ["raise RuntimeError", "import os; os._exit(132)"])
def test_a_wheel_that_does_not_import_is_replaced_by_a_source_build(machine, failure):
    machine.publish_prebuilt("cpu", failure)
    assert machine.install() == ("source cpu", ["installed compiler", "compiled cpu"])


def test_a_cuda_wheel_that_detects_no_gpu_is_replaced(machine):
    machine.add_gpu()
    machine.publish_prebuilt("cu125", "llama_supports_gpu_offload = lambda: False")
    assert machine.install()[0] == "source cuda"


@pytest.mark.parametrize("options", [{"has_avx2": False}, {"CMAKE_ARGS": "-DGGML_BLAS=ON"}])
def test_an_old_processor_or_custom_flags_require_a_source_build(machine, options):
    machine.publish_prebuilt("cpu")
    assert machine.install(**options)[0] == "source cpu"


@pytest.mark.parametrize(
    ("device_type", "override", "expected"),
    [
        ("DISCRETE_GPU", "", "prebuilt vulkan"),
        ("DISCRETE_GPU", "0", "prebuilt cpu"),
        ("CPU", "", "prebuilt cpu"),
        ("INTEGRATED_GPU", "", "prebuilt cpu"),
        ("INTEGRATED_GPU", "1", "prebuilt vulkan"),
    ],
)
def test_vulkan_is_chosen_for_a_discrete_gpu_or_on_request(machine, device_type, override, expected):
    machine.publish_prebuilt("cpu")
    machine.publish_prebuilt("vulkan")
    assert machine.install(**machine.add_vulkan_device(device_type), HARKEN_VULKAN=override)[0] == expected


def test_vulkan_is_compiled_only_with_recent_headers(machine):
    machine.publish_prebuilt("cpu")
    assert machine.install(**machine.add_vulkan_device("DISCRETE_GPU"))[0] == "source vulkan"
    assert machine.install(**machine.add_vulkan_device("DISCRETE_GPU", header_text=""))[0] == "prebuilt cpu"


def test_an_unresponsive_index_times_out(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        started, url = time.monotonic(), f"http://127.0.0.1:{server.getsockname()[1]}"
        assert machine.install(HARKEN_LLAMA_INDEX=url, HARKEN_LLAMA_INDEX_TIMEOUT="1")[0] == "source cpu"
    assert time.monotonic() - started < 60  # uv's default is 30 s for each of four attempts


def test_source_builds_are_cached_separately_for_each_backend(machine):
    assert machine.install() == ("source cpu", ["installed compiler", "compiled cpu"])
    assert machine.install() == ("source cpu", ["installed compiler"])
    machine.add_gpu()
    assert machine.install() == ("source cuda", ["installed compiler", "compiled cuda"])
    assert machine.install() == ("source cuda", ["installed compiler"])
    machine.add_tool("nvidia-smi", "exit 9")
    assert machine.install() == ("source cpu", ["installed compiler"])
