"""Addressee detection with the real NLU and classifier."""

import pytest

from assistant.turn_taking.inputs import Addressing, TurnRequest
from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()


def is_addressed(driver, text, addressing=Addressing.UNPROMPTED):
    return driver.services.is_addressed(driver.manager.plan_turn(TurnRequest((text,), addressing=addressing)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set a timer for ten minutes.", True),
        ("Remind me to tell Sarah that we moved.", True),
        ("How do bees make honey?", True),
        ("I'm feeling really low.", True),
        ("We never get much snow, Harken.", True),
        ("We never get much snow.", False),
        ("Mum, where's my bag?", False),
        ("No, I put it in the garage.", False),
        ("Yeah.", False),
        ("Write.", False),
    ],
)
def test_unprompted_speech_needs_a_request_or_the_name(driver, text, expected):
    assert is_addressed(driver, text) == expected
    assert is_addressed(driver, text, Addressing.EXPLICIT)


def test_command_among_the_alternative_transcripts_is_no_evidence(driver):
    plan = driver.manager.plan_turn(TurnRequest(("Pass out.", "Pause."), addressing=Addressing.UNPROMPTED))
    assert not driver.services.is_addressed(plan)


def test_follow_up_counts_only_after_a_reply(driver):
    driver("What time is it?")
    texts = "Are you sure about that?", "She's been at that school since September."
    assert [is_addressed(driver, text, Addressing.FOLLOW_UP) for text in texts] == [True, False]
    assert not is_addressed(driver, texts[0])


def test_remark_continues_a_chat_only_on_its_topic(driver):
    driver.manager.finish_turn(
        driver.manager.commit_turn(driver.plan_turn("Why do cats purr?")), "Cats purr when calm."
    )
    texts = "Our cat never did that.", "They repaved the road last year."
    assert [is_addressed(driver, text, Addressing.FOLLOW_UP) for text in texts] == [True, False]


def test_any_answer_to_a_prompt_counts_unless_it_is_late_free_text(driver):
    driver("Take a note.")
    assert is_addressed(driver, "They repaved the road last year.", Addressing.FOLLOW_UP)
    assert not is_addressed(driver, "They repaved the road last year.")
