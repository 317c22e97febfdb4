"""Tools and their calls, whether the tool is an MCP server's, a skill's command or a benchmark's."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


def split_identifier(name: str) -> str:
    """Return the lowercase words of a name such as "git_log" or "getTemperature"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]
    server: str = ""  # The name of its MCP server. Empty for a skill's command.
    is_read_only: bool = False
    is_open_world: bool = True  # It may send its arguments to a third party.
    directories: tuple[str, ...] = ()  # The directories that its server was started on.

    @property
    def id(self) -> str:
        return f"{self.server}/{self.name}"

    @property
    def title(self) -> str:
        return split_identifier(self.name)

    @property
    def summary(self) -> str:
        """The first sentence of the description."""
        return re.split(r"(?<=[a-z]{2}\.)\s+(?=[A-Z])|\n\s*\n", self.description, maxsplit=1)[0]

    @property
    def parameters(self) -> dict[str, Mapping[str, Any]]:
        properties = self.schema.get("properties", {})
        return {name: schema if isinstance(schema, Mapping) else {} for name, schema in properties.items()}

    @property
    def required_parameters(self) -> list[str]:
        return [name for name in self.schema.get("required", ()) if name in self.parameters]


class ToolCall(NamedTuple):
    tool: Tool
    arguments: dict[str, Any]


class Observation(NamedTuple):
    """A call that was attempted. `text` is its result or its error message, and is untrusted."""

    request: str  # The part of the user's request that the call served.
    call: ToolCall
    text: str
    is_success: bool = True

    @property
    def prompt_text(self) -> str:
        """`text`, with a JSON object as one line per value. A small model mishandles JSON inside a JSON string."""
        try:
            value = json.loads(self.text)
        except ValueError, RecursionError:
            return self.text
        may_be_file_content = bool(self.call.tool.directories)
        return "\n".join(_flatten_fields(value)) if isinstance(value, dict) and not may_be_file_content else self.text


def _flatten_fields(value: object, label: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _flatten_fields(item, f"{label} {key}")
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for number, item in enumerate(value, 1):
            yield from _flatten_fields(item, f"{label} {number}")
    else:
        yield f"{label.strip()}: {value}"
