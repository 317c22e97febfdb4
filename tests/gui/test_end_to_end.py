"""End-to-end tests with the real window, assistant, models and sound server."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit

from assistant.events import AssistantState, TurnFinished
from assistant.runtime import control_socket
from assistant_models import ModelStore
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub
from tests.support.gui_driver import (
    answer_dialog,
    click_button,
    find_controls,
    get_visible_text,
    submit_text,
    wait_for_condition,
    wait_for_text,
)
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_display import start_process
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until


@pytest.fixture
def card(monkeypatch):
    with VirtualSoundCard() as card:
        for name, value in card.env_overrides.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("assistant_gui.settings.sections.list_audio_devices", lambda: ([], []))
        yield card


def get_volume(card):
    return int(re.search(r"(\d+)%", card.run_pactl("get-sink-volume", "speaker"))[1])


def wait_until_ready(qtbot, window, *components):
    harken = window.session.harken
    wait_for_condition(
        qtbot,
        lambda: all(
            component in harken.component_statuses and harken.component_statuses[component].status == "ready"
            for component in components
        ),
    )


def play_speech(qtbot, card, text):
    with ThreadPoolExecutor(1) as executor:
        wait_for_condition(qtbot, executor.submit(card.play_into_microphone, synthesize_speech(text)).done)


def send_text(window, text):
    window.show_home_page()
    submit_text(window.conversation.composer.text_input, text)


def test_first_run_recovers_from_download_failure_and_runs_undoable_spoken_command(
    qtbot, card, launch_window, tmp_path, monkeypatch
):
    for kind in ("encoder", "stt"):
        (tmp_path / kind).symlink_to(models.STORE.root / kind)
    voice = models.STORE.get_entry(models.VOICE)
    with FakeModelHub() as hub:
        for file in voice.files:
            hub.files[f"{voice.source}/{file}"] = (
                models.fetch_voice().with_name(voice.get_local_filename(file)).read_bytes()
            )
        monkeypatch.setattr(
            "assistant.app.model_manager.ModelStore", lambda _: ModelStore(tmp_path, endpoint=hub.endpoint)
        )
        window = launch_window()
        wait_for_text(qtbot, window, f"{voice.title}  ·  {voice.licence}")
        assert hub.request_count == 0
        hub.is_down = True
        click_button(window, "Download 64 MB")
        wait_for_text(qtbot, window, "could not be downloaded")
        hub.is_down = False
        click_button(window, "Try again")
        wait_for_text(qtbot, window, "Can Harken hear you?")

    wait_until_ready(qtbot, window, "microphone", "stt")
    play_speech(qtbot, card, "Testing.")
    wait_for_text(qtbot, window, "Harken can hear you.")
    click_button(window, "Continue")
    wait_for_text(qtbot, window, "Say something")

    (talk_button,) = find_controls(window, "Talk")
    qtbot.mousePress(talk_button, Qt.MouseButton.LeftButton)
    wait_for_condition(qtbot, lambda: window.session.harken.state is AssistantState.LISTENING)
    play_speech(qtbot, card, "Set the volume to forty percent.")
    qtbot.mouseRelease(talk_button, Qt.MouseButton.LeftButton)
    wait_for_text(qtbot, window.conversation, "Level: 40")
    wait_for_condition(qtbot, lambda: get_volume(card) == 40)

    click_button(window, "Undo")
    wait_for_text(qtbot, window, "Undone")
    assert get_volume(card) == 100
    assert not find_controls(window, "Undo")


def test_skill_setting_and_history_persist_across_restart(qtbot, card, launch_window):
    window = launch_window()
    wait_until_ready(qtbot, window, "nlu")
    window.open_settings("Skills")
    wait_for_condition(qtbot, lambda: find_controls(window, "Volume settings"))
    click_button(window, "Volume settings")
    wait_for_condition(qtbot, lambda: find_controls(window, "Step (%)"))
    submit_text(find_controls(window, "Step (%)", QDoubleSpinBox)[0], "25")
    submit_text(find_controls(window, "Phrase to try", QLineEdit)[0], "turn the volume down")
    wait_for_text(qtbot, window, "Volume · change")
    assert get_volume(card) == 100

    with qtbot.waitSignal(
        window.session.event_received, check_params_cb=lambda event: isinstance(event, TurnFinished), timeout=120_000
    ):
        send_text(window, "turn the volume down")
    wait_for_condition(qtbot, lambda: get_volume(card) == 75)

    window = launch_window()
    send_text(window, "quieter please")  # Sent before any model has loaded.
    wait_for_text(qtbot, window, "Volume 50 percent")
    wait_for_condition(qtbot, lambda: get_volume(card) == 50)
    click_button(window, "History (Ctrl+H)")
    submit_text(window.history.search, "turn down")
    wait_for_condition(qtbot, lambda: len(window.history.rows.matches) == 1 and window.history.rows.describe_row(0))
    assert window.history.rows.describe_row(0).detail.endswith("Volume 75 percent.")


def test_typed_input_works_without_sound_server(qtbot, card, launch_window):
    card.stop()
    window = launch_window()
    wait_for_text(qtbot, window, "no microphone")
    send_text(window, "set a tea timer for ten minutes")
    wait_for_condition(qtbot, lambda: find_controls(window, "Pause tea"))
    click_button(window, "Pause tea")
    wait_for_text(qtbot, window, "paused")
    click_button(window, "Cancel tea")
    wait_for_condition(qtbot, lambda: not window.conversation.agenda.chips)

    send_text(window, "set a timer for one second")
    wait_for_condition(qtbot, window.banners.alarm_banner.isVisible)
    click_button(window.banners, "Stop")
    wait_for_condition(qtbot, window.banners.alarm_banner.isHidden)

    window.open_settings("Memory")
    wait_for_condition(qtbot, lambda: find_controls(window, "Something to remember"))
    submit_text(find_controls(window, "Something to remember")[0], "I parked on level four")
    wait_for_condition(qtbot, lambda: find_controls(window, "Remembered"))
    submit_text(find_controls(window, "Remembered")[0], "I parked on level six")
    memory = window.session.harken.services.memory
    wait_for_condition(qtbot, lambda: [item.text for item in memory.list_memories()] == ["I parked on level six"])
    click_button(window, "Forget")
    answer_dialog(window, "Forget")
    wait_for_text(qtbot, window, "Nothing yet.")
    assert memory.list_memories() == []
    assert "level" not in get_visible_text(window)


def test_application_is_single_instance_and_exits_on_sigterm(display, card, isolated_home):
    command = (sys.executable, "-c", "import assistant.cli; assistant.cli.main()", "--llm", "none")
    env = (
        card.env | display.env | {"XDG_CACHE_HOME": str(isolated_home / "cache")}
    )  # No models, so the setup wizard waits.
    env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={isolated_home}/no-bus"
    with start_process(*command, env=env) as first_process:
        assert wait_until(
            lambda: display.run_client("xdotool", "search", "--onlyvisible", "--name", "^Harken$", check=False)
        )
        assert subprocess.run(command, env=env, timeout=60).returncode == 0
        assert first_process.poll() is None
        first_process.send_signal(signal.SIGTERM)
        assert first_process.wait(60) == 0
    assert not control_socket.send_command("ping")
