"""Chat with the real small LLM."""

import re
import time
from itertools import accumulate

import psutil
import pytest

from assistant.chat.context import HistoryTurn
from assistant.chat.skill_prompts import generate_paraphrases
from assistant.events import ComponentStatusChanged, Prompt, Route
from assistant.feedback.records import FeedbackStore
from assistant.text.limits import MAX_TEXT_CHARS
from assistant.text.tokens import split_words
from tests.support import models


def test_model_writes_one_billion_in_digits(llm_driver):
    assert re.findall(r"\d[\d,]*\d", llm_driver("Write one billion in digits"))[0] == "1,000,000,000"


def test_follow_up_question_uses_history(llm_driver):
    llm_driver.chat.prefill_prompt("What is the capital")
    assert "Paris" in llm_driver("What is the capital of France?")
    assert "Rome" in llm_driver("And of Italy?")


def test_long_story_exceeds_150_words(llm_driver):
    reply = llm_driver.prefetch_reply("Tell me a long and detailed story about a beekeeper.")
    assert any(len(text.split()) > 150 for text in accumulate(reply))
    reply.cancel()


def test_cancelled_reply_ends_without_changing_history(llm_driver):
    reply = llm_driver.prefetch_reply("Tell me a story.")
    deltas = iter(reply)
    assert next(deltas) == "Once upon a time,"
    with llm_driver.chat.suspend_llm():
        reply.cancel()
    assert list(deltas) == []
    assert "haven't told me" in llm_driver("What did I just ask you?")


def test_context_overflow_fails_only_its_own_turn(llm_driver, caplog):
    assert "too long" in llm_driver(("Explain my secret: " + "7 § " * 2500)[:MAX_TEXT_CHARS].replace(" §", "𝔸𝔹"))
    assert "Paris" in llm_driver("What is the capital of France?")
    assert "A reply failed" in caplog.text
    assert "secret" not in caplog.text


def test_retry_changes_wording_but_not_facts(llm_driver):
    first, second = llm_driver("Who wrote Hamlet?"), llm_driver("Try again.")
    assert split_words(first) != split_words(second)
    assert "Shakespeare" in second
    assert llm_driver.conversation.turns == (HistoryTurn("Who wrote Hamlet?", second.strip()),)
    assert llm_driver.process_turn("Good answer.").intents == ("feedback.rate",)
    llm_driver.manager.reset()
    assert llm_driver("So who wrote Hamlet?") == second.strip()


def test_paraphrases_are_distinct(llm_driver):
    paraphrases = generate_paraphrases(llm_driver.services.language_models.model, ["take a screenshot"], 2)
    assert len({"take a screenshot", *paraphrases}) == len(paraphrases) + 1 > 1


def test_skill_prompt_is_answered_without_disturbing_conversation(llm_driver):
    assert "Tuesday" in "".join(
        llm_driver.chat.run_skill_prompt(Prompt("On which day is the party?", "The party is on Tuesday."))
    )
    assert "Paris" in llm_driver("What is the capital of France?")


def test_truncated_history_is_summarized(llm_driver):
    llm_driver.inject_reply("My dog is called Biscuit.", "What a nice name. " * 40)
    llm_driver.inject_reply("Thanks.", "Any time. " * 70)
    assert "Biscuit" not in str(llm_driver.conversation.turns)
    llm_driver.chat.summarize_backlog()
    while llm_driver.conversation.backlog:
        time.sleep(0.05)
    assert "Biscuit" in llm_driver.conversation.summary


def test_document_answer_cites_its_source(llm_driver, tmp_path):
    (tmp_path / "boiler_manual.txt").write_text("The boiler was fitted in 2019. Its reset code is 7731.")
    llm_driver.apply_settings(folders=[tmp_path])
    reply = llm_driver("What is the reset code of my boiler?")
    assert reply.startswith("According to boiler manual: ")
    assert "7731" in reply


def test_model_reports_loading_and_crash_then_recovers(create_chat_driver):
    existing_children = set(psutil.Process().children())
    driver = create_chat_driver()
    driver.services.language_models.load_model(models.fetch_llm())
    assert "still loading" in driver("What is the capital of France?")
    while driver.get_events(ComponentStatusChanged)[-1].status != "ready":
        time.sleep(0.05)
    turn, reply = driver.start_chat_turn("What is the capital of France?")
    for worker in set(psutil.Process().children()) - existing_children:
        if "spawn_main" in str(worker.cmdline()):
            worker.kill()
    assert "stopped unexpectedly" in "".join(reply)
    driver.manager.finish_turn(turn, "The... Sorry. It stopped unexpectedly.", reply)
    while [event.status for event in driver.get_events(ComponentStatusChanged)].count("ready") < 2:
        time.sleep(0.05)
    assert "Paris" in driver("Try again.")
    assert FeedbackStore(driver.store).get_records() == {}


@pytest.mark.parametrize("valid_byte_count", [0, 8_000_000], ids=["not a model", "truncated"])
def test_corrupt_model_file_is_reported(create_chat_driver, tmp_path, valid_byte_count):
    with models.fetch_llm().open("rb") as model_file:
        (tmp_path / "bad.gguf").write_bytes(model_file.read(valid_byte_count) + b"not a model")
    driver = create_chat_driver(model_path=tmp_path / "bad.gguf")
    assert not driver.services.wait_until_ready()
    assert "no GGUF model" in driver.get_events(ComponentStatusChanged)[-1].detail
    assert "isn't working" in driver("What is the capital of France?")


def test_commands_in_history_do_not_make_answers_terse(llm_driver):
    for utterance in ("Set a timer for 5 minutes.", "Stop my timers."):
        assert llm_driver.process_turn(utterance).route is Route.COMMAND
    assert "Lisbon" in llm_driver("What is the capital of Portugal?")


def test_interrupted_replies_in_history_do_not_cause_empty_answers(llm_driver):
    for utterance, reply in [("Was.", ""), ("Who wrote Emma?", "Jane"), ("Can owls swim?", ""), ("What?", "")]:
        llm_driver.inject_reply(utterance, reply)
    assert "Tokyo" in llm_driver("What is the capital of Japan?")


def test_generated_retry_is_not_marked_as_repeat_of_its_fallback_text(llm_driver, tmp_path):
    (tmp_path / "boiler_manual.txt").write_text(
        "If the boiler locks out after a power cut or a drop in pressure and the red lamp on the front panel keeps "
        "flashing for more than a minute, open the flap below the dial, hold the grey button until the display clears, "
        "and then enter the reset code of the boiler, which is 7731, before you close the flap and wait for the burner."
    )  # A short sentence would be quoted without the LLM.
    llm_driver.apply_settings(folders=[tmp_path])
    turn, stream = llm_driver.start_chat_turn("What is the reset code of my boiler?")
    stream.cancel()
    llm_driver.manager.finish_turn(turn, stream.draft.plan.text, stream)
    _, retry_stream = llm_driver.start_chat_turn("Try again.")
    retry_stream.cancel()
    assert retry_stream.draft.replaced_exchange.reply in retry_stream.draft.plan.text
    assert not retry_stream.draft.plan.is_repeat
