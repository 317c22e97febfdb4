"""Print the assistant's events in a terminal. With --json, stdout contains only one JSON object per turn."""

import io
import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from assistant import events
from assistant.builtin_skills.calls import SCHEDULING_COMMANDS
from assistant.errors import HarkenError
from assistant.events import ComponentName, TurnResult
from assistant.runtime import control_socket
from assistant.settings.overrides import Options
from assistant.text.limits import MAX_TEXT_CHARS

if TYPE_CHECKING:
    from assistant.app import Assistant

_REQUIRED_COMPONENTS: tuple[ComponentName, ...] = ("nlu", "stt", "microphone")


def _print_notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class EventPrinter:
    def __init__(self, as_json: bool, print_transcripts: bool) -> None:
        self._as_json = as_json
        self._print_transcripts = print_transcripts
        self._is_listening = False
        self.failures: list[str] = []  # `RequestFailed` reasons, in order. Stays empty under `harken listen`.
        self._printed_reply = ""  # The prefix of the current reply that is already printed.
        self._progress_stack = ExitStack()
        self._on_progress: Callable[[str, int, int], None] | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        self._progress_stack.close()
        self._on_progress = None

    def read_lines(self) -> Iterator[str]:
        """Yield the lines of stdin. A line over `MAX_TEXT_CHARS` is truncated to a length that is still rejected."""
        stdin = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
        while True:
            if stdin.isatty():
                print("> ", end="", file=sys.stderr, flush=True)
            line = chunk = stdin.readline(MAX_TEXT_CHARS + 1)
            if not line:
                return
            while chunk and not chunk.endswith("\n"):  # Discard the excess without buffering it.
                chunk = stdin.readline(1 << 20)
            yield line if len(line.removesuffix("\n")) > MAX_TEXT_CHARS else line.strip()

    def listen_until_terminated(self, harken: Assistant) -> None:
        """Print "Listening" once startup is complete, then block until SIGINT or SIGTERM."""
        self._is_listening = True
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        while not harken.is_startup_complete:
            for component in map(harken.component_statuses.get, _REQUIRED_COMPONENTS):
                if component and component.status == "failed":
                    raise HarkenError(f"Cannot listen. {component.detail}")
            time.sleep(0.05)
        with self._lock:
            self.close()
            stream = sys.stderr if self._as_json else sys.stdout
            print(f"Listening ({harken.settings.listening.mode}). Ctrl+C stops.", file=stream, flush=True)
        while True:
            time.sleep(3600)

    def print_turn_notices(self, outcome: TurnResult, options: Options) -> None:
        """Report an empty transcript, or a scheduled alert that no running Harken will ring."""
        if not outcome.heard and self._as_json:
            self._print_json(outcome, {})
        elif not outcome.heard:
            _print_notice("No speech was heard.")
        has_scheduled_alert = any(action.ok and action.name in SCHEDULING_COMMANDS for action in outcome.actions)
        if has_scheduled_alert and not options.dry_run and not control_socket.send_command("ping"):
            _print_notice("Harken is not running, so this will not ring until it is started.")

    def handle_event(self, event: events.Event) -> None:
        with self._lock:
            self._print_event(event)

    def _print_event(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted(transcript=transcript) if self._print_transcripts and not self._as_json:
                print(f"> {transcript}", flush=True)
            case events.ResponseUpdated(outcome=outcome) if not self._as_json:
                print(outcome.reply.removeprefix(self._printed_reply), end="", flush=True)
                self._printed_reply = outcome.reply
            case events.TurnFinished(_, outcome, _, timings, unspoken) if self._as_json:
                self._print_json(outcome, timings, unspoken)
            case events.TurnFinished(outcome=outcome, interrupted=interrupted):
                remainder = outcome.reply.removeprefix(self._printed_reply)
                print(f"{remainder} [interrupted]" if interrupted else "", flush=True)
                self._printed_reply = ""
            case events.RequestFailed(reason) if not self._is_listening:
                self.failures.append(reason)
                if self._as_json or not (sys.stdout.isatty() and sys.stderr.isatty()):  # On a TTY, the reply shows it.
                    _print_notice(f"harken: {reason}")
            case events.AnnouncementIssued(text) if text in self.failures and not sys.stderr.isatty():
                pass  # A failure after its turn's end, already printed as an error.
            case events.DownloadProgress(model, downloaded_bytes, total_bytes):
                self._show_download(model, downloaded_bytes, total_bytes)
            case events.UtteranceIgnored(reason, transcript):
                _print_notice(f"({reason}{transcript and f' “{transcript}”'})")
            case events.AnnouncementIssued(text) | events.Notice(text):
                _print_notice(text)
            case events.RingingChanged(texts) if texts:
                _print_notice(" ".join(texts))
            case events.NetworkRequestSent(address):
                _print_notice(f"(Sent to {address}.)")
            case events.ComponentStatusChanged(component, status, detail) if (
                self._is_listening and status != "loading" and detail
            ):
                _print_notice(f"{component}: {detail}")

    def _show_download(self, model: str, downloaded_bytes: int, total_bytes: int) -> None:
        from assistant.cli.progress import show_download_progress

        self._on_progress = self._on_progress or self._progress_stack.enter_context(show_download_progress())[0]
        self._on_progress(model, downloaded_bytes, total_bytes)
        if downloaded_bytes >= total_bytes:
            self.close()

    def _print_json(self, outcome: TurnResult, timings: Mapping[str, float], unspoken: str = "") -> None:
        turn_fields = {
            name: getattr(outcome, name) for name in ("heard", "route", "intents", "actions", "undone", "reply")
        }
        turn_fields["actions"] = [
            {"name": action.name, "slots": action.slots, "ok": action.ok} for action in outcome.actions
        ]
        if outcome.sources:
            turn_fields["sources"] = outcome.sources
        if unspoken or outcome.spoken:
            turn_fields["spoken"] = outcome.reply.removesuffix(unspoken).rstrip() if unspoken else outcome.spoken
        print(json.dumps(turn_fields | ({"timings": timings} if self._is_listening else {})), flush=True)
