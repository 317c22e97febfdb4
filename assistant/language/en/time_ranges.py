"""The time range grammar: any moment, and "from two to four", "after lunch", "this week", "Monday to Wednesday"."""

from dataclasses import replace
from datetime import timedelta

from assistant.entities.clock_times import ClockTime, DayPart
from assistant.entities.dates import (
    LAST_INDEX,
    SATURDAY,
    SUNDAY,
    TODAY,
    DateExpression,
    DayOfMonth,
    MonthExpression,
    NextWeekday,
    RelativeDate,
    Weekday,
)
from assistant.entities.grammar import (
    Grammar,
    Rule,
    map_sequence,
    match_any,
    match_optional,
    match_phrases,
    match_sequence,
    not_followed_by,
)
from assistant.entities.time_ranges import Bound, CalendarUnit, TimeRange
from assistant.language.en.clock_times import BARE_TIME, DAY_PART, EXPLICIT_TIME, RELATIVE_TIME
from assistant.language.en.dates import DAY, DAY_NUMBER, DAY_OFFSET, MONTH, PHRASE_END
from assistant.language.en.datetimes import MOMENT, MOMENT_ANSWER
from assistant.language.en.durations import TIME_UNIT
from assistant.language.en.entity_grammar import build_grammar

_HALF_DAY = timedelta(hours=12)


