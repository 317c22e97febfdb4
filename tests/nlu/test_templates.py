from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import HarkenError
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.disfluency import remove_disfluencies
from assistant.nlu.templates import ExampleTemplate
from assistant.text.tokens import detokenize, join_normalized

TEMPLATE = ExampleTemplate.parse("{Set|start {up|}} a {[{tea|green tea}](label)|} timer, {for [5 minutes](duration)|}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SET, a 5-minute timer.", "set a 5 minute timer"),
        ("At 6.30 P.M. What’s 2,450 × -3?", "at 6.30 pm what's 2,450 × -3"),
        ("1/2 of 18%, example.org", "1/2 of 18% example.org"),
    ],
)
def test_tokenize_normalizes_asr_output(text, expected):
    assert join_normalized(tokenize(text)) == expected


@pytest.mark.parametrize("text", ['Wi-Fi code: "a1/B2" (upstairs)', "Zoë owes $4.50, or 10%", "learn C++ and 日本語"])
def test_detokenize_restores_original_text(text):
    assert detokenize(tokenize(text)) == text


@given(st.integers())
def test_template_matches_every_sampled_sentence(seed):
    words, slot_spans = TEMPLATE.sample_sentence(Random(seed), {})
    assert TEMPLATE.could_match(frozenset(words)) and tuple(slot_spans) in TEMPLATE.find_matches(words, lambda *_: True)


def test_display_text_is_first_expansion():
    assert TEMPLATE.display_text == "Set a tea timer, for 5 minutes"


@pytest.mark.parametrize("example", ["set {a|the timer", "set a} timer", "for [ten minutes", "for [ten]"])
def test_parse_rejects_unbalanced_brackets(example):
    with pytest.raises(HarkenError, match="do not pair up"):
        ExampleTemplate.parse(example)


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("set a, set a ti- timer", "set a timer"),
        ("for five minutes, no, ten", "for ten minutes"),
        ("for four sorry three minutes", "for three minutes"),
        ("on friday at five, I mean at six", "on friday at six"),
        ("add, you know, milk", "add milk"),
        ("say sorry to Ann", "say sorry to ann"),
        ("time in Bora Bora in twenty twenty", "time in bora bora in twenty twenty"),
    ],
)
def test_remove_disfluencies_changes_only_disfluent_text(utterance, expected):
    assert join_normalized(remove_disfluencies(tokenize(utterance), lambda tokens: None)) == expected


@given(
    st.lists(st.sampled_from(["no,", "five", "at", "sorry", "I mean", "minutes,", "a", "today"])).map(" ".join)
    | st.text()
)
def test_remove_disfluencies_never_adds_tokens(text):
    assert set(remove_disfluencies(tokenize(text), lambda tokens: None)) <= set(tokenize(text))


def test_token_span_locates_surface_form():
    text = "Wake me at 6:30 P.M., please"
    assert [text[token.start : token.end] for token in tokenize(text)] == ["Wake", "me", "at", "6:30", "P.M", "please"]


def test_token_equality_ignores_offset():
    assert tokenize("please set a timer")[1:] == tokenize("set a timer")
