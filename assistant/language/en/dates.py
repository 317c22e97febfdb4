"""The date grammar: "tomorrow", "next Friday", "the 3rd of May", "a week before Christmas"."""

from dataclasses import replace

from assistant.entities.dates import (
    FRIDAY,
    LAST_INDEX,
    MONDAY,
    MONTHS,
    SATURDAY,
    TODAY,
    TOMORROW,
    WEDNESDAY,
    WEEKDAYS,
    AnchoredWeekday,
    DateExpression,
    DayOfMonth,
    MonthExpression,
    NextWeekday,
    NthWeekday,
    OffsetDate,
    PreviousOccurrence,
    RelativeDate,
    Weekday,
    WeekdayOfSameWeek,
)
from assistant.entities.grammar import (
    END_TOKEN,
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_digits,
    match_optional,
    match_phrases,
    match_sequence,
    not_followed_by,
    not_preceded_by,
)
from assistant.language.en import durations
from assistant.language.en.durations import TIME_LENGTH, TIME_UNIT, TimeLength
from assistant.language.en.holidays import HOLIDAY, OTHER_CALENDARS
from assistant.language.en.numbers import (
    NTH,
    ONES,
    SMALL_INTEGER,
    TWO_DIGITS,
    WHOLE_NUMBER,
    WRITTEN_FRACTION,
    restrict_range,
)

# Words that can follow a value without making it a modifier: "the 3rd at noon", but not "the 3rd floor".
PHRASE_END_WORDS = (
    f"{END_TOKEN}|at|on|in|of|for|to|and|or|but|so|that|about|please|thanks|instead|i|i'm|i'll|we|with|from|until|this|next"
    "|every|each|today|tonight|tomorrow|called|named|labeled|labelled|remind|wake|set|not|no|sorry|actually|is|was|be"
    "|fall|falls|because|if|when|then|can|could|would|will|morning|afternoon|evening|night"
    "|except|excluding|apart|till|through|starting|beginning"
)
PHRASE_END = followed_by(PHRASE_END_WORDS)

_AMBIGUOUS_WEEKDAY = match_phrases({"wed": 2, "sat": 5, "sun": 6})  # These abbreviations are also ordinary words.
WEEKDAY = match_any(
    match_phrases({f"{name.lower()}|{name.lower()}'s": number for number, name in enumerate(WEEKDAYS)}),
    match_phrases({"mon": 0, "tue|tues": 1, "weds|wensday": 2, "thu|thur|thurs": 3, "fri": 4}),
    match_sequence(
        not_preceded_by("the|i|he|she|we|they|you|a|to|who|is"),
        _AMBIGUOUS_WEEKDAY,
        not_followed_by("on|in|down|there|here|is|up|with|by|for|exam|test|cream|screen"),
    ),
)
RANGE_END_WEEKDAY = match_any(WEEKDAY, _AMBIGUOUS_WEEKDAY)
MONTH = match_phrases(
    {f"{name.lower()}|{name[:3].lower()}": number for number, name in enumerate(MONTHS, 1)} | {"sept": 9}
)
_PERIOD_OFFSET = match_phrases({"this|current": 0, "next|following": 1, "last|previous": -1})

