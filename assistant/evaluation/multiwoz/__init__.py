"""MultiWOZ: joint goal accuracy, inform and success of the frame tracker, the dialogue policy and five skills."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Literal

from assistant.dialogue.transaction import PolicyResult
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.evaluation import ProgressCallback
from assistant.evaluation.multiwoz.corpus import DOMAINS, Databases, Dialogue, read_databases, read_dialogues
from assistant.evaluation.multiwoz.examples import convert_dialogue, parse_state
from assistant.evaluation.multiwoz.ontology import NO_PREFERENCE_LABELS, Ontology
from assistant.evaluation.multiwoz.skills import declare_skills
from assistant.evaluation.multiwoz.task_success import TaskScorer
from assistant.evaluation.replay import DialogueReplayer, format_slot_values
from assistant.evaluation.report import Case
from assistant.nlu.frames.utterance import SlotTypes, collect_slot_types

HOLD_OUT_INTERVAL = 5  # With the split "dev", every fifth dialogue is scored instead of trained on.


@dataclass(frozen=True)
class Splits:
    name: Literal["dev", "test"]
    databases: Databases
    train_dialogues: Sequence[Dialogue]
    eval_dialogues: Mapping[str, Dialogue]  # By ID.


@dataclass(frozen=True)
class Scores:
    """Each measure is a fraction. One domain's scores cover the dialogues whose goal includes it."""

    dialogues: int
    turns: int
    joint_goal_accuracy: float
    inform: float
    success: float


@dataclass(frozen=True)
class MultiwozResults(Scores):
    split: str
    training_dialogues: int
    domains: dict[str, Scores]
    cases: Sequence[Case]


@dataclass(frozen=True)
class _Outcome:
    """The result of one dialogue, in one domain or in all of them."""

    turn_matches: Sequence[bool]
    is_informed: bool
    is_successful: bool


def read_splits(directory: Path, split: Literal["dev", "test"], limit: int | None = None) -> Splits:
    """Read the data. `limit` is the maximum number of dialogues to score."""
    databases, train_dialogues = read_databases(directory), read_dialogues(directory, "val")
    if split == "test":
        eval_dialogues = read_dialogues(directory, "test")
    else:
        eval_dialogues = {key: train_dialogues.pop(key) for key in list(train_dialogues)[::HOLD_OUT_INTERVAL]}
    selected = dict(islice(((key, each) for key, each in eval_dialogues.items() if each.get_exchanges()), limit))
    if not (train_dialogues and selected):
        raise HarkenError(f"{directory} has too few dialogues to learn from and to score.")
    return Splits(split, databases, list(train_dialogues.values()), selected)


def evaluate_multiwoz(splits: Splits, encoder: Encoder, on_progress: ProgressCallback) -> MultiwozResults:
    on_progress("Declaring the skills", 0)
    foods = {turn.get_state().get("restaurant.food") for each in splits.train_dialogues for turn in each.log}
    skills = declare_skills(Ontology(splits.databases, sorted(filter(None, foods - {*NO_PREFERENCE_LABELS}))))
    slot_types = collect_slot_types(command.intent for skill in skills.values() for command in skill.commands.values())
    examples = [convert_dialogue(dialogue, slot_types) for dialogue in splits.train_dialogues]
    for skill in skills.values():
        skill.dialogues = examples
    replayer = DialogueReplayer(list(skills.values()), encoder, on_progress)
    scorer = TaskScorer(splits.databases, slot_types)
    outcomes: dict[str, list[_Outcome]] = defaultdict(list)
    cases = []
    for dialogue_count, (dialogue_id, dialogue) in enumerate(splits.eval_dialogues.items(), 1):
        results = list(replayer.replay_dialogue(convert_dialogue(dialogue, slot_types)))
        dialogue_outcomes, case = _score_dialogue(dialogue_id, dialogue, results, slot_types, scorer)
        for domain, outcome in dialogue_outcomes.items():
            outcomes[domain].append(outcome)
        cases += [case] if case else []
        on_progress("Following the dialogues", dialogue_count / len(splits.eval_dialogues))
    return MultiwozResults(
        **vars(_compute_scores(outcomes[""])),
        split=splits.name,
        training_dialogues=len(examples),
        domains={domain: _compute_scores(outcomes[domain]) for domain in DOMAINS if outcomes[domain]},
        cases=cases,
    )


def _score_dialogue(
    dialogue_id: str, dialogue: Dialogue, results: Sequence[PolicyResult], slot_types: SlotTypes, scorer: TaskScorer
) -> tuple[dict[str, _Outcome], Case | None]:
    """Return the outcome by domain, with "" for all domains, and a case if anything failed."""
    exchanges, turn_results = dialogue.get_exchanges(), [result.turn_result for result in results]
    expected_states = [parse_state(system_turn, slot_types) for _, system_turn in exchanges]
    actual_states = [
        {f"{skill}.{slot}": value for skill, frame in frames.items() for slot, value in frame.items()}
        for frames in (result.state.slot_state.frames for result in results)
    ]
    wrong_slots = [
        {name for name in expected.keys() | actual.keys() if expected.get(name) != actual.get(name)}
        for expected, actual in zip(expected_states, actual_states, strict=True)
    ]
    outcomes, task_errors = {}, []
    for domain, goal in dialogue.get_domain_goals().items():
        is_informed = scorer.is_informed(domain, goal, turn_results)
        missing_attributes = scorer.find_missing_attributes(domain, goal, turn_results)
        turn_matches = [not any(name.startswith(f"{domain}.") for name in names) for names in wrong_slots]
        outcomes[domain] = _Outcome(turn_matches, is_informed, is_informed and not missing_attributes)
        task_errors += [f"{domain}: no {name}" for name in ["matching venue"] * (not is_informed) + missing_attributes]
    is_informed = all(outcome.is_informed for outcome in outcomes.values())
    outcomes[""] = _Outcome([not names for names in wrong_slots], is_informed, not task_errors)
    if not (task_errors or any(wrong_slots)):
        return outcomes, None
    # The case ends at the first wrong state, because later errors mostly repeat it.
    index = next((index for index, names in enumerate(wrong_slots) if names), len(exchanges) - 1)
    lines = [f"{('User', 'System')[row % 2]}: {turn.natural_text}" for row, turn in enumerate(dialogue.log)]
    expected_text, actual_text = (
        format_slot_values({name: states[index].get(name, "(unset)") for name in wrong_slots[index]})
        for states in (expected_states, actual_states)
    )
    outputs = {"Turn": str(index + 1), "Expected": expected_text, "Tracked": actual_text} if wrong_slots[index] else {}
    outputs |= {"Task": "\n".join(task_errors)} if task_errors else {}
    return outcomes, Case(dialogue_id, {"Dialogue": "\n".join(lines)}, outputs)


def _compute_scores(outcomes: Sequence[_Outcome]) -> Scores:
    turn_matches = [is_match for outcome in outcomes for is_match in outcome.turn_matches]
    return Scores(
        len(outcomes),
        len(turn_matches),
        fmean(turn_matches),
        fmean(outcome.is_informed for outcome in outcomes),
        fmean(outcome.is_successful for outcome in outcomes),
    )
