"""End-to-end tests of the application with its window, under sway and on PipeWire."""

import shutil
import time

import pytest

from tests.support.virtual_display import start_private_sway
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until
from tests.support.writing_session import start_writing_session

pytestmark = [
    pytest.mark.flaky(reruns=1),  # Real-time audio drops frames under CPU load.
    pytest.mark.skipif(not shutil.which("pipewire-pulse"), reason="PipeWire is not installed beside PulseAudio"),
]
SETTINGS = '[listening]\nmode = "open-microphone"\n'


@pytest.fixture(scope="module")
def shared_session():
    with (
        start_private_sway() as display,
        VirtualSoundCard("pipewire") as card,
        start_writing_session(display, card, SETTINGS) as session,
    ):
        yield session


@pytest.fixture
def session(shared_session):
    shared_session.harken.interrupt_speech()
    shared_session.harken.output_lines.clear()
    yield shared_session
    print(*shared_session.harken.output_lines)


def test_dictation_reaches_editor_while_overlay_is_visible(session):
    session.dictate_text("The meeting is tomorrow morning.")
    assert wait_until(lambda: "tomorrow morning" in session.read_text()), session.read_text()
    assert session.harken.count_output_lines("Overlay is visible")
    assert wait_until(lambda: session.harken.turns)


def test_barge_in_ignores_echo_and_accepts_stop_request(session, request):
    harken, card = session.harken, session.harken.card
    card.enable_echo()
    request.addfinalizer(lambda: card.run_pactl("unload-module", "module-loopback"))
    session.speak_request("Tell me a long story about a lighthouse keeper.")
    assert card.speaker.wait_for_sound(time.monotonic())
    time.sleep(4)
    assert not harken.turns
    session.speak_without_hotkey("Stop talking, please.")
    assert wait_until(lambda: harken.turns)
    [turn, *_] = harken.turns
    assert turn["reply"].startswith(turn["spoken"]) and 3 < len(turn["spoken"].split()) < 40
