"""Listing, using, reverting and retiring adapters."""

import json

import pytest
from typer.testing import CliRunner

from assistant.cli.commands import app
from assistant.erasure import erase_all_copies
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.llm.adapter_store import get_model_key, write_source_ids
from assistant.llm.base import GenerationRequest, Message
from assistant.llm.llama_engine import LlamaEngine
from assistant.storage.collections import Store
from assistant.training.adapters import AdapterService
from tests.support.full_disk import simulate_full_disk
from tests.support.training import add_adapter, add_rewrites, get_statuses


@pytest.fixture
def store():
    return Store.open_default()


def run_train_command(*arguments):
    return CliRunner().invoke(app, ["train", *arguments], catch_exceptions=False).stdout


def test_revert_returns_to_the_previous_adapter_and_then_to_the_base_model():
    add_adapter([1]), add_adapter([1], is_accepted=False), add_adapter([1])
    listed = [(item["name"], item["status"]) for item in json.loads(run_train_command("--list", "--json"))]
    assert listed == [("sft-1", "ready"), ("sft-2", "rejected"), ("sft-3", "active")]
    assert "back to sft-1" in run_train_command("--revert")
    assert "back to the untrained model" in run_train_command("--revert")
    with pytest.raises(HarkenError, match="nothing to revert"):
        run_train_command("--revert")


@pytest.mark.parametrize(("name", "message"), [("sft-1", "failed on honesty"), ("../run", "no adapter called")])
def test_only_an_accepted_adapter_can_be_used(name, message):
    add_adapter([1], is_accepted=False)
    with pytest.raises(HarkenError, match=message):
        run_train_command("--use", name)


def test_an_adapter_applies_only_to_its_own_model():
    add_adapter([1], model_key="small:1")
    assert AdapterService().store.find_active_name("large:2") is None


@pytest.mark.parametrize(
    "erase",
    [
        lambda store, ids: FeedbackStore(store).remove(ids[-1]),
        lambda store, ids: FeedbackStore(store).replace_records([ids[-1]], []),
        lambda store, ids: erase_all_copies(store, "memory", ["my locker code is 7391"]),
    ],
)
def test_erasure_retires_only_the_adapters_and_the_run_that_used_the_text(store, erase):
    other_ids = add_rewrites(FeedbackStore(store), 1)
    ids = add_rewrites(FeedbackStore(store), 1, context=(("My locker code is 7391.", "Noted."),))
    add_adapter(other_ids), add_adapter([*other_ids, *ids])
    adapter_store = AdapterService().store
    write_source_ids(adapter_store.run_directory, ids)
    (adapter_store.run_directory / "sft" / "checkpoint-2").mkdir(parents=True)
    erase(store, ids)
    assert get_statuses() == {"sft-1": "active", "sft-2": "retired"}
    assert [*adapter_store.run_directory.iterdir(), *adapter_store.get_directory("sft-2").iterdir()] == []
    assert add_adapter(other_ids) == "sft-3"


def test_a_dry_run_retires_nothing_and_clearing_retires_everything(store):
    add_adapter(add_rewrites(FeedbackStore(store), 1))
    FeedbackStore(Store()).clear()
    assert get_statuses() == {"sft-1": "active"}
    FeedbackStore(store).clear()
    assert get_statuses() == {"sft-1": "retired"}


def test_a_full_disk_keeps_the_active_adapter_and_still_allows_a_revert():
    add_adapter([1]), add_adapter([1])
    with simulate_full_disk():
        with pytest.raises(HarkenError, match="could not be put in use"):
            AdapterService().use_adapter("sft-1")
        assert get_statuses() == {"sft-1": "ready", "sft-2": "active"}
        AdapterService().revert_adapter()
    assert get_statuses() == {"sft-1": "active", "sft-2": "ready"}


def test_the_base_model_answers_if_the_adapter_is_damaged(tiny_model_path):
    engine = LlamaEngine(tiny_model_path, allow_gpu=False, thread_count=1)
    request = GenerationRequest((Message("system", "Be brief."), Message("user", "Hello.")), max_tokens=4)
    base_reply = "".join(filter(None, engine.generate_text(request)))
    add_adapter([1], model_key=get_model_key(tiny_model_path))
    assert "".join(filter(None, engine.generate_text(request))) == base_reply
    assert engine._lora_slot.is_damaged
