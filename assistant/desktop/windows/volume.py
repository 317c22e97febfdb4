"""The default output's volume, through Core Audio."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from assistant.errors import HarkenError


@contextmanager
def open_endpoint_volume() -> Iterator[Any]:
    """Yield the IAudioEndpointVolume of the default output device."""
    import comtypes  # type: ignore[import-not-found, unused-ignore]
    from pycaw.pycaw import AudioUtilities  # type: ignore[import-not-found, unused-ignore]

    comtypes.CoInitialize()  # Required once per thread; repeated calls are harmless.
    try:
        yield AudioUtilities.GetSpeakers().EndpointVolume
    except comtypes.COMError as error:
        raise HarkenError("There is no sound output.") from error
