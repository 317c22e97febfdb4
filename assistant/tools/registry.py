"""The MCP servers' tools, exposed as one skill so that the dialogue policy applies to every call."""

import json
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from assistant.embeddings.encoder import Encoder
from assistant.events import EventCallback
from assistant.language.en import tool_text
from assistant.settings.chat_schema import ToolServer
from assistant.skills.api import Context, HarkenError, NoSettings, Plan, Prompt, Skill, Verbatim

if TYPE_CHECKING:
    from assistant.tools.mcp_client import McpConnection
    from assistant.tools.relevance import RelevanceModel
    from assistant.tools.specs import Tool

CALL_COMMAND = "tools.call"
_STARTUP_WAIT_SECONDS = 20.0


class ToolRegistry:
    """The MCP SDK and the relevance model are imported only once a server is configured."""

    def __init__(self, encoder: Encoder, emit: EventCallback) -> None:
        self.connections: list[McpConnection] = []
        self.skill = Skill("tools", NoSettings, description="Calls the tools of the MCP servers that you have added.")
        self.skill.command("call")(self._plan_tool_call)
        self._encoder = encoder
        self._emit = emit
        self._startup_deadline = 0.0

    @cached_property
    def relevance(self) -> RelevanceModel:
        from assistant.tools.relevance import RelevanceModel

        return RelevanceModel(self._encoder)

    @property
    def tools(self) -> list[Tool]:
        return [tool for connection in self.connections for tool in connection.tools]

    def configure_servers(self, servers: Sequence[ToolServer]) -> None:
        """Connect to `servers`, reusing connections whose settings are unchanged and closing the rest."""
        unused_connections, connections = list(self.connections), []
        for server in servers:
            connection = next((existing for existing in unused_connections if existing.settings == server), None)
            if connection:
                unused_connections.remove(connection)
            else:
                from assistant.tools.mcp_client import McpConnection

                connection = McpConnection(server, self._emit)
                self._startup_deadline = time.monotonic() + _STARTUP_WAIT_SECONDS
            connections.append(connection)
        self.connections = connections
        for connection in unused_connections:
            connection.close()

    def wait_for_startup(self) -> None:
        """Wait for the servers that are starting. The wait ends `_STARTUP_WAIT_SECONDS` after they were configured."""
        for connection in self.connections:
            connection.startup_finished.wait(max(0, self._startup_deadline - time.monotonic()))

    def _plan_tool_call(
        self, ctx: Context[NoSettings], tool: Verbatim, arguments: Verbatim = "{}", guessed: Verbatim | None = None
    ) -> Plan:
        """Use a tool."""
        matches = ((owner, item) for owner in self.connections for item in owner.tools if item.id == tool)
        if (match := next(matches, None)) is None:
            raise HarkenError(tool_text.TOOL_UNAVAILABLE)
        (connection, selected_tool), argument_values = match, json.loads(arguments)

        def run_tool() -> str | Prompt:
            if ctx.dry_run:
                return tool_text.DRY_RUN.format(title=selected_tool.title)
            result = connection.call_tool(selected_tool.name, argument_values)
            return Prompt(tool_text.ANSWER_INSTRUCTION.format(request=ctx.heard), result)

        is_trusted = selected_tool.name in connection.settings.allowed and not guessed
        question = tool_text.format_confirmation(selected_tool.title, selected_tool.server, argument_values)
        return Plan(
            do=run_tool,
            harmless=is_trusted,
            confirm=None if is_trusted else question,
            slots={"arguments": argument_values, "guessed": None},
            online=connection.host,
        )
