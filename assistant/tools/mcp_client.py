"""MCP server connections through the official SDK, whose event loop runs on a dedicated thread."""

import contextlib
import itertools
import json
import os
import shlex
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from assistant.errors import HarkenError
from assistant.events import EventCallback, Notice
from assistant.runtime.threads import start_daemon_thread
from assistant.settings.chat_schema import ToolServer
from assistant.storage.secrets import get_secret, set_secret
from assistant.tools.specs import Tool, split_identifier

if TYPE_CHECKING:
    from mcp import Client, types

CALL_TIMEOUT_SECONDS = 30.0
_SECRET_SECTION = "tools"
_STARTUP_TIMEOUT_SECONDS = 60.0
_LIVENESS_TIMEOUT_SECONDS = 5.0
_RECONNECT_INTERVAL_SECONDS = 60.0  # For an HTTP server, which may start after Harken does.
_MAX_TOOL_LIST_PAGES = 20
_MAX_DESCRIPTION_CHARS = 400
_MAX_ERROR_CHARS = 200


class McpConnection:
    """Starts the server on a background thread. `tools` is empty until startup completes, and after it fails."""

    def __init__(self, settings: ToolServer, emit: EventCallback) -> None:
        self.settings = settings
        self.status: Literal["starting", "ready", "failed"] = "starting"
        self.error_message = ""
        self.tools: Sequence[Tool] = ()
        self.startup_finished = threading.Event()
        self._emit = emit
        self._bound_arguments: dict[str, dict[str, str]] = {}  # By tool name.
        self._pending_call: Future[Any] | None = None
        self._is_closed = False
        self._session_ended = threading.Event()
        self._thread = start_daemon_thread(self._run_sessions, name=f"MCP {settings.name}")

    @property
    def host(self) -> str:
        """The host of an HTTP server, or "" for a child process."""
        return urlsplit(self.settings.address).netloc.rpartition("@")[2]

    def call_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Return the result of the tool `name` as text, which is untrusted. Restart the server first if it has exited.

        A call that gets no answer is never repeated, because it may have taken effect.
        """
        server_name = self.settings.name
        if not self._is_responding():
            self.restart()
            self.startup_finished.wait(CALL_TIMEOUT_SECONDS)
            if self.status != "ready":
                raise HarkenError(f"{server_name} has stopped and could not be restarted.")
        arguments = {**arguments, **self._bound_arguments.get(name, {})}
        try:
            self._pending_call = self._portal.start_task_soon(
                self._client.call_tool, name, arguments, CALL_TIMEOUT_SECONDS
            )
            result = self._pending_call.result()
        except CancelledError as error:
            raise HarkenError(f"I stopped waiting for {server_name}, so I can't tell whether that was done.") from error
        except Exception as error:  # A third-party server can cause any exception type.
            raise HarkenError(f"{server_name} gave no answer, so I can't tell whether that was done.") from error
        text = _extract_text(result)
        if result.is_error:
            raise HarkenError(f"{server_name} reported a failure: {text[:_MAX_ERROR_CHARS]}")
        return text

    def cancel(self) -> None:
        """Cancel the call in progress. Thread-safe."""
        if call := self._pending_call:
            call.cancel()

    def restart(self) -> None:
        """End the session and start another, without blocking."""
        self.status = "starting"
        self.startup_finished.clear()
        self._session_ended.set()

    def store_secret(self, name: str, value: str) -> None:
        """Save one of `settings.secrets` in the keyring, which may block, and restart the server with it."""
        set_secret(_SECRET_SECTION, f"{self.settings.name}.{name}", value)
        self.restart()

    def close(self) -> None:
        self._is_closed = True
        self._session_ended.set()
        if self.startup_finished.is_set():
            self._thread.join(timeout=3)

    def _is_responding(self) -> bool:
        """Probe with a tool listing, the one request without effects that every protocol version has."""
        try:
            probe = self._portal.start_task_soon(self._client.session.list_tools)
            probe.result(_LIVENESS_TIMEOUT_SECONDS)
        except Exception:  # A closed transport raises several unrelated exception types.
            return False
        return True

    def _run_sessions(self) -> None:
        while not self._is_closed:
            self._session_ended.clear()
            try:
                self._run_session()
            except Exception as error:
                if not self._session_ended.is_set():
                    self._report_failure(error)
                    self._session_ended.wait(_RECONNECT_INTERVAL_SECONDS if self.settings.address else None)
        self.tools = ()
        self.startup_finished.set()

    def _run_session(self) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client

        with contextlib.ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            transport = self._open_http(stack) if self.settings.address else self._open_stdio(stack)
            client = Client(transport, read_timeout_seconds=_STARTUP_TIMEOUT_SECONDS)
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(client))
            self.tools = [self._build_tool(tool) for tool in self._portal.call(_list_tools, self._client)]
            self.status, self.error_message = "ready", ""
            self.startup_finished.set()
            self._session_ended.wait()

    def _open_stdio(self, stack: contextlib.ExitStack) -> Any:
        from mcp import StdioServerParameters, stdio_client

        command, *arguments = _split_command(self.settings.command)
        environment = self.settings.environment | {name: self._read_secret(name) for name in self.settings.secrets}
        # Discard the server's stderr, which may contain user text.
        null_stream = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
        return stdio_client(StdioServerParameters(command=command, args=arguments, env=environment), null_stream)

    def _open_http(self, stack: contextlib.ExitStack) -> Any:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        http_client = httpx2.AsyncClient(
            headers=[("Authorization", f"Bearer {self._read_secret(name)}") for name in self.settings.secrets],
            timeout=httpx2.Timeout(CALL_TIMEOUT_SECONDS, read=None),
            trust_env=False,  # Ignore proxy variables: send only to the configured address.
        )
        stack.enter_context(self._portal.wrap_async_context_manager(http_client))
        return streamable_http_client(self.settings.address, http_client=http_client, keep_open_on_network_error=True)

    def _read_secret(self, name: str) -> str:
        if not (value := get_secret(_SECRET_SECTION, f"{self.settings.name}.{name}")):
            raise HarkenError(f"its secret {name} is not in the keyring. Enter it in Settings, under Tools.")
        return value

    def _build_tool(self, tool: types.Tool) -> Tool:
        """A parameter that the command line fixes, such as `repo_path` by `--repository DIRECTORY`, is hidden."""
        words = _split_command(self.settings.command)
        directories = [
            (option, word)
            for option, word in itertools.pairwise(words)
            if Path(word).is_absolute() and os.path.isdir(word)  # noqa: PTH112
        ]
        schema, hints = tool.input_schema, tool.annotations
        required_names = schema.get("required", [])
        bound_arguments = self._bound_arguments[tool.name] = {
            name: directory
            for name in required_names
            for option, directory in directories
            if option.startswith(f"--{split_identifier(name).partition(' ')[0]}")
        }
        properties = {
            name: value for name, value in schema.get("properties", {}).items() if name not in bound_arguments
        }
        return Tool(
            tool.name,
            (tool.description or "").strip()[:_MAX_DESCRIPTION_CHARS],
            schema | {"properties": properties, "required": [name for name in required_names if name in properties]},
            self.settings.name,
            is_read_only=bool(hints and hints.read_only_hint),
            is_open_world=bool(self.settings.address) or not hints or hints.open_world_hint is not False,
            directories=tuple(directory for _, directory in directories),
        )

    def _report_failure(self, error: Exception) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if self.status != "failed":
            self._emit(Notice(f"The tool server {self.settings.name} could not be started: {error}", "error"))
        self.tools, self.status, self.error_message = (), "failed", str(error)
        self.startup_finished.set()


def _split_command(command: str) -> list[str]:
    return [
        word.strip('"') if os.name == "nt" else os.path.expanduser(word)  # noqa: PTH111
        for word in shlex.split(command, posix=os.name != "nt")
    ]


async def _list_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_MAX_TOOL_LIST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _extract_text(result: types.CallToolResult) -> str:
    """Return the text blocks, text resources and resource links, or else the structured content as JSON."""
    texts = []
    for block in result.content:
        if block.type == "text":
            texts.append(block.text)
        elif block.type == "resource":
            texts.append(getattr(block.resource, "text", ""))
        elif block.type == "resource_link":
            texts.append(f"{block.name}: {block.uri}")
    if not any(texts) and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(filter(None, texts))
