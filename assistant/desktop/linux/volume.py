"""The default output's volume, through PulseAudio or PipeWire's PulseAudio server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from assistant.errors import HarkenError

_NO_SERVER_MESSAGE = "I can't reach the sound system: neither PulseAudio nor PipeWire is answering."


@contextmanager
def _open_default_sink() -> Iterator[tuple[Any, Any]]:
    """Yield (connection, sink). A new connection per call costs a millisecond and tolerates server restarts."""
    try:
        import pulsectl
    except OSError as error:  # libpulse is not installed.
        raise HarkenError(_NO_SERVER_MESSAGE) from error
    try:
        with pulsectl.Pulse("Harken", connect=False) as pulse:
            # With a timeout, pulsectl blocks for its full duration even if the server responds immediately.
            pulse.connect()
            yield pulse, pulse.get_sink_by_name("@DEFAULT_SINK@")
    except pulsectl.PulseIndexError as error:
        raise HarkenError("There is no sound output.") from error
    except (pulsectl.PulseError, pulsectl.PulseDisconnected) as error:
        raise HarkenError(_NO_SERVER_MESSAGE) from error


def get_volume() -> int:
    with _open_default_sink() as (_, sink):
        return round(float(max(sink.volume.values)) * 100)


def set_volume(percent: int) -> None:
    with _open_default_sink() as (pulse, sink):
        max_level = max(sink.volume.values)
        # Scale all channels by one factor to preserve the balance.
        sink.volume.values = [percent / 100 * (level / max_level if max_level else 1) for level in sink.volume.values]
        pulse.volume_set(sink, sink.volume)


def is_muted() -> bool:
    with _open_default_sink() as (_, sink):
        return bool(sink.mute)


def set_muted(muted: bool) -> None:
    with _open_default_sink() as (pulse, sink):
        pulse.mute(sink, muted)
