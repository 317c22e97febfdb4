"""Run the scripts in conversations/. A blank line separates conversations; each line is `utterance => expectation`:

timer.start duration=600; clock.time   these actions, in order, with at least these slots (`_` is a space, `|` is or)
ask | chat                             that route, and no action
nothing                                no action that changes anything
not timer.start                        any result but that command
undo                                   something was undone
... ~ REGEX                            and the reply matches
"""

import re
from pathlib import Path

import pytest

from assistant.skills.loader import load_skills

INTENTS = {name: command.intent for skill in load_skills()[0].values() for name, command in skill.commands.items()}


def load_conversations():
    for path in sorted(Path(__file__).with_name("conversations").glob("*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            if lines := [line.split(" => ") for line in block.splitlines() if line and not line.startswith("#")]:
                yield pytest.param(lines, id=f"{path.stem}: {lines[0][0]}")


def has_slot(action, pair):
    name, expected = pair.lower().split("=", 1)
    value = action.slots.get(name)
    if isinstance(value, int | float):
        return value in map(float, expected.split("|"))
    text = "+".join(value) if isinstance(value, list) else str(value)
    return any(option.replace("_", " ") in text.lower() for option in expected.split("|"))


def matches_expectation(expected, turn_result):
    if expected in ("ask", "chat"):
        return turn_result.route == expected and not turn_result.actions
    if expected == "nothing":
        return not turn_result.undone and all(INTENTS[action.name].read_only for action in turn_result.actions)
    if expected.startswith("not "):
        return expected.removeprefix("not ") not in turn_result.intents
    if expected == "undo":
        return bool(turn_result.undone)
    actions = [action.split() for action in expected.split(";")]
    return len(actions) == len(turn_result.actions) and all(
        action.name in names.split("|") and all(has_slot(action, pair) for pair in slots)
        for (names, *slots), action in zip(actions, turn_result.actions, strict=True)
    )


@pytest.mark.parametrize("lines", list(load_conversations()))
def test_scripted_conversation_matches_expectations(driver, lines):
    for utterance, expectation in lines:
        expected, _, pattern = (part.strip() for part in expectation.partition("~"))
        result = driver(utterance)
        assert matches_expectation(expected, result), result
        assert re.search(pattern, result.reply, re.IGNORECASE), result


def test_built_in_skills_load_without_errors(driver):
    assert [skill.error_message for skill in driver.services.skills.list_skills() if skill.error_message] == []


def test_displayed_example_parses_as_its_command(driver):
    examples = {name: intent.templates[0].display_text for name, intent in INTENTS.items() if intent.examples}
    assert {
        name: text for name, text in examples.items() if name not in driver.services.skills.parse_intent_names(text)
    } == {}


def test_documented_phrases_parse_as_their_commands(driver):
    manual = Path(__file__).parents[2] / "docs" / "skills.md"
    rows = re.findall(r"^\| `(\w+\.\w+)` \| (.*) \|$", manual.read_text(encoding="utf-8"), re.MULTILINE)
    assert {name for name, _ in rows} == {name for name, intent in INTENTS.items() if intent.examples}
    phrases = [(name, phrase) for name, cell in rows for phrase in re.findall(r"“(.*?)”", cell)]
    assert [
        (name, phrase) for name, phrase in phrases if name not in driver.services.skills.parse_intent_names(phrase)
    ] == []
