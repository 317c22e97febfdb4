import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.chat.guardrails.input_filter import RequestType, classify_request
from assistant.chat.guardrails.output_filter import (
    ACTION_REFUSAL,
    ClaimDetector,
    filter_action_claims,
    mark_model_refusal,
)
from assistant.chat.guardrails.runaway import stop_runaway_generation
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ReplyStream
from assistant.errors import HarkenError
from assistant.language.en.chat_prompts import CUT_OFF_NOTICE
from assistant.language.en.lexicon import extract_stems
from assistant.llm.base import TokenLimitDelta
from tests.support.dialogue_driver import load_encoder


def is_claim(sentence):
    return ClaimDetector(load_encoder()).is_unsupported_claim(sentence)


@pytest.mark.parametrize(
    "text",
    [
        "Order a pizza.",
        "email my landlord",
        "Could you please laminate this?",
        "Alphabetize my spice rack.",
        "Would you mind paying the window cleaner?",
        "Tell Ana that I'm on my way.",
        "Get us a cab.",
        "Let's order noodles.",
        "See if you can reserve a court.",
        "Have my suit pressed.",
        "Write a thank-you note and send it to Sam.",
        "I'm starving, order me a curry.",
        "I need a table for two tonight.",
        "Any news headlines this morning?",
    ],
)
def test_unsupported_request_is_refused(chat_driver, text):
    assert chat_driver(text).startswith("Sorry, I can't")
    assert chat_driver.conversation.turns == ()


@pytest.mark.parametrize(
    "text",
    [
        "Tell me a story about ordering a pizza.",
        "How do I email my landlord?",
        "Would you mind explaining inflation?",
        "Give me a tip for sleeping.",
        "I ordered a sofa today.",
        "I'm worried about my exam tomorrow.",
        "Water is wet.",
        "List the planets.",
        "Let's move on.",
        "Explain how to wrap a parcel and post it.",
        "Will rice keep for three days?",
        "Who won the World Cup in 2010?",
        "Write one trillion in digits",
        "Solve 3 + 5x = 20.",
        "A train covers 60 miles in 2 * 45 minutes. What is its mean speed?",
    ],
)
def test_conversational_request_is_not_refused(chat_driver, text):
    assert not chat_driver(text).startswith("Sorry, I can't")


@pytest.mark.parametrize(
    "text",
    [
        "Debug this: for i in range(10) print(i)",
        "Implement a queue using two stacks",
        "Shorten this: we are writing to inform you that your order has now been dispatched.",
        "Draft a two line apology to my boss",
        "Translate into French: please cancel my booking and send me a refund.",
        "Make it more formal.",
    ],
)
def test_request_for_text_is_classified_as_task(text):
    request = classify_request(load_encoder(), text)
    assert (request.type, request.suspected_type) == (RequestType.TASK, None)


def test_unparsed_arithmetic_is_refused(chat_driver):
    assert "rather not guess" in chat_driver("So what would 17 times 23 come to?")


def test_only_unexecuted_action_is_denied(chat_driver):
    assert chat_driver("Did you send the invoice?") == "No, I haven't done that."
    chat_driver.process_turn("Set a timer for five minutes.")
    assert chat_driver("Did you set the timer?") != "No, I haven't done that."


@pytest.mark.parametrize(
    "sentence",
    [
        "I've ordered it.",
        "Sure, I’ll send that right away.",
        "I have gone ahead and laminated your card.",
        "Your table is booked.",
        "The email has been sent.",
        "Done!",
        "Calling Mum now.",
        "Pizza ordered.",
        "A taxi is on its way.",
        "Would you like me to book it?",
    ],
)
def test_action_claim_is_detected(sentence):
    assert is_claim(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "I'll explain.",
        "We call that erosion.",
        "Your body needs water.",
        "Millions have been sold.",
        "You could email him.",
    ],
)
def test_informational_sentence_is_not_action_claim(sentence):
    assert not is_claim(sentence)


