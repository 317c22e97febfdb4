"""Dialogue state tracking on schema-guided dialogues, scored by joint goal accuracy after each user turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.evaluation import ProgressCallback
from assistant.evaluation.dst.augmentation import iter_action_openings
from assistant.evaluation.dst.baseline import LookupTracker
from assistant.evaluation.dst.corpus import Corpus, Frame, Utterance, read_corpus
from assistant.evaluation.dst.examples import convert_dialogue, map_services
from assistant.evaluation.dst.schema_adapter import declare_skill, get_skill_name, parse_label
from assistant.evaluation.replay import DialogueReplayer, format_slot_values
from assistant.evaluation.report import Case
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import SlotValues
from assistant.nlu.frames.utterance import collect_slot_types
from assistant.nlu.slot_types import SlotType
from assistant.text.tokens import join_normalized

type Split = Literal["dev", "test"]

COMPARABILITY_NOTE = (
    "This is a subset of the data set, scored in Harken's own way: it is not comparable with published figures. "
    "Both trackers get the user's words and the recorded system turns with their labelled acts."
)


@dataclass(frozen=True)
class JointGoalAccuracy:
    """Joint goal accuracy, in percent."""

    turns: int
    harken: float
    lookup: float
    empty: float  # The accuracy of an always-empty state.


@dataclass(frozen=True)
class StateTrackingReport:
    data_set: str
    split: Split
    dialogues: int
    joint_goal_accuracy: JointGoalAccuracy
    services: dict[str, JointGoalAccuracy]
    unseen_services: list[str]  # Services whose examples are all transferred from other services.
    cases: Sequence[Case]  # The first wrong state of each dialogue.
    note: str = COMPARABILITY_NOTE


def read_splits(directory: Path, split: Split) -> tuple[Corpus, Corpus]:
    """Return the training and evaluation corpora. If `split` is "dev", half of the dev dialogues are held out."""
    train, dev = read_corpus(directory / "train"), read_corpus(directory / "dev")
    if split == "test":
        return train + dev, read_corpus(directory / "test")
    return train + replace(dev, dialogues=dev.dialogues[1::2]), replace(dev, dialogues=dev.dialogues[::2])


def evaluate_state_tracking(
    name: str, split: Split, train_corpus: Corpus, eval_corpus: Corpus, encoder: Encoder, on_progress: ProgressCallback
) -> StateTrackingReport:
    on_progress("Declaring the skills", 0)
    services = eval_corpus.services
    skills = [declare_skill(service) for service in services.values()]
    slot_types = collect_slot_types(command.intent for skill in skills for command in skill.commands.values())
    mappings = map_services({**train_corpus.services, **services}, services, encoder)
    examples = [
        convert_dialogue(dialogue, mappings, slot_types)
        for original in train_corpus.dialogues
        if all(frame.service in mappings for turn in original.turns for frame in turn.frames)
        for dialogue in (original, *iter_action_openings(original, train_corpus.services))
    ]
    if not examples or not eval_corpus.has_user_frames:
        raise HarkenError(f"{name} has too few labelled turns to learn from and to score.")
    for skill in skills:
        skill.dialogues = examples
    replayer = DialogueReplayer(skills, encoder, on_progress)
    baseline = LookupTracker(services.values(), slot_types, examples)
    results: dict[str, list[tuple[bool, bool, bool]]] = {service: [] for service in sorted(services)}
    cases: dict[int, Case] = {}
    for number, dialogue in enumerate(eval_corpus.dialogues, 1):
        turns = convert_dialogue(dialogue, mappings, slot_types)
        user_turns = [(index, turn) for index, turn in enumerate(dialogue.turns) if turn.speaker == "USER"]
        for (index, turn), result, baseline_frames in zip(
            user_turns, replayer.replay_dialogue(turns), baseline.track_dialogue(turns), strict=True
        ):
            for frame in turn.frames:
                skill_name, goal = get_skill_name(frame.service), frame.state.slot_values
                values, types = result.state.slot_state.frames.get(skill_name, {}), slot_types[skill_name]
                is_match = matches_goal(values, goal, types)
                is_baseline_match = matches_goal(baseline_frames.get(skill_name, {}), goal, types)
                results[frame.service].append((is_match, is_baseline_match, not goal))
                if not is_match:
                    cases.setdefault(number, _build_case(number, dialogue.turns[: index + 1], frame, values))
        on_progress("Following the dialogues", number / len(eval_corpus.dialogues))
    return StateTrackingReport(
        name,
        split,
        len(eval_corpus.dialogues),
        _compute_accuracy([result for service_results in results.values() for result in service_results]),
        {
            service: _compute_accuracy(service_results)
            for service, service_results in results.items()
            if service_results
        },
        sorted(services.keys() - train_corpus.services.keys()),
        list(cases.values()),
    )


def matches_goal(values: SlotValues, goal: Mapping[str, Sequence[str]], slot_types: Mapping[str, SlotType]) -> bool:
    """Return whether `values` has exactly the slots of `goal`, each with one of its annotated values.

    Times are compared after parsing, and text by its normalized words.
    """

    def normalize_value(value: object) -> object:
        return join_normalized(tokenize(value)) if isinstance(value, str) else value

    return values.keys() == goal.keys() and all(
        normalize_value(value) in [normalize_value(parse_label(slot_types[slot], text)) for text in goal[slot]]
        for slot, value in values.items()
    )


def _build_case(number: int, turns: Sequence[Utterance], frame: Frame, values: SlotValues) -> Case:
    expected_values = {slot: " or ".join(labels) for slot, labels in frame.state.slot_values.items()}
    return Case(
        f"Dialogue {number}",
        {"Dialogue": "\n".join(f"{turn.speaker.capitalize()}: {turn.utterance}" for turn in turns)},
        {"Expected": format_slot_values(expected_values), "Tracked": format_slot_values(values)},
    )


def _compute_accuracy(results: Sequence[tuple[bool, bool, bool]]) -> JointGoalAccuracy:
    return JointGoalAccuracy(
        len(results), *(round(100 * sum(column) / len(column), 1) for column in zip(*results, strict=True))
    )
