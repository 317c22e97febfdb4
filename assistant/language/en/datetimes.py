"""The moment grammar: a time, a date, a part of the day and a recurrence, each optional and in any order."""

from dataclasses import replace
from datetime import timedelta

from assistant.entities.clock_times import INVALID_TIME, ClockTime, DayPart
from assistant.entities.dates import (
    MONDAY,
    SUNDAY,
    TODAY,
    TOMORROW,
    UNKNOWN_DATE,
    WEEKDAYS,
    DayOfMonth,
    RelativeDate,
    Weekday,
)
from assistant.entities.datetimes import Moment, Offset
from assistant.entities.grammar import (
    END_TOKEN,
    Grammar,
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_optional,
    match_phrases,
    match_repeated,
    match_sequence,
    not_followed_by,
    not_preceded_by,
    preceded_by,
)
from assistant.entities.recurrence import SeriesLimit
from assistant.language.en.clock_times import (
    BARE_TIME,
    DAY_PART,
    EXPLICIT_TIME,
    MALFORMED_TIME,
    MERIDIEM,
    MIDDLE_DAY_PART,
    RELATIVE_TIME,
    ROUTINE_DAY_PART,
    SPELLED_TIME,
)
from assistant.language.en.dates import DAY, DAY_AS_ANSWER, DAY_NUMBER, DAY_OFFSET, PHRASE_END
from assistant.language.en.durations import OUT_OF_RANGE_LENGTH, TIME_LENGTH, TIME_UNIT, TimeLength
from assistant.language.en.entity_grammar import build_grammar
from assistant.language.en.numbers import AMOUNT, SMALL_INTEGER, restrict_range
from assistant.language.en.offsets import (
    ANAPHORIC_OFFSET,
    EVENT,
    EVENT_DETERMINER,
    EVENT_DETERMINERS,
    EVENT_NOUN,
    OFFSET,
    join_words,
)
from assistant.language.en.recurrences import ATTRIBUTIVE_RECURRENCE, IMPLYING_LIMIT, LIMIT, RECURRENCE
from assistant.language.en.time_zones import AMBIGUOUS_ZONE, NAMED_ZONE, PLACE_TIME_ZONE, ZONE_OF_PLACE


def _combine_moments(first: Moment, second: Moment) -> Moment | None:
    """Combine two adjacent phrases, or return None if their fields conflict and they are separate moments."""
    has_delay = first.delay is not None or second.delay is not None
    if (
        (first.clock and second.clock)
        or (first.repeat and second.repeat)
        or (first.limits and second.limits)
        or (first.day and second.day and first.day != second.day)
        or (first.part and second.part and first.part is not second.part)
        or (has_delay and not (first.repeat or second.repeat))
    ):
        return None
    return Moment(**{name: value or getattr(second, name) for name, value in vars(first).items()})


def _add_limits(moment: Moment, *limits: SeriesLimit | None) -> Moment | None:
    if moment.delay is not None and not moment.repeat:
        return None
    return replace(moment, limits=(*moment.limits, *filter(None, limits))) if moment.repeat or moment.clock else None


def _combine_optional_moments(*moments: Moment | None) -> Moment | None:
    combined: Moment | None = Moment()
    for moment in filter(None, moments):
        combined = combined and _combine_moments(combined, moment)
    return combined


def _set_offset(offset: Offset, anchor: Moment) -> Moment:
    """Attach `offset` to `anchor`. A placeholder prevents another span from supplying the time of a named event."""
    if not anchor.event:
        return replace(anchor, offset=offset)
    if offset.seconds:
        return replace(anchor, clock=anchor.clock or INVALID_TIME, offset=offset)
    return replace(anchor, day=anchor.day or UNKNOWN_DATE, offset=offset)


def _set_zone(clock: ClockTime, zone: str | None) -> Moment:
    return Moment(INVALID_TIME) if zone == AMBIGUOUS_ZONE else Moment(clock, zone=zone or None)


def _add_zone(moment: Moment, zone: str) -> Moment | None:
    if moment.clock is None or moment.zone:
        return None
    return _combine_moments(_set_zone(moment.clock, zone), replace(moment, clock=None))


