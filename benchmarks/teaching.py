"""What one taught example fixes, and what many of them harm.

    python -m benchmarks.teaching [--split train] [--only fixes|harm]

Each phrase of teaching.txt is said and then corrected ("no, I meant ..."), as a user would. Then, with every lesson
loaded, its paraphrases are tried, and so are the skills' examples and public requests, before and after. Failures are
listed for the training half only.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from assistant.events import Route, TurnResult
from assistant.skills.loader import load_skills
from benchmarks.understanding import (
    TOP_INTENT_TO_COMMAND,
    create_dry_run_driver,
    format_ratio,
    load_out_of_scope_sets,
    load_top_rows,
    reset_conversation,
)
from tests.support.dialogue_driver import DialogueDriver


@dataclass
class Case:
    phrase: str
    meaning: str
    paraphrases: list[str] = field(default_factory=list)
    other_values: list[tuple[str, str]] = field(default_factory=list)
    hard_negatives: list[str] = field(default_factory=list)


def load_cases(split: str) -> list[Case]:
    all_cases: list[Case] = []
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        utterance, _, meaning = line.lstrip("+~- ").partition(" => ")
        if line.startswith("+"):
            all_cases[-1].paraphrases.append(utterance)
        elif line.startswith("~"):
            all_cases[-1].other_values.append((utterance, meaning))
        elif line.startswith("-"):
            all_cases[-1].hard_negatives.append(utterance)
        elif line and not line.startswith("#"):
            all_cases.append(Case(utterance, meaning))
    return all_cases[split == "test" :: 2]


def grade_outcome(actual: TurnResult, expected: TurnResult) -> str:
    if actual.intents != expected.intents:
        return "missed"
    if (actual.route, actual.actions) == (expected.route, expected.actions):
        return "done"
    return "asked" if actual.route is Route.ASK else "missed"


def teach_by_dialogue(driver: DialogueDriver, case: Case) -> str:
    """Teach `case` through dialogue, and return the label of the method that succeeded."""
    reset_conversation(driver)
    driver(case.phrase)
    for method, utterance in ("at once", f"no, I meant {case.meaning}"), ("after “learn that”", "learn that"):
        driver(utterance)
        if driver.expects_answer:
            driver("no")
        if any(lesson.phrase == case.phrase for lesson in driver.services.lessons.list_lessons()):
            return method
    return "only by `harken teach add`"


def create_taught_driver(all_cases: Sequence[Case]) -> tuple[DialogueDriver, list[Case]]:
    """Return a driver with the lessons but no side effects of teaching, and the cases that were taught.

    Phrases that NLU already handles correctly are excluded.
    """
    dialogue_taught, directly_taught = create_dry_run_driver(), create_dry_run_driver()
    lesson_cases = [
        case
        for case in all_cases
        if grade_outcome(
            directly_taught.manager.preview_utterance(case.phrase),
            directly_taught.manager.preview_utterance(case.meaning),
        )
        != "done"
    ]
    method_counts = Counter(teach_by_dialogue(dialogue_taught, case) for case in lesson_cases)
    print(f"{len(lesson_cases)} of {len(all_cases)} phrases need a lesson. Learned:", dict(method_counts))
    start_time = time.process_time()
    for case in lesson_cases:
        directly_taught.services.lessons.teach_phrase(case.phrase, case.meaning)
    print(f"CPU time for a lesson: {1000 * (time.process_time() - start_time) / len(lesson_cases):.1f} ms")
    return directly_taught, lesson_cases


def score_fixes(
    before: DialogueDriver, after: DialogueDriver, lesson_cases: Sequence[Case], show_failures: bool
) -> None:
    pairs_by_category = {
        "The phrase, as a recogniser writes it": [(f"{case.phrase.title()}!", case.meaning) for case in lesson_cases],
        "Paraphrases": [(utterance, case.meaning) for case in lesson_cases for utterance in case.paraphrases],
        "Other values": [pair for case in lesson_cases for pair in case.other_values],
    }
    for category, pairs in pairs_by_category.items():
        for phase, driver in ("before", before), ("after", after):
            grades = [
                grade_outcome(_preview_lowercased(driver, utterance), _preview_lowercased(before, meaning))
                for utterance, meaning in pairs
            ]
            done_ratio, asked_ratio = (format_ratio(grades.count(grade), len(pairs)) for grade in ("done", "asked"))
            print(f"{category}, {phase}: done {done_ratio}, asked about {asked_ratio}")
        for (utterance, _), result in zip(pairs, grades, strict=True):
            if show_failures and result != "done":
                print(f"  {result}: {utterance}")
    score_regressions(
        "Look-alikes",
        [utterance for case in lesson_cases for utterance in case.hard_negatives],
        before,
        after,
        show_failures,
    )


def _preview_lowercased(driver: DialogueDriver, text: str) -> TurnResult:
    """Preview `text` and lowercase its actions, because slot values preserve case and the comparison ignores it."""
    outcome = driver.manager.preview_utterance(text)
    return TurnResult("", outcome.route, intents=outcome.intents, actions=tuple(str(outcome.actions).lower().split()))


def score_regressions(
    name: str, texts: Sequence[str], before: DialogueDriver, after: DialogueDriver, show_failures: bool
) -> None:
    changes = Counter()
    for text in texts:
        old_outcome, new_outcome = before.manager.preview_utterance(text), after.manager.preview_utterance(text)
        if (old_outcome.route, old_outcome.intents, old_outcome.actions) != (
            new_outcome.route,
            new_outcome.intents,
            new_outcome.actions,
        ):
            changes["asks" if new_outcome.route is Route.ASK else "acts"] += 1
            if show_failures:
                print(f"  {old_outcome.intents or 'chat'} -> {new_outcome.route.value} {new_outcome.intents}: {text}")
    action_ratio, prompt_ratio = (format_ratio(changes[change_type], len(texts)) for change_type in ("acts", "asks"))
    print(f"{name}: do something else than before {action_ratio}, are now asked about {prompt_ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--only", choices=["fixes", "harm"])
    parser.add_argument("--sample", type=int, default=1500, help="rows of each public set, seeded")
    options = parser.parse_args()
    before, is_training = create_dry_run_driver(), options.split == "train"
    if options.only != "harm":
        score_fixes(before, *create_taught_driver(load_cases(options.split)), is_training)
    if options.only != "fixes":
        after, _ = create_taught_driver(load_cases("train") + ([] if is_training else load_cases("test")))
        public_split = "train" if is_training else "validation"
        intents = [command.intent for skill in load_skills()[0].values() for command in skill.commands.values()]
        intents = [intent for intent in intents if intent.skill != "lesson"]  # These are expected to depend on lessons.
        datasets = {
            "The skills' examples": [pattern.display_text for intent in intents for pattern in intent.templates],
            "TOPv2 requests": [
                request.text for request, _ in load_top_rows(public_split) if request.label in TOP_INTENT_TO_COMMAND
            ],
        } | {
            f"Out of scope, {name}": [row.text for row in rows]
            for name, rows in load_out_of_scope_sets(public_split).items()
        }
        for name, texts in datasets.items():
            score_regressions(
                name, Random(0).sample(texts, min(options.sample, len(texts))), before, after, is_training
            )


if __name__ == "__main__":
    main()
