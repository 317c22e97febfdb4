"""The edits that the user can ask for. Each takes the text that Harken typed, and returns the edited text."""

import re

from assistant.builtin_skills.dictation.formatting import capitalize_first_word, ends_sentence
from assistant.builtin_skills.dictation.sentence_boundaries import remove_sentence_capital
from assistant.builtin_skills.dictation.words import find_words
from assistant.language.en import dictation_cues
from assistant.language.en.numbers import NUMBER
from assistant.text.sentences import SENTENCE_END
from assistant.text.spelling import find_phrase

MAX_SUBSTITUTION_DISTANCE_CHARS = 1000  # Everything after the replaced words is erased and typed again.
# Each match ends where the text before a unit ends.
_UNIT_BOUNDARIES = {
    "word": re.compile(r"\S(?= )|\n"),
    "sentence": re.compile(rf"{SENTENCE_END.pattern}|\n", re.MULTILINE),
    "line": re.compile(r"\n"),
    "paragraph": re.compile(r"\n\n"),
}
_TRAILING_WORD = re.compile(r"(?<=\w-\w)[,.]? (?:I|a)$")  # "K-A-T-E, I think"


def delete_last_unit(text: str, unit: str) -> str:
    """Delete the last word, sentence, line or paragraph, with its punctuation."""
    words = find_words(text)
    boundaries = _UNIT_BOUNDARIES[unit].finditer(text, 0, words[-1].end if words else 0)
    return text[: max((boundary.end() for boundary in boundaries), default=0)]


def apply_deletion(text: str, command: re.Match[str]) -> str:
    """Apply `command`, a match of `dictation_cues.DELETION`."""
    for _ in range(int(NUMBER.parse(command["count"] or "1") or 0)):
        text = delete_last_unit(text, command["unit"])
    return text


def replace_last_occurrence(text: str, old: str, new: str) -> str | None:
    """Return None if `old` is not in the last `MAX_SUBSTITUTION_DISTANCE_CHARS` characters of `text`."""
    spans = find_phrase(text, old)
    if not spans or spans[-1].start < len(text) - MAX_SUBSTITUTION_DISTANCE_CHARS:
        return None
    start, end = spans[-1]
    is_capitalized = text[start].isupper() and (not start or ends_sentence(text[:start]))
    return text[:start] + (capitalize_first_word(new) if is_capitalized else new) + text[end:]


def apply_spelling(text: str, offset: int = 0) -> str:
    """Replace each spelling command after `offset` with the word that it spells."""
    while command := dictation_cues.SPELLING.search(text, offset):
        letters = _TRAILING_WORD.sub("", command["letters"])
        start, offset = command.start(), command.start("letters") + len(letters)
        previous_word = next(reversed(find_words(text[:start])), None)
        if previous_word and previous_word.separator == " " and _is_ordinary_verb(previous_word.key, command):
            continue
        word = _join_letters(letters)
        if command["respell"] and previous_word:
            start = previous_word.start
            word = word.capitalize() if previous_word.text.istitle() else word
        elif ends_sentence(text[:start]):
            word = capitalize_first_word(word)
        text, offset = text[:start] + word + text[offset:], start + len(word)
    return text


def _is_ordinary_verb(previous_key: str, command: re.Match[str]) -> bool:
    """Return True for "it is spelled K-A-T-E", "do you spell K-A-T-E" and "how to spell NASA"."""
    is_after_subject = dictation_cues.WORD_CLASSES.get(previous_key) == "pronoun"
    return bool(command["respell"]) or is_after_subject or command["letters"].isalpha()


def _join_letters(letters: str) -> str:
    """Return the word in lower case if it is a common word, and otherwise capitalized, unless a capital was spoken."""
    matches = list(dictation_cues.SPELLED_LETTER.finditer(letters))
    word = "".join(
        (match["letter"].upper() if match["capital"] else match["letter"].lower()) * (2 if match["double"] else 1)
        for match in matches
    )
    return remove_sentence_capital(word.capitalize()) if word.islower() else word
