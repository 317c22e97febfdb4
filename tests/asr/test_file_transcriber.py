import queue
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from assistant.app.file_transcriber import FileTranscriber, is_media_file
from assistant.app.model_manager import ModelManager
from assistant.asr import client
from assistant.asr.base import SegmentRequest, SegmentTranscript
from assistant.asr.long_form import LongFormTranscriber
from assistant.asr.whisper import run_to_completion
from assistant.audio.frames import SAMPLE_RATE
from assistant.cli.commands import app
from assistant.errors import HarkenError
from assistant.runtime.job import Job
from assistant.settings.schema import Settings
from tests.support.speech_fixtures import recognize_segment, synthesize_speech
from tests.support.virtual_sound_card import generate_silence


class ManualWorker:
    """Queues each job for the test to complete."""

    def __init__(self):
        self.jobs = queue.SimpleQueue()

    def submit(self, method, *arguments):
        self.jobs.put((method, job := Job(lambda: None)))
        return job


def complete_job(job, result):
    job.deliver_message(("item", result))
    job.deliver_message(("done", None))
    return job


@pytest.fixture
def recording(tmp_path):
    audio = np.concatenate([generate_silence(61), synthesize_speech("Good morning."), generate_silence(1)])
    soundfile.write(path := tmp_path / "talk.flac", audio, SAMPLE_RATE)
    return path


@pytest.fixture
def run_command(monkeypatch):
    """Run `harken transcribe` with the session's recognizer instead of a worker process."""
    recognizer = SimpleNamespace(submit_segment=lambda request: complete_job(Job(None), recognize_segment(request)))
    monkeypatch.setattr(ModelManager, "load_engine", lambda *_: None)
    monkeypatch.setattr(ModelManager, "load_recognizer", lambda _: recognizer)
    return lambda *arguments: CliRunner().invoke(app, ["transcribe", *map(str, arguments)])


def start_transcription(path):
    worker, results = ManualWorker(), queue.SimpleQueue()
    recognizer = client.RecognizerClient(worker, lambda: "en")
    transcriber = FileTranscriber(SimpleNamespace(load_recognizer=lambda: recognizer), Settings, lambda: False)
    return worker, recognizer, results, transcriber.start_transcription(path, lambda _: None, results.put)


def test_bad_file_does_not_lose_the_others(run_command, recording, tmp_path):
    (tmp_path / "notes.mp3").write_text("Dear diary" * 99)
    result = run_command(tmp_path / "notes.mp3", recording, "--format", "srt", "--output-dir", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "notes.mp3 is not WAV" in result.stderr
    [subtitle_path] = (tmp_path / "out").iterdir()
    number, interval, text = subtitle_path.read_text().strip().splitlines()
    assert (subtitle_path.name, number, text.lower()) == ("talk.srt", "1", "good morning.")
    assert "00:01:00,500" < interval < "00:01:01,300"


def test_existing_transcript_is_not_overwritten(run_command, recording, tmp_path):
    (tmp_path / "talk.txt").write_text("Edited by hand.")
    assert "talk.txt exists" in run_command(recording, "--output-dir", tmp_path).stderr
    assert (tmp_path / "talk.txt").read_text() == "Edited by hand."


def test_unknown_language_is_refused(run_command, recording):
    assert '"klingon" is not auto or a language code' in str(run_command(recording, "--language", "klingon").exception)


@pytest.mark.parametrize("language", ["de", None])
def test_english_only_model_refuses_other_languages(language):
    with pytest.raises(HarkenError, match="knows only English"):
        recognize_segment(SegmentRequest(generate_silence(1), language))


def test_spoken_turn_preempts_segment_which_is_then_resubmitted(recording, monkeypatch):
    monkeypatch.setattr(client, "_SEGMENT_HOLDOFF_SECONDS", 0)
    worker, recognizer, results, _ = start_transcription(recording)
    _, preempted_job = worker.jobs.get(timeout=60)
    recognizer.submit_transcription(generate_silence(1))
    assert preempted_job.cancelled
    jobs = dict(worker.jobs.get(timeout=60) for _ in range(2))
    complete_job(jobs["transcribe_segment"], SegmentTranscript("Good morning.", 0.9, "en"))
    assert results.get(timeout=60).format_text() == "Good morning.\n"


def test_cancellation_stops_the_job_and_is_not_an_error(recording):
    worker, _, results, transcription = start_transcription(recording)
    _, job = worker.jobs.get(timeout=60)
    transcription.cancel()
    assert (results.get(timeout=60).error, job.cancelled) == ("", True)


def test_long_utterance_decodes_a_final_segment_once():
    requests = []

    def decode_segment(request):
        yield requests.append(request)
        return SegmentTranscript(f"Phrase {len(requests)}.", 0.9, "en")

    phrase = np.concatenate([synthesize_speech("Good morning."), generate_silence(5)])
    transcriber = LongFormTranscriber(decode_segment)
    texts = [run_to_completion(transcriber.transcribe_audio(np.tile(phrase, count), (), "en")).text for count in (1, 2)]
    assert texts == ["Phrase 1.", "Phrase 1. Phrase 2."]


@pytest.mark.parametrize(("name", "expected"), [("a.MP3", True), ("a.mkv", True), ("a.pdf", False), ("a", False)])
def test_media_file_is_recognized_by_name(name, expected):
    assert is_media_file(Path(name)) is expected
