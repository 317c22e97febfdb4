"""Resolve the paths in a generated call against the request and the directories that its server was started on."""

import re
from pathlib import Path, PurePath
from typing import Any

from assistant.language.en import tool_cues
from assistant.language.en.lexicon import extract_keywords, extract_stems, stem_word
from assistant.tools.specs import Tool, ToolCall, split_identifier


def list_path_parameters(tool: Tool) -> list[str]:
    return [name for name in tool.required_parameters if tool_cues.is_path_parameter(split_identifier(name))]


def shorten_paths(text: str, tool: Tool) -> str:
    """Make the paths in `text` relative to the tool's one directory. A small model miscopies long paths."""
    if len(tool.directories) != 1:
        return text
    return re.sub(
        rf"{re.escape(tool.directories[0])}(?:(/)(?=\w)|/?(?![\w-]))", lambda match: "" if match[1] else "./", text
    )


def resolve_paths(call: ToolCall, request: str, source: str) -> ToolCall:
    """Correct the paths of the `call` for `request`. `source` is all the text that the model was given."""
    tool, arguments = call.tool, dict(call.arguments)
    if not tool.directories:
        return call
    root, names = Path(tool.directories[0]), list_path_parameters(tool)
    if "glob" in tool.description and isinstance(pattern := arguments.get("pattern"), str):
        arguments["pattern"] = _build_name_pattern(pattern, request, tool)
        arguments |= {name: str(root) for name in names if not (root / str(arguments[name])).is_dir()}
    elif len(names) == 1 and "directory" not in tool.title and (named_files := tool_cues.find_files(request)):
        arguments[names[0]] = _select_named_files(arguments[names[0]], named_files, request, tool)
    for name in names:
        # Of two paths, the first is the input. A tool that changes its only path may be creating it.
        must_exist = tool.is_read_only or (len(names) > 1 and name == names[0])
        if len(names) == 1 or must_exist:
            arguments[name] = _resolve_path(arguments[name], root, source, must_exist)
    match [arguments[name] for name in names]:
        case [str(input_path), str(output_path)] if (root / input_path).is_file() and (root / output_path).is_dir():
            arguments[names[1]] = str(PurePath(output_path, PurePath(input_path).name))  # As `mv` does.
    return ToolCall(tool, arguments)


def _select_named_files(value: Any, named_files: list[str], request: str, tool: Tool) -> Any:
    """Return `value` if `request` names it, or else the files that `request` does name."""
    if isinstance(value, list):
        known_names = {PurePath(path).name for path in tool_cues.find_paths(request)}
        return value if value and {PurePath(str(item)).name for item in value} <= known_names else named_files
    path = PurePath(str(value))
    is_word = re.search(rf"(?<![^\W_]){re.escape(path.stem)}(?![^\W_])", request, re.IGNORECASE)
    is_named = path.stem and is_word and (path.suffix or not tool.is_read_only)
    same_name_files = [named for named in named_files if PurePath(named).name == path.name]
    if len(same_name_files) == 1 and "/" in same_name_files[0]:  # The user gave its directory too.
        value = same_name_files[0]
    is_source = not tool.is_read_only and value in named_files[:-1] and tool_cues.asks_for_whole_copy(request)
    return value if is_named and not is_source else named_files[-1]


def _build_name_pattern(pattern: str, request: str, tool: Tool) -> str:
    """Return a glob for any depth, of the parts of `pattern` that the user said, or else of the request's subject."""
    text = tool_cues.split_clauses(request, frozenset())[0]
    said_parts = [part for part in re.findall(r"[^\W_]+", pattern) if part.lower() in text.lower()]
    tool_stems = extract_stems(f"{tool.title} {tool.description}") | tool_cues.FILE_NAMING_STEMS
    keywords = extract_keywords(tool_cues.mask_literals(tool_cues.strip_fronted_location(text)))[1:]
    subject = [word for word in keywords if stem_word(word) not in tool_stems][:1]
    is_extension = re.fullmatch(r"[*/]*\.\w+", pattern) and tool_cues.asks_for_many_files(
        text
    )  # "Find all Markdown files."
    parts = said_parts or (re.findall(r"\.\w+", pattern) if is_extension else subject)
    return f"**/*{'*'.join(parts)}*" if parts else pattern


def _resolve_path(value: Any, root: Path, source: str, must_exist: bool) -> Any:
    if isinstance(value, list):
        return [_resolve_path(item, root, source, must_exist) for item in value]
    if not isinstance(value, str):
        return value
    path, known_paths = PurePath(value), tool_cues.find_paths(source)
    if str(root / value) in known_paths:  # The user's own spelling, before `shorten_paths`.
        return str(root / value)
    same_name_paths = [known for known in dict.fromkeys(known_paths) if PurePath(known).name == path.name]
    if must_exist:
        # A listing gives only the names, so try each directory that `source` may name.
        listed_paths = (str(PurePath(word, path.name)) for word in (*known_paths, *re.findall(r"[\w-]+", source)))
        candidates = [value, *same_name_paths, *listed_paths, value.lstrip("/"), path.name]
        is_invented_directory = not path.suffix and path.name not in source
        default = str(root) if is_invented_directory else value
        return next((candidate for candidate in candidates if (root / candidate).exists()), default)
    is_parent_named = not extract_stems(path.parent.name).isdisjoint(extract_stems(source))
    return same_name_paths[0] if len(same_name_paths) == 1 and not is_parent_named else value
