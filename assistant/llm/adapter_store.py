"""The LoRA adapters on disk, and the one training run that may be in progress.

    adapters/NAME/  adapter.gguf, sources.json, report.json and, while it is in use or can be reverted to, active.json
    run/            sources.json, the data sets and the checkpoints

Reverting and retiring only delete files, so both work on a full disk. An empty directory is a retired adapter.
"""

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from assistant.errors import HarkenError
from assistant.paths import open_private_file

WEIGHTS_FILENAME = "adapter.gguf"
_SOURCES_FILENAME = "sources.json"  # The IDs of the feedback records that the directory's files derive from.
_MARKER_FILENAME = "active.json"


def get_model_key(model_path: Path) -> str:
    """Identify a model file, wherever it is stored. An adapter is valid only for the weights that it was trained on."""
    return f"{model_path.name}:{model_path.stat().st_size}"


class AdapterStore:
    """Safe to share between threads and processes. It creates no directory until an adapter is added."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.run_directory = directory / "run"
        self._adapters_directory = directory / "adapters"

    def get_directory(self, name: str) -> Path:
        return self._adapters_directory / name

    def list_names(self) -> list[str]:
        """Return the name of every adapter, retired or not, oldest first."""
        names = (path.name for path in self._adapters_directory.glob("*-[0-9]*/"))
        return sorted(names, key=lambda name: name.rpartition("-")[2].zfill(9))

    def add_adapter(self, prefix: str, source_directory: Path) -> str:
        """Move `source_directory` into the store atomically, and return a name that was never used before."""
        name = f"{prefix}-{len(self.list_names()) + 1}"
        self._adapters_directory.mkdir(0o700, exist_ok=True)
        source_directory.rename(self.get_directory(name))
        return name

    def find_active_name(self, model_key: str | None = None) -> str | None:
        """Return the adapter that was activated last, among those for `model_key` if that is given."""
        activations = []
        for path in self._adapters_directory.glob(f"*/{_MARKER_FILENAME}"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # Just deleted, or corrupt.
                marker = json.loads(path.read_bytes())
                if model_key in (None, marker["model"]):
                    activations.append((int(marker["time"]), path.parent.name))
        return max(activations)[1] if activations else None

    def activate_adapter(self, name: str, model_key: str) -> None:
        try:
            with open_private_file(self.get_directory(name) / _MARKER_FILENAME) as file:
                json.dump({"model": model_key, "time": time.time_ns()}, file)
        except OSError as error:
            raise HarkenError(f"The adapter {name} could not be put in use: {error.strerror}.") from error

    def deactivate_adapter(self, name: str) -> None:
        """Return to the adapter that was active before `name`, or to the base model."""
        (self.get_directory(name) / _MARKER_FILENAME).unlink(missing_ok=True)

    def retire_adapters(self, is_erased: Callable[[int], bool]) -> None:
        """Delete the run, and the files of each adapter, if `is_erased` holds for one of its feedback IDs."""
        # The run goes first, so that it cannot add an adapter after the scan.
        if _has_erased_source(self.run_directory, is_erased):
            self.discard_run()
        for name in self.list_names():
            if _has_erased_source(directory := self.get_directory(name), is_erased):
                self.deactivate_adapter(name)
                _erase_contents(directory)

    def discard_run(self) -> None:
        _erase_contents(self.run_directory)


def write_source_ids(directory: Path, feedback_ids: Iterable[int]) -> None:
    with open_private_file(directory / _SOURCES_FILENAME) as file:
        json.dump(sorted(feedback_ids), file)


def _has_erased_source(directory: Path, is_erased: Callable[[int], bool]) -> bool:
    """Files of unknown origin count as erased."""
    try:
        return any(map(is_erased, json.loads((directory / _SOURCES_FILENAME).read_bytes())))
    except OSError, ValueError, TypeError:
        return True


def _erase_contents(directory: Path) -> None:
    """Empty `directory`. The JSON files, which hold the user's text, are overwritten with zeros first."""
    for path in directory.rglob("*.json"):
        with contextlib.suppress(OSError), path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    for path in directory.glob("*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)  # A trainer may still be writing. Its parent deletes the remainder.
        else:
            path.unlink(missing_ok=True)
