"""The table of model engines, and the one function that starts them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assistant.events import EventCallback
from assistant.runtime.worker import DEFAULT_HANG_TIMEOUT_SECONDS, Worker

type EngineKind = Literal["stt", "voice", "llm"]


@dataclass(frozen=True)
class EngineOptions:
    device: str = "auto"
    thread_count: int = 0  # With 0, the engine chooses.


@dataclass(frozen=True)
class _EngineSpec:
    class_path: str
    get_arguments: Callable[[EngineOptions], tuple[object, ...]]  # The constructor arguments after the model path.
    hang_timeout_seconds: float = DEFAULT_HANG_TIMEOUT_SECONDS
    retry_on_crash: bool = False


_ENGINE_SPECS: Mapping[EngineKind, _EngineSpec] = {
    "stt": _EngineSpec(
        "assistant.asr.whisper:WhisperRecognizer", lambda options: (options.device,), retry_on_crash=True
    ),
    "voice": _EngineSpec(
        "assistant.tts.piper:PiperSynthesizer", lambda _: (), hang_timeout_seconds=20, retry_on_crash=True
    ),
    "llm": _EngineSpec(
        "assistant.llm.llama_engine:LlamaEngine", lambda options: (options.device == "auto", options.thread_count)
    ),
}
ENGINE_KINDS = tuple(_ENGINE_SPECS)  # In order of loading priority.


def start_engine(kind: EngineKind, model_path: Path, options: EngineOptions, emit: EventCallback) -> Worker:
    """Start loading `model_path` in a new worker process, and return without waiting."""
    spec = _ENGINE_SPECS[kind]
    return Worker(
        kind,
        spec.class_path,
        model_path,
        *spec.get_arguments(options),
        emit=emit,
        hang_timeout_seconds=spec.hang_timeout_seconds,
        retry_on_crash=spec.retry_on_crash,
    )
