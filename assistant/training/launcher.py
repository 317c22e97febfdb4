"""Finds the training environment, and runs the trainer process in it."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

import psutil

import assistant
from assistant.errors import HarkenError
from assistant.training.job import EXIT_ON_EOF_VARIABLE, PROGRESS_PREFIX

PYTHON_VARIABLE = "HARKEN_TRAINING_PYTHON"
DISK_FULL_MESSAGE = "The disk is full. Free some space and train again: it resumes from the last checkpoint."
_MIN_FREE_BYTES = 100 * 10**6  # With less than this, a failure of the trainer is attributed to the disk.
_OUTPUT_TAIL_LINES = 200


def find_trainer_python() -> Path:
    """Return the interpreter that has TRL: that of `./run train`, or Harken's own if it has the `train` extra."""
    if configured_path := os.environ.get(PYTHON_VARIABLE):
        if not Path(configured_path).is_file():
            raise HarkenError(f"{PYTHON_VARIABLE} names {configured_path}, which is not a file.")
        return Path(configured_path)
    environment = Path(sys.prefix, "training")
    if (environment / "installed").exists():
        return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if all(map(importlib.util.find_spec, ("trl", "peft"))):
        return Path(sys.executable)
    raise HarkenError(
        "Training needs PyTorch and TRL, which are not installed. In Harken's folder, run `./run train` or "
        '`pip install ".[train]"`.'
    )


def run_trainer(
    run_directory: Path, thread_count: int, accelerate_config: Path | None, on_progress: Callable[[str, float], None]
) -> None:
    """Block until the job in `run_directory` is finished. An exception from `on_progress` stops the trainer."""
    environment = os.environ | {
        "PYTHONPATH": str(Path(assistant.__file__).parents[1]),
        "OMP_NUM_THREADS": str(thread_count),
        "HF_HUB_OFFLINE": "1",
        "TQDM_DISABLE": "1",
        EXIT_ON_EOF_VARIABLE: "1",
    }
    command = [str(find_trainer_python()), "-P", "-m"]
    if accelerate_config:
        command += ["accelerate.commands.launch", "--config_file", str(accelerate_config), "--module"]
    else:
        environment.setdefault("CUDA_VISIBLE_DEVICES", "0")  # TRL uses several GPUs only under the launcher.
    output_tail: deque[str] = deque(maxlen=_OUTPUT_TAIL_LINES)
    with psutil.Popen(
        [*command, "assistant.training.trainer", str(run_directory)],
        env=environment,
        stdin=subprocess.PIPE,  # Closes when this process ends, even by SIGKILL, and so ends every trainer process.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout:
                if line.startswith(PROGRESS_PREFIX):
                    stage_name, fraction = line.removeprefix(PROGRESS_PREFIX).split()[:2]
                    on_progress(stage_name, float(fraction))
                elif line.strip():
                    output_tail.append(line.strip())
            process.wait()
        finally:
            process.stdin.close()
    if process.returncode:
        raise HarkenError(_describe_failure(process.returncode, list(output_tail), run_directory))


def _describe_failure(return_code: int, output_lines: list[str], run_directory: Path) -> str:
    if shutil.disk_usage(run_directory.parent).free < _MIN_FREE_BYTES:
        return DISK_FULL_MESSAGE
    if return_code < 0:
        return f"The trainer was ended by signal {-return_code}, perhaps for lack of memory. Train again to resume."
    # Under the launcher, the last lines only say that a process failed.
    cause = next((line for line in output_lines if "Error: " in line), output_lines[-1] if output_lines else "")
    return f"The trainer failed with status {return_code}. {cause}"
