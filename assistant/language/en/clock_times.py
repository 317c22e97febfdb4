"""The grammar of clock times and parts of the day."""

from dataclasses import replace

from assistant.entities.clock_times import INVALID_TIME, ClockTime, DayPart
from assistant.entities.grammar import (
    Rule,
    map_sequence,
    match_any,
    match_digits,
    match_optional,
    match_phrases,
    match_sequence,
    not_followed_by,
)
from assistant.language.en.durations import TIME_UNIT
from assistant.language.en.numbers import BELOW_100, ONES, SMALL_INTEGER, TWO_DIGITS, WHOLE_NUMBER, restrict_range


def _make_clock(hour: int, minute: int = 0, second: int = 0, is_24_hour: bool = False) -> ClockTime:
    if hour > 24 or minute > 59 or second > 59:
        return INVALID_TIME
    return ClockTime(hour, minute, second, is_24_hour or not 1 <= hour <= 12)


def _make_24_hour_clock(hour: int, minute: int) -> ClockTime:
    return _make_clock(hour, minute, is_24_hour=True)


def _parse_digit_time(hour: str, minute: str, second: str | None = None) -> ClockTime:
    return _make_clock(int(hour), int(minute), int(second or 0), is_24_hour=len(hour) == 2 and hour[0] == "0")


def _apply_meridiem(clock: ClockTime, meridiem: DayPart) -> ClockTime:
    if clock.is_invalid or (clock.hour > 12 and meridiem is DayPart.AM):
        return INVALID_TIME
    return replace(clock, hour=meridiem.resolve_hour(clock.hour), is_24_hour=True)


def _make_continental_clock(hour: int, minute: int, meridiem: DayPart | None) -> ClockTime:
    clock = _make_24_hour_clock(hour, minute)
    return _apply_meridiem(clock, meridiem) if meridiem else clock


def _set_minutes(minutes: int, clock: ClockTime) -> ClockTime | None:
    return None if clock.minute or clock.is_invalid else replace(clock, minute=minutes)


MERIDIEM = match_phrases({"am": DayPart.AM, "pm": DayPart.PM})
_DAY_PART = match_phrases(
    {
        "morning|mornings|morn": DayPart.MORNING,
        "afternoon|afternoons|arvo": DayPart.AFTERNOON,
        "evening|evenings": DayPart.EVENING,
        "night|nights|nighttime": DayPart.NIGHT,
    }
)
MIDDLE_DAY_PART = match_phrases(
    {
        "midmorning": DayPart.MID_MORNING,
        "mid morning": DayPart.MID_MORNING,
        "midafternoon": DayPart.MID_AFTERNOON,
        "mid afternoon": DayPart.MID_AFTERNOON,
    }
)
DAY_PART = match_any(MIDDLE_DAY_PART, match_sequence("early|late|mid?", _DAY_PART))
ROUTINE_DAY_PART = match_phrases(
    {
        "breakfast time": DayPart.BREAKFAST,
        "lunch time": DayPart.LUNCH,
        "lunchtime": DayPart.LUNCH,
        "dinner|supper time": DayPart.DINNER,
        "dinnertime|suppertime": DayPart.DINNER,
        "bed time": DayPart.BEDTIME,
        "bedtime": DayPart.BEDTIME,
        "the? end of the? day": DayPart.EVENING,
        "close of business|play": DayPart.EVENING,
        "eod": DayPart.EVENING,
        "first thing": DayPart.BREAKFAST,
    }
)

_MINUTES = match_any(
    TWO_DIGITS, match_digits(r"(\d\d)", int), match_sequence("oh|o|zero|0", match_any(ONES, match_digits(r"(\d)", int)))
)
_HOUR = map_sequence(SMALL_INTEGER, convert=_make_clock)
_NAMED_TIME = match_phrases(
    {
        "12|twelve? o'clock? noon|midday|noontime|noonish": ClockTime(12, is_24_hour=True),
        "mid day": ClockTime(12, is_24_hour=True),
        "12|twelve? o'clock? midnight": ClockTime(24, is_24_hour=True),
        "mid night": ClockTime(24, is_24_hour=True),
        "12:00|12.00 noon|midday": ClockTime(12, is_24_hour=True),
        "12:00|12.00 midnight": ClockTime(24, is_24_hour=True),
        "12|twelve|12:00 pm noon|midday": ClockTime(12, is_24_hour=True),
        "12|twelve|12:00 am midnight": ClockTime(24, is_24_hour=True),
        "12|twelve o'clock? at noon|midday": ClockTime(12, is_24_hour=True),
        "12|twelve o'clock? at midnight": ClockTime(24, is_24_hour=True),
    }
)
_WITH_COLON = match_any(
    match_digits(r"(\d\d?):(\d\d)(?::(\d\d))?", _parse_digit_time),
    match_digits(r"\d+(?:\.\d+)*:[\d:.]+|\d\d?\.\d\d?\.\d\d?", lambda: INVALID_TIME),
)
_MILITARY = match_any(
    map_sequence("oh|o|zero", ONES, match_any(_MINUTES, match_phrases({"hundred": 0})), convert=_make_24_hour_clock),
    map_sequence(
        SMALL_INTEGER, "hundred", match_optional(match_sequence("and?", SMALL_INTEGER), 0), convert=_make_clock
    ),
    match_digits(r"(\d\d?)(\d\d)", _parse_digit_time),
)

