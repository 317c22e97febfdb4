"""Runs a conversion in a child process, so that its imports and about 1 GB of memory are released afterwards."""

import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from assistant_models.catalog import CatalogEntry
from assistant_models.errors import ModelError


def convert_model(entry: CatalogEntry, source_directory: Path, output_directory: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_exit_with_parent) as executor:
        try:
            executor.submit(
                _run_converter, entry.convert, source_directory, output_directory / entry.main, entry.precision
            ).result()
        except OSError:
            raise  # A storage error, not a defect in the model.
        except Exception as error:
            raise ModelError(f"{entry.title} could not be converted ({type(error).__name__}: {error}).") from error


def _run_converter(converter: str, source: Path, target: Path, precision: str) -> None:
    # CTranslate2's model specifications import PyTorch if it is installed, as it is with the `train` extra.
    sys.modules["torch"] = None  # type: ignore[assignment]
    pkgutil.resolve_name(converter)(source, target, precision)


def _exit_with_parent() -> None:
    """Make this process exit when its parent does, even if the parent is killed."""

    def wait_for_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait_for_parent, daemon=True).start()
