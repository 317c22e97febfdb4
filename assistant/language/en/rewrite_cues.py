"""What an English instruction allows a rewrite to change, and the details of a text that a rewrite must keep."""

import re

from assistant.language.en.lexicon import is_question
from assistant.language.en.numbers import NUMBER, ORDINAL
from assistant.settings.languages import LANGUAGE_NAMES
from assistant.text.sentences import split_sentences
from assistant.text.tokens import WORD, split_words

TEMPLATE_BLANK = re.compile(r"\[[A-Z][\w' ]+\](?!\()")  # "[Your Name]"

_LANGUAGE_CODES = {name.lower(): code for code, name in LANGUAGE_NAMES.items()}
_TARGET_LANGUAGE = re.compile(rf"\b(?:in|into|to) ({'|'.join(_LANGUAGE_CODES)})\b", re.IGNORECASE)
_TRANSLATE = re.compile(r"\btranslat", re.IGNORECASE)
_SUBSTITUTION = r"replace|change|swap|convert|say\b"
_ADDITION = re.compile(rf"\b(?:expand|extend|longer|elaborate|add\b|continue|detail|{_SUBSTITUTION})", re.IGNORECASE)
_REMOVAL = re.compile(
    rf"\b(?:short|concise|brief|condense|summar|trim|cut\b|remove|delete|drop\b|without|anonym|{_SUBSTITUTION})",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,. \u00a0\u202f](?=\d{3}\b)")
_ADDRESS = re.compile(r"https?://\S*[\w/]|\b[\w.+-]{1,64}@[\w.-]*\w")
_REQUEST = re.compile(
    r"\b(?:please|kindly|wonder|whether|let me know|tell me|like to know|appreciate|grateful)", re.IGNORECASE
)
_MAX_CAPITALIZED_RATIO = 0.4  # Above this, capitals mark a heading or another language's nouns, and not names.


def is_translation_request(instruction: str) -> bool:
    return bool(_TRANSLATE.search(instruction) or _TARGET_LANGUAGE.search(instruction))


def find_target_language(instruction: str) -> str | None:
    """Return the ISO 639-1 code, or None if `instruction` names no language of `LANGUAGE_NAMES`."""
    match = _TARGET_LANGUAGE.search(instruction)
    return _LANGUAGE_CODES[match[1].lower()] if match else None


def is_substitution_request(instruction: str) -> bool:
    return re.search(rf"\b(?:{_SUBSTITUTION})", instruction, re.IGNORECASE) is not None


def may_add_content(instruction: str) -> bool:
    return _ADDITION.search(instruction) is not None


def may_remove_content(instruction: str) -> bool:
    return _REMOVAL.search(instruction) is not None


def extract_numerals(text: str) -> set[float]:
    """Return the values of the digit runs in `text`, without list numbers and zeros: "3:00" has the value 3."""
    digit_runs = re.findall(r"\d+", _THOUSANDS_SEPARATOR.sub("", _LIST_NUMBER.sub("", text)))
    return set(map(float, digit_runs)) - {0}


def extract_counts(text: str) -> set[float]:
    """Return the numerals of `text`, and its cardinal number words other than "one", which may be a pronoun."""
    words = split_words(text)
    spans = (span for span in NUMBER.find_spans(words) if words[span.start].isalpha())
    return extract_numerals(text) | {span.value for span in spans if span.value > 1}


def extract_numbers(text: str) -> set[float]:
    """Return the numerals of `text`, and the values of its number words."""
    words = split_words(text)
    return extract_numerals(text) | {span.value for grammar in (NUMBER, ORDINAL) for span in grammar.find_spans(words)}


def extract_addresses(text: str) -> list[str]:
    """Return the web and email addresses in `text`."""
    return _ADDRESS.findall(text)


def extract_proper_nouns(text: str) -> list[str]:
    """Return the capitalized words of `text` that start no sentence or line."""
    sentences = (sentence for line in text.splitlines() for sentence in split_sentences(line))
    words = [word for sentence in sentences for word in WORD.findall(sentence)[1:]]
    names = [word for word in words if word.istitle() and len(word) > 2 and word.isalpha()]
    return names if len(names) <= max(1, _MAX_CAPITALIZED_RATIO * len(words)) else []


def has_question(text: str) -> bool:
    return "?" in text or any(map(is_question, split_sentences(text)))


def has_question_or_request(text: str) -> bool:
    return has_question(text) or _REQUEST.search(text) is not None
