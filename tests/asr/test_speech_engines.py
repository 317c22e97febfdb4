import contextvars
import itertools
from concurrent.futures import Future
from unittest.mock import create_autospec

import ctranslate2
import numpy as np
import pytest

from assistant.asr import whisper, windows
from assistant.asr.decode_result import DecodeResult
from assistant.asr.decoder import Decoder, Hypothesis
from assistant.asr.whisper import WhisperRecognizer, run_to_completion
from assistant.audio.frames import SAMPLE_RATE
from assistant.audio.vad.detector import extract_speech
from assistant.audio.vad.silero import SileroVad
from assistant.runtime.cancellation import current_job
from assistant.text.tokens import split_words
from assistant.turn_taking.config import PRE_ROLL_SECONDS
from assistant.turn_taking.user_turn import is_speech
from tests.support import models
from tests.support.speech_fixtures import (
    load_piper,
    load_whisper,
    recognize_speech,
    synthesize_speech,
    transcribe_to_text,
)
from tests.support.virtual_sound_card import generate_silence


def stub_search_results(monkeypatch, results):
    def search_hypotheses(*_, **__):
        yield None
        return next(results)

    load_whisper()
    monkeypatch.setattr(windows._CpuWindow, "search_hypotheses", search_hypotheses)


@pytest.mark.parametrize("text", ["Thank you.", "Yes.", "Stop!", "What is the longest river in Africa?"])
def test_short_utterance_is_accepted_as_speech(text):
    speech, speech_probability = extract_speech(
        np.concatenate([generate_silence(0.5), synthesize_speech(text, models.fetch_voice("john-medium"))]),
        PRE_ROLL_SECONDS,
    )
    transcript = recognize_speech(speech)
    assert is_speech(speech_probability, transcript.confidence)
    assert split_words(transcript.text) == split_words(text)


@pytest.mark.parametrize("noise_rms", [0, 0.001, 0.1])
def test_silence_and_noise_give_empty_transcript(noise_rms):
    assert transcribe_to_text(np.random.default_rng(0).normal(0, noise_rms, 2 * SAMPLE_RATE).astype(np.float32)) == ""


def test_audio_longer_than_window_is_fully_transcribed():
    animals = ["tiger", "horse", "monkey", "rabbit", "elephant", "dolphin", "chicken", "spider", "donkey", "penguin"]
    audio = np.concatenate(
        [part for name in animals for part in (synthesize_speech(f"Then we saw a {name}."), generate_silence(2.2))]
    )
    assert len(audio) > 32 * SAMPLE_RATE
    transcript = transcribe_to_text(audio)
    assert [word for word in split_words(transcript) if word in animals] == animals, transcript


def test_hints_bias_name_spelling():
    assert "Katheryn" in recognize_speech(synthesize_speech("Send it to Catherine."), ["Katheryn"]).text


@pytest.mark.parametrize("text", ["What time is it?", "Timer status."])
def test_hints_that_were_not_spoken_do_not_change_transcript(text):
    audio = synthesize_speech(text)
    assert recognize_speech(audio, ["Firefox", "Thunderbird"]).hypotheses == recognize_speech(audio).hypotheses


@pytest.mark.parametrize(
    ("text", "is_finished", "expected"),
    [
        (" Next song. Next song. Next song. Next", False, " Next song."),
        (" Stop. Stop. Stop.", True, " Stop. Stop. Stop."),
        (" seven seven seven seven seven", False, " seven seven seven seven seven"),
    ],
)
def test_only_endless_sentence_loop_is_truncated(text, is_finished, expected):
    tokenizer = load_whisper()._tokenizers["en"]
    tokens = tuple(tokenizer.encode(text))
    result = windows.truncate_sentence_loop(Hypothesis(tokens, (-0.1,) * (len(tokens) + is_finished)), tokenizer)
    assert (tokenizer.decode(result.tokens), result.is_finished) == (expected, is_finished or text != expected)


@pytest.mark.parametrize(
    ("is_noise", "confidence", "expected"), [(True, 0.9, ""), (False, 0.2, ""), (False, 0.9, "Huh?")]
)
def test_model_without_no_speech_prediction_needs_vad_and_confidence(monkeypatch, is_noise, confidence, expected):
    assert load_whisper()._vad is None
    monkeypatch.setattr(load_whisper(), "_vad", SileroVad())
    stub_search_results(monkeypatch, itertools.repeat(DecodeResult(("Huh?",), confidence, 1e-10)))
    noise = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE // 2).astype(np.float32)
    assert transcribe_to_text(noise if is_noise else synthesize_speech("Good morning.")) == expected


def test_onnx_graphs_agree_with_ctranslate2():
    recognizer, audio = load_whisper(), synthesize_speech("Add two pints of milk to my shopping list.")
    recognizer._model.model.load_model()
    expected, actual = (
        run_to_completion(backend.encode_window(audio, is_short=False).search_hypotheses(1))
        for backend in (windows.GpuBackend(recognizer._model, recognizer._tokenizers), recognizer._backend)
    )
    assert actual.texts == expected.texts
    assert actual.confidence == pytest.approx(expected.confidence, abs=0.03)
    assert actual.no_speech_probability == pytest.approx(expected.no_speech_probability, abs=0.01)


