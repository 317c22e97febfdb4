from pathlib import Path

import numpy as np
import pytest

from assistant.llm.sampler import SamplingParameters, TokenSampler, get_recommended_sampling
from assistant_models.catalog import load_catalog

GREEDY = SamplingParameters(temperature=0)


def test_sampler_breaks_degenerate_loop():
    sampler, logits = TokenSampler(GREEDY), np.array([9, 0, 0], np.float32)
    assert {sampler.sample_token(logits) for _ in range(60)} != {0}


def sample_text(pieces, expected, margin):
    """Sample from a model that prefers each token of `expected` to token 0 by `margin`."""
    sampler, text = TokenSampler(GREEDY, decode_token=lambda token: pieces[token].encode()), ""
    for piece in expected:
        logits = np.full(len(pieces), -50, np.float32)
        logits[0], logits[pieces.index(piece)] = 0, margin
        text += pieces[sampler.sample_token(logits)]
    return text


@pytest.mark.parametrize(
    ("expected", "margin"),
    [
        pytest.param(["1", *",000" * 20], 0.1, id="separators"),
        pytest.param(["1", *"0" * 100], 0.1, id="googol"),
        pytest.param([*"0.", *"3" * 30], 0.1, id="recurring decimal"),
        pytest.param([*" 1,250,000", " or"] * 3, 0.1, id="the same number again"),
        pytest.param(["|", "---"] * 12 + ["\n", *" " * 16], 0.1, id="table and indentation"),
        pytest.param([" Happy", " birthday", " to", " you", "."] * 4, 4, id="refrain"),
    ],
)
def test_sampler_preserves_legitimate_repetition(expected, margin):
    assert sample_text(["7", *set(expected)], expected, margin) == "".join(expected)


def test_temperature_does_not_apply_within_a_number():
    sampler = TokenSampler(SamplingParameters(temperature=1), decode_token=[b"1", b"0", b","].__getitem__)
    assert sampler.sample_token(np.array([9, 0, 0], np.float32)) == 0
    assert {sampler.sample_token(np.array([0, 0.1, 0], np.float32)) for _ in range(60)} == {1}


def test_sampler_breaks_uncertain_repetition_immediately():
    phrase = [" It", " is", " a", " very", " nice"]
    assert sample_text([" good", *phrase], phrase * 2, 1) == " It is a very nice It is a very good"


def test_token_penalty_changes_only_uncertain_choices():
    assert TokenSampler(GREEDY, penalized_tokens=[0]).sample_token(np.array([9, 8, 0], np.float32)) == 1
    sampler = TokenSampler(GREEDY, end_tokens=[2], rejected_replies=[[0]], penalized_tokens=[0])
    assert sampler.sample_token(np.array([9, 0, 0], np.float32)) == 0
    assert sampler.sample_token(np.array([0, 1, 9], np.float32)) == 1


def test_revised_draft_may_repeat_a_line():
    sampler = TokenSampler(GREEDY, allows_repetition=True)
    expected = [1, 2, 3, 4, 5, 6] * 3
    assert [sampler.sample_token(np.eye(7, dtype=np.float32)[token]) for token in expected] == expected


@pytest.mark.parametrize(("top_p", "top_k", "expected"), [(0.7, 9, {0, 1}), (1, 3, {0, 1, 2}), (0.4, 9, {0})])
def test_sampling_is_limited_to_nucleus(top_p, top_k, expected):
    logits = np.log(np.array([0.5, 0.25, 0.15, 0.1], np.float32))
    samplers = (TokenSampler(SamplingParameters(1, top_p, top_k, seed)) for seed in range(100))
    assert {sampler.sample_token(logits) for sampler in samplers} == expected


def test_every_catalogue_model_has_recommended_sampling():
    entries = [entry for entry in load_catalog() if entry.kind == "llm"]
    assert all(get_recommended_sampling(Path(entry.main)) != SamplingParameters() for entry in entries)
    assert get_recommended_sampling(Path("own.gguf")) == SamplingParameters()
