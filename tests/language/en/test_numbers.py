import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from assistant.entities.grammar import EntitySpan
from assistant.language.en.entity_normalizer import normalize_text, tokenize_normalized
from assistant.language.en.formatting import format_number, format_ordinal
from assistant.language.en.numbers import NUMBER, ORDINAL, PERCENT


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Twenty-five.", 25),
        ("a hundred and one", 101),
        ("twelve hundred", 1200),
        ("2,450", 2450),
        ("1.5 million", 1_500_000),
        ("half a million", 500_000),
        ("three point one four", 3.14),
        ("two and a half", 2.5),
        ("2 1/2", 2.5),
        ("2½", 2.5),
        ("minus forty", -40),
        ("-0.5", -0.5),
        ("two dozen", 24),
        ("zero", 0),
        ("five five", None),
        ("a thousand million thousand", None),
    ],
)
def test_number_text_parses_to_expected_value(text, number):
    assert NUMBER.parse(text) == number


@given(st.integers(0, 10**14))
def test_integer_is_parsed_from_words_and_digits(number):
    assert NUMBER.parse(num2words(number)) == number
    assert NUMBER.parse(format_number(number)) == number


@given(st.integers(1, 999))
def test_ordinal_is_parsed_from_words_and_digits(number):
    assert ORDINAL.parse(num2words(number, to="ordinal")) == number
    assert ORDINAL.parse(format_ordinal(number)) == number


@pytest.mark.parametrize(("text", "position"), [("the second one", 2), ("the last one", -1), ("second to last", -2)])
def test_ordinal_parses_to_list_position(text, position):
    assert ORDINAL.parse(text) == position


@pytest.mark.parametrize(
    ("text", "percent"), [("40%", 40), ("forty per cent", 40), ("thirty", 30), ("half", 50), ("max", 100), ("0", 0)]
)
def test_percentage_text_parses_to_expected_value(text, percent):
    assert PERCENT.parse(text) == percent


def test_span_indices_refer_to_input_words():
    assert NUMBER.find_spans(["Play", "mp3", "number,", "um,", "twenty-one", "loudly"]) == [EntitySpan(4, 5, 21)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set, a 5-minute timer.", "set a 5 minute timer"),
        ("WAKE ME AT 6.30 P.M.", "wake me at 6.30 pm"),
        ("Set a, set a, uh, ti- timer", "set a timer"),
        ("9 O’Clock", "9 o'clock"),
        ("Bora Bora in twenty twenty", "bora bora in twenty twenty"),
    ],
)
def test_normalize_text_returns_canonical_form(text, expected):
    assert normalize_text(text) == expected


def test_token_offsets_refer_to_source_text():
    text = "Um, call Ann at 7 P.M."
    assert [text[token.start : token.end] for token in tokenize_normalized(text)] == ["call", "Ann", "at", "7", "P.M."]