def test_interim_hypothesis_saves_decoder_passes_without_changing_transcript(monkeypatch):
    recognizer, audio = load_whisper(), synthesize_speech("What is the longest river in South America?")
    evaluate_tokens = create_autospec(Decoder.evaluate_tokens, side_effect=Decoder.evaluate_tokens)
    monkeypatch.setattr(Decoder, "evaluate_tokens", evaluate_tokens)
    expected, pass_count_without_draft = recognize_speech(audio), evaluate_tokens.call_count
    *_, interim = recognizer.transcribe_interim(audio[: -SAMPLE_RATE * 9 // 10])
    assert interim.text.startswith("What is the longest river") and interim.text != expected.text
    evaluate_tokens.reset_mock()
    assert recognize_speech(audio).text == expected.text
    assert evaluate_tokens.call_count <= pass_count_without_draft / 2


def test_cancelled_interim_transcription_terminates_in_encoder():
    cancelled_job, worker_context = Future(), contextvars.Context()
    worker_context.run(current_job.set, cancelled_job)
    cancelled_job.cancel()
    with pytest.raises(Exception, match="terminate"):
        worker_context.run(next, load_whisper().transcribe_interim(synthesize_speech("Good morning.")))


@pytest.mark.parametrize(
    ("supported_types", "expected"),
    [
        ({"float16", "int8_float16", "int8_float32", "int8", "float32"}, "float16"),
        ({"int8_float32", "int8", "float32"}, "int8_float32"),  # GTX 1060 to 1080.
        ({"float32"}, "float32"),
    ],
)
def test_gpu_compute_type_is_fastest_supported(monkeypatch, supported_types, expected):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda device: supported_types)
    assert whisper._select_gpu_compute_type() == expected


def test_gpu_failure_falls_back_to_cpu_with_reason(monkeypatch):
    if ctranslate2.get_cuda_device_count():
        pytest.skip("requires a machine without a CUDA device")
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    recognizer = WhisperRecognizer(models.fetch_stt())
    assert recognizer.description.startswith("CPU, int8 (")
    assert "CUDA" in recognizer.description
    assert "morning" in list(recognizer.transcribe_audio(synthesize_speech("Good morning.")))[-1].text


def test_corrupt_cublas_falls_back_to_cpu_with_reason(tmp_path, monkeypatch):
    metadata_directory = tmp_path / "nvidia_cublas_cu12-12.9.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "RECORD").write_text("libcublasLt.so.12,,\n")
    (tmp_path / "libcublasLt.so.12").write_bytes(b"truncated")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    recognizer = WhisperRecognizer(models.fetch_stt())
    assert not recognizer.uses_gpu
    assert "libcublasLt.so.12" in recognizer.description


def test_silence_is_encoded_only_at_first_load(monkeypatch):
    expected = load_whisper()._backend._silence_memory
    encode_audio = create_autospec(windows.Encoder.encode_audio, side_effect=windows.Encoder.encode_audio)
    monkeypatch.setattr(windows.Encoder, "encode_audio", encode_audio)
    assert np.array_equal(WhisperRecognizer(models.fetch_stt(), "cpu")._backend._silence_memory, expected)
    assert windows.WINDOW_SAMPLES not in [call.args[2] for call in encode_audio.call_args_list]


def test_synthesis_has_no_leading_silence_and_respects_speed():
    normal, fast = (load_piper().synthesize_speech("Nine minutes are left.", speed) for speed in (1, 1.5))
    assert np.abs(normal.samples[: normal.sample_rate // 100]).max() > 0.005
    assert fast.seconds < 0.85 * normal.seconds


def test_cancelled_synthesis_terminates_and_next_succeeds():
    cancelled_job, worker_context = Future(), contextvars.Context()
    worker_context.run(current_job.set, cancelled_job)
    cancelled_job.cancel()
    with pytest.raises(Exception, match="terminate"):
        worker_context.run(load_piper().synthesize_speech, "Nobody is waiting for this.", 1)
    assert split_words(transcribe_to_text(synthesize_speech("Good morning."))) == split_words("Good morning.")


def test_repeated_hypothesis_from_second_pass_is_discarded(monkeypatch):
    command = "Set a timer for three hours."
    results = iter(
        [DecodeResult((command,), 0.45, 0, False), DecodeResult((f"{command} {command}", command), 0.9, 0, False)]
    )
    stub_search_results(monkeypatch, results)
    assert recognize_speech(synthesize_speech(command)).hypotheses == (command,)


@pytest.mark.parametrize(("no_speech_probability", "expected"), [(0.08, "Timer status."), (0.9, "")])
def test_very_low_confidence_triggers_beam_retry_only_for_speech(monkeypatch, no_speech_probability, expected):
    results = iter(
        [
            DecodeResult(("service",), 0.04, no_speech_probability, False),
            DecodeResult(("Timer status.",), 0.4, 0.08, False),
        ]
    )
    stub_search_results(monkeypatch, results)
    assert recognize_speech(synthesize_speech("Timer status.")).text == expected