def _make_delay(length: TimeLength) -> Moment:
    return Moment(delay=timedelta(seconds=length.seconds))


def _set_day_part(part: DayPart, time: Moment) -> Moment:
    return replace(time, part=part)


def _match_zoned_time(clock_rule: Rule[ClockTime]) -> Rule[Moment]:
    return match_any(
        *(
            map_sequence(clock_rule, "sharp|ish?", zone_rule, convert=_set_zone)
            for zone_rule in (PLACE_TIME_ZONE, match_optional(NAMED_ZONE))
        )
    )


# Parses, so that resolution rejects it with an error instead of the phrase being ignored.
_OUT_OF_RANGE_MOMENT = Moment(delay=timedelta(days=10_000 * 366))
_APPROXIMATION = "about|around|approximately|exactly|like?"
_QUANTITY_SUFFIX = match_any(
    TIME_UNIT, match_phrases({"%|percent|degrees|times|more|dollars|people|point|hundred|thousand|extra": 0})
)
_BARE_NON_QUANTITY = match_sequence(
    BARE_TIME, not_followed_by(_QUANTITY_SUFFIX), not_followed_by("and a half|quarter"), not_followed_by("on one")
)
_VALID_BARE_TIME = map_sequence(_BARE_NON_QUANTITY, convert=lambda clock: None if clock.is_invalid else clock)
_BARE_TIME_WITH_MINUTES = map_sequence(_VALID_BARE_TIME, convert=lambda clock: clock if clock.minute else None)
_MILITARY = map_sequence(
    BARE_TIME, "hours", convert=lambda clock: clock if clock.is_24_hour and not clock.is_invalid else None
)

_MARKED_CLOCK = _match_zoned_time(
    match_any(
        match_sequence(
            "at|for|by|to|until|till|before|after?", _APPROXIMATION, match_any(EXPLICIT_TIME, RELATIVE_TIME)
        ),
        match_sequence("from", EXPLICIT_TIME),
        match_sequence(
            "at|around|by", _APPROXIMATION, _VALID_BARE_TIME, not_followed_by(AMOUNT), not_followed_by("of")
        ),
        match_sequence("at", _MILITARY),
        match_sequence("at", SPELLED_TIME, PHRASE_END),
        match_sequence(
            "for|to|from|until|till|before|after", _APPROXIMATION, _VALID_BARE_TIME, PHRASE_END, not_followed_by("of")
        ),
        match_sequence("at", _BARE_NON_QUANTITY, PHRASE_END),
        match_sequence("at|for", MALFORMED_TIME),
    )
)
# A zone marks a bare number as a time: "for 9 London time".
_ZONED_BARE_TIME = map_sequence(
    "for|to?", _match_zoned_time(_VALID_BARE_TIME), convert=lambda time: time if time.zone else None
)
_CLOCK = match_any(_MARKED_CLOCK, _ZONED_BARE_TIME)
_DAY_PART_PHRASE = match_any(
    map_sequence(
        "for? early|late|later? in|during the", match_any(DAY_PART, MERIDIEM), convert=lambda part: Moment(part=part)
    ),
    map_sequence(
        "at|by|around",
        match_any(ROUTINE_DAY_PART, match_phrases({"night": DayPart.NIGHT})),
        convert=lambda part: Moment(part=part),
    ),
    map_sequence(
        "for|by|to|until? later|early|late? this", DAY_PART, convert=lambda part: Moment(part=part, day=TODAY)
    ),
    map_sequence(MIDDLE_DAY_PART, convert=lambda part: Moment(part=part)),
    map_sequence("the? next", DAY_PART, convert=lambda part: Moment(part=part, day=TOMORROW)),
    match_phrases(
        {
            "for|by|to|until? later|late? tonight|tonite|tonight's": Moment(part=DayPart.NIGHT, day=TODAY),
            "last night": Moment(part=DayPart.NIGHT, day=RelativeDate(-1)),
            "first thing in? the? morning?": Moment(part=DayPart.BREAKFAST),
        }
    ),
)
_DAY = map_sequence(
    "for|by|to|from|before|starting|beginning|later? on?",
    DAY,
    match_optional(match_any(DAY_PART, ROUTINE_DAY_PART)),
    convert=lambda day, part: Moment(day=day, part=part),
)
_END_OF_DAY = map_sequence(
    "by|at|before? the? end of", DAY, PHRASE_END, convert=lambda day: Moment(day=day, part=DayPart.EVENING)
)
_DELAY = match_any(
    map_sequence("for? in|after|within", _APPROXIMATION, "another?", TIME_LENGTH, "time?", convert=_make_delay),
    map_sequence("for|in?", _APPROXIMATION, TIME_LENGTH, "from now", convert=_make_delay),
    map_sequence(TIME_LENGTH, "later", convert=_make_delay),
    map_sequence("in|after", OUT_OF_RANGE_LENGTH, "time?", convert=lambda _: _OUT_OF_RANGE_MOMENT),
    map_sequence(OUT_OF_RANGE_LENGTH, "ago|from now?", convert=lambda _: _OUT_OF_RANGE_MOMENT),
    map_sequence(
        "in",
        restrict_range(SMALL_INTEGER, 5, 59),
        followed_by(f"{END_TOKEN}|to|please"),
        convert=lambda count: Moment(delay=timedelta(minutes=count)),
    ),
)
_REPEAT = map_sequence(
    "for|to?", RECURRENCE.rule, convert=lambda repeat: Moment(part=repeat.part, repeat=replace(repeat, part=None))
)

