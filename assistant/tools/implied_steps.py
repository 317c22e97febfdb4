"""The steps that a request implies without naming them: "copy a.txt to b.txt" needs a.txt to be read first.

They follow from the files that a step names and its tool has no parameter for. A small model seldom plans them itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from assistant.language.en import tool_cues, tool_text
from assistant.language.en.lexicon import extract_stems
from assistant.tools.file_paths import list_path_parameters, resolve_paths
from assistant.tools.planner import JOB_THRESHOLD, RankTools, Step
from assistant.tools.specs import Observation, Tool, ToolCall, split_identifier

_IMPLIED_STEP_THRESHOLD = 0.6
_MAX_PATH_COUNT = 100


@dataclass(frozen=True)
class ImpliedStepPlanner:
    tools: Sequence[Tool]
    rank_tools: RankTools

    def add_implied_steps(self, steps: Sequence[Step]) -> list[Step]:
        expanded_steps: list[Step] = []
        for step in steps:
            earlier_text = " ".join(earlier_step.request for earlier_step in expanded_steps)
            paths = _find_new_files(step.request, earlier_text)
            if expanded_steps and (written_path := _find_referenced_file(step, expanded_steps[-1])):
                step, paths = replace(step, request=f"{step.request.rstrip('.')} ({written_path})"), [written_path]
            expanded_steps += (
                self._expand_step(step, paths) if paths and step.tools and step.tools[0].server else [step]
            )
        return expanded_steps

    def plan_follow_up(self, request: str, observations: Sequence[Observation]) -> Step | None:
        """Return a step that reads the one new file in the last result, if `request` asks a question."""
        known_text = " ".join([request, *(str(item.call.arguments) for item in observations)])
        paths = _find_new_files(observations[-1].text, known_text)
        if len(paths) > 1:  # Of a listing, only the file whose name shares the most words with the request.
            overlaps = [
                len(extract_stems(split_identifier(PurePath(path).stem)) & extract_stems(request)) for path in paths
            ]
            paths = [path for path, overlap in zip(paths, overlaps, strict=True) if overlap == max(overlaps) > 0]
        is_needed = len(paths) == 1 and observations[-1].call.tool.is_read_only and tool_cues.asks_for_report(request)
        step = self._plan_read(paths[0], known_text) if is_needed else None
        return step and replace(step, is_optional=True)

    def _expand_step(self, step: Step, paths: list[str]) -> Iterator[Step]:
        tool = step.tools[0]
        others = [scored for scored in self.rank_tools(step.request, self.tools) if scored.tool is not tool]
        surplus_paths = paths[: max(0, len(paths) - _count_path_parameters(tool))]
        own_step = replace(step, tools=(tool,), probability=1.0, max_calls=1)
        if tool.is_read_only and surplus_paths:
            writers = [other.tool for other in others if other.probability >= JOB_THRESHOLD and _is_writer(other.tool)]
            if writers and not tool_cues.is_report_request(step.request):  # "Write the time in Lima to now.txt."
                yield from (own_step, replace(own_step, tools=(writers[0],)))
            elif _count_path_parameters(tool):  # "Compare a.txt and b.txt."
                yield from [*filter(None, map(self._plan_read, paths))] or [step]
            else:  # "Convert the time in a.txt to UTC."
                yield from filter(None, map(self._plan_read, surplus_paths))
                yield own_step
        elif surplus_paths and not _count_path_parameters(tool):  # "Commit a.txt" needs it to be staged.
            siblings = [other.tool for other in others if other.tool.server == tool.server and _is_writer(other.tool)]
            yield from (replace(own_step, tools=(sibling,)) for sibling in siblings[:1])
            yield own_step
        elif surplus_paths or tool_cues.is_editor(tool.title) or _rewrites_file(step):
            # An edit must quote the text that it replaces, and a rewrite must keep it.
            yield from filter(None, map(self._plan_read, surplus_paths or paths[:1]))
            yield own_step
        else:
            sources = [
                other.tool
                for other in others
                if other.probability >= _IMPLIED_STEP_THRESHOLD
                and other.tool.is_read_only
                and not other.tool.directories
            ]
            yield from (replace(own_step, tools=(sources[0],)), own_step) if sources and _is_writer(tool) else (step,)

    def _plan_read(self, path: str, source: str = "") -> Step | None:
        """Return a step whose call is complete, so that it needs no LLM."""
        request = tool_text.READ_REQUEST.format(path=path)
        readers = [
            tool
            for tool in self.tools
            if tool.is_read_only and len(tool.required_parameters) == _count_path_parameters(tool) == 1
        ]
        ranking = self.rank_tools(request, readers)
        if not ranking or ranking[0].probability < _IMPLIED_STEP_THRESHOLD:
            return None
        reader = ranking[0].tool
        call = resolve_paths(ToolCall(reader, {reader.required_parameters[0]: path}), request, f"{request} {source}")
        (resolved_path,) = call.arguments.values()
        # What looks like a file's name may be a value, such as "example.com".
        is_file = any(Path(directory, resolved_path).is_file() for directory in reader.directories)
        return Step(request, (reader,), max_calls=1, call=call) if is_file else None


def _find_new_files(text: str, known_text: str) -> list[str]:
    return [path for path in tool_cues.find_files(text) if path not in known_text]


def _find_referenced_file(step: Step, previous_step: Step) -> str | None:
    """Return the file that `previous_step` writes, if `step` passes "it" on to another server: "and commit it"."""
    if not (step.tools and previous_step.tools) or tool_cues.find_files(step.request):
        return None
    tool, previous_tool = step.tools[0], previous_step.tools[0]
    is_handover = _is_writer(previous_tool) and not tool.is_read_only and tool.server not in ("", previous_tool.server)
    if not (is_handover and tool_cues.has_anaphor(tool_cues.get_direct_object(step.request))):
        return None
    return next(reversed(tool_cues.find_files(previous_step.request)), None)


def _count_path_parameters(tool: Tool) -> int:
    """Return how many paths `tool` takes, where a list counts as `_MAX_PATH_COUNT`."""
    return sum(
        _MAX_PATH_COUNT if tool.parameters[name].get("type") == "array" else 1 for name in list_path_parameters(tool)
    )


def _is_writer(tool: Tool) -> bool:
    return not tool.is_read_only and _count_path_parameters(tool) > 0


def _rewrites_file(step: Step) -> bool:
    """Return whether `step` adds text to a file with a tool that takes a path and the whole content."""
    tool = step.tools[0]
    return tool_cues.asks_for_insertion(step.request) and _is_writer(tool) and _count_path_parameters(tool) == 1