_YEAR = match_sequence(
    match_any(
        match_digits(r"(1[5-9]\d\d|2[01]\d\d)", int),
        match_sequence(followed_by("two"), restrict_range(WHOLE_NUMBER, 2000, 2199)),
        map_sequence(
            match_phrases({"seventeen": 1700, "eighteen": 1800, "nineteen": 1900, "twenty": 2000}),
            match_any(TWO_DIGITS, match_sequence("oh|o", ONES)),
            convert=lambda century, year: century + year,
        ),
    ),
    not_followed_by("am|pm|hours|o'clock"),
)
_OPTIONAL_YEAR = match_optional(
    match_any(
        map_sequence("of|in|/|-?", _YEAR, convert=lambda year: MonthExpression(year=year)),
        map_sequence("of?", _PERIOD_OFFSET, "year", convert=lambda offset: MonthExpression(year_offset=offset)),
        # In "June 5th 1230" the number is a time of day, but 1066 and 3000 are not valid times.
        match_sequence(
            "of|in?",
            match_digits(r"([1-9]\d[6-9]\d|2[5-9]\d\d|[3-9]\d{3})", lambda year: MonthExpression(year=int(year))),
            PHRASE_END,
        ),
    ),
    MonthExpression(),
)
_NAMED_MONTH = map_sequence(MONTH, _OPTIONAL_YEAR, convert=lambda number, year: replace(year, number=number))
_ANY_MONTH = match_any(
    _NAMED_MONTH,
    map_sequence("the?", _PERIOD_OFFSET, "month", convert=lambda offset: MonthExpression(month_offset=offset)),
    match_phrases({"the month": MonthExpression()}),
)
_ANY_YEAR = match_any(
    map_sequence(_YEAR, convert=lambda year: MonthExpression(year=year)),
    map_sequence("the?", _PERIOD_OFFSET, "year", convert=lambda offset: MonthExpression(year_offset=offset)),
    match_phrases({"the year": MonthExpression()}),
)
_QUANTITY_SUFFIX = match_any(TIME_UNIT, match_phrases({"am|pm|o'clock|%|percent|times": 0}))
DAY_NUMBER = match_any(restrict_range(NTH, 1, 99), match_sequence(SMALL_INTEGER, not_followed_by(_QUANTITY_SUFFIX)))
WEEKDAY_ORDINAL = match_any(restrict_range(NTH, 1, 5), match_phrases({"last|final": LAST_INDEX}))


def _parse_numeric_date(first: str, second: str, year: str | None) -> DayOfMonth | None:
    """Parse `first` as the month and `second` as the day, or the reverse if `first` exceeds 12."""
    month, day = (int(first), int(second)) if int(first) <= 12 else (int(second), int(first))
    return DayOfMonth(day, MonthExpression(month, _expand_year(year) if year else None)) if 1 <= month <= 12 else None


def _expand_year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else int(digits) + (2000 if int(digits) < 70 else 1900)


_DATE_FIELD = match_digits(r"(\d\d?)", str)
_START_OF, _END_OF = "the? start|beginning|first day? of", "the? last|end day? of"

