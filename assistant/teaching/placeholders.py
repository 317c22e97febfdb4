"""Placeholders: slot values that occur in both a taught phrase and its meaning, and that any value may replace."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.numbers import NUMBER
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot, SlotType
from assistant.nlu.template_matcher import is_valid_slot_span
from assistant.nlu.templates import ExampleTemplate, SlotNode, TemplateNodes
from assistant.text.tokens import Tokens, detokenize, get_token_texts, join_normalized

_BARE_NUMBER = EntitySlot(NUMBER, "a number")  # "give me five" for "a timer for five minutes"


class TokenSpan(NamedTuple):
    start: int
    end: int

    def overlaps_with(self, other: TokenSpan) -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class SlotPlaceholder:
    intent: Intent
    slot: str
    slot_type: SlotType
    phrase_span: TokenSpan
    meaning_span: TokenSpan


type PlaceholderBindings = Mapping[SlotPlaceholder, TokenSpan]  # The span of each placeholder's value in an utterance.


def find_placeholders(phrase: Tokens, meaning: Tokens, hypotheses: Sequence[IntentHypothesis]) -> list[SlotPlaceholder]:
    """Return the placeholders, or an empty list if the rest of `phrase` would be too short to identify it."""
    placeholders: list[SlotPlaceholder] = []
    for hypothesis in hypotheses:
        for slot, value in hypothesis.values.items():
            for slot_type, phrase_span, meaning_span in _iter_shared_spans(
                hypothesis.intent.slots[slot].slot_type, value, phrase, meaning
            ):
                if not any(
                    phrase_span.overlaps_with(other.phrase_span) or meaning_span.overlaps_with(other.meaning_span)
                    for other in placeholders
                ):
                    placeholders.append(SlotPlaceholder(hypothesis.intent, slot, slot_type, phrase_span, meaning_span))
                    break
    literal_text = remove_spans(phrase, (placeholder.phrase_span for placeholder in placeholders))
    return (
        sorted(placeholders, key=lambda placeholder: placeholder.phrase_span)
        if extract_keywords(literal_text) or len(literal_text.split()) > 1
        else []
    )


def may_share_value(phrase: Collection[str], meaning: str) -> bool:
    """Return False only if `find_placeholders` would find nothing.

    A number may be spelled out in one of `phrase` and `meaning` and written in digits in the other.
    """
    has_digit = any(character.isdigit() for character in "".join(phrase) + meaning)
    return not set(extract_keywords(meaning)).isdisjoint(phrase) or (
        has_digit and bool(NUMBER.find_spans(list(phrase)))
    )


def match_placeholders(
    phrase: Tokens, placeholders: Sequence[SlotPlaceholder], tokens: Tokens
) -> PlaceholderBindings | None:
    """Return the bindings with which `tokens` match `phrase` exactly, or None."""
    nodes: TemplateNodes = get_token_texts(phrase)
    for index, placeholder in reversed(list(enumerate(placeholders))):
        nodes = (
            *nodes[: placeholder.phrase_span.start],
            SlotNode(str(index), ()),
            *nodes[placeholder.phrase_span.end :],
        )
    matches = ExampleTemplate(nodes, "").find_matches(
        get_token_texts(tokens),
        lambda slot, *span: is_valid_slot_span(tokens, placeholders[int(slot)].slot_type, *span),
    )
    return next(
        (
            {placeholders[int(slot_span.slot)]: TokenSpan(slot_span.start, slot_span.end) for slot_span in slot_spans}
            for slot_spans in matches
        ),
        None,
    )


def replace_spans(tokens: Tokens, values: Mapping[TokenSpan, str]) -> str:
    pieces = [token.surface + (token.separator or " ") for token in tokens]
    for span, value in sorted(values.items(), reverse=True):
        pieces[span.start : span.end] = [value + (tokens[span.end - 1].separator or " ")]
    return "".join(pieces).strip()


def remove_spans(tokens: Tokens, spans: Iterable[TokenSpan]) -> str:
    return join_normalized(tokenize(replace_spans(tokens, dict.fromkeys(spans, ""))))


def get_span_text(tokens: Tokens, span: TokenSpan) -> str:
    return detokenize(tokens[span.start : span.end])


def find_value_span(value: object, tokens: Tokens) -> TokenSpan | None:
    """Return the span of a free-text `value` in `tokens`. For a list, it runs from the first item to the last."""
    token_texts, spans = get_token_texts(tokens), []
    for item in value if isinstance(value, list) else [value]:
        item_texts = get_token_texts(tokenize(str(item)))
        starts = (
            start
            for start in range(len(token_texts))
            if item_texts and token_texts[start : start + len(item_texts)] == item_texts
        )
        if (start := next(starts, None)) is None:
            return None
        spans.append(TokenSpan(start, start + len(item_texts)))
    return TokenSpan(min(spans).start, max(spans).end) if spans else None


def _iter_shared_spans(
    slot_type: SlotType, value: object, phrase: Tokens, meaning: Tokens
) -> Iterator[tuple[SlotType, TokenSpan, TokenSpan]]:
    if isinstance(slot_type, FreeTextSlot):
        if (phrase_span := find_value_span(value, phrase)) and (meaning_span := find_value_span(value, meaning)):
            yield slot_type, phrase_span, meaning_span
    elif isinstance(slot_type, EntitySlot):
        for entity_type in (slot_type, _BARE_NUMBER):
            for phrase_entity in entity_type.find_spans(get_token_texts(phrase)):
                for meaning_entity in entity_type.find_spans(get_token_texts(meaning)):
                    if (
                        phrase_entity.value == meaning_entity.value
                        and join_normalized(phrase[phrase_entity.start : phrase_entity.end]) != "one"
                    ):
                        yield (
                            entity_type,
                            TokenSpan(phrase_entity.start, phrase_entity.end),
                            TokenSpan(meaning_entity.start, meaning_entity.end),
                        )
