"""Arithmetic and unit conversions."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated

from assistant.builtin_skills.math import arithmetic, follow_ups, parser, quantities, units
from assistant.builtin_skills.math.arithmetic import format_number
from assistant.builtin_skills.math.coverage import has_only_carrier_words, is_conversion_complete
from assistant.builtin_skills.math.follow_ups import Operand
from assistant.builtin_skills.math.parser import Expression
from assistant.builtin_skills.math.quantities import Quantity
from assistant.builtin_skills.math.units import ParsedUnits, Unit
from assistant.builtin_skills.math.vocabulary import tokenize_expression
from assistant.language.en.math_cues import BELOW_ZERO, ELLIPSIS_OPENER
from assistant.language.en.numbers import NUMBER
from assistant.skills.api import Context, HarkenError, Missing, NoSettings, NotMine, Number, Parsed, Plan, Skill
from assistant.skills.examples import load_examples
from assistant.text.sentences import capitalize_first
from assistant.text.spelling import make_spelling_key

skill = Skill("math", NoSettings, description="Does arithmetic and converts units.", examples=load_examples("math"))

_MAX_ECHO_CHARS = 70  # A longer expression is not repeated in the reply.
_NUMERIC_IDIOM = re.compile(r"9/11|7/11|24/7|20/20|50[-/]50")
_CALCULATION_REQUEST = re.compile(
    r"\b(calculate|calculations?|sums?|maths?|arithmetic)( problem| something| for me)*$", re.IGNORECASE
)
_ENTITY_MEASUREMENT_QUESTION = re.compile(r"\b(is|are|was|'s) (an?|the|my) (?!result|answer)", re.IGNORECASE)
_INGREDIENT_VOLUME = re.compile(r"(spoon|\bcup)s? of\b", re.IGNORECASE)

ExpressionSlot = Annotated[
    Expression, Parsed(parser.parse_expression, "a sum in words or symbols, such as: 18% of 2450")
]
OperandSlot = Annotated[Operand, Parsed(follow_ups.parse_operand, "a number to put into the previous sum")]
UnitSlot = Annotated[ParsedUnits, Parsed(units.parse_units, "a unit, such as: miles")]


@dataclass(frozen=True)
class MathResult:
    """The previous result, which "that" refers to in the next command."""

    number: Decimal
    unit: Unit | None = None
    expression: Expression | None = None  # The sum that gave it.
    slot_value: Expression | None = None  # The `expression` slot, which a follow-up inherits.


@skill.command("calculate", read_only=True)
def calculate_expression(
    ctx: Context[NoSettings], expression: ExpressionSlot | None = None, operand: OperandSlot | None = None
) -> Plan:
    """Work out a sum."""
    last = ctx.last if isinstance(ctx.last, MathResult) else None
    is_inherited = last is not None and str(expression) == str(last.slot_value)
    if expression and not is_inherited:  # "What about a quarter?" parses as an expression, but is an operand.
        operand = follow_ups.parse_operand(expression.text) if ELLIPSIS_OPENER.match(ctx.heard) else None
    if operand and last and last.expression:
        if (term := follow_ups.substitute_operand(last.expression.term, operand)) is None:
            raise NotMine("I'm not sure which number that replaces. Tell me the whole sum.")
        resolved = replace(last.expression, text=arithmetic.format_term(term, Decimal()), term=term)
        return _plan_calculation(resolved, None, slot_value=expression)
    return _plan_calculation(_extract_complete_expression(expression, ctx.heard), last, slot_value=expression)


@skill.command("convert", read_only=True)
def convert_units(
    ctx: Context[NoSettings],
    value: Number | None = None,
    unit: UnitSlot | None = None,
    to: UnitSlot | None = None,
) -> Plan:
    """Convert between units."""
    previous_result = ctx.last if isinstance(ctx.last, MathResult) else None
    if expression := parser.extract_expression(ctx.heard):  # "90 minutes times 3 in hours"
        return _plan_calculation(expression, previous_result)
    if (unit is None or to is None) and (unit_pair := units.extract_conversion_units(ctx.heard)):
        unit, to = unit_pair
    if (
        unit is None
        and value is None
        and to
        and previous_result
        and previous_result.unit
        and not _ENTITY_MEASUREMENT_QUESTION.search(ctx.heard)
    ):
        value, unit = float(previous_result.number), ParsedUnits(previous_result.unit)
    if unit is None or to is None:
        if not re.search(r"\bconver", ctx.heard, re.IGNORECASE) or (unit is None and value is None and to is None):
            raise NotMine
        raise Missing("to", "To which unit?") if unit else Missing("unit", "From which unit?")
    if _INGREDIENT_VOLUME.search(ctx.heard) and re.search("gram|pound", unit.primary.formula + to.primary.formula):
        raise NotMine  # Converting volume to mass depends on the ingredient's density.
    if not is_conversion_complete(ctx.heard, unit, to):
        raise NotMine
    amount = next(candidate for candidate in (unit.count, value, 1) if candidate is not None)
    if BELOW_ZERO.search(ctx.heard):
        amount = -abs(amount)
    source, target = (
        units.disambiguate_unit(unit.primary, to.primary),
        units.disambiguate_unit(to.primary, unit.primary),
    )
    subunit_amount = units.convert_value(unit.subunit_count, unit.subunit, source) if unit.subunit else 0
    if subunit_amount and unit.subunit and unit.subunit != source:
        source_text = f"{_format_quantity(amount, source)} {_format_quantity(unit.subunit_count, unit.subunit)}"
    else:
        source_text = _format_quantity(amount + subunit_amount, source)
    result = units.convert_value(amount + subunit_amount, source, target)
    return Plan(
        f"{source_text} is {_format_converted_quantity(result, target, to.subunit)}.",
        slots={"value": amount + subunit_amount, "unit": source.singular, "to": target.singular},
        result=MathResult(_to_decimal(result), target),
    )


def _plan_calculation(expression: Expression, last: MathResult | None, slot_value: Expression | None = None) -> Plan:
    if last is None and arithmetic.uses_previous_result(expression.term):
        raise NotMine("I have no earlier result to work from. Tell me the whole sum.")
    needs_unit = expression.target_unit or any(quantities.iter_units(expression.term))
    previous = Quantity(last.number, last.unit if needs_unit else None) if last else Quantity(Decimal())
    try:
        result = quantities.evaluate_quantity(expression.term, previous)
        if expression.target_unit:
            result = quantities.convert_quantity(result, expression.target_unit)
    except quantities.UnsupportedUnitsError:
        raise NotMine from None
    decimals = (
        10 if expression.is_rounded else 2 if expression.target_unit or quantities.is_major_currency(result.unit) else 4
    )
    number_text, is_exact = format_number(result.number, decimals)
    amount_text = quantities.format_amount(number_text, result.unit) if result.unit else number_text
    answer = f"{'' if is_exact else 'about '}{amount_text}{'%' if expression.is_percentage else ''}"
    expression_text = arithmetic.format_term(expression.term, previous.number)
    reply = (
        f"{capitalize_first(expression_text)} is {answer}."
        if len(expression_text) <= _MAX_ECHO_CHARS
        else f"That's {answer}."
    )
    return Plan(reply, slots={"expression": expression.text}, result=MathResult(*result, expression, slot_value))


def _extract_complete_expression(expression: Expression | None, transcript: str) -> Expression:
    """Return an expression that covers every content word of `transcript`: a partial one would give a wrong answer."""
    if len(tokenize_expression(transcript)) > parser.MAX_EXPRESSION_WORDS:
        raise HarkenError("That sum is too long for me. Try it in parts.")
    has_numbers = bool(NUMBER.find_spans(transcript.split())) or any(map(str.isdecimal, transcript))
    is_correction = expression and make_spelling_key(expression.text) not in make_spelling_key(transcript)
    if has_numbers and not is_correction:  # A correction changes the slot, but not the transcript.
        expression = parser.extract_expression(transcript)
    elif expression and not is_correction and not has_only_carrier_words(transcript.replace(expression.text, " ")):
        raise NotMine
    if expression and not _NUMERIC_IDIOM.fullmatch(expression.text):
        return expression
    if not has_numbers and _CALCULATION_REQUEST.search(transcript):
        raise Missing("expression", "What shall I work out?")
    raise NotMine


def _format_quantity(amount: float, unit: Unit) -> str:
    return unit.format_quantity(format_number(_to_decimal(amount))[0])


def _format_converted_quantity(amount: float, unit: Unit, subunit: Unit | None) -> str:
    if subunit and amount >= 1:
        subunits_per_unit = round(units.convert_value(1, unit, subunit))
        unit_count, subunit_count = divmod(round(amount * subunits_per_unit, 1), subunits_per_unit)
        is_exact = abs(unit_count + subunit_count / subunits_per_unit - amount) < 1e-9
        text = unit.format_quantity(f"{unit_count:,.0f}") + (
            f" {subunit.format_quantity(f'{subunit_count:.3g}')}" if subunit_count else ""
        )
    else:
        is_temperature = unit.formula.startswith("deg")
        number_text, is_exact = format_number(
            _to_decimal(amount), decimals=1 if is_temperature or abs(amount) >= 100 else 2
        )
        text = unit.format_quantity(number_text)
    return text if is_exact else f"about {text}"


def _to_decimal(number: float) -> Decimal:
    """Convert `number` to Decimal, discarding floating-point error in the last digits."""
    return Decimal(f"{round(number, 11) if abs(number) > 1e-4 else number:.13g}")
