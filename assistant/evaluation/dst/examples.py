"""Converts schema-guided dialogues to the example dialogues of the skill API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

from scipy.optimize import linear_sum_assignment

from assistant.embeddings.encoder import Encoder
from assistant.evaluation.dst.corpus import Dialogue, SchemaElement, Service, Utterance
from assistant.evaluation.dst.schema_adapter import find_keywords, get_skill_name, parse_label
from assistant.nlu.frames.utterance import SlotTypes
from assistant.skills.api import ExampleTurn, SlotAct, SlotActType


@dataclass(frozen=True)
class ServiceMapping:
    """Renames the commands, slots and categorical values of one service to those of the skill `skill`."""

    skill: str
    intents: Mapping[str, str]
    slots: Mapping[str, str]
    values: Mapping[str, str]
    keywords: Mapping[str, str]  # The words to replace in an utterance.

    @classmethod
    def align(cls, source: Service, target: Service, encoder: Encoder) -> Self:
        """Pair the elements of the two schemas one-to-one, by the similarity of their descriptions."""
        slot_pairs = _pair_elements(source.slots, target.slots, encoder)
        values, keywords = {}, {}
        for source_slot, target_slot in slot_pairs:
            source_keywords, target_keywords = find_keywords(source_slot), find_keywords(target_slot)
            for source_index, target_index in _pair_texts([*source_keywords], [*target_keywords], encoder):
                old, new = [*source_keywords][source_index], [*target_keywords][target_index]
                values[old] = new
                if source_keywords[old] != target_keywords[new]:
                    keywords[source_keywords[old]] = new.lower()
        return cls(
            get_skill_name(target.service_name),
            {old.name: new.name for old, new in _pair_elements(source.intents, target.intents, encoder)},
            {old.name: new.name for old, new in slot_pairs},
            values,
            keywords,
        )

    def rewrite_text(self, text: str) -> str:
        return re.sub(r"\w+", lambda match: self.keywords.get(match[0].lower(), match[0]), text)


def map_services(
    sources: Mapping[str, Service], targets: Mapping[str, Service], encoder: Encoder
) -> dict[str, ServiceMapping]:
    """Map each of `sources` to itself, or else to a target of the same domain: "Music_1" to "Music_3"."""
    by_domain = {name.partition("_")[0]: service for name, service in targets.items()}
    return {
        name: ServiceMapping.align(service, target, encoder)
        for name, service in sources.items()
        if (target := targets.get(name) or by_domain.get(name.partition("_")[0]))
    }


def convert_dialogue(
    dialogue: Dialogue, mappings: Mapping[str, ServiceMapping], slot_types: SlotTypes
) -> list[ExampleTurn]:
    """`mappings` must hold every service of `dialogue`."""
    turns: list[ExampleTurn] = []
    goals: dict[str, Mapping[str, Sequence[str]]] = {}  # By service.
    for turn, reply in zip_longest(dialogue.turns, dialogue.turns[1:]):
        if turn.speaker != "USER":
            continue
        text, commands = turn.utterance, []
        values: dict[str, object] = {}
        for frame in turn.frames:
            mapping, old_goal = mappings[frame.service], goals.get(frame.service, {})
            for slot, labels in frame.state.slot_values.items():
                if set(labels).isdisjoint(old_goal.get(slot, ())):
                    label = max(labels, key=lambda label: label in turn.utterance)
                    values |= _parse_value(mapping, slot, label, slot_types)
            goals[frame.service], text = frame.state.slot_values, mapping.rewrite_text(text)
            if intent_name := mapping.intents.get(frame.state.active_intent):
                commands.append(f"{mapping.skill}.{intent_name}")
        # A turn with two frames leaves the previous command for another.
        command = max(commands, key=lambda name: not turns or name != turns[-1].command, default="")
        turns.append(ExampleTurn(text, command, values))
        if reply and reply.speaker == "SYSTEM":
            reply_acts = list(_iter_reply_acts(reply, mappings, slot_types))
            turns[-1] = replace(turns[-1], reply=reply.utterance, reply_acts=reply_acts)
    return turns


def _parse_value(mapping: ServiceMapping, slot: str, label: str, slot_types: SlotTypes) -> dict[str, object]:
    """Return the value by "skill.slot", or nothing if the skill lacks the slot or cannot parse `label`."""
    name = mapping.slots.get(slot, "")
    slot_type = slot_types[mapping.skill].get(name)
    value = parse_label(slot_type, mapping.values.get(label, label)) if slot_type else None
    return {} if value is None else {f"{mapping.skill}.{name}": value}


def _iter_reply_acts(
    reply: Utterance, mappings: Mapping[str, ServiceMapping], slot_types: SlotTypes
) -> Iterator[SlotAct]:
    for frame in reply.frames:
        mapping = mappings[frame.service]
        for act in frame.actions:
            if not (act.act in SlotActType.__members__ and (slot := mapping.slots.get(act.slot))):
                continue
            if (act_type := SlotActType[act.act]) is SlotActType.REQUEST:
                yield SlotAct(act_type, mapping.skill, slot)
                continue
            for label in act.values:
                for value in _parse_value(mapping, act.slot, label, slot_types).values():
                    yield SlotAct(act_type, mapping.skill, slot, value)


def _pair_elements[T: SchemaElement](sources: Sequence[T], targets: Sequence[T], encoder: Encoder) -> list[tuple[T, T]]:
    source_texts, target_texts = (
        [f"{element.name.replace('_', ' ')}: {element.description}" for element in elements]
        for elements in (sources, targets)
    )
    return [(sources[row], targets[column]) for row, column in _pair_texts(source_texts, target_texts, encoder)]


def _pair_texts(sources: Sequence[str], targets: Sequence[str], encoder: Encoder) -> list[tuple[int, int]]:
    similarities = encoder.encode(sources) @ encoder.encode(targets).T
    return list(zip(*linear_sum_assignment(similarities, maximize=True), strict=True))
