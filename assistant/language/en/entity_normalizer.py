"""Normalize ASR output or typed text to tokens for the entity grammars."""

import re

from assistant.language.en.lexicon import FILLED_PAUSES, make_word_set
from assistant.text.tokens import Token, find_tokens, fold_text, join_normalized

_TOKEN = re.compile(
    r"""
      (?P<meridiem> (?<![^\W\d])(?<!['’]) [ap] (?: \ ?\.\ ?m\b\.? | \ m\b ) | (?<=:\d\d)[ap]\b | (?<=at\ \d)[ap]\b )
    | (?P<oclock>   (?<![^\W\d]) o\ ?['’-]?\ ?clock\b )
    | (?P<figure>   \d{4}-\d\d?-\d\d?(?!\d) | \d\d?-\d\d?-\d{4}\b
                  | (?: (?<![\w)%.])[-−] )? (?: (?<![\w.])\. )?
                    \d+ (?: ,\d{3}(?!\d) | \ ?:\ ?\d+ | [./]\d+ )* (?: (?:st|nd|rd|th)\b )? )
    | (?P<range>    (?<=day|mon|tue|ues|wed|eds|thu|hur|urs|fri|sat|sun) (?<!-\w{3}) \ ?[-–]\ ?
                    (?= (?:mon|tue|wed|thu|fri|sat|sun) (?:s|r|rs|\w*days?)? \b (?!-) ) )
    | (?P<letters>  [^\W\d_½¼¾⅓⅔²³]+ (?: ['’][^\W\d_]+ )* )
    | (?P<symbol>   [%+*/×÷^=°$€£¥&√½¼¾⅓⅔²³−] | (?<![^\s\d)])-(?=[\s\d(])
                  | (?<=utc|gmt)-(?=\d) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FILLED_PAUSE = re.compile(FILLED_PAUSES)
_OFTEN_STUTTERED = make_word_set(
    "a an the i me my to for at in on of and it is set add what can you please remind every next"
)
_NUMBER_WORD = re.compile(
    r"\W*\d.*|oh|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|.+teen|.+ty|hundred|thousand|.+illion"
)
_POSSESSIVE_PERIODS = make_word_set("morning's afternoon's evening's night's weekend's")
_MAX_RESTART_TOKENS = 3


def tokenize_normalized(text: str) -> list[Token]:
    """Tokenize `text`, dropping punctuation, fillers, word fragments and restarts."""
    tokens: list[Token] = []
    for token in scan_tokens(text):
        if tokens and _is_word_fragment(tokens[-1], token, text):
            tokens.pop()
        tokens.append(token)
        del tokens[len(tokens) - _count_repeated_tokens(tokens) :]
    return tokens


def normalize_text(text: str) -> str:
    return join_normalized(tokenize_normalized(text))


def scan_tokens(text: str) -> list[Token]:
    """Split into digit groups, symbols and letter runs, in canonical spelling: "6.30P.M." gives "6.30" and "pm"."""
    return [token for token in find_tokens(text, _TOKEN, _normalize_token) if not _FILLED_PAUSE.fullmatch(token.text)]


def _normalize_token(match: re.Match[str]) -> str:
    text = fold_text(match[0]).replace("−", "-")
    match match.lastgroup:
        case "letters" if text in _POSSESSIVE_PERIODS:
            return text.removesuffix("'s")
        case "meridiem":
            return f"{text[0]}m"
        case "oclock":
            return "o'clock"
        case "range":  # "Mon-Wed" is a range, but "Mon-Wed-Fri" is a list.
            return "-"
        case "figure":
            return text.replace(" ", "").replace(",", "")
    return text


def _is_word_fragment(token: Token, next_token: Token, text: str) -> bool:
    """Return whether `token` is a cut-off start of `next_token`: "ti" in "ti- timer", "t" in "t-t-timer"."""
    separator = text[token.end : next_token.start]
    is_cut_off = separator.startswith(("- ", "--", "—")) or (separator == "-" and len(token.text) == 1)
    return is_cut_off and token.text.isalpha() and next_token.text.startswith(token.text)


def _count_repeated_tokens(tokens: list[Token]) -> int:
    """Return how many trailing tokens repeat the tokens immediately before them: "set a, set a"."""
    for size in range(1, _MAX_RESTART_TOKENS + 1):
        if len(tokens) < 2 * size or tokens[-1].text != tokens[-1 - size].text:
            continue
        token_texts = [token.text for token in tokens[-2 * size :]]
        # Names ("Bora Bora") and numbers ("twenty twenty", "to the ninth to the ninth") repeat intentionally.
        is_intentional = any(_NUMBER_WORD.fullmatch(word) or word.endswith(("th", "power")) for word in token_texts)
        if token_texts[:size] == token_texts[size:] and token_texts[0] in _OFTEN_STUTTERED and not is_intentional:
            return size
    return 0
