"""Photograph every page of the real window, with model-written data. Run by `benchmarks.window screenshots`."""

import json
import time
from datetime import datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import soundfile
import time_machine
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from assistant.app import Options
from assistant.audio.frames import SAMPLE_RATE
from assistant.builtin_skills.lists.items import ListItem
from assistant.events import ComponentStatusChanged, ResponseUpdated, Route, TurnFinished, TurnResult, TurnStarted
from assistant.paths import get_data_directory
from assistant.runtime.threads import start_daemon_thread
from assistant.storage.history import History, HistoryRecord
from assistant_gui import theme
from assistant_gui.assistant_bridge import Session
from assistant_gui.main_view import Window
from assistant_gui.main_window import Shell
from assistant_gui.widgets.focus import scroll_into_view
from benchmarks.screens import NluOnlyAssistant, process_events, wait_until
from tests.support import models
from tests.support.gui_driver import click_button, find_controls, get_visible_text
from tests.support.speech_fixtures import synthesize_speech

NOW = datetime(2027, 3, 11, 10, 20).astimezone()  # A Thursday.
VARIANTS = (("light", 900, 720), ("dark", 900, 720), ("light", 400, 480), ("dark", 400, 480))
FIRST_RUN_MODELS = (models.STT, models.LLM, models.VOICE)
EVENTS = (  # Start, end, title and location.
    ("20270311T090000", "20270311T091500", "Stand-up", ""),
    ("20270311T110000", "20270311T120000", "Budget review", "Room 4"),
    ("20270311T130000", "20270311T140000", "Lunch with Priya", "Café Lumen"),
    ("20270311T163000", "20270311T170000", "Design sign-off", "Video call"),
    ("20270312T093000", "20270312T101500", "Dentist", "12 Mill Lane"),
    ("20270312T150000", "20270312T160000", "Offsite planning", ""),
)
FORECAST = {
    "results": [{"name": "Leeds", "latitude": 53.8, "longitude": -1.5}],
    "current": {"time": "2027-03-11T10:15", "temperature_2m": 11.2},
    "daily": {
        "time": ["2027-03-11"],
        "weather_code": [2],
        "temperature_2m_max": [14],
        "temperature_2m_min": [6],
        "precipitation_probability_max": [20],
        "wind_speed_10m_max": [12],
    },
}
PAST_CONVERSATIONS = (
    [("How do I descale a kettle?", "Boil equal parts of water and white vinegar, leave it for an hour, then rinse.")],
    [("What is 15 percent of 80?", "12."), ("And of 120?", "18.")],
    [
        ("I'm planning an offsite in Lisbon", "Good choice. How many people are going?"),
        (
            "Twelve. Suggest an afternoon activity",
            "Try a **tile-painting workshop** in Alfama.",
        ),
    ],
)
MEMO_TEXT = "We agreed to move the launch to April, and to meet again on Monday."
CODE_REPLY = """Slice it with a negative step:

```python
def reverse_text(text):
    return text[::-1]
```

The result is a new string."""


class ForecastHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(FORECAST).encode())

    def log_message(self, *arguments):
        pass


def configure_sources(session, forecast_url):
    calendar_path = get_data_directory() / "Work.ics"
    events = (
        f"BEGIN:VEVENT\nUID:{start}\nDTSTART:{start}\nDTEND:{end}\nSUMMARY:{title}\nLOCATION:{location}\nEND:VEVENT\n"
        for start, end, title, location in EVENTS
    )
    calendar_path.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n", encoding="utf-8")
    session.update_settings(
        "skills",
        calendar={"enabled": True, "files": [str(calendar_path)]},
        weather={"enabled": True, "place": "Leeds", "forecast_server": forecast_url, "geocoding_server": forecast_url},
    )


def add_records(organizer):
    today = NOW.date()
    for item in (
        ListItem("to-do", "Send the budget to Priya", today, NOW.time().replace(hour=17, minute=0), "high"),
        ListItem("to-do", "Renew the parking permit", today - timedelta(1)),
        ListItem("to-do", "Book the train to Lisbon", today + timedelta(4)),
        ListItem("to-do", "Return the library books", is_done=True),
        ListItem("to-do", "Sort the holiday photos", priority="low"),
        *(ListItem("shopping", text) for text in ("oat milk", "lemons", "crème fraîche")),
    ):
        organizer.lists.save_item(item)
    for text in ("The boiler service is due in October", "Gift ideas for Sam: a chess clock, or the bird atlas"):
        organizer.notes.save_note(text)
    organizer.notes.delete_records([organizer.notes.save_note("Old locker number: 214")])
    organizer.lists.delete_records([organizer.lists.save_item(ListItem("shopping", "rye bread"))])
    organizer.reminders.save_entry("Call the plumber", "today at 3:30 pm")
    organizer.reminders.save_entry("Water the plants", "every Sunday at 10 am")
    organizer.alarms.save_entry("", "every weekday at 7 am")
    organizer.alarms.save_entry("Flight", "Monday at 5:15 am")


