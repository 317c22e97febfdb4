"""The downloadable models. catalog.toml documents the fields."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

ModelKind = Literal["encoder", "stt", "voice", "llm", "cross-encoder", "multilingual", "evaluation"]
# The kinds of which one model is in use. A model of another kind has its own task, and is fetched by name.
MODEL_KINDS: tuple[ModelKind, ...] = ("encoder", "stt", "voice", "llm")
MULTILINGUAL_ENCODER = "paraphrase-multilingual-MiniLM-L12-v2"  # Needed for any language but English.
MODEL_KIND_LABELS: Mapping[ModelKind, str] = {
    "encoder": "sentence encoder",
    "stt": "speech recognition model",
    "voice": "voice",
    "llm": "language model",
    "cross-encoder": "cross-encoder",
    "multilingual": "multilingual sentence encoder",
    "evaluation": "evaluation model",
}


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    kind: ModelKind
    title: str
    size: int
    licence: str
    source: str
    files: Sequence[str] = field(compare=False)
    rename: Mapping[str, str] = field(default_factory=dict, compare=False)
    language: str = ""
    main: str = ""
    convert: str = ""
    precision: str = ""
    suits: Sequence[Mapping[str, float]] = field(default=(), compare=False)
    fallback: bool = False
    caveat: str = ""
    needs_primer: bool = False
    gender: str = ""
    sampling: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def get_local_filename(self, file: str) -> str:
        return self.rename.get(file, PurePosixPath(file).name)

    def matches_name(self, name: str) -> bool:
        """Return whether `name` matches, ignoring case and an omitted family: "base.en", "ljspeech-medium"."""
        full_name = self.name.lower()
        return name.lower() == full_name or (
            self.kind in ("stt", "voice") and name.lower() == full_name.partition("-")[2]
        )


@functools.cache
def load_catalog() -> tuple[CatalogEntry, ...]:
    tables = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))
    return tuple(CatalogEntry(name=name, **fields) for name, fields in tables.items())


def find_entry_by_file(path: Path) -> CatalogEntry | None:
    """Return the entry whose `main` file has the name of `path`."""
    return next((entry for entry in load_catalog() if entry.main == path.name), None)


def format_size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 999.5e6 else f"{size_bytes / 1e6:.0f} MB"
