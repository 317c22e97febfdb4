"""Command-line options that override settings for one run."""

from dataclasses import dataclass
from datetime import datetime

from assistant.settings.schema import ListeningMode, Settings


@dataclass(frozen=True)
class Options:
    stt: str | None = None
    llm: str | None = None
    voice: str | None = None
    mode: ListeningMode | None = None
    dry_run: bool = False
    now: datetime | None = None  # Freezes the local clock at this time.
    hidden: bool = False  # Start the window minimized to the tray.

    def apply_overrides(self, settings: Settings) -> Settings:
        model_overrides = {kind: choice for kind in ("stt", "llm", "voice") if (choice := getattr(self, kind))}
        listening = settings.listening.model_copy(update={"mode": self.mode or settings.listening.mode})
        return settings.model_copy(
            update={"models": settings.models.model_copy(update=model_overrides), "listening": listening}
        )
