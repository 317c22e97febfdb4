"""Rule-based chat without an LLM, after Weizenbaum's ELIZA: ranked keywords, decomposition and reassembly."""

import functools
import re
import tomllib
from dataclasses import dataclass

from pydantic import TypeAdapter

from assistant.chat.affect import Tone
from assistant.language.en import chat_cues
from assistant.language.en.lexicon import swap_pronouns
from assistant.language.en.resources import DATA_DIRECTORY

_MAX_REFLECTED_WORDS = 14
_MAX_QUEUE_LENGTH = 4


@dataclass(frozen=True)
class DecompositionPattern:
    match: str
    replies: tuple[str, ...]
    keep: str = ""


@dataclass(frozen=True)
class KeywordRule:
    keyword: str
    rank: int
    patterns: tuple[DecompositionPattern, ...]


@dataclass(frozen=True)
class ElizaScript:
    fallbacks: dict[Tone, tuple[str, ...]]
    rules: tuple[KeywordRule, ...]


def get_crisis_reply(text: str) -> str | None:
    """Return a fixed referral if `text` indicates self-harm, which neither the script nor an LLM may answer."""
    return chat_cues.CRISIS_REPLY if chat_cues.CRISIS.search(text.replace("’", "'")) else None


def generate_scripted_reply(
    text: str, tone: Tone, queue: tuple[str, ...], turn_index: int
) -> tuple[str, tuple[str, ...]]:
    """Return the reply to `text` and the updated memory `queue`. `turn_index` rotates among a pattern's replies."""
    script = _load_script()
    clauses = chat_cues.split_clauses(text)
    for rule in sorted(script.rules, key=lambda rule: -rule.rank):
        for clause in filter(re.compile(rf"\b(?:{rule.keyword})\b").search, clauses):
            for pattern in rule.patterns:
                match = re.search(rf"\b(?:{pattern.match})", clause)
                if match and len(match[0].split()) <= _MAX_REFLECTED_WORDS:
                    reflected_groups = [swap_pronouns(group) for group in match.groups()]
                    if pattern.keep:
                        queue = (*queue, pattern.keep.format(*reflected_groups))[-_MAX_QUEUE_LENGTH:]
                    return pattern.replies[turn_index % len(pattern.replies)].format(*reflected_groups), queue
    if queue:
        return queue[0], queue[1:]
    return script.fallbacks[tone][turn_index % len(script.fallbacks[tone])], queue


@functools.cache
def _load_script() -> ElizaScript:
    return TypeAdapter(ElizaScript).validate_python(tomllib.loads((DATA_DIRECTORY / "eliza.toml").read_text("utf-8")))
