"""The mutable state that the app's components share."""

from dataclasses import dataclass
from datetime import datetime

from tzlocal import get_localzone

from assistant.settings.overrides import Options
from assistant.settings.schema import Settings
from assistant.skills.scheduler import get_local_time


@dataclass
class RunState:
    options: Options
    settings: Settings
    is_interactive: bool = False  # True with audio devices and a user, False for a script.

    def get_time(self) -> datetime:
        return self.options.now.replace(tzinfo=get_localzone()) if self.options.now else get_local_time()
