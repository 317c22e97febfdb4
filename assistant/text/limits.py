"""The maximum text length of one turn."""

from assistant.errors import HarkenError

MAX_TEXT_CHARS = 10_000


def check_text_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARS:
        raise HarkenError(f"That is too long for me. I can take {MAX_TEXT_CHARS:,} characters at a time.")
