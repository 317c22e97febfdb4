"""End-to-end tests of the application process through a real sound server."""

import os
import signal
import time

import numpy as np
import psutil
import pytest

from tests.support import models
from tests.support.assistant_process import AssistantProcess
from tests.support.speech_fixtures import synthesize_speech, transcribe_to_text
from tests.support.virtual_display import start_private_display
from tests.support.virtual_sound_card import VirtualSoundCard, generate_silence, has_exited, wait_until

# Piper is nondeterministic, and real-time audio drops frames under CPU load.
pytestmark = pytest.mark.flaky(reruns=1)


@pytest.fixture(scope="module")
def shared_assistant():
    with VirtualSoundCard() as card, AssistantProcess.create_listening(card) as process:
        yield process


@pytest.fixture
def assistant_process(shared_assistant):
    shared_assistant.interrupt_speech()
    shared_assistant.output_lines.clear()
    yield shared_assistant
    print(*shared_assistant.output_lines)


def synthesize_user_speech(text):
    return synthesize_speech(text, models.fetch_voice("john-medium"))


def find_engine_process(assistant_process, library):
    children = psutil.Process(assistant_process.process.pid).children()
    return next(child for child in children if any(library in mapped.path for mapped in child.memory_maps()))


def test_command_and_question_get_spoken_replies(assistant_process):
    turn, reply_audio = assistant_process.run_spoken_turn(synthesize_user_speech("Set a timer for twenty minutes."))
    assert turn["actions"][0]["slots"]["duration"] == 1200
    assert any(
        phrase in transcribe_to_text(reply_audio).lower() for phrase in ("20 minute", "twenty minute", "20-minute")
    )
    turn, reply_audio = assistant_process.run_spoken_turn(synthesize_user_speech("What is the capital of France?"))
    assert (turn["route"], "Paris" in transcribe_to_text(reply_audio)) == ("chat", True)


def test_mid_sentence_pause_does_not_end_turn(assistant_process):
    turn, _ = assistant_process.run_spoken_turn(
        np.concatenate(
            [synthesize_user_speech("What is twelve plus"), generate_silence(1.2), synthesize_user_speech("thirty?")]
        )
    )
    assert "42" in turn["reply"]


def test_cli_timer_rings_until_stopped(assistant_process):
    start = time.monotonic()
    assert assistant_process.run_cli("ask", "set a timer for 1 second").stderr == ""
    assert assistant_process.card.speaker.wait_for_sound(start)
    assistant_process.card.speaker.wait_for_silence(1)
    turn, _ = assistant_process.run_spoken_turn(synthesize_user_speech("Stop!"))
    assert turn["intents"] == ["alarm.silence"]


def test_barge_in_ignores_echo_and_accepts_stop_request(assistant_process, request):
    assistant_process.card.enable_echo()
    request.addfinalizer(lambda: assistant_process.card.run_pactl("unload-module", "module-loopback"))
    assert assistant_process.measure_response_latency(
        synthesize_user_speech("Tell me a long story about a lighthouse keeper."), timeout_seconds=30
    )
    time.sleep(4)
    assert not assistant_process.turns
    assistant_process.card.play_into_microphone(synthesize_user_speech("Stop talking, please."))
    assert wait_until(lambda: assistant_process.turns)
    [turn, *_] = assistant_process.turns
    assert 3 < len(turn["spoken"].split()) < 40
    assert turn["reply"].startswith(turn["spoken"]) and turn["reply"] != turn["spoken"]


def test_command_runs_after_asr_crash(assistant_process):
    whisper = find_engine_process(assistant_process, "libctranslate2")
    whisper.suspend()
    assistant_process.card.play_into_microphone(synthesize_user_speech("What time is it?"))
    time.sleep(0.3)
    whisper.kill()
    assert wait_until(lambda: assistant_process.turns)
    assert assistant_process.count_output_lines("Speech recognition stopped unexpectedly")
    assert assistant_process.turns[0]["intents"] == ["clock.time"]


def test_reply_is_spoken_after_tts_hang(assistant_process):
    find_engine_process(assistant_process, "espeak").suspend()
    turn, reply_audio = assistant_process.run_spoken_turn(synthesize_user_speech("What is six times nine?"))
    assert assistant_process.count_output_lines("The voice stopped unexpectedly")
    assert "54" in turn["reply"]
    assert any(phrase in transcribe_to_text(reply_audio).lower() for phrase in ("54", "fifty"))


def test_llm_crash_is_reported_and_llm_restarts(assistant_process):
    assert assistant_process.measure_response_latency(
        synthesize_user_speech("Tell me a long story about a lighthouse keeper."), timeout_seconds=30
    )
    find_engine_process(assistant_process, "libllama").kill()
    assert wait_until(
        lambda: (
            assistant_process.count_output_lines("The language model stopped unexpectedly")
            and assistant_process.count_output_lines("llm: Smol")
        )
    )
    assistant_process.interrupt_speech()
    assert (
        "Paris"
        in assistant_process.run_spoken_turn(synthesize_user_speech("What is the capital of France?"))[0]["reply"]
    )


def test_unplugged_microphone_is_not_replaced_by_monitor_source(assistant_process):
    assistant_process.card.run_pactl("unload-module", "module-remap-source")
    assert wait_until(lambda: assistant_process.count_output_lines("No microphone is plugged in"))
    assistant_process.card.run_pactl("load-module", "module-remap-source", "source_name=mic", "master=mic_in.monitor")
    assistant_process.card.run_pactl("set-default-source", "mic")
    assert wait_until(lambda: assistant_process.count_output_lines("microphone: default"))


def test_audio_process_restarts_after_crash(assistant_process):
    find_engine_process(assistant_process, "libportaudio").kill()
    assert wait_until(
        lambda: (
            assistant_process.count_output_lines("The sound stopped unexpectedly")
            and assistant_process.count_output_lines("microphone: default")
        )
    )


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_audio_recovers_after_sound_server_restart(assistant_process, fault):
    os.kill(assistant_process.card.server.pid, fault)
    assert wait_until(lambda: assistant_process.count_output_lines("stopped responding"))
    assistant_process.card.stop()
    assistant_process.card.start()
    assert wait_until(lambda: assistant_process.count_output_lines("microphone: default"))
    time.sleep(0.5)
    turn, reply_audio = assistant_process.run_spoken_turn(synthesize_user_speech("What is the date today?"))
    assert (turn["intents"], bool(transcribe_to_text(reply_audio))) == (["clock.date"], True)


def test_push_to_talk_captures_only_while_key_is_pressed():
    options = ("--mode", "push-to-talk", "--llm", "none")
    with (
        VirtualSoundCard() as card,
        start_private_display() as display,
        AssistantProcess.create_listening(card, *options, env=display.env) as process,
    ):
        card.play_into_microphone(synthesize_user_speech("What is the date?"))
        time.sleep(0.6)
        display.run_client("xdotool", "keydown", "ctrl+alt+space")
        card.play_into_microphone(synthesize_user_speech("What time is it?"))
        display.run_client("xdotool", "keyup", "ctrl+alt+space")
        assert wait_until(lambda: process.turns)
        process.run_cli("ptt", "toggle")
        card.play_into_microphone(synthesize_user_speech("What is seven times six?"))
        process.run_cli("ptt", "toggle")
        assert wait_until(lambda: len(process.turns) == 2)
        assert [turn["intents"] for turn in process.turns] == [["clock.time"], ["math.calculate"]]
        children = psutil.Process(process.process.pid).children(recursive=True)
    assert len(children) >= 3
    assert wait_until(lambda: all(map(has_exited, children))), "a child process outlived its killed parent"
