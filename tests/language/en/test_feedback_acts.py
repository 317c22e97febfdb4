import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.language.en.feedback_acts import FeedbackAct, extract_rewrite, parse_feedback_act

UTTERANCES_BY_ACT = {
    FeedbackAct.POSITIVE: [
        "Good answer!",
        "That was a really helpful reply, thanks.",
        "I liked that answer",
        "That's much better.",
    ],
    FeedbackAct.NEGATIVE: [
        "That was a bad answer.",
        "No, that's wrong.",
        "Not a good answer",
        "Your answer wasn't very helpful.",
    ],
    FeedbackAct.RETRY: [
        "Try again.",
        "Could you try that again, please?",
        "Give me a different answer",
        "Bad answer. Retry.",
    ],
    FeedbackAct.WITHDRAW: ["Forget that.", "Undo"],
    None: [
        "What is a good answer to that riddle?",
        "Try again tomorrow at nine",
        "Good morning",
        "You should have said so earlier.",
        "My boss thinks you should have said no",
        "What's the right answer?",
        "Say that again",
        "Forget where I parked",
    ],
}


@pytest.mark.parametrize(("text", "act"), [(text, act) for act in UTTERANCES_BY_ACT for text in UTTERANCES_BY_ACT[act]])
def test_feedback_act_must_match_entire_utterance(text, act):
    assert parse_feedback_act(text) is act


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("you should have said Canberra", "Canberra."),
        ("No, that's wrong. You should’ve said: it's in Peru!", "It's in Peru!"),
        ('You should have said, "Ahoy, matey!"', "Ahoy, matey!"),
        ("You should have said that the sea is salty instead.", "The sea is salty."),
        ("You should have said that sounds lovely.", "That sounds lovely."),
        ("The correct answer is 42.", "42."),
        ("Next time say 'howdy'.", "Howdy."),
        ("You should have said...", ""),
    ],
)
def test_rewrite_is_formatted_as_sentence(text, expected):
    assert extract_rewrite(text) == expected


@given(st.text(st.sampled_from("a \"'“”.,!\n"), max_size=12))
def test_rewrite_extraction_accepts_any_punctuation(text):
    assert ("a" in extract_rewrite(f"you should have said {text}").lower()) == ("a" in text)
