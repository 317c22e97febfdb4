"""The page for MCP servers: the state, tools and secrets of each, and their settings."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimerEvent
from PySide6.QtWidgets import QWidget

from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.forms.fields import SecretEditor
from assistant_gui.settings.sections import create_section_form
from assistant_gui.widgets.controls import Button, create_caption
from assistant_gui.widgets.layouts import Card, FormRow, clear_layout, create_column

if TYPE_CHECKING:
    from assistant.tools.mcp_client import McpConnection

_POLL_INTERVAL_MS = 500


class ToolServerList(QWidget):
    """One card per running configuration. It polls, because connections change on their own threads."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._cards: dict[McpConnection, _ServerCard] = {}
        self._card_layout = create_column(parent=self, spacing=10)
        self.startTimer(_POLL_INTERVAL_MS)  # The list is deleted with its page, which stops the timer.
        self._update_cards()

    def timerEvent(self, event: QTimerEvent) -> None:
        self._update_cards()

    def _update_cards(self) -> None:
        connections = services.tools.connections if (services := self._session.harken.services) else []
        if connections != list(self._cards):
            clear_layout(self._card_layout)
            self._cards = {connection: _ServerCard(connection) for connection in connections}
            for card in self._cards.values():
                self._card_layout.addWidget(card)
        for card in self._cards.values():
            card.update_status()


class _ServerCard(Card):
    def __init__(self, connection: McpConnection) -> None:
        self._connection, name = connection, connection.settings.name
        self._tool_list = create_caption()
        restart_button = Button("Restart", connection.restart, accessible_name=f"Restart {name}")
        self._status_row = FormRow(name, "", restart_button, below=self._tool_list)
        secret_rows = (
            FormRow(secret, below=SecretEditor(f"{name}: {secret}", partial(connection.store_secret, secret)))
            for secret in connection.settings.secrets
        )
        super().__init__(self._status_row, *secret_rows)

    def update_status(self) -> None:
        connection = self._connection
        statuses = {
            "starting": "Starting…",
            "ready": f"Running, with {formatting.format_count(len(connection.tools), 'tool')}",
            "failed": "Not running",
        }
        self._status_row.detail.show_text(statuses[connection.status])
        self._status_row.error_label.show_text(connection.error_message if connection.status == "failed" else "")
        lines = (
            f"{tool.name}{' (allowed)' if tool.name in connection.settings.allowed else ''}: {tool.summary}"
            for tool in connection.tools
        )
        self._tool_list.show_text("\n".join(line.removesuffix(": ") for line in lines))


def build_tools_page(session: Session) -> list[QWidget]:
    return [ToolServerList(session), create_section_form(session, "chat", ["tools"])]
