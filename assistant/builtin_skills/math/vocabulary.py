"""The tokenizer and terminal grammar rules for arithmetic."""

import re
from decimal import Decimal

from assistant.builtin_skills.math import arithmetic as op
from assistant.builtin_skills.math.arithmetic import Term
from assistant.entities.grammar import (
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_digits,
    match_phrases,
    match_sequence,
    not_followed_by,
    not_preceded_by,
)
from assistant.language.en.entity_normalizer import normalize_text
from assistant.language.en.numbers import (
    AMOUNT,
    DENOMINATOR,
    NTH,
    ONES,
    PERCENT_SIGN,
    SCALE,
    SMALL_INTEGER,
    restrict_range,
)

_NORMALIZATION_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in {
        r"\*\*": "^",
        r"([$€£¥]) ?([\d.,]*\d(?:k\b| (?:thousand|[mb]illion))?)": r"\2 \1 ",
        r"¢": " cents",
        r"(met|lit)re": r"\1er",
        r"(?<=[\d)])!(?=\s*[-+*/×÷)=])|^(\d+)!$": r"\1 factorial",
        r"(?<![\w.])([\d.]+)e\+?(-?\d+)\b": r"(\1 * 10^\2)",
        r"(?<=\d)k\b": " thousand",
        r"(?<![\d.,])(\d+) (dollars?|euros?|pounds?) (?:and )?(\d\d)(?: cents| pence|$)": r"\1.\3 \2",
        r"\b((?:by|in|into|between) \w+) ways\b": r"\1",
        r"[(\[]": " open bracket ",
        r"[)\]]": " close bracket ",
        r"(?<=[\d%])\s*[-−–]|[-−–](?=\s*[\d.]|\s)": " minus ",
        # A slash is a division operator, except in a common fraction: "10 divided by 1/2".
        r"(?<![\d./^])([1-7])/([2348])(?![\d./^])": r"\1⁄\2",
        r"/": " / ",
        r"⁄": "/",
        r"\b(?:degrees|people)\b|°": " ",
    }.items()
]

