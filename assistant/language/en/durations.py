"""The duration grammar."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from assistant.entities.grammar import (
    END_TOKEN,
    Grammar,
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_digits,
    match_phrases,
    match_repeated,
    match_sequence,
    not_followed_by,
    not_preceded_by,
)
from assistant.language.en.entity_grammar import build_grammar
from assistant.language.en.numbers import AMOUNT, FRACTION, SMALL_INTEGER, restrict_range

SECOND, MINUTE, HOUR, DAY = 1, 60, 3600, 86400
WEEK, MONTH, YEAR = 7 * DAY, 30 * DAY, 365 * DAY
MAX_DURATION_SECONDS = 1000 * YEAR


@dataclass(frozen=True)
class TimeLength:
    """`unit_seconds` is the smallest unit named. `months` is counted separately, as calendar months vary in length."""

    seconds: float
    unit_seconds: int
    months: int = 0


def make_length(count: float, unit: int) -> TimeLength | None:
    months = count * {MONTH: 1, YEAR: 12}.get(unit, 0)
    return TimeLength(count * unit, unit, int(months)) if count * unit <= MAX_DURATION_SECONDS else None


def _add_smaller_length(larger: TimeLength, smaller: TimeLength) -> TimeLength | None:
    if smaller.unit_seconds >= larger.unit_seconds:
        return None
    return TimeLength(larger.seconds + smaller.seconds, smaller.unit_seconds, larger.months + smaller.months)


def _parse_colon_duration(first: str, second: str, third: str | None) -> TimeLength:
    """Parse "1:30" as minutes and seconds, and "1:30:00" as hours, minutes and seconds."""
    hours, minutes, seconds = (first, second, third) if third else ("0", first, second)
    return TimeLength(int(hours) * HOUR + int(minutes) * MINUTE + int(seconds), SECOND)


TIME_UNIT = match_phrases(
    {
        "second|seconds|sec|secs": SECOND,
        "minute|minutes|min|mins|minuets": MINUTE,
        "hour|hours|hr|hrs|hour's": HOUR,
        "day|days|day's": DAY,
        "week|weeks|wk|wks|week's": WEEK,
        "fortnight|fortnights|fortnight's": 2 * WEEK,
        "month|months|month's": MONTH,
        "year|years|yr|yrs|year's": YEAR,
    }
)
_UNIT_LETTER = match_phrases({"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK, "y": YEAR})
_COUNT: Rule[float] = match_any(
    AMOUNT,
    match_phrases(
        {"a|an|another": 1, "a? couple of?": 2, "a? few": 3, "a? quarter of? an?": 1 / 4, "a? half of? a|an?": 1 / 2}
    ),
    match_sequence(FRACTION, "of? a|an"),
)
_ORDINAL_SECOND = "a|another second timer|alarm|reminder|one|time|countdown"
PLURAL_UNITS = "seconds|secs|minutes|mins|hours|hrs|days|weeks"  # Without a numeral, their count is unknown.
_TERM = match_any(
    map_sequence(
        not_followed_by(_ORDINAL_SECOND),
        not_followed_by(f"a|an {PLURAL_UNITS}"),
        _COUNT,
        "more|extra|additional|full|whole?",
        TIME_UNIT,
        convert=make_length,
    ),
    map_sequence(
        _COUNT,
        TIME_UNIT,
        "and",
        FRACTION,
        not_followed_by(TIME_UNIT),
        convert=lambda count, unit, remainder: make_length(count + remainder, unit),
    ),
    map_sequence(
        not_preceded_by("a|an"),
        match_phrases({"hour": HOUR, "minute": MINUTE}),
        "and a half",
        convert=lambda unit: make_length(1.5, unit),
    ),
    map_sequence(_COUNT, "nights", convert=lambda count: make_length(count, DAY)),
    map_sequence(_COUNT, "decade|decades", convert=lambda count: make_length(count * 10, YEAR)),
    map_sequence(match_digits(r"(\d{1,4}(?:\.\d)?)", float), _UNIT_LETTER, convert=make_length),
)
# Whisper transcribes the "and" of "three hours and ten minutes" as "in".
_TERMS = match_repeated(_TERM, separator="and|in|plus|&?", combine=_add_smaller_length, max_count=4)
# In "an hour twenty" the last unit is implicit.
_IMPLICIT_UNIT = map_sequence(
    _TERMS,
    "and?",
    not_followed_by("one"),  # In "a ten minute one" it is a pronoun.
    restrict_range(SMALL_INTEGER, 1, 59),
    followed_by(f"{END_TOKEN}|timer|please|for|from|to|and|on|called|named"),
    convert=lambda length, remainder: (
        _add_smaller_length(length, TimeLength(remainder * length.unit_seconds / 60, length.unit_seconds // 60))
        if length.unit_seconds in (HOUR, MINUTE)
        else None
    ),
)
_SEXAGESIMAL = map_sequence(
    match_digits(r"(\d{1,3}):([0-5]\d)", lambda whole, remainder: int(whole) + int(remainder) / 60),
    TIME_UNIT,
    convert=make_length,
)
# Calendar units may come in ascending order: "2 days and 1 month".
_CALENDAR_TERM = map_sequence(_TERM, convert=lambda length: length if length.unit_seconds >= DAY else None)
_ASCENDING_TERMS = map_sequence(
    _CALENDAR_TERM, "and?", _TERMS, convert=lambda smaller, larger: _add_smaller_length(larger, smaller)
)
TIME_LENGTH = match_any(_TERMS, _ASCENDING_TERMS, _IMPLICIT_UNIT, _SEXAGESIMAL)
OUT_OF_RANGE_LENGTH = map_sequence(
    AMOUNT, TIME_UNIT, convert=lambda count, unit: count * unit > MAX_DURATION_SECONDS or None
)
# These are durations but never delays: "watch television all day".
_WHOLE_UNIT = match_any(
    match_sequence("the? whole|full|entire", TIME_UNIT),
    match_sequence("all", followed_by("day|week|month|year"), TIME_UNIT),
)
_VAGUE_LENGTH = match_any(
    map_sequence("some|several", followed_by("days|weeks|months|years"), TIME_UNIT, convert=partial(make_length, 3)),
    map_sequence(_COUNT, "weekend|weekends", convert=lambda count: make_length(count * 2, DAY)),
)


def _convert_to_timedelta(length: TimeLength) -> timedelta:
    return timedelta(seconds=round(length.seconds, 3))


DURATION: Grammar[timedelta] = build_grammar(
    match_any(
        map_sequence(TIME_LENGTH, convert=_convert_to_timedelta),
        map_sequence(_VAGUE_LENGTH, convert=_convert_to_timedelta),
        map_sequence(_WHOLE_UNIT, convert=lambda unit: timedelta(seconds=unit)),
        map_sequence("minus|negative", TIME_LENGTH, convert=lambda length: -_convert_to_timedelta(length)),
        map_sequence(
            map_sequence(match_digits(r"-(\d{1,9})", int), TIME_UNIT, convert=make_length),
            convert=lambda length: -_convert_to_timedelta(length),
        ),
    ),
    answer_rule=map_sequence(
        "in|after|another?",
        match_any(
            TIME_LENGTH,
            match_digits(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d))?", _parse_colon_duration),
            map_sequence("the?", not_followed_by(PLURAL_UNITS), TIME_UNIT, convert=lambda unit: make_length(1, unit)),
        ),
        "more|long|longer?",
        convert=_convert_to_timedelta,
    ),
)


def infer_duration(count: float, previous: timedelta) -> timedelta:
    """Infer the unit of the bare number `count` from `previous`: after "two hours", "make it three" is three hours."""
    seconds = abs(previous.total_seconds())
    if seconds >= DAY and seconds % DAY == 0:
        unit = DAY
    elif seconds >= HOUR and seconds % HOUR == 0 and count <= 12:
        unit = HOUR
    else:
        unit = SECOND if 0 < seconds < MINUTE else MINUTE
    return timedelta(seconds=max(-MAX_DURATION_SECONDS, min(count * unit, MAX_DURATION_SECONDS)))
