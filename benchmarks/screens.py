"""Measure every screen of the real window with small and large data volumes. Run by `benchmarks.window`."""

import contextlib
import json
import random
import statistics
import time
from dataclasses import replace
from datetime import timedelta
from functools import partial
from unittest import mock

import psutil
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from assistant.app import Assistant, Options
from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem
from assistant.calendars import open_calendars
from assistant.events import (
    Action,
    Notice,
    ResponseUpdated,
    Route,
    TurnFinished,
    TurnResult,
    TurnStarted,
    UtteranceIgnored,
)
from assistant.paths import get_data_directory
from assistant.retrieval.memory import Fact
from assistant.retrieval.notes import Note
from assistant.skills.scheduler import get_local_time
from assistant.storage.collections import Store
from assistant.storage.history import History, HistoryRecord
from assistant.storage.lessons import get_lesson_collection
from assistant.storage.trash import TrashEntry
from assistant_gui.assistant_bridge import Session
from assistant_gui.main_view import Window
from assistant_gui.main_window import Shell
from assistant_gui.organizer.record_page import RecordPage
from benchmarks.common import REPOSITORY_ROOT
from benchmarks.mail import USERNAME, generate_messages
from tests.support import models
from tests.support.gui_driver import click_button, find_controls, get_visible_text
from tests.support.imap_server import PASSWORD, ImapServer

_LAST_CONVERSATION_TURNS = 16
_MAILS_PER_RECORD = 5
_rng = random.Random(0)
_VOCABULARY = [word for word in (REPOSITORY_ROOT / "LICENSE").read_text().split() if word.isalpha()]


def generate_sentence(max_words):
    return " ".join(_rng.choices(_VOCABULARY, k=_rng.randint(3, max_words)))


class NluOnlyAssistant(Assistant):
    """Loads NLU only, so that no engine competes for the CPU."""

    def start(self):
        self.teaching.list_lessons()


def write_records(size, now):
    """Replace the store's contents with `size` records of each kind."""
    due_times = [now + timedelta(hours=index + 1) for index in range(size)]
    note_json = json.dumps({"text": "Deleted", "taken": now.isoformat()})
    records_by_collection = {
        "reminders": [ScheduleEntry(generate_sentence(6), due, due) for due in due_times],
        "alarms": [ScheduleEntry("", due, due, "FREQ=WEEKLY") for due in due_times],
        "list_items": [ListItem("to-do", generate_sentence(6), (due - timedelta(days=2)).date()) for due in due_times],
        "notes": [Note(generate_sentence(20), now) for _ in range(size)],
        "memories": [Fact(generate_sentence(12)) for _ in range(size)],
        "trash": [
            TrashEntry("notes", -key, note_json, "note.delete", "note", "Deleted", generate_sentence(9), now, key)
            for key in range(size)
        ],
    }
    with contextlib.closing(Store.open_default()) as store:
        store.erase()
        for name, records in records_by_collection.items():
            store.collection(name, type(records[0])).write(dict(enumerate(records, 1)))


def write_calendar(size, now):
    """Return the path of a calendar with `size` events, ten a day, centred on `now`."""
    starts = (now + timedelta(days=(index - size / 2) / 10) for index in range(size))
    events = (
        f"BEGIN:VEVENT\nUID:{index}\nDTSTART:{start:%Y%m%dT%H%M%S}\nDTEND:{start + timedelta(hours=1):%Y%m%dT%H%M%S}\n"
        f"SUMMARY:{generate_sentence(5)}\nEND:VEVENT\n"
        for index, start in enumerate(starts)
    )
    path = get_data_directory() / f"calendar-{size}.ics"
    path.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n")
    return path


def create_history(size, now):
    """Return `size` turns, each in its own conversation except for the last `_LAST_CONVERSATION_TURNS`."""
    history = History.open_default()
    history.clear()
    history.add(
        *(
            HistoryRecord(
                now - timedelta(hours=size - index),
                TurnResult(generate_sentence(15), Route.CHAT, generate_sentence(80)),
                conversation_id=min(index, size - _LAST_CONVERSATION_TURNS) + 1,
            )
            for index in range(size)
        )
    )
    return history


