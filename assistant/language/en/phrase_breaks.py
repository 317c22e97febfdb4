"""Classifies the strength of the prosodic break after a word."""

import re
from dataclasses import dataclass
from enum import IntEnum

from assistant.language.en.tts_lexicon import (
    CURRENCIES,
    FINAL_ABBREVIATIONS,
    MONTHS,
    NON_FINAL_ABBREVIATIONS,
    NUMBER_PREFIX_ABBREVIATIONS,
    TITLES,
    UNITS,
)


class BreakStrength(IntEnum):
    UNKNOWN = 0  # More text is needed to classify the boundary.
    NEVER = 1
    AWKWARD = 2
    WORD = 3
    PHRASE = 4
    PAUSE = 5
    LIKELY_SENTENCE = 6  # A period at the current end of the stream.
    SENTENCE = 7


@dataclass(frozen=True)
class WordBoundary:
    """A word and its known context. `next_word` may be incomplete."""

    previous_words: tuple[str, ...]  # At most two.
    word: str
    whitespace: str
    next_word: str
    in_link: bool


def _split_to_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_DETERMINERS = _split_to_set(
    "a an the my your his her its our their some any each every another very most more quite really"
)
_PHRASE_OPENERS = _split_to_set(
    """and or but so because that which who when where while if as than of in on at to for from with by about into
    through during between without is are was were has have had can could will would should may might"""
)
_NON_FINAL_WORDS = (
    _DETERMINERS
    | _PHRASE_OPENERS
    | _split_to_set("i i'm i'd i'll we he she they it's you're not no be been am do does")
)
_NUMBER_WORD = re.compile(
    r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty.*"
    r"|hundred|thousand|[mb]illion|trillion|half|point|minus|degrees?|square|sq|cubic|per|fl"
)
_CLOSING_MARKS = "\"'”’)]*_`"
_OPENING_MARKS = "\"'“‘([*_`"
_INITIALS = re.compile(r"(?:[A-Za-z]\.)*[A-Za-z]")
_URL_MARKER = re.compile(r"://|www\.|\b(?:https?|ftp|file|mailto):", re.IGNORECASE)


def classify_boundary(boundary: WordBoundary) -> BreakStrength:
    word = boundary.word.rstrip(_CLOSING_MARKS)
    stem = word[:-1].strip(_OPENING_MARKS + _CLOSING_MARKS)
    if "\n" in boundary.whitespace:
        return BreakStrength.SENTENCE
    if boundary.in_link:
        return BreakStrength.NEVER
    # After a letter these marks are unambiguous, which avoids waiting for the next token.
    is_unambiguous = bool(boundary.whitespace) or (stem[-1:].isalpha() and not _URL_MARKER.search(word))
    if word.endswith(("!", "?", "。", "！", "？")):
        return BreakStrength.SENTENCE if is_unambiguous else BreakStrength.UNKNOWN
    if word.endswith((",", ";", ":", "—", "…", "...")):
        return BreakStrength.PAUSE if is_unambiguous else BreakStrength.UNKNOWN
    if word.endswith("."):
        return _classify_after_period(stem, boundary)
    return _classify_between_words(boundary) if boundary.next_word else BreakStrength.UNKNOWN


def _classify_after_period(stem: str, boundary: WordBoundary) -> BreakStrength:
    if stem in TITLES or stem.lower() in NON_FINAL_ABBREVIATIONS or (stem.isdecimal() and not boundary.previous_words):
        return BreakStrength.NEVER
    if len(stem) == 1 and stem.isupper():
        return BreakStrength.NEVER
    if not boundary.whitespace:
        return BreakStrength.LIKELY_SENTENCE
    is_dotted = _INITIALS.fullmatch(stem.lstrip("0123456789:"))
    if not (
        is_dotted
        or stem in FINAL_ABBREVIATIONS
        or stem in NUMBER_PREFIX_ABBREVIATIONS
        or stem in UNITS
        or stem in ("in", "sq", "fl", "Sept", *MONTHS)
    ):
        return BreakStrength.SENTENCE
    if not boundary.next_word:
        return BreakStrength.LIKELY_SENTENCE
    # The sentence continues in "The U.S. Senate", but ends in "at 7 p.m. Then".
    continues_sentence = is_dotted and stem.isupper() and not stem.endswith(".M")
    return (
        BreakStrength.SENTENCE
        if boundary.next_word.lstrip(_OPENING_MARKS)[:1].isupper() and not continues_sentence
        else BreakStrength.NEVER
    )


def _classify_between_words(boundary: WordBoundary) -> BreakStrength:
    *previous_words, word, next_word = (
        token.strip(_OPENING_MARKS + _CLOSING_MARKS + ",.;:!?").lower().replace("’", "'")
        for token in (*boundary.previous_words, boundary.word, boundary.next_word)
    )
    follows_number = bool(previous_words) and any(map(str.isnumeric, previous_words[-1]))
    is_number = any(map(str.isnumeric, word)) or _NUMBER_WORD.fullmatch(word)
    precedes_number = next_word[:1].isnumeric() and (
        boundary.word[:3] in MONTHS or follows_number or boundary.word in CURRENCIES
    )
    if is_number or precedes_number or boundary.word in TITLES or not word[-1:].isalpha() or next_word == "per":
        return BreakStrength.NEVER
    if word in _NON_FINAL_WORDS or word.endswith("'s") or not (next_word[:1].isalnum() or next_word[:1] in CURRENCIES):
        return BreakStrength.AWKWARD
    if next_word in _PHRASE_OPENERS:
        return BreakStrength.PHRASE
    is_inside_name = boundary.word[:1].isupper() and boundary.next_word[:1].isupper()
    return (
        BreakStrength.AWKWARD
        if is_inside_name or follows_number or _DETERMINERS.intersection(previous_words)
        else BreakStrength.WORD
    )
