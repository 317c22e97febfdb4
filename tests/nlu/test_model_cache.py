import numpy as np
import pytest

from assistant.embeddings.encoder import Encoder
from assistant.nlu.models import out_of_scope, training
from assistant.nlu.models.training import NluModel
from assistant.nlu.schema import Intent
from tests.support.dialogue_driver import load_encoder


@pytest.fixture
def training_calls(monkeypatch):
    """Record each training run, and replace the out-of-scope examples with one sentence to keep it fast."""
    negatives, calls = [load_encoder().encode_sentence(["why", "is", "grass", "green"])], []
    monkeypatch.setattr(out_of_scope, "load_out_of_scope_examples", lambda *_: calls.append(1) or negatives)
    return calls


def load_model(cache_directory, example="wave hello"):
    return NluModel.load_or_train(
        [Intent("robot.wave", "wave", {}, (example, "give a wave"))], load_encoder(), cache_directory
    )


def test_model_is_retrained_only_for_changed_examples_or_corrupt_file(tmp_path, training_calls):
    load_model(tmp_path)
    load_model(tmp_path)
    assert len(training_calls) == 1
    next(tmp_path.glob("*.classifier")).write_bytes(b"half a fi")
    load_model(tmp_path)
    load_model(tmp_path, "wave goodbye")
    assert len(training_calls) == 3


def test_retraining_encodes_only_new_sentences_and_gives_the_same_weights(tmp_path, training_calls, monkeypatch):
    expected = load_model(tmp_path / "empty", "wave goodbye").classifier
    load_model(tmp_path / "filled")
    encode_sentence, encoded_sentences = Encoder.encode_sentence, []
    monkeypatch.setattr(
        Encoder, "encode_sentence", lambda self, words: encoded_sentences.append(words) or encode_sentence(self, words)
    )
    actual = load_model(tmp_path / "filled", "wave goodbye").classifier
    assert encoded_sentences == [("wave", "goodbye")]
    assert np.array_equal(actual.weights, expected.weights)


def test_cache_size_is_bounded(tmp_path, training_calls, monkeypatch):
    monkeypatch.setattr(training, "MAX_CACHED_MODELS", 2)
    for repeat_count in range(4):
        load_model(tmp_path, f"wave {repeat_count} times")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [*[".classifier"] * 2, ".npz", *[".tagger"] * 2]


def test_model_loads_when_cache_is_unwritable(tmp_path, training_calls):
    (tmp_path / "nlu").write_text("a file is in the way")
    assert "robot.wave" in load_model(tmp_path / "nlu").classifier.labels
