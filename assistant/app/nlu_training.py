"""Train the NLU ahead of the first command."""

from assistant.app.composition import build_components
from assistant.app.run_state import RunState
from assistant.settings.overrides import Options
from assistant.settings.schema import Settings


def train_nlu() -> None:
    """Train and cache the NLU's models unless they are cached. Opens no user data, device or server."""
    components = build_components(RunState(Options(dry_run=True), Settings()), emit=lambda event: None)
    try:
        components.dialogue.load_services().wait_until_ready()
    finally:
        components.close()
