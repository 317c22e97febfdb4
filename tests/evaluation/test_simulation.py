import json
from contextlib import closing
from random import Random

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from assistant.app import Assistant
from assistant.asr.base import Transcript
from assistant.audio.frames import SAMPLE_RATE, compute_rms
from assistant.cli.evaluate import app
from assistant.errors import HarkenError
from assistant.evaluation.simulation.goals import derive_goals_from_examples, find_placeholders, load_builtin_goals
from assistant.evaluation.simulation.runner import MAX_TURNS, SIMULATION_TIME, Simulation
from assistant.evaluation.simulation.speech_channel import NoisySpeechSynthesizer
from assistant.settings.overrides import Options
from assistant.skills.loader import load_skills
from tests.support import models

SKILLS = load_skills()[0]


@pytest.fixture(scope="module")
def harken(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("home")))
        assistant = Assistant(Options(llm="none", dry_run=True, now=SIMULATION_TIME), lambda event: None)
    with closing(assistant):
        yield assistant


def make_misrecognizing_channel(transcript):
    """Return a channel that replaces the first utterance containing "type" with `transcript`."""
    pending = [transcript]
    return lambda text, random: Transcript((pending.pop() if pending and "type" in text.lower() else text,))


def test_builtin_goals_are_executable_and_at_least_97_percent_succeed(harken):
    report = Simulation(harken).run(len(load_builtin_goals()), seed=0, skill=None)
    assert report.left_out == []
    assert set(report.commands) == {goal.command for goal in load_builtin_goals()}
    assert report.overall.success >= 97, report.faulty


def test_complete_request_templates_contain_every_placeholder():
    for goal in load_builtin_goals():
        required_placeholders = {name for template in goal.slots.values() for name in find_placeholders(template)}
        assert all(set(find_placeholders(template)) == required_placeholders for template in goal.say), goal.command


def test_same_seed_reproduces_dialogues(harken):
    def collect_utterances(seed):
        utterances = []
        Simulation(harken, lambda text, random: utterances.append(text) or Transcript((text,))).run(4, seed, "alarm")
        return utterances

    assert collect_utterances(1) == collect_utterances(1) != collect_utterances(2)


def test_dialogue_without_transcripts_fails_at_turn_limit(harken):
    score = Simulation(harken, lambda text, random: Transcript()).run(1, 0, "dictation").overall
    assert (score.success, score.turns, score.wrong_actions) == (0, MAX_TURNS, 0)


@pytest.mark.parametrize(
    ("transcript", "expected_success"),
    [("type something else entirely", True), ("mute the sound", True), ("open Firefox", False)],
    ids=["wrong value", "wrong command", "irreversible command"],
)
def test_wrong_action_is_counted_even_if_repaired(harken, transcript, expected_success):
    report = Simulation(harken, make_misrecognizing_channel(transcript)).run(1, 0, "dictation")
    (dialogue,) = report.faulty
    assert [turn.heard for turn in dialogue.turns if turn.wrong] == [transcript]
    assert report.overall.wrong_commands == (not transcript.startswith("type"))
    assert (dialogue.success, report.overall.wrong_actions, report.overall.first_time) == (expected_success, 1, 0)


def test_goals_are_derived_from_examples():
    intents = [command.intent for command in SKILLS["timer"].commands.values()]
    goals = derive_goals_from_examples(intents, Random(0))
    assert {goal.command for goal in goals} == {intent.name for intent in intents}
    underspecified_goal = next(
        goal for goal in goals if goal.command == "timer.start" and not find_placeholders(goal.say[0])
    )
    assert "duration" in underspecified_goal.sample_instance(Random(0)).call.slots
    assert all(goal.given[0]["command"] == "timer.start" for goal in goals if goal.command != "timer.start")


def test_skill_without_builtin_goals_is_simulated_from_examples():
    result = CliRunner().invoke(app, ["dialogue", "--skill", "routine", "--goals", "3", "--json"])
    report = json.loads(result.stdout)
    assert report["overall"]["goals"] == 3
    assert all(name.startswith("routine.") for name in report["commands"])


def test_unknown_skill_error_lists_available_skills(harken):
    with pytest.raises(HarkenError, match=r"no skill called timmer.*timer"):
        Simulation(harken).run(1, 0, "timmer")


def test_mixed_audio_has_requested_snr(tmp_path):
    soundfile.write(noise_path := tmp_path / "hum.wav", 0.5 * np.sin(np.arange(SAMPLE_RATE) * np.pi / 10), SAMPLE_RATE)
    mixed = NoisySpeechSynthesizer(models.fetch_voice(), noise_path, snr=10).synthesize_utterance(
        "Set a timer", Random(0)
    )
    noise_level, mixed_level = (
        compute_rms(mixed[: SAMPLE_RATE // 2]),
        compute_rms(mixed[SAMPLE_RATE // 2 : -SAMPLE_RATE // 2]),
    )
    assert 10 * np.log10(mixed_level**2 / noise_level**2 - 1) == pytest.approx(10, abs=0.5)
