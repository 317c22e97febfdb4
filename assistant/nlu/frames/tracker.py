"""The frame tracker: selects the command that an utterance is for, and the new value of each of its skill's slots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from assistant.embeddings.encoder import Encoder
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import DialogueContext, FrameAct
from assistant.nlu.frames.candidates import Mentions, ValueSources, build_intent_candidate, build_value_candidates
from assistant.nlu.frames.examples import ExampleDialogue, ExampleTurn
from assistant.nlu.frames.utterance import SlotTypes, Utterance, collect_slot_types, get_value_key
from assistant.nlu.models.candidate_scorer import Candidate, CandidateScorer, TurnCandidates
from assistant.nlu.models.slot_tagger import PredictedSpan, SlotTagger, TaggedSentence
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotState, SpecialValue
from assistant.nlu.slot_types import EntitySlot
from assistant.text.tokens import Tokens, get_token_texts

MAX_TOKENS = 120  # Later tokens are ignored.
_EXAMPLES_PER_SOURCE_OCCURRENCE = 1500  # A value source must occur once in this many turns. A rarer one is label noise.

type _Example = tuple[Utterance, ExampleTurn]
type _ValueGroups = dict[tuple[str, str], list[tuple[object, Candidate]]]  # By (skill, slot).


@dataclass(frozen=True)
class FrameTracker:
    intents: Sequence[Intent]
    slot_types: SlotTypes
    encoder: Encoder
    tagger: SlotTagger
    sources: ValueSources
    intent_scorer: CandidateScorer
    value_scorer: CandidateScorer

    @classmethod
    def train(
        cls,
        intents: Sequence[Intent],
        dialogues: Sequence[ExampleDialogue],
        encoder: Encoder,
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> Self:
        """`dialogues` must have passed `validate_dialogues`."""
        slot_types = collect_slot_types(intents)
        examples: list[_Example] = []
        for dialogue_count, dialogue in enumerate(dialogues, 1):
            examples += _replay_dialogue(dialogue, encoder)
            progress(0.4 * dialogue_count / len(dialogues))
        tagger = SlotTagger.train([_tag_example(*example, slot_types) for example in examples])
        mentions = [utterance.find_mentions(slot_types, tagger) for utterance, _ in examples]
        sources = _collect_value_sources(examples, mentions)
        intent_indices = {intent.name: index for index, intent in enumerate(intents)}
        intent_examples, value_examples = [], []
        for (utterance, turn), turn_mentions in zip(examples, mentions, strict=True):
            intent_input = _build_intent_input(intents, utterance, turn_mentions)
            intent_examples.append((intent_input, [intent_indices.get(turn.command)]))
            groups = _build_value_groups(turn.command.partition(".")[0], utterance, turn_mentions, sources)
            value_examples.append(_label_value_groups(groups, utterance, turn))
        intent_scorer = CandidateScorer.train(intent_examples, lambda fraction: progress(0.5 + 0.15 * fraction))
        value_scorer = CandidateScorer.train(value_examples, lambda fraction: progress(0.65 + 0.35 * fraction))
        return cls(intents, slot_types, encoder, tagger, sources, intent_scorer, value_scorer)

    def parse_utterance(self, text: str, context: DialogueContext) -> FrameAct | None:
        """Return None if `text` neither addresses a command nor updates a frame."""
        if not (tokens := tokenize(text)[:MAX_TOKENS]):
            return None
        utterance = _encode_utterance(tokens, context.slot_state, context.last_reply, self.encoder)
        mentions = utterance.find_mentions(self.slot_types, self.tagger)
        (probabilities,) = self.intent_scorer.predict(_build_intent_input(self.intents, utterance, mentions))
        is_addressed = probabilities.max() > 1 - probabilities.sum()
        intent = self.intents[int(probabilities.argmax())] if is_addressed else None
        groups = _build_value_groups(intent.skill if intent else "", utterance, mentions, self.sources)
        values: dict[str, dict[str, object]] = defaultdict(dict)
        predictions = self.value_scorer.predict(_build_value_input(groups.values(), utterance))
        for ((skill, slot), group), scores in zip(groups.items(), predictions, strict=True):
            if scores.max() > 1 - scores.sum():
                values[skill][slot] = group[scores.argmax()][0]
        if values and not intent:
            intent = next(each for each in self.intents if each.name == context.slot_state.intent_name)
        return FrameAct(intent, dict(values), text) if intent else None


def _encode_utterance(tokens: Tokens, state: SlotState, last_reply: str, encoder: Encoder) -> Utterance:
    """Encode the surface forms, because capitals help the tagger to delimit a name."""
    return Utterance(tokens, encoder.encode_sentence([token.surface for token in tokens]), state, last_reply)


def _replay_dialogue(dialogue: ExampleDialogue, encoder: Encoder) -> Iterator[_Example]:
    """Yield each turn with the state that the labels of the earlier turns give."""
    state, last_reply = SlotState(), ""
    for turn in dialogue:
        if tokens := tokenize(turn.text)[:MAX_TOKENS]:
            yield _encode_utterance(tokens, state, last_reply, encoder), turn
        if intent_name := turn.command or state.intent_name:
            state = state.update_frames(intent_name, turn.updates)
        state, last_reply = state.advance_turn().add_system_acts(turn.reply_acts), turn.reply


def _tag_example(utterance: Utterance, turn: ExampleTurn, slot_types: SlotTypes) -> TaggedSentence:
    """Locate the values that no grammar can find."""
    spans = []
    for name, value in turn.values.items():
        skill, _, slot = name.partition(".")
        if isinstance(value, str) and not isinstance(slot_types[skill][slot], EntitySlot):
            words = get_token_texts(tokenize(value))
            starts = [start for start in range(len(utterance.words)) if utterance.words[start:][: len(words)] == words]
            spans += [PredictedSpan(name, start, start + len(words)) for start in starts[:1] if words]
    return TaggedSentence(utterance.sentence, spans, utterance.requested_slots)


def _collect_value_sources(examples: Sequence[_Example], mentions: Sequence[Mentions]) -> ValueSources:
    """Explain each labelled value that is neither mentioned nor offered: by another skill's slot, or as implicit."""
    source_counts: Counter[tuple[str, str]] = Counter()
    implicit_values: dict[tuple[str, object], list[object]] = defaultdict(list)
    for (utterance, turn), turn_mentions in zip(examples, mentions, strict=True):
        for name, value in turn.values.items():
            (skill, _, slot), key, state = name.partition("."), get_value_key(value), utterance.state
            stated_values = [span.value for span in turn_mentions[skill][slot]]
            stated_values += [act.value for act in state.system_acts if (act.skill, act.slot) == (skill, slot)]
            if key in map(get_value_key, stated_values):
                continue
            source_slots = [
                f"{other_skill}.{other_slot}"
                for other_skill, frame in state.frames.items()
                for other_slot, other_value in frame.items()
                if other_skill != skill and get_value_key(other_value) == key
            ]
            if source_slots and value is not SpecialValue.NO_PREFERENCE:
                source_counts.update((name, source_slot) for source_slot in source_slots)
            else:
                implicit_values[name, key].append(value)
    min_count = len(examples) / _EXAMPLES_PER_SOURCE_OCCURRENCE
    return ValueSources(
        _group_by_slot((name, values[0]) for (name, _), values in implicit_values.items() if len(values) >= min_count),
        _group_by_slot(pair for pair, count in source_counts.items() if count >= min_count),
    )


