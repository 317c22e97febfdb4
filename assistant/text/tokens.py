"""Language-neutral tokenization.

A token keeps its surface form and source span, so that a slot value keeps its casing and punctuation. A language
supplies the token pattern and the canonical spellings.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Token:
    text: str  # The canonical spelling: lowercase, without surrounding punctuation.
    surface: str
    separator: str  # The characters between this token and the next.
    start: int = field(compare=False)  # The offset in the source text. Equal phrases compare equal at any offset.

    @property
    def end(self) -> int:
        return self.start + len(self.surface)

    @property
    def has_pause(self) -> bool:
        return _PAUSE.search(self.separator) is not None


type Tokens = tuple[Token, ...]

_PAUSE = re.compile(r"[,;:.!?—–…]|\s-|-\s")
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def find_tokens(text: str, pattern: re.Pattern[str], normalize: Callable[[re.Match[str]], str]) -> Tokens:
    """Return a token for each match of `pattern` in `text`. `normalize` returns a match's canonical spelling."""
    matches = list(pattern.finditer(text))
    separator_ends = [match.start() for match in matches[1:]] + [len(text)]
    return tuple(
        Token(normalize(match), match[0], text[match.end() : separator_end], match.start())
        for match, separator_end in zip(matches, separator_ends, strict=False)
    )


def fold_text(text: str) -> str:
    """Return `text` in lowercase, with ASCII apostrophes."""
    return text.lower().replace("’", "'")


def split_words(text: str) -> list[str]:
    """Return the folded words of `text`, for matching that needs neither spans nor punctuation."""
    return WORD.findall(fold_text(text))


def normalize_words(text: str) -> str:
    """Join the folded words of `text` with single spaces."""
    return " ".join(split_words(text))


def get_token_texts(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def join_normalized(tokens: Iterable[Token]) -> str:
    """Join the lowercase token texts with single spaces: the form in which phrases are compared."""
    return " ".join(get_token_texts(tokens))


def detokenize(tokens: Tokens) -> str:
    """Return the original text of `tokens`, without the trailing punctuation."""
    if not tokens:
        return ""
    text = "".join(token.surface + (token.separator or " " * token.surface[-1].isalpha()) for token in tokens[:-1])
    text += tokens[-1].surface
    if text.count('"') % 2:  # A quotation extends to the boundary of the slot.
        text = text + '"' if '"' in tokens[-1].separator else '"' + text
    return " ".join(text.split())


def count_prefix_tokens(pattern: re.Pattern[str], tokens: Tokens) -> int:
    """Return how many leading tokens `pattern` matches. Its input is each token's text followed by a space."""
    match = pattern.match(join_normalized(tokens) + " ")
    return match[0].count(" ") if match else 0
