"""Tokenize English utterances for the NLU. Trained models and stored lessons depend on these token boundaries."""

import re
import unicodedata

from assistant.text.tokens import Tokens, find_tokens, fold_text

_TOKEN = re.compile(
    r"""[ap]\.\s?m\b(?:\.(?=\s+(?-i:[a-z])))?       # "p.m.", whose final period may also end the sentence
      | [(#$€£@]{0,8}(?:(?<!\w)[-−.](?=\d))?\w+
        (?:(?:['’./:@&]|(?<=\d),(?=\d))\w+)*         # "what's", "6:30", "1/2", "2,450", "example.org"
        [%°+#!]*(?<!\D!)\)*
      | [-+*/×÷^=%&√°()](?<!\w-)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASR_CORRECTIONS = {
    # Whisper transcribes "add" as "at" or "a". "At ten to six" has no "my" or "the" after "to".
    r"^(?:at|ad|a)(?= (?:(?!remind|add|go|set|put)[\w'-]+ ){1,5}to (?:my|the) (?:\w+ ){0,2}(?:timer|list)\b)": "Add",
    r"\b((?:a|the|my) count)[ -](down)\b": r"\1\2",
    r"(?<!\S)t(?:ee)?(?=[ -]timer\b)": "tea",
    # A verb that is separated from its prefix would invert the command.
    r"\b(un)(?:-(?=(?-i:[a-z]))| (?=(?:mute|pause|lock|snooze|silence|do)\b))": r"\1",
    r"^on (?=(?:mute|pause) (?:the|my)\b)": "Un",
    r"\b(re)-(?=(?:start|set|boot|play|open|schedule)\b)": r"\1",
}
_MERIDIEM = re.compile(r"[ap]\.\s?m\.?")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|\w*days?)?\b"
_WEEKDAY_RANGE_START = re.compile(rf"(?<![-–]){_WEEKDAY} ?[-–] ?{_WEEKDAY}(?![-–])", re.IGNORECASE)
_CANONICAL_SPELLINGS = {"ok": "okay", "whats": "what's", "dont": "don't", "pls": "please", "plz": "please", "&": "and"}


def tokenize(text: str) -> Tokens:
    """Correct common ASR errors in `text` and tokenize it. The spans refer to the corrected text."""
    text = unicodedata.normalize("NFC", text)
    for error_pattern, replacement in _ASR_CORRECTIONS.items():
        text = re.sub(error_pattern, replacement, text, flags=re.IGNORECASE)
    return find_tokens(text, _TOKEN, _normalize_token)


def _normalize_token(match: re.Match[str]) -> str:
    text = fold_text(match[0])
    if _WEEKDAY_RANGE_START.match(match.string, match.start()):
        return f"{text}-"  # The entity grammars receive no separators, and would read "Mon Fri" as a list.
    return f"{text[0]}m" if _MERIDIEM.fullmatch(text) else _CANONICAL_SPELLINGS.get(text, text)