# Next to a date or a part of the day, a bare number is a time: "seven tomorrow", "Friday 6.30".
_ANCHOR = match_any(_REPEAT, _DAY, _DAY_PART_PHRASE)
_BARE_DAY_OF_MONTH = map_sequence(restrict_range(DAY_NUMBER, 1, 31), convert=DayOfMonth)
_ANCHORED_TIME = match_any(
    map_sequence("for|to|at", _match_zoned_time(_VALID_BARE_TIME), _ANCHOR, convert=_combine_moments),
    map_sequence(
        preceded_by(f"{END_TOKEN}|alarm|reminder|me|up|it|no|actually|sorry|say"),
        _match_zoned_time(_VALID_BARE_TIME),
        _ANCHOR,
        convert=_combine_moments,
    ),
    map_sequence(
        not_preceded_by("the|a|room|number"),
        _match_zoned_time(_VALID_BARE_TIME),
        _DAY_PART_PHRASE,
        convert=_combine_moments,
    ),
    map_sequence(
        not_preceded_by("pay|$|£|€|room|number"),
        _match_zoned_time(_BARE_TIME_WITH_MINUTES),
        _ANCHOR,
        convert=_combine_moments,
    ),
    map_sequence(_ANCHOR, _match_zoned_time(_VALID_BARE_TIME), PHRASE_END, convert=_combine_moments),
    map_sequence(
        not_preceded_by("the|a"),
        _match_zoned_time(_VALID_BARE_TIME),
        ROUTINE_DAY_PART,
        PHRASE_END,
        convert=lambda time, part: _set_day_part(part, time),
    ),
    map_sequence(DAY_PART, _CLOCK, convert=_set_day_part),
    map_sequence(_CLOCK, "on the?", _BARE_DAY_OF_MONTH, PHRASE_END, convert=lambda time, day: replace(time, day=day)),
    map_sequence("on the?", _BARE_DAY_OF_MONTH, _CLOCK, convert=lambda day, time: replace(time, day=day)),
    map_sequence(
        _CLOCK, match_any(DAY_PART, ROUTINE_DAY_PART), PHRASE_END, convert=lambda time, part: _set_day_part(part, time)
    ),
)
# "t" is the ISO 8601 separator in 2027-05-06T09:30.
_ADJACENT_PHRASES = match_repeated(
    match_any(_REPEAT, _DAY, _END_OF_DAY, _DAY_PART_PHRASE, _CLOCK, _DELAY, _ANCHORED_TIME),
    separator="of|t?",
    combine=_combine_moments,
    max_count=4,
)
_PHRASES = match_any(
    _ADJACENT_PHRASES,
    # The zone may be separated from the clock time: "at 9 tomorrow morning Tokyo time".
    *(map_sequence(_ADJACENT_PHRASES, zone_rule, convert=_add_zone) for zone_rule in (PLACE_TIME_ZONE, NAMED_ZONE)),
)

