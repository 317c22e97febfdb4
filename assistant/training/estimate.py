"""A rough estimate of a training run's time, memory and disk space, from its arithmetic."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from assistant.training.job import GENERATIONS_PER_PROMPT, Stage, StageName
from assistant_models import format_size

# The cost of a training token, in forward passes. DPO and RLOO also run the reference, and RLOO samples and scores.
_PASSES_PER_TOKEN: dict[StageName, float] = {"sft": 1.7, "reward": 1.4, "dpo": 2.7, "rloo": 6.0}
_CPU_EFFICIENCY = 0.4  # Training's share of the speed of a large matrix product.
_GPU_FLOPS = 2e12  # Batches of one short sequence leave most of a GPU idle.
_STARTUP_SECONDS = 20
_LLAMA_TOKEN_COST = 3.0  # A token that llama.cpp generates, in forward passes of one training token.
_RUNTIME_BYTES = 1.1e9
_BYTES_PER_PARAMETER = 5.5  # float32 weights, the activations, and the file that they are dequantized from.
_CHECKPOINT_BYTES_PER_PARAMETER = 0.4  # Two checkpoints with their optimizer state, and each stage's result.


@dataclass(frozen=True)
class Estimate:
    seconds: float
    memory_bytes: float
    disk_bytes: float
    device: str

    def format_sentence(self) -> str:
        minutes = max(round(self.seconds / 60), 1)
        duration = f"{minutes / 60:.1f} hours" if minutes >= 90 else f"{minutes} minute{'s' * (minutes != 1)}"
        return (
            f"It should take about {duration} on the {self.device}, "
            f"{format_size(self.memory_bytes)} of memory and {format_size(self.disk_bytes)} of disk."
        )


def estimate_run(
    stages: Sequence[Stage],
    count_tokens: Callable[[str], int],
    max_completion_tokens: int,
    generated_token_count: int,
    parameter_count: int,
    gpu_name: str,
    thread_count: int,
) -> Estimate:
    """`generated_token_count` is llama.cpp's part: self-instruct and the gate. `gpu_name` is "" for the CPU."""
    pass_count = _LLAMA_TOKEN_COST * generated_token_count
    for stage in stages:
        row_tokens = np.mean([count_tokens("".join(row.values())) for row in stage.train_rows])
        if stage.name == "rloo":
            row_tokens = GENERATIONS_PER_PROMPT * (row_tokens + max_completion_tokens)
        row_count = stage.step_count * stage.rows_per_step + len(stage.held_out_rows) * 0.7
        pass_count += _PASSES_PER_TOKEN[stage.name] * row_count * float(row_tokens)
    flops = _GPU_FLOPS if gpu_name else _CPU_EFFICIENCY * thread_count * _measure_thread_flops()
    return Estimate(
        _STARTUP_SECONDS + 2 * parameter_count * pass_count / flops,
        _RUNTIME_BYTES + _BYTES_PER_PARAMETER * parameter_count,
        _CHECKPOINT_BYTES_PER_PARAMETER * parameter_count,
        gpu_name or "processor",
    )


def _measure_thread_flops(size: int = 1024, repeat_count: int = 8) -> float:
    matrix = np.ones((size, size), np.float32)
    start_time = time.perf_counter()
    for _ in range(repeat_count):
        np.matmul(matrix, matrix)
    return 2 * size**3 * repeat_count / (time.perf_counter() - start_time)
