"""Check that a sum or a conversion accounts for every word of its question."""

from assistant.builtin_skills.math import units
from assistant.builtin_skills.math.units import ParsedUnits
from assistant.language.en import math_cues
from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.numbers import NUMBER


def has_only_carrier_words(text: str) -> bool:
    """Return whether `text` only frames a question ("could you work out"), and so cannot change its answer."""
    return math_cues.CARRIER_WORDS.issuperset(extract_keywords(text))


def is_conversion_complete(transcript: str, source: ParsedUnits, target: ParsedUnits) -> bool:
    """Return whether `transcript` has no number, unit or content word besides those of the conversion."""
    text = math_cues.BELOW_ZERO.sub(" ", transcript)
    if math_cues.INGREDIENT_UNIT.search(source.primary.formula):
        text = math_cues.INGREDIENT.sub(" ", text)
    words = units.tokenize_units(text)
    mentions = list(units.iter_unit_mentions(words))
    for mention in mentions:
        words[mention.start : mention.end] = ["of"] * (mention.end - mention.start)
    numbers = NUMBER.find_spans(words)
    for number in numbers:
        words[number.start : number.end] = ["of"] * (number.end - number.start)
    distinct_units = {mention.value for mention in mentions if mention.value.formula != "degree"}
    return (
        len(numbers) <= 1 + bool(source.subunit_count)
        and len(distinct_units) <= 2 + bool(source.subunit) + bool(target.subunit)
        and has_only_carrier_words(" ".join(words))
    )
