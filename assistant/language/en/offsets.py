"""The grammar of offsets ("ten minutes before", "the night after") and of the events that they refer to."""

from assistant.entities.clock_times import DayPart
from assistant.entities.dates import WEEKDAYS
from assistant.entities.datetimes import Offset
from assistant.entities.grammar import (
    Rule,
    map_sequence,
    match_any,
    match_optional,
    match_phrases,
    match_sequence,
    match_words,
)
from assistant.language.en import durations
from assistant.language.en.clock_times import DAY_PART
from assistant.language.en.dates import DAY_OFFSET, PHRASE_END, PHRASE_END_WORDS
from assistant.language.en.durations import TIME_LENGTH, TimeLength
from assistant.language.en.lexicon import DETERMINERS, make_word_set

_MAX_EVENT_WORDS = 3
_NON_EVENT_WORDS = (
    DETERMINERS
    | frozenset(PHRASE_END_WORDS.split("|")) - {"morning", "afternoon", "evening", "night", "wake"}
    | {name.lower() for name in WEEKDAYS}
    | make_word_set("it me last noon midday midnight am pm o'clock daily weekdays weekends")
)


def _make_time_offset(length: TimeLength, sign: int) -> Offset | None:
    is_valid = length.unit_seconds < durations.DAY and length.seconds >= 1
    return Offset(seconds=sign * round(length.seconds)) if is_valid else None


def _match_offset(sign_rule: Rule[int]) -> Rule[Offset]:
    return match_any(
        map_sequence(TIME_LENGTH, sign_rule, convert=_make_time_offset),
        map_sequence(
            DAY_OFFSET, sign_rule, convert=lambda length, sign: Offset(0, sign * length.days, sign * length.months)
        ),
        map_sequence("on|in? the", DAY_PART, sign_rule, convert=lambda part, sign: Offset(days=sign, part=part)),
    )


_PREPOSITION_SIGN = match_phrases({"before": -1, "prior to": -1, "ahead of": -1, "in advance of": -1, "after": 1})
# An offset that the time, date or event to which it applies follows.
OFFSET = match_any(
    match_phrases({"on? the eve of": Offset(days=-1, part=DayPart.EVENING)}),
    _match_offset(_PREPOSITION_SIGN),
    map_sequence("on|in? the", DAY_PART, "of", convert=lambda part: Offset(part=part)),
)
# An offset from a time or date elsewhere in the utterance: "my train is at six, remind me 30 minutes before".
ANAPHORIC_OFFSET = match_any(
    _match_offset(match_phrases({"before|beforehand|prior|earlier": -1, "in advance": -1, "after|afterwards": 1})),
    match_sequence(_match_offset(match_phrases({"early|ahead": -1, "ahead of time": -1})), PHRASE_END),
    match_sequence(_match_offset(_PREPOSITION_SIGN), "that|then|it", PHRASE_END),
    match_sequence(
        _match_offset(_PREPOSITION_SIGN), "that|it starts|begins|leaves|departs|arrives|opens|closes|goes|does"
    ),
)

EVENT_DETERMINERS = "my|the|our|your|his|her|their|a|an"
EVENT_DETERMINER = match_phrases({word: word for word in EVENT_DETERMINERS.split("|")})
_EVENT_WORDS = match_words(lambda word: word not in _NON_EVENT_WORDS, _MAX_EVENT_WORDS)


def join_words(*phrases: str | None) -> str:
    return " ".join(filter(None, phrases))


_PARTICIPANT = map_sequence(
    match_phrases({"with": "with"}), match_optional(EVENT_DETERMINER), _EVENT_WORDS, convert=join_words
)
# "call", "call with Sam".
EVENT_NOUN = map_sequence(
    match_optional(match_phrases({"one on one": "one on one"})),
    match_optional(_EVENT_WORDS),
    match_optional(_PARTICIPANT),
    convert=lambda idiom, words, participant: join_words(idiom, words, participant) if idiom or words else None,
)
# "the meeting", "lunch", "my train leaves", "I have to leave".
EVENT = map_sequence(
    match_optional(
        match_any(
            EVENT_DETERMINER,
            match_phrases({"my|the|our next": "the next", "the start of the|my": "the", "every|each": "every"}),
            match_phrases({"i": "I", "we": "we", "i have|need|want to": "I", "i go to": "I go to"}),
        )
    ),
    EVENT_NOUN,
    convert=join_words,
)
