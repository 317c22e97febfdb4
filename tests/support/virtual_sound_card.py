"""A virtual sound card on a private PulseAudio or PipeWire server, with microphone injection and speaker recording."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from shutil import which

import numpy as np
import psutil

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 160
AUDIBLE_RMS = 0.004  # About -48 dBFS.
RAW_FORMAT_OPTIONS = ["--raw", "--format=float32le", f"--rate={SAMPLE_RATE}", "--channels=1"]

# A PipeWire desktop cannot have PulseAudio's daemon installed.
DEFAULT_SERVER = os.environ.get("HARKEN_TEST_SOUND_SERVER") or ("pulseaudio" if which("pulseaudio") else "pipewire")

DEVICE_COMMANDS = (
    "load-module module-null-sink sink_name=speaker rate=48000 channels=1 norewinds=1",
    "load-module module-null-sink sink_name=mic_in rate=48000 channels=1 norewinds=1",
    "load-module module-remap-source source_name=mic master=mic_in.monitor",
    "set-default-sink speaker",
    "set-default-source mic",
)
PULSEAUDIO_OPTIONS = "--daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes --realtime=no"
# WirePlumber gets only these plugins, so it cannot find the machine's sound cards, cameras or Bluetooth devices.
PIPEWIRE_PLUGINS = ("support", "audioconvert", "audiomixer", "control")


def wait_until(condition, timeout_seconds=30.0):
    """Poll `condition`; return its first truthy value, or its last falsy value after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return value


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def generate_silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE), np.float32)


def compute_frame_rms(audio):
    return np.sqrt((audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES) ** 2).mean(axis=1))


def trim_silence(audio):
    """Remove leading and trailing silence, so that the last sample of `audio` is the end of speech."""
    frame_rms = compute_frame_rms(audio)
    voiced_indices = np.flatnonzero(frame_rms > max(frame_rms.max() * 0.03, AUDIBLE_RMS * 1.5))
    return audio[voiced_indices[0] * FRAME_SAMPLES : (voiced_indices[-1] + 1) * FRAME_SAMPLES]


class SourceRecorder:
    """Records a PulseAudio source into `frames`, as (arrival timestamp, RMS, samples) for each 10 ms."""

    def __init__(self, source, env):
        self.frames = []
        self.process = subprocess.Popen(
            ["parec", "-d", source, "--latency-msec=10", *RAW_FORMAT_OPTIONS], stdout=subprocess.PIPE, env=env
        )
        threading.Thread(target=self._record_frames, daemon=True).start()

    def _record_frames(self):
        with self.process.stdout as stream:
            while len(frame_bytes := stream.read(FRAME_SAMPLES * 4)) == FRAME_SAMPLES * 4:
                frame = np.frombuffer(frame_bytes, np.float32)
                self.frames.append((time.monotonic(), float(np.sqrt(frame @ frame / FRAME_SAMPLES)), frame))

    def get_frames_since(self, start_time):
        frames = self.frames
        first_index = len(frames)
        while first_index and frames[first_index - 1][0] > start_time:
            first_index -= 1
        return frames[first_index:]

    def get_audible_timestamps(self, start_time):
        return [timestamp for timestamp, rms, _ in self.get_frames_since(start_time) if rms > AUDIBLE_RMS]

    def get_audio_since(self, start_time):
        return np.concatenate([frame for _, _, frame in self.get_frames_since(start_time)])

    def wait_for_sound(self, start_time, timeout_seconds=30.0):
        return next(iter(wait_until(lambda: self.get_audible_timestamps(start_time), timeout_seconds)), None)

    def wait_for_silence(self, seconds, timeout_seconds=30.0):
        return wait_until(lambda: not self.get_audible_timestamps(time.monotonic() - seconds), timeout_seconds)


