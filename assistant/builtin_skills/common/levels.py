"""Slot resolution shared by volume and brightness: an absolute level or a relative step, in percent."""

import re

from assistant.skills.api import HarkenError, Missing, NotMine

# Fragments of the skills' direction patterns. The decrease pattern is matched first.
DECREASE_PATTERN = r"down|lower(ed|ing)?|(decreas|reduc)(e|ed|ing)|drop(ping)?|less(en)?|minus|ease|tone|hurt(s|ing)"
INCREASE_PATTERN = r"up|higher|(rais|increas)(e|ed|ing)|(boost|crank|pump|bump)(ing)?|more|plus"
EXCESS_PATTERN = r"(too|so|bit|very|really|not that)"
INABILITY_PATTERN = r"(can[’']?t|cannot|barely|hardly)"

_SMALL_STEP_MODIFIER = re.compile(r"\b(bit|little|tad|touch|notch|slightly|smidge|hair)\b", re.IGNORECASE)
_LARGE_STEP_MODIFIER = re.compile(r"\b(lot|much|way|loads|right)\b(?! now)", re.IGNORECASE)
_ABSOLUTE_LEVEL_REQUEST = re.compile(
    r"\b(?:up|down|volume|sound|brightness|screen|it) to\b(?! be\b| go\b)|\ball the way\b", re.I
)
_RELATIVE_STEP_REQUEST = re.compile(
    r"\bby\b|\b(up|down) (?!to\b|at\b)\d|(%|\d|percent) (more|less|(high|low|loud|quiet|soft|bright|dimm|dark)er)\b",
    re.IGNORECASE,
)
_STEP_NOUN = re.compile(r"\b(notches|steps|clicks|times)\b", re.IGNORECASE)
_SCALE_FACTOR_PATTERNS = {0.5: r"halve|(by|in) half|half as", 2: r"double|twice as"}
_NAMED_LEVEL_PATTERNS = {
    100: r"max(imum)?|full|highest|loudest|brightest|all the way up|up all the way|as (loud|high|bright) as",
    50: r"half(way)?|medium|middle",
    0: r"min(imum)?|lowest|quietest|dimmest|all the way down|down all the way|as (low|quiet|dim|dark) as",
}


def resolve_target_level(level: int | None, transcript: str, prompt: str, min_level: int, current_level: int) -> int:
    """Return `level`, or if it is None, the level that `transcript` names in words such as "full".

    A named level is raised to `min_level`, the lowest level that is still audible or visible.
    """
    if factor := _find_scale_factor(transcript):
        return min(100, round(current_level * factor))
    if level is None:
        named_levels = (
            value
            for value, pattern in _NAMED_LEVEL_PATTERNS.items()
            if re.search(rf"\b({pattern})\b", transcript, re.IGNORECASE)
        )
        if (level := next(named_levels, None)) is None:
            raise Missing("level", prompt)
        return max(level, min_level)
    if _RELATIVE_STEP_REQUEST.search(transcript):
        raise NotMine
    if not 0 <= level <= 100:
        raise HarkenError("The level goes from 0 to 100 percent.")
    return level


def resolve_level_delta(
    amount: int | None, direction: str | None, transcript: str, default_step: int, current_level: int
) -> int:
    if _ABSOLUTE_LEVEL_REQUEST.search(transcript):
        raise NotMine
    if factor := _find_scale_factor(transcript):
        change = round(current_level * factor) - current_level
        return abs(change) if direction == "up" else change
    if amount is not None and _STEP_NOUN.search(transcript):  # "up two notches"
        amount *= default_step
    if amount is not None and amount > 0 and direction is None:
        raise Missing("direction", "Up or down?")
    if amount is None:
        if direction is None:
            raise Missing("direction", "Up or down?")
        amount = (
            max(1, default_step // 2)
            if _SMALL_STEP_MODIFIER.search(transcript)
            else default_step * 2
            if _LARGE_STEP_MODIFIER.search(transcript)
            else default_step
        )
    return -abs(amount) if direction == "down" else amount


def _find_scale_factor(transcript: str) -> float | None:
    """Return the factor that `transcript` applies to the current level: 0.5 for "down by half"."""
    factors = _SCALE_FACTOR_PATTERNS.items()
    return next((factor for factor, pattern in factors if re.search(rf"\b({pattern})\b", transcript, re.I)), None)
