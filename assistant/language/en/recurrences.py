"""The recurrence grammar: "every weekday", "every other Friday until June 1st"."""

from dataclasses import replace
from datetime import timedelta
from operator import or_

from assistant.entities.clock_times import DayPart
from assistant.entities.dates import LAST_INDEX, SUNDAY, DayOfMonth, Weekday
from assistant.entities.grammar import (
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_optional,
    match_phrases,
    match_repeated,
    match_sequence,
    not_anywhere_after,
    not_followed_by,
    not_preceded_by,
)
from assistant.entities.recurrence import WEEKEND, WORKING_DAYS, Recurrence, SeriesLimit
from assistant.language.en import durations
from assistant.language.en.clock_times import DAY_PART
from assistant.language.en.dates import (
    DAY,
    DAY_NUMBER,
    MONTH,
    PLURAL_WEEKDAY,
    RANGE_END_WEEKDAY,
    WEEKDAY,
    WEEKDAY_ORDINAL,
)
from assistant.language.en.durations import TIME_LENGTH, TIME_UNIT, TimeLength, make_length
from assistant.language.en.entity_grammar import build_grammar
from assistant.language.en.numbers import NTH, SMALL_INTEGER, WHOLE_NUMBER, restrict_range


def _make_periodic(length: TimeLength) -> Recurrence | None:
    if length.months and length.unit_seconds >= durations.MONTH:
        years, months = divmod(length.months, 12)
        return Recurrence("MONTHLY", length.months) if months else Recurrence("YEARLY", years)
    units = {"WEEKLY": durations.WEEK, "DAILY": durations.DAY, "HOURLY": durations.HOUR, "MINUTELY": durations.MINUTE}
    for frequency, unit in units.items():
        if length.seconds and length.seconds % unit == 0:
            return Recurrence(frequency, int(length.seconds // unit))
    return None


def _make_periodic_from_count(count: int, unit: int) -> Recurrence | None:
    length = make_length(count, unit)
    return _make_periodic(length) if length else None


def _make_weekly(weekdays: frozenset[int], interval: int = 1) -> Recurrence:
    if len(weekdays) == 7 and interval == 1:
        return Recurrence("DAILY")
    return Recurrence("WEEKLY", interval, tuple(sorted(weekdays)))


def _make_duration_limit(length: TimeLength) -> SeriesLimit:
    return SeriesLimit(duration=timedelta(seconds=length.seconds), months=length.months)


def _expand_weekday_range(first: int, last: int) -> frozenset[int]:
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def _match_weekday_range(connectives: str) -> Rule[frozenset[int]]:
    return map_sequence(
        "from?",
        match_any(WEEKDAY, PLURAL_WEEKDAY),
        connectives,
        "to?",
        match_any(RANGE_END_WEEKDAY, PLURAL_WEEKDAY),
        "inclusive?",
        convert=_expand_weekday_range,
    )


# After one of these verbs, "from Tuesday to Thursday" and "until Friday" name a new day, not a range or a bound.
NOT_RESCHEDULING = not_anywhere_after("move|change|reschedule|shift|switch|push|postpone|delay|bring|swap|snooze")
_EVERY = "every|each"
_INTERVAL = match_optional(match_any(match_phrases({"other|alternate": 2}), restrict_range(NTH, 2, 30)), 1)
_PLURAL_DAY = match_any(
    map_sequence(PLURAL_WEEKDAY, convert=lambda weekday: frozenset([weekday])),
    match_phrases(
        {
            "weekdays|workdays": frozenset(WORKING_DAYS),
            "week|work|working|school|business days": frozenset(WORKING_DAYS),
        }
    ),
    match_phrases({"weekends": frozenset(WEEKEND)}),
)
_RANGE = match_any(
    _match_weekday_range("through|thru|to|till|til|until|-"),
    map_sequence("between", WEEKDAY, "and", RANGE_END_WEEKDAY, convert=_expand_weekday_range),
)
_SINGULAR_DAY = match_any(
    map_sequence(WEEKDAY, convert=lambda weekday: frozenset([weekday])),
    match_phrases(
        {"weekday|workday": frozenset(WORKING_DAYS), "week|work|working|school|business day": frozenset(WORKING_DAYS)}
    ),
    match_phrases({"weekend day?": frozenset(WEEKEND)}),
)
_DAY_SET = match_repeated(
    match_any(_RANGE, _PLURAL_DAY, _SINGULAR_DAY), separator="and|&? every|on?", combine=or_, max_count=7
)
_SEVERAL_DAYS = match_repeated(
    map_sequence(WEEKDAY, convert=lambda weekday: frozenset([weekday])),
    separator="and|&? on?",
    combine=or_,
    max_count=7,
)
_MONTHDAYS = match_repeated(
    map_sequence(
        "the?",
        match_any(restrict_range(NTH, 1, 99), match_phrases({"last": LAST_INDEX})),
        "day?",
        convert=lambda day: (day,),
    ),
    separator="and?",
    combine=lambda days, more_days: tuple(sorted({*days, *more_days})),
    max_count=4,
)
_PERIOD = match_any(
    map_sequence(_EVERY, "single?", _INTERVAL, TIME_UNIT, convert=_make_periodic_from_count),
    map_sequence("once?", _EVERY, TIME_LENGTH, convert=_make_periodic),
    map_sequence("on? alternate|alternating", TIME_UNIT, convert=lambda unit: _make_periodic_from_count(2, unit)),
    map_sequence("once|one a|an|per|every|each", TIME_UNIT, convert=lambda unit: _make_periodic_from_count(1, unit)),
    match_phrases(
        {
            "every|each quarter": Recurrence("MONTHLY", 3),
            "semi annually": Recurrence("MONTHLY", 6),
            "hourly": Recurrence("HOURLY"),
            "daily|everyday": Recurrence("DAILY"),
            "every|each day of the week": Recurrence("DAILY"),
            "nightly": Recurrence("DAILY", part=DayPart.NIGHT),
            "weekly": Recurrence("WEEKLY"),
            "biweekly|fortnightly": Recurrence("WEEKLY", 2),
            "bi weekly": Recurrence("WEEKLY", 2),
            "monthly": Recurrence("MONTHLY"),
            "quarterly": Recurrence("MONTHLY", 3),
            "yearly|annually": Recurrence("YEARLY"),
            "semiannually|biannually": Recurrence("MONTHLY", 6),
            "bi annually": Recurrence("MONTHLY", 6),
            "half yearly": Recurrence("MONTHLY", 6),
        }
    ),
)
_WEEK_INTERVAL = map_sequence(_PERIOD, convert=lambda period: period.interval if period.frequency == "WEEKLY" else None)
_MONTH_INTERVAL = match_any(
    map_sequence(_PERIOD, convert=lambda period: period.interval if period.frequency == "MONTHLY" else None),
    match_phrases({"all months": 1}),
)
_YEARLY_PERIOD = map_sequence(_PERIOD, convert=lambda period: period if period.frequency == "YEARLY" else None)
_DATE = match_any(
    map_sequence(
        MONTH, "the?", DAY_NUMBER, convert=lambda month, day: Recurrence("YEARLY", monthdays=(day,), month=month)
    ),
    map_sequence(
        "the?", DAY_NUMBER, "of?", MONTH, convert=lambda day, month: Recurrence("YEARLY", monthdays=(day,), month=month)
    ),
)
_NTH_WEEKDAY = map_sequence(
    WEEKDAY_ORDINAL, WEEKDAY, convert=lambda nth, weekday: Recurrence("MONTHLY", weekdays=(weekday,), nth=nth)
)
_DAYS_IN_MONTH = match_any(
    match_sequence("the?", _NTH_WEEKDAY),
    map_sequence(_MONTHDAYS, convert=lambda days: Recurrence("MONTHLY", monthdays=days)),
)

# Before a noun, the singular denotes a series: "a weekday alarm".
ATTRIBUTIVE_RECURRENCE = match_phrases(
    {"weekday|workday": _make_weekly(frozenset(WORKING_DAYS)), "weekend": _make_weekly(frozenset(WEEKEND))}
)
_DATE_RECURRENCE = match_any(
    _PERIOD,
    map_sequence(
        _EVERY,
        match_optional(
            match_any(match_phrases({"other|alternate|second|2nd": 2}), restrict_range(SMALL_INTEGER, 1, 12)), 1
        ),
        _DAY_SET,
        convert=lambda interval, days: _make_weekly(days, interval),
    ),
    map_sequence(_EVERY, "day", _RANGE, convert=_make_weekly),
    map_sequence(
        "the next|coming",
        restrict_range(SMALL_INTEGER, 2, 52),
        _PLURAL_DAY,
        convert=lambda count, days: replace(_make_weekly(days), count=count * (2 if days == set(WEEKEND) else 1)),
    ),
    map_sequence(_WEEK_INTERVAL, "on?", _DAY_SET, convert=lambda interval, days: _make_weekly(days, interval)),
    map_sequence(_DAY_SET, "of?", _WEEK_INTERVAL, convert=_make_weekly),
    map_sequence(
        _PLURAL_DAY,
        match_optional(match_sequence("and|&?", _DAY_SET), frozenset()),
        convert=lambda days, more_days: _make_weekly(days | more_days),
    ),
    map_sequence(_DAY_SET, "and|&?", _PLURAL_DAY, convert=lambda days, more_days: _make_weekly(days | more_days)),
    map_sequence(_SEVERAL_DAYS, convert=lambda days: _make_weekly(days) if len(days) > 1 else None),
    map_sequence(
        NOT_RESCHEDULING,
        _RANGE,
        match_optional(match_sequence("and|&?", _DAY_SET), frozenset()),
        convert=lambda days, more_days: _make_weekly(days | more_days),
    ),
    map_sequence(_DAY_SET, "and|&", _RANGE, convert=lambda days, more_days: _make_weekly(days | more_days)),
    # Even in a request to reschedule, these are ranges.
    map_sequence(_RANGE, convert=lambda days: _make_weekly(days) if days >= set(WORKING_DAYS) else None),
    map_sequence(_match_weekday_range("through|thru|-"), convert=_make_weekly),
    match_sequence(ATTRIBUTIVE_RECURRENCE, followed_by("alarm|alarms|reminder|reminders")),
    map_sequence(
        _MONTH_INTERVAL, "on?", _DAYS_IN_MONTH, convert=lambda interval, repeat: replace(repeat, interval=interval)
    ),
    map_sequence(
        _DAYS_IN_MONTH, "of|in?", _MONTH_INTERVAL, convert=lambda repeat, interval: replace(repeat, interval=interval)
    ),
    match_sequence(_EVERY, _DAYS_IN_MONTH, "of|in the|a|each|every month"),
    match_sequence(_EVERY, _NTH_WEEKDAY),
    match_sequence(_EVERY, _DATE),
    map_sequence(_YEARLY_PERIOD, "on?", _DATE, convert=lambda years, day: replace(day, interval=years.interval)),
    map_sequence(_DATE, "of?", _YEARLY_PERIOD, convert=lambda day, years: replace(day, interval=years.interval)),
)
_PLURAL_DAY_PART = match_sequence(followed_by("mornings|afternoons|evenings|nights"), DAY_PART)
_RECURRENCE_WITH_DAY_PART = match_any(
    map_sequence(
        _DATE_RECURRENCE,
        match_optional(DAY_PART),
        convert=lambda repeat, part: replace(repeat, part=part or repeat.part),
    ),
    map_sequence(_EVERY, _INTERVAL, DAY_PART, convert=lambda interval, part: Recurrence("DAILY", interval, part=part)),
    map_sequence(_DAY_SET, _PLURAL_DAY_PART, convert=lambda days, part: replace(_make_weekly(days), part=part)),
    map_sequence("in|on the?", _PLURAL_DAY_PART, convert=lambda part: Recurrence("DAILY", part=part)),
    match_phrases(
        {"every|each? weeknight|weeknights": Recurrence("WEEKLY", weekdays=WORKING_DAYS, part=DayPart.NIGHT)}
    ),
)

_EXCEPTION_MARKER = match_phrases(
    {
        "except|excepting|excluding": True,
        "apart|aside from": True,
        "other than": True,
        "unless it's|it is?": True,
        "but|though|just|only not": True,
        "with the exception of": True,
    }
)
_EXCLUDED_DAYS = match_sequence(
    "for? on|at|during|over? the|a?",
    match_repeated(
        match_sequence(_DAY_SET, not_followed_by(DAY_PART)), separator="or|nor on? the?", combine=or_, max_count=4
    ),
)
_EXCLUSION = map_sequence(_EXCLUDED_DAYS, convert=SeriesLimit)
_UNTIL = map_sequence(
    NOT_RESCHEDULING,
    match_any(
        match_sequence("until|till|til|through|thru", DAY, "inclusive?"),
        match_sequence("up to|until and? including?", DAY),
        match_sequence("ending|ends on?", DAY),
        match_phrases({"for the rest of the|this week": Weekday(SUNDAY)}),
        match_phrases({"for the rest of the|this month": DayOfMonth(LAST_INDEX)}),
    ),
    convert=lambda day: SeriesLimit(until=day),
)
_NEXT_PERIOD = match_sequence(
    "for|over the next|coming|following",
    match_any(TIME_LENGTH, map_sequence(TIME_UNIT, convert=lambda unit: make_length(1, unit))),
)
_DAY_COUNT = match_any(
    match_sequence("for|on|over? the next|coming", SMALL_INTEGER, "days|mornings|evenings|nights"),
    match_sequence("for?", SMALL_INTEGER, "days|mornings|evenings|nights in a row"),
    match_sequence("for?", SMALL_INTEGER, "days|mornings|evenings|nights running|straight"),
)
# These limits imply a series even if no recurrence is named: "at 7 except on weekends".
IMPLYING_LIMIT: Rule[SeriesLimit] = match_any(
    map_sequence(_EXCEPTION_MARKER, _EXCLUSION, convert=lambda _, limit: limit),
    map_sequence(
        "not on|at? the?",
        match_any(_PLURAL_DAY, match_phrases({"weekend": frozenset(WEEKEND)})),
        convert=SeriesLimit,
    ),
    _UNTIL,
    map_sequence(_DAY_COUNT, convert=lambda days: SeriesLimit(duration=timedelta(days))),
    map_sequence(_NEXT_PERIOD, convert=_make_duration_limit),
)
_EXCLUDED_DATE = match_any(
    match_sequence(followed_by("this"), DAY),
    map_sequence(DAY, convert=lambda day: None if isinstance(day, Weekday) else day),
)
LIMIT: Rule[SeriesLimit] = match_any(
    map_sequence(
        match_any(_EXCEPTION_MARKER, match_phrases({"but": True})),
        "for? on?",
        _EXCLUDED_DATE,
        not_preceded_by("week|weekend|month|year"),
        convert=lambda _, day: SeriesLimit(excluded_date=day),
    ),
    IMPLYING_LIMIT,
    match_sequence("but|bar|save|not|minus|without|skipping", _EXCLUSION),
    map_sequence("for", TIME_LENGTH, convert=_make_duration_limit),
    map_sequence(
        "for?",
        match_any(match_sequence(restrict_range(WHOLE_NUMBER, 1, 999), "times"), match_phrases({"twice": 2})),
        not_followed_by("a|an|per|each|every|daily|weekly"),
        convert=lambda count: SeriesLimit(count=count),
    ),
)

RECURRENCE = build_grammar(
    map_sequence(
        "repeating|recurring|only? on?",
        _RECURRENCE_WITH_DAY_PART,
        "only?",
        match_optional(LIMIT),
        match_optional(LIMIT),
        convert=lambda repeat, *limits: repeat.apply_limits(filter(None, limits)),
    ),
    answer_rule=map_sequence("on?", _DAY_SET, "only?", convert=_make_weekly),
)
