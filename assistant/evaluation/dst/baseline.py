"""A lexicon-lookup baseline tracker."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from assistant.evaluation.dst.corpus import Service
from assistant.evaluation.dst.schema_adapter import get_skill_name
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.catalog import Catalog
from assistant.nlu.dialogue_acts import SlotValues
from assistant.nlu.frames.examples import ExampleDialogue
from assistant.nlu.frames.utterance import SlotTypes
from assistant.nlu.slot_state import SlotAct, SlotActType
from assistant.nlu.slot_types import EntitySlot
from assistant.text.tokens import get_token_texts

_REJECTION_OR_QUESTION = re.compile(
    r"\b(?:no|not|nope|other|another|else|different)\b|n't\b|^(?:what|which|who|when|is)\b"
)


class LookupTracker:
    """Finds entities and the examples' values, and accepts the system's proposals unless the user rejects or asks."""

    def __init__(self, services: Iterable[Service], slot_types: SlotTypes, examples: Sequence[ExampleDialogue]) -> None:
        def build_lexicon(name: str) -> Catalog:
            values = (turn.values.get(name) for dialogue in examples for turn in dialogue)
            return Catalog(value for value in values if isinstance(value, str))

        self._lexicons = {
            (skill, slot): slot_type if isinstance(slot_type, EntitySlot) else build_lexicon(f"{skill}.{slot}")
            for skill, frame in slot_types.items()
            for slot, slot_type in frame.items()
        }
        self._required_slots = {
            (get_skill_name(service.service_name), slot)
            for service in services
            for intent in service.intents
            for slot in intent.required_slots
        }

    def track_dialogue(self, dialogue: ExampleDialogue) -> Iterator[Mapping[str, SlotValues]]:
        """Yield the values by skill after each user turn."""
        frames: Mapping[str, SlotValues] = {}
        proposals: Sequence[SlotAct] = ()
        for turn in dialogue:
            words = get_token_texts(tokenize(turn.text))
            accepted_acts = () if _REJECTION_OR_QUESTION.search(" ".join(words)) else proposals
            values = {(act.skill, act.slot): act.value for act in accepted_acts}
            values |= {key: span.value for key, each in self._lexicons.items() for span in each.find_spans(words)[:1]}
            for (skill, slot), value in values.items():
                frames = {**frames, skill: {**frames.get(skill, {}), slot: value}}
            yield frames
            proposals = [*filter(self._is_proposal, turn.reply_acts)] if turn.reply_acts else proposals

    def _is_proposal(self, act: SlotAct) -> bool:
        """An offer lists many slots. Accepting it adopts only the required ones, which identify the entity."""
        is_required = (act.skill, act.slot) in self._required_slots
        return act.type is SlotActType.CONFIRM or (act.type is SlotActType.OFFER and is_required)
