import json
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from typer.testing import CliRunner

from assistant.audio import files
from assistant.audio.frames import SAMPLE_RATE
from assistant.cli.commands import app
from assistant.errors import HarkenError
from tests.support.assistant_process import HARKEN_COMMAND, get_small_model_options
from tests.support.speech_fixtures import synthesize_speech, transcribe_to_text

FIXED_CLOCK_ARGUMENTS = ["--dry-run", "--now", "2027-03-10T14:00", "--json"]


def run_harken(*arguments, stdin=None):
    return subprocess.run([*HARKEN_COMMAND, *arguments], input=stdin, capture_output=True)


def write_recording(path, text, sample_rate=SAMPLE_RATE, channel_count=1):
    soundfile.write(
        path,
        np.tile(soxr.resample(synthesize_speech(text), SAMPLE_RATE, sample_rate)[:, np.newaxis], channel_count),
        sample_rate,
    )
    return path


def test_audio_question_produces_spoken_answer(tmp_path):
    question_path = write_recording(tmp_path / "q.mp3", "What is the capital of France?", 44_100, 2)
    answer_path = tmp_path / "a.wav"
    turn = json.loads(
        run_harken(
            "ask", "--audio", question_path, "--speak-to", answer_path, "--json", *get_small_model_options()
        ).stdout
    )
    assert turn["route"] == "chat"
    assert "Paris" in transcribe_to_text(files.read_audio_file(answer_path))


@pytest.mark.parametrize(
    ("name", "sample_rate", "channel_count"), [("a.wav", 8000, 1), ("a.flac", 96_000, 6), ("a.ogg", 22_050, 2)]
)
def test_recordings_are_read_at_any_rate_and_channel_count(tmp_path, name, sample_rate, channel_count):
    path = write_recording(tmp_path / name, "What time is it?", sample_rate, channel_count)
    assert "what time is it" in transcribe_to_text(files.read_audio_file(path)).lower()


@pytest.mark.parametrize(
    ("content", "expected_message"), [(None, "No such file"), (b"", "empty"), (b"Dear diary" * 99, "not WAV")]
)
def test_invalid_audio_file_prints_one_error_line(tmp_path, content, expected_message):
    path = tmp_path / "note.mp3"
    if content is not None:
        path.write_bytes(content)
    process = run_harken("ask", "--audio", path)
    [line] = process.stderr.decode().splitlines()
    assert (process.returncode, process.stdout, expected_message in line, "note.mp3" in line) == (1, b"", True, True)


def test_recording_over_duration_limit_is_rejected(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(1000 * 60 * 11, np.int16), 1000)
    with pytest.raises(HarkenError, match="longer than 10 minutes"):
        files.read_audio_file(tmp_path / "long.flac")


def test_silent_recording_is_ignored(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(SAMPLE_RATE), SAMPLE_RATE)
    result = CliRunner().invoke(app, ["ask", "--audio", str(tmp_path / "silence.wav"), "--json"])
    assert json.loads(result.stdout)["route"] == "ignored"


def test_chat_prints_one_line_per_turn_and_resets_on_blank_line():
    script = (
        "\ufeffSet a tea timer for three minutes.\r\nWhy is the sea salty?\r\n\r\nHow long is left on my timer?\r\n"
        + f"Set a timer for ten minutes {' ' * 5_000_000} no, don't\n"
    )
    process = run_harken("chat", "--llm", "none", *FIXED_CLOCK_ARGUMENTS, stdin=script.encode())
    timer_turn, chat_turn, status_turn, overlong_turn = map(json.loads, process.stdout.splitlines())
    assert timer_turn["actions"] == [{"name": "timer.start", "slots": {"duration": 180, "label": "tea"}, "ok": True}]
    assert (chat_turn["route"], "language model" in chat_turn["reply"]) == ("chat", True)
    assert "tea" not in status_turn["reply"].lower()
    assert (overlong_turn["actions"], "10,000 characters" in overlong_turn["reply"]) == ([], True)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["ask", "hello", "--now", "2027-03-10T14:00"], "--dry-run"),
        (["ask", "hello", "--llm", "nonesuch"], "nonesuch"),
        (["ask"], "--audio"),
        (["ask", "la " * 4000], "10,000 characters"),
        (["ptt", "start"], "not running"),
    ],
)
def test_invalid_arguments_raise_descriptive_error(arguments, expected_message):
    assert expected_message in str(CliRunner().invoke(app, arguments).exception)


def test_setting_timer_warns_if_app_is_not_running():
    assert b"not running" in run_harken("ask", "set a timer for ten minutes").stderr
