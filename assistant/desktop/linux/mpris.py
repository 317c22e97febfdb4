"""Media players, through MPRIS."""

from contextlib import suppress
from typing import Any

from assistant.desktop.base import NO_PLAYER_MESSAGE
from assistant.desktop.entities import MediaAction, Track
from assistant.desktop.linux.dbus import Bus, BusError, Endpoint, unwrap_variants
from assistant.errors import HarkenError

_BUS_NAME_PREFIX = "org.mpris.MediaPlayer2."
_PROXY_BUS_NAME = f"{_BUS_NAME_PREFIX}playerctld"  # Mirrors the other players.
_REQUIRED_CAPABILITIES: dict[MediaAction, tuple[str, str]] = {
    "play": ("CanPlay", "The player has nothing to play."),
    "pause": ("CanPause", "What's playing can't be paused."),
    "next": ("CanGoNext", "There's no next track."),
    "previous": ("CanGoPrevious", "There's no previous track."),
}


class MprisClient:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._last_used_player: Endpoint | None = None

    def get_current_track(self) -> Track | None:
        if not (players := self._list_players()):
            return None
        state = players[0][1]
        metadata = unwrap_variants(state.get("Metadata", {}))
        artists = metadata.get("xesam:artist", [])
        artist = artists if isinstance(artists, str) else ", ".join(artists)
        return Track(metadata.get("xesam:title", ""), artist, _is_playing(state))

    def control_media(self, action: MediaAction) -> None:
        if not (players := self._list_players()):
            raise HarkenError(NO_PLAYER_MESSAGE)
        (player, state), *other_players = players
        capability, error_message = _REQUIRED_CAPABILITIES[action]
        if not state.get(capability, True):  # The player would ignore the call silently.
            raise HarkenError(error_message)
        self._bus.call_method(player, action.title())
        self._last_used_player = player
        if action == "pause":  # "pause" applies to every playing player.
            for other_player, other_state in other_players:
                if _is_playing(other_state):
                    self._bus.call_method(other_player, "Pause")

    def _list_players(self) -> list[tuple[Endpoint, dict[str, Any]]]:
        """Return (endpoint, properties) for each player, ordered by priority: playing, last used, paused."""
        try:
            names = self._bus.list_names()
        except BusError:
            return []
        players = []
        for name in sorted(names):
            if name.startswith(_BUS_NAME_PREFIX) and name != _PROXY_BUS_NAME:
                player = Endpoint(name, "/org/mpris/MediaPlayer2", f"{_BUS_NAME_PREFIX}Player")
                with suppress(BusError):  # Skip an unresponsive player and list the others.
                    players.append((player, self._bus.get_properties(player, timeout=1)))
        return sorted(
            players,
            key=lambda candidate: (
                not _is_playing(candidate[1]),
                candidate[0] != self._last_used_player,
                candidate[1].get("PlaybackStatus") != "Paused",
            ),
        )


def _is_playing(state: dict[str, Any]) -> bool:
    return bool(state.get("PlaybackStatus") == "Playing")
