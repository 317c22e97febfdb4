import re
import subprocess

import numpy as np
import pytest
import soundfile

from assistant.audio.files import open_media_file, read_audio_file
from assistant.audio.frames import SAMPLE_RATE, compute_rms
from assistant.errors import HarkenError

TONE_INPUT = ["-f", "lavfi", "-i", "sine=440:sample_rate=44100:duration=2"]
TONE_RMS = 0.125 / np.sqrt(2)


def run_ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", *arguments], capture_output=True, check=True).stdout


def assert_is_tone(path):
    samples = read_audio_file(path)
    assert (len(samples) / SAMPLE_RATE, compute_rms(samples)) == pytest.approx((2, TONE_RMS), rel=0.06)


@pytest.mark.parametrize("name", ["memo.m4a", "call.webm", "note.mp3"])
def test_compressed_recording_is_decoded(tmp_path, name):
    run_ffmpeg(*TONE_INPUT, tmp_path / name)
    assert_is_tone(tmp_path / name)


@pytest.mark.parametrize("container", ["flac", "wav"])
def test_recording_written_through_a_pipe_has_its_true_length(tmp_path, container):
    (path := tmp_path / f"piped.{container}").write_bytes(run_ffmpeg(*TONE_INPUT, "-f", container, "-"))
    assert_is_tone(path)
    assert decode_media_file(path)[1] == ""


def test_video_without_audio_is_reported(tmp_path):
    run_ffmpeg("-f", "lavfi", "-i", "color=size=16x16:duration=0.1", tmp_path / "silent.avi")
    with pytest.raises(HarkenError, match="holds no sound"):
        read_audio_file(tmp_path / "silent.avi")


def test_playlist_does_not_open_the_files_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", np.ones(SAMPLE_RATE) / 2, SAMPLE_RATE)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(HarkenError, match="not WAV"):
        read_audio_file(tmp_path / "list.m4a")


def decode_media_file(path):
    with open_media_file(path) as media:
        return np.concatenate(list(media.iter_blocks())), media.damage


@pytest.mark.parametrize("name", ["talk.mp3", "talk.mka", "talk.flac", "talk.m4a", "talk.wav"])
def test_truncated_file_gives_its_start_and_is_reported(tmp_path, name):
    run_ffmpeg("-f", "lavfi", "-i", "sine=440:r=16000:d=8", "-movflags", "faststart", path := tmp_path / name)
    assert decode_media_file(path)[1] == ""
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    samples, damage = decode_media_file(path)
    assert 1.5 < len(samples) / SAMPLE_RATE < 4.5
    assert re.search("is (truncated|damaged)", damage)


def test_damage_in_the_middle_keeps_the_positions_after_it(tmp_path):
    run_ffmpeg("-f", "lavfi", "-i", "sine=440:r=16000:d=8", path := tmp_path / "talk.m4a")
    content = bytearray(path.read_bytes())
    content[len(content) // 4 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 4)
    path.write_bytes(content)
    samples, damage = decode_media_file(path)
    assert "is damaged at 0:00:02" in damage
    assert (len(samples) / SAMPLE_RATE, compute_rms(samples[-SAMPLE_RATE:])) == pytest.approx((8, TONE_RMS), rel=0.06)


def test_picture_that_outlasts_the_sound_is_not_truncation(tmp_path):
    run_ffmpeg(*TONE_INPUT, "-f", "lavfi", "-i", "color=size=16x16:rate=2:duration=9", tmp_path / "clip.mkv")
    assert decode_media_file(tmp_path / "clip.mkv")[1] == ""
