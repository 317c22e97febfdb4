"""./run and the launcher's installer, with scripts in place of the package managers. CI runs the real ones."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stands in for Debian's tools")

UV = r"""
case "$*" in
--version) echo "uv 0.14.1 (stand-in)" ;;
"python find"*) [ -z "$NO_PYTHON" ] || [ -f "$LOG.python" ] || exit 2; echo /usr/bin/python3.14 ;;
"python install"*) echo "uv $*" >>"$LOG"; [ -z "$OFFLINE" ] && touch "$LOG.python" ;;
venv*)
  for venv; do :; done
  mkdir -p "$venv/bin"; cp "$STAND_INS/python" "$venv/bin"; echo "version_info = 3.14.8" >"$venv/pyvenv.cfg" ;;
*--default-index*) exit 2 ;;
"pip install"*llama-cpp-python==*)
  echo "llama $CMAKE_ARGS" >>"$LOG"
  case $CMAKE_ARGS in *CUDA=ON*) [ -z "$CUDA_FAILS" ] || exit 1 ;; esac
  [ -z "$COMPILER_FAILS" ] && touch "$(dirname "$5")/llama" ;;
"pip install"*)
  echo "uv $*" | tee -a "$LOG"
  [ -z "$PIP_FAILS" ] || exit 1
  harken=$(dirname "$5")/harken
  printf '#!/bin/sh\npwd; printf "[%%s]" "$@"; cat' >"$harken"; chmod +x "$harken" ;;
