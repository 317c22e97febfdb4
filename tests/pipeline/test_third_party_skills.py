"""Discovery, training and fault isolation of third-party skills."""

import re
import threading
import time
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from assistant.events import Call, NetworkRequestSent
from assistant.pipeline import command_runner
from assistant.skills import loader
from assistant.skills.api import HarkenError, NoSettings, Plan, Skill
from assistant.teaching import parser
from tests.support.dialogue_driver import DialogueDriver

MANUAL = (Path(__file__).parents[2] / "docs" / "writing-a-skill.md").read_text(encoding="utf-8")
MINIMAL_SKILL_SOURCE = "from assistant.skills.api import *\nskill = Skill({!r}, NoSettings)\n"


@pytest.fixture
def skills_directory():
    loader.get_skills_directory().mkdir()
    return loader.get_skills_directory()


def run_command(driver, name):
    return driver.run_action(Call(name))


def test_documented_skill_runs_documented_conversation(skills_directory, monkeypatch, tmp_path):
    source = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    lines = re.search(r"```console\n.*?\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines()
    assert len(source.splitlines()) <= 25
    (skills_directory / "water.py").write_text(source)
    monkeypatch.setattr(loader, "_discover_built_in_skills", tuple)  # Keeps training fast.
    monkeypatch.setattr(parser, "get_cache_directory", lambda: tmp_path)
    driver = DialogueDriver()
    assert [driver(utterance).reply for utterance in lines[::2]] == lines[1::2]
    assert driver("put down four glasses of water").actions[0].slots == {"glasses": 4}


def test_load_errors_are_reported_and_other_skills_load(skills_directory):
    (skills_directory / "syntax.py").write_text("def (")
    (skills_directory / "quits.py").write_text("raise SystemExit(1)")
    (skills_directory / "empty.py").write_text("")
    (skills_directory / "rival.py").write_text(MINIMAL_SKILL_SOURCE.format("timer"))
    (skills_directory / "windows.py").write_bytes(
        MINIMAL_SKILL_SOURCE.format("fine").replace("\n", "\r\n").encode("utf-8-sig")
    )
    skills, load_errors = loader.load_skills()
    assert "fine" in skills and "timer.start" in skills["timer"].commands
    assert set(load_errors) == {"syntax.py", "quits.py", "empty.py", "rival.py"}
    assert "SyntaxError" in load_errors["syntax.py"] and "already a skill" in load_errors["rival.py"]


def test_skill_is_loaded_from_entry_point(monkeypatch, tmp_path):
    (tmp_path / "harken_packaged.py").write_text(MINIMAL_SKILL_SOURCE.format("packaged"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(loader, "entry_points", lambda group: [EntryPoint("packaged", "harken_packaged", group)])
    assert "packaged" in loader.load_skills()[0]


def test_invalid_declaration_raises_descriptive_error():
    skill = Skill("odd", NoSettings)
    with pytest.raises(HarkenError, match="'colour', which is not a parameter"):
        skill.command("paint", examples=["paint it [red](colour)"])(lambda ctx: "")
    with pytest.raises(HarkenError, match="needs a slot type"):
        skill.command("paint")(lambda ctx, colour: "")


@pytest.fixture(scope="module")
def stub_driver():
    """Return a driver with stub commands. They have no examples, so no model is retrained."""
    skill, gate, done = Skill("odd", NoSettings), threading.Event(), []

    def return_after_gate(text):
        gate.wait(10)
        return text

    skill.command("slow_do")(lambda ctx: Plan(do=lambda: return_after_gate("Finished."), harmless=True))
    skill.command("slow_plan")(lambda ctx: return_after_gate("Thought of it."))
    skill.command("slow_risk")(lambda ctx: return_after_gate(Plan(do=lambda: done.append("risk"))))
    skill.command("slow_change")(lambda ctx: return_after_gate(Plan(do=lambda: done.append("change"), undo=done.clear)))
    skill.command("buggy")(lambda ctx: Plan("Done.", do=lambda: {}["secret words"], harmless=True))
    skill.command("final")(lambda ctx: Plan("Gone.", do=lambda: done.append("final")))
    skill.command("fetch")(
        lambda ctx: Plan("Sent.", do=lambda: done.append("fetch"), harmless=True, online="example.org")
    )
    skill.command("loop")(lambda ctx: Plan(then=["round we go"]))
    skill.phrases(lambda ctx: {"round we go": Call("odd.loop")})
    skill.names(lambda ctx: return_after_gate(["Zanzibar"]))
    events = []
    driver = DialogueDriver(extra_skills=[skill], emit=events.append)
    driver.skill, driver.gate, driver.done, driver.events = skill, gate, done, events
    return driver


@pytest.mark.parametrize(
    ("name", "expected_announcement"),
    [("slow_do", "Finished."), ("slow_plan", "Thought of it.")],
)
def test_slow_command_is_deferred_and_result_announced(stub_driver, monkeypatch, name, expected_announcement):
    stub_driver.gate.clear()
    with monkeypatch.context() as patch:
        patch.setattr(command_runner, "ACTION_TIMEOUT_SECONDS", 0.2)
        assert run_command(stub_driver, f"odd.{name}").reply == "I'm working on it."
    assert stub_driver("what time is it").reply == "It's 2 PM."
    assert "Zanzibar" not in stub_driver.services.get_asr_hints()
    stub_driver.gate.set()
    stub_driver.services.skills.wait_for_jobs()
    assert stub_driver.announcements.pop().endswith(expected_announcement)
    while "Zanzibar" not in stub_driver.services.get_asr_hints():  # A later call collects the overdue hook's result.
        time.sleep(0.01)


def run_past_timeout(driver, monkeypatch, name, intervening_utterance=None):
    driver.gate.clear()
    driver.done.clear()
    with monkeypatch.context() as patch:
        patch.setattr(command_runner, "ACTION_TIMEOUT_SECONDS", 0.05)
        result = run_command(driver, name)
    if intervening_utterance:
        driver(intervening_utterance)
    driver.gate.set()
    driver.services.skills.wait_for_jobs()
    return result


@pytest.mark.parametrize(("answer", "done"), [("yes", ["risk"]), ("no", [])])
def test_deferred_plan_requests_confirmation(stub_driver, monkeypatch, answer, done):
    run_past_timeout(stub_driver, monkeypatch, "odd.slow_risk")
    assert stub_driver.announcements.pop() == "Shall I slow risk? It can't be undone."
    assert stub_driver.expects_answer and stub_driver.done == []
    stub_driver.gate.clear()  # Planning again would block.
    stub_driver(answer)
    stub_driver.gate.set()
    assert stub_driver.done == done and not stub_driver.expects_answer


def test_deferred_confirmation_is_dropped_after_later_turn(stub_driver, monkeypatch):
    run_past_timeout(stub_driver, monkeypatch, "odd.slow_risk", intervening_utterance="what time is it")
    assert stub_driver.announcements.pop().endswith("so I haven't done it.")
    assert stub_driver("yes").actions == () and stub_driver.done == []


def test_deferred_plan_can_be_undone(stub_driver, monkeypatch):
    token = run_past_timeout(stub_driver, monkeypatch, "odd.slow_change").undo_token
    assert stub_driver.done == ["change"]
    assert stub_driver.undo_turn(token).reply == "Undone." and stub_driver.done == []


def test_skill_exception_fails_action_and_is_logged_without_message(stub_driver, caplog):
    result = run_command(stub_driver, "odd.buggy")
    assert not result.actions[0].ok and "failed" in result.reply
    assert "KeyError" in caplog.text and "KeyError: " not in caplog.text


def test_irreversible_plan_is_confirmed_by_default(stub_driver):
    assert "can't be undone" in run_command(stub_driver, "odd.final").reply and "final" not in stub_driver.done
    assert stub_driver("yes").reply == "Gone." and "final" in stub_driver.done


def test_network_request_is_emitted_and_skipped_in_dry_run(stub_driver):
    assert "dry run" in run_command(DialogueDriver(extra_skills=[stub_driver.skill], dry_run=True), "odd.fetch").reply
    assert "fetch" not in stub_driver.done
    stub_driver.events.clear()
    run_command(stub_driver, "odd.fetch")
    assert "fetch" in stub_driver.done and stub_driver.events == [NetworkRequestSent("example.org")]


def test_recursive_phrases_stop_at_nesting_limit(stub_driver):
    assert "circle" in stub_driver("Round we go!").reply
