"""Evaluation of expressions whose operands have units, including money."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from assistant.builtin_skills.math import arithmetic, units
from assistant.builtin_skills.math.arithmetic import Operation, OperationNode, PreviousResultNode, Term, UnitRule
from assistant.builtin_skills.math.units import Unit
from assistant.entities.grammar import EntitySpan

_DOLLAR, _EURO, _POUND, _YEN = (Unit(symbol, symbol, "") for symbol in "$€£¥")
_CENT, _PENNY = Unit("cent", "cents", ""), Unit("penny", "pence", "")
_MAJOR_CURRENCY_UNITS = (_DOLLAR, _EURO, _POUND, _YEN)
_MINOR_CURRENCY_UNITS = {_DOLLAR: _CENT, _EURO: _CENT, _POUND: _PENNY}
_CURRENCY_UNITS_BY_NAME = {
    name: unit
    for names, unit in {
        "$ dollar dollars buck bucks": _DOLLAR,
        "€ euro euros": _EURO,
        "£ quid": _POUND,
        "¥ yen": _YEN,
        "cent cents": _CENT,
        "p penny pence": _PENNY,
    }.items()
    for name in names.split()
}


class UnsupportedUnitsError(Exception):
    """The operation has no defined result for the units of its operands."""


class Quantity(NamedTuple):
    number: Decimal
    unit: Unit | None = None


@dataclass(frozen=True)
class QuantityNode(OperationNode):
    """A number, which is the only operand, with a unit."""

    unit: Unit


def match_unit(words: list[str], start: int) -> EntitySpan[Unit] | None:
    """Extend `units.match_unit` with the currency units that a sum can convert between."""
    if unit := _CURRENCY_UNITS_BY_NAME.get("".join(words[start : start + 1])):
        return EntitySpan(start, start + 1, unit)
    return units.match_unit(words, start)


def make_quantity_node(amount: Term, unit: Unit) -> QuantityNode:
    if not is_major_currency(unit):
        template = f"{{}} {unit.singular if amount == 1 else unit.plural}"
    elif isinstance(amount, Decimal):
        template = format_amount(arithmetic.format_term(amount, Decimal()), unit)
    else:
        template = format_amount("{}", unit)
    return QuantityNode(Operation(template, lambda number: number), (amount,), unit)


def get_subunit(unit: Unit) -> Unit | None:
    return _MINOR_CURRENCY_UNITS.get(unit) or units.get_subunit(unit)


def is_major_currency(unit: Unit | None) -> bool:
    return unit in _MAJOR_CURRENCY_UNITS


def format_amount(number_text: str, unit: Unit) -> str:
    """Format as "5 miles" or "-$4.50"."""
    if not is_major_currency(unit):
        return unit.format_quantity(number_text)
    padding = "0" * (number_text[-2:-1] == ".")
    return f"{'-' * number_text.startswith('-')}{unit.singular}{number_text.removeprefix('-')}{padding}"


def iter_units(term: Term) -> Iterator[Unit]:
    if isinstance(term, QuantityNode):
        yield term.unit
    elif isinstance(term, OperationNode):
        for operand in term.operands:
            yield from iter_units(operand)


def evaluate_quantity(term: Term, previous_result: Quantity) -> Quantity:
    """Evaluate `term`, converting operands to a common unit. Raises UnsupportedUnitsError."""
    if isinstance(term, PreviousResultNode):
        return previous_result
    if isinstance(term, QuantityNode) or not isinstance(term, OperationNode):
        number = arithmetic.evaluate_term(term, previous_result.number)
        return Quantity(number, term.unit if isinstance(term, QuantityNode) else None)
    operands = [evaluate_quantity(operand, previous_result) for operand in term.operands]
    numbers, unit = _reconcile_units(term.operation.unit_rule, operands)
    return Quantity(arithmetic.evaluate_term(term.operation(*numbers), Decimal()), unit)


def convert_quantity(quantity: Quantity, target: Unit) -> Quantity:
    """Express `quantity` in `target`. Raises HarkenError if the units are incompatible."""
    number, source = quantity
    if source is None:
        raise UnsupportedUnitsError
    source, target = _disambiguate_unit(source, target), _disambiguate_unit(target, source)
    if source == target:
        return Quantity(number, target)
    if _MINOR_CURRENCY_UNITS.get(target) == source:
        return Quantity(number / 100, target)
    if _MINOR_CURRENCY_UNITS.get(source) == target:
        return Quantity(number * 100, target)
    if source.is_temperature or target.is_temperature:
        raise UnsupportedUnitsError  # An operand or a result may be a temperature or a temperature difference.
    return Quantity(number * Decimal(f"{units.convert_value(1, source, target):.15g}"), target)


def _reconcile_units(rule: UnitRule, operands: Sequence[Quantity]) -> tuple[list[Decimal], Unit | None]:
    """Return the numbers to apply the operation to, and the unit of its result."""
    numbers, operand_units = [number for number, _ in operands], [unit for _, unit in operands if unit]
    if not operand_units:
        return numbers, None
    match rule, [unit for _, unit in operands]:
        case UnitRule.SUM, _:
            return _convert_to_common_unit(operands, operand_units)
        case UnitRule.RATIO, _:
            return _convert_to_common_unit(operands, operand_units)[0], None
        case (UnitRule.SCALE | UnitRule.QUOTIENT, [unit, *_]) if unit and len(operand_units) == 1:
            return numbers, unit
        case UnitRule.PRODUCT, _ if len(operand_units) == 1:
            return numbers, operand_units[0]
        case UnitRule.PRODUCT, [Unit() as first, Unit() as second] if units.is_length(first) and units.is_length(
            second
        ):
            return _convert_to_common_unit(operands, operand_units)[0], units.find_unit(["square", first.singular])
        case UnitRule.QUOTIENT, [Unit() as dividend, Unit() as divisor]:
            if dividend.formula and divisor.formula and not units.are_compatible(dividend, divisor):
                return numbers, units.divide_units(dividend, divisor)
            if bool(dividend.formula) == bool(divisor.formula):
                return _convert_to_common_unit(operands, operand_units)[0], None
    raise UnsupportedUnitsError


def _convert_to_common_unit(operands: Sequence[Quantity], operand_units: list[Unit]) -> tuple[list[Decimal], Unit]:
    """Convert to the first unit, or to the major unit of a currency. A bare number takes the only unit there is."""
    has_bare_number = len(operand_units) < len(operands)
    if has_bare_number and (len(set(operand_units)) > 1 or operand_units[0] in (_CENT, _PENNY)):
        raise UnsupportedUnitsError  # "5 minus 75 cents"
    resolved_units = [_disambiguate_unit(unit, other) for unit in operand_units for other in operand_units]
    common_unit = next(filter(is_major_currency, resolved_units), operand_units[0])
    numbers = [
        convert_quantity(operand, common_unit).number if operand.unit else operand.number for operand in operands
    ]
    return numbers, common_unit


def _disambiguate_unit(unit: Unit, other_unit: Unit) -> Unit:
    """Extend `units.disambiguate_unit` to money: beside a currency, "pounds" are sterling and "c" is a cent."""
    if other_unit.formula:
        return units.disambiguate_unit(unit, other_unit)
    return {"pound": _POUND, "degC": _CENT}.get(unit.formula, unit)
