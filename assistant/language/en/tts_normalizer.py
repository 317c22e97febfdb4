"""Text normalization for TTS: converts written text to its spoken form."""

import re
from collections.abc import Callable, Mapping

from assistant.language.en.tts_identifiers import verbalize_identifiers
from assistant.language.en.tts_lexicon import (
    FINAL_ABBREVIATIONS,
    MONTHS,
    NON_FINAL_ABBREVIATIONS,
    NUMBER_PREFIX_ABBREVIATIONS,
    SYMBOLS,
    TITLES,
    WEEKDAYS,
)
from assistant.language.en.tts_numbers import verbalize_numbers

_SENTENCE_END = r"(?= [A-Z]|$)"
_SENTENCE_OPENERS = "The|It|I|We|They|This|That|You|He|She|But|Then"
_ROMAN_NUMERALS = ["II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV", "XV", "XVI"]
_REGNAL_NAMES = (
    "Henry|Edward|George|Charles|Louis|Elizabeth|William|James|Richard|Philip|Paul|Benedict|Leo|Ramesses|Napoleon"
)

type _Replacement = str | Callable[[re.Match[str]], str]


def _build_alternation(words: Mapping[str, str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))


def _compile_rules(rules: Mapping[str, _Replacement]) -> list[tuple[re.Pattern[str], _Replacement]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules.items()]


