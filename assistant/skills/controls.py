"""The interface through which a skill controls Harken itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from assistant.settings.languages import ENGLISH
from assistant.storage.collections import Collection, Edit, Store
from assistant_models.catalog import load_catalog

_QUIET_KEY = 0


@dataclass(frozen=True)
class Voice:
    name: str  # In the catalogue.
    title: str  # "Cori (British)"
    gender: str
    download_bytes: int = 0  # 0 if it is installed.


class AssistantControls(Protocol):
    """Every setter takes effect at once, or raises HarkenError."""

    def is_muted(self) -> bool: ...

    def set_muted(self, muted: bool, duration_seconds: float | None = None) -> None:
        """Close or open the microphone. With `duration_seconds`, it reopens unless it is switched meanwhile."""

    def get_speed(self) -> float: ...

    def set_speed(self, speed: float) -> None: ...

    def get_voice(self) -> str:
        """Return the catalogue name or the path of the voice in use."""

    def list_voices(self) -> Sequence[Voice]:
        """Return the English voices, in which commands reply."""

    def set_voice(self, name: str) -> None:
        """Block until the voice is downloaded and loaded."""


@dataclass
class InMemoryControls(AssistantControls):
    """The controls of a dialogue that has no app around it."""

    muted: bool = False
    speed: float = 1.0
    voice: str = ""

    def is_muted(self) -> bool:
        return self.muted

    def set_muted(self, muted: bool, duration_seconds: float | None = None) -> None:
        self.muted = muted

    def get_speed(self) -> float:
        return self.speed

    def set_speed(self, speed: float) -> None:
        self.speed = speed

    def get_voice(self) -> str:
        return self.voice or self.list_voices()[0].name

    def list_voices(self) -> Sequence[Voice]:
        entries = (entry for entry in load_catalog() if entry.kind == "voice" and entry.language == ENGLISH)
        return [Voice(entry.name, entry.title, entry.gender) for entry in entries]

    def set_voice(self, name: str) -> None:
        self.voice = name


def get_quiet_end(store: Store, now: datetime) -> datetime | None:
    """Return the end of the current quiet period, if any. It is stored, so that it applies to every process."""
    timestamp = _get_quiet_collection(store).get(_QUIET_KEY)
    return datetime.fromtimestamp(timestamp, now.tzinfo) if timestamp and timestamp > now.timestamp() else None


def edit_quiet_end(store: Store, end: datetime | None) -> Edit[float]:
    return _get_quiet_collection(store).edit({_QUIET_KEY: end.timestamp() if end else None})


def _get_quiet_collection(store: Store) -> Collection[float]:
    return store.collection("quiet", float)
