"""Ends a generation that has degenerated, and marks a reply that is incomplete."""

import re
from collections.abc import Iterable, Iterator

from assistant.language.en.chat_prompts import CUT_OFF_NOTICE
from assistant.llm.base import TokenLimitDelta

_WINDOW_CHARS = 1200
_MIN_LOOP_REPETITIONS = 4  # A song repeats its refrain, but not this often with nothing in between.
_PUNCTUATION = re.compile(r"[\n.,;:!?。，、]")


def stop_runaway_generation(deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas`, ending with `CUT_OFF_NOTICE` at the token limit, in a loop, or in text without punctuation."""
    text = ""
    for delta in deltas:
        text += delta
        if delta:
            yield delta
        if isinstance(delta, TokenLimitDelta) or _is_degenerate(text[-_WINDOW_CHARS:]):
            yield "\n```" * (text.count("```") % 2) + CUT_OFF_NOTICE
            return


def _is_degenerate(window: str) -> bool:
    if len(window) < _WINDOW_CHARS:
        return False
    max_period = _WINDOW_CHARS // _MIN_LOOP_REPETITIONS
    is_periodic = window.find(window[:-max_period], 1) > 0
    return is_periodic or not _PUNCTUATION.search(window)
