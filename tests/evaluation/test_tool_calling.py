import json

import pytest
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.errors import HarkenError
from assistant.evaluation.tool_calling import evaluate_tool_calling, is_correct, read_examples
from tests.support import models

PARAMETERS = {"city": {"type": "string", "description": "The city."}, "days": {"type": "float"}}
FUNCTION = {
    "name": "weather.get_forecast",
    "description": "Get the weather forecast for a city.",
    "parameters": {"type": "dict", "properties": PARAMETERS, "required": ["city"]},
}


@pytest.fixture
def directory(tmp_path):
    for stem, request in [("simple", "Get the weather forecast for New York"), ("irrelevance", "Who wrote Emma?")]:
        row = {"id": stem, "question": [[{"role": "user", "content": request}]], "function": [FUNCTION]}
        (tmp_path / f"{stem}.json").write_text(json.dumps(row))
    answer = {"id": "simple", "ground_truth": [{FUNCTION["name"]: {"city": ["New York"], "days": ["", 1.0]}}]}
    (tmp_path / "possible_answer").mkdir()
    (tmp_path / "possible_answer" / "simple.json").write_text(json.dumps(answer))
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([{"city": "new-york"}], True),
        ([{"city": "New York", "days": 1}], True),
        ([{"city": "New York", "days": True}], False),
        ([{"city": "New York", "unit": "C"}], False),
        ([{"days": 1}], False),
        ([{"city": "New York"}] * 2, False),
        ([], False),
    ],
)
def test_calls_are_matched_as_bfcl_does(directory, arguments, expected):
    (example,) = read_examples(directory)["simple"]
    assert is_correct(example, [(FUNCTION["name"], item) for item in arguments]) is expected


def test_unexpected_call_is_listed_as_failed_case(directory):
    calls = [(FUNCTION["name"], {"city": "New York"})]
    (case,) = evaluate_tool_calling("small", read_examples(directory), lambda _: calls, None, lambda *_: None).cases
    assert (case.inputs["Request"], case.inputs["Accepted"]) == ("Who wrote Emma?", "No call")
    assert case.outputs == {"Predicted": 'weather.get_forecast {"city": "New York"}'}


def test_missing_answers_are_named(directory):
    (directory / "possible_answer" / "simple.json").unlink()
    with pytest.raises(HarkenError, match=r"simple\.json or its answers"):
        read_examples(directory)


def test_command_prints_the_accuracy_of_each_file(directory):
    result = CliRunner().invoke(app, ["tools", str(directory), "--llm", str(models.fetch_llm()), "--json"])
    assert json.loads(result.stdout)["accuracy"] == {"irrelevance": 1.0, "simple": 1.0}
