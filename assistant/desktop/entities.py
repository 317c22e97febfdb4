"""The values that the desktop interface accepts and returns."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

APP_ID = "io.github.harken.Harken"

MediaAction = Literal["play", "pause", "next", "previous"]
PowerAction = Literal["lock", "suspend", "shutdown", "restart"]


@dataclass(frozen=True)
class Track:
    """A media player's current track. `title` and `artist` are empty if the player does not report them."""

    title: str
    artist: str
    playing: bool


@dataclass(frozen=True)
class App:
    id: str  # The platform's launch identifier.
    name: str
    aliases: tuple[str, ...] = ()  # Other names of this application, such as its executable name.
    roles: tuple[str, ...] = ()  # Categories, such as "web browser" or "terminal".
    preferred: bool = False  # Whether it is the user's default application for its role.
    window_classes: frozenset[str] = frozenset()  # Lowercase identifiers of its windows, besides `id`.


@dataclass(frozen=True)
class File:
    path: Path
    modified: datetime
    is_folder: bool = False


@dataclass(frozen=True)
class Battery:
    percent: int
    plugged_in: bool
    seconds_left: int | None = None


@dataclass(frozen=True)
class Space:
    """Disk or memory capacity, in bytes."""

    free: int
    total: int
