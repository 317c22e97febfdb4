"""English markers of self-repairs and corrections."""

import re

from assistant.language.en.control_acts import is_statement_opener
from assistant.text.tokens import Tokens, count_prefix_tokens

# Self-repairs within an utterance.
PARENTHETICAL = re.compile(r"(?:you know|like|let me see|let me think|let's see|what was it) ")
REPAIR_MARKER = re.compile(
    r"(?:(?:no weight|no|sorry|wait|actually|oops|i mean|i meant|or rather|rather|scratch that|make that|make it"
    r"|correction) )+"  # ASR may transcribe "no, wait" as "no weight".
)
UNAMBIGUOUS_REPAIR_MARKER = re.compile(
    r"\b(?:i mean|i meant|or rather|scratch that|make that|no wait|wait no|no sorry|no actually)\b"
)
# A moment's span includes these prepositions, but they mark its role, so a repair keeps them.
ROLE_PREPOSITIONS = ("to", "until", "for", "from")
_APOLOGY_CONTINUATIONS = ("for", "to", "about", "but")

# Corrections of the previous command.
VALUE_ASSERTION = re.compile(r"(?:it's|that's|(?:it|that) (?:is|was)) (?:actually |really )?")  # "Sorry, it's 4401."
_CONTRAST_MARKER = re.compile(r"(?:not|instead of|rather than) ")
TIME_PREPOSITIONS = ("on", "at", "in")
REPLACEMENT_OPENERS = ("call", "name", "the")  # "call it tea"
NOUN_PHRASE_OPENERS = ("the", "my", "to", "on")  # "to the packing list"


def is_bare_apology(marker: Tokens, repair: Tokens) -> bool:
    """Return whether `marker` is a "sorry" that introduces `repair`. ASR often omits the comma after it."""
    return marker[0].text == "sorry" and not (
        is_statement_opener(repair[0].text) or repair[0].text in _APOLOGY_CONTINUATIONS
    )


def get_rejected_alternative(tokens: Tokens) -> Tokens:
    """Return what `strip_contrast` removes, without its marker: "five" for "ten, not five"."""
    kept = strip_contrast(tokens)
    rejected = tokens[: -len(kept)] if count_prefix_tokens(_CONTRAST_MARKER, tokens) else tokens[len(kept) :]
    rejected = rejected[count_prefix_tokens(_CONTRAST_MARKER, rejected) :]
    return rejected[:-1] if rejected and rejected[-1].text == "but" else rejected


def strip_contrast(tokens: Tokens) -> Tokens:
    """Remove the rejected alternative: both "ten, not five" and "not five, ten" give "ten"."""
    if count_prefix_tokens(_CONTRAST_MARKER, tokens):
        start = next((index + 1 for index, token in enumerate(tokens) if token.has_pause or token.text == "but"), 0)
        return tokens[start:] or tokens
    marker_indices = (
        index for index in range(1, len(tokens)) if count_prefix_tokens(_CONTRAST_MARKER, tokens[index : index + 2])
    )
    return tokens[: next(marker_indices, len(tokens))]
