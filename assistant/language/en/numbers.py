"""The grammars of numbers, ordinals and percentages, in words or digits."""

from operator import add, mul

from assistant.entities.grammar import (
    Grammar,
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_digits,
    match_optional,
    match_phrases,
    match_repeated,
    match_sequence,
    not_followed_by,
    not_preceded_by,
)
from assistant.language.en.entity_grammar import build_grammar


def _match_number_series(names: str, start: int, step: int = 1) -> Rule[int]:
    return match_phrases({name: start + step * index for index, name in enumerate(names.split())})


def restrict_range(number_rule: Rule[int], minimum: int, maximum: int) -> Rule[int]:
    return map_sequence(number_rule, convert=lambda number: number if minimum <= number <= maximum else None)


def coerce_whole_to_int(number: float) -> float:
    """Return `number` as an int if it is whole and exactly representable, otherwise unchanged."""
    return int(number) if abs(number) < 2**53 and number == int(number) else number


ONES = _match_number_series("one two three four five six seven eight nine", 1)
_TEENS = _match_number_series("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = _match_number_series("twenty thirty forty|fourty fifty sixty seventy eighty ninety", 20, 10)
_ZERO = match_phrases({"zero|nought": 0})
SCALE = match_phrases({"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12})

TWO_DIGITS = match_any(_TEENS, map_sequence(_TENS, ONES, convert=add), match_sequence(_TENS, not_followed_by(ONES)))
BELOW_100 = match_any(ONES, TWO_DIGITS)
DIGITS = match_digits(r"(\d{1,100})", int)
SMALL_INTEGER = match_any(BELOW_100, match_digits(r"(\d\d?)", int), _ZERO)

_HUNDREDS = map_sequence(
    match_optional(match_any(SMALL_INTEGER, match_phrases({"a": 1})), 1),
    "hundred",
    match_optional(match_sequence("and?", SMALL_INTEGER), 0),
    convert=lambda hundreds, remainder: hundreds * 100 + remainder,
)
_GROUP = match_any(_HUNDREDS, BELOW_100, DIGITS)
_SCALED = match_repeated(
    map_sequence(match_optional(match_any(_GROUP, match_phrases({"a": 1})), 1), SCALE, convert=mul),
    separator="and?",
    combine=lambda larger, smaller: larger + smaller if larger % 1000 ** ((len(str(smaller)) + 2) // 3) == 0 else None,
    max_count=4,
)
WHOLE_NUMBER = match_any(
    map_sequence(_SCALED, match_optional(match_sequence("and?", restrict_range(_GROUP, 1, 999)), 0), convert=add),
    _GROUP,
    _ZERO,
)

_FIRST_TO_NINTH = _match_number_series("first second third fourth fifth sixth seventh eighth ninth", 1)
_NTH_BELOW_100 = match_any(
    _FIRST_TO_NINTH,
    _match_number_series(
        "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth", 10
    ),
    _match_number_series("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10),
    map_sequence(_TENS, _FIRST_TO_NINTH, convert=add),
)
NTH = match_any(
    _NTH_BELOW_100,
    match_digits(r"(\d{1,9})(?:st|nd|rd|th)", int),
    map_sequence(match_optional(ONES, 1), "hundredth", convert=lambda hundreds: hundreds * 100),
    map_sequence(
        match_optional(ONES, 1),
        "hundred and?",
        _NTH_BELOW_100,
        convert=lambda hundreds, remainder: hundreds * 100 + remainder,
    ),
)

DENOMINATOR = match_any(
    match_phrases({"half|halves": 2, "quarter|quarters": 4, "third|thirds": 3, "fourths": 4, "hundredths": 100}),
    _match_number_series("fifth|fifths sixth|sixths seventh|sevenths eighth|eighths ninth|ninths tenth|tenths", 5),
    match_phrases({"sixteenth|sixteenths": 16}),
)
FRACTION: Rule[float] = match_any(
    map_sequence(
        match_any(ONES, match_digits(r"(\d)", int), match_phrases({"a|an": 1})),
        DENOMINATOR,
        convert=lambda count, denominator: count / denominator,
    ),
    match_digits(r"(\d{1,3})/([1-9]\d{0,2})", lambda numerator, denominator: int(numerator) / int(denominator)),
    match_phrases({"half|½": 1 / 2, "¼": 1 / 4, "¾": 3 / 4, "⅓": 1 / 3, "⅔": 2 / 3}),
)
WRITTEN_FRACTION: Rule[float] = match_any(
    match_digits(
        r"([1-7])/([2348])",
        lambda numerator, denominator: int(numerator) / int(denominator) if numerator < denominator else None,
    ),
    match_sequence(followed_by("½|¼|¾|⅓|⅔"), FRACTION),
)
_DECIMALS = match_repeated(
    match_any(
        map_sequence(match_any(BELOW_100, _ZERO, match_phrases({"oh|o": 0})), convert=str),
        match_digits(r"(\d{1,15})", str),
    ),
    "",
    add,
    max_count=12,
)
_UNSCALED: Rule[float] = match_any(
    WHOLE_NUMBER,
    match_digits(r"(\d{0,30}\.\d{1,30})", float),
    map_sequence(
        match_optional(WHOLE_NUMBER, 0),
        "point",
        _DECIMALS,
        convert=lambda whole, decimals: float(f"{whole}.{decimals}"),
    ),
    map_sequence(WHOLE_NUMBER, "and", FRACTION, convert=add),
    map_sequence(DIGITS, WRITTEN_FRACTION, convert=add),
    FRACTION,
)
AMOUNT: Rule[float] = match_any(
    map_sequence(_UNSCALED, convert=coerce_whole_to_int),
    map_sequence(_UNSCALED, "a?", SCALE, convert=lambda count, scale: coerce_whole_to_int(round(count * scale, 6))),
    map_sequence(match_optional(_UNSCALED, 1), "a? dozen", convert=lambda count: coerce_whole_to_int(count * 12)),
)
SIGNED_AMOUNT: Rule[float] = match_any(
    AMOUNT,
    map_sequence("minus|negative", AMOUNT, convert=lambda amount: -amount),
    match_digits(r"(-\d{1,30})", int),
    match_digits(r"(-\d{0,30}\.\d{1,30})", float),
)

PERCENT_SIGN = match_phrases({"%|percent|pct": True, "per cent": True})
_LEVELS = match_phrases(
    {
        "the? max|maximum|full|highest|loudest|brightest": 100,
        "all the way up": 100,
        "full blast|volume|brightness|power": 100,
        "half|halfway|medium|middle": 50,
        "half way": 50,
        "a? quarter": 25,
        "the? min|minimum|lowest|nothing": 0,
        "all the way down": 0,
    }
)
_ORDINAL_FROM_END = match_any(
    match_phrases({"last|final|latest": -1, "penultimate": -2, "next to last": -2}),
    map_sequence(NTH, "to|from? the? last", convert=lambda position: -position),
)

NUMBER = build_grammar(SIGNED_AMOUNT, answer_rule=match_phrases({"a? couple": 2}))
ORDINAL = build_grammar(
    # "Second" is not an ordinal in "wait a second" or "a thirty second timer".
    match_any(
        match_sequence(not_preceded_by("a|per"), NTH, not_followed_by("timer|timers")),
        _ORDINAL_FROM_END,
        match_sequence("number", WHOLE_NUMBER),
    ),
    answer_rule=match_sequence("the?", match_any(NTH, _ORDINAL_FROM_END, WHOLE_NUMBER), "one?"),
)
PERCENT: Grammar[float] = build_grammar(
    map_sequence(SIGNED_AMOUNT, PERCENT_SIGN, convert=lambda amount, _: amount),
    answer_rule=match_any(
        _LEVELS,
        map_sequence(FRACTION, convert=lambda fraction: round(fraction * 100)),
        map_sequence(
            AMOUNT,
            "out of",
            WHOLE_NUMBER,
            convert=lambda amount, whole: coerce_whole_to_int(round(100 * amount / whole, 6)) if whole else None,
        ),
        SIGNED_AMOUNT,
    ),
)
