import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from assistant.builtin_skills.math import arithmetic, parser, units
from assistant.errors import HarkenError
from assistant.events import Route
from tests.support.dialogue_driver import DialogueDriver


@pytest.fixture(scope="module")
def shared_driver():
    return DialogueDriver()


@pytest.fixture
def driver(shared_driver):
    shared_driver.manager.reset()
    return shared_driver


def evaluate_and_format(text):
    return arithmetic.format_number(arithmetic.evaluate_term(parser.parse_expression(text).term, Decimal(10)))[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("two plus three times four", "14"),
        ("(2+3)*4", "20"),
        ("two plus three, then times four", "20"),
        ("5-3", "2"),
        ("minus five plus two", "-3"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("3 to the 4th power", "81"),
        ("10 divided by 1/2", "20"),
        ("8/2/4", "1"),
        ("0.1 + 0.2", "0.3"),
        ("two thirds of nine", "6"),
        ("one and a half million times 2", "3,000,000"),
        ("80 plus 10%", "88"),
        ("30% off $50", "35"),
        ("what percent of 60 is 21", "35"),
        ("the cube root of minus 27", "-3"),
        ("the square root of 16 plus 9", "13"),
        ("log base 2 of 8", "3"),
        ("cosine of 60 degrees", "0.5"),
        ("the average of 4, 9 and 11", "8"),
        ("subtract 4 from 3", "-1"),
        ("the remainder of 17 divided by 5", "2"),
        ("123456789 x 987654321", "121,932,631,112,635,269"),
        ("100 factorial", "9.3326 × 10^157"),
        ("the absolute value of 3 - 5", "2"),
        ("six sevens", "42"),
        ("5!", "120"),
        ("1.5k times 2e3", "3,000,000"),
        ("ten less than 75", "65"),
        ("15 percent more than 80", "92"),
        ("250 with 20% VAT", "300"),
        ("the percentage increase from 40 to 50", "25"),
        ("0.75 as a percent", "75"),
        ("a 20% tip on 84 dollars 50", "16.9"),
        ("split 140 four ways", "35"),
        ("split 140 into four ways", "35"),
        ("how many 8s are in 96", "12"),
        ("round 2.675 to two decimal places", "2.68"),
        ("10 divided by 3 rounded to one decimal place", "3.3"),
        ("double that", "20"),
        ("minus four", "6"),
    ],
)
def test_expression_evaluates_to_expected_value(text, expected):
    assert evaluate_and_format(text) == expected


@pytest.mark.parametrize("text", ["seven", "40%", "five plus", "add milk", "2x + 3 = 7", "__import__('os')", "(" * 500])
def test_non_expression_parses_to_none(text):
    assert parser.parse_expression(text) is None


def _combine_expressions(left, operator, right):
    operation = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__, "/": Fraction.__truediv__}[
        operator
    ]
    assume(operator != "/" or right[1])
    return f"({left[0]} {operator} {right[0]})", operation(left[1], right[1])


