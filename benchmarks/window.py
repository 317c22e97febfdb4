"""The window's start-up, memory and idle cost, and every screen, on a private display and sound card (Linux).

python -m benchmarks.window [start | screens] [--starts 5] [--idle 20] [--size 10000] [--turns 800]
python -m benchmarks.window screenshots [--output screenshots] [--scene PREFIX]...
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from Xlib import X
from Xlib.display import Display

from benchmarks.common import REPOSITORY_ROOT
from tests.support import models
from tests.support.virtual_display import start_private_display, start_process
from tests.support.virtual_sound_card import VirtualSoundCard

# The real app plus a listener that sends a command as early as possible, then a question, and prints each stage.
INSTRUMENTED_APP = """
import assistant.cli
from assistant_gui import launch

def open_instrumented_window(shell, options, open_window=launch.open_window):
    from assistant.events import ResponseUpdated, ComponentStatusChanged, TurnFinished

    def on_event(event):
        harken = window.session.harken
        ready = {name for name, part in harken.component_statuses.items() if part.status == "ready"}
        if isinstance(event, ResponseUpdated) and event.outcome.actions and mark_stage("command"):
            return
        if isinstance(event, TurnFinished) and "warm" in seen and not event.outcome.actions:
            mark_stage("chat")
        if "nlu" in ready and mark_stage("nlu"):
            harken.send_text("What time is it?")
        if {"stt", "voice", "llm"} <= ready and "command" in seen and mark_stage("warm"):
            harken.send_text("Why is the sky blue?")

    def mark_stage(stage):
        is_new = stage not in seen
        if is_new:
            seen.add(stage)
            print(stage, flush=True)
        return is_new

    seen, window = set(), open_window(shell, options)
    window.session.event_received.connect(on_event)
    return window

launch.open_window = open_instrumented_window
assistant.cli.main()
"""


def measure_startup(idle_seconds):
    """Return the seconds to each startup stage and, if `idle_seconds` is nonzero, idle CPU and memory per process."""
    x_display = Display()
    x_display.screen().root.change_attributes(event_mask=X.SubstructureNotifyMask)
    x_display.sync()
    model_options = ["--stt", models.STT, "--llm", models.LLM, "--voice", models.VOICE]
    start_time = time.perf_counter()
    with start_process(
        sys.executable, "-c", INSTRUMENTED_APP, *model_options, cwd=REPOSITORY_ROOT, stdout=subprocess.PIPE, text=True
    ) as app_process:
        while x_display.next_event().type != X.MapNotify:
            pass
        metrics = {"window": time.perf_counter() - start_time}
        x_display.close()
        for stage in map(str.strip, app_process.stdout):
            metrics[stage] = time.perf_counter() - start_time
            if stage == ("chat" if idle_seconds else "warm"):
                break
        if idle_seconds:
            time.sleep(10)  # Wait for prompt prefill and for TTS caching of common replies.
            process_tree = [psutil.Process(app_process.pid), *psutil.Process(app_process.pid).children(recursive=True)]
            cpu_before = [sum(process.cpu_times()[:2]) for process in process_tree]
            time.sleep(idle_seconds)
            cpu_after = [sum(process.cpu_times()[:2]) for process in process_tree]
            metrics["cpu"] = [(end - begin) / idle_seconds for begin, end in zip(cpu_before, cpu_after, strict=True)]
            metrics["memory"] = [process.memory_full_info().pss / 1e6 for process in process_tree]
    return metrics


def report_startup(start_count, idle_seconds):
    idle_metrics = measure_startup(idle_seconds)  # The first start also trains and caches what later starts load.
    startup_metrics = [measure_startup(0) for _ in range(start_count)]
    for stage, title in {"window": "Window shown", "command": "First command done", "warm": "All models warm"}.items():
        seconds = [metrics[stage] for metrics in startup_metrics]
        print(f"{title}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    per_process = ", ".join(f"{size:.0f}" for size in idle_metrics["memory"])
    print(f"Memory after a command and a question (PSS): {sum(idle_metrics['memory']):.0f} MB ({per_process})")
    per_process = ", ".join(f"{fraction:.1%}" for fraction in idle_metrics["cpu"])
    print(f"Idle: {sum(idle_metrics['cpu']):.1%} of a core ({per_process})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=["start", "screens", "screenshots"], help="by default, the first two"
    )
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--idle", type=float, default=20, help="seconds")
    parser.add_argument("--size", type=int, default=10_000, help="the records of each kind, and the events")
    parser.add_argument("--turns", type=int, default=800, help="of the long conversation")
    parser.add_argument("--output", type=Path, default=Path("screenshots"), help="the directory for the screenshots")
    parser.add_argument("--scene", action="append", help="the start of the name of a screenshot; by default, all")
    arguments = parser.parse_args()
    for fetch_model in (models.fetch_encoder, models.fetch_stt, models.fetch_llm, models.fetch_voice):
        fetch_model()
    with (
        start_private_display(size="1600x1200") as display,
        VirtualSoundCard() as card,
        tempfile.TemporaryDirectory() as home,
    ):
        xdg_env = {"XDG_CONFIG_HOME": f"{home}/config", "XDG_DATA_HOME": f"{home}/data"}
        os.environ.update(
            display.env | card.env_overrides | xdg_env | {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/no-bus"}
        )
        if arguments.part in (None, "start"):
            report_startup(arguments.starts, arguments.idle)
        if arguments.part == "screenshots":
            from benchmarks import screenshots

            screenshots.save_screenshots(arguments.output, arguments.scene or [""])
        if arguments.part in (None, "screens"):
            from benchmarks import screens

            screens.print_report(arguments.size, arguments.turns)


if __name__ == "__main__":
    main()
