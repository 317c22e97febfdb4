"""Voice enrolment with the real speaker encoder, and Piper's voices as the speakers."""

import pickle
import queue
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from assistant.app.voice_enrollment import ENROLLMENT_PASSAGE, VoiceEnrollment, get_profile_path
from assistant.audio.frames import SAMPLE_RATE
from assistant.cli.commands import app
from assistant.errors import HarkenError
from assistant.listening.torch_checkpoint import read_state_dict
from assistant.listening.voice_profile import add_pink_noise
from assistant.turn_taking import effects, inputs
from tests.support import models
from tests.support.speech_fixtures import synthesize_speech

COMMAND = "Lock the screen in five minutes."


def verify_speakers(recordings, emit=print):
    """Return the verdict on each recording, from an instance that loads the stored profile."""
    input_queue = queue.SimpleQueue()
    enrollment = VoiceEnrollment(Mock(read_segments=Mock(side_effect=recordings)), input_queue.put, emit)
    enrollment.reload_profile()
    assert input_queue.get() == inputs.VoiceEnrollmentChanged(True)
    verdicts = []
    for _ in recordings:
        enrollment.start_verification(effects.VerifySpeaker((), 0))
        verdicts.append(input_queue.get(timeout=60).is_enrolled_voice)
    return verdicts


def test_enrolled_voice_alone_is_accepted_until_it_is_erased(tmp_path):
    soundfile.write(tmp_path / "me.wav", synthesize_speech(ENROLLMENT_PASSAGE[:230]), SAMPLE_RATE)
    assert CliRunner().invoke(app, ["voice", "enroll", str(tmp_path / "me.wav")]).exit_code == 0
    assert get_profile_path().stat().st_mode & 0o077 == 0
    owner, other = synthesize_speech(COMMAND), synthesize_speech(COMMAND, models.fetch_voice("john-medium"))
    recordings = [owner, owner / 20, add_pink_noise(owner, 15, seed=1), other, np.zeros(SAMPLE_RATE), owner[:0]]
    assert verify_speakers(recordings) == [True, True, True, False, False, False]
    assert CliRunner().invoke(app, ["voice", "erase"]).stdout == "Erased.\n"
    assert not get_profile_path().exists()


def test_enrollment_needs_enough_speech():
    with pytest.raises(HarkenError, match="needs 8 seconds of speech"):
        VoiceEnrollment(Mock(), Mock(), Mock()).enroll_voice(np.pad(synthesize_speech(COMMAND), 5 * SAMPLE_RATE))
    assert not get_profile_path().exists()


def test_damaged_profile_is_reported_and_accepts_no_voice():
    get_profile_path().write_bytes(b"damaged")
    events = []
    assert verify_speakers([synthesize_speech(COMMAND)], events.append) == [False]
    assert "only the talk key works" in events[0].text


def test_checkpoint_may_hold_only_tensors(tmp_path):
    (tmp_path / "model.pt").write_bytes(pickle.dumps(print))
    with pytest.raises(pickle.UnpicklingError, match="not allowed"):
        read_state_dict(tmp_path / "model.pt", "model_state")
