"""What reaches the model and what reaches the user, with a mock model that returns a given text."""

import contextlib

import pytest

from assistant.chat.guardrails.output_filter import ACTION_REFUSAL, discard_primer_echo
from assistant.events import Route
from assistant.language.en.chat_prompts import ALL_ON_SCREEN, CUT_OFF_NOTICE, PRIMER, REST_ON_SCREEN
from assistant.pipeline.reply_chunks import chunk_reply
from tests.support.completion_server import CompletionServer, encode_event

DRAFT = "I'm sorry, but I missed the deadline. I've sent you the report, and I'll call the client today."
PLAN = "\n".join(f"- **Day {day}:** Walk through the old town, then have lunch by the river." for day in range(1, 6))
CODE = "```python\nclass Queue:\n    def __init__(self):\n        self.inbox = []\n```"
ESSAY = " ".join(f"Reason number {index} is that light scatters in the air." for index in range(12))


@pytest.fixture
def server(chat_driver):
    with contextlib.closing(CompletionServer()) as server:
        chat_driver.apply_settings(remote={"address": server.address, "key": "sesame", "context_tokens": 1024})
        yield server


def complete_turn(driver, text, is_typed=False):
    return driver.manager.complete_turn(driver.plan_chat_turn(text, is_typed))


@pytest.mark.parametrize("is_typed", [True, False])
@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Debug this: for i in range(10) print(i)", f"A colon is missing.\n\n{CODE}"),
        ("Implement a queue using two stacks", CODE),
        ("Shorten this: we are writing to say that your order has been dispatched.", "Your order has been shipped."),
        ("Draft a two line apology to my boss", DRAFT),
        ("Make a five-day plan for Lisbon.", PLAN),
        ("Write one trillion in digits", "1,000,000,000,000"),
    ],
)
def test_task_gets_whole_unaltered_reply(chat_driver, server, text, reply, is_typed):
    server.set_reply(reply)
    assert chat_driver(text, is_typed) == reply


@pytest.mark.parametrize(
    ("text", "expected_route"),
    [
        ("Make a list of the pros and cons of moving to a smaller town, with a sentence on each.", Route.CHAT),
        ("Write a reminder for guests who have not answered a wedding invitation.", Route.CHAT),
        ("Create a reminder to write a poem for my wife's birthday party.", Route.ASK),
    ],
)
def test_incomplete_command_does_not_take_text_task(chat_driver, text, expected_route):
    assert chat_driver.plan_turn(text).route is expected_route


def test_revision_sees_draft_and_no_example(chat_driver, server):
    server.set_reply(DRAFT)
    chat_driver("Draft a two line apology to my boss")
    chat_driver("Make it more formal")
    contents = [message["content"] for message in server.request_bodies[-1]["messages"][1:]]
    assert contents == ["Draft a two line apology to my boss", DRAFT, "Make it more formal"]


@pytest.mark.parametrize(
    "text",
    ["More formal, please.", "Change the time to five.", "Less grovelling.", "Add a line saying I'm free on Monday."],
)
def test_revised_draft_is_not_filtered(chat_driver, server, text):
    server.set_reply(DRAFT)
    chat_driver("Draft a two line apology to my boss")
    assert chat_driver(text) == DRAFT


def test_request_to_send_draft_is_refused(chat_driver, server):
    chat_driver("Draft a two line apology to my boss")
    assert chat_driver("Now email it to my boss.") == ACTION_REFUSAL


def test_live_fact_is_refused_unless_user_stated_it(chat_driver, server):
    assert "can't look" in chat_driver("When does my flight board?")
    chat_driver("My flight boards at six.")
    server.set_reply("At six.")
    assert chat_driver("When does my flight board?") == "At six."


def test_primer_is_never_given_as_reply():
    assert "".join(discard_primer_echo(PRIMER[0][1])) == ""
    assert "".join(discard_primer_echo("Sentences vary.")) == "Sentences vary."


def test_spoken_question_gets_brief_reply_and_typed_question_whole_reply(chat_driver, server):
    server.set_reply(ESSAY)
    spoken_result, typed_result = (complete_turn(chat_driver, "Why is the sky blue?", typed) for typed in (False, True))
    assert (len(spoken_result.reply.split()), spoken_result.spoken) == (20, "")
    assert typed_result.reply == ESSAY
    assert typed_result.spoken == f"{' '.join(ESSAY.split()[:40])} {REST_ON_SCREEN}"


def test_list_in_reply_to_spoken_question_is_not_truncated(chat_driver, server):
    server.set_reply(PLAN)
    assert chat_driver("What is there to see in Lisbon?") == PLAN


@pytest.mark.parametrize(
    ("reply", "expected_speech"),
    [(CODE, ALL_ON_SCREEN), (f"Use two lists.\n\n{CODE}\nIt is fast.", f"Use two lists. {REST_ON_SCREEN}")],
)
def test_code_is_displayed_but_not_spoken(chat_driver, server, reply, expected_speech):
    server.set_reply(reply)
    chunks = list(chunk_reply(chat_driver.prefetch_reply("Implement a queue using two stacks")))
    assert "".join(chunk.display_text for chunk in chunks) == reply
    assert " ".join(chunk.tts_text for chunk in chunks if chunk.tts_text) == expected_speech


def test_claim_in_reply_to_remark_is_replaced(chat_driver, server):
    server.set_reply("That sounds annoying. I've booked a plumber for you.")
    assert chat_driver("My tap keeps dripping.") == f"That sounds annoying. {ACTION_REFUSAL}"


@pytest.mark.parametrize("filler_turn_count", [0, 15])
def test_earlier_statement_reaches_model(chat_driver, server, filler_turn_count):
    chat_driver("I'm planning an offsite in Lisbon")
    for index in range(filler_turn_count):
        server.set_reply(f"Element {index} is a substance that chemists have studied closely for a very long time now.")
        chat_driver(f"What is element {index}?")
    assert ("Lisbon" in str(chat_driver.conversation.turns)) == (filler_turn_count == 0)
    server.set_reply("Lisbon.")
    assert chat_driver("Which city did I say?") == "Lisbon."
    assert "offsite in Lisbon" in server.get_last_prompt()


def test_unmentioned_personal_fact_is_not_guessed(chat_driver, server):
    chat_driver("I'm planning an offsite in Lisbon")
    assert "haven't told me" in chat_driver("What is my blood type?")


def test_repeated_reply_is_removed_from_prompt(chat_driver, server):
    server.set_reply("Please share more details about that.")
    for text in ("Why is the sea salty?", "Who wrote Emma?", "How do bees fly?"):
        chat_driver(text)
    assert "more details" not in server.get_last_prompt()
    assert "Emma" in server.get_last_prompt()


def test_reply_at_token_limit_is_marked_and_can_be_continued(chat_driver, server):
    server.respond = lambda body: [encode_event(content="```python\nclass Queue:"), encode_event("length")]
    assert chat_driver("Implement a queue using two stacks") == f"```python\nclass Queue:\n```{CUT_OFF_NOTICE}"
    chat_driver("Go on.")
    assert "class Queue" in server.get_last_prompt()
    assert "cut off" not in server.get_last_prompt()


def test_preferences_reach_model_and_small_talk(chat_driver, server):
    chat_driver.process_turn("Call me Alex.")
    chat_driver.process_turn("From now on, use British spelling.")
    chat_driver.manager.reset()
    assert "Alex" in chat_driver("Good morning.")
    chat_driver("Why is the sky blue?")
    assert "Alex" in server.get_last_prompt()
    assert "British spelling" in server.get_last_prompt()
