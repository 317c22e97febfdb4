"""The interface between Harken and the trainer process. The trainer's environment has none of Harken's libraries."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

type Method = Literal["sft", "dpo", "ppo"]
type StageName = Literal["sft", "dpo", "reward", "rloo"]
type Row = dict[str, str]
type Metrics = dict[str, float]

JOB_FILENAME = "job.json"
METRICS_FILENAME = "metrics.json"
PROGRESS_PREFIX = "harken-progress "  # Starts a line of the trainer's output. A stage name and a fraction follow.
EXIT_ON_EOF_VARIABLE = "HARKEN_TRAINER_EXITS_ON_EOF"  # If set, the trainer exits when its standard input closes.
MAX_SEQUENCE_TOKENS = 1024

# The adapted projections: their names in Transformers, and in GGUF. The query and key projections are left out,
# because llama.cpp permutes their rows for some architectures.
LORA_MODULES = {
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "gate_proj": "ffn_gate",
    "up_proj": "ffn_up",
    "down_proj": "ffn_down",
}
LORA_RANK = 8
LORA_ALPHA = 16
GENERATIONS_PER_PROMPT = 4


@dataclass(frozen=True)
class Stage:
    """One TRL trainer's run. The rows are in its plain-text format, with the chat template already applied."""

    name: StageName
    learning_rate: float
    rows_per_step: int
    step_count: int  # On one process. Several processes divide the same rows among themselves.
    train_rows: list[Row]
    held_out_rows: list[Row]


@dataclass(frozen=True)
class TrainerJob:
    model_path: str
    stages: list[Stage]
    max_completion_tokens: int  # For the replies that RLOO samples.
    allow_gpu: bool

    @classmethod
    def read(cls, run_directory: Path) -> Self:
        fields = json.loads((run_directory / JOB_FILENAME).read_bytes())
        return cls(**fields | {"stages": [Stage(**stage) for stage in fields["stages"]]})


def get_result_directory(run_directory: Path, stage_name: StageName) -> Path:
    """Return the directory of a stage's PEFT adapter and metrics. It exists only if the stage has finished."""
    return run_directory / f"{stage_name}-result"
