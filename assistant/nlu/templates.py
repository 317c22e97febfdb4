"""The example template syntax: "{set|start} a timer for [five minutes](duration)".

A template both generates training sentences and matches utterances exactly, with any valid value in each slot.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random
from typing import NamedTuple

from assistant.errors import HarkenError
from assistant.language.en.command_cues import expand_contractions
from assistant.language.en.tokenizer import tokenize
from assistant.text.sentences import capitalize_first
from assistant.text.tokens import get_token_texts


class SlotSpan(NamedTuple):
    """`tokens[start:end]` fill `slot`."""

    slot: str
    start: int
    end: int


class AlternationNode(NamedTuple):
    options: tuple[TemplateNodes, ...]


class SlotNode(NamedTuple):
    slot: str
    value: TemplateNodes


type TemplateNodes = tuple[str | AlternationNode | SlotNode, ...]
type SlotSpanPredicate = Callable[[str, int, int], bool]

_TOKEN = re.compile(r"\]\((\w+)\)|[][{|}]|[^][{|}]+")


@dataclass(frozen=True)
class ExampleTemplate:
    nodes: TemplateNodes
    source: str

    @staticmethod
    def parse(example: str) -> ExampleTemplate:
        tokens = _TOKEN.finditer(expand_contractions(example.lower()))
        try:
            nodes, closing_token = _parse_sequence(tokens)
        except ValueError:
            closing_token = "?"
        if closing_token:
            raise HarkenError(f"The brackets in the example {example!r} do not pair up.")
        return ExampleTemplate(nodes, example)

    @property
    def display_text(self) -> str:
        """The template's first expansion, with its original spelling and punctuation."""
        text, substitution_count = re.sub(r"\[|\]\(\w+\)", "", self.source), 1
        while substitution_count:
            text, substitution_count = re.subn(r"\{([^{|}]*)[^{}]*\}", r"\1", text)
        text = " ".join(text.split())
        return capitalize_first(text)

    def iter_slot_nodes(self) -> Iterator[SlotNode]:
        return _iter_slot_nodes(self.nodes)

    def get_first_words(self) -> set[str | None]:
        """Return the words that a match can start with. None represents a slot."""
        return _compute_first_set(self.nodes)

    def could_match(self, words: frozenset[str]) -> bool:
        """Run a cheap prefilter that rejects most templates before any slot value is parsed."""
        return all(not words.isdisjoint(alternatives) for alternatives in self._required_word_sets)

    @cached_property
    def _required_word_sets(self) -> list[set[str | None]]:
        """For each mandatory node, the set of words of which at least one must be present."""
        first_word_sets = (_compute_first_set((node,)) for node in self.nodes)
        return [words for words in first_word_sets if not words & {"", None}]

    def sample_sentence(
        self, rng: Random | None, values: Mapping[str, Sequence[TemplateNodes]]
    ) -> tuple[list[str], list[SlotSpan]]:
        """Generate one sentence, drawing slot values from `values` where available.

        If `rng` is None, return the first expansion.
        """
        words: list[str] = []
        slot_spans: list[SlotSpan] = []

        def expand_nodes(nodes: TemplateNodes) -> None:
            for node in nodes:
                if isinstance(node, str):
                    words.append(node)
                elif isinstance(node, AlternationNode):
                    expand_nodes(rng.choice(node.options) if rng else node.options[0])
                else:
                    start = len(words)
                    expand_nodes(rng.choice(values[node.slot]) if rng and node.slot in values else node.value)
                    if len(words) > start:
                        slot_spans.append(SlotSpan(node.slot, start, len(words)))

        expand_nodes(self.nodes)
        return words, slot_spans

    def find_matches(self, words: Sequence[str], is_valid_span: SlotSpanPredicate) -> Iterator[tuple[SlotSpan, ...]]:
        """Yield the slot spans of every way in which the template matches all of `words`."""

        def match_nodes(
            nodes: TemplateNodes, position: int, slot_spans: tuple[SlotSpan, ...]
        ) -> Iterator[tuple[SlotSpan, ...]]:
            for index, node in enumerate(nodes):
                if isinstance(node, str):
                    if position == len(words) or words[position] != node:
                        return
                    position += 1
                    continue
                remaining_nodes = nodes[index + 1 :]
                if isinstance(node, AlternationNode):
                    for option in node.options:
                        yield from match_nodes(option + remaining_nodes, position, slot_spans)
                    return
                follow_set = _compute_first_set(remaining_nodes)
                for end in range(position + 1, len(words) + 1):
                    # Checking the next word is cheaper than parsing the value.
                    is_possible = ("" if end == len(words) else words[end]) in follow_set or None in follow_set
                    if is_possible and is_valid_span(node.slot, position, end):
                        yield from match_nodes(remaining_nodes, end, (*slot_spans, SlotSpan(node.slot, position, end)))
                return
            if position == len(words):
                yield slot_spans

        return match_nodes(self.nodes, 0, ())


def _parse_sequence(tokens: Iterator[re.Match[str]]) -> tuple[TemplateNodes, str]:
    """Return the nodes up to the next closing token, and that token."""
    nodes: list[str | AlternationNode | SlotNode] = []
    for token in tokens:
        if token[0] == "{":
            options, closing_token = [], "|"
            while closing_token == "|":
                option, closing_token = _parse_sequence(tokens)
                options.append(option)
            if closing_token != "}":
                raise ValueError
            nodes.append(AlternationNode(tuple(options)))
        elif token[0] == "[":
            value, closing_token = _parse_sequence(tokens)
            if not closing_token.startswith("]("):
                raise ValueError
            nodes.append(SlotNode(closing_token[2:-1], value))
        elif token[0][0] in "]|}":
            return tuple(nodes), token[0]
        else:
            nodes += _tokenize_literal(token[0])
    return tuple(nodes), ""


@cache
def _tokenize_literal(text: str) -> tuple[str, ...]:
    return get_token_texts(tokenize(text))


def _iter_slot_nodes(nodes: TemplateNodes) -> Iterator[SlotNode]:
    for node in nodes:
        if isinstance(node, SlotNode):
            yield node
        elif isinstance(node, AlternationNode):
            for option in node.options:
                yield from _iter_slot_nodes(option)


def _compute_first_set(nodes: TemplateNodes) -> set[str | None]:
    """Return the words that `nodes` can start with: None for a slot, and "" if they can match empty input."""
    first_set: set[str | None] = set()
    for node in nodes:
        if not isinstance(node, AlternationNode):
            return first_set | {node if isinstance(node, str) else None}
        first_set = first_set.union(*map(_compute_first_set, node.options))
        if "" not in first_set:
            return first_set
        first_set.remove("")
    return first_set | {""}
