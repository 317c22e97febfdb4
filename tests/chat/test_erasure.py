"""Deleted and sensitive text stays off the disk and away from a remote model."""

import json
import threading
from contextlib import closing
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from assistant.paths import get_data_directory
from assistant.storage.collections import Store
from assistant.storage.history import History, HistoryRecord
from assistant.storage.lessons import Lesson

QUESTION = "Why is the sky blue, and what about my bank?"


@pytest.fixture
def remote_server():
    """An OpenAI-compatible server that records the body of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            chunk = {
                "choices": [{"index": 0, "delta": {"content": "Air scatters blue light."}, "finish_reason": "stop"}]
            }
            self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def driver(create_chat_driver, remote_server):
    remote = {"address": f"http://127.0.0.1:{remote_server.server_port}/v1", "model": "test"}
    return create_chat_driver(store=Store.open_default(), remote=remote)


def send_and_record(driver, *utterances):
    with closing(History.open_default()) as history:
        for utterance in utterances:
            turn_result = driver.process_turn(utterance)
            history.add(HistoryRecord(datetime.now(), turn_result))
            driver.services.skills.wait_for_jobs()
    return turn_result


def find_files_containing(text):
    return sorted(
        file.name for file in get_data_directory().iterdir() if file.is_file() and text.encode() in file.read_bytes()
    )


def get_next_remote_request(driver, remote_server):
    assert driver.process_turn(QUESTION).reply == "Air scatters blue light."
    return "".join(remote_server.bodies)


@pytest.mark.parametrize(
    "utterances",
    [
        ["Read the clipboard"],
        ["Read the clipboard", "Say that again"],
        ["Summarise the clipboard"],
        ["Type the figures are attached"],
        ["Start dictation", "The figures are attached", "Stop dictation"],
    ],
)
def test_clipboard_and_dictation_are_neither_stored_nor_sent(driver, remote_server, utterances):
    assert "figures" in driver.desktop.clipboard()
    send_and_record(driver, *utterances)
    assert find_files_containing("figures") == []
    assert "figures" not in get_next_remote_request(driver, remote_server)


def test_memory_is_stored_once_and_never_sent(driver, remote_server):
    retrieval_result = send_and_record(driver, "Remember that my bank PIN is 7391", "What is my bank PIN?")
    assert "7391" in retrieval_result.reply
    assert find_files_containing("PIN is 7391") == ["harken.db"]
    assert "7391" not in get_next_remote_request(driver, remote_server)


def test_deleted_note_remains_only_in_the_trash(driver, remote_server):
    send_and_record(driver, "Note: the safe code is zebra stripes", "Read my notes", "Add milk to my shopping list")
    assert find_files_containing("zebra") == ["harken.db", "history.sqlite3"]
    send_and_record(driver, "Delete my note about the safe code")
    assert find_files_containing("zebra") == ["harken.db"]
    request_body = get_next_remote_request(driver, remote_server)
    assert "zebra" not in request_body
    assert "milk" in request_body


def test_deleting_an_item_keeps_unrelated_conversation_about_it(driver):
    send_and_record(
        driver, "Why does milk turn sour?", "Add milk to my shopping list", "Take milk off my shopping list"
    )
    with closing(History.open_default()) as history:
        assert [record.outcome.heard for record in history.read(history.search_turns("milk")).values()] == [
            "Why does milk turn sour?"
        ]


@pytest.mark.parametrize(
    "utterances",
    [
        ["Delete my last note", "Delete it for good", "Yes"],
        ["Delete my last note", "Empty the trash", "Yes"],
        ["Delete my note about the safe code for good", "Yes"],
    ],
)
def test_permanent_deletion_erases_history_feedback_lessons_and_context(driver, remote_server, utterances):
    send_and_record(
        driver, "Note: the safe code is zebra stripes", "Why is zebra stripes a poor safe code?", "Good answer"
    )
    driver.services.lessons.teach_phrase("the usual", "note: the safe code is zebra stripes")
    remote_server.bodies.clear()
    assert send_and_record(driver, *utterances).reply == "Erased for good."
    assert find_files_containing("zebra") == []
    assert "zebra" not in get_next_remote_request(driver, remote_server)


def test_deletion_in_another_process_removes_text_from_context(driver, create_chat_driver, remote_server):
    driver.process_turn("Note: the safe code is zebra stripes")
    send_and_record(create_chat_driver(store=Store.open_default()), "Delete my last note")
    assert "zebra" not in get_next_remote_request(driver, remote_server)


def test_corrected_memory_is_amended_then_erased_without_trace(driver):
    correction_result = send_and_record(driver, "Remember that my bank PIN is 7391", "No, I meant 8264")
    assert correction_result.reply == "Okay, I'll remember that your bank PIN is 8264."
    assert [memory.text for memory in driver.services.memory.list_memories()] == ["my bank PIN is 8264"]
    assert driver.services.lessons.list_lessons() == []
    # Version 0.1.0 stored such a correction as a lesson.
    driver.store.collection("lessons", Lesson).put(1, Lesson(1, "Remember that my bank PIN is 7391", "8264"))
    send_and_record(driver, "Forget everything", "Yes")
    assert find_files_containing("PIN is") == []
    assert driver.services.lessons.list_lessons() == []


@pytest.mark.parametrize(
    ("fact", "correction", "expected"),
    [
        ("my bank PIN is 7391", "No, 8264", "my bank PIN is 8264"),
        ("the vet's number is 555 0134", "Sorry, I meant 555 0199", "the vet's number is 555 0199"),
        ("I parked on level four", "No, I meant five", "I parked on level five"),
        ("I left the bike at the station", "No, I meant the office", "I left the bike at the office"),
        ("we lent Tom the ladder", "No, I meant Tim", "we lent Tim the ladder"),
        ("my favourite colour is blue", "No, I meant dark green", "my favourite colour is dark green"),
    ],
)
def test_correction_edits_only_the_part_that_it_names(chat_driver, fact, correction, expected):
    chat_driver.process_turn(f"Remember that {fact}")
    chat_driver.process_turn(correction)
    assert [memory.text for memory in chat_driver.services.memory.list_memories()] == [expected]
    assert chat_driver.services.lessons.list_lessons() == []
