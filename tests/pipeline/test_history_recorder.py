import queue
from contextlib import closing
from datetime import datetime

import pytest

from assistant.events import Route, TurnFinished, TurnResult, TurnStarted
from assistant.feedback.records import FeedbackRecord, FeedbackStore
from assistant.pipeline.history_recorder import HistoryRecorder
from assistant.settings.schema import PrivacySettings, Settings
from assistant.storage.collections import Store
from assistant.storage.history import CONVERSATION_TIMEOUT, History
from tests.support.full_disk import simulate_full_disk

HISTORY_DISABLED = Settings(privacy=PrivacySettings(keep_history=False))


class RecorderDriver:
    def __init__(self, history_path, store):
        self.history_path = history_path
        self.feedback_store = FeedbackStore(store)
        self.errors = []
        self.change_count = 0
        self.recorder = HistoryRecorder(
            History(history_path), self.feedback_store, self._count_change, self.errors.append
        )

    def start_turn(self, turn, transcript, replaced_turn=None):
        self.recorder.handle_event(TurnStarted(turn, transcript, replaced_turn))

    def finish_turn(self, turn, transcript, route=Route.CHAT):
        self.recorder.handle_event(TurnFinished(turn, TurnResult(transcript, route, f"Reply to {transcript}")))

    def run_turn(self, turn, transcript, replaced_turn=None):
        self.start_turn(turn, transcript, replaced_turn)
        self.finish_turn(turn, transcript)

    def add_feedback(self, transcript):
        record = FeedbackRecord((), transcript, f"Reply to {transcript}", "good", datetime.now().astimezone())
        self.feedback_store.replace_records([], [record])

    def run_query(self, query):
        results = queue.SimpleQueue()
        self.recorder.submit_query(query, results.put)
        return results.get(timeout=120)

    def wait_until_idle(self):
        self.run_query(lambda _: None)

    def read_transcripts(self):
        return self.run_query(read_transcripts)

    def _count_change(self):
        self.change_count += 1


def read_transcripts(history):
    return [record.outcome.heard for record in history.read(history.search_turns()).values()]


@pytest.fixture
def driver(tmp_path):
    with closing(Store(None)) as store:
        driver = RecorderDriver(tmp_path / "history.sqlite3", store)
        with closing(driver.recorder):
            assert driver.read_transcripts() == []  # Creates the file before any test simulates a full disk.
            yield driver


def test_finished_turns_are_saved_in_order_and_notify(driver):
    driver.run_turn(1, "First")
    driver.run_turn(2, "Second")
    assert driver.read_transcripts() == ["First", "Second"]
    assert (driver.change_count, driver.errors) == (2, [])


def test_ignored_turn_is_not_saved(driver):
    driver.finish_turn(1, "Um", Route.IGNORED)
    assert (driver.read_transcripts(), driver.change_count) == ([], 0)


def test_amendment_erases_saved_turn(driver):
    driver.run_turn(1, "Hello")
    driver.run_turn(2, "Add milk")
    driver.run_turn(3, "Add milk and eggs", replaced_turn=2)
    assert driver.read_transcripts() == ["Hello", "Add milk and eggs"]


def test_turn_that_finishes_after_its_amendment_started_is_not_saved(driver):
    driver.run_turn(1, "Hello")
    driver.start_turn(3, "Add milk and eggs", replaced_turn=2)
    driver.finish_turn(2, "Add milk")
    driver.finish_turn(3, "Add milk and eggs")
    assert driver.read_transcripts() == ["Hello", "Add milk and eggs"]


def run_turns_on_full_disk(driver, transcripts):
    with simulate_full_disk():
        for turn, transcript in enumerate(transcripts, start=1):
            driver.run_turn(turn, transcript)
        driver.wait_until_idle()


def test_failed_save_is_reported_and_retried_with_next_turn(driver):
    run_turns_on_full_disk(driver, ["First"])
    driver.run_turn(2, "Second")
    assert driver.read_transcripts() == ["First", "Second"]
    [error] = driver.errors
    assert "The history could not be saved" in error


def test_amendment_discards_unsaved_turn(driver):
    run_turns_on_full_disk(driver, ["Add milk"])
    driver.run_turn(2, "Add milk and eggs", replaced_turn=1)
    assert driver.read_transcripts() == ["Add milk and eggs"]


def test_close_retries_unsaved_turns(driver):
    run_turns_on_full_disk(driver, ["First"])
    driver.recorder.close()
    with closing(History(driver.history_path)) as history:
        assert read_transcripts(history) == ["First"]


def test_clear_erases_saved_turns_unsaved_turns_and_feedback(driver):
    driver.run_turn(0, "Saved")
    driver.add_feedback("Saved")
    driver.wait_until_idle()
    run_turns_on_full_disk(driver, ["Unsaved"])
    driver.recorder.clear()
    driver.run_turn(2, "Later")
    assert (driver.read_transcripts(), driver.feedback_store.get_records()) == (["Later"], {})


def test_erase_record_erases_only_its_feedback(driver):
    for turn, transcript in enumerate(["First", "Second"]):
        driver.run_turn(turn, transcript)
        driver.add_feedback(transcript)
    [record_id] = driver.run_query(lambda history: history.search_turns("First"))
    driver.recorder.erase_record(record_id)
    assert driver.read_transcripts() == ["Second"]
    assert [record.heard for record in driver.feedback_store.get_records().values()] == ["Second"]


def test_disabling_erases_history_and_stops_recording_until_enabled(driver):
    driver.run_turn(1, "Before")
    driver.recorder.apply_settings(HISTORY_DISABLED)
    driver.run_turn(2, "During")
    driver.wait_until_idle()
    assert not driver.history_path.exists()
    driver.recorder.apply_settings(Settings())
    driver.run_turn(3, "After")
    assert driver.read_transcripts() == ["After"]


def read_conversations(history):
    return [
        [record.outcome.heard for record in history.read(history.list_turn_ids(match.conversation_id)).values()]
        for match in history.search_conversations()
    ]


def test_turns_join_selected_conversation_until_timeout(driver, time_machine):
    time_machine.move_to(datetime.now().astimezone(), tick=True)
    driver.run_turn(0, "First")
    [first_conversation] = driver.run_query(History.search_conversations)
    driver.start_turn(1, "Interrupted")
    driver.recorder.select_conversation(None)
    driver.finish_turn(1, "Interrupted")
    driver.run_turn(2, "New")
    time_machine.shift(2 * CONVERSATION_TIMEOUT)
    driver.run_turn(3, "Later")
    time_machine.shift(2 * CONVERSATION_TIMEOUT)
    driver.recorder.select_conversation(first_conversation.conversation_id)
    driver.run_turn(4, "Continued")
    assert driver.run_query(read_conversations) == [["First", "Interrupted", "Continued"], ["Later"], ["New"]]
