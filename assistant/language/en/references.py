"""Referring expressions: pronouns, list positions and quantifiers, and the normalization of entity names.

Unless a function says otherwise, `text` is normalized: lower-case tokens joined by spaces.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from assistant.language.en.lexicon import extract_keywords, make_word_set, stem_word
from assistant.language.en.numbers import NUMBER
from assistant.text.spelling import remove_diacritics
from assistant.text.tokens import split_words

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_CARDINALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_INDEX_BY_POSITION_WORD = (
    {word: index for index, word in enumerate(_ORDINALS)}
    | {word: index for index, word in enumerate(("1st", "2nd", "3rd", "4th", "5th"))}
    | dict.fromkeys(("former", "top", "next", "oldest", "earliest", "earlier", "soonest", "sooner"), 0)
    | dict.fromkeys(("last", "latter", "later", "latest", "newest", "previous", "bottom", "final", "most recent"), -1)
)
_INDEX_BY_NUMBER = {word: index for index, name in enumerate(_CARDINALS) for word in (name, str(index + 1))}
_POSITION_REGEX = rf"(?P<position>{'|'.join(_INDEX_BY_POSITION_WORD)})"
_GENERIC_NOUN_REGEX = r"(?: (?:one|ones|item|items|thing|things|entry))?"
_UNIVERSAL_REGEX = r"(?:all|both|everything|each|them|those|these)"

_POSITION_PATTERN = re.compile(rf"\b(?:the|my) {_POSITION_REGEX}\b(?! (?:of|week|month|\w+day)\b)")
_UNIVERSAL_PATTERN = re.compile(rf"\b{_UNIVERSAL_REGEX}\b")
_OTHER_PATTERN = re.compile(r"\bthe other\b")
_PRONOUN_PATTERN = re.compile(r"\b(?:it|th(?:at|is)(?= one| off| out| back| to| by| for| from|$))\b")
_DEMONSTRATIVE_PATTERN = re.compile(r"\b(?:that|this|current)\b(?! (?:week|month|morning|afternoon|evening|\w+day))")
_DETERMINER_PATTERN = re.compile(r"\b(?:the|my|an?)\b(?! (?:minute|second|hour|half|quarter|bit|couple|few|extra))")
_REFERENCE_PATTERN = re.compile(
    rf"(?:(?:the|my) )?(?:{_POSITION_REGEX}|(?P<other>other)|it|"
    rf"that|this|current|running|existing|active){_GENERIC_NOUN_REGEX}"
    rf"|(?P<all>(?:every|{_UNIVERSAL_REGEX})(?: (?:of|the|my|single|{_UNIVERSAL_REGEX}))*{_GENERIC_NOUN_REGEX})"
    rf"|(?:number|item) (?P<number>{'|'.join(_INDEX_BY_NUMBER)})"
)
_STOP_WORDS = make_word_set("the my a an that this one for to about at please i mean meant")
_PLURAL_ANAPHOR_PATTERN = re.compile(r"\b(?:them|those|these|both)\b")
_ALL_PATTERN = re.compile(r"\ball\b")
_NAME_WORD_PATTERN = re.compile(r"\w+(?:[':]\w+)*")
_LIST_SEPARATOR_PATTERN = re.compile(r",\s+(?:and\s+)?|\s+(?:and|or)\s+", re.IGNORECASE)
_NAME_DETERMINERS = make_word_set("the my our some a an")
_LENGTH_COMPARISON_PATTERN = re.compile(r"(?:the )?(?:(?P<minimum>short)|long)(?:er|est)?(?: one)?")
_BARE_PRONOUNS = make_word_set("it that this")


class Reference(NamedTuple):
    """A phrase that selects entities without naming them: "it", "the second one", "all of them"."""

    list_index: int | None  # -1 is the last entity.
    is_universal: bool


def parse_reference(text: str) -> Reference | None:
    """Return the reference that all of `text` expresses, or None."""
    if not (match := _REFERENCE_PATTERN.fullmatch(text)):
        return None
    index = _INDEX_BY_POSITION_WORD[match["position"]] if match["position"] else _INDEX_BY_NUMBER.get(match["number"])
    return Reference(index, is_universal=bool(match["all"]))


def find_position_index(text: str) -> int | None:
    """Return the list index of a phrase such as "the second" anywhere in `text`."""
    return _INDEX_BY_POSITION_WORD[match["position"]] if (match := _POSITION_PATTERN.search(text)) else None


def parse_length_rank(text: str) -> int | None:
    """Return the index, in ascending order of length, that "the shorter one" or "longest" selects."""
    match = _LENGTH_COMPARISON_PATTERN.fullmatch(text)
    return match and (0 if match["minimum"] else -1)


def parse_cardinal_index(text: str) -> int | None:
    """Return the list index that a bare number such as "three" selects."""
    return _INDEX_BY_NUMBER.get(text)


def is_bare_pronoun(text: str) -> bool:
    return text in _BARE_PRONOUNS


def has_pronoun(text: str) -> bool:
    return bool(_PRONOUN_PATTERN.search(text))


def has_demonstrative(text: str) -> bool:
    return bool(_DEMONSTRATIVE_PATTERN.search(text))


def has_determiner(text: str) -> bool:
    return bool(_DETERMINER_PATTERN.search(text))


def has_universal_quantifier(text: str) -> bool:
    return bool(_UNIVERSAL_PATTERN.search(text))


def has_plural_anaphor(text: str) -> bool:
    """Return whether `text` selects only the entities just mentioned: "both", but not "them all"."""
    return bool(_PLURAL_ANAPHOR_PATTERN.search(text)) and not _ALL_PATTERN.search(text)


def refers_to_other(text: str) -> bool:
    return bool(_OTHER_PATTERN.search(text))


def split_list(raw_text: str) -> list[str]:
    return _LIST_SEPARATOR_PATTERN.split(raw_text)


def extract_name_words(raw_text: str) -> list[str]:
    """Return the words of `raw_text` without stop words, or all of them if none would remain."""
    words = _NAME_WORD_PATTERN.findall(raw_text.lower().replace("’", "'"))
    return [word for word in words if word not in _STOP_WORDS] or words


def stem_name_words(words: Iterable[str]) -> set[str]:
    return {word.removesuffix("'s").removesuffix("ing").removesuffix("s").removesuffix("e") for word in words}


def fold_name_word(word: str) -> str:
    """Return `word` without case, apostrophes or a final "s". An article or "and" gives the empty string."""
    folded = re.sub("['’]", "", word.lower())
    return "" if folded in ("the", "and") else folded.removesuffix("s")


def normalize_name(name: str) -> list[str]:
    """Return the terms of raw `name` without case, accents, determiners or inflection, and with numbers as digits."""
    tokens = [token.removesuffix("'s") for token in split_words(remove_diacritics(name))]
    tokens = [token for token in tokens[:-1] if token not in _NAME_DETERMINERS] + tokens[-1:]
    for span in reversed(NUMBER.find_spans(tokens)):
        tokens[span.start : span.end] = [f"{span.value:.15g}"]
    return [stem_word(token) if extract_keywords(token) else token for token in tokens]


def is_content_term(term: str) -> bool:
    """Accept keywords and single letters. A letter is a stop word, but it distinguishes vitamin D from vitamin C."""
    return bool(extract_keywords(term)) or (len(term) == 1 and term != "i")
