"""Typed conversations with the real dialogue manager, an in-memory desktop and a clock that the test advances."""

from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from assistant.calendars import discard_dry_run_changes
from assistant.desktop import InMemoryDesktop
from assistant.embeddings.encoder import Encoder
from assistant.pipeline.dialogue_services import build_dialogue_services
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from assistant.turn_taking.inputs import TurnRequest, UndoRequest
from tests.support import models

NOW = datetime(2027, 3, 10, 14, tzinfo=ZoneInfo("America/New_York"))  # A Wednesday; daylight saving starts on Sunday.


@cache
def load_encoder():
    return Encoder(models.fetch_encoder())


class DialogueDriver:
    """`driver(text)` plans and commits a turn, and returns its `TurnResult`. It generates no chat reply."""

    def __init__(self, settings=None, store=None, desktop=None, **options):
        self.now = NOW
        self.announcements = []
        self.store = store or Store()
        self.services = build_dialogue_services(
            settings or Settings(),
            self.store,
            load_encoder(),
            desktop or InMemoryDesktop(),
            clock=lambda: self.now,
            announce=self.announcements.append,
            **options,
        )
        self.manager = self.services.manager

    @property
    def desktop(self):
        return self.services.skills.desktop

    @property
    def expects_answer(self):
        return self.manager.state.dialogue.pending_prompt is not None

    def __call__(self, text, amend=False):
        return self.commit_turn(self.plan_turn(text, amend=amend))

    def plan_turn(self, *hypotheses, amend=False, uncertain_words=()):
        request = TurnRequest(
            hypotheses, amended_turn_id=1 if amend else None, uncertain_words=frozenset(uncertain_words)
        )
        return self.manager.plan_turn(request)

    def commit_turn(self, plan):
        return self.manager.commit_turn(plan).result

    def run_action(self, action, transcript=""):
        """Commit a direct action, as a button does."""
        return self.commit_turn(self.manager.plan_turn(TurnRequest((transcript,), action)))

    def undo_turn(self, token):
        return self.run_action(UndoRequest(token))

    def advance_clock(self, **duration):
        """Advance the clock by `timedelta(**duration)`, and return the alerts that became due."""
        self.now = datetime.fromtimestamp(self.now.timestamp() + timedelta(**duration).total_seconds(), self.now.tzinfo)
        return self.services.scheduler.poll_due_alerts()

    def reset(self, settings=None):
        """Return to the state of a new driver."""
        self.now, self.announcements[:] = NOW, []
        self.services.skills.desktop = InMemoryDesktop()
        self.store.erase()
        discard_dry_run_changes(self.store)
        self.services.apply_settings(settings or Settings())
        self.manager.reset()
        return self

    def close(self):
        self.services.close()


@cache
def _get_cached_driver():
    return DialogueDriver()


def get_shared_driver():
    """Return the equivalent of a new `DialogueDriver()`, without the cost of loading it again."""
    return _get_cached_driver().reset()
