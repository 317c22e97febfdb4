"""Selects the training examples from the feedback, and sets some aside for the gate."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackContext, FeedbackRecord, iter_preference_pairs
from assistant.feedback.reranker import is_context_free_prompt, normalize_prompt
from assistant.training.job import Method

MIN_PROMPTS = 12  # Leaves three to hold out.
MAX_PROMPTS = 2000  # The newest are used.
_HELD_OUT_FRACTION = 0.2
_MAX_HELD_OUT_PROMPTS = 50
_MAX_PAIRS_PER_PROMPT = 4


@dataclass(frozen=True)
class Example:
    """A demonstration, or a preference pair if it has a `rejected_reply`."""

    prompt: str
    reply: str
    rejected_reply: str = ""
    context: FeedbackContext = ()
    is_model_written: bool = False


@dataclass(frozen=True)
class ExampleSet:
    demonstrations: list[Example]
    pairs: list[Example]
    records: dict[int, FeedbackRecord]  # The sources of the examples, by ID.

    def select_prompts(self, prompts: set[str]) -> ExampleSet:
        """Return the subset whose normalized prompts are in `prompts`."""
        return ExampleSet(
            [example for example in self.demonstrations if normalize_prompt(example.prompt) in prompts],
            [example for example in self.pairs if normalize_prompt(example.prompt) in prompts],
            {key: record for key, record in self.records.items() if normalize_prompt(record.heard) in prompts},
        )

    @property
    def has_enough_demonstrations(self) -> bool:
        return len(_get_prompts(self.demonstrations)) >= MIN_PROMPTS

    def describe_shortage(self, method: Method) -> str:
        """Return a sentence that says how much more feedback `method` needs, or "" if there is enough."""
        requirements = [
            (self.demonstrations, "a rewrite or a reply rated good", ("sft", "ppo")),
            (self.pairs, "a better and a worse reply, as a rewrite or “try again” gives", ("dpo", "ppo")),
        ]
        for examples, description, methods in requirements:
            if method in methods and (count := len(_get_prompts(examples))) < MIN_PROMPTS:
                return (
                    f"{method.upper()} needs {MIN_PROMPTS} different questions with {description}. "
                    f"You have {count}, so it needs {MIN_PROMPTS - count} more."
                )
        return ""


def collect_examples(records: Mapping[int, FeedbackRecord]) -> ExampleSet:
    ids, rows = list(records), list(records.values())
    used_indices = {index for index, record in enumerate(rows) if record.is_liked}
    demonstrations = [_build_example(rows[index]) for index in sorted(used_indices)]
    pairs_by_prompt: dict[str, list[Example]] = {}
    for chosen, rejected in iter_preference_pairs(rows):
        if len(pairs := pairs_by_prompt.setdefault(rows[chosen].heard, [])) < _MAX_PAIRS_PER_PROMPT:
            pairs.append(_build_example(rows[chosen], rows[rejected].reply))
            used_indices.update((chosen, rejected))
    used_records = {ids[index]: rows[index] for index in sorted(used_indices)}
    newest_prompts = dict.fromkeys(normalize_prompt(record.heard) for record in reversed(used_records.values()))
    examples = ExampleSet(demonstrations, [pair for pairs in pairs_by_prompt.values() for pair in pairs], used_records)
    return examples.select_prompts(set(list(newest_prompts)[:MAX_PROMPTS]))


def split_examples(examples: ExampleSet, method: Method) -> tuple[ExampleSet, ExampleSet]:
    """Return the training set and the held-out set, which share no prompt. Raise `HarkenError` if there are too few.

    Prompts are ranked by a hash, so a later run holds out nearly the same ones, which no earlier adapter has seen.
    """
    if shortage := examples.describe_shortage(method):
        raise HarkenError(shortage)
    demonstrated_prompts, paired_prompts = _get_prompts(examples.demonstrations), _get_prompts(examples.pairs)
    held_out_prompts: set[str] = set()
    for prompts in (demonstrated_prompts, paired_prompts):
        target_count = min(math.ceil(len(prompts) * _HELD_OUT_FRACTION), _MAX_HELD_OUT_PROMPTS)
        candidates = sorted(prompts - held_out_prompts, key=lambda prompt: hashlib.sha256(prompt.encode()).digest())
        held_out_prompts.update(candidates[: max(target_count - len(prompts & held_out_prompts), 0)])
    training_set = examples.select_prompts((demonstrated_prompts | paired_prompts) - held_out_prompts)
    if method != "sft" and not training_set.pairs:
        raise HarkenError("Every question with a better and a worse reply is held out. Rewrite a few more replies.")
    return training_set, examples.select_prompts(held_out_prompts)


def _get_prompts(examples: list[Example]) -> set[str]:
    return {normalize_prompt(example.prompt) for example in examples}


def _build_example(record: FeedbackRecord, rejected_reply: str = "") -> Example:
    """Keep the previous turn only for a follow-up such as "Why?". Other context would only lengthen the sequence."""
    context = () if is_context_free_prompt(record.heard) else record.context[-1:]
    return Example(record.heard, record.reply, rejected_reply, context)
