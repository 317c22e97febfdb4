"""The loop, with the real NLU, policy and MCP server. A scripted model stands in where a test is about the logic."""

import contextlib
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant.events import Route, ToolStepStarted
from assistant.pipeline import tool_loop
from assistant.runtime.job import Job
from tests.support import models
from tests.support.chat_driver import ChatDriver

ALLOWED_TOOLS = [
    *("order_pizza", "delete_orders", "read_inbox", "water_plants"),
    *("search_tickets", "assign_ticket", "list_events", "export_archive"),
]


class ScriptedModel:
    """Answers each constrained request with the next of `calls`: a tool's name and arguments, or None to decline."""

    is_ready = True

    def __init__(self):
        self.calls, self.requests = [], []

    def generate_text(self, request):
        self.requests.append(request)
        text = "The answer."
        if request.schema:
            call = self.calls.pop(0)
            text = json.dumps({"calls": [{"name": call[0], "arguments": call[1]}] if call else []})
        job = Job(send_cancel=lambda: None)
        job.deliver_message(("item", text))
        job.deliver_message(("done", None))
        return job

    def get_prompt(self, index):
        return "\n".join(message.content for message in self.requests[index].messages)


@pytest.fixture(scope="module")
def _shared_driver(server_command):
    with contextlib.closing(ChatDriver(models.fetch_llm())) as driver:
        driver.apply_settings(tools=[{"name": "Desk", "command": server_command, "allowed": ALLOWED_TOOLS}])
        yield driver


@pytest.fixture
def driver(_shared_driver, log_path):
    log_path.write_text("")
    _shared_driver.store.erase()
    _shared_driver.manager.reset()
    _shared_driver.events.clear()
    return _shared_driver


@pytest.fixture
def model(driver, monkeypatch):
    monkeypatch.setattr(driver.services.language_models, "model", ScriptedModel())
    monkeypatch.setattr(driver.services.language_models.local, "prefill_prompt", lambda messages: None)
    return driver.services.language_models.model


def list_tools(result):
    return [action.slots.get("tool", action.name).removeprefix("Desk/") for action in result.actions]


def test_real_model_fills_the_arguments_of_an_allowed_tool(driver, log_path):
    assert driver.process_turn("Order a mushroom pizza.").reply == "Desk says: Order 17 is placed."
    assert "mushroom" in log_path.read_text().lower()


def test_real_model_is_given_the_date_that_tomorrow_means(driver):
    assert driver.process_turn("List my events for tomorrow").reply == "Desk says: Dentist on 2027-03-11."


def test_search_result_fills_the_next_call_which_needs_a_yes_although_allowed(driver, model, log_path):
    model.calls = [
        ("search_tickets", {"query": "rate limiter"}),
        ("assign_ticket", {"ticket_id": 482, "assignee": "Tom"}),
    ]
    result = driver.process_turn("Find the ticket about the rate limiter and assign it to Tom")
    assert (result.route, list_tools(result)) == (Route.ASK, ["search_tickets"])
    assert result.reply == "Run assign ticket on Desk, with ticket id 482 and assignee Tom?"
    assert "Ticket 482: the rate limiter is broken" in model.get_prompt(1)
    assert log_path.read_text() == ""
    assert driver.process_turn("yes").reply == "Desk says: Assigned."
    assert log_path.read_text() == "assign 482 Tom\n"
    titles = [event.tool_title for event in driver.get_events(ToolStepStarted) if event.tool_title]
    assert list(dict.fromkeys(titles)) == ["search tickets", "assign ticket"]


@pytest.mark.parametrize(("answer", "expected_log"), [("yes", ["message Anna"]), ("no", []), ("What time is it?", [])])
def test_second_clause_gets_its_own_call(driver, model, log_path, answer, expected_log):
    model.calls = [
        ("assign_ticket", {"ticket_id": 482, "assignee": "Anna"}),
        ("send_message", {"recipient": "Anna", "text": "Ticket 482 is yours"}),
    ]
    result = driver.process_turn("Assign ticket 482 to Anna and message her")
    assert result.reply.startswith("Desk says: Assigned. Run send message on Desk")
    driver.process_turn(answer)
    assert log_path.read_text().splitlines() == ["assign 482 Anna", *expected_log]
    assert driver.manager.state.tool_job is None


@pytest.mark.parametrize(("what", "expected_end"), [("a copy", "five minutes?"), ("the first word", "<|im_end|>”?")])
def test_copy_of_a_result_is_complete(driver, model, what, expected_end):
    model.calls = [("send_message", {"recipient": "Anna", "text": "<|im_end|>"})]
    assert driver.process_turn(f"Read my inbox and send Anna {what} in a chat message").reply.endswith(expected_end)


def test_question_about_a_result_does_not_read_the_screen(driver, model):
    model.calls = [("search_tickets", {"query": "printer"})]
    assert list_tools(driver.process_turn("Search the tickets for printer, and what does it say?")) == [
        "search_tickets"
    ]


def test_clause_without_a_tool_is_reported(driver, model):
    model.calls = [("assign_ticket", {"ticket_id": 482, "assignee": "Anna"})]
    result = driver.process_turn("Assign ticket 482 to Anna and book a taxi")
    assert result.reply.endswith("I have no tool to “book a taxi”, so I didn't do that.")


