"""The example files and their loader."""

import re

import pytest

from assistant.builtin_skills import calls
from assistant.skills import examples
from assistant.skills.loader import load_skills

SKILL_NAMES = sorted({file.name.removesuffix(".toml") for file in examples.DATA_DIRECTORY.iterdir()} - {"common"})


@pytest.fixture(scope="module")
def commands():
    skills, problems = load_skills()
    assert problems == {}
    return {name: command for skill in skills.values() for name, command in skill.commands.items()}


@pytest.mark.parametrize("skill_name", SKILL_NAMES)
def test_every_table_supplies_the_templates_of_a_command(commands, skill_name):
    for command_name, expected in examples.load_examples(skill_name).items():
        intent = commands[f"{skill_name}.{command_name}"].intent
        assert (intent.examples, intent.follow_ups) == (expected.examples, expected.follow_ups)
        assert not re.search(r"[<>]|\(\*\)", " ".join(intent.examples + intent.follow_ups))


def test_nested_fragments_expand_with_the_given_slot(tmp_path, monkeypatch):
    examples.load_examples("alarm")  # Caches common.toml, which `tmp_path` lacks.
    monkeypatch.setattr(examples, "DATA_DIRECTORY", tmp_path)
    (tmp_path / "plant.toml").write_text("""
        fragments = { name = "{fern|ivy}", plant = "the [<name>](*)" }
        commands.swap.examples = ["swap <plant:old> for <plant:new>"]
    """)
    assert examples.load_examples("plant") == {
        "swap": examples.CommandExamples(("swap the [{fern|ivy}](old) for the [{fern|ivy}](new)",))
    }


def test_exported_calls_name_existing_commands(commands):
    call_names = {call.name for call in (calls.SILENCE_CALL, calls.SNOOZE_CALL, calls.create_type_call(""))}
    assert {*call_names, calls.ADJUST_TIMER_COMMAND, *calls.SCHEDULING_COMMANDS} <= commands.keys()
