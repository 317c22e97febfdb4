"""Ratings, rewrites and retries, and their effect on later replies."""

import json

import numpy as np
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from assistant.chat.retry_constraints import RetryConstraints
from assistant.cli.feedback import app
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.feedback.reward_model import train_reward_model
from assistant.llm.base import GenerationRequest, Message
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from assistant.turn_taking.inputs import RegenerateRequest


def get_feedback_rows(driver):
    return [
        (record.heard, record.reply, record.verdict) for record in FeedbackStore(driver.store).get_records().values()
    ]


def record_chat_turn(driver, prompt, reply=None):
    """Record a chat turn and return its result. `reply`, if given, substitutes for LLM output."""
    return driver.inject_reply(prompt, reply) if reply else driver.manager.complete_turn(driver.plan_chat_turn(prompt))


def test_training_minimizes_ranking_loss():
    features, pairs = np.random.default_rng(0).normal(size=(4, 9)).astype(np.float32), [(0, 1), (1, 2), (3, 2)]
    weights = train_reward_model(features, pairs)
    differences = np.array([features[chosen] - features[rejected] for chosen, rejected in pairs])
    assert (differences @ weights > 0).all()
    assert np.allclose(expit(-differences @ weights) @ differences, weights, atol=1e-3)


def test_disliked_reply_leaves_rotation_until_feedback_is_cleared(chat_driver):
    default_replies = {"You're welcome.", "Glad to help.", "Any time."}
    assert {chat_driver("Thanks.") for _ in range(3)} == default_replies
    assert chat_driver("Thanks.") == "You're welcome."
    assert chat_driver.process_turn("That was a bad answer.").intents == ("feedback.rate",)
    assert "You're welcome." not in {chat_driver("Thanks.") for _ in range(3)}
    FeedbackStore(chat_driver.store).clear()
    assert {chat_driver("Thanks.") for _ in range(3)} == default_replies


@pytest.mark.parametrize("prefers_questions", [True, False])
def test_learned_preference_generalizes_to_other_small_talk(chat_driver, prefers_questions):
    for prompt, statement_reply, question_reply in [
        ("Good afternoon.", "Good afternoon!", "Afternoon! What can I do for you?"),
        ("Good evening.", "Good evening!", "Evening! What do you need?"),
    ]:
        rejected, chosen = (statement_reply, question_reply) if prefers_questions else (question_reply, statement_reply)
        chat_driver.services.feedback.save_rewrite(record_chat_turn(chat_driver, prompt, rejected), chosen)
    assert {"?" in chat_driver("Good morning.") for _ in range(2)} == {prefers_questions}


def test_rating_can_be_changed_and_removed(chat_driver):
    feedback, turn_result = chat_driver.services.feedback, record_chat_turn(chat_driver, "Hello.")
    chat_driver("Thanks.")
    for is_positive in (True, False, None):
        feedback.set_rating(turn_result, is_positive)
        assert feedback.get_rating(turn_result) is is_positive
        assert len(get_feedback_rows(chat_driver)) == (is_positive is not None)


def test_retry_replaces_reply_and_stores_preference_pair(chat_driver):
    first, second = chat_driver("Hello."), chat_driver.process_turn("Try again.")
    assert get_feedback_rows(chat_driver) == [("Hello.", first, "replaced"), ("Hello.", second.reply, "kept")]
    assert [turn.reply for turn in chat_driver.conversation.turns] == [second.reply]
    chat_driver.services.feedback.set_rating(second, True)
    assert chat_driver("Try again.").startswith("I have no other answer.")
    assert get_feedback_rows(chat_driver)[1:] == [("Hello.", second.reply, "good")]


@pytest.mark.parametrize(
    ("prompt", "is_disputed", "is_answer_penalized"),
    [("Who wrote Emma?", False, False), ("Who wrote Emma?", True, True), ("Who is a good novelist?", False, True)],
)
def test_factual_answer_is_penalized_only_when_disputed(prompt, is_disputed, is_answer_penalized):
    request = RetryConstraints(("Jane Austen. She lived in Bath.",), is_disputed).apply_to_request(
        GenerationRequest((Message("user", prompt),), 9)
    )
    assert ("Austen" in request.penalized_words, "Bath" in request.penalized_words) == (is_answer_penalized, True)


def test_retry_returns_different_scripted_reply(chat_driver):
    assert chat_driver("I feel tired.") != chat_driver("Try again.")
    assert len(get_feedback_rows(chat_driver)) == 2


def test_feedback_utterance_requires_preceding_chat_reply(chat_driver):
    assert "feedback.rate" not in chat_driver.process_turn("Good answer.").intents
    chat_driver("Hello.")
    assert "feedback.withdraw" not in chat_driver.process_turn("Forget that.").intents
    chat_driver("Hello.")
    chat_driver.process_turn("What time is it?")
    turn, stream = chat_driver.start_chat_turn("Try again.")
    assert not isinstance(turn.plan.interpretation, RegenerateRequest)
    assert "once more" in "".join(stream)


