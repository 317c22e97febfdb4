"""User-supplied models, specified by path."""

import hashlib
import json
import os
from pathlib import Path

from assistant_models.catalog import MODEL_KIND_LABELS, CatalogEntry, ModelKind
from assistant_models.errors import ModelError


def is_path(choice: str) -> bool:
    """Return whether `choice` looks like a path. Otherwise it is a name, and a typo reports the valid names."""
    return len(Path(choice).parts) > 1 or choice.endswith((".gguf", ".onnx")) or os.path.lexists(choice)


def resolve_custom_model(kind: ModelKind, choice: str) -> Path | CatalogEntry:
    """Return the path for the engine to open, or a conversion entry for a Whisper in safetensors format."""
    resolvers = {"stt": _resolve_whisper, "llm": _resolve_gguf, "voice": _resolve_voice, "encoder": _resolve_encoder}
    try:
        path = Path(choice).expanduser().absolute()
        path.stat()
        return resolvers[kind](path)
    except (FileNotFoundError, RuntimeError, ValueError) as error:
        # RuntimeError: `~user` is unknown. ValueError: the path contains an invalid character.
        raise ModelError(f"There is no {MODEL_KIND_LABELS[kind]} at {choice}.") from error
    except OSError as error:
        raise ModelError(f"{choice} cannot be read: {error.strerror}.") from error


def read_voice_language(model_path: Path) -> str:
    """Return the language code in the configuration of a Piper voice, or "en" if there is none."""
    try:
        config = json.loads(Path(f"{model_path}.json").read_bytes())
        return str(config.get("language", {}).get("family") or config["espeak"]["voice"]).partition("-")[0]
    except OSError, ValueError, KeyError, AttributeError, TypeError:
        return "en"


def _resolve_whisper(path: Path) -> Path | CatalogEntry:
    directory = path.parent if path.name == "model.bin" or path.suffix == ".safetensors" else path
    weight_files = sorted(directory.glob("*.safetensors"))
    if not weight_files and not (directory / "model.bin").is_file():
        raise ModelError(f"{path} is not a Whisper folder: it should hold model.bin or model.safetensors.")
    _require_files(directory, "config.json", "tokenizer.json")
    if (directory / "model.bin").is_file():
        return directory
    # The name depends on the weight files, so a retrained model is converted again.
    file_stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in weight_files]
    return CatalogEntry(
        name=f"own-{hashlib.sha256(repr(file_stamps).encode()).hexdigest()[:12]}",
        kind="stt",
        title=directory.name,
        size=0,
        licence="",
        source=str(directory),
        files=(),
        convert="assistant_models.converters.whisper:convert",
        precision="int8",
    )


def _resolve_gguf(path: Path) -> Path:
    file = _find_single_file(path, ".gguf")
    with file.open("rb") as stream:
        if stream.read(4) != b"GGUF":
            raise ModelError(f"{file} is not a GGUF file.")
    return file


def _resolve_voice(path: Path) -> Path:
    file = _find_single_file(path.with_suffix("") if path.name.endswith(".onnx.json") else path, ".onnx")
    if file.suffix != ".onnx":
        raise ModelError(f"{file} is not a Piper voice, which is an .onnx file.")
    _require_files(file.parent, file.name, f"{file.name}.json")
    return file


def _resolve_encoder(path: Path) -> Path:
    _require_files(path, "model.onnx", "tokenizer.json")
    return path


def _find_single_file(path: Path, suffix: str) -> Path:
    """Return `path` if it is a file, or else the only file with `suffix` in that directory."""
    files = list(path.glob(f"*{suffix}")) if path.is_dir() else [path]
    if len(files) != 1:
        raise ModelError(f"{path} holds {len(files) or 'no'} {suffix} files: give the path of one.")
    return files[0]


def _require_files(directory: Path, *names: str) -> None:
    if missing_names := [name for name in names if not (directory / name).is_file()]:
        raise ModelError(f"{directory} lacks {' and '.join(missing_names)}.")
