"""Runs Harken with its window, and prints what `harken listen --json` would, and when the overlay appears."""

import json

import assistant.cli
from assistant.events import ComponentStatusChanged, TurnFinished
from assistant_gui import launch

REQUIRED_COMPONENTS = {"nlu", "stt", "voice", "llm", "hotkey"}


def open_instrumented_window(shell, options, open_window=launch.open_window):
    def print_event(event):
        statuses = window.session.harken.component_statuses
        if isinstance(event, ComponentStatusChanged):
            print(event)
            if all(name in statuses and statuses[name].status == "ready" for name in REQUIRED_COMPONENTS):
                print("Listening")
        elif isinstance(event, TurnFinished):
            turn = event.outcome
            actions = [action.name for action in turn.actions if action.ok]
            spoken = turn.reply.removesuffix(event.unspoken).rstrip()
            print(json.dumps({"heard": turn.heard, "actions": actions, "reply": turn.reply, "spoken": spoken}))
        elif window.overlay.isVisible():
            print("Overlay is visible")

    window = open_window(shell, options)
    window.session.event_received.connect(print_event)
    return window


if __name__ == "__main__":
    launch.open_window = open_instrumented_window
    assistant.cli.main()
