import pytest

from assistant.language.en.question_forms import build_statement, is_type_mismatch


@pytest.mark.parametrize(
    ("question", "text", "answer", "is_mismatch"),
    [
        ("How many children are going?", "The trip costs £215.", "£215", True),
        ("How much did the panels cost?", "They are warranted for 25 years.", "25 years", True),
        ("How much did the panels cost?", "The invoice was for £6,400.", "£6,400", False),
        ("What time is the recital?", "The recital is on 27 June.", "27 June", True),
        ("When is the next service?", "The last service was on 3 May.", "3 May", True),
        ("When is the next service?", "It is due again on 3 May.", "3 May", False),
        ("Who leads the band?", "We play in the Corn Exchange.", "Corn Exchange", True),
        ("Who leads the band?", "We are led by Ola Berg.", "Ola Berg", False),
    ],
)
def test_answer_is_checked_against_the_expected_type(question, text, answer, is_mismatch):
    start = text.index(answer)
    assert is_type_mismatch(question, text, start, start + len(answer)) is is_mismatch


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("What's my rent?", "€900", "the rent is €900."),
        ("Who holds the deposit?", "Northgate", "Northgate holds the deposit."),
        ("Can I keep a cat?", "one cat", "you keep a cat."),
    ],
)
def test_question_and_answer_form_a_statement(question, answer, expected):
    assert build_statement(question, answer) == expected
