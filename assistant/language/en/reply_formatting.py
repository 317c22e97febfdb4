"""Format lists and sentences for replies."""

from collections.abc import Sequence

from assistant.language.en.formatting import format_list
from assistant.text.sentences import capitalize_first


def listing(things: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Format as "a, b and c", or as "a, b and 12 more" if there are more than `most` items."""
    if len(things) > most:
        things = [*things[: most - 1], f"{len(things) - most + 1:,} more"]
    return format_list(things, conjunction)


def format_sentence(text: str, capitalize: bool = True) -> str:
    """Append a period unless `text` has final punctuation, and uppercase its first letter if `capitalize`."""
    return (capitalize_first(text) if capitalize else text) + ("" if text.endswith((".", "!", "?")) else ".")


def truncate_words(text: str, max_words: int = 14) -> str:
    """Shorten `text` to `max_words` words, unless that would remove three words or fewer."""
    words = text.split()
    return text if len(words) <= max_words + 3 else " ".join(words[:max_words]) + ", and so on"
