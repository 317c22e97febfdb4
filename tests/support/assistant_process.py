"""A real voice assistant running as a subprocess on a `VirtualSoundCard`."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing.connection import Client
from pathlib import Path

from tests.support import models
from tests.support.virtual_sound_card import wait_until

HARKEN_COMMAND = [sys.executable, "-m", "assistant"]


def get_small_model_options():
    return ["--stt", str(models.fetch_stt()), "--llm", str(models.fetch_llm()), "--voice", str(models.fetch_voice())]


def build_isolated_env(home):
    """Return environment variables that keep Harken's files in `home` and disconnect it from the real desktop."""
    bus_variables = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), f"unix:path={home}/no-bus")
    return bus_variables | {
        "XDG_CONFIG_HOME": home,
        "XDG_DATA_HOME": f"{home}/data",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
        "SWAYSOCK": "",
    }


class AssistantProcess:
    """A context manager. `__enter__` returns once the subprocess has printed "Listening"."""

    def __init__(self, card, command, settings="", env=None):
        self.card = card
        self.command = command
        self.settings = settings
        self.extra_env = env or {}
        self.output_lines = []

    @classmethod
    def create_listening(cls, card, *options, **kwargs):
        return cls(card, [*HARKEN_COMMAND, "listen", "--json", *get_small_model_options(), *options], **kwargs)

    def __enter__(self):
        self._home_directory = tempfile.TemporaryDirectory(prefix="home")
        home = self._home_directory.name
        self.env = self.card.env | build_isolated_env(home) | {"PYTHONUNBUFFERED": "1"} | self.extra_env
        Path(home, "harken").mkdir()
        Path(home, "harken", "settings.toml").write_text(self.settings)
        try:
            self.start_process()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._home_directory.cleanup()

    def start_process(self):
        self.output_lines.clear()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # As on a desktop, it gets its own session and thus its own CPU share.
        self.process = subprocess.Popen(self.command, env=self.env, text=True, start_new_session=True, **pipes)
        threading.Thread(target=self._read_output, args=[self.process.stdout], daemon=True).start()
        wait_until(lambda: self.count_output_lines("Listening") or self.process.poll() is not None, 200)
        assert self.count_output_lines("Listening"), "".join(self.output_lines)

    def _read_output(self, output):
        with output:
            for line in output:
                self.output_lines.append(line)

    def count_output_lines(self, text):
        return sum(text in line for line in self.output_lines)

    @property
    def turns(self):
        return [json.loads(line) for line in self.output_lines if line.startswith('{"heard"')]

    def run_cli(self, *arguments):
        """Run a second Harken CLI process in the same environment."""
        return subprocess.run([*HARKEN_COMMAND, *arguments], env=self.env, capture_output=True, text=True)

    def send_control_command(self, command):
        """Send `command` to the control socket, like `harken ptt` but without its startup time."""
        with Client(f"{self.env['XDG_DATA_HOME']}/harken/control") as connection:
            connection.send_bytes(command.encode())
            connection.recv_bytes()

    def interrupt_speech(self):
        """Press and release the talk key to end any user or assistant turn, then wait for the remaining output."""
        self.send_control_command("start")
        self.send_control_command("stop")
        self.card.speaker.wait_for_silence(0.2)
        time.sleep(0.3)

    def measure_response_latency(self, speech, timeout_seconds=10):
        """Return the seconds from the end of `speech` to the reply's onset; negative if the reply overlaps it."""
        speech_start, speech_end = self.card.play_into_microphone(speech)
        reply_onset = self.card.speaker.wait_for_sound(speech_start, timeout_seconds)
        return reply_onset and reply_onset - speech_end

    def run_spoken_turn(self, speech):
        """Play `speech`; return the resulting turn as a dict, and the reply audio."""
        turn_index, start_time = len(self.turns), time.monotonic()
        self.card.play_into_microphone(speech)
        assert wait_until(lambda: len(self.turns) > turn_index), "".join(self.output_lines)
        time.sleep(0.15)
        return self.turns[turn_index], self.card.speaker.get_audio_since(start_time)