# "Every hour until five" has an end time, which Recurrence cannot represent and which must not be parsed as the start
# time.
_RECURRENCE_WITH_END_TIME = map_sequence(
    _REPEAT,
    "until|till|between",
    match_any(EXPLICIT_TIME, BARE_TIME),
    convert=lambda moment, _: replace(moment, clock=INVALID_TIME),
)

_POSSESSIVE_DAYS = "|".join(f"{name.lower()}'s" for name in ("today", "tonight", "tomorrow", *WEEKDAYS))
# The time, date or event that follows an offset.
_OPTIONAL_PHRASES = match_optional(_PHRASES)
_CLOCK_WITHOUT_PREPOSITION = _match_zoned_time(match_any(EXPLICIT_TIME, RELATIVE_TIME, _VALID_BARE_TIME))
_EVENT_TIME = match_any(
    _PHRASES, map_sequence(_CLOCK_WITHOUT_PREPOSITION, _OPTIONAL_PHRASES, convert=_combine_optional_moments)
)
_TIMED_EVENT = map_sequence(  # "my 5 pm call", "tomorrow's 9 am meeting"
    followed_by(f"{EVENT_DETERMINERS}|{_POSSESSIVE_DAYS}"),
    match_optional(EVENT_DETERMINER),
    _EVENT_TIME,
    match_optional(EVENT_NOUN),
    convert=lambda determiner, time, noun: replace(time, event=join_words(determiner, noun) if noun else ""),
)
_EVENT = map_sequence(not_followed_by(_EVENT_TIME), EVENT, "is?", convert=lambda event: Moment(event=event))
_OFFSET_PREFIX = f"at|for|to|by? {_APPROXIMATION}"
_OFFSET_MOMENT = match_any(
    map_sequence(_OFFSET_PREFIX, OFFSET, _EVENT_TIME, convert=_set_offset),
    map_sequence(_OFFSET_PREFIX, ANAPHORIC_OFFSET, convert=lambda offset: Moment(offset=offset)),
    *(
        map_sequence(
            _OFFSET_PREFIX,
            OFFSET,
            map_sequence(event, _OPTIONAL_PHRASES, convert=_combine_optional_moments),
            convert=_set_offset,
        )
        for event in (_TIMED_EVENT, _EVENT)
    ),
)
_UNLIMITED_MOMENT = match_any(
    _RECURRENCE_WITH_END_TIME,
    _PHRASES,
    _OFFSET_MOMENT,
    map_sequence(_PHRASES, _OFFSET_MOMENT, convert=_combine_moments),
    map_sequence(  # "My train leaves at six, remind me 30 minutes before."
        "is|starts|begins|leaves|departs|arrives|opens|closes?",
        _PHRASES,
        "so|and? please? remind|wake|alert|tell me up?",
        _APPROXIMATION,
        ANAPHORIC_OFFSET,
        convert=lambda anchor, offset: _set_offset(offset, anchor),
    ),
    # "In 20 minutes before I forget" is a delay, but "in 20 minutes before my 5 pm call" is not.
    map_sequence("in", _OFFSET_MOMENT, convert=lambda time: time if time.clock and not time.clock.is_invalid else None),
    map_sequence(
        "when|once it's|it is|gets? to?",
        match_any(EXPLICIT_TIME, RELATIVE_TIME, _VALID_BARE_TIME),
        "in",
        ZONE_OF_PLACE,
        _OPTIONAL_PHRASES,
        convert=lambda clock, zone, phrases: _combine_optional_moments(_set_zone(clock, zone), phrases),
    ),
)
_SERIES = map_sequence(_UNLIMITED_MOMENT, convert=lambda moment: moment if moment.repeat else None)
_LIMIT_ONLY = map_sequence(IMPLYING_LIMIT, convert=lambda limit: Moment(limits=(limit,)))
_CALENDAR_WEEK = match_phrases(
    {
        "this week": Moment(limits=(SeriesLimit(until=Weekday(SUNDAY)),)),
        "next week": Moment(day=Weekday(MONDAY, 1), limits=(SeriesLimit(until=Weekday(SUNDAY, 1)),)),
    }
)
_LIMITED_MOMENT = match_any(
    map_sequence(_SERIES, "for? all? of?", _CALENDAR_WEEK, convert=_combine_moments),
    map_sequence(_UNLIMITED_MOMENT, "for? all of?", _CALENDAR_WEEK, convert=_combine_moments),
    map_sequence(_SERIES, LIMIT, match_optional(LIMIT), convert=_add_limits),
    map_sequence(_UNLIMITED_MOMENT, IMPLYING_LIMIT, match_optional(LIMIT), convert=_add_limits),
    # Before a time, a length may belong to free text ("book the hotel for three days at 5"), but not after one.
    map_sequence(
        _UNLIMITED_MOMENT,
        "for",
        DAY_OFFSET,
        followed_by(f"{END_TOKEN}|to|please|starting"),
        convert=lambda moment, length: (
            _add_limits(moment, SeriesLimit(duration=timedelta(length.days)))
            if length.days > 1 and not (length.months or moment.day)
            else None
        ),
    ),
    map_sequence(IMPLYING_LIMIT, _UNLIMITED_MOMENT, convert=lambda limit, moment: _add_limits(moment, limit)),
)
_MOMENT = map_sequence(
    match_any(
        # First, so that "at 7 Tuesday through Friday" is a range of weekdays, not a first day and a bound.
        map_sequence(
            match_any(_CLOCK, match_sequence("for|to?", _CLOCK_WITHOUT_PREPOSITION)),
            not_followed_by("every|each"),
            _REPEAT,
            convert=_combine_moments,
        ),
        map_sequence(_LIMITED_MOMENT, _OPTIONAL_PHRASES, convert=_combine_optional_moments),
        _UNLIMITED_MOMENT,
        map_sequence(
            "until|till|through",
            not_followed_by(_POSSESSIVE_DAYS),
            DAY,
            not_followed_by(_PHRASES),
            not_followed_by("wake|remind|set|please"),
            convert=lambda day: Moment(day=day, limits=(SeriesLimit(until=day),)),
        ),
        # An exception that no limit expresses must not be parsed as the first day: "daily except this weekend".
        map_sequence(_SERIES, "except|excluding for?", _PHRASES, convert=lambda *_: Moment(INVALID_TIME)),
        # A bound alone may belong to free text or to a query ("the forecast for the next three days").
        match_sequence(_LIMIT_ONLY, followed_by("wake|remind|set|please")),
        map_sequence(
            _LIMIT_ONLY, PHRASE_END, convert=lambda moment: moment if moment.limits[0].excluded_weekdays else None
        ),
    ),
    convert=Moment.apply_pending_fields,
)

