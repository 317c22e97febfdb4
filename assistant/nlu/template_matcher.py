"""Exact matching of tokens against the intents' example templates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise

from assistant.entities.datetimes import Moment
from assistant.language.en import control_acts, lexicon, slot_cues
from assistant.language.en.fillers import strip_politeness
from assistant.nlu.schema import Intent
from assistant.nlu.slot_filling import is_part_of_free_text
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot, SlotType, is_sentence_slot
from assistant.nlu.templates import ExampleTemplate, SlotSpan
from assistant.text.tokens import Tokens, detokenize, get_token_texts

_MAX_NAME_TOKENS, _MAX_ENTITY_TOKENS = 7, 14


@dataclass(frozen=True)
class TemplateMatch:
    intent: Intent
    tokens: Tokens
    slot_spans: tuple[SlotSpan, ...]
    is_follow_up: bool

    @cached_property
    def free_text_spans(self) -> dict[SlotSpan, FreeTextSlot]:
        typed_spans = ((span, self.intent.slots[span.slot].slot_type) for span in self.slot_spans)
        return {span: slot_type for span, slot_type in typed_spans if isinstance(slot_type, FreeTextSlot)}

    @property
    def is_verbatim(self) -> bool:
        return any(slot_type.is_verbatim and span.start for span, slot_type in self.free_text_spans.items())

    @cached_property
    def match_cost(self) -> float:
        """The number of free-text tokens, plus penalties for pauses in names, adjacent slots and split phrases."""
        names = (
            self.tokens[span.start : span.end - 1]
            for span, slot_type in self.free_text_spans.items()
            if slot_type.is_name
        )
        pause_count = sum(token.has_pause for name in names for token in name)
        adjacent_slot_count = sum(
            left_span.end == right_span.start and not self.tokens[left_span.end - 1].has_pause
            for left_span, right_span in pairwise(self.free_text_spans)
        )
        split_phrase_count = sum(
            slot_type.is_verbatim and _splits_phrase(self.tokens, span.start)
            for span, slot_type in self.free_text_spans.items()
        )
        token_count = sum(span.end - span.start for span in self.free_text_spans)
        return token_count + pause_count + adjacent_slot_count / 2 + 2 * split_phrase_count

    @property
    def anchor_count(self) -> int:
        """The number of tokens outside free-text slots, excluding articles and politeness phrases."""
        free_text_indices = {index for span in self.free_text_spans for index in range(span.start, span.end)}
        anchor_tokens = tuple(token for index, token in enumerate(self.tokens) if index not in free_text_indices)
        return sum(token.text not in lexicon.DETERMINERS for token in strip_politeness(anchor_tokens))

    @property
    def is_valid(self) -> bool:
        """False if the match splits an entity from the free text that it is part of."""
        for left_span, right_span in pairwise(self.slot_spans):
            slot_type = self.intent.slots[right_span.slot].slot_type
            if (
                left_span in self.free_text_spans
                and left_span.end == right_span.start
                and isinstance(slot_type, EntitySlot)
            ):
                previous_word, value = (
                    self.tokens[left_span.end - 1].text,
                    slot_type.parse(detokenize(self.tokens[right_span.start : right_span.end])),
                )
                is_slot_filled = any(span.slot == right_span.slot for span in self.slot_spans if span is not right_span)
                if (
                    previous_word.isdigit()
                    and self.tokens[right_span.start].text.isalpha()
                    and right_span.end - right_span.start == 1
                ):
                    return False
                if (
                    isinstance(value, Moment)
                    and value.part
                    and right_span.end - right_span.start == 1
                    and not value.day
                ):
                    return False  # "parents' evening", "team lunch"
                if not self.free_text_spans[left_span].is_name and is_part_of_free_text(
                    previous_word, self.tokens[right_span.start].text, value, is_slot_filled
                ):
                    return False
        return self.is_follow_up or not self.free_text_spans or self.intent.has_required_phrase(detokenize(self.tokens))


def _splits_phrase(tokens: Tokens, index: int) -> bool:
    """Return whether the tokens on both sides of `index` form one phrase, as in "type out | of office"."""
    bigram = " ".join(get_token_texts(tokens[index - 1 : index + 1]))
    return bool(index and not tokens[index - 1].has_pause and slot_cues.BOUND_BIGRAM.fullmatch(bigram))


class TemplateIndex:
    def __init__(self, intents: Sequence[Intent]) -> None:
        self._templates_by_first_word: dict[str | None, list[tuple[Intent, ExampleTemplate, bool]]] = defaultdict(list)
        for intent in intents:
            for is_follow_up, templates in enumerate((intent.templates, intent.follow_up_templates)):
                for template in templates:
                    for first_word in template.get_first_words():
                        self._templates_by_first_word[first_word].append((intent, template, bool(is_follow_up)))

    def is_first_word(self, word: str) -> bool:
        return word in self._templates_by_first_word

    def find_matches(self, tokens: Tokens, focus_skill: str | None) -> Iterator[TemplateMatch]:
        """Yield every valid match. Follow-up templates apply only to intents of `focus_skill`."""
        token_texts, is_valid_for_type = get_token_texts(tokens), cache(partial(is_valid_slot_span, tokens))
        word_set = frozenset(token_texts)

        def is_valid_for_slot(intent: Intent, slot: str, start: int, end: int) -> bool:
            return is_valid_for_type(intent.slots[slot].slot_type, start, end)

        for intent, template, is_follow_up in (
            *self._templates_by_first_word.get(token_texts[0], ()),
            *self._templates_by_first_word[None],
        ):
            if (not is_follow_up or intent.skill == focus_skill) and template.could_match(word_set):
                candidate_matches = (
                    TemplateMatch(intent, tokens, slot_spans, is_follow_up)
                    for slot_spans in template.find_matches(token_texts, partial(is_valid_for_slot, intent))
                )
                yield from (match for match in candidate_matches if match.is_valid)


def is_valid_slot_span(tokens: Tokens, slot_type: SlotType, start: int, end: int) -> bool:
    """Return whether `tokens[start:end]` can be a value of `slot_type`."""
    if not isinstance(slot_type, FreeTextSlot):
        if slot_cues.NUMERIC_IDIOM.fullmatch(" ".join(get_token_texts(tokens[end - 1 : end + 2]))):
            return False
        is_within_limit = end - start <= _MAX_ENTITY_TOKENS or not isinstance(slot_type, EntitySlot)
        return is_within_limit and slot_type.parse(detokenize(tokens[start:end])) is not None
    if slot_type.is_verbatim:
        return True
    token_texts = get_token_texts(tokens[start:end])
    if control_acts.is_non_final_word(token_texts[-1]) or tokens[start].surface in slot_cues.INDIRECT_OBJECTS:
        return False
    if not is_sentence_slot(slot_type) and slot_cues.RELATIVE_CLAUSE.search(" ".join(token_texts)):
        return False
    if start == 0 and slot_type.is_name and slot_cues.NON_NAME_WORDS & set(token_texts[1:]):
        return False
    return not slot_type.is_name or (
        len(token_texts) <= _MAX_NAME_TOKENS and not slot_cues.NOT_A_NAME.search(" ".join(token_texts))
    )
