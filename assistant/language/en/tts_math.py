"""Converts LaTeX to words and to the symbols that the TTS normalizer speaks."""

import re

from assistant.language.en.tts_lexicon import LATEX_COMMANDS
from assistant.language.en.tts_numbers import spell_number

_MAX_NESTING_DEPTH = 6
# As in Pandoc, the closing "$" follows a non-space and precedes no digit, so "$5 to $10" is not a formula.
_FORMULA_PATTERN = re.compile(
    r"\$\$([^$]{1,500})\$\$|\\\((.{1,500}?)\\\)|\\\[(.{1,500}?)\\\]|(?<![\w\\])\$(?=\S)([^$\n]{1,300})(?<=\S)\$(?!\w)",
    re.DOTALL,
)
_FORMULA_START_PATTERN = re.compile(
    r"\\[(\[]|\$\$|(?<![\w\\])\$(?:[\\(a-z]|[A-Z](?![A-Z])|-?[\d.]+(?:[a-jln-z\\^](?![a-z]{2})| ?[+=<>*\\]))"
)
_GROUP = r"\{([^{}]*)\}"
_ARGUMENT = r"(\{[^{}]*\}|\\[a-z]+|\w)"
# These also apply outside a formula, because language models omit its delimiters.
_GROUP_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(?:text\w*|math\w+|operatorname)" + _GROUP: r" \1 ",
        r"\\(?:begin|end)" + _GROUP: " ",
        r"\\[dt]?frac\{(\d+)\}\{(\d+)\}": r" \1/\2 ",
        rf"\\[dt]?frac{_GROUP}{_GROUP}": r" \1 over \2 ",
        rf"\\binom{_GROUP}{_GROUP}": r" \1 choose \2 ",
        r"\\sqrt\[3\]" + _GROUP: r" the cube root of \1 ",
        r"\\sqrt\[(\w+)\]" + _GROUP: r" the \1th root of \2 ",
        r"\\sqrt" + _GROUP: r" the square root of \1 ",
        rf"(\\(?:sum|prod|int))_{_ARGUMENT}\^{_ARGUMENT}": r"\1 from \2 to \3 of ",
        r"\\lim_\{([^{}]*?)\\to([^{}]*)\}": r" the limit as \1 approaches \2 of ",
        r"\^(?:\\circ\b|\{\\circ\})": "°",
        r"\^\{(-?\d+)\}": r"^\1 ",
        r"\^" + _GROUP: r" to the power of \1, ",
        "_" + _GROUP: r" sub \1 ",
    }.items()
]
_COMMAND_PATTERN = re.compile(r"(?<!\\)\\([A-Za-z]+)")
_FORMULA_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\\\": ", ",
        r"\\[,;:! ]|&": " ",
        r"\\%": "%",
        r"\b([fgh])\((\w)\)": r"\1 of \2",
        r"_(?=\w)": " sub ",
        r"\^(?![\d-])": " to the power of ",
        r"(?<!\^)-": " minus ",
        r"(?<=\w)!": " factorial",
        r"(?<!\d)/|/(?!\d)": " over ",
        r"\*": "×",
        r"\ba\b": "eigh",  # Piper reads a lone "a" as the article.
    }.items()
]
# Adjacent variables, as in "4ac", which Piper would read as a word or the normalizer as a unit.
_PRODUCT_PATTERN = re.compile(
    r"\\(?:text\w*|math\w+|operatorname|begin|end)\{[^{}]*\}|\\[A-Za-z]+|((?<![\d.^_])\d{1,9})?([A-Za-z]+)"
)
_FUNCTION_NAMES = frozenset(["sin", "cos", "tan", "log", "exp", "max", "min", "mod"])


def verbalize_latex(text: str) -> str:
    text = _FORMULA_PATTERN.sub(lambda match: _verbalize_formula(match[match.lastindex or 0]), text)
    is_windows_path = ":\\" in text
    return _expand_commands(text) if ("\\" in text or "^{" in text) and not is_windows_path else text


def has_open_formula(text: str) -> bool:
    """Return whether `text` ends inside a formula."""
    return _FORMULA_START_PATTERN.search(_FORMULA_PATTERN.sub(" ", text)) is not None


def _verbalize_formula(formula: str) -> str:
    formula = _expand_commands(_PRODUCT_PATTERN.sub(_separate_variables, " ".join(formula.split())))
    for pattern, replacement in _FORMULA_RULES:
        formula = pattern.sub(replacement, formula)
    return formula.strip(" ,")


def _separate_variables(match: re.Match[str]) -> str:
    if not match[2] or len(match[2]) > 3 or match[2] in _FUNCTION_NAMES:
        return match[0]
    return " ".join([f" {spell_number(match[1])}", *match[2]] if match[1] else match[2])


def _expand_commands(text: str) -> str:
    for _ in range(_MAX_NESTING_DEPTH):  # Each pass expands the innermost groups.
        for pattern, replacement in _GROUP_RULES:
            text = pattern.sub(replacement, text)
    return _COMMAND_PATTERN.sub(
        lambda match: f" {LATEX_COMMANDS[match[1]]} " if match[1] in LATEX_COMMANDS else match[0], text
    )