def create_history():
    history = History.open_default()
    for index, turns in enumerate(PAST_CONVERSATIONS, 1):
        timestamp = NOW - timedelta(hours=17 * (len(PAST_CONVERSATIONS) + 1 - index))
        outcomes = (TurnResult(request, Route.CHAT, reply) for request, reply in turns)
        history.add(*(HistoryRecord(timestamp, outcome, conversation_id=index) for outcome in outcomes))
    return history


def send_requests(window, *texts):
    finished_turns = []
    window.session.event_received.connect(
        lambda event: isinstance(event, TurnFinished) and finished_turns.append(event)
    )
    for count, text in enumerate(texts, 1):
        window.session.harken.send_text(text)
        wait_until(lambda count=count: len(finished_turns) >= count)


def iter_scenes(window):
    """Bring `window` into each state in turn, and yield its name."""
    conversation = window.conversation
    wait_until(lambda: window.setup_wizard)
    yield "first-run"
    window.setup_wizard.finished.emit()
    window.session.start()
    window.session.harken.emit_event(ComponentStatusChanged("stt", "ready"))
    yield "empty"
    window.open_page("Today")
    wait_until(lambda: "11°" in get_visible_text(window))
    yield "today"
    for title in ("Lists", "Notes", "Reminders", "Alarms", "Trash"):
        page = window.open_page(title)
        wait_until(lambda page=page: page.records)
        yield title.lower()
        if title != "Trash":
            page.open_editor(page.records[-1 if title == "Reminders" else 0])
            yield f"{title.lower()}-editor"
            click_button(page, "Cancel")
    window.open_page("History")
    yield "history"
    window.history.open_conversation(0)
    yield "history-conversation"
    window.show_home_page()
    send_requests(window, "What's on my shopping list?", "Remind me to put the bins out every other Thursday at 7 pm")
    yield "conversation"
    conversation.start_new_conversation()
    send_requests(window, "What's on my calendar tomorrow?", "Set a tea timer for four minutes")
    yield "agenda"
    conversation.start_new_conversation()
    send_requests(window, "Brew o'clock")
    click_button(window, "Teach what this should do")
    wait_until(lambda: find_controls(window, "What it should do"))
    find_controls(window, "What it should do")[0].setText("set a tea timer for four minutes")
    wait_until(lambda: "Timer · start" in get_visible_text(window))
    yield "teaching"
    conversation.start_new_conversation()
    soundfile.write(memo_path := get_data_directory() / "Voice memo.wav", synthesize_speech(MEMO_TEXT), SAMPLE_RATE)
    conversation.open_files([memo_path])
    wait_until(lambda: find_controls(window, "Copy the transcript"))
    yield "transcript"
    conversation.start_new_conversation()
    outcome = TurnResult("How do I reverse a string in Python?", Route.CHAT, CODE_REPLY)
    for event in (TurnStarted(1000, outcome.heard), ResponseUpdated(1000, outcome), TurnFinished(1000, outcome)):
        window.session.harken.emit_event(event)
    (lease_path := get_data_directory() / "Tenancy agreement.md").write_text("The rent is 950 euros a month.")
    conversation.open_files([lease_path])
    wait_until(lambda: conversation.composer.attachment_chip.attachment)
    conversation.composer.text_input.setPlainText("How much is the rent?\nAnd when is it due?")
    yield "code-and-file"
    for name in window.settings.pages:
        window.open_settings(name)
        yield f"settings-{name.lower()}"
    window.show_home_page()
    window.open_page("Settings", "calendar")
    click_button(window, "Test connection")
    wait_until(lambda: "Found" in get_visible_text(window))
    scroll_into_view(find_controls(window, "Test connection")[0])
    yield "settings-calendar"


def save_screenshot(window, path):
    deadline = time.monotonic() + 0.4  # For the window manager, and for background loads.
    wait_until(lambda: time.monotonic() > deadline)
    for _ in range(5):
        process_events()
    window.shell.grab().save(str(path))


def save_screenshots(output_directory: Path, name_prefixes):
    """Save each scene whose name starts with one of `name_prefixes`, in every one of `VARIANTS`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    app = QApplication([])
    app.setFont(QFont("Inter", 10))
    theme.apply_theme("light")
    with time_machine.travel(NOW.timestamp()), HTTPServer(("127.0.0.1", 0), ForecastHandler) as server:
        start_daemon_thread(server.serve_forever)
        shell = Shell()
        shell.show()
        session = Session(partial(NluOnlyAssistant, Options(stt=models.STT, llm="none", voice=models.VOICE)), shell)
        configure_sources(session, f"http://127.0.0.1:{server.server_port}")
        add_records(session.organizer)
        session.harken.models.get_missing_models = lambda: list(map(models.STORE.get_entry, FIRST_RUN_MODELS))
        window = Window(shell, session, create_history())
        for name in iter_scenes(window):
            for theme_name, width, height in VARIANTS if name.startswith(tuple(name_prefixes)) else ():
                session.update_settings("window", theme=theme_name)
                shell.resize(width, height)
                save_screenshot(window, output_directory / f"{name}-{theme_name}-{width}.png")
        window.shut_down()
        server.shutdown()
    app.shutdown()
