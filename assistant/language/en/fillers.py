"""Strip the words that carry no content: filled pauses, lead-ins, politeness phrases and hedges."""

import re

from assistant.language.en.lexicon import (
    ADDITIVE_CONNECTIVES,
    ASSISTANT_NAMES,
    DISCOURSE_MARKERS,
    FILLED_PAUSES,
    GREETINGS,
    OPENING_FILLERS,
    THANKS,
)
from assistant.text.tokens import Token, Tokens, count_prefix_tokens, join_normalized, normalize_words, split_words

_FILLER = re.compile(f"{FILLED_PAUSES}|un")  # ASR may transcribe "um" as "un".
_SOFTENERS = "quickly|possibly|maybe"
_REQUEST_MARKERS = (
    r"please|kindly|go ahead and|(?:i want|i need|i'd like|i would like) you to|do me a favou?r and"
    r"|(?:do you think|i was wondering if|i wonder if) you (?:could|can)|be so kind as to|be able to"
    r"|(?:(?:i'm )?sorry|i hate) to (?:\w+ ){1,4}but"
)
# Precedes a command. It omits the words that the NLU interprets: "yes", "actually", "(would you) mind", "try to".
_LEAD_IN = re.compile(
    rf"(?:(?:(?:hey|okay|yo|{GREETINGS}) )?(?:{ASSISTANT_NAMES}|jarvis|nabu|mycroft|alexa) "
    r"|(?:okay|right|so|well) (?:yeah|yes|yep) "
    rf"|(?:{DISCOURSE_MARKERS}|{ADDITIVE_CONNECTIVES}|{_SOFTENERS}|{_REQUEST_MARKERS}|(?:can|could|would|will) you"
    r"|right|alright|all right|quick|(?:sorry )?where were we|let me try (?:that )?again"
    r"|you know what(?! (?:i|the|time|day|it|is|my|this)\b)) )+"
)
# Precedes a chat request. It omits questions about the assistant: "can you really", "would you rather".
_REQUEST_PREFIX = re.compile(
    rf"(?:(?:{OPENING_FILLERS}|{_SOFTENERS}|yes|yeah|(?P<polite>{_REQUEST_MARKERS}"
    r"|(?:can|could|will) you(?! (?:ever|really|still))|would you(?! (?:like|rather|say|ever|have|mind))"
    r"|(?:would|do) you mind|are you able to|i(?:'d| would)? (?:want|need|like|love) you to"
    r"|i was (?:wondering if|hoping) you (?:could|would)|any chance you (?:can|could)|go and|try (?:to|and)"
    r"|be a dear and|see if you can|(?:i'd (?:love|like|appreciate) it|it would be \w+) if you (?:could|would)"
    r"|why don't you|be able to|you can(?= \w+ (?:the|my|it|that)\b))) )*"
)
_POLITENESS_SUFFIX = re.compile(
    rf"(?: (?:please|{THANKS}|for me|harken|will you|would you|if you (?:can|could|would|don't mind)|okay"
    r"|real quick|after all|right away|immediately|at once|as well|too|instead|though|cheers"
    r"|(?:can|could) you do that))+$"
)
_HEDGE = re.compile(r"i (?:think|guess|suppose|believe|reckon)|maybe|probably|perhaps|then|or so")
_PREFERENCE = re.compile(r" (?:(?:would|will|might|should) (?:be (?:better|best|good|fine|great)|do|work)|is better)$")
_MAX_POLITENESS_SUFFIX_TOKENS = 16


def remove_fillers(tokens: Tokens) -> Tokens:
    if join_normalized(tokens) in ("uh huh", "mm hmm"):
        return tokens
    return tuple(token for token in tokens if not _is_filler(token))


def _is_filler(token: Token) -> bool:
    is_lexical = token.surface in ("ER", "UN") or (token.text, token.separator) == ("un", "-")
    return _FILLER.fullmatch(token.text) is not None and not is_lexical


def strip_lead_in(tokens: Tokens) -> Tokens:
    return tokens[count_prefix_tokens(_LEAD_IN, tokens) :] or tokens


def strip_politeness(tokens: Tokens) -> Tokens:
    """Strip the politeness phrases from both ends of `tokens`."""
    tokens = strip_lead_in(tokens)
    match = _POLITENESS_SUFFIX.search(join_normalized(tokens[-_MAX_POLITENESS_SUFFIX_TOKENS:]))
    return tokens[: -match[0].count(" ")] if match else tokens


def strip_hedge(tokens: Tokens) -> Tokens:
    """Strip a trailing hedge or preference, as in "ten minutes, I think" and "Friday would be better"."""
    for index in range(max(1, len(tokens) - 2), len(tokens)):
        if tokens[index - 1].has_pause and _HEDGE.fullmatch(join_normalized(tokens[index:])):
            return tokens[:index]
    preference = _PREFERENCE.search(join_normalized(tokens[-4:]))
    return tokens[: -preference[0].count(" ")] if preference else tokens


def strip_request_prefix(text: str) -> list[str]:
    """Return the words of `text` without leading fillers and politeness phrases."""
    return split_request_prefix(text)[0].split() or split_words(text)


def split_request_prefix(text: str) -> tuple[str, bool]:
    """Return normalized `text` without its prefix, and whether that prefix contains a politeness phrase."""
    normalized_text = normalize_words(text)
    prefix_match = _REQUEST_PREFIX.match(normalized_text)
    assert prefix_match is not None
    return normalized_text[prefix_match.end() :], bool(prefix_match["polite"])
