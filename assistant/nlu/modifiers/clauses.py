"""The parsing services and the queries that all modifiers share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from assistant.entities.datetimes import Moment
from assistant.entities.grammar import EntitySpan
from assistant.language.en import modifier_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.intent_ranker import SegmentAnalysis
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

_MAX_SPLIT_POINTS = 4


@dataclass(frozen=True)
class ClauseParser:
    analyze_segment: Callable[[Tokens], SegmentAnalysis]
    parse_clause: Callable[[Tokens], list[DialogueAct]]  # Applies modifiers. Pass it fewer tokens than were received.
    intents: Mapping[str, Intent]
    skill_names: frozenset[str]
    last_command: IntentHypothesis | None
    pending_command: IntentHypothesis | None

    def parse_changes(self, tokens: Tokens) -> list[IntentHypothesis]:
        """Return the top hypothesis of each command in `tokens`, or [] unless they are all state-changing commands."""
        return get_changes(self.parse_clause(tokens)) if tokens else []

    def is_slot_content(self, tokens: Tokens, phrase: Tokens) -> bool:
        """Return whether the best unmodified parse of `tokens` has `phrase` in a sentence or a list item."""
        return any(has_free_text(hypothesis, phrase) for hypothesis in self.analyze_segment(tokens).hypotheses[:1])


def get_changes(acts: Sequence[DialogueAct]) -> list[IntentHypothesis]:
    """Return the top hypothesis of each act, or [] unless all `acts` are state-changing commands."""
    hypotheses = [act.hypotheses[0] for act in acts if isinstance(act, CommandAct)]
    is_all_changes = len(hypotheses) == len(acts) and not any(hypothesis.intent.read_only for hypothesis in hypotheses)
    return hypotheses if is_all_changes else []


def list_free_texts(hypothesis: IntentHypothesis) -> list[str]:
    """Return the normalized sentences and list items of `hypothesis`. Names are excluded."""
    return [
        join_normalized(tokenize(str(text)))
        for name, value in hypothesis.values.items()
        if isinstance(slot_type := hypothesis.intent.slots[name].slot_type, FreeTextSlot) and not slot_type.is_name
        for text in (value if isinstance(value, list) else [value])
    ]


def has_free_text(hypothesis: IntentHypothesis, phrase: Tokens) -> bool:
    return any(f" {join_normalized(phrase)} " in f" {text} " for text in list_free_texts(hypothesis))


@lru_cache(maxsize=32)  # Every modifier scans the same clause.
def find_time_spans(tokens: Tokens) -> Sequence[EntitySpan[Moment]]:
    return tuple(MOMENT.find_spans(get_token_texts(tokens)))


def format_clause(tokens: Tokens) -> str:
    """Return the text of `tokens` without its sentence capital."""
    first = tokens[0]
    is_proper_noun = first.text.partition("'")[0] == "i" or first.text.endswith("'s")
    return detokenize(tokens if is_proper_noun else (replace(first, surface=first.surface.lower()), *tokens[1:]))


def get_entity_slots(intent: Intent) -> dict[str, EntitySlot]:
    return {name: slot.slot_type for name, slot in intent.slots.items() if isinstance(slot.slot_type, EntitySlot)}


def get_time_values(hypothesis: IntentHypothesis) -> dict[str, Moment]:
    return {name: value for name, value in hypothesis.values.items() if isinstance(value, Moment)}


def iter_clause_pairs(tokens: Tokens) -> Iterator[tuple[Tokens, Tokens, Tokens]]:
    """Yield (left, coordinator, right) for the first conjunctions and pauses in `tokens`, from left to right."""
    split_count, right_start = 0, 0
    for index in range(1, len(tokens) - 1):
        length = count_prefix_tokens(modifier_cues.COORDINATOR, tokens[index:-1][:3])
        if index > right_start and (length or tokens[index - 1].has_pause) and split_count < _MAX_SPLIT_POINTS:
            split_count, right_start = split_count + 1, index + length
            yield tokens[:index], tokens[index:right_start], tokens[right_start:]
