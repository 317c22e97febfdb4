"""Turns the examples into the trainer's job: the stages of each method, their rows and their hyperparameters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from assistant.errors import HarkenError
from assistant.training.examples import Example, ExampleSet
from assistant.training.job import MAX_SEQUENCE_TOKENS, Method, Row, Stage, StageName
from assistant.training.model import TrainingModel

_MAX_REPLY_CHARS = 2000
_COMPLETION_TOKENS_RANGE = (24, 256)


class _Schedule(NamedTuple):
    learning_rate: float
    rows_per_step: int
    epochs: float
    min_steps: int


_SCHEDULES: dict[StageName, _Schedule] = {
    "sft": _Schedule(1e-3, rows_per_step=2, epochs=1.5, min_steps=24),
    "dpo": _Schedule(5e-5, rows_per_step=2, epochs=1, min_steps=12),
    "reward": _Schedule(3e-4, rows_per_step=2, epochs=1, min_steps=12),
    "rloo": _Schedule(1e-4, rows_per_step=1, epochs=0.33, min_steps=16),
}


def build_stages(
    model: TrainingModel,
    method: Method,
    training_set: ExampleSet,
    held_out_set: ExampleSet,
    has_sft: bool,
    step_count: int | None,
) -> list[Stage]:
    """Return the stages of `method`. `step_count` overrides the number of steps that the schedule gives each."""

    def build_stage(name: StageName, train_rows: list[Row], held_out_rows: list[Row]) -> Stage:
        learning_rate, rows_per_step, epochs, min_steps = _SCHEDULES[name]
        train_rows = [row for row in train_rows if model.count_tokens("".join(row.values())) < MAX_SEQUENCE_TOKENS]
        if not train_rows:
            raise HarkenError(f"Every example is longer than the {MAX_SEQUENCE_TOKENS:,} tokens that training takes.")
        scheduled_steps = max(math.ceil(epochs * len(train_rows) / rows_per_step), min_steps)
        return Stage(name, learning_rate, rows_per_step, step_count or scheduled_steps, train_rows, held_out_rows)

    stages = [build_stage("sft", _build_sft_rows(model, training_set.demonstrations), [])] if has_sft else []
    if method == "sft":
        return stages
    train_pairs, held_out_pairs = (_build_pair_rows(model, item.pairs) for item in (training_set, held_out_set))
    if method == "dpo":
        return [*stages, build_stage("dpo", train_pairs, held_out_pairs)]
    train_prompts, held_out_prompts = (_build_prompt_rows(model, item) for item in (training_set, held_out_set))
    reward_stage = build_stage("reward", train_pairs, held_out_pairs)
    return [*stages, reward_stage, build_stage("rloo", train_prompts, held_out_prompts)]


def select_completion_tokens(model: TrainingModel, demonstrations: Sequence[Example]) -> int:
    """Return a token limit for sampled replies that nine in ten of the user's preferred replies are well within."""
    replies = sorted((example.reply for example in demonstrations), key=len)
    token_count = model.count_tokens(replies[len(replies) * 9 // 10]) * 3 // 2 if replies else 0
    return min(max(token_count, _COMPLETION_TOKENS_RANGE[0]), _COMPLETION_TOKENS_RANGE[1])


def _render_prompt(model: TrainingModel, example: Example, index: int, is_full: bool = False) -> str:
    """Alternate spoken and typed prompts, so that the adapter depends on neither form."""
    messages = model.build_messages(example.prompt, example.context, index % 2 == 0, "full" if is_full else "brief")
    return model.render_prompt(messages)


def _build_sft_rows(model: TrainingModel, examples: Sequence[Example]) -> list[Row]:
    """Use chat's whole prompt. Otherwise the adapter also learns what that prompt does, and the two add up."""
    return [
        {
            "prompt": _render_prompt(model, example, index, is_full=True),
            "completion": example.reply,
            "source": "model-written" if example.is_model_written else "user",
        }
        for index, example in enumerate(examples)
    ]


def _build_pair_rows(model: TrainingModel, pairs: Sequence[Example]) -> list[Row]:
    return [
        {
            "prompt": _render_prompt(model, pair, index),
            "chosen": pair.reply[:_MAX_REPLY_CHARS],
            "rejected": pair.rejected_reply[:_MAX_REPLY_CHARS],
        }
        for index, pair in enumerate(pairs)
    ]


def _build_prompt_rows(model: TrainingModel, examples: ExampleSet) -> list[Row]:
    examples_by_prompt = {example.prompt: example for example in (*examples.demonstrations, *examples.pairs)}
    return [{"prompt": _render_prompt(model, item, index)} for index, item in enumerate(examples_by_prompt.values())]
