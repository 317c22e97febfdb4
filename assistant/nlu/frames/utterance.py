"""One utterance in its context, with the slot values that it mentions."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import EncodedSentence
from assistant.entities.grammar import EntitySpan
from assistant.nlu.models.slot_tagger import SlotTagger
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotAct, SlotActType, SlotState
from assistant.nlu.slot_types import EntitySlot, SlotType
from assistant.text.tokens import Tokens, detokenize, get_token_texts, normalize_words, split_words

type SlotTypes = Mapping[str, Mapping[str, SlotType]]  # By skill, then by slot.

_REPLY_TAIL_WORDS = 12  # A reply ends with its question.


def collect_slot_types(intents: Iterable[Intent]) -> SlotTypes:
    """Return each skill's frame. Its commands share the slots that have the same name."""
    slot_types: dict[str, dict[str, SlotType]] = {}
    for intent in intents:
        slot_types.setdefault(intent.skill, {}).update({name: slot.slot_type for name, slot in intent.slots.items()})
    return slot_types


def get_value_key(value: object) -> Hashable:
    """Return the form in which slot values are compared."""
    return normalize_words(value) if isinstance(value, str) else repr(value)


@dataclass(frozen=True)
class Utterance:
    tokens: Tokens
    sentence: EncodedSentence
    state: SlotState
    last_reply: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        return get_token_texts(self.tokens)

    @cached_property
    def sentence_indices(self) -> list[int]:
        """The index of each token's sentence."""
        return [0, *accumulate(not {".", "?", "!"}.isdisjoint(token.separator) for token in self.tokens[:-1])]

    @cached_property
    def reply_acts(self) -> list[SlotAct]:
        return [act for act in self.state.system_acts if not act.age]

    @cached_property
    def requested_slots(self) -> list[str]:
        return [f"{act.skill}.{act.slot}" for act in self.reply_acts if act.type is SlotActType.REQUEST]

    @property
    def vector(self) -> FloatArray:
        return np.concatenate([self.sentence.semantic_vector, self.sentence.syntactic_vector])

    @cached_property
    def features(self) -> list[str]:
        """The features that do not depend on a candidate."""
        features = [
            *self.words,
            *map(" ".join, pairwise(("<start>", *self.words, "<end>"))),
            *(f"reply {word}" for word in split_words(self.last_reply)[-_REPLY_TAIL_WORDS:]),
            *(f"reply act {act.type} {act.slot}" for act in self.reply_acts),
            f"is question {'?' in self.tokens[-1].separator}",
        ]
        return list(dict.fromkeys(features))

    def find_mentions(self, slot_types: SlotTypes, tagger: SlotTagger) -> dict[str, dict[str, list[EntitySpan[Any]]]]:
        """Return the spans of each skill's slots. Grammars find the entities, and `tagger` the other values."""
        types = dict.fromkeys(slot_type for frame in slot_types.values() for slot_type in frame.values())
        entities = {each: each.find_spans(self.words) for each in types if isinstance(each, EntitySlot)}
        mentions = {}
        for skill, frame in slot_types.items():
            mentions[skill] = spans = {
                slot: entities[slot_type] if isinstance(slot_type, EntitySlot) else []
                for slot, slot_type in frame.items()
            }
            tagged_slots = {f"{skill}.{slot}": slot for slot in frame if frame[slot] not in entities}
            for span in tagger.predict(self.sentence, self.requested_slots, tagged_slots):
                slot = tagged_slots[span.slot]
                if (value := frame[slot].parse(detokenize(self.tokens[span.start : span.end]))) is not None:
                    spans[slot].append(EntitySpan(span.start, span.end, value))
        return mentions
