"""The checks of `harken doctor`. Each fault comes with a suggested fix.

Devices and engines are opened in workers, so a hang or a crash becomes a check result.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assistant import paths
from assistant.errors import HarkenError
from assistant.events import ComponentStatusChanged, Event
from assistant.runtime import control_socket
from assistant.runtime.engines import EngineOptions, start_engine
from assistant.runtime.job import EngineError
from assistant.runtime.worker import Worker
from assistant.settings import toml_file
from assistant.settings.schema import ListeningSettings, ModelSettings, Settings
from assistant_models import AUTO, MODEL_KINDS, CatalogEntry, ModelError, ModelKind, ModelStore, format_size, hardware

DEVICE_TIMEOUT_SECONDS = 10.0  # For opening an audio device.
_PROBE_BLOCK_COUNT = 50
_REINSTALL_FIX = "Delete .venv in Harken's directory and start ./run again."
_TITLES: dict[ModelKind, str] = {
    "encoder": "Understanding",
    "stt": "Speech recognition",
    "voice": "Voice",
    "llm": "Language model",
    "cross-encoder": "Documents",
}


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: Literal["ok", "warning", "fault"]
    detail: str
    fix: str = ""


def run_checks(settings: Settings | None = None) -> Iterator[CheckResult]:
    """Run all checks, which takes several seconds. Nothing is downloaded, and only silence is played."""
    saved_settings, problems = toml_file.load()
    settings = settings or saved_settings
    yield from check_settings(problems)
    yield check_device("microphone", settings.audio.microphone)
    yield check_device("speaker", settings.audio.speaker)
    yield check_hotkeys(settings.listening)
    yield check_gpu(hardware.detect_hardware())
    store = ModelStore(paths.get_models_directory(), language=settings.models.language)
    for kind in MODEL_KINDS:
        yield check_model(store, kind, settings.models)
    for entry in store.list_entries("cross-encoder") if settings.chat.folders else ():
        yield check_model(store, entry.kind, settings.models, entry.name)


def check_settings(problems: list[str]) -> list[CheckResult]:
    faults = [
        CheckResult("Settings", "fault", problem, f"Correct it in {toml_file.get_path()}.") for problem in problems
    ]
    return faults or [
        CheckResult("Settings", "ok", str(toml_file.get_path()) if toml_file.get_path().exists() else "The defaults")
    ]


def check_device(component: Literal["microphone", "speaker"], device_name: str) -> CheckResult:
    with closing(
        Worker(
            component,
            "assistant.diagnostics:AudioDeviceProbe",
            emit=lambda _: None,
            hang_timeout_seconds=DEVICE_TIMEOUT_SECONDS,
        )
    ) as worker:
        try:
            check = worker.submit("probe_device", component, device_name).result()
        except EngineError:
            return _build_unresponsive_result(component)
    assert isinstance(check, CheckResult)
    return check


class AudioDeviceProbe:
    description = ""

    def probe_device(self, component: Literal["microphone", "speaker"], device_name: str) -> CheckResult:
        title = component.capitalize()
        try:
            from assistant.audio import devices
            from assistant.audio.frames import Samples
        except OSError as error:
            return CheckResult(
                title, "fault", f"{error}.", "Install PortAudio: libportaudio2 on Debian, portaudio elsewhere."
            )
        direction: devices.DeviceDirection = "input" if component == "microphone" else "output"
        block_has_signal: list[bool] = []

        def on_block(block: Samples) -> None:
            block_has_signal.append(bool(block.any()))
            if direction == "output":
                block[:] = 0

        try:
            device = devices.AudioDevice(direction, device_name, on_block)
        except HarkenError as error:
            available_names = ", ".join(devices.list_device_names(direction))
            alternative = (
                f", or choose another in the settings: {available_names}"
                if available_names
                else ", and start the sound server"
            )
            return CheckResult(title, "fault", str(error), f"Plug it in{alternative}.")
        with closing(device):
            if direction == "input" and devices.is_recording_from_monitor_source():
                return CheckResult(
                    title, "fault", "No microphone is plugged in.", "Plug one in. Until then, you can type."
                )
            device.start()
            while len(block_has_signal) < _PROBE_BLOCK_COUNT:
                if device.is_stalled:
                    return _build_unresponsive_result(component)
                time.sleep(0.05)
        if direction == "input" and not any(block_has_signal):  # A working microphone always records some noise.
            fix = "Unmute it, and allow Harken to use it in the system's privacy settings."
            return CheckResult(title, "warning", f"“{device.name}” gives pure silence.", fix)
        return CheckResult(title, "ok", f"{device.name}, {device.sample_rate} Hz")


def _build_unresponsive_result(component: str) -> CheckResult:
    linux_fix = "Restart it: systemctl --user restart pipewire pipewire-pulse, or pulseaudio --kill."
    fix = linux_fix if sys.platform == "linux" else "Plug the device in again, or restart the computer."
    return CheckResult(component.capitalize(), "fault", "The sound system is not responding.", fix)


def check_hotkeys(listening: ListeningSettings) -> CheckResult:
    from assistant.desktop import hotkeys

    if control_socket.send_command("ping"):
        return CheckResult(
            "Hotkey", "ok", "Not tried, since the running Harken holds the keys; its status page shows them"
        )
    bindings = {"talk": listening.hotkey, "dictation": listening.dictation_hotkey}
    try:
        bound_hotkeys = hotkeys.bind_hotkeys(bindings, lambda _: None, lambda _: None)
    except HarkenError as error:
        fix = "Give “harken ptt toggle” a key in your desktop's shortcut settings, or use the window's button."
        return CheckResult("Hotkey", "fault", str(error), fix)
    with closing(bound_hotkeys):
        if bound_hotkeys.binding_errors:
            return CheckResult(
                "Hotkey", "fault", " ".join(bound_hotkeys.binding_errors), "Choose another key in the settings."
            )
        return CheckResult("Hotkey", "ok", bound_hotkeys.description)


def check_gpu(hardware_info: hardware.HardwareProfile) -> CheckResult:
    if not hardware_info.gpu:
        return CheckResult("GPU", "ok", "None that Harken can use, so the processor does the work")
    if hardware_info.gpu == hardware.VULKAN_GPU_NAME:
        return CheckResult("GPU", "ok", "Vulkan, for the language model. The processor recognises speech")
    is_nvidia = hardware_info.gpu != hardware.APPLE_GPU_NAME
    if is_nvidia and not hardware_info.whisper_gpu_memory:
        fix = f"{_REINSTALL_FIX} With pip, install the [gpu] extra."
        return CheckResult("GPU", "warning", f"Whisper cannot use the {hardware_info.gpu}: cuBLAS 12 is missing.", fix)
    if not hardware_info.llama_gpu_memory:
        fallback = " If it finds no prebuilt CUDA wheel, install the CUDA toolkit and repeat that."
        fix = _REINSTALL_FIX + (fallback if is_nvidia else "")
        return CheckResult("GPU", "warning", f"The installed llama.cpp does not support the {hardware_info.gpu}.", fix)
    return CheckResult("GPU", "ok", hardware_info.gpu)


def check_model(store: ModelStore, kind: ModelKind, settings: ModelSettings, default_choice: str = AUTO) -> CheckResult:
    title, choice = _TITLES[kind], getattr(settings, kind, default_choice)
    choose_another_fix = "Choose another in the settings; “harken models list” shows them."
    if (kind, choice) == ("llm", "none"):
        return CheckResult(title, "ok", "Switched off")
    try:
        model = store.resolve_choice(kind, choice)
    except ModelError as error:
        return CheckResult(title, "fault", str(error), choose_another_fix)
    if isinstance(model, CatalogEntry) and store.invalidate_if_corrupt(model):
        return CheckResult(
            title, "fault", f"{model.title} is damaged.", "Run “harken models get”, or start Harken again."
        )
    path, name = (
        (store.get_installed_path(model), model.title) if isinstance(model, CatalogEntry) else (model, model.name)
    )
    if path is None:
        missing_step = (
            f"downloaded ({format_size(entry.size)})"
            if (entry := store.get_missing_entry(kind, choice))
            else "converted"
        )
        return CheckResult(
            title, "fault", f"{name} has not been {missing_step}.", "Run “harken models get”, or start Harken."
        )
    engine_status = _probe_engine(kind, path, settings)
    if engine_status and engine_status.status != "ready":
        return CheckResult(title, "fault", f"{name} does not load. {engine_status.detail}", choose_another_fix)
    detail = f"{name}: {engine_status.detail}" if engine_status else name
    if (
        choice == AUTO
        and isinstance(model, CatalogEntry)
        and model.caveat
        and (recommended := store.get_recommended_entry(kind)) != model
    ):
        fix = f"Run “harken models get {recommended.name}”, which suits this computer."
        return CheckResult(title, "warning", f"{detail}. {model.caveat}", fix)
    return CheckResult(title, "ok", detail)


def _probe_engine(kind: ModelKind, path: Path, settings: ModelSettings) -> ComponentStatusChanged | None:
    """Load `path` in a worker and return its final status. Return None for a kind that has no worker."""
    if kind not in ("stt", "voice", "llm"):
        return None
    options = EngineOptions(getattr(settings, f"{kind}_device", AUTO))
    events: list[Event] = []
    with closing(start_engine(kind, path, options, events.append)) as worker:
        worker.wait()
        return [event for event in events if isinstance(event, ComponentStatusChanged)][-1]
