"""One training run, from the feedback to a gated adapter. A run that is repeated reuses whatever it had finished."""

import contextlib
import dataclasses
import errno
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import filelock
import psutil
from pydantic import TypeAdapter

from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.llm.adapter_store import WEIGHTS_FILENAME, get_model_key, write_source_ids
from assistant.paths import open_private_file
from assistant.runtime.resources import get_engine_thread_count
from assistant.settings.schema import Settings
from assistant.training import gate, launcher, self_instruct
from assistant.training.adapters import Adapter, AdapterReport, AdapterService
from assistant.training.estimate import Estimate, estimate_run
from assistant.training.examples import Example, collect_examples, split_examples
from assistant.training.gguf_export import SUPPORTED_ARCHITECTURES, export_adapter
from assistant.training.job import (
    JOB_FILENAME,
    METRICS_FILENAME,
    Method,
    Metrics,
    StageName,
    TrainerJob,
    get_result_directory,
)
from assistant.training.model import TrainingModel
from assistant.training.stages import build_stages, select_completion_tokens
from assistant_models import AUTO, ModelKind, format_size
from assistant_models.hardware import detect_hardware

_STAGE_TITLES = {
    "sft": "Supervised tuning",
    "dpo": "Direct preference optimisation",
    "reward": "Training the reward model",
    "rloo": "Reinforcement learning (RLOO)",
}
_TOKENS_PER_ATTEMPT = 60  # Generated for one self-instruct example, for the estimate.
_MAX_THREADS = 32

type ProgressCallback = Callable[[str, float], None]  # Takes a stage's title and its completed fraction.


@dataclass(frozen=True)
class TrainingOptions:
    method: Method = "sft"
    step_count: int | None = None  # For each stage. By default it depends on the number of examples.
    uses_self_instruct: bool = True
    accelerate_config: Path | None = None
    is_strict: bool = False  # Whether the gate rejects a loss that is within its noise margin.