# Forms that are ambiguous with a plain number unless a word such as "at" or "pm" accompanies them.
BARE_TIME = match_any(
    map_sequence(SMALL_INTEGER, "-?", _MINUTES, convert=_make_clock),
    match_digits(r"(\d\d?)\.(\d\d)", _parse_digit_time),
    _MILITARY,
    _HOUR,
)
# Forms that are a time only after "at" or before "am" or "pm": "eleven five", "six forty minutes".
SPELLED_TIME = match_any(
    map_sequence(restrict_range(BELOW_100, 1, 12), ONES, convert=_make_clock),
    map_sequence(restrict_range(SMALL_INTEGER, 1, 12), "o'clock?", _MINUTES, "minutes|mins", convert=_make_clock),
)
_ANY_DIGITS = match_any(
    match_digits(r"[\d.:]+", lambda: INVALID_TIME),
    map_sequence(SMALL_INTEGER, SMALL_INTEGER, match_optional(SMALL_INTEGER), convert=lambda *_: INVALID_TIME),
)
EXPLICIT_TIME = match_any(
    map_sequence(
        match_any(_WITH_COLON, BARE_TIME, SPELLED_TIME, _ANY_DIGITS), "o'clock?", MERIDIEM, convert=_apply_meridiem
    ),
    match_sequence(match_any(_WITH_COLON, BARE_TIME, map_sequence(WHOLE_NUMBER, convert=_make_clock)), "o'clock"),
    match_sequence(_WITH_COLON, not_followed_by(TIME_UNIT)),
    match_sequence(match_any(_WITH_COLON, BARE_TIME), "ish"),
    map_sequence(
        match_digits(r"(\d\d?)", int),
        "h",
        match_digits(r"(\d\d)", int),
        not_followed_by("m|min"),
        match_optional(MERIDIEM),
        convert=_make_continental_clock,
    ),
    _NAMED_TIME,
)

_ON_THE_HOUR = match_any(EXPLICIT_TIME, match_sequence(_HOUR, not_followed_by(TIME_UNIT), not_followed_by(_MINUTES)))
_QUARTER = match_phrases({"a? quarter": 15})
_MINUTE_COUNT = match_sequence(restrict_range(SMALL_INTEGER, 1, 59), "minute|minutes|min|mins")
_ROUND_MINUTES = map_sequence(SMALL_INTEGER, convert=lambda minutes: minutes if minutes in (5, 10, 20, 25) else None)
RELATIVE_TIME: Rule[ClockTime] = match_any(
    map_sequence(
        match_any(
            _QUARTER,
            _MINUTE_COUNT,
            restrict_range(SMALL_INTEGER, 1, 59),
            match_phrases({"half": 30, "three|3 quarters": 45}),
        ),
        "past",
        _ON_THE_HOUR,
        convert=_set_minutes,
    ),
    map_sequence(match_any(_QUARTER, _MINUTE_COUNT, _ROUND_MINUTES), "after", _ON_THE_HOUR, convert=_set_minutes),
    map_sequence(
        match_any(_QUARTER, _MINUTE_COUNT, _ROUND_MINUTES),
        "to|till|til|before",
        _ON_THE_HOUR,
        convert=lambda minutes, clock: _set_minutes(-minutes, clock),
    ),
    map_sequence(_QUARTER, "of", _ON_THE_HOUR, convert=lambda minutes, clock: _set_minutes(-minutes, clock)),
    map_sequence("half", _ON_THE_HOUR, convert=lambda clock: _set_minutes(30, clock)),
)
# Digits that ASR has run together: "at 8 6 30 pm".
MALFORMED_TIME = map_sequence(
    not_followed_by(_NAMED_TIME), match_digits(r"(\d\d?)", int), EXPLICIT_TIME, convert=lambda *_: INVALID_TIME
)
