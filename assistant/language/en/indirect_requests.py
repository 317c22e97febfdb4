"""Indirect requests: "I need the timer paused", "this laptop needs restarting"."""

import re
from collections.abc import Callable, Iterator

from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import Tokens, count_prefix_tokens

_INFINITIVE_REQUEST = re.compile(
    r"(?:(?:i|we) (?:need|want|would like) to|(?:i|we)'d like to|let's|(?:it's )?time to|you can|you may|can we"
    r"|feel free to|try to|help me) "
)
_GERUND_REQUEST = re.compile(r"(?:(?:would|do) you )?mind |how about ")
_PARTICIPLE_REQUEST = re.compile(
    r"(?:(?:i|we) (?:need|want|would like)|(?:i|we)'d like|(?:can|could) (?:i|we) (?:have|get)|get) "
)
_OPINION = re.compile(r"i (?:think|guess|reckon) ")
_NEEDS = re.compile(r"needs? (?:to be )?")
_PARTICIPLE_SUFFIX = re.compile(r"(\w{2,}?)(?:ed|ing)")
_MAX_SUBJECT_TOKENS = 5


def generate_imperatives(tokens: Tokens, is_verb: Callable[[str], bool]) -> Iterator[Tokens]:
    """Yield the candidate imperative paraphrases of `tokens`."""

    def build_imperatives(participle_index: int, *complements: Tokens) -> Iterator[Tokens]:
        for verb in filter(is_verb, _list_base_forms(tokens[participle_index].text)):
            yield sum(complements, tokenize(f"{verb} "))

    if index := count_prefix_tokens(_INFINITIVE_REQUEST, tokens[:-1]):
        yield tokens[index:]
    elif index := count_prefix_tokens(_GERUND_REQUEST, tokens[:-1]):
        yield from build_imperatives(index, tokens[index + 1 :])
    elif start := count_prefix_tokens(_PARTICIPLE_REQUEST, tokens[:-2]):
        for index in range(start + 1, len(tokens))[:_MAX_SUBJECT_TOKENS]:
            if tokens[index].text.endswith("ed"):
                yield from build_imperatives(index, tokens[start:index], tokens[index + 1 :])
    elif tokens[start := count_prefix_tokens(_OPINION, tokens[:-1])].text in ("the", "my", "this", "that"):
        for index in range(start + 2, len(tokens))[:_MAX_SUBJECT_TOKENS]:
            if length := count_prefix_tokens(_NEEDS, tokens[index:-1]):
                yield from build_imperatives(index + length, tokens[start:index], tokens[index + length + 1 :])


def _list_base_forms(participle: str) -> list[str]:
    """Return candidate base forms, which include the right one for "locked", "paused" and "dimmed"."""
    match = _PARTICIPLE_SUFFIX.fullmatch(participle)
    return [match[1], f"{match[1]}e", match[1][:-1]] if match else []
