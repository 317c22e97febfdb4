from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from assistant.embeddings.encoder import MAX_TOKENS, Encoder
from assistant.errors import HarkenError
from tests.support import models


@pytest.fixture(autouse=True)
def disable_memoization(monkeypatch):
    monkeypatch.setattr(Encoder, "_run_model", Encoder._run_model.__wrapped__)


@pytest.fixture(scope="module")
def encoder():
    return Encoder(models.fetch_encoder())


def test_paraphrase_is_more_similar_than_unrelated_text(encoder):
    query, paraphrase, unrelated = encoder.encode(["wake me at six", "get me up at 6 am", "who wrote Emma"])
    assert query @ paraphrase > query @ unrelated + 0.3
    assert query.dtype == np.float32
    assert np.linalg.norm(query) == pytest.approx(1)


def test_vector_is_independent_of_batch(encoder):
    unbatched_vector = encoder.encode(["turn it down"])[0]
    assert np.array_equal(
        unbatched_vector, encoder.encode(["a far longer sentence than the other one", "turn it down"])[1]
    )
    assert np.allclose(unbatched_vector, encoder.encode_sentence(["turn", "it", "down"]).semantic_vector, atol=1e-6)


def test_concurrent_encoding_is_deterministic(encoder):
    sentences = [["timer", "for", str(minutes), "minutes"] for minutes in range(20)]
    with ThreadPoolExecutor(4) as pool:
        concurrent_results = list(pool.map(encoder.encode_sentence, sentences))
    for actual, expected in zip(concurrent_results, encoder.encode_sentences(sentences), strict=True):
        assert np.array_equal(actual.word_vectors, expected.word_vectors)


def test_syntactic_vector_differs_from_semantic_vector(encoder):
    sentence = encoder.encode_sentence(["open", "the", "calculator"])
    assert sentence.syntactic_vector @ sentence.semantic_vector < 0.9


def test_word_vectors_are_contextual(encoder):
    texts = ["wait a second", "one more second please", "delete the second alarm"]
    reference, same_sense, other_sense = (encoder.encode_sentence(text.split()).word_vectors[2] for text in texts)
    assert reference @ same_sense > reference @ other_sense


@pytest.mark.parametrize("words", [[], [""], ["\u200b", "🙂", "6:30"], ["word"] * (2 * MAX_TOKENS)])
def test_word_vectors_have_one_row_per_word(encoder, words):
    sentence = encoder.encode_sentence(words)
    assert sentence.word_vectors.shape == (len(words), encoder.embedding_size)
    assert np.isfinite(sentence.semantic_vector).all()


def test_missing_model_error_names_directory(tmp_path):
    with pytest.raises(HarkenError, match=tmp_path.name):
        Encoder(tmp_path)
