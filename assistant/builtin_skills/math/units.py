"""Parsing of spoken unit names, and unit conversion with pint."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from assistant.entities.grammar import EntitySpan
from assistant.errors import HarkenError
from assistant.language.en.entity_normalizer import normalize_text
from assistant.language.en.numbers import NUMBER

if TYPE_CHECKING:
    import pint

# Entry format: "singular[/plural][: aliases][ = pint expression]". The plural defaults to the singular plus "s".
_UNIT_TABLE = """
    millimeter: mm; centimeter: cm; decimeter; meter: m; kilometer: km, k, klick; micrometer: micron; nanometer: nm
    inch/inches; foot/feet: ft; yard: yd; mile: mi; nautical mile; furlong; fathom; light year: lightyear; parsec
    astronomical unit: au; acre; hectare: ha; milligram: mg; microgram: mcg; gram: g, gramme; kilogram: kg, kilo
    tonne: metric ton, metric tonne; US ton: ton, short ton = short_ton; ounce: oz; pound: lb; stone/stone: st, stones
    carat; troy ounce; milliliter: ml, cc; centiliter: cl; deciliter: dl; liter: l; teaspoon: tsp, tea spoon
    tablespoon: tbsp, table spoon; fluid ounce: fl oz; cup; US pint: pint = pint; US quart: quart, qt = quart
    US gallon: gallon, gal = gallon; imperial pint: uk pint, british pint; imperial gallon: uk gallon, british gallon
    barrel = oil_barrel; millisecond: ms; microsecond; nanosecond; second: sec, s; minute: min; hour: hr, h; day; week
    fortnight; month = calendar_month; year = common_year; leap year; decade = calendar_decade
    century/centuries = calendar_century
    degree Celsius/degrees Celsius: celsius, centigrade, c, celcius = degC
    degree Fahrenheit/degrees Fahrenheit: fahrenheit, f, farenheit = degF; kelvin/kelvin: kelvins
    mile per hour/miles per hour: mph = mph; kilometer per hour/kilometers per hour: kph, kmh = kph; knot
    liter per 100 kilometers/liters per 100 kilometers = liter/hundred_kilometer
    mile per gallon/miles per gallon: mpg = mile/gallon; bit; byte; kilobit; megabit; gigabit; kilobyte: kb
    megabyte: mb, meg; gigabyte: gb, gig; terabyte: tb; kibibyte: kib; mebibyte: mib; gibibyte: gib
    joule; kilojoule: kj; calorie: cal, kilocalorie, kcal = kilocalorie; watt hour: wh; kilowatt hour: kwh; BTU = Btu
    watt: w; kilowatt: kw; megawatt; horsepower/horsepower: hp; newton; pascal; kilopascal: kpa; hectopascal: hpa
    bar/bar: bars; millibar; atmosphere: atm; PSI/PSI = psi; degree; radian; hertz/hertz: hz
    kilohertz/kilohertz: khz; megahertz/megahertz: mhz; gigahertz/gigahertz: ghz
