import numpy as np
import pytest
import soxr
from scipy.signal import fftconvolve

from assistant.audio.capture import CapturePipeline
from assistant.audio.devices import Downsampler
from assistant.audio.frames import SAMPLE_RATE, split_frames
from assistant.audio.messages import AudioConfig, SoundSustained, SpeechPaused, SpeechStarted, WakeWordDetected
from assistant.settings.schema import AudioSettings
from tests.support.speech_fixtures import synthesize_speech, transcribe_to_text
from tests.support.virtual_sound_card import generate_silence, trim_silence

RESPONSE_TEXT = (
    "Every night she climbed the stairs and lit the great lamp, and the ships went safely by on their way north."
)


def generate_noise(seconds, rms, seed=0):
    return np.random.default_rng(seed).normal(0, rms, int(seconds * SAMPLE_RATE)).astype(np.float32)


def run_capture(captured, rendered=None, pipeline=None):
    pipeline = pipeline or CapturePipeline()
    rendered = np.zeros_like(captured) if rendered is None else rendered
    pairs = zip(
        split_frames(captured + generate_noise(len(captured) / SAMPLE_RATE + 1, 2e-4)[: len(captured)]),
        split_frames(rendered),
        strict=False,
    )
    return [event for index, pair in enumerate(pairs, 1) for event in pipeline.process_frame(*pair, index / 100)]


def get_event_times(vad_events, event_type):
    return [event.timestamp for event in vad_events if isinstance(event, event_type)]


def simulate_echo(rendered, reverberation_seconds):
    tail = generate_noise(1, 1, seed=1) * np.exp(-np.arange(SAMPLE_RATE) / SAMPLE_RATE * 7 / reverberation_seconds)
    impulse_response = np.concatenate([generate_silence(0.08), 0.5 * tail / np.linalg.norm(tail)])
    return fftconvolve(rendered, impulse_response)[: len(rendered)].astype(np.float32)


def test_speech_boundaries_include_first_word():
    speech = trim_silence(synthesize_speech("Seven boats sailed into the bay."))
    pipeline = CapturePipeline()
    vad_events = run_capture(np.concatenate([generate_silence(1), speech, generate_silence(1)]), pipeline=pipeline)
    start, end = get_event_times(vad_events, SpeechStarted)[0], get_event_times(vad_events, SpeechPaused)[-1]
    assert (start, end) == pytest.approx((1, 1 + len(speech) / SAMPLE_RATE), abs=0.12)
    assert (
        transcribe_to_text(pipeline.read_segment(start - 0.25, end + 0.1))
        .lower()
        .startswith(("seven boats", "7 boats"))
    )


def test_ring_buffer_keeps_configured_duration():
    pipeline = CapturePipeline()
    pipeline.apply_config(AudioConfig(AudioSettings(), None, muted=False, pre_roll_seconds=0.5, buffer_seconds=1))
    run_capture(generate_silence(3), pipeline=pipeline)
    assert len(pipeline.read_segment(0, 3)) == SAMPLE_RATE


def test_noise_hum_and_clicks_are_not_speech():
    hum = 0.2 * np.sin(np.arange(2 * SAMPLE_RATE) * 2 * np.pi * 120 / SAMPLE_RATE, dtype=np.float32)
    clicks = generate_noise(2, 0.5) * (np.arange(2 * SAMPLE_RATE) % 4000 < 80)
    assert not get_event_times(run_capture(np.concatenate([generate_noise(2, 0.1), hum, clicks])), SpeechStarted)


@pytest.mark.parametrize("reverberation_seconds", [0.01, 0.4, 1.2])
def test_echo_is_rejected_from_first_response(reverberation_seconds):
    rendered = np.concatenate([generate_silence(0.5), synthesize_speech(RESPONSE_TEXT) / 0.6, generate_silence(1.5)])
    assert not get_event_times(run_capture(simulate_echo(rendered, reverberation_seconds), rendered), SpeechStarted)


