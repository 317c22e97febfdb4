"""Fork server whose children write records until killed. A full startup per child would take a minute in total.

Each child prints "doing PID" before a write and "done MARKER" after it. The test kills the child, then sends a line on
stdin to fork the next one.
"""

import itertools
import os
import sys

from assistant.desktop import InMemoryDesktop
from assistant.embeddings.encoder import Encoder
from assistant.events import Call
from assistant.pipeline.dialogue_services import build_dialogue_services
from assistant.settings import toml_file
from assistant.settings.schema import ListeningSettings, Settings
from assistant.storage.collections import Store
from assistant.turn_taking.inputs import TurnRequest
from tests.support import models

CALL_FACTORIES = (
    lambda marker: Call("note.add", {"text": f"{marker} {'and so on ' * 600}"}),  # Exceeds one SQLite page.
    lambda marker: Call("list.add", {"items": f"{marker}a, {marker}b and {marker}c"}),
    lambda marker: Call("reminder.set", {"text": marker, "time": "in five hours"}),
    lambda marker: Call("timer.start", {"label": marker, "duration": "five hours"}),
)


def execute_call(services, call):
    [action] = services.manager.commit_turn(services.manager.plan_turn(TurnRequest(("",), call))).result.actions
    assert action.ok


def write_until_killed(services, child_index):
    services.skills.store = Store.open_default(print)
    for write_index in itertools.count():
        marker, operation_index = (
            f"w{child_index}x{write_index}y",
            (child_index + write_index) % (len(CALL_FACTORIES) + 1),
        )
        os.write(1, f"doing {os.getpid()}\n".encode())
        if operation_index < len(CALL_FACTORIES):
            execute_call(services, CALL_FACTORIES[operation_index](marker))
        else:
            old_settings, _ = toml_file.load()
            toml_file.save(
                old_settings,
                Settings(listening=ListeningSettings(vocabulary=(*old_settings.listening.vocabulary, marker))),
            )
        os.write(1, f"done {marker}\n".encode())


def main():
    import filelock  # noqa: F401  (imported before forking, so that the children need not)
    import tomlkit  # noqa: F401

    services = build_dialogue_services(Settings(), Store(), Encoder(models.fetch_encoder()), InMemoryDesktop())
    for build_call in CALL_FACTORIES:
        execute_call(services, build_call("warm"))
    for child_index, _ in enumerate(sys.stdin):
        if not os.fork():
            write_until_killed(services, child_index)
        print("died", os.waitstatus_to_exitcode(os.wait()[1]), flush=True)


if __name__ == "__main__":
    main()
