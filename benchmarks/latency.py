"""End of speech to the reply's first sound: Harken beside Pipecat, on the same models and the same sound card.

python -m benchmarks.latency [--turns 24] [--no-peer] [--key] [--documents] [--llm NAME] [--streaming LEVEL...]
"""

import argparse
import contextlib
import functools
import itertools
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import get_args

import httpx2
import numpy as np
import psutil

from assistant.settings.schema import ListeningSettings, StreamingLevel
from benchmarks.common import REPOSITORY_ROOT
from benchmarks.document_search import generate_corpus
from benchmarks.speech import load_clips
from tests.support import models
from tests.support.assistant_process import AssistantProcess
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

PEER_VENV = REPOSITORY_ROOT / "benchmarks" / ".peer"
PEER_PACKAGE = "pipecat-ai[local,whisper,piper,silero,openai]"  # pip selects the newest release that installs.
SMART_TURN_TIMEOUT_MESSAGE = "due to stop_secs"  # Turns that reach that 3 s timeout are excluded from Pipecat's median.


@contextlib.contextmanager
def start_pipecat(card, llm_name=models.LLM):
    """Run Pipecat against an LLM server that uses Harken's llama.cpp build and all cores."""
    if not any(PEER_VENV.glob("lib/*/site-packages/pipecat")):
        subprocess.run([sys.executable, "-m", "venv", PEER_VENV], check=True)
        subprocess.run([PEER_VENV / "bin" / "pip", "install", "--quiet", PEER_PACKAGE], check=True)
    version_script = "import importlib.metadata as metadata; print('Pipecat', metadata.version('pipecat-ai'))"
    subprocess.run([PEER_VENV / "bin" / "python", "-c", version_script], check=True)
    llm_path = models.STORE.fetch_model("llm", llm_name)
    with socket.create_server(("127.0.0.1", 0)) as port_socket:
        port = port_socket.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --n_ctx 4096 --n_threads {os.cpu_count()} --logits_all false"
    server_command = [sys.executable, "-m", "llama_cpp.server", "--model", llm_path, *options.split()]
    address = f"http://127.0.0.1:{port}/v1"

    def is_server_ready():
        with contextlib.suppress(httpx2.TransportError):
            request = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 4}
            return httpx2.post(f"{address}/chat/completions", json=request, timeout=60).is_success

    with subprocess.Popen(server_command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            assert wait_until(is_server_ready, 180), "llama_cpp.server did not start"
            peer_command = [
                PEER_VENV / "bin" / "python",
                REPOSITORY_ROOT / "benchmarks" / "pipecat_peer.py",
                models.fetch_stt(),
                models.fetch_voice(),
            ]
            with AssistantProcess(card, [*peer_command, address]) as app:
                yield app
        finally:
            server.kill()


@contextlib.contextmanager
def start_harken(card, *options, llm_name, streaming_level, has_documents=False):
    options = (*options, "--llm", str(models.STORE.fetch_model("llm", llm_name)))
    settings = f"[listening]\nstreaming = '{streaming_level}'\n"
    if not has_documents:
        with AssistantProcess.create_listening(card, *options, settings=settings) as app:
            yield app
        return
    with tempfile.TemporaryDirectory() as corpus_directory:
        generate_corpus(Path(corpus_directory), 1000)
        settings += f"[chat]\nfolders = ['{corpus_directory}']"
        with AssistantProcess.create_listening(card, *options, settings=settings) as app:
            for fact in ("I parked on level four", "my locker is number twelve", "the bins go out on Tuesday"):
                app.run_cli("ask", f"remember that {fact}")
            process = psutil.Process(app.process.pid)
            assert wait_until(lambda: process.cpu_percent(2) < 10, 300)
            yield app


def measure_push_to_talk_delay(app, speech):
    """Return the seconds from key release, just after `speech` ends, to the onset of the response."""
    app.send_control_command("start")
    app.card.play_into_microphone(speech)
    release_time = time.monotonic()
    app.send_control_command("stop")
    onset = app.card.speaker.wait_for_sound(release_time, 10)
    return onset and onset - release_time


def measure_pipecat_delay(app, speech):
    """Return infinity if Smart Turn held the turn until its timeout, which synthetic speech provokes."""
    timeout_count = app.count_output_lines(SMART_TURN_TIMEOUT_MESSAGE)
    delay = app.measure_response_latency(speech)
    return np.inf if delay and app.count_output_lines(SMART_TURN_TIMEOUT_MESSAGE) > timeout_count else delay


def run_conversation(app, turn_count, measure_delay=AssistantProcess.measure_response_latency):
    """Alternate commands and questions in one conversation. Yield each turn's kind, delay and stage timings."""
    stop_audio = synthesize_speech("Stop talking.")
    pairs = zip(load_clips("room/commands"), load_clips("room/latency"), strict=True)
    script = [turn for command, question in pairs for turn in (("commands", command), ("questions", question))]
    time.sleep(2)
    for kind, clip in itertools.islice(itertools.cycle(script), turn_count):
        previous_turn_count = len(app.turns)
        delay = measure_delay(app, clip.audio)
        while not app.card.speaker.wait_for_silence(1.2, timeout_seconds=12):
            app.card.play_into_microphone(stop_audio)
        turn = app.turns[previous_turn_count] if len(app.turns) > previous_turn_count else {}
        details = [turn[key] for key in ("heard", "reply", "timings") if key in turn]
        print(f"  {clip.name}: {delay and np.round(delay * 1000)} ms", *details, file=sys.stderr)
        yield kind, delay, turn.get("timings", {})


def print_report(name, results):
    """Print the delays and stage timings of each kind of turn; return its delays in milliseconds."""
    delays_ms = {}
    for kind in ("commands", "questions"):
        delays = [delay for turn_kind, delay, _ in results if turn_kind == kind]
        response_delays = [delay for delay in delays if delay is not None]
        valid_delays_ms = [delay * 1000 for delay in response_delays if 0 <= delay < np.inf]
        if not valid_delays_ms:
            print(f"{name}, {kind}: none of {len(delays)} could be timed")
            continue
        delays_ms[kind] = valid_delays_ms
        print(
            f"{name}, {kind}: median {np.median(valid_delays_ms):.0f} ms,"
            f" lower quartile {np.percentile(valid_delays_ms, 25):.0f} ms,"
            f" 95th percentile {np.percentile(valid_delays_ms, 95):.0f} ms;"
            f" of {len(delays)}, missed {len(delays) - len(response_delays)},"
            f" cut in {sum(delay < 0 for delay in response_delays)},"
            f" held to the cap {response_delays.count(np.inf)}"
        )
        stages = defaultdict(list)
        for _, delay, timings in (result for result in results if result[0] == kind and result[1] and result[2]):
            for stage, elapsed_ms in (timings | {"sound card": delay * 1000 - sum(timings.values())}).items():
                stages[stage].append(elapsed_ms)
        if common_stages := [
            (stage, elapsed_ms) for stage, elapsed_ms in stages.items() if 2 * len(elapsed_ms) > len(delays)
        ]:
            print(
                "  " + ", ".join(f"{stage} {statistics.median(elapsed_ms):.0f}" for stage, elapsed_ms in common_stages)
            )
    return delays_ms


def print_speedups(name, harken_delays_ms, pipecat_delays_ms):
    for kind in sorted(harken_delays_ms.keys() & pipecat_delays_ms.keys()):
        quartile_ratio, median_ratio = np.percentile(pipecat_delays_ms[kind], [25, 50]) / np.median(
            harken_delays_ms[kind]
        )
        print(f"{name}, {kind}: {median_ratio:.1f}x sooner; {quartile_ratio:.1f}x against Pipecat's lower quartile")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=24, help="Harken's; beyond 24, the last twelve are also reported")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--key", action="store_true", help="also time push-to-talk")
    parser.add_argument("--documents", action="store_true", help="give Harken 1,000 documents, and some memories")
    parser.add_argument("--llm", default=models.LLM, help="the model on both sides, such as SmolLM2-1.7B-Instruct")
    parser.add_argument(
        "--streaming",
        nargs="+",
        choices=get_args(StreamingLevel),
        default=[ListeningSettings().streaming],
        help="time Harken with each of these values of the setting",
    )
    args = parser.parse_args()
    turn_count, harken_delays_ms = min(args.turns, 24), {}
    with VirtualSoundCard() as card:
        for level in args.streaming:
            name = "Harken" if len(args.streaming) == 1 else f"Harken, streaming = {level}"
            start_app = functools.partial(start_harken, card, llm_name=args.llm, streaming_level=level)
            with start_app(has_documents=args.documents) as app:
                results = list(run_conversation(app, args.turns))
            harken_delays_ms[name] = print_report(name, results[:24])
            if args.turns > 24:
                print_report(f"{name}, turns {args.turns - 11} to {args.turns}", results[-12:])
            if args.key:
                with start_app("--mode", "push-to-talk") as app:
                    turns = run_conversation(app, turn_count, measure_push_to_talk_delay)
                    results = [(kind, delay, {}) for kind, delay, _ in turns]
                print_report(f"{name}, from releasing the key", results)
        if not args.no_peer:
            with start_pipecat(card, args.llm) as app:
                results = list(run_conversation(app, turn_count, measure_pipecat_delay))
            pipecat_delays_ms = print_report("Pipecat", results)
            for name, delays_ms in harken_delays_ms.items():
                print_speedups(name, delays_ms, pipecat_delays_ms)


if __name__ == "__main__":
    main()
