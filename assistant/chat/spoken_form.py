"""Finds the opening of a streaming reply that suits listening. The rest is only written, or is dropped."""

import itertools
import re
from collections.abc import Iterable, Iterator

from assistant.language.en import chat_prompts
from assistant.text.sentences import SENTENCE_END

_MAX_OVERRUN_WORDS = 60  # If no sentence ends within this many words after the target, the opening ends mid-sentence.
_WORD = re.compile(r"\S+(?=\s)")
_BOUNDARY = re.compile(rf"{SENTENCE_END.pattern}|(?<![:\s])(?=[ \t]*\n)", re.MULTILINE)
_UNSPEAKABLE_BLOCK = re.compile(r"```|^[ \t]*\|", re.MULTILINE)  # Code or a table.
_STRUCTURE = re.compile(rf"{_UNSPEAKABLE_BLOCK.pattern}|^[ \t]*(?:[-*•#]+|\d+[.)])\s|:[ \t]*\n", re.MULTILINE)


class UnspokenDelta(str):
    """A text delta that is displayed but not spoken. Every later delta of the reply is one too."""

    __slots__ = ()


def truncate_prose(max_words: int, deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas` up to the first sentence end after `max_words` words, unless a list or code has begun by then."""
    deltas, opening = iter(deltas), ""
    for delta in _mark_opening_end(max_words, deltas):
        if not isinstance(delta, UnspokenDelta):
            opening += delta
            yield delta
            continue
        if _STRUCTURE.search(opening + delta) or len(opening.split()) >= max_words + _MAX_OVERRUN_WORDS:
            yield str(delta)
            yield from deltas
        return


def mark_unspoken_text(spoken_words: int, deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas`, as `UnspokenDelta`s from code, a table or the first sentence end after `spoken_words` words."""
    deltas = iter(deltas)
    yield from _mark_opening_end(spoken_words, deltas)
    yield from map(UnspokenDelta, deltas)


def get_screen_notice(opening: str) -> str:
    """Return the sentence that is spoken after `opening` in place of the unspoken text."""
    return chat_prompts.REST_ON_SCREEN if opening.strip("`\n ") else chat_prompts.ALL_ON_SCREEN


def _mark_opening_end(target_words: int, deltas: Iterator[str]) -> Iterator[str]:
    """Yield the opening, then one `UnspokenDelta` if more than whitespace follows. Leave the rest in `deltas`."""
    text, emitted_chars = "", 0
    for delta in deltas:
        text = (text + delta).lstrip()
        end = _find_opening_end(text, target_words)
        end = len(text) if end is None else max(end, emitted_chars)
        if end > emitted_chars:
            yield text[emitted_chars:end]
        emitted_chars = end
        if text[end:].strip():
            yield UnspokenDelta(text[end:])
            return


def _find_opening_end(text: str, target_words: int) -> int | None:
    words = list(itertools.islice(_WORD.finditer(text), target_words - 1, target_words + _MAX_OVERRUN_WORDS))
    ends = [words[-1].end()] if len(words) > _MAX_OVERRUN_WORDS else []
    if words and (boundary := _BOUNDARY.search(text, words[0].start() + 1)):
        ends.append(boundary.end())
    if block := _UNSPEAKABLE_BLOCK.search(text):
        ends.append(block.start())
    return min(ends, default=None)