# The forms that are valid only where a moment is expected.
MOMENT_ANSWER = match_any(
    _match_zoned_time(match_any(BARE_TIME, _MILITARY, MALFORMED_TIME)),
    map_sequence(
        _match_zoned_time(BARE_TIME),
        match_any(DAY_PART, ROUTINE_DAY_PART),
        convert=lambda time, part: _set_day_part(part, time),
    ),
    map_sequence(DAY_PART, _match_zoned_time(BARE_TIME), convert=_set_day_part),
    map_sequence("in? the?", match_any(MERIDIEM, DAY_PART, ROUTINE_DAY_PART), convert=lambda part: Moment(part=part)),
    map_sequence(
        "on?", DAY_AS_ANSWER, match_optional(_CLOCK, Moment()), convert=lambda day, time: replace(time, day=day)
    ),
    map_sequence(TIME_LENGTH, convert=_make_delay),
    map_sequence(ATTRIBUTIVE_RECURRENCE, convert=lambda repeat: Moment(repeat=repeat)),
    match_sequence("until|till", _PHRASES),
    match_phrases({"this week's": Moment(day=TODAY), "next week's": Moment(day=RelativeDate(7))}),
)
MOMENT: Grammar[Moment] = build_grammar(_MOMENT, answer_rule=MOMENT_ANSWER)
