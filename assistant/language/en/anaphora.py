"""References to the day, time or place that the last reply named, and the phrases that replace them."""

import datetime as dt
import re

from assistant.entities.dates import MONTHS
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import get_token_texts

_SAME = r"(?:that same|the same|that very|that)"
_TIME_ANAPHOR = re.compile(
    r"(?<!\babout )(?<!\bof )\b(?:"
    rf"(?P<preposition>(?:on|at|for|to|until|by) )?{_SAME} "
    r"(?:(?P<day>day|date)|(?P<part>morning|afternoon|evening|night)|(?P<time>time|slot))(?! (?:as|when|zone)\b)"
    r"|(?P<offset>(?:minute|hour|day|night|week)s? (?:before|after)) (?:that|then)(?=\W*$| (?:to|please)\b)"
    r"|(?P<governor>(?:for|to|until|by) )then(?=\W*$| (?:to|please)\b)"
    r"|(?<=\w )(?P<bare>then)(?=(?:,? please)?\W*$)"
    r")(?![\w'’])",
    re.IGNORECASE,
)
_PLACE_ANAPHOR = re.compile(
    r"(?<!\bis )(?<!\bare )(?<!\bwill )(?<!\bout )"
    r"\b(?:(?:over )?there|(?:in|for) (?:that|the same) (?:place|city|town))"
    r"\b(?!['’]| (?:is|are|will|be)\b)",
    re.IGNORECASE,
)


def replace_time_anaphor(text: str, antecedent: dt.date) -> tuple[str, str] | None:
    """Return `text` with `antecedent` spelled out, and the inserted phrase. Return None if it has no such reference.

    A day or a clock time that `text` states is kept: "the same time tomorrow" takes only the clock time.
    """
    if not (match := _TIME_ANAPHOR.search(text)):
        return None
    before, after = text[: match.start()], text[match.end() :]
    other_words = get_token_texts(tokenize(f"{before}{match['offset'] or ''} {after}"))
    moments = [span.value for span in MOMENT.find_spans(other_words) if not span.value.offset]
    has_day = any(moment.day or moment.repeat or moment.delay for moment in moments)
    has_clock = any(moment.has_time for moment in moments)
    day = "" if has_day else f"{MONTHS[antecedent.month - 1]} {antecedent.day} {antecedent.year}"
    clock = ""
    if isinstance(antecedent, dt.datetime) and not (has_clock or match["day"] or match["part"]):
        clock = f"{antecedent.hour % 12 or 12}:{antecedent.minute:02} {'PM' if antecedent.hour >= 12 else 'AM'}"
    if not (phrase := " on ".join(filter(None, (clock, day)))) or (match["bare"] and moments):
        return None
    if match["time"] and not clock and moments:
        return None
    preposition = (match["offset"] or match["preposition"] or match["governor"] or ("at" if clock else "on")).strip()
    preposition = "on" if preposition.lower() == "at" and not clock else preposition
    part = {"": "", "night": " at night"}.get(word := (match["part"] or "").lower(), f" in the {word}")
    return f"{before}{preposition} {phrase}{part}{after}", phrase


def has_ambiguous_time_anaphor(text: str) -> bool:
    """Return whether the reference is a final "then", which may also mean "in that case"."""
    return bool((match := _TIME_ANAPHOR.search(text)) and match["bare"])


def replace_place_anaphor(text: str, antecedent: str) -> str:
    return _PLACE_ANAPHOR.sub(lambda match: f"in {antecedent}", text, count=1)
