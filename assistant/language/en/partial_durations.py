"""Finds lengths of time of which the duration grammar parses only a part: "a fraction of an hour"."""

import re
from collections.abc import Sequence

from assistant.language.en.durations import DURATION, PLURAL_UNITS
from assistant.language.en.lexicon import make_word_set
from assistant.language.en.numbers import NUMBER
from assistant.text.tokens import Tokens, count_prefix_tokens, get_token_texts

_MAX_PREFIX_TOKENS = 5
_OPENERS = make_word_set("for in by after")
_PHRASE_BOUNDARIES = make_word_set("to at on and")
_PLURAL_UNITS = frozenset(PLURAL_UNITS.split("|"))
_COUNTED_NUMERALS = make_word_set("dozen hundred thousand")  # The preceding words are their count.
_MULTIPLIERS = make_word_set("twice thrice double triple times couple few several")
_VAGUE_REMAINDER = re.compile(r"(?:and|plus) (?:a (?:little )?bit|a little|change|then some) (?!of )")


def find_partial_durations(tokens: Tokens) -> list[range]:
    """Return the token ranges of the partly parsed durations, or [] if `tokens` also contain a complete one."""
    words = get_token_texts(tokens)
    cores = [range(span.start, span.end) for span in DURATION.find_spans(words)]
    bare_units = [
        range(index, index + 1)
        for index, word in enumerate(words)
        if word in _PLURAL_UNITS and not any(index in core for core in cores) and not _follows_number(words, index)
    ]
    extended_cores = ((core, _extend_duration(tokens, core, has_count=True)) for core in cores)
    phrases = [phrase for core, phrase in extended_cores if phrase != core]
    phrases += [_extend_duration(tokens, unit, has_count=False) for unit in bare_units]
    has_complete_duration = any(all(core.start not in phrase for phrase in phrases) for core in cores)
    return [] if has_complete_duration else phrases


def _follows_number(words: Sequence[str], index: int) -> bool:
    """Return True for "a million days", which is complete but out of range."""
    return any(span.end == index for span in NUMBER.find_spans(words))


def _extend_duration(tokens: Tokens, core: range, has_count: bool) -> range:
    """Return `core` with the adjacent words that change its value."""
    start = _find_phrase_start(tokens, core.start)
    prefix = get_token_texts(tokens[start : core.start])
    is_modified = not has_count or tokens[core.start].text in _COUNTED_NUMERALS or _is_quantifier(prefix)
    suffix_length = count_prefix_tokens(_VAGUE_REMAINDER, tokens[core.stop :])
    return range(start if is_modified else core.start, core.stop + suffix_length)


def _find_phrase_start(tokens: Tokens, index: int) -> int:
    """Return the index after the preposition that governs the token at `index`, or `index` if there is none."""
    for start in range(index, max(0, index - _MAX_PREFIX_TOKENS - 1), -1):
        if tokens[start - 1].has_pause or tokens[start - 1].text in _PHRASE_BOUNDARIES:
            break
        if tokens[start - 1].text in _OPENERS:
            return start
    return index


def _is_quantifier(words: Sequence[str]) -> bool:
    """Return True for "a fraction of", "twice" and "an hour less", unlike the label in "for pasta ten minutes"."""
    if not words:
        return False
    has_amount = any(grammar.find_spans(words) for grammar in (NUMBER, DURATION))
    return has_amount or words[-1] == "of" or not _MULTIPLIERS.isdisjoint(words)
