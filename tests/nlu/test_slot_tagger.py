import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.embeddings.encoder import Encoder
from assistant.nlu.models import cnn, crf
from assistant.nlu.models.slot_tagger import PredictedSpan, SlotTagger, TaggedSentence
from tests.support import models

TEMPLATES = ["remind me to TASK in WAIT", "in WAIT remind me to TASK", "please remind me to TASK", "ping me in WAIT"]
VALUES = {
    "TASK": ["call mum", "water the plants", "stretch", "take out the bins", "pay rent", "buy some stamps"],
    "WAIT": ["ten minutes", "an hour", "45 seconds", "half an hour", "two days"],
}


@pytest.fixture(scope="module")
def encoder():
    return Encoder(models.fetch_encoder())


@pytest.fixture(scope="module")
def tagger(encoder):
    examples = []
    for template, task, wait in itertools.product(TEMPLATES, *VALUES.values()):
        words, spans = [], []
        for word in template.split():
            slot_words = {"TASK": task, "WAIT": wait}.get(word, word).split()
            if word.isupper():
                spans.append(PredictedSpan(word.lower(), len(words), len(words) + len(slot_words)))
            words += slot_words
        examples.append(TaggedSentence(encoder.encode_sentence(words), spans))
    for slot, number in itertools.product(["hour", "guests"], ["two", "five", "nine"]):
        examples.append(TaggedSentence(encoder.encode_sentence([number]), [PredictedSpan(slot, 0, 1)], cues=[slot]))
    return SlotTagger.train(examples)


def predict_slots(tagger, encoder, text, **options):
    words = text.split()
    return {
        span.slot: " ".join(words[span.start : span.end])
        for span in tagger.predict(encoder.encode_sentence(words), **options)
    }


def test_unseen_slot_values_are_tagged(tagger, encoder):
    predicted_slots = predict_slots(tagger, encoder, "remind me to feed the goldfish in twenty minutes")
    assert predicted_slots == {"task": "feed the goldfish", "wait": "twenty minutes"}


def test_prediction_is_restricted_to_requested_slots(tagger, encoder):
    assert set(predict_slots(tagger, encoder, "remind me to stretch in an hour", slots={"wait", "unknown"})) == {"wait"}
    assert predict_slots(tagger, encoder, "remind me to stretch in an hour", slots=()) == {}


@pytest.mark.parametrize("slot", ["hour", "guests"])
def test_cue_selects_slot_of_bare_value(tagger, encoder, slot):
    assert predict_slots(tagger, encoder, "seven", cues=[slot]) == {slot: "seven"}


def test_save_and_load_preserve_predictions(tagger, encoder, tmp_path):
    tagger.save(tmp_path / "model")
    sentence = encoder.encode_sentence(["ping", "me", "in", "six", "hours"])
    assert SlotTagger.load(tmp_path / "model").predict(sentence) == tagger.predict(sentence) != []


def test_tagger_trained_without_slots_predicts_no_spans(encoder, tmp_path):
    SlotTagger.train([]).save(tmp_path / "model")
    assert SlotTagger.load(tmp_path / "model").predict(encoder.encode_sentence(["hello"])) == []


@given(st.lists(st.sampled_from(["remind", "me", "in", "to", "ten", "minutes", "", "🙂"]) | st.text(max_size=6)))
def test_spans_are_ordered_and_in_bounds(tagger, encoder, words):
    end = 0
    for span in tagger.predict(encoder.encode_sentence(words)):
        assert end <= span.start < span.end <= len(words)
        assert 0 <= span.confidence <= 1
        end = span.end


def score_valid_paths(scores, transitions):
    """Return the score of every valid BIO path over the tags of one slot."""
    paths = itertools.product(range(3), repeat=len(scores))
    return {
        path: scores[range(len(path)), path].sum()
        + sum(transitions[transition] for transition in itertools.pairwise(path))
        for path in paths
        if not re.search("^2|02", "".join(map(str, path)))
    }


@pytest.mark.parametrize("length", [1, 2, 5])
def test_crf_matches_exhaustive_enumeration(length):
    rng = np.random.default_rng(length)
    scores, transitions = rng.normal(size=(length, 3)), rng.normal(size=(3, 3))
    paths = score_valid_paths(scores, transitions)
    expected = np.zeros_like(scores)
    for path, score in paths.items():
        expected[range(length), path] += np.exp(score)
    assert tuple(crf.decode_viterbi(scores, transitions)) == max(paths, key=paths.get)
    assert crf.compute_marginals(scores[:, None], transitions)[0][:, 0] == pytest.approx(
        expected / expected[0].sum(), abs=1e-5
    )


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    weights = {
        name: rng.normal(size=initial_value.shape) / 12
        for name, initial_value in cnn.initialize_weights(5, 4, 3, rng).items()
    }
    vectors, features, tags = rng.normal(size=(4, 1, 5)), rng.integers(1, 4, (4, 1, 2)), (0, 1, 2, 0)

    def compute_loss(weights):
        paths = score_valid_paths(cnn.ForwardPass(weights, vectors, features).scores[:, 0], weights["transitions"])
        return np.logaddexp.reduce(list(paths.values())) - paths[tags]

    gradients, rows = cnn.ForwardPass(weights, vectors, features).compute_gradients(np.array(tags)[:, None])
    for name, gradient in gradients.items():
        perturbation = 1e-6 * rng.normal(size=weights[name].shape)
        expected = (gradient * (perturbation[rows] if name == "features" else perturbation)).sum()
        assert compute_loss(weights | {name: weights[name] + perturbation}) - compute_loss(weights) == pytest.approx(
            expected, rel=0.01
        ), name
