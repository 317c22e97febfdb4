"""A file of model outputs that are slow to compute. Failing to read or write it costs only time."""

import logging
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from assistant.embeddings.arrays import NamedArrays, load_arrays, save_arrays
from assistant.errors import HarkenError
from assistant.paths import get_cache_directory

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ArrayCache:
    """`version` identifies everything, other than `path`, on which the arrays depend."""

    path: Path
    version: str

    @classmethod
    def for_model(cls, name: str, model_path: Path, version: str) -> Self:
        """Return the cache called `name` for the weights in `model_path`, which are identified by their checksum."""
        checksum = 0
        with model_path.open("rb") as model_file:
            while block := model_file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
        return cls(get_cache_directory() / f"{name}-{checksum:08x}.npz", version)

    def load(self) -> NamedArrays:
        """Return no arrays if the file is missing, corrupt or of another version."""
        try:
            return load_arrays(self.path, self.version)
        except HarkenError:
            return {}

    def save(self, arrays: Mapping[str, Any]) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_arrays(self.path, self.version, arrays)
        except OSError as error:
            log.info("%s could not be cached: %s", self.path.name, error)
