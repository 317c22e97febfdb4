"""The parser combinators in which the entity grammars are written.

A rule parses words from a position and returns every parse. In a rule, a string represents literal words: "the? day
after|following" is three terms, where `|` separates alternatives and `?` makes a term optional. No rule is recursive,
so the work at each position is bounded and a search is linear in the input length.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any, Protocol

END_TOKEN = "<end>"
_DIGITS_KEY = "<figure>"
_ANY_WORD_KEY = "<any>"


def _get_word_key(word: str) -> str:
    """Return the form of `word` that is looked up in a first set."""
    return _DIGITS_KEY if word.lstrip("-.")[:1].isdecimal() else word


class ParserInput:
    """The words to parse, and the memo table of the rules' results."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = [*words, END_TOKEN]
        self.keys = [_get_word_key(word) for word in self.words]
        self.memo: dict[tuple[int, int], Sequence[tuple[int, Any]]] = {}


@dataclass(frozen=True)
class Rule[T]:
    """`match_at` returns (end, value) pairs, best first. `first_set` holds the words that a parse can begin with."""

    match_at: Callable[[ParserInput, int], Sequence[tuple[int, T]]]
    first_set: frozenset[str]
    is_nullable: bool = False  # It can match empty input.
    discards_value: bool = False  # Its value is not passed to the enclosing sequence's `convert`.

    @property
    def accepts_any_key(self) -> bool:
        """Whether `match_at` must be tried even at a word that is not in `first_set`."""
        return self.is_nullable or _ANY_WORD_KEY in self.first_set


def map_sequence[T](*parts: Rule[Any] | str, convert: Callable[..., T | None]) -> Rule[T]:
    """Match `parts` in sequence. `convert` receives their values, and rejects a parse by returning None."""
    steps = [
        step for part in parts for step in (map(_match_literal, part.split()) if isinstance(part, str) else [part])
    ]

    checked_steps = [(step, step.accepts_any_key) for step in steps]

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, T]]:
        paths: list[tuple[int, tuple[Any, ...]]] = [(start, ())]
        for step, accepts_any_key in checked_steps:
            paths = [
                (end, values if step.discards_value else (*values, value))
                for position, values in paths
                if accepts_any_key or parser_input.keys[position] in step.first_set
                for end, value in step.match_at(parser_input, position)
            ]
            if not paths:
                return []
        return [(end, value) for end, values in paths if (value := convert(*values)) is not None]

    first_required_index = next((index for index, step in enumerate(steps) if not step.is_nullable), len(steps))
    return Rule(
        match_at,
        frozenset().union(*(step.first_set for step in steps[: first_required_index + 1])),
        first_required_index == len(steps),
    )


def match_sequence[T](*parts: Rule[T] | Rule[None] | str) -> Rule[T]:
    """Match `parts` in sequence, and return the value of the only part that has one."""
    return map_sequence(*parts, convert=lambda value: value)


def match_any[T](*choices: Rule[T]) -> Rule[T]:
    """Match any of `choices`. Among parses of equal length, the earlier choice takes priority."""
    choices_by_first_word: dict[str, list[Rule[T]]] = {}
    for choice in choices:
        for word in choice.first_set:
            choices_by_first_word.setdefault(word, []).append(choice)

    def match_at(parser_input: ParserInput, start: int) -> Sequence[tuple[int, T]]:
        key = (id(choices_by_first_word), start)
        if key not in parser_input.memo:
            candidates = choices_by_first_word.get(parser_input.keys[start], ())
            parser_input.memo[key] = [parse for choice in candidates for parse in choice.match_at(parser_input, start)]
        return parser_input.memo[key]

    return Rule(match_at, frozenset(choices_by_first_word))


def match_phrases[T](values: Mapping[str, T]) -> Rule[T]:
    """Match any of the literal phrases that are the keys of `values`, and return its value."""

    def make_phrase_rule(phrase: str, value: T) -> Rule[T]:
        if " " not in phrase:
            return Rule(lambda _, start: [(start + 1, value)], frozenset(phrase.split("|")))
        return map_sequence(phrase, convert=lambda: value)

    return match_any(*(make_phrase_rule(phrase, value) for phrase, value in values.items()))


def match_digits[T](pattern: str, convert: Callable[..., T | None]) -> Rule[T]:
    """Match one word written in digits. `convert` receives the groups of `pattern`."""
    fullmatch = re.compile(pattern).fullmatch

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, T]]:
        match = fullmatch(parser_input.words[start])
        value = convert(*match.groups()) if match else None
        return [] if value is None else [(start + 1, value)]

    return Rule(match_at, frozenset([_DIGITS_KEY]))


def match_words(predicate: Callable[[str], bool], max_count: int) -> Rule[str]:
    """Match 1 to `max_count` words of letters that satisfy `predicate`, and return them joined by spaces.

    `match_any` dispatches on the first word, so the rule cannot begin one of its choices.
    """

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, str]]:
        window = parser_input.words[start : start + max_count]
        words = list(takewhile(lambda word: word[0].isalpha() and predicate(word), window))
        return [(start + count, " ".join(words[:count])) for count in range(len(words), 0, -1)]

    return Rule(match_at, frozenset([_ANY_WORD_KEY]))


def match_optional[T](part: Rule[T], default: T | None = None) -> Rule[T | None]:
    accepts_any_word = _ANY_WORD_KEY in part.first_set

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, T | None]]:
        is_candidate = accepts_any_word or parser_input.keys[start] in part.first_set
        return [*(part.match_at(parser_input, start) if is_candidate else ()), (start, default)]

    return Rule(match_at, part.first_set, is_nullable=True)