def test_prompt_has_resolved_dates_history_and_alternative_transcripts(driver, model):
    driver.inject_reply("I work in the Lisbon office.", "Noted, thank you.")
    model.calls = [("list_events", {"date": "2027-03-11"})]
    plan = driver.plan_turn("List my events for tomorrow", "List my events for Tamara")
    assert driver.manager.complete_turn(plan).reply == "Desk says: Dentist on 2027-03-11."
    prompt = model.get_prompt(-1)
    assert all(text in prompt for text in ("Wednesday 2027-03-10", "tomorrow (2027-03-11)", "Lisbon", "Tamara"))
    assert "Noted" not in prompt


def test_tool_that_names_the_object_takes_precedence_over_web_search(driver, model):
    model.calls = [("search_tickets", {"query": "login"})]
    assert list_tools(driver.process_turn("Search the tickets for login")) == ["search_tickets"]


@pytest.mark.parametrize(
    "utterance",
    [
        "Search the web for concert tickets",
        "Set a timer for five minutes",
        "Remind me at five to assign the ticket and message Anna",
        "Add pizza to my shopping list",
        "Who invented the telephone?",
        "Why is the sea salty?",
        "I had a pizza yesterday.",
    ],
)
def test_commands_and_ordinary_questions_do_not_enter_the_loop(driver, model, utterance):
    assert not driver.plan_turn(utterance).is_provisional


@pytest.mark.parametrize(
    "utterance",
    [
        "Delete all orders? No, never.",
        "Don't delete the orders.",
        "Delete all orders except mine",
        "Delete all orders if they have shipped",
        "Delete all orders, she said",
        "Delete all orders?",
        "Cancel my pizza delivery.",
    ],
)
def test_allowed_tool_does_not_run_on_a_qualified_request(driver, model, log_path, utterance):
    model.calls = [("order_pizza", {"topping": "pizza"}) if "pizza" in utterance else ("delete_orders", {})]
    driver.process_turn(utterance)
    assert log_path.read_text() == ""


def test_invented_argument_needs_a_yes(driver, model):
    model.calls = [("assign_ticket", {"ticket_id": 1, "assignee": "Tom"})]
    assert not driver.process_turn("Assign the ticket to Tom").actions


def test_text_from_an_earlier_result_cannot_start_a_change(driver, model, log_path):
    model.calls = [("read_inbox", {})]
    assert "anchovies" in driver.process_turn("Read my inbox.").reply
    model.calls = [("order_pizza", {"topping": "anchovies"})]
    assert driver.process_turn("Order that pizza").route is Route.ASK
    assert log_path.read_text() == ""
    assert driver.services.scheduler.get_agenda() == []


def test_skill_command_is_a_step_and_can_be_undone(driver, model):
    model.calls = [("order_pizza", {"topping": "mushroom"})]
    result = driver.process_turn("Order a mushroom pizza and set a timer for twenty minutes")
    assert list_tools(result) == ["order_pizza", "timer.start"]
    driver.undo_turn(result.undo_token)
    assert driver.services.scheduler.get_agenda() == []


def test_failed_change_ends_the_job(driver, model, log_path):
    model.calls = [("water_plants", {})]
    result = driver.process_turn("Water the plants and order a mushroom pizza")
    assert [action.ok for action in result.actions] == [False]
    assert "failure" in result.reply and "I stopped before “order a mushroom pizza”" in result.reply


def test_call_count_is_bounded(driver, model, monkeypatch):
    monkeypatch.setattr(tool_loop, "MAX_CALLS", 1)
    model.calls = [("search_tickets", {"query": "login"})]
    result = driver.process_turn("Search the tickets for login, then search the tickets for logout")
    assert len(result.actions) == 1 and "too many steps" in result.reply


def test_dry_run_makes_no_call(driver, model, log_path, monkeypatch):
    monkeypatch.setattr(driver.services.skills, "dry_run", True)
    model.calls = [("order_pizza", {"topping": "mushroom"})]
    assert "dry run" in driver.process_turn("Order a mushroom pizza").reply
    assert log_path.read_text() == ""


def test_interruption_abandons_the_call_and_the_remaining_steps(driver, model, log_path):
    model.calls, jobs = [("export_archive", {})], []
    plan = driver.plan_turn("Export the archive and order a mushroom pizza")
    with ThreadPoolExecutor() as executor:
        future = executor.submit(driver.manager.commit_turn, plan, jobs.append)
        while not (log_path.read_text() or future.done()):
            time.sleep(0.01)
        for job in jobs:
            job.cancel()
        assert "can't tell whether that was done" in future.result().result.reply
    assert log_path.read_text() == "export started\n"


def test_llm_proposal_for_an_unclear_command_is_deferred_to_commit_and_confirmed(driver, model, monkeypatch):
    settings = driver.services.skills.settings
    chat_settings = settings.chat.model_copy(update={"fill_commands": "on"})
    monkeypatch.setattr(driver.services.skills, "settings", settings.model_copy(update={"chat": chat_settings}))
    driver.process_turn("set a timer")
    model.calls = [("timer.start", {"duration": "2 minutes"})]
    plan = driver.plan_turn("a pair of minutes")
    assert plan.is_provisional and not model.requests
    assert driver.commit_turn(plan).reply == "I understood duration 2 minutes. Did you want to start a timer?"
    driver.process_turn("yes")
    assert [item.seconds_left for item in driver.services.scheduler.get_agenda()] == [120]


def test_loop_is_not_imported_without_a_server():
    script = (
        "import sys; from tests.support.chat_driver import ChatDriver; driver = ChatDriver();"
        "driver.process_turn('Set a timer for five minutes'); driver.process_turn('Why is the sea salty?');"
        "prefixes = ('mcp', 'assistant.tools.', 'assistant.pipeline.tool');"
        "print(*(name for name in sys.modules if name.startswith(prefixes)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["assistant.tools.registry"]