_DATE_WITH_MONTH = match_any(
    map_sequence(
        "the?",
        MONTH,
        "the|/?",
        DAY_NUMBER,
        _OPTIONAL_YEAR,
        convert=lambda month, day, year: DayOfMonth(day, replace(year, number=month)),
    ),
    map_sequence("the?", DAY_NUMBER, "of|/?", _NAMED_MONTH, not_followed_by("i|we|be|have"), convert=DayOfMonth),
    map_sequence(
        _YEAR,
        "/|-?",
        MONTH,
        "/|-? the?",
        DAY_NUMBER,
        convert=lambda year, month, day: DayOfMonth(day, MonthExpression(month, year)),
    ),
    map_sequence(
        _YEAR,
        "/|-? the?",
        DAY_NUMBER,
        "/|-|of?",
        MONTH,
        convert=lambda year, day, month: DayOfMonth(day, MonthExpression(month, year)),
    ),
    map_sequence(
        match_digits(r"([12]\d{3})[/.](\d\d?)", lambda year, day: (int(year), int(day))),
        "/?",
        MONTH,
        convert=lambda numbers, month: DayOfMonth(numbers[1], MonthExpression(month, numbers[0])),
    ),
    map_sequence(
        MONTH,
        "/?",
        match_digits(r"(\d\d?)/(\d{4}|\d\d)", lambda day, year: (int(day), _expand_year(year))),
        not_followed_by(_QUANTITY_SUFFIX),
        convert=lambda month, numbers: DayOfMonth(numbers[0], MonthExpression(month, numbers[1])),
    ),
    map_sequence(
        match_digits(r"((?:19|20)\d\d)", str),
        "/|-?",
        _DATE_FIELD,
        "/|-?",
        _DATE_FIELD,
        not_followed_by(_QUANTITY_SUFFIX),
        convert=lambda year, month, day: _parse_numeric_date(month, day, year),
    ),
    map_sequence(
        _DATE_FIELD,
        "/|-?",
        _DATE_FIELD,
        "/|-?",
        match_digits(r"((?:19|20)\d\d)", str),
        not_followed_by(_QUANTITY_SUFFIX),
        convert=_parse_numeric_date,
    ),
    match_digits(
        r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)", lambda year, month, day: _parse_numeric_date(month, day, year)
    ),
    map_sequence("the?", NTH, "day? of|in?", _ANY_MONTH, convert=DayOfMonth),
    map_sequence(
        _PERIOD_OFFSET,
        "month on? the",
        NTH,
        convert=lambda offset, day: DayOfMonth(day, MonthExpression(month_offset=offset)),
    ),
    map_sequence(
        _PERIOD_OFFSET,
        "year on? the?",
        MONTH,
        DAY_NUMBER,
        convert=lambda offset, month, day: DayOfMonth(day, MonthExpression(month, year_offset=offset)),
    ),
    map_sequence(
        "the?",
        match_any(NTH, restrict_range(SMALL_INTEGER, 13, 31)),
        "of?",
        MONTH,
        match_digits(r"([2-9]\d)", _expand_year),
        PHRASE_END,
        convert=lambda day, month, year: DayOfMonth(day, MonthExpression(month, year)),
    ),
    map_sequence(_END_OF, _ANY_MONTH, convert=lambda month: DayOfMonth(LAST_INDEX, month)),
    map_sequence(_START_OF, _ANY_MONTH, convert=lambda month: DayOfMonth(1, month)),
    map_sequence("the? middle|mid of?", _ANY_MONTH, convert=lambda month: DayOfMonth(15, month)),
    map_sequence(_END_OF, _ANY_YEAR, convert=lambda year: DayOfMonth(31, replace(year, number=12))),
    map_sequence(_START_OF, _ANY_YEAR, convert=lambda year: DayOfMonth(1, replace(year, number=1))),
    match_digits(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", _parse_numeric_date),
    match_digits(r"(\d\d?)/(\d\d?)/(\d\d)", _parse_numeric_date),
    match_digits(
        r"([12]\d{3})[-/.](0?[1-9]|1[0-2])[-/.](\d\d?)", lambda year, month, day: _parse_numeric_date(month, day, year)
    ),
)
_SLASH_DATE = match_sequence(
    match_digits(r"(\d\d?)/(\d\d?)", lambda first, second: _parse_numeric_date(first, second, None)),
    not_followed_by("of|an"),
)
# "3/4" is a fraction unless it follows "on", but "3/15" is always a date.
_STANDALONE_SLASH_DATE: Rule[DayOfMonth] = match_sequence(
    not_followed_by(WRITTEN_FRACTION),
    map_sequence(_SLASH_DATE, convert=lambda day: day if 1 <= day.day <= 31 else None),
    not_followed_by(_QUANTITY_SUFFIX),
)
_STANDALONE_ORDINAL = map_sequence(restrict_range(NTH, 1, 99), not_followed_by("one"), convert=DayOfMonth)
_RELATIVE_WEEK = match_any(match_sequence("the?", _PERIOD_OFFSET, "week"), match_phrases({"the? week after next": 2}))
_WEEKS_AHEAD = match_any(
    match_sequence("in", SMALL_INTEGER, "weeks time?"),
    match_sequence(SMALL_INTEGER, "weeks from now"),
    match_phrases({"in a week": 1, "in a fortnight": 2}),
)
_PART_OF_WEEK = match_phrases(
    {_START_OF: MONDAY, "early": MONDAY, "the? middle|mid of?": WEDNESDAY, "the? end of": FRIDAY}
)
PLURAL_WEEKDAY = match_phrases({f"{name.lower()}s": number for number, name in enumerate(WEEKDAYS)})