def match_repeated[T](part: Rule[T], separator: str, combine: Callable[[T, T], T | None], max_count: int) -> Rule[T]:
    """Match `part` 1 to `max_count` times, folded by `combine`, which returns None for incompatible values."""
    continuation = match_any(match_sequence(separator, part))

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, T]]:
        parses = list(part.match_at(parser_input, start))
        frontier = parses
        for _ in range(max_count - 1):
            values_by_end: dict[int, T] = {}
            for position, accumulated in frontier:
                for end, value in continuation.match_at(parser_input, position):
                    if end not in values_by_end and (combined := combine(accumulated, value)) is not None:
                        values_by_end[end] = combined
            frontier = list(values_by_end.items())
            parses += frontier
        return parses

    return match_any(Rule(match_at, part.first_set))


def followed_by(choices: str) -> Rule[None]:
    """Assert, without consuming input, that the next word is one of `choices`, which may include `END_TOKEN`."""
    allowed_words = frozenset(choices.split("|"))
    return _make_assertion(lambda parser_input, position: parser_input.words[position] in allowed_words)


def not_followed_by(part: Rule[Any] | str) -> Rule[None]:
    excluded_rule = map_sequence(part, convert=lambda *_: True)
    return _make_assertion(
        lambda parser_input, position: (
            parser_input.keys[position] not in excluded_rule.first_set
            or not excluded_rule.match_at(parser_input, position)
        )
    )


def preceded_by(choices: str) -> Rule[None]:
    """Assert, without consuming input, that the previous word is one of `choices`. `END_TOKEN` matches the start."""
    allowed_words = frozenset(choices.split("|"))
    return _make_assertion(lambda parser_input, position: parser_input.words[position - 1] in allowed_words)


def not_preceded_by(choices: str) -> Rule[None]:
    excluded_words = frozenset(choices.split("|"))
    return _make_assertion(lambda parser_input, position: parser_input.words[position - 1] not in excluded_words)


def not_anywhere_after(choices: str) -> Rule[None]:
    """Assert, without consuming input, that no earlier word is one of `choices`."""
    excluded_words = frozenset(choices.split("|"))
    return _make_assertion(lambda parser_input, position: excluded_words.isdisjoint(parser_input.words[:position]))


def _make_assertion(predicate: Callable[[ParserInput, int], bool]) -> Rule[None]:
    return Rule(
        lambda parser_input, position: [(position, None)] if predicate(parser_input, position) else [],
        frozenset(),
        is_nullable=True,
        discards_value=True,
    )


def _match_literal(choices: str) -> Rule[None]:
    allowed_words, is_optional = frozenset(choices.removesuffix("?").split("|")), choices.endswith("?")

    def match_at(parser_input: ParserInput, start: int) -> list[tuple[int, None]]:
        parses = [(start + 1, None)] if parser_input.words[start] in allowed_words else []
        return [*parses, (start, None)] if is_optional else parses

    return Rule(match_at, frozenset(map(_get_word_key, allowed_words)), is_optional, discards_value=True)


@dataclass(frozen=True)
class EntitySpan[T]:
    """A value and the half-open range `[start, end)` of the words that express it."""

    start: int
    end: int
    value: T


class Token(Protocol):
    """A word in canonical spelling, and its character offsets in the source text."""

    @property
    def text(self) -> str: ...

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Grammar[T]:
    """The grammar of one entity type in one language.

    `find_spans` applies `rule` to the output of `scan_tokens`. `parse` applies `full_text_rule` to the output of
    `normalize_text`.
    """

    def __init__(
        self,
        rule: Rule[T],
        full_text_rule: Rule[T],
        scan_tokens: Callable[[str], Sequence[Token]],
        normalize_text: Callable[[str], str],
    ) -> None:
        self.rule = rule
        self._full_text_rule: Rule[T] = match_sequence(full_text_rule, followed_by(END_TOKEN))
        self._scan_tokens = scan_tokens
        self._normalize_text = normalize_text

    def find_spans(self, words: Sequence[str]) -> list[EntitySpan[T]]:
        """Return the longest match at each position, from left to right, with indices into `words`."""
        tokens = self._scan_tokens(" ".join(words))
        parser_input = ParserInput(token.text for token in tokens)
        word_ends = list(accumulate(len(word) + 1 for word in words))
        # A value cannot begin or end inside a word: "mp3" contains no number.
        word_internal_positions = {
            position for position in range(1, len(tokens)) if tokens[position - 1].end == tokens[position].start
        }
        spans = []
        start = 0
        while start < len(tokens):
            parses = self.rule.match_at(parser_input, start) if parser_input.keys[start] in self.rule.first_set else ()
            parses = [
                parse
                for parse in parses
                if start not in word_internal_positions and parse[0] not in word_internal_positions
            ]
            if not parses:
                start += 1
                continue
            end, value = max(parses, key=lambda parse: parse[0])
            first_word_index, last_word_index = (
                bisect_right(word_ends, tokens[start].start),
                bisect_right(word_ends, tokens[end - 1].end - 1),
            )
            spans.append(EntitySpan(first_word_index, last_word_index + 1, value))
            start = end
        return spans

    def parse(self, text: str) -> T | None:
        """Return the value that all of `text` expresses, or None."""
        parses = self._full_text_rule.match_at(ParserInput(self._normalize_text(text).split()), 0)
        return parses[0][1] if parses else None
