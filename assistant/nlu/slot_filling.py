"""Slot filling: convert slot spans to typed values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from assistant.entities.datetimes import Moment
from assistant.entities.grammar import EntitySpan
from assistant.language.en import slot_cues
from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.partial_durations import find_partial_durations
from assistant.nlu.dialogue_acts import IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import DurationSlot, EntitySlot, FreeTextSlot, Keywords, Parsed
from assistant.nlu.templates import SlotSpan
from assistant.text.tokens import Tokens, detokenize, get_token_texts

_MAX_PARSED_TOKENS = 24


def fill_slots(
    intent: Intent, tokens: Tokens, slot_spans: Sequence[SlotSpan], is_template_match: bool
) -> IntentHypothesis:
    """Build a hypothesis from `slot_spans`.

    If `is_template_match`, the spans are authoritative. Otherwise they come from the tagger and are reconciled with the
    entities that the grammars find, and `unexplained_words` holds every word that is in no value.
    """
    filler = _SlotFiller(intent, tokens, unused_indices=set() if is_template_match else set(range(len(tokens))))
    for slot_span in slot_spans:
        slot_type = intent.slots[slot_span.slot].slot_type
        if isinstance(slot_type, FreeTextSlot):
            if not (slot_type.is_name and slot_span.slot in filler.free_text_indices):
                filler.free_text_indices.setdefault(slot_span.slot, []).extend(range(slot_span.start, slot_span.end))
        elif is_template_match and (indices := filler.find_text_before_bound(slot_span.start)):
            indices.extend(range(slot_span.start, slot_span.end))  # "until Friday" is parsed whole, or stays as text.
        elif is_template_match or isinstance(slot_type, Parsed):
            is_assigned = filler.try_assign(
                slot_span.slot,
                slot_type.parse(detokenize(tokens[slot_span.start : slot_span.end])),
                slot_span.end,
                slot_span.start,
            )
            for indices in filler.free_text_indices.values():
                if (
                    is_template_match and not is_assigned and indices[-1] == slot_span.start - 1
                ):  # "at six, to watch TV two hours"
                    indices.extend(range(slot_span.start, slot_span.end))
    if not is_template_match:
        filler.assign_entities(slot_spans)
    for slot_name in list(filler.free_text_indices):
        filler.extract_entities_from_text(slot_name)
    filler.reject_partial_durations()
    return filler.build_hypothesis()


def is_part_of_free_text(previous_word: str, first_word: str, value: object, is_slot_filled: bool) -> bool:
    """Return whether `value` is part of the text before it: "book a table for Friday", "the train is at five"."""
    is_complement = first_word in slot_cues.COMPLEMENT_PREPOSITIONS and (is_slot_filled or not _has_time_of_day(value))
    return is_complement or slot_cues.SCHEDULE_VERB.fullmatch(previous_word) is not None


def _has_time_of_day(value: object) -> bool:
    return not isinstance(value, Moment) or value.has_time


@dataclass
class _SlotFiller:
    intent: Intent
    tokens: Tokens
    unused_indices: set[int]  # The tokens that are in no value.
    values: dict[str, object] = field(default_factory=dict)
    # The token indices of each free-text slot.
    free_text_indices: dict[str, list[int]] = field(default_factory=dict)
    unparsed_slots: list[str] = field(default_factory=list)
    is_open_ended: bool = False

    @property
    def entity_slots(self) -> dict[str, EntitySlot]:
        return {
            slot_name: slot.slot_type
            for slot_name, slot in self.intent.slots.items()
            if isinstance(slot.slot_type, EntitySlot)
        }

    def find_text_before_bound(self, start: int) -> list[int] | None:
        """Return the indices of the free text that ends in "until" directly before the token at `start`."""
        if not start or self.tokens[start - 1].text not in slot_cues.BOUND_PREPOSITIONS:
            return None
        return next((indices for indices in self.free_text_indices.values() if indices[-1] == start - 1), None)

    def try_assign(self, slot_name: str, value: object, end: int, start: int | None = None) -> bool:
        """Assign or merge `value` and return True, unless the slot has a value that `value` does not complement."""
        slot_type = self.intent.slots[slot_name].slot_type
        if value is None:
            return False
        if slot_name in self.values:
            if not (isinstance(slot_type, EntitySlot) and slot_type.are_complementary(self.values[slot_name], value)):
                return False
            value = slot_type.merge_values(self.values[slot_name], value)
        self.values[slot_name] = value
        self.unused_indices -= set(range(end if start is None else start, end))
        self.is_open_ended |= (
            end == len(self.tokens) and isinstance(slot_type, EntitySlot) and slot_type.is_open_ended(value)
        )
        return True

    def assign_entities(self, slot_spans: Sequence[SlotSpan]) -> None:
        """Locate the entities with the grammars, and assign each to the slot that the tagger's `slot_spans` select."""
        entity_slots = self.entity_slots
        for slot_type in dict.fromkeys(entity_slots.values()):
            slot_names = [slot_name for slot_name in entity_slots if entity_slots[slot_name] is slot_type]
            for span in slot_type.find_spans(get_token_texts(self.tokens)):
                entity_indices = set(range(span.start, span.end))
                tagged_slots = [
                    slot_span.slot
                    for slot_span in slot_spans
                    if slot_span.slot in slot_names and entity_indices & set(range(slot_span.start, slot_span.end))
                ]
                if not tagged_slots and any(
                    len(entity_indices & set(indices)) > len(entity_indices) / 2
                    for indices in self.free_text_indices.values()
                ):
                    continue
                if any(
                    self.try_assign(slot_name, span.value, span.end, span.start)
                    for slot_name in dict.fromkeys(tagged_slots + slot_names)
                ):
                    self.free_text_indices = {
                        slot_name: [index for index in indices if index not in entity_indices]
                        for slot_name, indices in self.free_text_indices.items()
                    }
        for slot_span in slot_spans:
            if slot_span.slot in entity_slots and slot_span.slot not in self.values:
                span_text = detokenize(self.tokens[slot_span.start : slot_span.end])
                if not self.try_assign(
                    slot_span.slot, entity_slots[slot_span.slot].parse(span_text), slot_span.end, slot_span.start
                ) and re.search(r"\d", span_text):
                    self.unparsed_slots.append(slot_span.slot)
                    self.unused_indices -= set(range(slot_span.start, slot_span.end))  # The policy requests the slot.
        for slot_name, slot in self.intent.slots.items():
            if isinstance(slot.slot_type, Parsed) and slot.required and slot_name not in self.values:
                for start in range(len(self.tokens))[-_MAX_PARSED_TOKENS:]:
                    if value := slot.slot_type.parse(detokenize(self.tokens[start:])):
                        self.try_assign(slot_name, value, len(self.tokens), start)
                        break
        for slot_name, indices in self.free_text_indices.items():
            extended_indices = self._extend_verbatim_span(slot_name, indices)
            self.free_text_indices[slot_name] = self._trim_function_words(extended_indices)
            self.unused_indices -= set(extended_indices)

    def _extend_verbatim_span(self, slot_name: str, indices: list[int]) -> list[int]:
        """Extend a verbatim slot to the end of the utterance, because the tagger may end it a word or two early."""
        slot_type = self.intent.slots[slot_name].slot_type
        if (
            not (indices and isinstance(slot_type, FreeTextSlot) and slot_type.is_verbatim)
            or self.tokens[indices[-1]].has_pause
        ):
            return indices
        remaining_indices = range(indices[-1] + 1, len(self.tokens))
        are_content_words = all(
            extract_keywords(token.text) and token.text not in slot_cues.PARTICLES
            for token in self.tokens[remaining_indices.start :]
        )
        return [*indices, *remaining_indices] if are_content_words else indices

    def extract_entities_from_text(self, slot_name: str) -> None:
        """Move entities from the free text of `slot_name` to their own slots: the time in "call Ann at five"."""
        slot_type = self.intent.slots[slot_name].slot_type
        if not isinstance(slot_type, FreeTextSlot) or slot_type.is_verbatim:
            return
        for entity_slot_name, entity_type in reversed(self.entity_slots.items()):
            indices = self.free_text_indices[slot_name]
            token_texts = get_token_texts(self.tokens[index] for index in indices)
            for span in reversed(entity_type.find_spans(token_texts)):
                if (
                    slot_type.is_name or self._is_command_modifier(span, token_texts, entity_slot_name)
                ) and self.try_assign(entity_slot_name, span.value, 0):
                    indices = (
                        self._trim_function_words(indices[: span.start], trim_end=span.end >= len(indices))
                        + indices[span.end :]
                    )
                    indices = self._trim_function_words(indices, trim_start=True) if span.start == 0 else indices
            self.free_text_indices[slot_name] = indices

    def reject_partial_durations(self) -> None:
        """Mark a length of time as unparsed if the grammar would ignore some of its words: "a brace of minutes"."""
        slot_names = [slot_name for slot_name in self.entity_slots if self._takes_duration(slot_name)]
        if not (slot_names and (phrases := find_partial_durations(self.tokens))):
            return
        phrase_indices = {index for phrase in phrases for index in phrase}
        self.unused_indices -= phrase_indices
        self.unparsed_slots += slot_names
        self.values = {name: value for name, value in self.values.items() if name not in slot_names}
        for slot_name, indices in self.free_text_indices.items():
            slot_type = self.intent.slots[slot_name].slot_type
            if isinstance(slot_type, FreeTextSlot) and slot_type.is_name:
                self.free_text_indices[slot_name] = [index for index in indices if index not in phrase_indices]

    def _takes_duration(self, slot_name: str) -> bool:
        slot, value = self.intent.slots[slot_name], self.values.get(slot_name)
        if value is None:
            return slot.required and isinstance(slot.slot_type, DurationSlot)
        return isinstance(value.delay if isinstance(value, Moment) else value, timedelta)

    def _is_command_modifier(self, span: EntitySpan[object], token_texts: Sequence[str], slot: str) -> bool:
        """Return whether the entity at `span` specifies when to act, instead of being part of the free text."""
        current_value = self.values.get(slot)
        is_series = isinstance(current_value, Moment) and current_value.repeat
        if is_series and isinstance(span.value, Moment) and span.value.limits and span.end == len(token_texts):
            return True  # "every day at 8 to take my pills until Friday"
        if is_part_of_free_text(
            token_texts[span.start - 1] if span.start else "", token_texts[span.start], span.value, slot in self.values
        ):
            return False
        if span.end == len(token_texts):
            return span.start == 0 or token_texts[span.start - 1] not in slot_cues.NOUN_PHRASE_OPENERS
        if span.start == 0 and token_texts[span.end] in slot_cues.LEADING_CONNECTIVES:
            return True
        return (
            _has_time_of_day(span.value)
            and token_texts[span.start] in slot_cues.TIME_ADVERBIAL_OPENERS
            and slot not in self.values
        )

    def _trim_function_words(self, indices: list[int], trim_start: bool = False, trim_end: bool = True) -> list[int]:
        while trim_start and indices and self.tokens[indices[0]].text in slot_cues.LEADING_CONNECTIVES:
            indices = indices[1:]
        while trim_end and indices and self.tokens[indices[-1]].text in slot_cues.TRAILING_FUNCTION_WORDS:
            indices = indices[:-1]
        return indices

    def build_hypothesis(self) -> IntentHypothesis:
        transcript = detokenize(self.tokens)
        for slot_name, slot in self.intent.slots.items():
            slot_type = slot.slot_type
            if isinstance(slot_type, Keywords):
                self.try_assign(slot_name, slot_type.parse(transcript), 0)
                self.unused_indices -= {
                    index for index in self.unused_indices if slot_type.parse(self.tokens[index].text) is not None
                }
            elif isinstance(slot_type, FreeTextSlot) and (indices := self.free_text_indices.get(slot_name)):
                if slot_type.is_name and len(indices) > 1 and self.tokens[indices[-1]].surface == "now":
                    indices = indices[:-1]
                text = detokenize(tuple(self.tokens[index] for index in indices))
                final_punctuation = (
                    re.sub(r"[^?!]", "", self.tokens[indices[-1]].separator) if slot_type.is_verbatim else ""
                )
                if slot_type.is_verbatim or not slot_cues.PLACEHOLDER.fullmatch(text):
                    self.try_assign(slot_name, slot_type.parse(text + final_punctuation), 0)
                self.is_open_ended |= indices[-1] == len(self.tokens) - 1 and not slot_type.is_name
        return IntentHypothesis(
            self.intent,
            self.values,
            transcript,
            unparsed_slots=tuple(self.unparsed_slots),
            is_open_ended=self.is_open_ended,
            unexplained_words=tuple(self.tokens[index].text for index in sorted(self.unused_indices)),
        )