class TrainingRun:
    """Obtain it from `open_training_run`."""

    def __init__(
        self,
        options: TrainingOptions,
        settings: Settings,
        feedback: FeedbackStore,
        model: TrainingModel,
        encoder: Encoder,
    ) -> None:
        self._options, self._feedback, self._model, self._encoder = options, feedback, model, encoder
        self._allow_gpu = settings.models.llm_device == "auto"
        self._thread_count = settings.chat.threads or get_engine_thread_count(_MAX_THREADS)
        self._adapters = AdapterService()
        self._directory = self._adapters.store.run_directory
        self._model_info = model.get_model_info()
        if self._model_info.architecture not in SUPPORTED_ARCHITECTURES:
            raise HarkenError(
                f"{model.path.name} has the architecture {self._model_info.architecture}. "
                f"Harken can train only {', '.join(SUPPORTED_ARCHITECTURES)}."
            )
        self._model_key = get_model_key(model.path)
        self._examples = collect_examples(feedback.get_records())
        self._training_set, self._held_out_set = split_examples(self._examples, options.method)
        self._has_sft = self._examples.has_enough_demonstrations
        # The method is left out, so that DPO and PPO reuse the SFT stage of an earlier run on the same feedback.
        identity = (self._model_key, self._examples, options.step_count, options.uses_self_instruct)
        self._fingerprint = hashlib.sha256(repr((*identity, model.build_messages(""))).encode()).hexdigest()
        self._fingerprint_path = self._directory / f"{self._fingerprint}.id"

    def describe_plan(self) -> str:
        held_out_count = len(
            {example.prompt for example in self._held_out_set.demonstrations + self._held_out_set.pairs}
        )
        return (
            f"Training {self._model.path.stem} on {self._count_examples():,} of your examples, "
            f"with {held_out_count} questions held out."
        ) + " It continues from an earlier run." * self._fingerprint_path.exists()

    def estimate_cost(self) -> Estimate:
        job = self._build_job([])
        attempt_count = self_instruct.count_attempts(len(self._training_set.demonstrations)) * self._grows_examples()
        return estimate_run(
            [stage for stage in job.stages if not (self._fingerprint_path.exists() and self._has_result(stage.name))],
            self._model.count_tokens,
            job.max_completion_tokens,
            2 * gate.TYPICAL_TOKEN_COUNT + _TOKENS_PER_ATTEMPT * attempt_count,
            self._model_info.parameter_count,
            detect_hardware().gpu if self._allow_gpu else "",
            self._thread_count,
        )

    def check_resources(self, estimate: Estimate) -> None:
        """Raise `HarkenError` if this computer cannot hold the run."""
        if estimate.memory_bytes > (memory_bytes := psutil.virtual_memory().total):
            raise HarkenError(
                f"Training {self._model.path.stem} needs about {format_size(estimate.memory_bytes)} of memory, and "
                f"this computer has {format_size(memory_bytes)}. Choose a smaller model."
            )
        if estimate.disk_bytes > (free_bytes := shutil.disk_usage(self._adapters.store.directory).free):
            raise HarkenError(
                f"Training needs about {format_size(estimate.disk_bytes)} of disk, "
                f"and {format_size(free_bytes)} is free."
            )

    def train_adapter(self, on_progress: ProgressCallback) -> Adapter:
        """Train and gate an adapter, and activate it if it passes. An exception from `on_progress` stops the run."""

        def report_progress(title: str, fraction: float) -> None:
            self._check_sources()
            on_progress(title, fraction)

        try:
            self._prepare_directory()
            name = self._create_adapter(report_progress)
        except OSError, HarkenError:
            self._check_sources()  # An erasure also deletes the run's files, which is then the cause of the error.
            raise
        adapter = self._adapters.get_adapter(name)
        if adapter.status == "ready":
            self._adapters.use_adapter(name)
        return self._adapters.get_adapter(name)

    def _prepare_directory(self) -> None:
        if not self._fingerprint_path.exists():
            self._adapters.store.discard_run()
            self._directory.mkdir(0o700, exist_ok=True)
            write_source_ids(self._directory, self._examples.records)
            self._fingerprint_path.touch()

    def _check_sources(self) -> None:
        if not self._examples.records.items() <= self._feedback.get_records().items():
            self._adapters.store.discard_run()
            raise HarkenError("Feedback was changed or erased during training, so the run was discarded. Train again.")

    def _create_adapter(self, on_progress: ProgressCallback) -> str:
        generated_examples = self._load_or_compute(
            "model-written", list[Example], partial(self._generate_examples, on_progress)
        )
        job = self._build_job(generated_examples)
        self._run_trainer(job, on_progress)
        method, peft_directory = self._options.method, get_result_directory(self._directory, job.stages[-1].name)
        current_name = self._adapters.store.find_active_name(self._model_key)
        before = self._measure_current_model(current_name, on_progress)
        current_report = self._adapters.get_adapter(current_name).report if current_name else None
        earlier_checks = current_report.checks if current_report else []
        for scale in gate.ADAPTER_SCALES:
            weights_path = self._directory / f"{method}-{scale}.gguf"
            export_adapter(peft_directory, self._model_info.architecture, weights_path, scale)
            title = f"Measuring the new adapter at {scale:.0%} strength"
            after = self._measure_adapter(weights_path.stem, weights_path, partial(on_progress, title))
            checks = gate.compare_measurements(method, before, after, self._options.is_strict, earlier_checks)
            if not gate.should_reduce_scale(checks):
                break
        report = AdapterReport(
            method,
            self._model.path.stem,
            self._model_key,
            datetime.now().astimezone(),
            self._count_examples(),
            len(generated_examples),
            scale,
            checks,
            gate.pair_sample_replies(before, after),
            self._read_metrics(job),
        )
        return self._store_adapter(report, weights_path)

    def _store_adapter(self, report: AdapterReport, weights_path: Path) -> str:
        candidate_directory = self._directory / "candidate"
        candidate_directory.mkdir(exist_ok=True)
        report.write(candidate_directory)
        write_source_ids(candidate_directory, self._examples.records)
        if report.is_accepted:
            weights_path.replace(candidate_directory / WEIGHTS_FILENAME)
        self._check_sources()
        return self._adapters.store.add_adapter(report.method, candidate_directory)

    def _generate_examples(self, on_progress: ProgressCallback) -> list[Example]:
        if not self._grows_examples():
            return []
        excluded_prompts = [
            *(record.heard for record in self._held_out_set.records.values()),
            *gate.list_probe_prompts(),
        ]
        report_progress = partial(on_progress, "Writing more examples")
        return self_instruct.generate_examples(
            self._model, self._encoder, self._training_set, excluded_prompts, report_progress
        )

    def _build_job(self, generated_examples: list[Example]) -> TrainerJob:
        demonstrations = self._training_set.demonstrations
        training_set = dataclasses.replace(self._training_set, demonstrations=[*demonstrations, *generated_examples])
        stages = build_stages(
            self._model, self._options.method, training_set, self._held_out_set, self._has_sft, self._options.step_count
        )
        max_completion_tokens = select_completion_tokens(self._model, demonstrations)
        return TrainerJob(str(self._model.path.absolute()), stages, max_completion_tokens, self._allow_gpu)

    def _run_trainer(self, job: TrainerJob, on_progress: ProgressCallback) -> None:
        if all(self._has_result(stage.name) for stage in job.stages):
            return
        with open_private_file(self._directory / JOB_FILENAME) as file:
            json.dump(dataclasses.asdict(job), file)
        on_progress("Loading the trainer", 0)
        self._model.close()  # Leaves its memory, and the GPU's, to the trainer.
        launcher.run_trainer(
            self._directory,
            self._thread_count,
            self._options.accelerate_config,
            lambda stage_name, fraction: on_progress(_STAGE_TITLES[stage_name], fraction),
        )
        self._model.load()

    def _measure_current_model(self, name: str | None, on_progress: ProgressCallback) -> gate.Measurements:
        path = self._adapters.store.get_directory(name) / WEIGHTS_FILENAME if name else None
        return self._measure_adapter(name or "base", path, partial(on_progress, "Measuring the current model"))

    def _measure_adapter(self, name: str, path: Path | None, on_progress: Callable[[float], None]) -> gate.Measurements:
        self._model.select_adapter(path)
        measure = partial(gate.measure_model, self._model, self._encoder, self._held_out_set, on_progress)
        return self._load_or_compute(f"measurements-{name}", gate.Measurements, measure)

    def _read_metrics(self, job: TrainerJob) -> Metrics:
        paths = (get_result_directory(self._directory, stage.name) / METRICS_FILENAME for stage in job.stages)
        return {name: value for path in paths for name, value in json.loads(path.read_bytes()).items()}

    def _load_or_compute[T](self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        path, serializer = self._directory / f"{name}.json", TypeAdapter(value_type)
        with contextlib.suppress(FileNotFoundError, ValueError):
            return serializer.validate_json(path.read_bytes())
        value = compute()
        with open_private_file(path) as file:
            file.write(serializer.dump_json(value).decode())
        return value

    def _has_result(self, stage_name: StageName) -> bool:
        return get_result_directory(self._directory, stage_name).exists()

    def _grows_examples(self) -> bool:
        return self._options.uses_self_instruct and self._has_sft

    def _count_examples(self) -> int:
        demonstrations = self._training_set.demonstrations if self._has_sft else []
        pairs = self._training_set.pairs if self._options.method != "sft" else []
        return len({(example.prompt, example.reply) for example in (*demonstrations, *pairs)})


@contextlib.contextmanager
def open_training_run(
    options: TrainingOptions, settings: Settings, feedback: FeedbackStore, fetch_model: Callable[[ModelKind, str], Path]
) -> Iterator[TrainingRun]:
    """Check the cheap preconditions, take the lock that allows one run at a time, and load the model."""
    split_examples(collect_examples(feedback.get_records()), options.method)
    if settings.models.llm == "none":
        raise HarkenError("Training needs a local language model, and none is chosen.")
    launcher.find_trainer_python()
    store = AdapterService().store
    try:
        store.directory.mkdir(0o700, exist_ok=True)
        with filelock.FileLock(store.directory / "lock", blocking=False, mode=0o600):
            # Feedback can also vanish without an erasure, as when its file is deleted or restored from a backup.
            store.retire_adapters(lambda record_id: record_id not in feedback.get_records())
            encoder = Encoder(fetch_model("encoder", AUTO))
            with contextlib.closing(TrainingModel(fetch_model("llm", settings.models.llm), settings)) as model:
                yield TrainingRun(options, settings, feedback, model, encoder)
    except filelock.Timeout as error:
        raise HarkenError("Harken is already training.") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise HarkenError(launcher.DISK_FULL_MESSAGE) from error
        raise HarkenError(
            f"Training could not use its files in {store.directory}: {error.strerror or error}."
        ) from error