_WEEKDAY_FORMS: Rule[DateExpression] = match_any(
    map_sequence("this|the? coming|upcoming?", WEEKDAY, convert=Weekday),
    map_sequence("the? next|following", WEEKDAY, convert=NextWeekday),
    map_sequence("this|the? last|past|previous", WEEKDAY, convert=lambda weekday: NextWeekday(weekday, forward=False)),
    map_sequence(WEEKDAY, "of?", match_any(_RELATIVE_WEEK, _WEEKS_AHEAD), convert=Weekday),
    map_sequence(
        match_any(_RELATIVE_WEEK, _WEEKS_AHEAD), "on?", WEEKDAY, convert=lambda weeks, weekday: Weekday(weekday, weeks)
    ),
    map_sequence(_PART_OF_WEEK, _RELATIVE_WEEK, convert=lambda weekday, weeks: Weekday(weekday, weeks or None)),
    map_sequence(_PART_OF_WEEK, "the week", convert=Weekday),
    map_sequence(
        "in",
        restrict_range(SMALL_INTEGER, 2, 52),
        PLURAL_WEEKDAY,
        convert=lambda nth, weekday: AnchoredWeekday(weekday, nth, TODAY),
    ),
    map_sequence(
        restrict_range(SMALL_INTEGER, 2, 52),
        PLURAL_WEEKDAY,
        "from now|today",
        convert=lambda nth, day: AnchoredWeekday(day, nth, TODAY),
    ),
    map_sequence(
        restrict_range(SMALL_INTEGER, 2, 52),
        PLURAL_WEEKDAY,
        "ago",
        convert=lambda nth, weekday: AnchoredWeekday(weekday, -nth, TODAY),
    ),
    map_sequence("the?", WEEKDAY, "after next", convert=lambda weekday: OffsetDate(NextWeekday(weekday), 7)),
    map_sequence("the?", WEEKDAY_ORDINAL, WEEKDAY, "of|in", _ANY_MONTH, convert=NthWeekday),
    map_sequence("the", WEEKDAY_ORDINAL, WEEKDAY, _ANY_MONTH, PHRASE_END, convert=NthWeekday),
    map_sequence(
        "this|next?",
        WEEKDAY,
        match_any(
            _DATE_WITH_MONTH,
            _SLASH_DATE,
            match_sequence("the?", _STANDALONE_ORDINAL),
            map_sequence(restrict_range(SMALL_INTEGER, 13, 31), PHRASE_END, convert=DayOfMonth),
        ),
        convert=lambda weekday, day: replace(day, weekday=weekday),
    ),
    map_sequence(_DATE_WITH_MONTH, WEEKDAY, convert=lambda day, weekday: replace(day, weekday=weekday)),
)
_SIMPLE_DATE: Rule[DateExpression] = match_any(
    match_phrases(
        {
            "today|today's|todays": TODAY,
            "tomorrow|tomorrow's|tomorrows|tommorow|tomorow|tommorrow|tmrw|tmr": TOMORROW,
            "the? next|following day": TOMORROW,
            "the|this? current|present|same day|date": TODAY,
            "otd": TODAY,
            "the? previous day": RelativeDate(-1),
            "the? day after next": RelativeDate(2),
            "yesterday|yesterday's": RelativeDate(-1),
        }
    ),
    _DATE_WITH_MONTH,
    _WEEKDAY_FORMS,
    map_sequence("last", HOLIDAY, PHRASE_END, convert=PreviousOccurrence),
    map_sequence(
        not_preceded_by(OTHER_CALENDARS),
        "this|next?",
        HOLIDAY,
        _OPTIONAL_YEAR,
        # "Buy Christmas presents" does not refer to a date.
        PHRASE_END,
        convert=lambda holiday, year: replace(holiday, year=year.year, year_offset=year.year_offset),
    ),
    match_sequence("the", _STANDALONE_ORDINAL, PHRASE_END, not_followed_by("of")),
)


