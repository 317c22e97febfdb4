"""The composition root, and the API for front ends."""

from assistant.app.assistant import Assistant
from assistant.settings.overrides import Options

__all__ = ["Assistant", "Options", "list_audio_devices"]


def list_audio_devices() -> tuple[list[str], list[str]]:
    """Return the names of the connected microphones and speakers."""
    from assistant.audio import devices

    devices.rescan_devices()
    return devices.list_device_names("input"), devices.list_device_names("output")