ADDITIVE_OPERATOR = match_sequence(
    match_phrases({"plus|+|add": op.PLUS, "added to": op.PLUS, "minus|less|subtract": op.MINUS, "take away": op.MINUS}),
    not_followed_by("than"),
)
COMPARATIVE_OPERATOR = match_phrases(
    {"more|greater|higher|bigger than": op.PLUS, "less|fewer|lower|smaller than": op.MINUS}
)
MULTIPLICATIVE_OPERATOR = match_phrases(
    {
        "times|time|x|*|×": op.TIMES,
        "multiplied|multiply|times it|that? by|with": op.TIMES,
        "times as much|many|big as": op.TIMES,
        "lots|sets|groups of": op.TIMES,
        "over|/|÷": op.DIVIDED_BY,
        "divided|divide|split|shared it|that? by|buy|between|among": op.DIVIDED_BY,
        "mod|modulo": op.MODULO,
    }
)
POWER_OPERATOR = match_phrases({"raised? to the power of?": op.POWER, "raised? to the?": op.POWER, "^|power": op.POWER})
POSTFIX_OPERATOR = match_any(
    match_phrases({"squared|²": op.SQUARED, "cubed|³": op.CUBED, "factorial": op.FACTORIAL}),
    map_sequence("rounded", not_followed_by("to"), convert=lambda: op.ROUNDED),
    match_phrases({"doubled": op.DOUBLE, "tripled": op.TRIPLE, "halved": op.HALF}),
    map_sequence(PERCENT_SIGN, convert=lambda _: op.PERCENT),
)
PREFIX_FUNCTION = match_sequence(
    "the|take? the?",
    match_phrases(
        {
            "square|squared? root": op.SQUARE_ROOT,
            "√|sqrt": op.SQUARE_ROOT,
            "cube|cubed|cubic root": op.CUBE_ROOT,
            "square": op.SQUARED,
            "cube": op.CUBED,
            "factorial": op.FACTORIAL,
            "half|halve": op.HALF,
            "double|twice": op.DOUBLE,
            "triple|treble": op.TRIPLE,
            "round": op.ROUNDED,
            "absolute value": op.ABSOLUTE,
            "log|logarithm": op.LOG,
            "ln": op.NATURAL_LOG,
            "natural log|logarithm": op.NATURAL_LOG,
            "sine|sin": op.SINE,
            "cosine|cos": op.COSINE,
            "tangent|tan": op.TANGENT,
        }
    ),
    "of?",
)
_PLURAL_NUMBER_WORDS = "twos threes fours fives sixes sevens eights nines tens elevens twelves"
_DECIMAL_NUMBER = match_any(
    # Parse digits directly as Decimal: a float would lose precision on long numbers.
    match_sequence(match_digits(r"(\d*\.\d+|\d+)", Decimal), not_followed_by(SCALE)),
    map_sequence(AMOUNT, convert=lambda amount: Decimal(repr(amount))),
)
# Multiplication-table phrasing: "six sevens". "Seven eighths" is a fraction instead.
PLURAL_NUMBER = match_any(
    match_phrases({name: Decimal(count) for count, name in enumerate(_PLURAL_NUMBER_WORDS.split(), 2)}),
    match_sequence(match_digits(r"(\d+)", Decimal), "s"),
)
SPLIT_COUNT = map_sequence("split|shared|divided?", restrict_range(SMALL_INTEGER, 1, 99), "ways", convert=Decimal)
DECIMAL_PLACES = map_sequence(
    "rounded? to", restrict_range(SMALL_INTEGER, 0, 10), "decimal? place|places|decimals|dp", convert=Decimal
)
SURCHARGE = map_sequence(
    "with|including a|an?",
    _DECIMAL_NUMBER,
    PERCENT_SIGN,
    "vat|tax|tip|service added?",
    convert=lambda rate, _: op.PERCENT(rate),
)
OPERAND: Rule[Term] = match_any(
    map_sequence(_DECIMAL_NUMBER, PLURAL_NUMBER, convert=op.TIMES),
    match_digits(r"(\d)/(\d)", lambda numerator, denominator: op.FRACTION(Decimal(numerator), Decimal(denominator))),
    map_sequence(
        match_any(ONES, match_phrases({"a|an": 1})),
        DENOMINATOR,
        convert=lambda numerator, denominator: op.FRACTION(Decimal(numerator), Decimal(denominator)),
    ),
    _DECIMAL_NUMBER,
    match_sequence("a|an", _DECIMAL_NUMBER, followed_by("%|percent")),
)
# The number before a unit. "A" counts as one only there: "an hour", "half a cup".
UNIT_COUNT: Rule[Term] = match_any(match_sequence(OPERAND, "a|an?"), match_phrases({"a|an": Decimal(1)}))
# A bare number after a unit, as in "5 foot 10". After a currency sign it is the next operand: "$12, 15 and 9".
SUBUNIT_COUNT = match_sequence(not_preceded_by("$|€|£"), _DECIMAL_NUMBER, not_followed_by("ways|%|percent"))
NTH_ROOT = match_sequence("the?", NTH, "root of?")
LOG_BASE = match_sequence("the? log|logarithm to? the? base", _DECIMAL_NUMBER, "of")
PREVIOUS_RESULT = match_phrases({"that|it|this": True, "the|that last|previous? result|answer|number|total": True})
AGGREGATE_FUNCTION = match_phrases(
    {
        "the? sum|total of": op.make_sum_operation,
        "add|sum up|together?": op.make_sum_operation,
        "the? product of": op.make_product_operation,
        "multiply together?": op.make_product_operation,
        "the? average|mean of?": op.make_average_operation,
    }
)
OPERATOR = match_any(ADDITIVE_OPERATOR, MULTIPLICATIVE_OPERATOR, POWER_OPERATOR, POSTFIX_OPERATOR)


def tokenize_expression(text: str) -> list[str]:
    """Split `text` into words, with brackets, minus signs and slashes as separate tokens."""
    for pattern, replacement in _NORMALIZATION_RULES:
        text = pattern.sub(replacement, text)
    return normalize_text(text).split()