_CALENDAR_NAMES = WEEKDAYS | MONTHS | {"Sept": "September"}
_CALENDAR_NAME = "|".join(sorted({*_CALENDAR_NAMES, *_CALENDAR_NAMES.values()}, key=len, reverse=True))
_WEEKDAY = _build_alternation(WEEKDAYS)
_ABBREVIATION_RULES = _compile_rules(
    {
        rf"\b({_CALENDAR_NAME})\.?(?: ?[-–] ?| to )({_CALENDAR_NAME})\b(?:\.(?!{_SENTENCE_END}))?": lambda match: (
            " to ".join(_CALENDAR_NAMES.get(name, name) for name in match.groups())
        ),
        # "Wed", "Sat" and "Sun" are also words, so they need another weekday or a number beside them.
        rf"\b(?:(?:{_WEEKDAY})(?:(?:, |/|,? (?:and|or|&) )(?:{_WEEKDAY})\b)+"
        rf"|(?:{_WEEKDAY})(?=\.?[,:]? (?:\d|(?:{'|'.join(MONTHS)}) \d))(?<![Tt]he Sun)"
        rf"|(?!Wed|Sat|Sun)(?:{_WEEKDAY}))\b(?:\.(?!{_SENTENCE_END}))?": lambda match: re.sub(
            rf"({_WEEKDAY})\.?", lambda day: WEEKDAYS[day[1]], match[0].replace("/", " and ")
        ),
        r"℃|[°º] ?C\b": "°C",
        r"℉|[°º] ?F\b": "°F",
        r"(?<=[a-z] )((?:[A-Z][a-z]+|\d+(?:st|nd|rd|th)) )(St|Dr)\b(?:\.(?! [A-Z]|$)|(?=\.$|,|$))": lambda match: (
            match[1] + ("Street" if match[2] == "St" else "Drive")
        ),
        rf"\b({_build_alternation(TITLES)})\.(?= [A-Z]|$)|\b(Dr|Mr|Mrs|Ms|St|Mt|Prof)\b\.?(?= \w)": lambda match: (
            TITLES[match[1] or match[2]]
        ),
        rf"(?i)\b({_build_alternation(NON_FINAL_ABBREVIATIONS)})\b\.?": lambda match: NON_FINAL_ABBREVIATIONS.get(
            match[1].lower(), match[1]
        ),
        rf"(?<![\w.])({_build_alternation(NUMBER_PREFIX_ABBREVIATIONS)})\. ?(?=\d)(?<!^No\. )": lambda match: (
            f"{NUMBER_PREFIX_ABBREVIATIONS[match[1]]} "
        ),
        rf"\b({_build_alternation(FINAL_ABBREVIATIONS)})(?:\.(?!{_SENTENCE_END})|(?=\.))": lambda match: (
            FINAL_ABBREVIATIONS[match[1]]
        ),
        r"\betc\b": "et cetera",
        r"\b(lbs?|oz|ft|tsp|[Tt]bsp|mins?|hrs?|secs?)\.(?= [a-z(])": r"\1",
        r"(?<=\d) ?in\.(?= [a-z])": " inches",
        r"\bw/o\b": "without",
        r"\bw/(?= )": "with",
        r"\bZIP\b": "zip",  # Piper would spell it.
        r"\bC#": "C sharp",
        r"\b(War|Part|Chapter|Act|Type|Phase) (I{1,3}|IV)\b(?!')": lambda match: (
            f"{match[1]} {['I', *_ROMAN_NUMERALS].index(match[2]) + 1}"
        ),
        rf"\b({_REGNAL_NAMES}) ({'|'.join(_ROMAN_NUMERALS)})\b(?!\. [A-Z][a-z]+\b(?<!The))": lambda match: (
            f"{match[1]} the {_ROMAN_NUMERALS.index(match[2]) + 2}th"
        ),
    }
)
_PUNCTUATION_RULES = _compile_rules(
    {
        # Piper ends a sentence at every period, and says "dot" for a period inside a word.
        rf"\b((?:[A-Za-z]\.){{1,5}}[A-Za-z])\b(?:\.(?!$| (?:{_SENTENCE_OPENERS})\b))?": lambda match: (
            match[1].upper().replace(".", "-").replace("-A", "-eigh")
        ),
        r"(?<![\w-])([A-HJ-Z])\.(?= [A-Z])": r"\1",
        r"(?<=\w)\.(?=[a-z]{2})": " dot ",
        r"-+>|=>": " to ",
        r"(?<=[\w)])\^(?=[\w(])": " to the power of ",
        rf"({_build_alternation(SYMBOLS)})": lambda match: f" {SYMBOLS[match[1]]} ",
        r"\band/or\b": "and or",
        r"/(?=(?:hour|day|week|month|year|person|night)\b)": " per ",
        r"[()—–]| -+ |--+|(?:\.{3,}|…)(?!$)": ", ",
        r"\.{2,}|…": ".",
        r"""[/#~^$€£¥"“”«»•·]""": " ",
        r"\s+": " ",
        r" (?=[,.;:!?])": "",
        r"(?<=[,.;:!?]),+": "",
        r",(?=[.;:!?])": "",
        r"^[-,.;:!? ]+": "",
    }
)


def normalize_for_tts(text: str, preceding_text: str = "") -> str:
    """Return the spoken form of `text`, which must be free of markup, or "" if it has no speakable content.

    `preceding_text` is the end of the previous chunk, which may say that a number is a PIN or a version.
    """
    lines = []
    for line in text.splitlines():
        if normalized := _normalize_line(line, preceding_text):
            lines.append(normalized)
        preceding_text = line if line.strip() else preceding_text
    return " ".join([*(ensure_final_punctuation(line, ".") for line in lines[:-1]), *lines[-1:]])


def ensure_final_punctuation(text: str, punctuation: str) -> str:
    """Append `punctuation` to `text`, unless `text` is empty or already ends with a punctuation mark."""
    return text + punctuation if text and text.rstrip("'’")[-1:] not in ",.;:!?" else text


def _normalize_line(line: str, preceding_text: str) -> str:
    line = verbalize_identifiers(" ".join(line.split()), " ".join([*preceding_text.split(), ""]))
    line = " ".join(line.split())
    for pattern, replacement in _ABBREVIATION_RULES:
        line = pattern.sub(replacement, line)
    line = verbalize_numbers(line)
    for pattern, replacement in _PUNCTUATION_RULES:
        line = pattern.sub(replacement, line)
    return line.strip() if any(map(str.isalnum, line)) else ""
