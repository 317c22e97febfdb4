"""Plans that read, discuss or rewrite text from another application. That text is sensitive and untrusted."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from assistant.builtin_skills.common.rewrite_review import review_rewrite
from assistant.language.en.reply_formatting import format_sentence
from assistant.language.en.selection_cues import replace_text_reference
from assistant.skills.api import Context, Prompt, count

# Copying from another application takes seconds if it is busy, and a deferred action cannot return a prompt.
DESKTOP_TIMEOUT_SECONDS = 15.0


class ReadAloudSettings(BaseModel):
    longest: int = Field(1500, ge=100, le=20_000, title="Read aloud at most (characters)")


def format_excerpt(text: str, max_chars: int) -> str:
    if len(text := text.strip()) <= max_chars:
        return text
    excerpt = textwrap.wrap(text[: max_chars + 1], max_chars)[0]
    return f"{excerpt}… It goes on for {count(len(text.split()) - len(excerpt.split()), 'more word')}."


def get_request(ctx: Context[Any], slot_value: str | None) -> str:
    """Prefer the transcript: in "translate the selection into French" the instruction is not one span."""
    return slot_value if slot_value and slot_value.casefold() not in ctx.heard.casefold() else ctx.heard


def build_prompt(request: str, material: str) -> Prompt:
    return Prompt(format_sentence(replace_text_reference(request)), material, sensitive=True)


def build_rewrite_prompt(
    ctx: Context[Any], request: str, material: str, replace_material: Callable[[str], str]
) -> Prompt:
    prompt = build_prompt(request, material)
    review_version = partial(review_rewrite, ctx.encoder, prompt.instruction, material)
    return replace(prompt, replace_material=replace_material, review_version=review_version)
