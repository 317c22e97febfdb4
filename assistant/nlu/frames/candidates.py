"""Generate the candidates for a turn's command and for each slot's new value, with their features.

A value has one or more sources: the utterance mentions it, the system has offered it, another skill's frame holds it,
or it is implicit in the wording ("just me", "I don't mind").
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assistant.entities.grammar import EntitySpan
from assistant.language.en.lexicon import extract_keywords
from assistant.nlu.frames.utterance import Utterance, get_value_key
from assistant.nlu.models.candidate_scorer import Candidate
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SpecialValue

type Mentions = Mapping[str, Mapping[str, Sequence[EntitySpan[Any]]]]  # By skill, then by slot.
type _Evidence = tuple[str, object, list[str]]  # A source, a value and their features.

_LEFT_WINDOW, _RIGHT_WINDOW = 6, 3


@dataclass(frozen=True)
class ValueSources:
    """What the examples show about the values that an utterance does not mention. The keys are "skill.slot"."""

    implicit_values: Mapping[str, Sequence[object]] = field(default_factory=dict)
    source_slots: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The slots whose values it can take over.


def build_intent_candidate(intent: Intent, utterance: Utterance, mentions: Mentions) -> Candidate:
    state, skill = utterance.state, intent.skill
    is_focus = skill == state.focus_skill
    mentioned_slots = [slot for slot, spans in mentions[skill].items() if spans]
    features = [
        f"focus {is_focus} {intent.name == state.intent_name}",
        f"has frame {skill in state.frames} {is_focus}",
        f"transition {state.intent_name} {intent.name}",
        f"mention count {min(len(mentioned_slots), 3)} {is_focus}",
        *(f"mention {intent.name} {slot} {is_focus}" for slot in mentioned_slots),
        *(f"mention {intent.name} {slot}" for slot in mentioned_slots),
        *(f"filled {intent.name} {slot} {is_focus}" for slot in state.frames.get(skill, ())),
        *dict.fromkeys(f"reply act {act.type} {is_focus}" for act in utterance.reply_acts if act.skill == skill),
        *(f"word {intent.name} {word}" for word in dict.fromkeys(utterance.words)),
    ]
    return Candidate(features, [intent.name, f"focus {is_focus}", f"{intent.name} {is_focus}"])


def build_value_candidates(
    skill: str, slot: str, is_addressed: bool, utterance: Utterance, mentions: Mentions, sources: ValueSources
) -> list[tuple[object, Candidate]]:
    """Return the values that could replace the current one. `is_addressed` is whether the turn is for `skill`."""
    state, name = utterance.state, f"{skill}.{slot}"
    frame = state.frames.get(skill, {})
    evidence_by_key: dict[Hashable, list[_Evidence]] = {}
    for evidence in (
        *_iter_mentioned_values(skill, slot, utterance, mentions),
        *_iter_offered_values(skill, slot, utterance),
        *_iter_carried_values(sources.source_slots.get(name, ()), skill, utterance),
        *(("implicit", value, []) for value in sources.implicit_values.get(name, ())),
    ):
        evidence_by_key.setdefault(get_value_key(evidence[1]), []).append(evidence)
    if slot in frame:
        evidence_by_key.pop(get_value_key(frame[slot]), None)
    if not evidence_by_key:
        return []
    situation = [
        f"addressed {is_addressed} focus {skill == state.focus_skill}",
        f"filled {slot in frame} {frame.get(slot) is SpecialValue.NO_PREFERENCE}",
        f"requested {name in utterance.requested_slots} of {min(len(utterance.requested_slots), 2)}",
        f"mention count {min(len(mentions[skill][slot]), 2)}",
    ]
    surroundings = [
        *(f"{slot} after {other}" for other in frame),
        *(f"{slot} with {other}" for other, spans in mentions[skill].items() if spans),
    ]
    candidates = []
    for evidence_list in evidence_by_key.values():
        source, value, _ = evidence_list[0]
        is_implicit = source == "implicit"
        source = "no preference" if value is SpecialValue.NO_PREFERENCE and is_implicit else source
        own_features = [
            *(f"{source} {feature}" for feature in situation),
            *(f"{source} also {other_source}" for other_source, _, _ in evidence_list),
            *(f"{source} {feature}" for _, _, features in evidence_list for feature in features),
        ]
        if is_addressed:
            heads = [source, f"{source} {slot}", f"{source} {name}", *[f"{name} {value}"] * is_implicit]
        else:
            heads = [f"unaddressed {source}"]
        features = [name, *surroundings, *own_features, *(f"{slot} {feature}" for feature in own_features)]
        features += [f"{source} {name} {is_addressed}", *[f"{name} {value}"] * is_implicit]
        candidates.append((value, Candidate(list(dict.fromkeys(features)), heads)))
    return candidates


def _iter_mentioned_values(skill: str, slot: str, utterance: Utterance, mentions: Mentions) -> Iterator[_Evidence]:
    spans, frame = mentions[skill][slot], utterance.state.frames.get(skill, {})
    for index, span in enumerate(spans):
        text = " ".join(utterance.words[span.start : span.end])
        enclosing_spans = [
            (other_slot, other.end - other.start > span.end - span.start)
            for frame_mentions in mentions.values()
            for other_slot, other_spans in frame_mentions.items()
            for other in other_spans
            if other_slot != slot and other.start <= span.start and span.end <= other.end
        ]
        yield (
            "mention",
            span.value,
            [
                f"text {text}",
                f"is canonical {get_value_key(span.value) == get_value_key(text)} {min(span.end - span.start, 3)}",
                f"position {min(index, 2)} of {min(len(spans), 3)}",
                *(f"inside {other_slot} {is_longer}" for other_slot, is_longer in enclosing_spans),
                *(["inside a longer value"] * any(is_longer for _, is_longer in enclosing_spans)),
                *(f"is the value of {other}" for other, value in frame.items() if value == span.value),
                *_extract_span_features(utterance, span.start, span.end),
            ],
        )


def _iter_offered_values(skill: str, slot: str, utterance: Utterance) -> Iterator[_Evidence]:
    skill_acts = [act for act in utterance.state.system_acts if act.skill == skill and act.value is not None]
    acts = [act for act in skill_acts if act.slot == slot]
    value_count = len({get_value_key(act.value) for act in acts})
    for index, act in enumerate(acts):
        yield (
            "offer",
            act.value,
            [
                f"{act.type} age {min(act.age, 3)}",
                f"position {min(index, 2)} of {min(value_count, 3)}",
                f"is latest {act.age == skill_acts[-1].age}",
                f"shares a word {not set(extract_keywords(str(act.value))).isdisjoint(utterance.words)}",
            ],
        )


def _iter_carried_values(source_slots: Sequence[str], skill: str, utterance: Utterance) -> Iterator[_Evidence]:
    state = utterance.state
    known_values = {f"{act.skill}.{act.slot}": act.value for act in state.system_acts if act.value is not None}
    known_values |= {f"{name}.{slot}": value for name, frame in state.frames.items() for slot, value in frame.items()}
    available = [name for name in source_slots if known_values.get(name) not in (None, SpecialValue.NO_PREFERENCE)]
    skills = [name for name in reversed([*state.frames]) if any(each.startswith(f"{name}.") for each in available)]
    own_keys = Counter(map(get_value_key, state.frames.get(skill, {}).values()))
    for name in available:
        source_skill, value = name.partition(".")[0], known_values[name]
        # "The museum" refers to the frame of which one value contains that word.
        descriptions = [source_skill, str(value), *map(str, state.frames.get(source_skill, {}).values())]
        keywords = {word for word in extract_keywords(" ".join(descriptions)) if not word.isdigit()}
        indices = [index for index, word in enumerate(utterance.words) if word in keywords]
        features = [
            f"from {name}",
            f"recency {skills.index(source_skill) if source_skill in skills else None} of {len(skills)}",
            f"is referred to {bool(indices)}",
            f"is in the frame {get_value_key(value) in own_keys}",
            *(feature for index in indices for feature in _extract_span_features(utterance, index, index + 1)),
        ]
        yield "carry", value, features


def _extract_span_features(utterance: Utterance, start: int, end: int) -> list[str]:
    """Describe the words around `[start, end)`, within its sentence."""
    sentence_index = utterance.sentence_indices[start]
    indices = [index for index, each in enumerate(utterance.sentence_indices) if each == sentence_index]
    left = [*reversed(utterance.words[indices[0] : start]), *["<start>"] * 3]
    right = [*utterance.words[end : indices[-1] + 1], *["<end>"] * 2]
    return [
        f"left {left[0]}",
        f"second left {left[1]}",
        f"left bigram {left[1]} {left[0]}",
        f"right {right[0]}",
        f"right bigram {right[0]} {right[1]}",
        f"sentence {utterance.words[indices[0]]} {'?' in utterance.tokens[indices[-1]].separator}",
        *(f"near left {word}" for word in left[:3]),
        *(f"before {word}" for word in left[:_LEFT_WINDOW]),
        *(f"after {word}" for word in right[:_RIGHT_WINDOW]),
    ]
