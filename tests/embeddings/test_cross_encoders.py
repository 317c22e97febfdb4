import pytest

from assistant.embeddings.cross_encoders import AnswerExtractor, EntailmentModel, Reranker
from assistant.errors import HarkenError
from tests.support.models import load_cross_encoder

LEASE = "The rent is €950 a month. The deposit of €1,900 is held by Northgate Lettings."


def test_reranker_reproduces_the_scores_on_its_model_card():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = load_cross_encoder(Reranker).score_passages("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.61, -4.32], abs=0.3)


@pytest.mark.parametrize(
    ("hypothesis", "expected_label"),
    [("The monthly rent is €950.", "entailment"), ("There is no deposit.", "contradiction")],
)
def test_entailment_model_labels_a_hypothesis(hypothesis, expected_label):
    assert getattr(load_cross_encoder(EntailmentModel).score_entailment(LEASE, hypothesis), expected_label) > 0.8


def test_extractor_returns_a_span_with_a_margin_over_no_answer():
    extractor = load_cross_encoder(AnswerExtractor)
    span = extractor.extract_answer("Who holds the deposit?", LEASE)
    assert LEASE[span.start : span.end] == "Northgate Lettings"
    assert span.margin > 0 > extractor.extract_answer("When does the lease end?", LEASE).margin


def test_missing_model_files_raise_an_error_that_names_the_directory(tmp_path):
    with pytest.raises(HarkenError, match=tmp_path.name):
        Reranker(tmp_path)
