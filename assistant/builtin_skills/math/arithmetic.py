"""Arithmetic expression trees: their operations, evaluation and formatting."""

import decimal
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from assistant.errors import HarkenError

# These limits bound the running time of every operation, whatever its operands.
_CONTEXT = decimal.Context(
    prec=40, Emax=999, Emin=-999, traps=[decimal.Overflow, decimal.Underflow, decimal.InvalidOperation]
)
_MAX_FACTORIAL_OPERAND = 449  # 450! exceeds Emax.
_SIGNIFICANT_DIGITS = 13  # Further digits of a float operand, such as a third, are rounding error.
_SCIENTIFIC_NOTATION_THRESHOLD = 10**18
_OVERFLOW_MESSAGE = "That number is too large for me: I stop at a thousand digits."


class UnitRule(Enum):
    """How an operation combines the units of its operands."""

    DIMENSIONLESS = auto()  # No operand may have a unit.
    SCALE = auto()  # Only the first operand may have a unit, which the result keeps.
    SUM = auto()  # The operands and the result share one unit.
    RATIO = auto()  # The operands share one unit, and the result has none.
    PRODUCT = auto()
    QUOTIENT = auto()


@dataclass(frozen=True)
class Operation:
    """An operator or function. `template` formats it for the reply, with one {} per operand."""

    template: str
    function: Callable[..., Decimal]
    unit_rule: UnitRule = UnitRule.DIMENSIONLESS

    def __call__(self, *operands: Term) -> OperationNode:
        return OperationNode(self, operands)


@dataclass(frozen=True)
class OperationNode:
    operation: Operation
    operands: tuple[Term, ...]


class PreviousResultNode:
    """A reference to the previous result ("that")."""


type Term = OperationNode | Decimal | PreviousResultNode


def uses_previous_result(term: Term) -> bool:
    return (
        any(map(uses_previous_result, term.operands))
        if isinstance(term, OperationNode)
        else isinstance(term, PreviousResultNode)
    )


def evaluate_term(term: Term, previous_result: Decimal) -> Decimal:
    if not isinstance(term, OperationNode):
        return previous_result if isinstance(term, PreviousResultNode) else _apply_operation(_CONTEXT.plus, [term])
    return _apply_operation(
        term.operation.function, [evaluate_term(operand, previous_result) for operand in term.operands]
    )


def _apply_operation(function: Callable[..., Decimal], operands: list[Decimal]) -> Decimal:
    try:
        with decimal.localcontext(_CONTEXT):
            result = function(*operands)
    except decimal.Overflow, OverflowError:
        raise HarkenError(_OVERFLOW_MESSAGE) from None
    except decimal.Underflow:
        raise HarkenError("That number is too small for me: I stop at a thousand decimal places.") from None
    except ArithmeticError, ValueError:
        result = Decimal("NaN")
    if not result.is_finite():
        raise HarkenError("That has no answer among the real numbers.")
    return result


def format_term(term: Term, previous_result: Decimal) -> str:
    if isinstance(term, OperationNode):
        return term.operation.template.format(*(format_term(operand, previous_result) for operand in term.operands))
    number_text, _ = (
        format_number(previous_result) if isinstance(term, PreviousResultNode) else format_number(term, decimals=10)
    )
    return number_text


def format_number(number: Decimal, decimals: int = 4) -> tuple[str, bool]:
    """Return `number` formatted for display, and whether that text is exact."""
    if number != number.to_integral_value():
        number = decimal.Context(prec=max(_SIGNIFICANT_DIGITS, min(number.adjusted() + 4, 22))).create_decimal(number)
    if not number:
        return "0", True
    exponent = number.adjusted()
    if number.copy_abs() >= _SCIENTIFIC_NOTATION_THRESHOLD or exponent < -7:
        rounded = decimal.Context(prec=5).normalize(number)
        return f"{rounded.scaleb(-rounded.adjusted()):f} × 10^{rounded.adjusted()}", rounded == number
    rounded = _CONTEXT.quantize(number, Decimal(1).scaleb(-max(decimals, 2 - exponent)))
    return f"{_CONTEXT.normalize(rounded):,f}", rounded == number