def _make_clock_range(start: ClockTime, end: ClockTime) -> TimeRange | None:
    """An ambiguous hour takes the reading that gives the shortest range: "from 11 to 1 PM"."""
    start_offset, end_offset = (clock.get_offset_from_midnight(clock.hour) for clock in (start, end))
    length = (end_offset - start_offset) % (2 * _HALF_DAY if start.is_24_hour and end.is_24_hour else _HALF_DAY)
    if end.is_24_hour and not start.is_24_hour:
        hour, minute = divmod((end_offset - length) % (2 * _HALF_DAY) // timedelta(minutes=1), 60)
        start = ClockTime(hour, minute, is_24_hour=True)
    return TimeRange(start, length=length) if length else None


def _make_coming_days(length: RelativeDate) -> TimeRange:
    return TimeRange(day=TODAY, last_day=replace(length, from_now=False))


def _make_days_of_month(month: int, first_day: int, last_day: int) -> TimeRange | None:
    first, last = (DayOfMonth(day, MonthExpression(month)) for day in (first_day, last_day))
    return TimeRange(day=first, last_day=last) if first_day < last_day else None


def _make_day_range(first_day: DateExpression, last_day: DateExpression) -> TimeRange:
    return TimeRange(day=first_day, last_day=last_day)


def _combine_ranges(*parts: TimeRange | None) -> TimeRange | None:
    """Combine adjacent phrases, or return None if two of them set the same field."""
    fields = [(name, value) for part in parts if part for name, value in vars(part).items() if value]
    return TimeRange(**dict(fields)) if len(dict(fields)) == len(fields) else None


def _match_units(unit: CalendarUnit, days: dict[str, DateExpression]) -> Rule[TimeRange]:
    return match_phrases({phrase: TimeRange(day=day, unit=unit) for phrase, day in days.items()})


_CLOCK: Rule[ClockTime] = match_sequence(
    map_sequence(
        match_any(EXPLICIT_TIME, RELATIVE_TIME, BARE_TIME), convert=lambda clock: None if clock.is_invalid else clock
    ),
    not_followed_by(TIME_UNIT),
)
_RANGE_LINK = "to|until|till|til|through|-"
_MARKED_CLOCK_RANGE = match_any(
    map_sequence("from|at|for", _CLOCK, _RANGE_LINK, _CLOCK, convert=_make_clock_range),
    map_sequence("between", _CLOCK, "and|to", _CLOCK, convert=_make_clock_range),
)
_CLOCK_RANGE = map_sequence(_CLOCK, _RANGE_LINK, _CLOCK, convert=_make_clock_range)
_BOUND = match_phrases({"before|until|till": Bound.BEFORE, "after": Bound.AFTER})
_MEAL = match_phrases({"breakfast": DayPart.BREAKFAST, "lunch|lunchtime": DayPart.LUNCH, "dinner": DayPart.DINNER})
_HOURS = match_any(
    _MARKED_CLOCK_RANGE,
    map_sequence(_BOUND, _CLOCK, convert=lambda bound, clock: TimeRange(clock, bound=bound)),
    map_sequence(_BOUND, _MEAL, convert=lambda bound, part: TimeRange(part=part, bound=bound)),
    map_sequence("for? all", DAY_PART, convert=lambda part: TimeRange(part=part)),
    match_phrases(
        {
            "for? all day long?": TimeRange(is_all_day=True),
            "for? the whole|entire|full day": TimeRange(is_all_day=True),
            "at|around|over|for? lunchtime": TimeRange(part=DayPart.LUNCH),
            "after work": TimeRange(part=DayPart.EVENING),
        }
    ),
)

_UNIT = match_any(
    _match_units(
        CalendarUnit.WEEK,
        {
            "this week|week's": TODAY,
            "the week": TODAY,
            "next week|week's": RelativeDate(7),
            "last week|week's": RelativeDate(-7),
            "the? week after next": RelativeDate(14),
        },
    ),
    _match_units(
        CalendarUnit.WEEKEND,
        {
            "this|the coming? weekend|weekend's": Weekday(SUNDAY),
            "next weekend|weekend's": NextWeekday(SATURDAY),
            "last weekend": NextWeekday(SATURDAY, forward=False),
        },
    ),
    _match_units(
        CalendarUnit.MONTH,
        {
            "this|the month|month's": TODAY,
            "next month|month's": RelativeDate(months=1),
            "last month|month's": RelativeDate(months=-1),
        },
    ),
    _match_units(CalendarUnit.YEAR, {"this|the year": TODAY, "next year": RelativeDate(months=12)}),
)
_DAY_SPAN = match_any(
    match_sequence("for|in|during|over|at|on? later? all? of?", _UNIT),
    match_sequence("for? the? rest|remainder of", _UNIT),
    map_sequence(
        "in|for|during",
        MONTH,
        PHRASE_END,
        not_followed_by(DAY_NUMBER),
        convert=lambda month: TimeRange(day=DayOfMonth(LAST_INDEX, MonthExpression(month)), unit=CalendarUnit.MONTH),
    ),
    map_sequence("for|in|over|during|within? the next|coming|upcoming", DAY_OFFSET, convert=_make_coming_days),
    match_phrases(
        {
            "for|in|over? the next|coming few|couple of? days": _make_coming_days(RelativeDate(3)),
            "for|in|over? the|this|my next|coming|upcoming week": _make_coming_days(RelativeDate(7)),
            "for|in? the week ahead": _make_coming_days(RelativeDate(7)),
            "for? the? rest|remainder of the? day|today": TimeRange(day=TODAY),
        }
    ),
    map_sequence("from|for|on?", DAY, _RANGE_LINK, DAY, convert=_make_day_range),
    map_sequence("between", DAY, "and", DAY, convert=_make_day_range),
    map_sequence("from|for|on?", MONTH, DAY_NUMBER, _RANGE_LINK, "the?", DAY_NUMBER, convert=_make_days_of_month),
)
_MOMENT = map_sequence(MOMENT.rule, convert=TimeRange.from_moment)
_DAYS = match_any(_DAY_SPAN, map_sequence(_MOMENT, convert=lambda time: None if time.has_time else time))
_NOW = TimeRange(delay=timedelta())

# Among parses of equal length, the first wins: "from ten to eleven" is a range, but "ten to eleven" is 10:50.
TIME_RANGE: Grammar[TimeRange] = build_grammar(
    match_any(
        _DAY_SPAN,
        map_sequence(_HOURS, match_optional(_DAYS), convert=_combine_ranges),
        map_sequence(_DAYS, _HOURS, convert=_combine_ranges),
        _MOMENT,
        map_sequence(_DAYS, _CLOCK_RANGE, convert=_combine_ranges),
        map_sequence(_CLOCK_RANGE, _DAYS, convert=_combine_ranges),
        map_sequence(_CLOCK_RANGE, convert=lambda time: time if time.clock and time.clock.is_24_hour else None),
        map_sequence(_DAY_SPAN, _MOMENT, convert=_combine_ranges),
        map_sequence(_MOMENT, _DAY_SPAN, convert=_combine_ranges),
        match_phrases({"right now": _NOW, "at the moment": _NOW}),
    ),
    answer_rule=match_any(
        map_sequence(MOMENT_ANSWER, convert=lambda time: None if time.delay else TimeRange.from_moment(time)),
        _CLOCK_RANGE,
        match_phrases({"now": _NOW, "later": TimeRange(day=TODAY)}),
    ),
)