class VirtualSoundCard:
    """A context manager. A process started with `env_overrides` can access only this sound card."""

    def __init__(self, server_name=DEFAULT_SERVER):
        self.server_name = server_name

    def __enter__(self):
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="card")  # Unix socket paths have a length limit.
        self.runtime_directory = Path(self._temporary_directory.name)
        (self.runtime_directory / "asound.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }\n")
        self.env_overrides = {
            "PULSE_SERVER": f"unix:{self.runtime_directory}/pulse/native",
            "PULSE_COOKIE": f"{self.runtime_directory}/cookie",
            "ALSA_CONFIG_PATH": f"{self.runtime_directory}/asound.conf",
        }
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary_directory.cleanup()

    @property
    def env(self):
        return os.environ | self.env_overrides

    def start(self):
        self._exit_stack = ExitStack()
        # `server` is the process that clients connect to.
        self.server = self._start_pipewire() if self.server_name == "pipewire" else self._start_pulseaudio()
        self.microphone = SourceRecorder("mic_in.monitor", self.env)
        self.speaker = SourceRecorder("speaker.monitor", self.env)
        for recorder in (self.microphone, self.speaker):
            self._kill_on_stop(recorder.process)
        assert wait_until(lambda: self.microphone.frames and self.speaker.frames)

    def stop(self):
        self._exit_stack.close()

    def _start_pulseaudio(self):
        directory = self.runtime_directory
        (directory / "pulse").mkdir(exist_ok=True)
        protocol = f"module-native-protocol-unix socket={directory}/pulse/native auth-cookie={directory}/cookie"
        commands = "\n".join((f"load-module {protocol}", *DEVICE_COMMANDS))
        (directory / "default.pa").write_text(f"{commands}\n")
        options = ["-n", "-F", directory / "default.pa", "--high-priority=no", *PULSEAUDIO_OPTIONS.split()]
        server = self._start_daemon("pulseaudio", *options)
        assert wait_until(lambda: self._try_pactl("info"))
        return server

    def _start_pipewire(self):
        from tests.support.private_dbus import start_private_bus  # That module imports this one.

        socket_path, plugin_directory = self.runtime_directory / "pipewire-0", self.runtime_directory / "plugins"
        if not plugin_directory.exists():
            plugin_directory.mkdir()
            system_directory = next(chain(Path("/usr").glob("lib*/spa-0.2"), Path("/usr/lib").glob("*/spa-0.2")))
            for name in PIPEWIRE_PLUGINS:
                (plugin_directory / name).symlink_to(system_directory / name)
        socket_path.unlink(missing_ok=True)
        self._start_daemon("pipewire")
        assert wait_until(socket_path.exists)
        bus = self._exit_stack.enter_context(start_private_bus())  # WirePlumber exits without one.
        self._start_daemon("wireplumber", SPA_PLUGIN_DIR=str(plugin_directory), **bus.env)
        server = self._start_daemon("pipewire-pulse")
        for command in DEVICE_COMMANDS:  # Retried until the server, and then each device, exists.
            assert wait_until(lambda: self._try_pactl(*command.split()))  # noqa: B023
        return server

    def _start_daemon(self, *command, **variables):
        directory_variables = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR")
        bus_variables = ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS")
        env = self.env | dict.fromkeys((*directory_variables, "PULSE_STATE_PATH"), str(self.runtime_directory))
        env |= dict.fromkeys(bus_variables, f"unix:path={self.runtime_directory}/no-bus")
        env |= {"PULSE_RUNTIME_PATH": f"{self.runtime_directory}/pulse", "PIPEWIRE_REMOTE": "pipewire-0", **variables}
        # Like a real sound server, it gets its own session and thus its own CPU share.
        return self._kill_on_stop(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL, start_new_session=True))

    def _kill_on_stop(self, process):
        self._exit_stack.callback(process.wait)
        self._exit_stack.callback(process.kill)
        return process

    def _try_pactl(self, *arguments):
        return subprocess.run(["pactl", *arguments], env=self.env, capture_output=True).returncode == 0

    def run_pactl(self, *arguments):
        return subprocess.check_output(["pactl", *arguments], env=self.env | {"LC_ALL": "C"}, text=True)

    def play_into_microphone(self, speech):
        """Play 16 kHz `speech` into the microphone; return the monotonic timestamps of its start and end."""
        speech = trim_silence(speech).astype(np.float32)
        playback_start = time.monotonic()
        command = ["pacat", "-d", "mic_in", "--latency-msec=30", *RAW_FORMAT_OPTIONS]
        subprocess.run(
            command, input=np.concatenate([speech, generate_silence(0.05)]).tobytes(), env=self.env, check=True
        )
        speech_start = self.microphone.wait_for_sound(playback_start)
        return speech_start, speech_start + len(speech) / SAMPLE_RATE

    def enable_echo(self, gain=0.5, delay_ms=60):
        """Route the speaker output into the microphone with linear `gain` and a delay of `delay_ms`."""

        def list_stream_ids():
            return {line.split()[0] for line in self.run_pactl("list", "short", "sink-inputs").splitlines()}

        previous_ids = list_stream_ids()
        loopback_options = ["source=speaker.monitor", "sink=mic_in", f"latency_msec={delay_ms}", "adjust_time=0"]
        self.run_pactl("load-module", "module-loopback", *loopback_options)
        stream_id = wait_until(lambda: list_stream_ids() - previous_ids).pop()
        self.run_pactl("set-sink-input-volume", stream_id, f"{gain:.2f}")
