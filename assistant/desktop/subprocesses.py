"""Runs external programs from an argument list, never through a shell."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

_CREATE_NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def run_program(argv: Sequence[str], stdin: str = "", env: Mapping[str, str] | None = None, timeout: float = 10) -> str:
    """Call `run_binary_program` with UTF-8 text."""
    return run_binary_program(argv, stdin.encode(errors="replace"), env, timeout).decode(errors="replace")


def run_binary_program(
    argv: Sequence[str], stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 10
) -> bytes:
    """Run `argv` and return its stdout. On a non-zero exit code, raise HarkenError with the last line of stderr."""
    program_name = Path(argv[0]).name
    try:
        result = subprocess.run(
            argv,
            input=stdin,
            env=build_child_environment() | dict(env or {}),
            capture_output=True,
            timeout=timeout,
            creationflags=_CREATE_NO_WINDOW,
        )
    except OSError as error:
        raise HarkenError(f"That needs the program {program_name}, which isn't installed.") from error
    except subprocess.TimeoutExpired as error:
        raise HarkenError(f"{program_name} didn't answer in time.") from error
    if result.returncode:
        stderr = result.stderr.decode(errors="replace")
        reason = stderr.strip().rpartition("\n")[2].rstrip(".") or f"exit code {result.returncode}"
        raise HarkenError(f"{program_name} failed: {reason}.")
    return result.stdout


def launch_program(
    argv: Sequence[str], error_message: str, working_directory: Path | None = None, startup_seconds: float = 0.15
) -> None:
    """Start `argv` as a detached process.

    Raises HarkenError with `error_message` if it cannot start, or exits with a non-zero code within `startup_seconds`.
    """
    devnull = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            argv,
            stdin=devnull,
            stdout=devnull,
            stderr=devnull,
            cwd=working_directory,
            env=build_child_environment(),
            start_new_session=True,
        )
    except OSError as error:
        raise HarkenError(error_message) from error
    reaper = start_daemon_thread(process.wait, name="reaper")
    reaper.join(startup_seconds)
    if process.returncode:
        raise HarkenError(error_message)


def build_child_environment() -> dict[str, str]:
    """Return the environment for another program, without the variables and paths that a frozen bundle adds."""
    bundle_directory: str | None = getattr(sys, "_MEIPASS", None)
    if bundle_directory is None:
        return dict(os.environ)
    env = {}
    for name, value in os.environ.items():
        entries = [entry for entry in value.split(os.pathsep) if not Path(entry).is_relative_to(bundle_directory)]
        if entries and not name.startswith("_PYI_") and name != "LD_LIBRARY_PATH_ORIG":
            env[name] = os.pathsep.join(entries)
    return env