def _compute_quotient(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise HarkenError("You can't divide by zero.")
    return dividend / divisor


def _compute_remainder(dividend: Decimal, divisor: Decimal) -> Decimal:
    return dividend - divisor * math.floor(_compute_quotient(dividend, divisor))


def _compute_power(base: Decimal, exponent: Decimal) -> Decimal:
    return (
        _compute_quotient(Decimal(1), base) if not base and exponent < 0 else base**exponent if exponent else Decimal(1)
    )


def _compute_root(degree: Decimal, number: Decimal) -> Decimal:
    if number < 0 and degree % 2 == 1:
        return -_compute_root(degree, -number)
    return number.sqrt() if degree == 2 else number ** _compute_quotient(Decimal(1), degree)


def _compute_factorial(number: Decimal) -> Decimal:
    if number > _MAX_FACTORIAL_OPERAND:
        raise HarkenError(_OVERFLOW_MESSAGE)
    if number < 0 or number != number.to_integral_value():
        raise HarkenError("Only whole numbers from zero up have a factorial.")
    return +Decimal(math.factorial(int(number)))


def _make_trigonometric_operation(name: str, function: Callable[[Decimal], Decimal]) -> Operation:
    return Operation(f"the {name} of {{}} degrees", function)


def _compute_sine(degrees: Decimal) -> Decimal:
    return round(Decimal(math.sin(math.radians(degrees % 360))), 14)


def make_sum_operation(operand_count: int) -> Operation:
    return Operation(" plus ".join(["{}"] * operand_count), lambda *terms: sum(terms, Decimal()), UnitRule.SUM)


def make_product_operation(operand_count: int) -> Operation:
    return Operation(
        " times ".join(["{}"] * operand_count), lambda first, *rest: math.prod(rest, start=first), UnitRule.PRODUCT
    )


def make_average_operation(operand_count: int) -> Operation:
    placeholders = ", ".join(["{}"] * (operand_count - 1))
    return Operation(
        f"the average of {placeholders} and {{}}", lambda *terms: sum(terms, Decimal()) / operand_count, UnitRule.SUM
    )


PLUS, TIMES = make_sum_operation(2), make_product_operation(2)
MIXED_QUANTITY = Operation("{} {}", PLUS.function, UnitRule.SUM)
MINUS = Operation("{} minus {}", lambda left, right: left - right, UnitRule.SUM)
DIVIDED_BY = Operation("{} divided by {}", _compute_quotient, UnitRule.QUOTIENT)
FRACTION = Operation("{}/{}", _compute_quotient)
OF = Operation("{} of {}", TIMES.function, UnitRule.PRODUCT)
MODULO = Operation("{} modulo {}", _compute_remainder, UnitRule.SUM)
POWER = Operation("{} to the power of {}", _compute_power)
SQUARED = Operation("{} squared", lambda number: number**2)
CUBED = Operation("{} cubed", lambda number: number**3)
FACTORIAL = Operation("{} factorial", _compute_factorial)
NEGATIVE = Operation("minus {}", lambda number: -number, UnitRule.SCALE)
BRACKETS = Operation("({})", lambda number: number, UnitRule.SCALE)
PI = Operation("pi", lambda: Decimal("3.141592653589793238462643383279502884197"))
HALF = Operation("half of {}", lambda number: number / 2, UnitRule.SCALE)
DOUBLE = Operation("twice {}", lambda number: number * 2, UnitRule.SCALE)
TRIPLE = Operation("3 times {}", lambda number: number * 3, UnitRule.SCALE)
DIFFERENCE = Operation("the difference between {} and {}", lambda left, right: abs(left - right), UnitRule.SUM)
ROUNDED = Operation("{} rounded", lambda number: number.to_integral_value(decimal.ROUND_HALF_UP), UnitRule.SCALE)
ROUNDED_TO = Operation(
    "{} to {} decimal places",
    lambda number, places: number.quantize(Decimal(10) ** -places, decimal.ROUND_HALF_UP),
    UnitRule.SCALE,
)
ABSOLUTE = Operation("the absolute value of {}", abs, UnitRule.SCALE)
SQUARE_ROOT = Operation("the square root of {}", lambda number: _compute_root(Decimal(2), number))
CUBE_ROOT = Operation("the cube root of {}", lambda number: _compute_root(Decimal(3), number))
ROOT = Operation("root {} of {}", _compute_root)
LOG = Operation("the base 10 log of {}", lambda number: number.log10())
LOG_BASE = Operation("the base {} log of {}", lambda base, number: _compute_quotient(number.ln(), base.ln()))
NATURAL_LOG = Operation("the natural log of {}", lambda number: number.ln())
SINE = _make_trigonometric_operation("sine", _compute_sine)
COSINE = _make_trigonometric_operation("cosine", lambda degrees: _compute_sine(degrees + 90))
TANGENT = _make_trigonometric_operation("tangent", lambda degrees: _compute_sine(degrees) / _compute_sine(degrees + 90))

PERCENT = Operation("{}%", lambda number: number / 100)
PLUS_PERCENT = Operation("{} plus {}", lambda base_value, rate: base_value * (1 + rate), UnitRule.SCALE)
MINUS_PERCENT = Operation("{} minus {}", lambda base_value, rate: base_value * (1 - rate), UnitRule.SCALE)
RATIO_AS_PERCENT = Operation(
    "{} out of {}", lambda part, base_value: 100 * _compute_quotient(part, base_value), UnitRule.RATIO
)
TO_PERCENT = Operation("{}", lambda number: 100 * number)
PERCENT_CHANGE = Operation(
    "the change from {} to {}",
    lambda old_value, new_value: 100 * _compute_quotient(new_value - old_value, abs(old_value)),
    UnitRule.RATIO,
)
PERCENT_RESULT_OPERATIONS = (RATIO_AS_PERCENT, TO_PERCENT, PERCENT_CHANGE)
