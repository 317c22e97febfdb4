"""Tool calling, scored on files in the layout of the Berkeley Function Calling Leaderboard (BFCL)."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from assistant.errors import HarkenError
from assistant.evaluation.report import Case
from assistant.llm.base import GenerationRequest, LanguageModel, Message
from assistant.tools.call_generator import CallContext, generate_calls
from assistant.tools.planner import plan_steps
from assistant.tools.relevance import RelevanceModel
from assistant.tools.specs import Tool

_ANSWER_DIRECTORY = "possible_answer"
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
_MAX_PLAIN_TOKENS = 400
# The function-calling prompt on SmolLM2's model card (Hugging Face, Apache-2.0), which is based on BFCL's own.
_PLAIN_PROMPT = """\
You are an expert in composing functions. You are given a question and a set of possible functions.
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.
If none of the functions can be used, point it out and refuse to answer.
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>TOOLS</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. If no function call is needed, \
please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>"""

type PredictedCall = tuple[str, Mapping[str, Any]]
type Predictor = Callable[[Example], list[PredictedCall]]


class Example(NamedTuple):
    id: str
    request: str
    tools: list[Tool]
    # For each call, its name and each parameter's acceptable values. The value "" makes a parameter optional.
    expected_calls: list[tuple[str, dict[str, list[Any]]]]


@dataclass
class ToolCallingReport:
    model: str
    rows: dict[str, int] = field(default_factory=dict)
    accuracy: dict[str, float] = field(default_factory=dict)
    plain_accuracy: dict[str, float] = field(default_factory=dict)
    errors: dict[str, list[PredictedCall]] = field(default_factory=dict)  # Harken's wrong predictions, by row ID.
    cases: list[Case] = field(default_factory=list)  # The same rows, with their requests and expected calls.


def read_examples(directory: Path) -> dict[str, list[Example]]:
    """Return the rows of each file, by its stem. An irrelevance file has no answer file: it expects no calls."""
    if not (paths := sorted(directory.glob("*.json"))):
        raise HarkenError(f"{directory} holds no .json files in BFCL's layout.")
    examples = {}
    for path in paths:
        answer_path = directory / _ANSWER_DIRECTORY / path.name
        try:
            answers = None if "irrelevance" in path.stem else {row["id"]: row for row in _read_rows(answer_path)}
            examples[path.stem] = [
                _build_example(row, [] if answers is None else answers[row["id"]]["ground_truth"])
                for row in _read_rows(path)
            ]
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise HarkenError(f"{path} or its answers are not in BFCL's layout: {error!r}") from error
    return examples


def predict_calls(
    model: LanguageModel, relevance: RelevanceModel, now: datetime, example: Example
) -> list[PredictedCall]:
    """Return the calls that the tool loop writes for `example`. They are not run, so no step sees a result."""
    steps = plan_steps(example.request, example.tools, relevance.rank_tools)
    calls = [call for step in steps if step.tools for call in generate_calls(model, step, CallContext(now))]
    return [(call.tool.name, call.arguments) for index, call in enumerate(calls) if call not in calls[:index]]


def predict_plain_calls(model: LanguageModel, example: Example) -> list[PredictedCall]:
    """Return the calls in the model's unconstrained reply to `_PLAIN_PROMPT`; none if it cannot be parsed."""
    declarations = [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in example.tools
    ]
    system_message = Message("system", _PLAIN_PROMPT.replace("TOOLS", json.dumps(declarations)))
    request = GenerationRequest((system_message, Message("user", example.request)), _MAX_PLAIN_TOKENS)
    reply = "".join(model.generate_text(request))
    with contextlib.suppress(ValueError, LookupError, TypeError):
        items = json.JSONDecoder().raw_decode(reply, reply.index("["))[0]
        return [(item["name"], dict(item["arguments"])) for item in items]
    return []


