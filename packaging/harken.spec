# The bundle for Linux, Windows and macOS. With Harken and PyInstaller installed: pyinstaller packaging/harken.spec
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

APP_ID = "io.github.harken.Harken"
HERE = Path(SPECPATH)
# Engines, converters, skills and desktops are imported by name, so every module of ours is listed.
OURS = ["assistant", "assistant_gui", "assistant_models"]
# These open models, tables or libraries of their own by path.
WITH_FILES = ["faster_whisper", "llama_cpp", "piper_tts", "py3langid", "pymicro_wakeword", "resemblyzer"]
# The system's own copies find its sound plugins and suit its graphics drivers.
FROM_THE_SYSTEM = {"libasound.so.2", "libpulse.so.0", "libstdc++.so.6", "libgcc_s.so.1", "libfontconfig.so.1"}


def icon():
    suffix = {"win32": "ico", "darwin": "icns"}.get(sys.platform)
    if suffix is None:
        return None
    reader = QImageReader(str(HERE.parent / "gui/assistant_gui/icons/harken.svg"))
    reader.setScaledSize(QSize(256, 256))
    file = str(Path(workpath) / f"harken.{suffix}")
    reader.read().save(file)
    return file


analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[module for package in OURS for module in collect_submodules(package)] + ["PySide6.QtSvg"],
    datas=[file for package in OURS + WITH_FILES for file in collect_data_files(package)]
    + copy_metadata("harken", recursive=True)
    + copy_metadata("resemblyzer"),
    binaries=[library for package in WITH_FILES for library in collect_dynamic_libs(package)],
    excludes=["tkinter", "torch", "transformers", "assistant.training.trainer", "mypy", "pytest", "hypothesis", "hf_xet"],
    hookspath=[str(HERE / "hooks")],
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="harken",
    icon=icon(),
    console=sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,  # unless it was started from a terminal
)
libraries = [library for library in analysis.binaries if library[0] not in FROM_THE_SYSTEM]
bundle_directory = COLLECT(program, libraries, analysis.datas, name="harken")

if sys.platform == "darwin":
    BUNDLE(
        bundle_directory,
        name="Harken.app",
        icon=icon(),
        bundle_identifier=APP_ID,
        version=version("harken"),
        info_plist={
            "NSMicrophoneUsageDescription": "Harken listens to you. The sound never leaves this Mac.",
            "NSAppleEventsUsageDescription": "Harken controls apps and playback when you ask it to.",
        },
    )
else:
    launcher = [*HERE.glob(f"{APP_ID}.*"), HERE / "install-launcher.sh"] if sys.platform == "linux" else []
    for file in [HERE.parent / "LICENSE", *launcher]:
        shutil.copy(file, Path(DISTPATH) / "harken")
