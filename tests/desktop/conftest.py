"""Isolates the tests from the real desktop: every address points to a private service or to nothing."""

from contextlib import closing

import pytest

from tests.desktop.environments.linux import LinuxEnvironment
from tests.support.private_dbus import start_private_bus
from tests.support.virtual_display import start_private_display, start_private_sway


@pytest.fixture(autouse=True)
def isolate_desktop(isolated_home, monkeypatch):
    for name in ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"):
        monkeypatch.setenv(name, f"unix:path={isolated_home}/no-bus")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{isolated_home}/no-sound")
    for name in ("HOME", "APPDATA", "XDG_DATA_DIRS"):
        monkeypatch.setenv(name, str(isolated_home))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SWAYSOCK", "XDG_CURRENT_DESKTOP", "XDG_PICTURES_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def bus(isolate_desktop, monkeypatch):
    with start_private_bus() as bus:
        for name, value in bus.env.items():
            monkeypatch.setenv(name, value)
        yield bus


@pytest.fixture(scope="package", autouse=True)
def x_server():
    """Start before `isolate_desktop`, which would hide the window manager's theme."""
    with start_private_display(window_manager=True) as display:
        yield display


@pytest.fixture
def display(isolate_desktop, x_server, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_server.name)
    return x_server


@pytest.fixture(scope="package")
def sway_server():
    with start_private_sway() as display:
        yield display


@pytest.fixture
def sway(isolate_desktop, sway_server, monkeypatch):
    for name, value in sway_server.env.items():
        monkeypatch.setenv(name, value)
    return sway_server


@pytest.fixture
def linux(isolated_home, monkeypatch, bus, display):
    with closing(LinuxEnvironment(isolated_home, monkeypatch, bus, display)) as environment:
        yield environment