def _convert_to_date_offset(length: TimeLength) -> RelativeDate | None:
    """Convert `length` to calendar days and months, or return None if it is not a whole number of days."""
    if length.unit_seconds < durations.DAY or length.seconds % durations.DAY:
        return None
    years, months = divmod(length.months, 12)
    remaining_seconds = length.seconds - years * durations.YEAR - months * durations.MONTH
    return RelativeDate(max(0, int(remaining_seconds // durations.DAY)), length.months)


DAY_OFFSET = match_any(
    map_sequence(TIME_LENGTH, convert=_convert_to_date_offset),
    match_phrases({"the? day": TOMORROW, "the week": RelativeDate(7)}),
)
_WHOLE_WEEKS_IN_DAYS = map_sequence(
    DAY_OFFSET, convert=lambda offset: offset.days if offset.days % 7 == 0 and not offset.months else None
)
_NEAR_DAY: Rule[DateExpression] = match_any(
    match_phrases({"today": TODAY, "tomorrow": TOMORROW}), map_sequence(WEEKDAY, convert=Weekday)
)
_OFFSET_DATE: Rule[DateExpression] = match_any(
    map_sequence(
        DAY_OFFSET,
        "from|after|on|since|following",
        _SIMPLE_DATE,
        convert=lambda offset, day: OffsetDate(day, offset.days, offset.months),
    ),
    map_sequence(
        DAY_OFFSET,
        "before|prior|ahead to|of?",
        _SIMPLE_DATE,
        convert=lambda offset, day: OffsetDate(day, -offset.days, -offset.months),
    ),
    map_sequence(DAY_OFFSET, "ago today?", convert=lambda offset: RelativeDate(-offset.days, -offset.months)),
    map_sequence("in|after|within", DAY_OFFSET, "time?", convert=lambda offset: replace(offset, from_now=True)),
    map_sequence("in?", DAY_OFFSET, "from now", convert=lambda offset: replace(offset, from_now=True)),
    map_sequence(DAY_OFFSET, "later|hence", convert=lambda offset: replace(offset, from_now=True)),
)
DAY: Rule[DateExpression] = match_any(
    _SIMPLE_DATE,
    _OFFSET_DATE,
    map_sequence(WEEKDAY, _OFFSET_DATE, convert=WeekdayOfSameWeek),
    map_sequence(_OFFSET_DATE, "on a?", WEEKDAY, convert=lambda day, weekday: WeekdayOfSameWeek(weekday, day)),
    _STANDALONE_SLASH_DATE,
    match_sequence("on", _SLASH_DATE),
    map_sequence("on the?", restrict_range(SMALL_INTEGER, 13, 31), PHRASE_END, convert=DayOfMonth),
    # The range starts at 4 to exclude "turn it on first".
    map_sequence("on", restrict_range(NTH, 4, 31), PHRASE_END, not_followed_by("of"), convert=DayOfMonth),
    map_sequence(
        "the",
        WEEKDAY,
        match_phrases({"after|following": 1, "before": -1}),
        _SIMPLE_DATE,
        PHRASE_END,
        convert=AnchoredWeekday,
    ),
    # British usage: "Friday week", "a fortnight today".
    map_sequence(_NEAR_DAY, match_phrases({"week": 7, "fortnight": 14}), PHRASE_END, convert=OffsetDate),
    map_sequence(
        not_preceded_by("once|twice|times|every"),
        _WHOLE_WEEKS_IN_DAYS,
        _NEAR_DAY,
        PHRASE_END,
        convert=lambda days, day: OffsetDate(day, days),
    ),
    match_phrases(
        {
            "this|the coming|upcoming? weekend": Weekday(SATURDAY),
            "the? weekend after next": OffsetDate(NextWeekday(SATURDAY), 7),
            "next weekend": NextWeekday(SATURDAY),
            "next week": RelativeDate(7),
            "next month": RelativeDate(months=1),
            "next year": RelativeDate(months=12),
            "this time tomorrow": RelativeDate(1, from_now=True),
            "this time next week": RelativeDate(7, from_now=True),
        }
    ),
)
DAY_AS_ANSWER: Rule[DateExpression] = match_any(_SLASH_DATE, match_sequence("the?", _STANDALONE_ORDINAL))
