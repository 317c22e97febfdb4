"""Chat's fixed sentences in a foreign language."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

DATA_DIRECTORY = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Phrases:
    reply_instruction: str
    command_refusal: str
    live_data_refusal: str
    crisis_reply: str


@functools.cache
def load_phrases(language: str) -> Phrases:
    return Phrases(**tomllib.loads((DATA_DIRECTORY / "phrases.toml").read_text(encoding="utf-8"))[language])