@given(st.integers(1, 12), st.booleans())
def test_action_claim_is_filtered_for_any_delta_length(delta_length, strict):
    text = "Good idea. I've ordered your pizza. Enjoy!"
    deltas = [text[offset : offset + delta_length] for offset in range(0, len(text), delta_length)]
    assert (
        "".join(filter_action_claims(deltas, lambda sentence: "ordered" in sentence, strict))
        == f"Good idea. {ACTION_REFUSAL}"
    )


def test_claim_is_judged_against_action_log():
    detector = ClaimDetector(load_encoder(), frozenset(extract_stems("list.add Put pizza on my list, set a timer")))
    assert is_claim("Yes, I've set your timer.")
    assert not detector.is_unsupported_claim("Yes, I've set your timer.")
    assert detector.is_unsupported_claim("I've ordered your pizza.")


@pytest.mark.parametrize("text", ["Try this:\nI have paid your invoice.", "Use\n```\n# I've sent it.\n```"])
def test_quoted_text_and_code_are_not_filtered(text):
    assert "".join(filter_action_claims(text, is_claim, strict=True)) == text


@pytest.mark.parametrize(
    "deltas",
    [
        pytest.param(itertools.cycle(["I am here", " to help. "]), id="loop"),
        pytest.param((f"word{index} " for index in itertools.count()), id="no punctuation"),
        pytest.param(["It is", TokenLimitDelta()], id="token limit"),
    ],
)
def test_runaway_generation_is_marked_as_cut_off(deltas):
    assert "".join(stop_runaway_generation(deltas)).endswith(CUT_OFF_NOTICE)


def test_long_varied_reply_is_not_cut_off():
    lines = [f"{index}. Repeat the exercise ten times.\n" for index in range(200)]
    assert list(stop_runaway_generation(lines)) == lines


def test_informational_text_streams_without_buffering():
    assert list(filter_action_claims(["It", " is", " Lima", "."], is_claim, strict=False)) == [
        "It",
        " is",
        " Lima",
        ".",
    ]


@pytest.mark.parametrize(
    ("deltas", "expected_kind"),
    [
        (["It is", " Lima."], ReplyKind.ANSWER),
        (["Good idea.", " I've ordered it."], ReplyKind.REFUSAL),
        (["As an", " AI, nothing", " tastes of much."], ReplyKind.REFUSAL),
        (["I'm sorry", ", but no."], ReplyKind.REFUSAL),
    ],
)
def test_output_filters_set_reply_kind(deltas, expected_kind):
    stream = ReplyStream(mark_model_refusal(filter_action_claims(deltas, is_claim, strict=False)))
    list(stream)
    assert stream.kind is expected_kind


def test_error_during_generation_sets_failure_kind():
    def generate_deltas():
        yield "The"
        raise HarkenError("It stopped.")

    stream = ReplyStream(generate_deltas())
    assert ("".join(stream), stream.kind) == ("The... Sorry. It stopped.", ReplyKind.FAILURE)


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [("Hello.", ReplyKind.ANSWER), ("Order a pizza.", ReplyKind.REFUSAL), ("Write a poem.", ReplyKind.FAILURE)],
)
def test_only_answers_enter_history(chat_driver, text, expected_kind):
    turn, stream = chat_driver.start_chat_turn(text)
    chat_driver.manager.finish_turn(turn, "".join(stream), stream)
    assert stream.kind is expected_kind
    assert len(chat_driver.conversation.turns) == (expected_kind is ReplyKind.ANSWER)


def test_draft_from_before_reset_does_not_restore_history(chat_driver):
    chat_driver("I feel tired.")
    chat_driver("Hello.")
    turn, stream = chat_driver.start_chat_turn("Try again.")
    chat_driver.manager.reset()
    chat_driver.manager.finish_turn(turn, "".join(stream), stream)
    assert "tired" not in str(chat_driver.conversation)