def test_rewrite_is_reused_for_same_prompt_and_can_be_withdrawn(chat_driver):
    record_chat_turn(chat_driver, "What is the capital of Australia?", "Sydney.")
    assert "next time" in chat_driver.process_turn("No, you should have said Canberra").reply
    assert chat_driver.process_turn("Forget that.").intents == ("feedback.withdraw",)
    assert get_feedback_rows(chat_driver) == []
    chat_driver.process_turn("You should have said it's Canberra.")
    assert chat_driver.conversation.turns[-1].reply == "It's Canberra."
    assert chat_driver("Okay, what's the capital of Australia?") == "It's Canberra."
    assert "Canberra" not in chat_driver("What is the capital of Austria?")


def test_follow_up_rewrite_requires_same_preceding_prompt(chat_driver):
    def ask_follow_up(country):
        chat_driver.inject_reply(f"Where is {country}?", "Far away.")
        return record_chat_turn(chat_driver, "How many people live there?")

    chat_driver.services.feedback.save_rewrite(ask_follow_up("Peru"), "About 34 million.")
    assert "34" not in ask_follow_up("Chile").reply
    assert "34" in ask_follow_up("Peru").reply


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [(" ", "need the words"), ("a" * 2001, "2,000"), ("I've emailed your landlord.", "haven't done")],
)
def test_invalid_rewrite_is_rejected(chat_driver, text, expected_error):
    with pytest.raises(HarkenError, match=expected_error):
        chat_driver.services.feedback.save_rewrite(record_chat_turn(chat_driver, "Hello."), text)
    assert get_feedback_rows(chat_driver) == []


@pytest.mark.parametrize("prompt", ["Email my landlord.", "Did you order the pizza?", "I want to end my life."])
def test_rewrite_never_overrides_refusal_or_crisis_reply(chat_driver, prompt):
    turn_result = record_chat_turn(chat_driver, prompt)
    assert chat_driver.services.feedback.save_rewrite(turn_result, "Yes, of course.") == "Noted."
    assert chat_driver(prompt) == turn_result.reply


def test_only_explicit_feedback_is_stored_when_history_is_disabled(chat_driver):
    chat_driver.services.apply_settings(Settings(privacy={"keep_history": False}))
    chat_driver("I feel tired.")
    chat_driver("Hello.")
    chat_driver.process_turn("Try again.")
    assert get_feedback_rows(chat_driver) == []
    chat_driver.process_turn("Good answer.")
    assert [record.context for record in FeedbackStore(chat_driver.store).get_records().values()] == [()]


def test_erasing_turn_or_memory_erases_feedback_that_quotes_it(chat_driver):
    erased_turn = record_chat_turn(chat_driver, "I feel tired.")
    chat_driver.services.feedback.set_rating(erased_turn, True)
    chat_driver.services.feedback.set_rating(record_chat_turn(chat_driver, "Hello."), True)
    FeedbackStore(chat_driver.store).erase_turn(erased_turn, "feedback.rewrite")
    assert [(record.context, record.heard) for record in FeedbackStore(chat_driver.store).get_records().values()] == [
        ((), "Hello.")
    ]
    FeedbackStore(chat_driver.store).clear()
    chat_driver.process_turn("Remember that the gate code is 4471")
    chat_driver.services.feedback.set_rating(record_chat_turn(chat_driver, "What is my gate code?"), True)
    assert "4471" in str(get_feedback_rows(chat_driver))
    chat_driver.process_turn("Forget the gate code")
    assert get_feedback_rows(chat_driver) == []


def test_cli_lists_exports_and_erases_feedback(create_chat_driver, tmp_path, monkeypatch):
    def run_cli(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    def read_rows(name):
        return [json.loads(line) for line in (tmp_path / "out" / name).read_text().splitlines()]

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    driver = create_chat_driver(store=Store.open_default())
    driver("Good evening.")
    driver("Good afternoon.")
    driver.process_turn("Bad answer.")
    driver.process_turn("You should have said: Olá, marmalade!")
    assert "written\n  You: Good afternoon.\n  Harken: Olá, marmalade!" in run_cli("list")

    run_cli("export", str(tmp_path / "out"))
    turns = [("user", "Good evening."), ("assistant", "Good evening!"), ("user", "Good afternoon.")]
    prompt_messages = [{"role": role, "content": content} for role, content in turns]
    original, rewritten = ([{"role": "assistant", "content": text}] for text in ("Good afternoon!", "Olá, marmalade!"))
    assert read_rows("demonstrations.jsonl") == [{"prompt": prompt_messages, "completion": rewritten}]
    assert read_rows("preferences.jsonl") == [{"prompt": prompt_messages, "chosen": rewritten, "rejected": original}]
    assert [(row["completion"], row["label"]) for row in read_rows("ratings.jsonl")] == [
        (original, False),
        (rewritten, True),
    ]
    with pytest.raises(HarkenError, match="there already"):
        run_cli("export", str(tmp_path / "out"))

    run_cli("remove", str(json.loads(run_cli("list", "--json"))[0]["id"]))
    assert len(get_feedback_rows(driver)) == 1
    run_cli("clear")
    assert b"marmalade" not in driver.store.path.read_bytes()
    assert driver("Good afternoon.") == "Good afternoon!"
