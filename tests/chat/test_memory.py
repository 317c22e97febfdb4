from datetime import datetime

import pytest

from assistant.errors import HarkenError
from assistant.paths import get_data_directory
from assistant.storage.collections import Store
from assistant.storage.history import History, HistoryRecord

FACTS = ["I parked on level four", "my locker number is 214", "Anna's birthday is on the ninth of May"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where did I park?", "You told me that you parked on level four."),
        ("Where's my car?", "You told me that you parked on level four."),
        ("When is Anna's birthday?", "You told me that Anna's birthday is on the ninth of May."),
        ("What's my phone number?", None),
        ("When is my birthday?", None),
        ("When is Tom's birthday?", None),
        ("How do I park a car?", None),
        ("Where is Central Park?", None),
        ("What is a locker?", None),
    ],
)
def test_question_retrieves_only_matching_memory(chat_driver, question, expected):
    for fact in FACTS:
        chat_driver.services.memory.add(fact)
    reply = chat_driver(question)
    assert reply == expected if expected else "You told me" not in reply


def test_newest_matching_memory_is_retrieved(chat_driver):
    chat_driver.process_turn("Remember that I parked on level four.")
    chat_driver.process_turn("Remember that I parked on level two.")
    assert "level two" in chat_driver.process_turn("Where did I park?").reply


def test_memory_persists_until_forgotten_then_is_erased_from_disk(create_chat_driver):
    driver, history = create_chat_driver(store=Store.open_default()), History.open_default()
    history.add(HistoryRecord(datetime.now(), driver.process_turn("Remember that I parked on level fourteen.")))
    driver = create_chat_driver(store=Store.open_default())
    retrieval_result = driver.process_turn("Where did I park?")
    history.add(
        HistoryRecord(datetime.now(), retrieval_result),
        HistoryRecord(datetime.now(), driver.process_turn("Where did I park?")),
    )
    assert "level fourteen" in retrieval_result.reply

    assert driver.process_turn("Forget that.").reply == "Forgotten."
    assert "fourteen" not in driver.process_turn("Where did I park?").reply + str(driver.conversation)
    assert not any(b"fourteen" in file.read_bytes() for file in get_data_directory().iterdir() if file.is_file())


def test_ambiguous_deletion_is_confirmed_and_deletion_can_be_undone(chat_driver):
    for fact in FACTS:
        chat_driver.services.memory.add(fact)
    assert chat_driver.process_turn("Forget the last thing I told you.").reply == f"Forget that {FACTS[2]}?"
    chat_driver.process_turn("no")
    chat_driver.process_turn("Forget my locker number.")
    assert [memory.text for memory in chat_driver.services.memory.list_memories()] == [FACTS[0], FACTS[2]]
    chat_driver.process_turn("undo")
    assert "3 things" in chat_driver.process_turn("Forget everything.").reply
    chat_driver.process_turn("yes")
    assert chat_driver.services.memory.list_memories() == []


def test_edited_memory_is_retrieved(chat_driver):
    memory = chat_driver.services.memory
    memory.edit(memory.add("my locker number is 214"), "my locker number is 9")
    assert chat_driver("What's my locker number?") == "You told me that your locker number is 9."


def test_oversized_memory_is_rejected(chat_driver):
    with pytest.raises(HarkenError, match="500 characters"):
        chat_driver.services.memory.add("x" * 501)
