"""SFT, DPO, reward modelling and RLOO, each as a call of its TRL trainer."""

import json
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainerCallback, set_seed
from trl import DPOConfig, DPOTrainer, RewardConfig, RewardTrainer, RLOOConfig, RLOOTrainer, SFTConfig, SFTTrainer

from assistant.training.job import (
    GENERATIONS_PER_PROMPT,
    MAX_SEQUENCE_TOKENS,
    METRICS_FILENAME,
    PROGRESS_PREFIX,
    Metrics,
    Stage,
    TrainerJob,
    get_result_directory,
)
from assistant.training.trainer.models import ModelFactory

_SEED = 0
_CHECKPOINTS_PER_STAGE = 10
_DPO_BETA = 0.1
_KL_COEFFICIENT = 0.05
_REWARD_CENTERING = 0.01  # Keeps the rewards near zero, and so on the scale of the KL penalty.


class _ProgressReporter(TrainerCallback):  # type: ignore[misc]
    def __init__(self, stage: Stage) -> None:
        self._stage_name = stage.name

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: object) -> None:
        if state.is_world_process_zero:
            print(f"\n{PROGRESS_PREFIX}{self._stage_name} {state.global_step / state.max_steps}", flush=True)


class _StageRunner:
    """Each `train_` method returns the trainer after training, and the stage's metrics on the held-out rows."""

    def __init__(self, job: TrainerJob, run_directory: Path) -> None:
        self._job = job
        self._run_directory = run_directory
        self._uses_gpu = job.allow_gpu and torch.accelerator.is_available()
        self._uses_bf16 = self._uses_gpu and torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
        self._models = ModelFactory(Path(job.model_path), torch.bfloat16 if self._uses_bf16 else torch.float32)

    def run_stage(self, stage: Stage) -> None:
        set_seed(_SEED)
        train = {"sft": self.train_sft, "dpo": self.train_dpo, "reward": self.train_reward, "rloo": self.train_rloo}
        trainer, metrics = train[stage.name](stage)
        stage_directory = self._run_directory / stage.name
        trainer.save_model(stage_directory / "result")
        if trainer.is_world_process_zero():
            (stage_directory / "result" / METRICS_FILENAME).write_text(json.dumps(metrics))
            (stage_directory / "result").rename(get_result_directory(self._run_directory, stage.name))
            shutil.rmtree(stage_directory)
        trainer.accelerator.wait_for_everyone()

    def train_sft(self, stage: Stage) -> tuple[Any, Metrics]:
        config = SFTConfig(**self._get_arguments(stage), max_length=MAX_SEQUENCE_TOKENS)
        trainer = SFTTrainer(self._models.create_policy(None), **self._get_inputs(stage, config))
        self._train_from_checkpoint(trainer)
        return trainer, {}  # The gate measures the held-out likelihood, in llama.cpp.

    def train_dpo(self, stage: Stage) -> tuple[Any, Metrics]:
        config = DPOConfig(**self._get_arguments(stage), max_length=MAX_SEQUENCE_TOKENS, beta=_DPO_BETA)
        trainer = DPOTrainer(self._create_sft_policy(), **self._get_inputs(stage, config))
        self._train_from_checkpoint(trainer)
        results = trainer.evaluate()
        return trainer, {
            "dpo_accuracy": results["eval_rewards/accuracies"],
            "dpo_margin": results["eval_rewards/margins"],
        }

    def train_reward(self, stage: Stage) -> tuple[Any, Metrics]:
        config = RewardConfig(
            **self._get_arguments(stage), max_length=MAX_SEQUENCE_TOKENS, center_rewards_coefficient=_REWARD_CENTERING
        )
        trainer = RewardTrainer(self._models.create_reward_model(None), **self._get_inputs(stage, config))
        self._train_from_checkpoint(trainer)
        return trainer, {"reward_accuracy": trainer.evaluate()["eval_accuracy"]}

    def train_rloo(self, stage: Stage) -> tuple[Any, Metrics]:
        """TRL has no PPO trainer. RLOO keeps its clipped objective and KL penalty, and needs no value model."""
        config = RLOOConfig(
            **self._get_arguments(stage, batch_size=GENERATIONS_PER_PROMPT),
            num_generations=GENERATIONS_PER_PROMPT,
            num_generations_eval=GENERATIONS_PER_PROMPT // 2,
            max_completion_length=self._job.max_completion_tokens,
            beta=_KL_COEFFICIENT,
        )
        reward_model = self._models.create_reward_model(get_result_directory(self._run_directory, "reward"))
        reward_model.to(config.device).eval()
        tokenizer = self._models.tokenizer

        def compute_rewards(prompts: Sequence[str], completions: Sequence[str], **_: object) -> Any:
            # The reward model was trained on texts that end with EOS, which TRL strips from `completions`.
            texts = [
                f"{prompt}{reply}{tokenizer.eos_token}" for prompt, reply in zip(prompts, completions, strict=True)
            ]
            batch = tokenizer(texts, return_tensors="pt", padding=True, padding_side="right").to(config.device)
            with torch.inference_mode():
                return reward_model(**batch).logits[:, 0].tolist()

        def evaluate_policy() -> Any:
            set_seed(_SEED)  # The same random numbers before and after reduce the variance of the difference.
            return trainer.evaluate()

        trainer = RLOOTrainer(self._create_sft_policy(), compute_rewards, **self._get_inputs(stage, config))
        initial_results = evaluate_policy()
        self._train_from_checkpoint(trainer)
        results = evaluate_policy()
        return trainer, {
            "reward_before": initial_results["eval_reward"],
            "reward_after": results["eval_reward"],
            "kl_divergence": results["eval_kl"],
        }

    def _create_sft_policy(self) -> Any:
        """TRL freezes a copy of the initial adapter as the reference model of DPO and of the KL penalty."""
        has_sft = any(stage.name == "sft" for stage in self._job.stages)
        return self._models.create_policy(get_result_directory(self._run_directory, "sft") if has_sft else None)

    def _get_arguments(self, stage: Stage, batch_size: int = 1) -> dict[str, Any]:
        """One row makes a batch, which needs the least memory and no padding."""
        return {
            "output_dir": str(self._run_directory / stage.name),
            "learning_rate": stage.learning_rate,
            "warmup_steps": 0.1,
            "num_train_epochs": stage.step_count * stage.rows_per_step / len(stage.train_rows),
            "per_device_train_batch_size": batch_size,
            "per_device_eval_batch_size": batch_size,
            "gradient_accumulation_steps": stage.rows_per_step,
            "save_steps": math.ceil(stage.step_count / _CHECKPOINTS_PER_STAGE),
            "save_total_limit": 2,
            "use_cpu": not self._uses_gpu,
            "bf16": self._uses_bf16,
            "activation_checkpointing": False,
            "pad_to_multiple_of": None,
            "seed": _SEED,
            "disable_tqdm": True,
            "report_to": "none",
        }

    def _get_inputs(self, stage: Stage, config: Any) -> dict[str, Any]:
        return {
            "args": config,
            "train_dataset": Dataset.from_list(stage.train_rows),
            "eval_dataset": Dataset.from_list(stage.held_out_rows) if stage.held_out_rows else None,
            "processing_class": self._models.tokenizer,
            "callbacks": [_ProgressReporter(stage)],
        }

    def _train_from_checkpoint(self, trainer: Any) -> None:
        trainer.train(resume_from_checkpoint=_find_last_checkpoint(Path(trainer.args.output_dir)))


def run_stages(run_directory: Path) -> None:
    job = TrainerJob.read(run_directory)
    runner = _StageRunner(job, run_directory)
    for stage in job.stages:
        if not get_result_directory(run_directory, stage.name).exists():
            runner.run_stage(stage)


def _find_last_checkpoint(stage_directory: Path) -> str | None:
    """Skip a checkpoint that a kill or a full disk left incomplete. Its state file is the last to be written."""
    checkpoints_by_step = {}
    for path in stage_directory.glob("checkpoint-*/trainer_state.json"):
        try:
            checkpoints_by_step[json.loads(path.read_bytes())["global_step"]] = str(path.parent)
        except ValueError:
            continue
    return checkpoints_by_step[max(checkpoints_by_step)] if checkpoints_by_step else None
