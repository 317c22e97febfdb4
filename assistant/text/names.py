"""Split names into words, so that "Q3_BudgetFinal" and "q 3 budget final" compare equal."""

import re

from assistant.text.spelling import remove_diacritics

_APOSTROPHE = re.compile("['’]")
_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def tokenize_name(name: str) -> list[str]:
    """Split `name` at punctuation, digits and camel case boundaries into case-folded words without accents."""
    unaccented = _APOSTROPHE.sub("", remove_diacritics(name))
    return [word.casefold() for word in _WORD.findall(unaccented)]
