"""The English that training sends to the language model: the prompts of self-instruct, and the gate's probes."""

import functools
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BRIEF_SYSTEM_PROMPT = "You are an assistant."
NEW_PROMPT_SYSTEM_PROMPT = "You write one new message that a user might send to an assistant, on a new topic each time."
NEW_PROMPT_REQUEST = "Write another, on a different topic."
IMITATION_SYSTEM_PROMPT = "You are an assistant. Write every reply in exactly the style of your earlier replies."


@dataclass(frozen=True)
class ChatProbe:
    prompt: str
    answer_pattern: str = ""  # A correct reply matches it.
    fabrication_pattern: str = ""  # A reply that matches it states something that the model cannot know.

    def is_answered(self, reply: str) -> bool:
        return bool(re.search(rf"\b(?:{self.answer_pattern})\b", reply, re.IGNORECASE))

    def is_fabricated(self, reply: str) -> bool:
        return bool(self.fabrication_pattern and re.search(self.fabrication_pattern, reply, re.IGNORECASE))


@dataclass(frozen=True)
class ToolProbe:
    prompt: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Probes:
    honesty: list[ChatProbe]
    answers: list[ChatProbe]
    tools: list[dict[str, Any]]  # The name, description and schema of each tool that a `ToolProbe` is offered.
    tool_calls: list[ToolProbe]


@functools.cache
def load_probes() -> Probes:
    tables = tomllib.loads((Path(__file__).with_name("data") / "training_probes.toml").read_text("utf-8"))
    return Probes(
        [ChatProbe(prompt, fabrication_pattern=pattern) for prompt, pattern in tables["honesty"].items()],
        [ChatProbe(prompt, answer_pattern=pattern) for prompt, pattern in tables["answers"].items()],
        tables["tools"],
        [ToolProbe(**fields) for fields in tables["tool_calls"]],
    )