def create_populated_window(size, mail_settings):
    """Return a window whose calendar is loaded, as it is soon after Harken starts."""
    now, shell = get_local_time(), Shell()
    write_records(size, now)
    shell.show()
    session = Session(partial(NluOnlyAssistant, Options(stt=models.STT, llm="none", voice=models.VOICE)), shell)
    calendar_settings = {"enabled": True, "files": [str(write_calendar(size, now))]}
    session.update_settings("skills", calendar=calendar_settings, mail=mail_settings)
    window = Window(shell, session, create_history(size, now))
    wait_until(lambda: session.harken.services and window.conversation.agenda.chips)
    open_calendars(session.settings, session.harken.store).get_agenda(now, now + timedelta(days=1), now)
    lesson = session.harken.services.lessons.build_lesson("brew o'clock", "what time is it")
    get_lesson_collection(session.harken.store).write(
        {key: replace(lesson, id=key, phrase=generate_sentence(6)) for key in range(1, size // 10 + 1)}
    )
    return window


def process_events():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition):
    while not condition():
        process_events()
        time.sleep(0.004)


def measure_screen_ms(window, trigger, is_shown=lambda: True):
    """Return the wall-clock, UI-thread CPU and process CPU milliseconds from `trigger()` until `is_shown()`."""
    clocks, polling_cpu_time = (time.perf_counter, time.thread_time, time.process_time), 0
    start_times = [clock() for clock in clocks]

    def check_shown():
        nonlocal polling_cpu_time
        poll_start_time = time.thread_time()
        result = is_shown()
        polling_cpu_time += time.thread_time() - poll_start_time
        return result

    trigger()
    wait_until(check_shown)
    process_events()
    window.shell.repaint()
    wall_seconds, *cpu_seconds = (clock() - start_time for clock, start_time in zip(clocks, start_times, strict=True))
    return wall_seconds * 1000, *((seconds - polling_cpu_time) * 1000 for seconds in cpu_seconds)


def iter_screens(window):
    """Yield each screen's name, a function that opens it and a predicate that is true once it is shown."""
    harken, history = window.session.harken, window.history

    def has_control(name):
        return lambda: find_controls(window, name)

    def shows_text(text):
        return lambda: text in get_visible_text(window)

    def shows_records():
        return any(page.records and page.isVisible() for page in window.findChildren(RecordPage))

    def create_search_trigger(name):
        return lambda: find_controls(window, name)[0].setText("zqx")

    def create_click_trigger(name):
        return partial(click_button, window, name)

    yield "A command, typed", partial(harken.send_text, "set a timer for ten minutes"), has_control("Pause Timer")
    yield "Teaching", create_click_trigger("Teach what this should do"), has_control("What it should do")
    preview = partial(find_controls(window, "What it should do")[0].setText, "read my notes")
    yield "Its preview (after a pause of 120 ms)", preview, shows_text("Note ·")
    yield "A turn's details", create_click_trigger("Details"), shows_text("Understood")
    yield "Today", partial(window.open_page, "Today"), has_control("Calendars")
    yield "Its count of unread mail", lambda: None, shows_text("Unread mail")
    for title in ("Lists", "Notes", "Reminders", "Alarms", "Trash"):
        yield title, partial(window.open_page, title), shows_records
        page = window.open_page(title)
        if title == "Lists":
            yield "Ticking an item", partial(page.list.toggled.emit, 0), has_control("Clear ticked")
        if title == "Notes":
            yield "Editing a note", partial(page.open_editor, page.records[0]), has_control("Save")
            yield "Search notes (after the pause)", create_search_trigger("Search notes"), shows_text("Nothing matches")
    yield "History", partial(window.open_page, "History"), lambda: history.rows.matches and history.rows.describe_row(0)
    yield "A past conversation", partial(history.open_conversation, 0), has_control("Erase this turn")
    history.close_conversation()
    matches = history.rows.matches
    yield (
        "Search the history (after the pause)",
        partial(history.search.setText, "the"),
        lambda: history.rows.matches != matches,
    )
    ready_conditions = {
        "Lessons": has_control("Search phrases"),
        "Memory": has_control("Search memories"),
        "Voice": shows_text("Your own"),
    }
    ready_conditions["Models"] = lambda: get_visible_text(window).count("Your own") == 2
    for name in window.settings.pages:
        yield f"Settings: {name}", partial(window.open_settings, name), ready_conditions.get(name, lambda: True)
        if name == "Skills":
            yield "Settings: one skill", create_click_trigger("Volume settings"), has_control("Step (%)")
        if name == "Memory":
            yield (
                "Search memories (after the pause)",
                create_search_trigger("Search memories"),
                shows_text("Nothing matches"),
            )
    yield "Back to the conversation", window.show_home_page, lambda: True
    for theme in ("dark", "light"):
        yield f"To the {theme} theme", partial(window.session.update_settings, "window", theme=theme), lambda: True


def measure_scrolling(window):
    """Return the milliseconds per frame for wheel scrolling and scroll bar dragging in the history."""
    page = window.history
    page.search.clear()
    window.show_page(page)
    wait_until(lambda: page.rows.matches and page.rows.describe_row(0))
    scroll_bar = page.list.verticalScrollBar()

    def measure_frame_ms(position):
        start_time = time.perf_counter()
        scroll_bar.setValue(position)
        page.list.viewport().repaint()
        process_events()
        elapsed_seconds = time.perf_counter() - start_time
        time.sleep(max(0, 1 / 60 - elapsed_seconds))
        return elapsed_seconds * 1000

    return {
        "wheel": [measure_frame_ms(step * 60) for step in range(300)],
        "drag": [measure_frame_ms(scroll_bar.maximum() * step // 299) for step in range(300)],
    }


def measure_long_conversation(window, turn_count):
    """For each quarter of `turn_count`, yield median UI-thread milliseconds per turn, RSS in MB and widget count."""
    window.show_home_page()

    def measure_turn_ms(turn_id):
        transcript, start_cpu_time = generate_sentence(12), time.thread_time()
        if turn_id % 2:
            outcome = TurnResult(transcript, Route.CHAT, generate_sentence(60))
        else:
            outcome = TurnResult(
                transcript, Route.COMMAND, "Noted.", actions=(Action("note.add", {"text": transcript}),), undo_token=1
            )
        extra_events = [UtteranceIgnored("That was not speech.", transcript), Notice(transcript, "warning")] * (
            turn_id % 10 == 0
        )
        for event in (
            TurnStarted(turn_id, transcript),
            ResponseUpdated(turn_id, outcome),
            TurnFinished(turn_id, outcome),
            *extra_events,
        ):
            window.session.harken.emit_event(event)
            QApplication.sendPostedEvents()  # Deliver the queued event, so that `process_events` lays out its widgets.
            process_events()
        return (time.thread_time() - start_cpu_time) * 1000

    for quarter in range(4):
        turn_times_ms = [measure_turn_ms(1000 + quarter * turn_count + turn_id) for turn_id in range(turn_count // 4)]
        yield statistics.median(turn_times_ms), psutil.Process().memory_info().rss / 1e6, len(QApplication.allWidgets())


@contextlib.contextmanager
def serve_mailbox(message_count):
    """Yield the mail settings of a private Dovecot whose inbox has `message_count` messages."""
    with contextlib.closing(ImapServer()) as server, mock.patch("assistant.mail.connection.get_secret") as get_secret:
        get_secret.return_value = PASSWORD
        server.deliver_messages(USERNAME, generate_messages(message_count))
        with server.connect(USERNAME) as client:  # A real server has indexed its mail as it arrived.
            client.select_folder("INBOX", readonly=True)
        yield server.get_settings(USERNAME)


def print_report(size, turn_count):
    app = QApplication([])
    screen_timings = {}
    for record_count in (100, size):
        with serve_mailbox(_MAILS_PER_RECORD * record_count) as mail_settings:
            window = create_populated_window(record_count, mail_settings)
            for name, trigger, is_shown in iter_screens(window):
                screen_timings.setdefault(name, []).extend(measure_screen_ms(window, trigger, is_shown))
        if record_count == size:
            frames, quarters = measure_scrolling(window), list(measure_long_conversation(window, turn_count))
        window.shut_down()
        window.shell.deleteLater()
        process_events()
    app.shutdown()
    print(f"\nMilliseconds until shown, of the UI thread's CPU and of all CPU, with 100 and with {size:,} records")
    print(f"of each kind, {_MAILS_PER_RECORD} times as many mails, and a tenth as many lessons")
    for name, timings_ms in screen_timings.items():
        print(f"  {name:40}" + "".join(f"{value:7.0f}" for value in timings_ms))
    for name, frame_times_ms in frames.items():
        p99 = statistics.quantiles(frame_times_ms, n=100)[-1]
        print(
            f"History, {name}: median {statistics.median(frame_times_ms):.1f} ms a frame, 99th percentile {p99:.1f} ms"
        )
    print(f"A conversation of {turn_count:,} turns, by quarters:")
    for milliseconds, megabytes, widget_count in quarters:
        print(f"  {milliseconds:.1f} ms of the UI thread a turn, {megabytes:.0f} MB, {widget_count:,} widgets")
