import shlex
import sys
from pathlib import Path

from assistant.events import Action, Route, ToolStepStarted, TurnFinished, TurnResult, TurnStarted
from assistant.settings.chat_schema import ToolServer
from tests.support.gui_driver import get_visible_text, wait_for_text


def test_page_shows_the_state_and_tools_of_each_server(window, qtbot, tmp_path):
    server_path = Path(__file__).parent.parent / "tools" / "mcp_server.py"
    command = shlex.join([sys.executable, str(server_path), str(tmp_path / "changes")])
    servers = (
        ToolServer(name="Desk", command=command, allowed=("read_inbox",)),
        ToolServer(name="Ghost", command="no-such-program-anywhere"),
    )
    window.session.update_settings("chat", tools=servers)
    window.session.harken._components.dialogue.load_services()
    window.open_settings("Tools")
    for text in ("Running, with 14 tools", "read_inbox (allowed): Read the latest", "Not running", "no-such-program"):
        wait_for_text(qtbot, window, text)


def test_steps_are_shown_while_the_loop_runs_and_then_as_cards(window, qtbot):
    emit = window.session.event_received.emit
    emit(TurnStarted(1, "Find the ticket and assign it"))
    emit(ToolStepStarted("Find the ticket", "search tickets"))
    emit(ToolStepStarted("assign it"))
    wait_for_text(qtbot, window, "search tickets: “Find the ticket”\nWorking out “assign it”…")
    action = Action("tools.call", {"tool": "Desk/search_tickets", "arguments": {"query": "login"}})
    emit(TurnFinished(1, TurnResult("Find the ticket and assign it", Route.COMMAND, "Done.", actions=(action,))))
    wait_for_text(qtbot, window, "Desk · search tickets\nQuery: login")
    assert "Working out" not in get_visible_text(window)
