"""Runs simulated dialogues and aggregates their metrics."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random
from statistics import fmean

from assistant.app import Assistant
from assistant.asr.base import Transcript
from assistant.errors import HarkenError
from assistant.evaluation import ProgressCallback
from assistant.evaluation.simulation.goals import Goal, derive_goals_from_examples, load_builtin_goals
from assistant.evaluation.simulation.task_success import DialogueEvaluator
from assistant.evaluation.simulation.user_simulator import SimulatedUser
from assistant.events import Call, Route, TurnResult
from assistant.nlu.schema import Intent
from assistant.skills.loader import load_skills

SIMULATION_TIME = datetime(2027, 3, 10, 14)  # The dates in goals.toml are relative to this.
MAX_TURNS = 10
_MAX_SAMPLING_ATTEMPTS = 20  # A command is skipped after this many sampled goals fail as direct calls.

type InputChannel = Callable[[str, Random], Transcript]  # Maps a user utterance to what Harken receives.


@dataclass(frozen=True)
class TurnRecord:
    said: str
    heard: str
    reply: str
    actions: list[str]
    acted: bool  # The turn changed state or undid an action.
    wrong: bool
    unasked: bool  # The turn ran a command that no active goal requested.


@dataclass(frozen=True)
class DialogueRecord:
    index: int  # The position in the run. With the seed, it determines the simulated user.
    goal: Call
    success: bool
    repairs: int
    turns: list[TurnRecord]

    @property
    def is_error_free(self) -> bool:
        return self.success and not self.repairs and not any(turn.wrong for turn in self.turns)


@dataclass(frozen=True)
class DialogueMetrics:
    goals: int
    success: float  # Percentage of dialogues.
    first_time: float  # Percentage of dialogues that needed no repair.
    turns: float  # Mean per goal.
    actions: int
    wrong_actions: int
    wrong_commands: int  # The subset of `wrong_actions` with a wrong command; the rest had a wrong slot value.

    @staticmethod
    def from_dialogues(dialogues: Sequence[DialogueRecord]) -> DialogueMetrics:
        turns = [turn for dialogue in dialogues for turn in dialogue.turns]
        return DialogueMetrics(
            goals=len(dialogues),
            success=round(100 * fmean(dialogue.success for dialogue in dialogues), 1),
            first_time=round(100 * fmean(dialogue.is_error_free for dialogue in dialogues), 1),
            turns=round(len(turns) / len(dialogues), 2),
            actions=sum(turn.acted for turn in turns),
            wrong_actions=sum(turn.wrong for turn in turns),
            wrong_commands=sum(turn.wrong and turn.unasked for turn in turns),
        )


@dataclass(frozen=True)
class SimulationReport:
    seed: int
    overall: DialogueMetrics
    commands: dict[str, DialogueMetrics]
    left_out: list[str]  # Commands that failed even as direct calls.
    faulty: list[DialogueRecord]  # Dialogues that failed or needed a repair.


class Simulation:
    """Runs simulated users against `harken`, which must be a dry run with its clock fixed at `SIMULATION_TIME`."""

    def __init__(self, harken: Assistant, channel: InputChannel = lambda text, random: Transcript((text,))) -> None:
        self._harken, self._channel = harken, channel
        harken.batch.process_text("Hello")  # Forces the NLU model to load.
        skills, self._load_errors = load_skills()
        self._intents = {name: command.intent for skill in skills.values() for name, command in skill.commands.items()}
        self._digression_goals = [goal for goal in load_builtin_goals() if not (goal.given or goal.begin)]

    def run(
        self, count: int, seed: int, skill: str | None, on_progress: ProgressCallback = lambda stage, fraction: None
    ) -> SimulationReport:
        """Simulate `count` dialogues, cycling through the goal groups so that a short run covers the most commands."""
        groups = self._build_goal_groups(skill, Random(seed))
        Random(seed).shuffle(groups)
        dialogues: list[DialogueRecord] = []
        attempted_commands = {goal.command for group in groups[:count] for goal in group}
        while groups and len(dialogues) < count:
            group = groups.pop(0)
            if dialogue := self._simulate_dialogue(group, seed, len(dialogues)):
                dialogues.append(dialogue)
                groups.append(group)
            on_progress("Talking", len(dialogues) / count)
        if not dialogues:
            raise HarkenError("No command could be run, even by a direct call. Is its skill switched on and set up?")
        dialogues_by_command = defaultdict(list)
        for dialogue in dialogues:
            dialogues_by_command[dialogue.goal.name].append(dialogue)
        scores = {
            name: DialogueMetrics.from_dialogues(dialogues_by_command[name]) for name in sorted(dialogues_by_command)
        }
        faulty_dialogues = [dialogue for dialogue in dialogues if not dialogue.is_error_free]
        return SimulationReport(
            seed,
            DialogueMetrics.from_dialogues(dialogues),
            scores,
            sorted(attempted_commands - set(scores)),
            faulty_dialogues,
        )

    def _build_goal_groups(self, skill: str | None, random: Random) -> list[list[Goal]]:
        """Return one group per built-in goal, or if `skill` has none, one group of derived goals per command."""
        if builtin_groups := [
            [goal] for goal in load_builtin_goals() if skill in (None, goal.command.partition(".")[0])
        ]:
            return builtin_groups
        intents = [intent for intent in self._intents.values() if intent.skill == skill and intent.examples]
        if not intents:
            skill_names = ", ".join(sorted({intent.skill for intent in self._intents.values() if intent.examples}))
            raise HarkenError(
                " ".join([f"There is no skill called {skill}. There are: {skill_names}.", *self._load_errors.values()])
            )
        goals = derive_goals_from_examples(intents, random)
        groups = ([goal for goal in goals if goal.command == intent.name] for intent in intents)
        return [group for group in groups if group]

    def _simulate_dialogue(self, goals: Sequence[Goal], seed: int, index: int) -> DialogueRecord | None:
        random, channel_random = Random(f"{seed} {index}"), Random(f"room {seed} {index}")
        for _ in range(_MAX_SAMPLING_ATTEMPTS):
            instance = random.choice(goals).sample_instance(random)
            evaluator = DialogueEvaluator(self._harken, self._intents, instance.setup_calls)
            if evaluator.record_expected_effect(instance):
                break
        else:
            return None
        digression_goal = _sample_digression_goal(self._digression_goals, self._intents, instance.goal, random)
        user = SimulatedUser(instance, digression_goal.sample_instance(random), evaluator, self._intents, random)
        evaluator.reset_environment()
        turns: list[TurnRecord] = []
        outcome = TurnResult("", Route.IGNORED)
        while (utterance := user.generate_utterance(outcome)) and len(turns) < MAX_TURNS:
            outcome = self._harken.batch.process_transcript(self._channel(utterance, channel_random))
            is_wrong = evaluator.record_turn_and_detect_error(outcome)
            actions = [f"{action.name} {dict(action.slots)}" for action in outcome.actions if action.ok]
            has_acted = is_wrong or bool(outcome.undone or evaluator.get_mutating_actions(outcome))
            turns.append(
                TurnRecord(
                    utterance,
                    outcome.heard,
                    outcome.reply,
                    actions,
                    has_acted,
                    is_wrong,
                    evaluator.has_unrequested_command(outcome),
                )
            )
        return DialogueRecord(
            index, instance.call, utterance is None and evaluator.is_success, user.repair_count, turns
        )


def _sample_digression_goal(
    goals: Sequence[Goal], intents: Mapping[str, Intent], main_goal: Goal, random: Random
) -> Goal:
    """Sample a goal outside the skill of `main_goal`: a query, or a media, volume or brightness command."""

    def is_eligible(intent: Intent) -> bool:
        is_lightweight = intent.read_only or intent.skill in ("media", "volume", "brightness")
        return is_lightweight and intent.skill != intents[main_goal.command].skill

    return random.choice([goal for goal in goals if is_eligible(intents[goal.command])])
