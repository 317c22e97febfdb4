"""The dictation skill's settings."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from assistant.text.spelling import make_spelling_key

MAX_TYPED_CHARS = 5000


def _validate_trigger(phrase: str) -> str:
    if not make_spelling_key(phrase):
        raise ValueError("the spoken phrase must contain a letter or a digit")
    return phrase


def _normalize_whitespace(text: str) -> str:
    """Return `text` as it is typed: a tab would move the focus, and a carriage return would add a line."""
    return "\n".join(
        "".join(char if char.isprintable() else " " for char in line) for line in re.split("\r\n?|\n", text)
    )


Trigger = Annotated[str, AfterValidator(_validate_trigger)]
Replacement = Annotated[str, Field(max_length=MAX_TYPED_CHARS), AfterValidator(_normalize_whitespace)]
Snippet = Annotated[Replacement, Field(json_schema_extra={"format": "multiline"})]


class Settings(BaseModel):
    spoken_punctuation: bool = Field(True, title="Spoken punctuation", description="“Comma” types a comma.")
    clean_up: bool = Field(True, title="Clean up", description="Drops “um”, and applies “Tuesday, no wait, Wednesday”.")
    voice_editing: bool = Field(
        True, title="Edit by voice", description="“Scratch that”, “delete the last word”, “replace A with B”."
    )
    replacements: dict[Trigger, Replacement] = Field(
        {}, title="Replacements", description="Words that you say, and what is typed instead, anywhere in a sentence."
    )
    snippets: dict[Trigger, Snippet] = Field(
        {}, title="Snippets", description="A name, and the text that is typed when you say the name by itself."
    )
