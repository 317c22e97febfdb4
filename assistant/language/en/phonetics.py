"""Fuzzy name matching by spelling and phonetic similarity, to tolerate ASR misspellings."""

import re
from collections.abc import Iterable
from functools import lru_cache

from assistant.language.en.entity_normalizer import scan_tokens
from assistant.language.en.numbers import NUMBER
from assistant.text.spelling import remove_diacritics
from assistant.text.tokens import split_words

_MIN_NAME_SIMILARITY = 0.8
_TIE_MARGIN = 0.03
_IGNORED_WORDS = frozenset(["the", "a", "an", "my", "some", "of"])

# Rewrite rules from English spelling to approximate phonemes, applied in order. Capital letters are final phonemes.
_PHONETIC_RULES = [
    (re.compile(spelling), sound)
    for spelling, sound in {
        r"^[kgp]n": "n",
        r"^wr": "r",
        r"^wh": "w",
        r"mb$": "m",
        r"ph": "f",
        r"chr": "kr",
        r"t?ch|sh|[st]i(?=on)": "X",
        r"th": "H",
        r"c(?=[eiy])|z": "s",
        r"ck|c|q": "k",
        r"x": "ks",
        r"dg(?=e)|g(?=e)": "j",
        r"eigh|a[iy]": "A",
        r"igh|^([^aeiou]+)ie$": r"\1Y",
        r"oa|o[ew]$": "O",
        r"oo|ew|u[ei]": "U",
        # A silent e lengthens the preceding vowel.
        **{rf"^([^aeiou]*){vowel}([^aeiou])e$": rf"\1{long}\2" for vowel, long in zip("aiyou", "AYYOU", strict=True)},
        r"e[ea]|ie|e?y$": "E",
        r"o[uw]": "W",
        r"gh|(?<=[^aeiou])(?<=...)e$|(?<=.)h": "",
        r"(?<=...)[aeiou]r$|(?<=...)[aeiu]$": "a",  # "pastor" and "pasta"
        r"(?<=.)y": "i",
        r"(.)\1": r"\1",
    }.items()
]
_WEAK_VOWELS = re.compile(r"(?<=[^aeiouAEOUYW])[aeiou]+(?!$)")
_FIRST_SYLLABLE = re.compile(r"[^aeiouAEOUYW]*[aeiouAEOUYW]*")


def match_names(query: str, names: Iterable[str]) -> list[str]:
    """Return the `names` that best match `query`: none, one, or several within `_TIE_MARGIN` of the best."""
    scores = {name: compute_name_similarity(query, name) for name in names}
    best_score = max(scores.values(), default=0)
    min_score = 1 if best_score == 1 else max(_MIN_NAME_SIMILARITY, best_score - _TIE_MARGIN)
    return sorted((name for name, score in scores.items() if score >= min_score), key=lambda name: -scores[name])


def compute_name_similarity(query: str, name: str) -> float:
    """Return a similarity from 0 to 1 (identical words).

    A partial match is scaled by 0.9: "chrome" for "Google Chrome".
    """
    query_words, name_words = _normalize_name(query), _normalize_name(name)
    if not query_words or not name_words:
        return float(query.strip() == name.strip() != "")
    score = _score_word_sequences(query_words, name_words)
    if len(query_words) < len(name_words):
        windows = (
            name_words[start : start + len(query_words)] for start in range(len(name_words) - len(query_words) + 1)
        )
        partial_score = (
            1
            if set(query_words) <= set(name_words)
            else max(_score_word_sequences(query_words, window) for window in windows)
        )
        score = max(score, 0.9 * partial_score)
    return score


def compute_phrase_similarity(first_text: str, second_text: str) -> float:
    """Return the similarity of two whole phrases, from 0 to 1. Unlike in a name, every word counts."""
    return _score_word_sequences(tuple(split_words(first_text)), tuple(split_words(second_text)))


def are_homophones(first_text: str, second_text: str) -> bool:
    """Return whether the texts have the same phonetic key, word for word: "cosy" and "cozy"."""
    return [_compute_phonetic_key((word,)) for word in _normalize_name(first_text)] == [
        _compute_phonetic_key((word,)) for word in _normalize_name(second_text)
    ]


def _score_word_sequences(query_words: tuple[str, ...], name_words: tuple[str, ...]) -> float:
    query_text, name_text = "".join(query_words), "".join(name_words)
    if query_text == name_text:
        return 1
    if re.findall(r"\d+", query_text) != re.findall(r"\d+", name_text):
        return 0
    if _strip_plural_suffix(query_text) == _strip_plural_suffix(name_text):
        return 0.96
    from rapidfuzz.distance import Levenshtein

    spelling_similarity = Levenshtein.normalized_similarity(query_text, name_text)
    phonetic_similarity = Levenshtein.normalized_similarity(
        _compute_phonetic_key(query_words), _compute_phonetic_key(name_words)
    )
    # One changed letter makes a short word a different word ("bread", "break"), but is only a misspelling in a long
    # one.
    return 0.95 * max(spelling_similarity, phonetic_similarity * 0.85 + spelling_similarity * 0.15)


def _strip_plural_suffix(word: str) -> str:
    return re.sub(r"(?:ies|y|es|e|s)$", "", word) if len(word) > 3 else word


@lru_cache(maxsize=4096)
def _normalize_name(text: str) -> tuple[str, ...]:
    """Return the words of `text` without accents, articles or apostrophes, and with numbers as digits."""
    words = [token.text.replace("'", "").replace("&", "and") for token in scan_tokens(remove_diacritics(text))]
    for span in reversed(NUMBER.find_spans(words)):
        words[span.start : span.end] = [str(span.value)]
    return tuple(word for word in words if word not in _IGNORED_WORDS) or tuple(words)


@lru_cache(maxsize=4096)
def _compute_phonetic_key(words: tuple[str, ...]) -> str:
    word_keys = []
    for word in words:
        for spelling, phoneme in _PHONETIC_RULES:
            word = spelling.sub(phoneme, word)
        word_keys.append(word)
    phonetic_key = "".join(word_keys)
    # After the first syllable, most vowels are unstressed and reduced.
    first_syllable_length = len(_FIRST_SYLLABLE.findall(phonetic_key)[0])
    return phonetic_key[:first_syllable_length] + _WEAK_VOWELS.sub("", phonetic_key[first_syllable_length:])
