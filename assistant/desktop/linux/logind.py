"""Power actions and the backlight through logind, which permits both for the active local session."""

from pathlib import Path

from assistant.desktop.base import NO_BACKLIGHT_MESSAGE
from assistant.desktop.entities import PowerAction
from assistant.desktop.linux.dbus import Bus, Endpoint, translate_missing_service_error
from assistant.errors import HarkenError

BACKLIGHT_DIRECTORY = Path("/sys/class/backlight")
_MANAGER_ENDPOINT = Endpoint("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
_SESSION_ENDPOINT = Endpoint(
    "org.freedesktop.login1", "/org/freedesktop/login1/session/auto", "org.freedesktop.login1.Session"
)
_POWER_METHODS = {"suspend": "Suspend", "shutdown": "PowerOff", "restart": "Reboot"}
_NO_LOGIND_MESSAGE = "I can't do that here: this session isn't managed by logind."
# The kernel's recommended order, for a screen with several controls.
_BACKLIGHT_TYPE_PRIORITY = ("firmware", "platform", "raw")


def run_power_action(bus: Bus, action: PowerAction) -> None:
    with translate_missing_service_error(_NO_LOGIND_MESSAGE):
        if action == "lock":
            bus.call_method(_SESSION_ENDPOINT, "Lock")
        else:
            allow_interactive_authorization = True
            bus.call_method(_MANAGER_ENDPOINT, _POWER_METHODS[action], "b", allow_interactive_authorization, timeout=60)


def get_brightness() -> int:
    device = _find_backlight()
    return round(100 * _read_integer(device / "brightness") / _read_integer(device / "max_brightness"))


def set_brightness(bus: Bus, percent: int) -> None:
    device = _find_backlight()
    level = max(1, round(percent / 100 * _read_integer(device / "max_brightness")))  # Zero turns some panels off.
    with translate_missing_service_error(_NO_LOGIND_MESSAGE):
        bus.call_method(_SESSION_ENDPOINT, "SetBrightness", "ssu", "backlight", device.name, level)


def _find_backlight() -> Path:
    devices = [device for device in sorted(BACKLIGHT_DIRECTORY.glob("*")) if _read_integer(device / "max_brightness")]
    if not devices:
        raise HarkenError(NO_BACKLIGHT_MESSAGE)
    return min(devices, key=lambda device: _BACKLIGHT_TYPE_PRIORITY.index((device / "type").read_text().strip()))


def _read_integer(path: Path) -> int:
    return int(path.read_text())
