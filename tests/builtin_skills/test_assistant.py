"""The assistant skill, in the dialogue and in the app."""

import queue
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from assistant.app import Assistant
from assistant.events import AssistantState, SettingsChanged
from assistant.settings import toml_file
from assistant.settings.overrides import Options
from assistant.skills.controls import InMemoryControls, get_quiet_end
from assistant.turn_taking.effects import SynthesizeAnnouncement
from tests.support.dialogue_driver import NOW, get_shared_driver
from tests.support.virtual_sound_card import wait_until


@pytest.fixture
def driver():
    return get_shared_driver()


@pytest.fixture
def controls(driver):
    driver.services.skills.controls = InMemoryControls()
    return driver.services.skills.controls


def test_mute_reply_names_a_phrase_that_reverses_it(driver, controls):
    reply = driver("Stop listening.").reply
    assert controls.muted
    driver(reply.partition("“")[2].partition("”")[0])
    assert not controls.muted


def test_microphone_of_a_call_is_not_reported_as_muted(driver, controls):
    assert not any(action.ok for action in driver("Mute the microphone in Zoom.").actions)
    assert not controls.muted


@pytest.mark.parametrize(("utterance", "minutes"), [("Be quiet for an hour.", 60), ("Don't talk until 3:30.", 90)])
def test_quiet_period_ends_by_itself_and_timers_still_ring(driver, utterance, minutes):
    driver("Set a timer for five minutes.")
    driver(utterance)
    assert get_quiet_end(driver.store, driver.now) == NOW + timedelta(minutes=minutes)
    assert driver.advance_clock(minutes=5)
    driver.advance_clock(minutes=minutes - 5)
    assert get_quiet_end(driver.store, driver.now) is None


@pytest.mark.parametrize("utterance", ["You can talk again.", "Undo that."])
def test_quiet_period_is_ended_early(driver, utterance):
    driver("Be quiet for an hour.")
    driver(utterance)
    assert get_quiet_end(driver.store, driver.now) is None


@pytest.mark.parametrize(
    ("utterance", "expected_speed"),
    [("Speak more slowly.", 0.85), ("You're talking too slowly.", 1.15), ("Talk ninety percent slower.", 0.5)],
)
def test_rate_is_changed_and_undone(driver, controls, utterance, expected_speed):
    driver(utterance)
    assert controls.speed == expected_speed
    driver("Undo that.")
    assert controls.speed == 1


@pytest.mark.parametrize(
    ("utterance", "expected_name"),
    [("Use another voice.", "john"), ("Use a British voice.", "cori"), ("Change your voice to Cori.", "cori")],
)
def test_voice_is_changed_and_undone(driver, controls, utterance, expected_name):
    original_voice = controls.get_voice()
    driver(utterance)
    assert expected_name in controls.get_voice()
    driver("Undo that.")
    assert controls.get_voice() == original_voice


def test_controls_take_effect_in_the_app(isolated_home):
    spoken_texts = queue.SimpleQueue()
    with closing(Assistant(Options(llm="none", dry_run=True), lambda event: None)) as app:
        runner = app._components.turn_loop._turn_runner
        runner.audio_client = SimpleNamespace(is_output_available=True)
        runner.speech.synthesize_chunk = lambda text, *_: spoken_texts.put(text) if text else None

        def is_reply_spoken(text):
            app.batch.process_text(text)
            return bool([spoken_texts.get() for _ in range(spoken_texts.qsize())])

        utterances = ["Be quiet for an hour.", "What time is it?", "You can talk again.", "Be quiet for an hour."]
        assert [is_reply_spoken(text) for text in utterances] == [True, False, True, True]
        runner.start_announcement(SynthesizeAnnouncement(-1, "Wake up.", chime=True))
        assert spoken_texts.get(timeout=30) == "Wake up."

        app.batch.process_text("Stop listening.")
        assert wait_until(lambda: app.state is AssistantState.MUTED)
        app.batch.process_text("Undo that.")
        assert wait_until(lambda: app.state is AssistantState.IDLE)


def test_rate_from_a_script_is_saved(isolated_home):
    events = []
    with closing(Assistant(Options(llm="none"), events.append)) as app:
        app.batch.process_text("Speak more slowly.")
        assert "nothing is listening" in app.batch.process_text("Stop listening.").reply
    assert toml_file.load()[0].models.speed == 0.85
    assert SettingsChanged() in events
