"""Real runs of TRL's trainers, llama.cpp and the gate, on a tiny model. benchmarks/training.py uses a real one.

Each trainer process spends seconds on its imports, so one test covers every method with two runs.
"""

import json
import shutil
import socket

import psutil
import pytest
from typer.testing import CliRunner

from assistant.cli.commands import app
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.llm import llama_engine
from assistant.llm.base import GenerationRequest, Message
from assistant.settings.overrides import Options
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from assistant.training import gate
from assistant.training.adapters import AdapterService
from assistant.training.run import TrainingOptions, open_training_run
from tests.support import models
from tests.support.training import add_rewrites, get_statuses

STEP_COUNT = 8
SFT_TITLE = "Supervised tuning"


@pytest.fixture
def feedback():
    add_rewrites(feedback := FeedbackStore(Store.open_default()), 15)
    return feedback


@pytest.fixture
def accelerate_config(tmp_path):
    """Accelerate's MULTI_CPU type needs MPI. With MULTI_GPU it starts the processes, which use Gloo on a CPU."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    config = {"compute_environment": "LOCAL_MACHINE", "distributed_type": "MULTI_GPU", "num_processes": 2}
    config |= {"main_process_ip": "127.0.0.1", "main_process_port": port}
    (tmp_path / "accelerate.json").write_text(json.dumps(config))
    return tmp_path / "accelerate.json"


def open_run(model_path, feedback, **options):
    settings = Settings(chat={"threads": 1}, models={"llm_device": "cpu"})
    options = TrainingOptions(step_count=STEP_COUNT, uses_self_instruct=False, **options)
    settings = Options(llm=str(model_path)).apply_overrides(settings)
    return open_training_run(options, settings, feedback, models.STORE.fetch_model)


def find_trainer_processes():
    children = [child for child in psutil.Process().children(recursive=True) if child.status() != "zombie"]
    return [child for child in children if "assistant.training.trainer" in child.cmdline()]


def test_training_end_to_end(tiny_model_path, feedback, accelerate_config, tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "_MAX_PROBE_TOKENS", 2)
    monkeypatch.setattr(llama_engine, "MIN_CONTEXT_TOKENS", 256)
    engine = llama_engine.LlamaEngine(tiny_model_path, allow_gpu=False, thread_count=1)
    store, snapshot_directory = AdapterService().store, tmp_path / "snapshot"
    sft_fractions, ranks = [], set()

    def get_logits():
        messages = (Message("system", "You are an assistant."), Message("user", "What is the capital of Norway?"))
        list(engine.generate_text(GenerationRequest(messages, max_tokens=0)))
        return engine._get_logits().tolist()

    def record_progress(title, fraction):
        if title != SFT_TITLE:
            return
        sft_fractions.append(fraction)
        if fraction == 0.5 and not snapshot_directory.exists():  # Copy the files that a kill would leave.
            processes = find_trainer_processes()
            for process in processes:
                process.suspend()
            shutil.copytree(store.run_directory, snapshot_directory)
            for process in processes:
                ranks.add(process.environ().get("RANK"))
                process.resume()

    # SFT and DPO, on two processes that divide the steps.
    base_logits = get_logits()
    with open_run(tiny_model_path, feedback, method="dpo", accelerate_config=accelerate_config) as run:
        adapter = run.train_adapter(record_progress)
    assert ranks >= {"0", "1"} and len(sft_fractions) == STEP_COUNT / 2
    assert adapter.status == "active" and adapter.report.metrics["dpo_margin"] > 0, adapter.report
    assert (tuned_logits := get_logits()) != pytest.approx(base_logits, abs=0.01)
    engine._kv_cache.reserve_tokens(300)
    engine._kv_cache.truncate(0)
    assert get_logits() == pytest.approx(tuned_logits, abs=0.01)
    assert "the untrained model" in CliRunner().invoke(app, ["train", "--revert"]).stdout
    assert get_logits() == pytest.approx(base_logits, abs=0.01)

    # SFT resumes from its last complete checkpoint. The reward model and RLOO follow.
    shutil.rmtree(store.run_directory)
    shutil.move(snapshot_directory, store.run_directory)
    (store.run_directory / "sft" / "checkpoint-7").mkdir()
    (store.run_directory / "sft" / "checkpoint-7" / "trainer_state.json").write_text('{"global_st')
    sft_fractions.clear()
    with open_run(tiny_model_path, feedback, method="ppo") as run:
        adapter = run.train_adapter(record_progress)
    assert 0 < sft_fractions[0] < 7 / STEP_COUNT
    assert adapter.status == "active" and adapter.report.metrics["reward_accuracy"] == 1, adapter.report
    assert adapter.report.metrics["kl_divergence"] != 0 and get_logits() != pytest.approx(base_logits, abs=0.01)

    CliRunner().invoke(app, ["train", "--use", "dpo-1"])
    assert get_logits() == pytest.approx(tuned_logits, abs=0.01)
    feedback.remove(max(feedback.get_records()))
    assert get_statuses() == {"dpo-1": "retired", "ppo-2": "retired"}
    assert get_logits() == pytest.approx(base_logits, abs=0.01)
    assert {path.name for path in store.directory.rglob("*") if path.is_file()} <= {"lock"}


def test_one_run_at_a_time_and_an_erasure_discards_it(tiny_model_path, feedback):
    with open_run(tiny_model_path, feedback) as run:
        with pytest.raises(HarkenError, match="already training"), open_run(tiny_model_path, feedback):
            pass
        feedback.remove(max(feedback.get_records()))
        with pytest.raises(HarkenError, match="erased during training"):
            run.train_adapter(lambda title, fraction: None)
    assert list(AdapterService().store.run_directory.iterdir()) == []
