"""English grammar of the chat requests that Harken answers without the language model."""

import re

from assistant.language.en.fillers import strip_request_prefix
from assistant.language.en.lexicon import extract_keywords

_ARITHMETIC = re.compile(
    r"\d\s*(?:[+*×÷^]|\s[-/x]\s|plus|minus|times|(?:multiplied|divided) by|(?:percent|%) of)\s*\d|\broot of \d"
)
_OPERATOR_WORD = re.compile(r"\d+|x|plus|minus|times|multiplied|divided|percent|square|cube|root")
_ALGEBRA = re.compile(r"=|\d[a-wyz]\b")
_MAX_OTHER_KEYWORDS = 1  # "What would 17 times 23 come to?"

# Refers to the conversation itself: "which city did I say?", "what were we talking about?".
CONVERSATION_REFERENCE = re.compile(
    r"\b(?:i|we)(?: \w+)? (?:say|said|tell|told|mention|ask|talk|discuss|choose|chose|pick|decide)\w*\b", re.IGNORECASE
)
DATE_REFERENCE = re.compile(
    r"\b(today|tonight|tomorrow|yesterday|ago|how old is|(this|next|last|current) (year|month|week))\b", re.IGNORECASE
)


def is_bare_arithmetic(text: str) -> bool:
    """Return whether `text` asks only for the value of an expression, unlike a word problem, an equation or code."""
    other_keywords = [word for word in extract_keywords(text) if not _OPERATOR_WORD.fullmatch(word)]
    return bool(_ARITHMETIC.search(text)) and len(other_keywords) <= _MAX_OTHER_KEYWORDS and not _ALGEBRA.search(text)


def extract_queried_action(text: str) -> str:
    """Return the predicate of a question such as "did you order the pizza?", or ""."""
    match = re.match(r"(?:did|have) you (?:already |just )?(\w+ .*)", " ".join(strip_request_prefix(text)))
    return match[1] if match else ""


def is_opinion_question(text: str) -> bool:
    """Return whether `text` asks for the listener's view, which a scripted reply can deflect."""
    normalized_text = " ".join(strip_request_prefix(text))
    return bool(re.search(r"^(do|are|would) you\b(?! know)|\bshould i\b|^why (do|am|can't) i\b", normalized_text))
