"""Contract tests for every backend: Linux with real services, Windows and macOS with fake system calls."""

from datetime import datetime

import pytest

from assistant.desktop.app_search import find_apps
from assistant.errors import HarkenError
from tests.desktop.environments.fake_platforms import MacEnvironment, WindowsEnvironment
from tests.support.virtual_sound_card import wait_until

SHELL_SPECIAL_TEXT = 'it\'s "$(echo x)"; `ok`'


@pytest.fixture(params=["linux", "windows", "macos"])
def environment(request, isolated_home, monkeypatch):
    if request.param == "linux":
        return request.getfixturevalue("linux")
    return {"windows": WindowsEnvironment, "macos": MacEnvironment}[request.param](isolated_home, monkeypatch)


def test_volume_and_mute_change_independently(environment):
    environment.add_audio_output()
    for level in (35, 0, 100, 7):
        environment.desktop.set_volume(level)
        assert environment.desktop.volume() == level
    assert not environment.desktop.muted()
    environment.desktop.set_muted(True)
    assert (environment.desktop.muted(), environment.desktop.volume()) == (True, 7)


def test_brightness_requires_backlight(environment):
    with pytest.raises(HarkenError, match="can't be set"):
        environment.desktop.brightness()
    environment.add_backlight()
    environment.desktop.set_brightness(35)
    assert environment.desktop.brightness() == 35


def test_media_controls_pause_resume_and_skip(environment):
    assert environment.desktop.now_playing() is None
    with pytest.raises(HarkenError, match="No music player is running"):
        environment.desktop.control_media("pause")
    environment.start_player()
    first = environment.desktop.now_playing()
    environment.desktop.control_media("pause")
    assert wait_until(lambda: not environment.desktop.now_playing().playing)
    environment.desktop.control_media("play")
    assert wait_until(lambda: environment.desktop.now_playing().playing)
    environment.desktop.control_media("next")
    assert wait_until(lambda: environment.desktop.now_playing().title not in ("", first.title))
    environment.desktop.control_media("previous")
    assert wait_until(lambda: environment.desktop.now_playing() == first)


def test_app_opens_receives_typed_text_and_closes(environment):
    (app,) = find_apps(environment.desktop.apps(), "scribble")
    assert not environment.desktop.switch_to(app)
    with pytest.raises(HarkenError, match="Scribble isn't open"):
        environment.desktop.close_app(app)

    environment.desktop.open_app(app)
    assert wait_until(environment.is_app_focused)
    assert environment.desktop.switch_to(app)

    environment.set_clipboard("Zoë's address")
    text = f"Café, Ærø, ñ, ő – 5 € 🙂\n{SHELL_SPECIAL_TEXT}"
    environment.desktop.type_text(text)
    environment.desktop.type_text(" oops")
    assert (
        wait_until(lambda: (typed_text := environment.get_typed_text()).endswith("oops") and typed_text)
        == f"{text} oops"
    )
    environment.desktop.erase(5)
    assert wait_until(lambda: environment.get_typed_text() == text)
    assert environment.desktop.clipboard() == "Zoë's address"

    environment.desktop.close_app(app)
    assert wait_until(lambda: not environment.is_app_open())
    assert wait_until(lambda: not environment.desktop.just_typed())
    with pytest.raises(HarkenError, match="left it there"):
        environment.desktop.erase(1)


def test_windows_reports_that_it_cannot_control_elevated_window(isolated_home, monkeypatch):
    environment = WindowsEnvironment(isolated_home, monkeypatch)
    environment.desktop.open_app(*environment.desktop.apps())
    environment.is_app_elevated = True
    with pytest.raises(HarkenError, match="runs as administrator"):
        environment.desktop.type_text("hello")
    assert environment.get_typed_text() == environment.desktop.just_typed() == ""


def test_documents_and_urls_open_but_executables_are_rejected(environment, isolated_home):
    for name in (f"-{SHELL_SPECIAL_TEXT}.txt", "setup.exe"):
        (isolated_home / name).write_text("words")
    (file,) = environment.desktop.find_files("echo", datetime.now().astimezone())
    environment.desktop.open_file(file.path)
    assert wait_until(environment.get_opened_targets)
    environment.desktop.open_url("https://example.org/?q=a&b")
    for invalid_url in ("file:///etc/hosts", "--help", "https://"):
        with pytest.raises(HarkenError, match="http"):
            environment.desktop.open_url(invalid_url)
    with pytest.raises(HarkenError, match="is a program"):
        environment.desktop.open_file(isolated_home / "setup.exe")
    with pytest.raises(HarkenError, match="isn't there"):
        environment.desktop.open_file(isolated_home / "gone.txt")
    assert wait_until(lambda: environment.get_opened_targets() == [str(file.path), "https://example.org/?q=a&b"])


def test_each_power_action_is_forwarded_to_system(environment):
    actions = ["lock", "suspend", "restart", "shutdown"]
    for action in actions:
        environment.desktop.power(action)
    assert environment.get_power_actions() == actions


def test_screenshots_have_unique_paths(environment, isolated_home):
    first, second = environment.desktop.screenshot(), environment.desktop.screenshot()
    assert first != second
    assert first.parent == isolated_home / "Pictures" / "Screenshots"
    assert first.read_bytes().startswith(b"\x89PNG")


def test_notification_contains_title_and_body(environment):
    environment.desktop.notify("Reminder", SHELL_SPECIAL_TEXT)()
    assert environment.get_notifications() == [("Reminder", SHELL_SPECIAL_TEXT)]


def test_start_at_login_can_be_toggled(environment):
    for enabled in (False, True, False):
        environment.desktop.set_start_at_login(enabled)
        assert environment.desktop.starts_at_login() == enabled


def test_free_disk_and_memory_are_within_total(environment):
    for space in (environment.desktop.disk(), environment.desktop.memory()):
        assert 0 < space.free <= space.total
