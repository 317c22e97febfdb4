"""Restore the file content that a generated call must keep. The model sees only a part of a file, and miscopies it."""

from typing import Any

from assistant.language.en import tool_cues
from assistant.tools.file_paths import list_path_parameters
from assistant.tools.specs import Observation, ToolCall

_OLD_TEXT, _NEW_TEXT = "oldText", "newText"  # The fields of an edit in the MCP project's filesystem server.


def preserve_file_content(call: ToolCall, request: str, last_observation: Observation) -> ToolCall:
    """If `request` copies or extends the text of `last_observation`, make `call` keep all of that text."""
    if not (last_observation.is_success and last_observation.call.tool.is_read_only):
        return call
    content_names = [name for name in call.tool.required_parameters if name not in list_path_parameters(call.tool)]
    if tool_cues.asks_for_whole_copy(request):
        return _copy_content(call, content_names, last_observation.text)
    if tool_cues.asks_for_insertion(request) and len(content_names) == 1:
        return _extend_content(call, content_names[0], request, last_observation)
    return call


def _copy_content(call: ToolCall, content_names: list[str], text: str) -> ToolCall:
    is_whole_file = len(content_names) == 1 and bool(list_path_parameters(call.tool))
    names = [name for name in content_names if is_whole_file or _is_prefix(call.arguments[name], text)]
    return ToolCall(call.tool, call.arguments | {name: text for name in names if isinstance(call.arguments[name], str)})


def _extend_content(call: ToolCall, name: str, request: str, observation: Observation) -> ToolCall:
    value, text = call.arguments[name], observation.text
    if _is_edit_list(value):
        value = _convert_to_insertions(value, text, tool_cues.names_end_of_file(request))
    elif isinstance(value, str) and _has_same_path(call, observation) and text.strip() not in value:
        value = "\n".join([text.rstrip("\n"), *_list_new_lines(value, text), ""])
    return ToolCall(call.tool, call.arguments | {name: value})


def _is_prefix(value: Any, text: str) -> bool:
    return isinstance(value, str) and bool(value.strip()) and text.startswith(value.strip())


def _is_edit_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, dict) and {_OLD_TEXT, _NEW_TEXT} <= {*item} for item in value
    )


def _has_same_path(call: ToolCall, observation: Observation) -> bool:
    read_paths = [str(value) for value in observation.call.arguments.values()]
    written_paths = (str(call.arguments[name]) for name in list_path_parameters(call.tool))
    return any(read.endswith(written) or written.endswith(read) for written in written_paths for read in read_paths)


def _list_new_lines(generated_text: str, text: str) -> list[str]:
    existing_lines = set(text.splitlines())
    return [line for line in generated_text.splitlines() if line.strip() and line not in existing_lines]


def _convert_to_insertions(edits: list[dict[str, str]], text: str, is_at_end: bool) -> list[dict[str, str]]:
    """Return edits that add the new lines of `edits` to `text`, and remove nothing."""
    if not is_at_end and all(edit[_OLD_TEXT] and edit[_OLD_TEXT] in edit[_NEW_TEXT] for edit in edits):
        return edits
    new_lines = _list_new_lines("\n".join(edit[_NEW_TEXT] for edit in edits), text)
    anchor = text.rstrip().rpartition("\n")[2]
    if text.count(anchor) > 1:  # The server would replace its first occurrence.
        anchor = text.rstrip()
    return [{_OLD_TEXT: anchor, _NEW_TEXT: "\n".join([anchor, *new_lines])}]