def is_correct(example: Example, calls: Sequence[PredictedCall]) -> bool:
    """Return whether `calls` match the expected calls one to one, in any order, by the rules of BFCL's AST check."""
    tools = {tool.name: tool for tool in example.tools}
    unmatched_calls = list(calls)
    for name, acceptable_values in example.expected_calls:
        matches = (
            call
            for call in unmatched_calls
            if call[0] == name
            and set(tools[name].required_parameters) <= set(call[1])
            and _matches_object(call[1], acceptable_values)
        )
        if (match := next(matches, None)) is None:
            return False
        unmatched_calls.remove(match)
    return not unmatched_calls


def evaluate_tool_calling(
    model_name: str,
    examples: Mapping[str, Sequence[Example]],
    predict: Predictor,
    predict_plain: Predictor | None,
    on_progress: Callable[[str, float], None],
) -> ToolCallingReport:
    report = ToolCallingReport(model_name)

    def iter_predictions(stage: str, rows: Sequence[Example], predictor: Predictor) -> Iterator[list[PredictedCall]]:
        for index, example in enumerate(rows):
            on_progress(stage, index / len(rows))
            yield predictor(example)

    for stem, rows in examples.items():
        predictions = zip(rows, iter_predictions(stem, rows, predict), strict=True)
        errors = {example.id: calls for example, calls in predictions if not is_correct(example, calls)}
        report.rows[stem], report.accuracy[stem] = len(rows), (len(rows) - len(errors)) / len(rows)
        report.errors |= errors
        report.cases += [_build_case(example, errors[example.id]) for example in rows if example.id in errors]
        if predict_plain:
            plain_predictions = iter_predictions(f"{stem}, plain prompt", rows, predict_plain)
            report.plain_accuracy[stem] = sum(map(is_correct, rows, plain_predictions, strict=False)) / len(rows)
    return report


def _build_case(example: Example, calls: Sequence[PredictedCall]) -> Case:
    def format_calls(calls: Sequence[PredictedCall]) -> str:
        return (
            "\n".join(f"{name} {json.dumps(arguments, ensure_ascii=False)}" for name, arguments in calls) or "No call"
        )

    inputs = {
        "Request": example.request,
        "Tools": ", ".join(tool.name for tool in example.tools),
        "Accepted": format_calls(example.expected_calls),
    }
    return Case(example.id, inputs, {"Predicted": format_calls(calls)})


def _read_rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def _build_example(row: Any, ground_truth: Any) -> Example:
    messages = itertools.chain.from_iterable(row["question"])
    return Example(
        row["id"],
        " ".join(message["content"] for message in messages if message["role"] == "user"),
        [Tool(item["name"], item["description"], _convert_schema(item["parameters"])) for item in row["function"]],
        [entry for call in ground_truth for entry in call.items()],
    )


def _convert_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Translate BFCL's Python type names to JSON Schema."""
    converted = {keyword: value for keyword, value in schema.items() if keyword not in ("type", "optional")}
    if (type_name := schema.get("type", "any")) != "any":
        converted = {"type": _JSON_TYPES.get(type_name, type_name), **converted}
    if "items" in schema:
        converted["items"] = _convert_schema(schema["items"])
    if "properties" in schema:
        converted["properties"] = {name: _convert_schema(value) for name, value in schema["properties"].items()}
    if type_name == "array" and "enum" in schema:  # BFCL means the items' values.
        converted["items"] = converted.get("items", {}) | {"enum": converted.pop("enum")}
    return converted


def _matches_object(values: Mapping[str, Any], acceptable_values: Mapping[str, Any]) -> bool:
    return values.keys() <= acceptable_values.keys() and all(
        any(_matches_value(values[name], option) for option in options) if name in values else "" in options
        for name, options in acceptable_values.items()
    )


def _matches_value(value: Any, expected: Any) -> bool:
    match value, expected:
        case str(), str():
            return _normalize_string(value) == _normalize_string(expected)
        case list(), list():
            return len(value) == len(expected) and all(map(_matches_value, value, expected, strict=False))
        case dict(), dict():
            return _matches_object(
                value, {key: item if isinstance(item, list) else [item] for key, item in expected.items()}
            )
        case _:
            return bool(value == expected) and isinstance(value, bool) == isinstance(expected, bool)


def _normalize_string(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