NUMBERS = st.integers(0, 999).map(lambda number: (str(number), Fraction(number)))
EXPRESSIONS = st.recursive(
    NUMBERS,
    lambda expressions: st.builds(_combine_expressions, expressions, st.sampled_from("+-*/"), expressions),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_written_expressions_match_exact_fraction_arithmetic(expression):
    text, expected = expression
    result = arithmetic.evaluate_term(parser.parse_expression(f"{text} + 0").term, Decimal())
    assert float(result) == pytest.approx(float(expected))


MATH_WORDS = """0 2 9 0.5 1/2 99999999999999999999 0.00000001 trillion plus minus times over mod ^ to the ninth power
of % ( ) squared factorial root square log base tan sine that pi round add and from divide by average then half
than less 1e999 9e-999 sevens ways places"""


@settings(max_examples=400)
@given(st.lists(st.sampled_from(MATH_WORDS.split()), max_size=7).map(" ".join))
def test_arbitrary_expression_evaluates_or_raises_harken_error(text):
    if expression := parser.extract_expression(text):
        with suppress(HarkenError):
            assert arithmetic.format_term(expression.term, Decimal(7))
            assert arithmetic.format_number(arithmetic.evaluate_term(expression.term, Decimal(7)))[0]


UNIT_WORDS = st.sampled_from(
    [*units._get_units_by_name(), *["per", "square", "and", "a", "half", "0", "100", "degrees"] * 20]
)
UNITS = st.lists(UNIT_WORDS, min_size=1, max_size=3).map(" ".join).map(units.parse_units)


@given(st.sampled_from([0, -500, 1e-30, 1e100]), UNITS, UNITS)
def test_arbitrary_conversion_is_finite_or_raises_harken_error(value, source, target):
    if source and target:
        with suppress(HarkenError):
            assert math.isfinite(units.convert_value(value, source.primary, target.primary))


def test_every_unit_is_defined_in_pint():
    assert all(units.convert_value(300, unit, unit) == 300 for unit in units._get_units_by_name().values())


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What's 10/3?", "10 divided by 3 is about 3.3333."),
        ("Nine to the ninth to the ninth", "That number is too large for me: I stop at a thousand digits."),
        ("What's a million factorial?", "That number is too large for me: I stop at a thousand digits."),
        pytest.param(f"{'9' * 9000} - 1", "That number is too large for me: I stop at a thousand digits.", id="9999"),
        ("10 to the minus 5000", "That number is too small for me: I stop at a thousand decimal places."),
        ("What's five divided by zero?", "You can't divide by zero."),
        ("What's the square root of minus four?", "That has no answer among the real numbers."),
        ("Divide that by two.", "I have no earlier result to work from. Tell me the whole sum."),
        ("What's 72 Fahrenheit in Celsius?", "72 degrees Fahrenheit is about 22.2 degrees Celsius."),
        ("-40°C in °F", "-40 degrees Celsius is -40 degrees Fahrenheit."),
        ("How many ounces in a cup?", "1 cup is 8 fluid ounces."),
        ("Convert 5 foot 10 to cm.", "5 feet 10 inches is 177.8 centimeters."),
        ("What's 10kg in pounds and ounces?", "10 kilograms is about 22 pounds 0.7 ounces."),
        ("How many minutes in an hour and a half?", "1.5 hours is 90 minutes."),
        ("What's 5'10\" in cm?", "5 feet 10 inches is 177.8 centimeters."),
        ("What's 70 miles an hour in kilometres?", "70 miles per hour is about 112.7 kilometers per hour."),
        ("Convert 8 litres per 100 km to mpg.", "8 liters per 100 kilometers is about 29.4 miles per gallon."),
        ("Convert 5 kilos to miles.", "I can't convert kilograms to miles: they measure different things."),
        ("What's $50 in pounds?", "I can't convert currencies: rates change by the day, and I don't look them up."),
    ],
)
def test_math_questions_get_expected_replies(driver, question, expected):
    assert driver(question).reply == expected


def test_follow_ups_use_previous_result(driver):
    assert driver("What's 18% of 2,450?").reply == "18% of 2,450 is 441."
    assert driver("Divide that by twelve.").reply == "441 divided by 12 is 36.75."
    assert driver("Convert ten miles.").route is Route.ASK
    assert driver("Kilometres.").reply == "10 miles is about 16.09 kilometers."
    assert driver("What's that in feet?").reply.endswith("is 52,800 feet.")
    assert driver("How long is a marathon in miles?").route is Route.CHAT


@pytest.mark.parametrize(
    "question",
    [
        "What is 9/11?",
        "Solve 2x + 3 = 7.",
        "What's the arcsine of 1 - 0.5?",
        "What's 5 times 6 in binary?",
        "How many grams in a cup of flour?",
    ],
)
def test_partially_parsed_question_routes_to_chat(driver, question):
    assert driver(question).route is Route.CHAT