"""
_CUSTOM_UNIT_DEFINITIONS = (
    "hundred_kilometer = 100 kilometer",
    "calendar_month = common_year / 12",
    "calendar_decade = 10 common_year",
    "calendar_century = 100 common_year",
)
_CURRENCY = re.compile(
    r"(?:(?:us|american|canadian|australian|british|swiss|japanese|chinese|mexican|indian) )?"
    r"(?:dollar|buck|euro|yen|yuan|peso|rupee|franc|krona|krone|kroner|ruble|rouble|won|lira|bitcoin|quid|sterling"
    r"|pounds? sterling|usd|eur|gbp|jpy|cad|aud|chf|inr|[$€£¥])s?|british pounds?"
)
_NUMBER_WITH_UNIT = re.compile(r"(?P<sign>[$€£¥])?(?P<count>-?[\d.,]*\d)(?(sign)|(?P<unit>[^\W\d].*|°.*))")
_HEIGHT = re.compile(r"""(?P<feet>\d)['’′] ?(?P<inches>\d\d?)(?:["”″]|'')?""")
_FUEL_CONSUMPTION = re.compile(r"(?:l|liters?) (?:per|/) (?:100|(?:a |one )?hundred) (?:k|km|kilometers?)")
_EXPONENT_BY_PREFIX = {"square": 2, "sq": 2, "cubic": 3}
_SPEED_UNIT_BY_DISTANCE = {"mile": "mph", "kilometer": "kph"}
_SUBUNITS = {
    "foot": "inch",
    "pound": "ounce",
    "stone": "pound",
    "hour": "minute",
    "minute": "second",
    "meter": "centimeter",
    "kilogram": "gram",
}
_MAX_UNIT_WORDS = 5  # "liters per one hundred kilometers"


@dataclass(frozen=True)
class Unit:
    singular: str
    plural: str
    formula: str  # The pint expression; empty for a currency.

    @property
    def is_temperature(self) -> bool:
        return self.formula in ("degC", "degF", "kelvin")

    def format_quantity(self, number_text: str) -> str:
        return f"{number_text} {self.singular if number_text == '1' else self.plural}"


@dataclass(frozen=True)
class ParsedUnits:
    """A unit with an optional subunit: "feet and inches", or "foot 10" in "5 foot 10"."""

    primary: Unit
    subunit: Unit | None = None
    subunit_count: float = 0
    count: float | None = None  # Set if the number was attached to the unit: "10kg", "$50".

    def __str__(self) -> str:
        return self.primary.singular


def parse_units(text: str) -> ParsedUnits | None:
    if height := _HEIGHT.fullmatch(text):
        return ParsedUnits(
            _get_units_by_name()["foot"], _get_units_by_name()["inch"], int(height["inches"]), int(height["feet"])
        )
    if match := _NUMBER_WITH_UNIT.fullmatch(text):
        count, parsed_units = NUMBER.parse(match["count"]), _parse_unit_phrase(match["sign"] or match["unit"])
        return replace(parsed_units, count=count) if parsed_units and count is not None else None
    return _parse_unit_phrase(text)


def extract_conversion_units(sentence: str) -> tuple[ParsedUnits, ParsedUnits] | None:
    """Return the (source, target) units if `sentence` names exactly two. A unit after "how many" is the target."""
    words = tokenize_units(sentence)
    mentions = [
        (words[mention.start - 1 : mention.start] == ["many"], ParsedUnits(mention.value))
        for mention in iter_unit_mentions(words)
    ]
    if len(mentions) != 2:
        return None
    (is_target, first), (_, second) = mentions
    return (second, first) if is_target else (first, second)


def iter_unit_mentions(words: list[str]) -> Iterator[EntitySpan[Unit]]:
    """Yield the longest unit name at each position, from left to right."""
    index = 0
    while index < len(words):
        mention = match_unit(words, index)
        if mention:
            yield mention
        index = mention.end if mention else index + 1


def match_unit(words: list[str], start: int) -> EntitySpan[Unit] | None:
    """Return the longest unit name that begins at `start`."""
    for end in range(min(len(words), start + _MAX_UNIT_WORDS), start, -1):
        if unit := find_unit(words[start:end]):
            return EntitySpan(start, end, unit)
    return None


def get_subunit(unit: Unit) -> Unit | None:
    """Return the unit that a bare number after `unit` counts: inches in "5 foot 10"."""
    return _get_units_by_name().get(_SUBUNITS.get(unit.formula, ""))


def is_length(unit: Unit) -> bool:
    return bool(unit.formula) and are_compatible(unit, _get_units_by_name()["meter"])


def are_compatible(first: Unit, second: Unit) -> bool:
    formulas = disambiguate_unit(first, second).formula, disambiguate_unit(second, first).formula
    return bool(_get_registry().Quantity(1, formulas[0]).is_compatible_with(formulas[1]))


def divide_units(numerator: Unit, denominator: Unit) -> Unit:
    suffix = f" per {denominator.singular}"
    return Unit(
        numerator.singular + suffix, numerator.plural + suffix, f"({numerator.formula})/({denominator.formula})"
    )


def tokenize_units(text: str) -> list[str]:
    return normalize_text(text).replace("metre", "meter").replace("litre", "liter").replace("°", "degrees").split()


def _parse_unit_phrase(text: str) -> ParsedUnits | None:
    words = tokenize_units(text)
    if unit := find_unit(words):
        return ParsedUnits(unit)
    for split_index in range(1, min(len(words), 3)):
        primary, remaining_words = find_unit(words[:split_index]), words[split_index + (words[split_index] == "and") :]
        if primary is None or not remaining_words:
            continue
        if words[split_index] == "and" and (subunit := find_unit(remaining_words)):
            return ParsedUnits(primary, subunit) if _SUBUNITS.get(primary.formula) == subunit.formula else None
        number_span = next((span for span in NUMBER.find_spans(remaining_words) if span.start == 0), None)
        if number_span and number_span.end == len(remaining_words) and number_span.value < 1:  # "an hour and a half"
            return ParsedUnits(primary, primary, number_span.value)
        subunit = (
            find_unit(remaining_words[number_span.end :] or [_SUBUNITS.get(primary.formula, "")])
            if number_span
            else None
        )
        if number_span and subunit:
            return ParsedUnits(primary, subunit, number_span.value)
    return None


def convert_value(value: float, source: Unit, target: Unit) -> float:
    import pint

    if not (source.formula and target.formula):
        raise HarkenError("I can't convert currencies: rates change by the day, and I don't look them up.")
    registry = _get_registry()
    try:
        quantity = registry.Quantity(value, source.formula)
        if quantity.check("[temperature]") and quantity.to("kelvin").magnitude < -1e-9:
            raise HarkenError("That is colder than absolute zero.")
        if (
            quantity.dimensionless
            and quantity.to_root_units().units != registry.Quantity(1, target.formula).to_root_units().units
        ):
            raise pint.DimensionalityError(
                source.formula, target.formula
            )  # Both are dimensionless to pint, as bytes and angles are.
        if (
            value
            and "hundred_kilometer" in source.formula + target.formula
            and not quantity.is_compatible_with(target.formula)
        ):
            quantity = 1 / quantity  # Fuel consumption and fuel economy are reciprocals.
        return float(quantity.to(target.formula).magnitude)
    except pint.PintError:
        raise HarkenError(
            f"I can't convert {source.plural} to {target.plural}: they measure different things."
        ) from None


def disambiguate_unit(unit: Unit, other_unit: Unit) -> Unit:
    """Resolve an ambiguous `unit` from `other_unit`, the other side of the conversion.

    Ounces are fluid ounces with cups, "degrees" are Fahrenheit with Celsius, and miles are miles per hour with a speed.
    """
    volume_suffixes = ("liter", "spoon", "cup", "pint", "quart", "gallon")
    if unit.formula == "ounce" and other_unit.formula.endswith(volume_suffixes):
        return _get_units_by_name()["fluid ounce"]
    if unit.formula == "degree" and other_unit.formula in ("degC", "degF"):
        return _get_units_by_name()["f" if other_unit.formula == "degC" else "c"]
    if unit.formula == "kilometer" and other_unit.formula in ("degC", "degF"):
        return _get_units_by_name()["kelvin"]
    if unit.formula in _SPEED_UNIT_BY_DISTANCE and (
        other_unit.formula in _SPEED_UNIT_BY_DISTANCE.values() or other_unit.formula.endswith("/(hour)")
    ):
        return _get_units_by_name()[_SPEED_UNIT_BY_DISTANCE[unit.formula]]
    return unit


def find_unit(words: list[str]) -> Unit | None:
    name = " ".join(words)
    if _CURRENCY.fullmatch(name):
        return Unit(name, name, "")
    if _FUEL_CONSUMPTION.fullmatch(name):
        return _get_units_by_name()["liters per 100 kilometers"]
    name = re.sub(r"^degrees? (?=.)", "", name)
    if unit := _get_units_by_name().get(name) or (
        _get_units_by_name().get(name[:-1]) if name.endswith("s") and len(name) > 2 else None
    ):
        return unit
    if (
        len(words) > 1
        and words[0] in _EXPONENT_BY_PREFIX
        and (length_unit := find_unit(words[1:2]))
        and len(words) == 2
    ):
        prefix = "cubic" if _EXPONENT_BY_PREFIX[words[0]] == 3 else "square"
        return Unit(
            f"{prefix} {length_unit.singular}",
            f"{prefix} {length_unit.plural}",
            f"({length_unit.formula})**{_EXPONENT_BY_PREFIX[words[0]]}",
        )
    if 2 < len(words) <= 4 and words[-2] in ("per", "/", "a", "an"):
        numerator, denominator = find_unit(words[:-2]), find_unit(words[-1:])
        if numerator and denominator and numerator.formula and denominator.formula:
            return divide_units(numerator, denominator)
    return None


@cache
def _get_units_by_name() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for entry in re.split(r"[;\n]", _UNIT_TABLE.strip()):
        names, _, formula = entry.strip().partition(" = ")
        forms, _, aliases = names.partition(": ")
        singular, _, plural = forms.partition("/")
        unit = Unit(singular, plural or f"{singular}s", formula or singular.replace(" ", "_"))
        units |= {name.lower(): unit for name in (unit.singular, unit.plural, *aliases.split(", ")) if name}
    return units


@cache
def _get_registry() -> pint.UnitRegistry[Any]:
    import pint

    registry: pint.UnitRegistry[Any] = pint.UnitRegistry()
    for definition in _CUSTOM_UNIT_DEFINITIONS:
        registry.define(definition)
    return registry
