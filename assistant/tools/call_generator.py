"""The LLM's part of the tool loop: write the calls for one step, under the schemas of its tools."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from assistant.errors import HarkenError
from assistant.language.en import tool_cues, tool_text
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.tokenizer import tokenize
from assistant.llm.base import GenerationRequest, JsonSchema, LanguageModel, Message
from assistant.llm.structured_output import RegisterJob, generate_json_object
from assistant.text.tokens import get_token_texts
from assistant.tools.file_content import preserve_file_content
from assistant.tools.file_paths import resolve_paths, shorten_paths
from assistant.tools.grounding import Grounding
from assistant.tools.planner import Step
from assistant.tools.specs import Observation, Tool, ToolCall
from assistant.tools.time_zones import resolve_time_zones

MAX_RESULT_CHARS = 2400  # Of all results together, so that the prompt fits the smallest context.
_MAX_CALL_TOKENS = 500
_CERTAIN_RELEVANCE = 0.8  # From this probability up, the model may not decline a step.
_DEFINITION_KEYWORDS = ("$defs", "definitions")


@dataclass(frozen=True)
class CallContext:
    """What the model sees besides the step and its tools."""

    now: datetime
    notes: tuple[str, ...] = ()  # Sentences about the conversation and the dialogue state.
    observations: tuple[Observation, ...] = ()
    local_only: bool = False  # `notes` or `observations` hold sensitive text.

    def annotate_dates(self, request: str) -> str:
        """Append its ISO form to each relative date in `request`: a small model cannot do calendar arithmetic."""
        tokens = tokenize(request)
        for span in reversed(MOMENT.find_spans(get_token_texts(tokens))):
            start, end = tokens[span.start].start, tokens[span.end - 1].end
            phrase = request[start:end]
            is_literal = phrase not in tool_cues.mask_literals(request) or any(map(str.isdigit, phrase))
            if span.value.day and not is_literal:
                with contextlib.suppress(HarkenError):  # The phrase may name no valid date.
                    request = f"{request[:end]} ({span.value.date(self.now)}){request[end:]}"
        return request

    def get_user_text(self, step: Step) -> str:
        return "\n".join([self.annotate_dates(step.request), *self.notes])


def generate_calls(
    model: LanguageModel, step: Step, context: CallContext, register_job: RegisterJob = lambda job: None
) -> list[ToolCall]:
    """Return the new, valid calls that `model` writes for `step`; none if it declines. Blocks."""
    if len(step.tools) == 1 and not step.tools[0].parameters and not _may_decline(step):
        return [ToolCall(step.tools[0], {})]
    tools = _name_tools(step.tools)
    request = GenerationRequest(
        _build_messages(step, tools, context),
        _MAX_CALL_TOKENS,
        schema=build_call_schema(tools, 0 if _may_decline(step) else 1, step.max_calls),
        local_only=context.local_only,
    )
    texts = (text for item in context.observations for text in (item.request, _get_visible_text(item, context)))
    source = "\n".join(
        [context.get_user_text(step), *texts, *(str(item.call.arguments) for item in context.observations)]
    )
    grounding, request_grounding = Grounding(source), Grounding(context.get_user_text(step))
    unrepeatable_calls = _list_unrepeatable_calls(context.observations)
    calls: list[ToolCall] = []
    for generated_call in _parse_calls(generate_json_object(model, request, register_job), tools):
        # A result is long enough to contain almost any small number, so a lookup's options must come from the user.
        option_grounding = request_grounding if generated_call.tool.is_read_only else grounding
        call = resolve_paths(option_grounding.drop_invented_options(generated_call), step.request, source)
        call = resolve_time_zones(call, step.request, context.observations[-1].text if context.observations else "")
        if context.observations and not call.tool.is_read_only:
            call = preserve_file_content(grounding.drop_invented_items(call), step.request, context.observations[-1])
        is_new = call not in (*calls, *unrepeatable_calls)
        if (
            is_new
            and _is_supported(call, grounding, step)
            and (not calls or _may_follow(call, calls[-1], grounding, step))
        ):
            calls.append(call)
    return calls[: step.max_calls]


def _list_unrepeatable_calls(observations: Sequence[Observation]) -> list[ToolCall]:
    """Return the calls so far, except each lookup whose result a later change may have outdated."""
    last_change_index = max((i for i, item in enumerate(observations) if not item.call.tool.is_read_only), default=0)
    return [
        item.call
        for index, item in enumerate(observations)
        if not (item.is_success and item.call.tool.is_read_only and index < last_change_index)
    ]


def _may_decline(step: Step) -> bool:
    return step.is_optional or step.probability < _CERTAIN_RELEVANCE


def _is_supported(call: ToolCall, grounding: Grounding, step: Step) -> bool:
    """A model that is given an irrelevant tool tends to invent its arguments rather than decline."""
    invented_count = len(grounding.list_invented_arguments(call))
    if step.is_optional:
        return not invented_count
    return not (_may_decline(step) and invented_count and 2 * invented_count >= len(call.arguments))


def _may_follow(call: ToolCall, previous_call: ToolCall, grounding: Grounding, step: Step) -> bool:
    """A small model tends to append a call to each offered tool, so every call after the first needs a reason."""
    if call.tool is previous_call.tool:
        invented_names = grounding.list_invented_arguments(call)
        return all(call.arguments[name] == previous_call.arguments.get(name) for name in invented_names)
    uses_lookup = previous_call.tool.is_read_only and any(map(grounding.is_grounded, call.arguments.values()))
    return call.tool is step.tools[0] or (uses_lookup and not call.tool.is_read_only)


def _name_tools(tools: Sequence[Tool]) -> dict[str, Tool]:
    """Key `tools` by name, or by ID where two servers use the same name."""
    names = [tool.name for tool in tools]
    return {tool.name if names.count(tool.name) == 1 else tool.id: tool for tool in tools}


def _build_messages(step: Step, tools: dict[str, Tool], context: CallContext) -> tuple[Message, ...]:
    declarations = [_declare_tool(name, tool, is_brief=tool is not step.tools[0]) for name, tool in tools.items()]
    lines = [
        f"{tool_text.CALL_INSTRUCTION}<tools>{json.dumps(declarations, ensure_ascii=False)}</tools>",
        tool_text.TODAY.format(now=context.now),
        *context.notes,
    ]
    if tool_cues.depends_on_clock(step.request):  # Otherwise a small model copies it into any argument that is a time.
        lines.append(tool_text.TIME_NOW.format(now=context.now))
    if len(directories := step.tools[0].directories) > 1:
        lines.append(tool_text.DIRECTORIES.format(directories=", ".join(directories)))
    messages, result = [Message("system", "\n".join(lines))], ""
    for observation in context.observations:
        name, arguments = observation.call.tool.name, observation.call.arguments
        calls = json.dumps({"calls": [{"name": name, "arguments": arguments}]}, ensure_ascii=False)
        messages += [Message("user", result + observation.request), Message("assistant", calls)]
        template = tool_text.RESULT if observation.is_success else tool_text.FAILURE
        result = template.format(name=name, text=_get_visible_text(observation, context)) + "\n\n"
    messages.append(Message("user", result + context.annotate_dates(step.request)))
    return tuple(message._replace(content=shorten_paths(message.content, step.tools[0])) for message in messages)


def _get_visible_text(observation: Observation, context: CallContext) -> str:
    return observation.prompt_text[: MAX_RESULT_CHARS // len(context.observations)]


def _declare_tool(name: str, tool: Tool, is_brief: bool) -> dict[str, Any]:
    """Return the declaration for the prompt, without the titles that schema generators add."""
    properties = {
        parameter: {keyword: value for keyword, value in schema.items() if keyword != "title"}
        for parameter, schema in tool.parameters.items()
    }
    definitions = {keyword: tool.schema[keyword] for keyword in _DEFINITION_KEYWORDS if keyword in tool.schema}
    parameters = {"properties": properties, "required": tool.required_parameters, **definitions}
    return {"name": name, "description": tool.summary if is_brief else tool.description, "parameters": parameters}


def build_call_schema(tools: dict[str, Tool], min_calls: int, max_calls: int) -> JsonSchema:
    """Each tool's schema is a definition of its own, and its internal references are redirected into that."""

    def build_object(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    definitions, alternatives = {}, []
    for index, (name, tool) in enumerate(tools.items()):
        schema = {"type": "object", "additionalProperties": False, **tool.schema}
        schema = {keyword: value for keyword, value in schema.items() if keyword not in ("$schema", "$id")}
        reference = f"#/$defs/tool{index}"
        definitions[f"tool{index}"] = json.loads(json.dumps(schema).replace('"$ref": "#', f'"$ref": "{reference}'))
        alternatives.append(build_object(name={"const": name}, arguments={"$ref": reference}))
    calls = {"type": "array", "items": {"anyOf": alternatives}, "minItems": min_calls, "maxItems": max_calls}
    return build_object(calls=calls) | {"$defs": definitions}


def _parse_calls(output: dict[str, Any] | None, tools: dict[str, Tool]) -> Iterator[ToolCall]:
    """Skip a malformed call, which a remote server that ignores the schema can produce."""
    calls = (output or {}).get("calls")
    for item in calls if isinstance(calls, list) else ():
        match item:
            case {"name": str(name), "arguments": dict(arguments)} if name in tools:
                if all(parameter in arguments for parameter in tools[name].required_parameters):
                    yield ToolCall(tools[name], arguments)