def _group_by_slot[T](pairs: Iterable[tuple[str, T]]) -> Mapping[str, Sequence[T]]:
    groups: dict[str, list[T]] = {}
    for name, item in pairs:
        groups.setdefault(name, []).append(item)
    return groups


def _build_intent_input(intents: Sequence[Intent], utterance: Utterance, mentions: Mentions) -> TurnCandidates:
    candidates = [build_intent_candidate(intent, utterance, mentions) for intent in intents]
    return TurnCandidates(utterance.features, utterance.vector, [candidates])


def _build_value_groups(
    addressed_skill: str, utterance: Utterance, mentions: Mentions, sources: ValueSources
) -> _ValueGroups:
    """Include the previous skill, because one utterance can accept its offer and then address another skill."""
    return {
        (skill, slot): group
        for skill in dict.fromkeys([utterance.state.focus_skill, addressed_skill])
        for slot in mentions.get(skill, ())
        if (group := build_value_candidates(skill, slot, skill == addressed_skill, utterance, mentions, sources))
    }


def _build_value_input(groups: Iterable[Sequence[tuple[object, Candidate]]], utterance: Utterance) -> TurnCandidates:
    return TurnCandidates(utterance.features, utterance.vector, [[each for _, each in group] for group in groups])


def _label_value_groups(
    groups: _ValueGroups, utterance: Utterance, turn: ExampleTurn
) -> tuple[TurnCandidates, list[int | None]]:
    """Omit a slot whose labelled value is not among its candidates."""
    labelled_groups, labels = [], []
    for (skill, slot), group in groups.items():
        value, keys = turn.values.get(f"{skill}.{slot}"), [get_value_key(each) for each, _ in group]
        if value is None or get_value_key(value) in keys:
            labelled_groups.append(group)
            labels.append(None if value is None else keys.index(get_value_key(value)))
    return _build_value_input(labelled_groups, utterance), labels