esac
"""
VENV_PYTHON = r"""
bin=$(dirname "$0")
case "$*" in
--version) sed 's/.*=/Python/' "$bin/../pyvenv.cfg" ;;
*llama_cpp*) [ -f "$bin/llama" ] ;;
"-m "*) echo "python $*" >>"$LOG" ;;
esac
"""
SYSTEM_PYTHON = r"""
[ -z "$NO_PIP" ] || grep -q python3-pip "$LOG" || exit 1
[ "$3" = install ] || exit 0
while [ "$1" != --target ]; do shift; done
echo "pip $3" >>"$LOG"; mkdir -p "$2/bin"; cp "$STAND_INS/uv" "$2/bin"
"""
CURL = r"""
[ -z "$OFFLINE" ] || exit 6
while [ "$1" != --output ]; do shift; done
echo 'mkdir -p "$UV_UNMANAGED_INSTALL"; cp "$STAND_INS/uv" "$UV_UNMANAGED_INSTALL"; echo installer >>"$LOG"' >"$2"
"""
DPKG_QUERY = 'case $4 in libportaudio2|xvfb|g++|python3-pip) exit 1;; esac; echo "install ok installed"'


class Checkout:
    def __init__(self, directory):
        self.root, self._tools, self._log = directory / "my checkout", directory / "tools", directory / "log"
        shutil.copytree(ROOT / "packaging", self.root / "packaging")
        for name in ("run", ".python-version", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        (self._tools / "stand-ins").mkdir(parents=True)
        self.install_fake_tool("stand-ins/uv", UV)
        self.install_fake_tool("stand-ins/python", VENV_PYTHON)
        self.install_fake_tool("uv", UV)
        self.install_fake_tool("python3", SYSTEM_PYTHON)
        self.install_fake_tool("curl", CURL)
        self.install_fake_tool("apt-get", 'echo "apt-get $*" >>"$LOG"')
        self.install_fake_tool("dpkg-query", DPKG_QUERY)
        self.install_fake_tool("sudo", '"$@"')
        self.install_fake_tool("nvcc", "")
        self.install_fake_tool("nvidia-smi", "exit 9")

    def install_fake_tool(self, name, script):
        (self._tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self._tools / name).chmod(0o755)

    def run(self, *arguments, **variables):
        self._log.write_text("")
        env = os.environ | {"PATH": f"{self._tools}:{os.environ['PATH']}", "LOG": str(self._log)} | variables
        env |= {"STAND_INS": str(self._tools / "stand-ins"), "XDG_CACHE_HOME": str(self._tools / "cache")}
        command = [self.root / "run", *arguments]
        done = subprocess.run(command, input="typed", env=env, cwd=self._tools, capture_output=True, text=True)
        self.log = self._log.read_text()
        return done


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_first_start_installs_and_preserves_working_directory_arguments_and_streams(checkout, tmp_path):
    done = checkout.run("ask", "two words", "")
    assert done.stdout == f"{tmp_path / 'tools'}\n[ask][two words][]typed"
    assert "system packages with apt-get: libportaudio2\n" in done.stderr
    assert "-DLLAVA_BUILD=OFF" in checkout.log and "CUDA" not in checkout.log and "gpu" not in checkout.log


def test_later_starts_install_nothing_until_the_pins_change(checkout):
    checkout.run()
    assert (checkout.run().stderr, checkout.log) == ("", "")
    os.utime(checkout.root / ".venv/installed-app", (1, 1))
    checkout.run()
    assert "--editable" in checkout.log and "LLAVA_BUILD" not in checkout.log


def test_a_failed_installation_is_tried_again(checkout):
    assert checkout.run(PIP_FAILS="1").returncode == 1
    assert checkout.run().returncode == 0 and "--editable" in checkout.log


def test_harken_starts_even_if_the_system_packages_cannot_be_had(checkout):
    checkout.install_fake_tool("apt-get", "exit 100")
    done = checkout.run()
    assert done.returncode == 0 and "could not be installed" in done.stderr


@pytest.mark.parametrize(
    ("missing", "expected"), [("dovecot-*", ["mask", "install", "unmask", "disable"]), ("xvfb", ["install"])]
)
def test_a_new_mail_server_is_never_started_or_left_enabled(checkout, missing, expected):
    checkout.install_fake_tool("dpkg-query", f'case $4 in {missing}) exit 1;; esac; echo "install ok installed"')
    checkout.install_fake_tool("systemctl", 'echo "systemctl $*" >>"$LOG"')
    checkout.run("setup")
    assert re.findall(r"^(?:systemctl|apt-get) (?!update)(\w+)", checkout.log, re.MULTILINE) == expected


def test_a_moved_checkout_gets_a_new_environment(checkout):
    checkout.run()
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    assert "making a Python environment" in checkout.run().stderr


@pytest.mark.parametrize(("cuda_fails", "builds"), [("", [True]), ("1", [True, False])])
def test_a_gpu_gets_cuda_if_that_compiles(checkout, cuda_fails, builds):
    checkout.install_fake_tool("nvidia-smi", "echo 'GPU 0: NVIDIA RTX 4060'")
    assert checkout.run(CUDA_FAILS=cuda_fails).returncode == 0
    assert ["CUDA=ON" in line for line in checkout.log.splitlines() if line.startswith("llama")] == builds
    assert ".[gpu]" in checkout.log


def test_an_environment_of_another_python_version_is_replaced(checkout):
    checkout.run()
    (checkout.root / ".venv/pyvenv.cfg").write_text("version = 3.11.2\n")
    (checkout.root / ".venv/stale").touch()
    assert checkout.run().returncode == 0
    assert "3.14" in (checkout.root / ".venv/pyvenv.cfg").read_text()
    assert not (checkout.root / ".venv/stale").exists()


def test_python_is_downloaded_only_if_it_is_missing(checkout):
    checkout.run()
    assert "python install" not in checkout.log
    shutil.rmtree(checkout.root / ".venv")
    assert checkout.run(NO_PYTHON="1").returncode == 0
    assert "uv python install --no-bin 3.14" in checkout.log


def test_a_failed_python_download_is_explained_and_keeps_the_old_environment(checkout):
    (checkout.root / ".venv").mkdir()
    (checkout.root / ".venv/pyvenv.cfg").write_text("version = 3.11.2\n")
    done = checkout.run(NO_PYTHON="1", OFFLINE="1")
    assert done.returncode == 1 and "Python 3.14 could not be downloaded" in done.stderr
    assert (checkout.root / ".venv/pyvenv.cfg").exists()


@pytest.mark.parametrize("unusable_uv", ["exit 127", "echo 'uv 0.4.30'"])
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ["pip uv"]),
        ({"NO_PIP": "1"}, ["installer"]),
        ({"NO_PIP": "1", "OFFLINE": "1"}, ["python3-pip", "pip uv"]),
    ],
)
def test_a_missing_or_outdated_uv_is_installed(checkout, unusable_uv, variables, expected):
    checkout.install_fake_tool("uv", unusable_uv)
    assert checkout.run(**variables).returncode == 0
    assert [step for step in ("installer", "python3-pip", "pip uv") if step in checkout.log] == expected


def test_a_failure_to_install_uv_is_explained(checkout):
    checkout.install_fake_tool("uv", "exit 127")
    checkout.install_fake_tool("apt-get", "exit 100")
    done = checkout.run(NO_PIP="1", OFFLINE="1")
    assert done.returncode == 1 and "or newer could not be installed" in done.stderr


def test_a_failed_compilation_stops_the_installation(checkout):
    done = checkout.run(COMPILER_FAILS="1")
    assert done.returncode == 1 and "llama.cpp could not be installed" in done.stderr
    assert "--editable" not in checkout.log


def test_every_dependency_has_a_lower_bound_and_a_pin_that_satisfies_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    for requirement in map(Requirement, chain(project["dependencies"], *project["optional-dependencies"].values())):
        assert ">=" in str(requirement.specifier), requirement
        assert pins[requirement.name] in requirement.specifier, requirement


def test_the_tests_get_their_tools_and_models(checkout):
    checkout.run()
    checkout.run("test", "-k", "timer")
    assert "xvfb" in checkout.log and ".[dev]" in checkout.log
    assert checkout.log.endswith("python -m tests.support.models\npython -m pytest -k timer\n")


@pytest.mark.parametrize(("pulseaudio_check", "expected"), [("exit 0", []), ("exit 1", ["wireplumber"])])
def test_the_tests_never_replace_the_desktops_sound_server(checkout, pulseaudio_check, expected):
    checkout.install_fake_tool("dpkg-query", "exit 1")
    checkout.install_fake_tool("pipewire-pulse", "")
    checkout.install_fake_tool("pulseaudio", pulseaudio_check)
    checkout.run("test")
    assert [name for name in ("pulseaudio", "wireplumber") if name in checkout.log.split()] == expected


def test_the_launcher_is_valid_wherever_harken_is_and_can_be_removed(tmp_path):
    program = tmp_path / 'my "$apps"' / "harken"
    program.parent.mkdir()
    program.touch(0o755)
    data = Path(os.environ["XDG_DATA_HOME"])
    subprocess.run([ROOT / "packaging/install-launcher.sh", program], check=True)
    (entry,), (metainfo,), (icon,) = (list(data.rglob(f"*.{suffix}")) for suffix in ("desktop", "xml", "svg"))
    subprocess.run(["desktop-file-validate", entry], check=True)
    subprocess.run(["appstreamcli", "validate", "--no-net", metainfo], check=True)
    assert rf'Exec="{tmp_path}/my \\"\\$apps\\"/harken" ptt toggle' in entry.read_text()
    assert icon.read_text().startswith("<svg")
    subprocess.run([ROOT / "packaging/install-launcher.sh", "--remove"], check=True)
    assert not any(file.is_file() for file in data.rglob("*"))


def test_only_training_installs_the_trainer_and_into_its_own_environment(checkout):
    checkout.run("train", "--list")
    assert "trl" not in checkout.log
    assert "[train][--method][dpo]" in checkout.run("train", "--method", "dpo").stdout
    (command,) = (line for line in checkout.log.splitlines() if "trl" in line)
    assert "/.venv/training/bin/python" in command and "[dev]" not in checkout.log
    assert (checkout.run("train").stderr, checkout.log) == ("", "")