@pytest.mark.parametrize("echo_gain", [0, 1], ids=["headphones", "speakers"])
def test_near_end_speech_is_detected_during_playback(echo_gain):
    rendered = synthesize_speech(RESPONSE_TEXT) / 0.6
    captured = echo_gain * simulate_echo(rendered, 0.2)
    user_speech = trim_silence(synthesize_speech("Wait a moment."))
    captured[3 * SAMPLE_RATE : 3 * SAMPLE_RATE + len(user_speech)] += user_speech
    assert 3 <= get_event_times(run_capture(captured, rendered), SpeechStarted)[0] + 0.05 < 3.4


def test_word_at_echo_level_is_recovered_in_reverberant_room():
    rendered = np.tile(synthesize_speech(RESPONSE_TEXT) / 0.6, 2)
    captured, user_speech, pipeline = (
        simulate_echo(rendered, 1.5),
        trim_silence(synthesize_speech("Stop.")),
        CapturePipeline(),
    )
    captured[9 * SAMPLE_RATE : 9 * SAMPLE_RATE + len(user_speech)] += user_speech * captured.std() / user_speech.std()
    assert 9 <= get_event_times(run_capture(captured, rendered, pipeline), SpeechStarted)[0] + 0.05 < 9.4
    assert transcribe_to_text(pipeline.read_segment(8.8, 9.8)).lower().startswith("stop")


def test_echo_is_rejected_after_volume_increase():
    rendered = np.tile(synthesize_speech(RESPONSE_TEXT) / 0.6, 2)
    captured = simulate_echo(rendered, 0.3)
    captured[8 * SAMPLE_RATE :] *= 2
    assert not [
        timestamp for timestamp in get_event_times(run_capture(captured, rendered), SpeechStarted) if timestamp > 7
    ]


def test_wake_word_is_detected_once():
    pipeline = CapturePipeline()
    pipeline.apply_config(
        AudioConfig(AudioSettings(), "hey_jarvis", muted=False, pre_roll_seconds=0.5, buffer_seconds=10)
    )
    captured = np.concatenate(
        [
            generate_silence(2),
            synthesize_speech("Hello there, Jennifer."),
            generate_silence(1),
            synthesize_speech("Hey Jarvis."),
            generate_silence(1),
        ]
    )
    assert len(get_event_times(run_capture(captured, pipeline=pipeline), WakeWordDetected)) == 1


@pytest.mark.parametrize(("rate", "pitch"), [(8_000, 440), (16_000, 440), (44_100, 6900), (48_000, 6900)])
def test_downsampler_output_is_independent_of_device_rate(rate, pitch):
    tone = np.sin(np.arange(SAMPLE_RATE) * 2 * np.pi * pitch / SAMPLE_RATE).astype(np.float32)
    downsampler = Downsampler(rate // 100)
    captured = np.concatenate(
        [
            downsampler.resample_block(block)
            for block in split_frames(soxr.resample(tone, SAMPLE_RATE, rate), rate // 100)
        ]
    )
    assert captured[1048:-1000] == pytest.approx(tone[1000:-1048], abs=0.02)


def test_echo_is_rejected_after_headphones_are_unplugged():
    rendered = np.concatenate([synthesize_speech(RESPONSE_TEXT) / 0.6, generate_silence(1.5)])
    captured = np.concatenate([np.zeros_like(rendered), simulate_echo(rendered, 0.01)])
    assert not get_event_times(run_capture(captured, np.tile(rendered, 2)), SpeechStarted)


@pytest.mark.parametrize(("seconds", "expected_count"), [(0.01, 0), (0.2, 1)])
def test_sound_is_sustained_only_if_it_outlasts_a_click(seconds, expected_count):
    captured = np.concatenate([generate_silence(1), generate_noise(seconds, 0.1), generate_silence(0.5)])
    assert len(get_event_times(run_capture(captured), SoundSustained)) == expected_count
