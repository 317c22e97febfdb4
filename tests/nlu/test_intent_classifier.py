from collections import Counter

import numpy as np
import pytest

from assistant.embeddings.arrays import save_arrays
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.nlu.models import intent_classifier as module
from assistant.nlu.models.intent_classifier import IntentClassifier
from assistant.nlu.models.ngram_index import NgramIndex
from assistant.nlu.models.out_of_scope import OUT_OF_SCOPE, load_out_of_scope_examples
from tests.support import models

EXAMPLES = {
    "timer": "set a timer for ten minutes|start a timer|give me a five minute countdown|timer for one hour please"
    "|start a two minute timer|can you set a timer for half an hour|i need a timer for forty seconds",
    "louder": "turn it up|louder please|raise the volume|volume up|increase the sound|make the music louder"
    "|turn the sound up",
    "quieter": "turn it down|quieter please|lower the volume|volume down|reduce the sound|make the music quieter"
    "|turn the sound down",
    "balance": "what's my bank balance|how much money do i have|how much is in my checking account|check my balance"
    "|what is the balance of my savings account",
}


@pytest.fixture(scope="module")
def encoder():
    return Encoder(models.fetch_encoder())


@pytest.fixture(scope="module")
def classifier(encoder):
    pairs = [(text.split(), label) for label, texts in EXAMPLES.items() for text in texts.split("|")]
    commands = encoder.encode_sentences(words for words, _ in pairs)
    negatives = load_out_of_scope_examples(encoder, commands)
    assert Counter(bool(negative.words) for negative in negatives)[False] > 1000, (
        "the centroids must match the default encoder"
    )
    return IntentClassifier.train(commands + negatives, [label for _, label in pairs] + [OUT_OF_SCOPE] * len(negatives))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("start a timer for three minutes", "timer"),
        ("turn the volume up a bit", "louder"),
        ("turn the volume down a bit", "quieter"),
        # A skill's examples override similar out-of-scope examples.
        ("how much money is in my bank account", "balance"),
        ("my grandmother had a timer that ticked", OUT_OF_SCOPE),
        ("which planet has the most moons", OUT_OF_SCOPE),
        ("get me a flight to oslo", OUT_OF_SCOPE),
        ("", OUT_OF_SCOPE),
    ],
)
def test_unseen_sentence_gets_expected_label_with_sorted_normalized_confidences(classifier, encoder, text, label):
    predictions = classifier.predict(encoder.encode_sentence(text.split()))
    confidences = [prediction.confidence for prediction in predictions]
    assert predictions[0].label == label
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) == pytest.approx(1, abs=1e-5)


def test_ambiguous_request_has_lower_confidence(classifier, encoder):
    explicit, ambiguous = (
        classifier.predict(encoder.encode_sentence(text.split())) for text in ("volume up please", "the volume")
    )
    assert ambiguous[0].confidence < 0.9 < explicit[0].confidence


def test_save_and_load_preserve_predictions(classifier, encoder, tmp_path):
    classifier.save(tmp_path / "model")
    sentence = encoder.encode_sentence(["a", "bit", "louder"])
    assert IntentClassifier.load(tmp_path / "model").predict(sentence) == classifier.predict(sentence)
    assert [file.name for file in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + data[1999:]])
def test_load_rejects_corrupt_file(classifier, tmp_path, damage):
    classifier.save(path := tmp_path / "model")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(HarkenError, match="could not be read"):
        IntentClassifier.load(path)


def test_load_rejects_other_version(tmp_path):
    save_arrays(tmp_path / "model", "classifier 0", {})
    with pytest.raises(HarkenError, match="another version"):
        IntentClassifier.load(tmp_path / "model")


def test_leave_one_out_scores_match_retraining(monkeypatch):
    monkeypatch.setattr(module, "CALIBRATION_EXAMPLES", 3)
    rng = np.random.default_rng(0)
    points, targets = rng.random((8, 20), np.float32), rng.random((8, 2), np.float32)
    gram = points @ points.T
    _, leave_one_out_scores = module._solve_ridge(gram.copy(), targets)
    for index, scores in zip((5, 6, 7), leave_one_out_scores, strict=True):
        training_mask = np.arange(8) != index
        weights, _ = module._solve_ridge(gram[training_mask][:, training_mask], targets[training_mask])
        assert scores == pytest.approx(gram[index, training_mask] @ weights, abs=1e-3)


def test_ngram_similarity_is_cosine():
    index = NgramIndex.from_sentences([["pause", "it"], ["unpause", "it"], ["louder"], []])
    identical, similar, unrelated, empty = index.compute_similarities(["Pause", "it"])
    assert identical == pytest.approx(1)
    assert 1 > similar > unrelated == empty == 0
