"""The shipped end-of-turn model, with real ASR and the real dialogue manager."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.asr.base import Transcript
from assistant.audio.frames import SAMPLE_RATE
from assistant.pipeline.turn_evidence import build_language_evidence, build_turn_evidence
from assistant.turn_taking.config import ENDPOINTING_TIMEOUTS
from assistant.turn_taking.end_of_turn.detector import TrainedEndOfTurnDetector
from assistant.turn_taking.end_of_turn.features import LanguageEvidence, TurnEvidence
from assistant.turn_taking.end_of_turn.prosody import extract_prosody
from assistant.turn_taking.endpointing import Endpointer
from assistant.turn_taking.inputs import TurnPlanned
from tests.support.dialogue_driver import get_shared_driver, load_encoder
from tests.support.speech_fixtures import recognize_speech, synthesize_speech

TIMEOUTS = ENDPOINTING_TIMEOUTS["normal"]


@pytest.fixture
def driver():
    return get_shared_driver()


@pytest.fixture(scope="module")
def detector():
    return TrainedEndOfTurnDetector(load_encoder())


def select_timeout(detector, evidence):
    is_command = evidence.language.completeness is not None
    plan = TurnPlanned(1, is_command, end_of_turn_probability=detector.predict_probability(evidence))
    return Endpointer().select_silence_timeout(plan, TIMEOUTS)


def select_timeout_for_text(detector, driver, text):
    language = build_language_evidence(driver.plan_turn(text))
    return select_timeout(detector, TurnEvidence(language, 0.8, synthesize_speech("What time is it?")))


@pytest.mark.parametrize(
    "text", ["Pause.", "Next.", "Mute.", "What time is it?", "Turn the sound on.", "Set a timer for five minutes."]
)
def test_complete_command_uses_the_minimum_timeout(detector, driver, text):
    assert select_timeout_for_text(detector, driver, text) == TIMEOUTS.command_minimum


def test_median_question_uses_the_minimum_timeout(detector, driver):
    questions = [
        *("What is glass made from?", "Why does ice float?", "How do aeroplanes stay in the air?"),
        *("What is Kyoto known for?", "How many bones are in the human body?", "Where do storks go in winter?"),
    ]
    timeouts = [select_timeout_for_text(detector, driver, text) for text in questions]
    assert np.median(timeouts) == TIMEOUTS.chat_minimum
    assert max(timeouts) < 1


@pytest.mark.parametrize(
    ("request_text", "answer"), [("Set a timer.", "Ten minutes."), ("Set an alarm.", "Seven a.m.")]
)
def test_answer_to_a_question_uses_the_minimum_timeout(detector, driver, request_text, answer):
    driver(request_text)
    assert select_timeout_for_text(detector, driver, answer) == TIMEOUTS.command_minimum


@pytest.mark.parametrize(
    "text",
    [
        *("Remind me to", "Set a time before.", "Set a timer for five minutes and", "Set a timer for five minutes, um"),
        *("What is the population of?", "What time is it in?", "I was wondering if...", "Put olives on my", "Who is?"),
    ],
)
def test_fragment_outlasts_a_long_pause(detector, driver, text):
    assert select_timeout_for_text(detector, driver, text) > 1.6


@pytest.mark.parametrize(("text", "is_complete"), [("Set a timer for ten minutes.", True), ("Wake me up at", False)])
def test_speech_is_classified_with_and_without_encoder_states(detector, driver, text, is_complete):
    audio = synthesize_speech(text)
    transcript = recognize_speech(audio)
    evidence = build_turn_evidence(driver.plan_turn(*transcript.hypotheses), audio, transcript)
    other_model_evidence = replace(evidence, asr_model_name="my-whisper", pooled_states=np.zeros(8, np.float32))
    probabilities = [detector.predict_probability(item) for item in (evidence, other_model_evidence)]
    assert probabilities[0] != probabilities[1]
    assert [probability > 0.5 for probability in probabilities] == [is_complete] * 2


def test_command_with_low_asr_confidence_is_not_evidence_of_completeness(detector, driver):
    plan, audio = driver.plan_turn("Pause."), synthesize_speech("Pause.")
    assert select_timeout(detector, build_turn_evidence(plan, audio, Transcript(("Pause.",), 0.17))) > 0.4


def test_prosody_measures_final_pitch_relative_to_the_speaker():
    def extract_final_pitch(final_hertz):
        frequencies = np.concatenate([np.full(SAMPLE_RATE, 150), np.full(SAMPLE_RATE // 4, final_hertz)])
        return extract_prosody(np.sin(2 * np.pi * frequencies.cumsum() / SAMPLE_RATE).astype(np.float32))[2]

    assert extract_final_pitch(120) < -0.2 < 0.2 < extract_final_pitch(190)


@settings(max_examples=30, deadline=None)
@given(st.text(), st.integers(0, 3 * SAMPLE_RATE))
def test_any_transcript_and_silent_audio_give_a_probability(detector, text, sample_count):
    evidence = TurnEvidence(LanguageEvidence(text, None), 0.5, np.zeros(sample_count, np.float32))
    assert 0 <= detector.predict_probability(evidence) <= 1
