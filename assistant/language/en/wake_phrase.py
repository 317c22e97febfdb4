"""Finds the user's own wake phrase in a transcript, in which ASR may have misspelled or resegmented it."""

import re

from assistant.language.en.lexicon import OPENING_FILLERS
from assistant.language.en.phonetics import compute_phrase_similarity

_MIN_SIMILARITY = 0.8
_EXTRA_WORD_PENALTY = 0.05  # "Hey hark in" is "Hey Harken", but "a computer" is not "Computer".
_WORD_PATTERN = re.compile(r"([\w']+)(\W*)")
_MISRECOGNIZED_HEY_PATTERN = re.compile(r"^(?:a|eh|hay|kay)\b", re.IGNORECASE)
_FILLER_PATTERN = re.compile(OPENING_FILLERS, re.IGNORECASE)


def find_text_after_wake_phrase(transcript: str, wake_phrase: str) -> str | None:
    """Return the text after `wake_phrase`, or None if no sentence of `transcript` opens with that phrase."""
    words = list(_WORD_PATTERN.finditer(transcript))
    phrase_word_count = len(wake_phrase.split())
    is_sentence_opening = True
    for index, word in enumerate(words):
        if is_sentence_opening:
            scores_by_end = {
                last_word.end(): _score_candidate(transcript[word.start() : last_word.end(1)], wake_phrase)
                - _EXTRA_WORD_PENALTY * (word_count > phrase_word_count)
                for word_count, last_word in enumerate(words[index : index + phrase_word_count + 1], 1)
            }
            end = max(scores_by_end, key=scores_by_end.__getitem__)
            if scores_by_end[end] >= _MIN_SIMILARITY:
                return transcript[end:]
        is_sentence_opening = bool(
            re.search(r"[.!?]", word[2]) or (is_sentence_opening and _FILLER_PATTERN.fullmatch(word[1]))
        )
    return None


def get_wake_word_hint(wake_word: str) -> str:
    """Return the ASR hint: only the name of a wake phrase, because Whisper turns any "Hey X" into a hinted greeting."""
    return wake_word.split()[-1].replace("_", " ").title()


def _score_candidate(candidate: str, wake_phrase: str) -> float:
    spellings = candidate, _MISRECOGNIZED_HEY_PATTERN.sub("hey", candidate)
    return max(compute_phrase_similarity(spelling, wake_phrase) for spelling in spellings)
