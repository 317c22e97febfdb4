"""Planning and calls on the MCP project's reference servers. The filesystem server is tested where it is installed."""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import pytest

from assistant.language.en import tool_cues
from assistant.settings.chat_schema import ToolServer
from assistant.tools.file_content import preserve_file_content
from assistant.tools.file_paths import resolve_paths
from assistant.tools.grounding import Grounding
from assistant.tools.implied_steps import ImpliedStepPlanner
from assistant.tools.planner import plan_steps
from assistant.tools.registry import ToolRegistry
from assistant.tools.specs import Observation, Tool, ToolCall
from assistant.tools.time_zones import resolve_time_zones
from benchmarks.reference_servers import build_server_settings
from benchmarks.tool_jobs import reset_workspace, write_files
from tests.support.dialogue_driver import load_encoder

needs_filesystem_server = pytest.mark.skipif(not shutil.which("mcp-server-filesystem"), reason="it is an npm package")


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    reset_workspace(workspace, {"plan.txt": "Sow beans\n"})
    registry = ToolRegistry(load_encoder(), emit=lambda event: None)
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
        registry.configure_servers([ToolServer(**server) for server in build_server_settings(workspace)])
        stack.callback(registry.configure_servers, ())
        for connection in registry.connections:
            connection.startup_finished.wait()
        yield registry


def plan_tool_names(registry, request):
    steps = plan_steps(request, registry.tools, registry.relevance.rank_tools)
    steps = ImpliedStepPlanner(registry.tools, registry.relevance.rank_tools).add_implied_steps(steps)
    return [step.tools[0].name.replace("_text", "") for step in steps]


def test_time_and_git_servers_answer(registry):
    time_server, _, git_server = registry.connections
    arguments = {"source_timezone": "UTC", "time": "08:15", "target_timezone": "Africa/Nairobi"}
    assert "T11:15" in json.loads(time_server.call_tool("convert_time", arguments))["target"]["datetime"]
    assert all("repo_path" not in tool.parameters for tool in git_server.tools)  # The command line binds it.
    assert "main" in git_server.call_tool("git_status", {})


@needs_filesystem_server
def test_filesystem_server_answers(registry):
    assert registry.connections[1].call_tool("read_text_file", {"path": "plan.txt"}) == "Sow beans\n"


@pytest.mark.parametrize(
    ("request_text", "expected_names"),
    [
        ("In the repository, create a branch named seeds and switch to it", ["git_create_branch", "git_checkout"]),
        ("Commit plan.txt with the message 'Stage and sow'", ["git_add", "git_commit"]),
        ("Explain how a rainbow forms", []),
        *(
            pytest.param(*case, marks=needs_filesystem_server)
            for case in [
                ("Copy plan.txt to spare.txt", ["read_file", "write_file"]),
                ("Replace beans with peas in plan.txt, then stage it", ["read_file", "edit_file", "git_add"]),
                ("Write 'Sow peas' to plan.txt and commit that as 'Peas'", ["write_file", "git_add", "git_commit"]),
                ("Write example.com to host.txt", ["write_file"]),
                ("Read plan.txt and tell me what to sow", ["read_file"]),
            ]
        ),
    ],
)
def test_steps_follow_the_request(registry, request_text, expected_names):
    assert plan_tool_names(registry, request_text) == expected_names


@pytest.mark.parametrize(
    "clauses", [["Read a.txt and b.txt"], ['Commit it as "Read and write"'], ["List the files", "read the first"]]
)
def test_only_coordinated_clauses_are_split(clauses):
    assert tool_cues.split_clauses(" and ".join(clauses), frozenset()) == clauses


@pytest.mark.parametrize(
    ("source", "expected_names"), [("Read it", []), ("Read ten lines, in a dry run", ["limit", "dryRun"])]
)
def test_invented_options_are_dropped(source, expected_names):
    tool = Tool("read", "", {"properties": {"limit": {}, "dryRun": {"default": False}}})
    call = Grounding(source).drop_invented_options(ToolCall(tool, {"limit": 10, "dryRun": True}))
    assert list(call.arguments) == expected_names


@pytest.mark.parametrize(
    ("is_read_only", "source", "arguments", "expected_values"),
    [
        (True, "Read docs/a.txt", {"path": "/path/to/a.txt"}, ["docs/a.txt"]),
        (True, "{root}/docs lists a.txt", {"path": "a.txt"}, ["{root}/docs/a.txt"]),
        (True, "Find the invoice", {"path": ".", "pattern": "invoice*"}, [".", "**/*invoice*"]),
        (True, "Find the receipt file", {"path": "/home/user/receipt", "pattern": "*.jpg"}, ["{root}", "**/*receipt*"]),
        (True, "Read {root}/docs/a.txt", {"path": "."}, ["{root}/docs/a.txt"]),
        (False, "Write docs/b.txt", {"path": "/home/user/b.txt"}, ["docs/b.txt"]),
        (False, "Write b.txt in docs", {"path": "docs/b.txt"}, ["docs/b.txt"]),
        (False, "Copy docs/a.txt to new.txt", {"path": "docs/a.txt"}, ["new.txt"]),
        (False, "Write it to {root}/new.txt", {"path": "docs/new.txt"}, ["{root}/new.txt"]),
        (False, "Create a .dockerignore", {"path": "ignore.txt"}, [".dockerignore"]),
        (False, "Move it", {"source": "docs/a.txt", "destination": "done"}, ["docs/a.txt", "done/a.txt"]),
    ],
)
def test_miscopied_paths_are_resolved(tmp_path, is_read_only, source, arguments, expected_values):
    write_files(tmp_path, {"docs/a.txt": "", "done/old.txt": ""})
    schema = {"properties": dict.fromkeys(arguments, True), "required": list(arguments)}
    tool = Tool("use", "It takes a glob.", schema, is_read_only=is_read_only, directories=(str(tmp_path),))
    call = resolve_paths(ToolCall(tool, arguments), *[source.format(root=tmp_path)] * 2)
    assert list(call.arguments.values()) == [value.format(root=tmp_path) for value in expected_values]


@pytest.mark.parametrize("files", [["file1.txt", "file2.txt"], ["owls.txt", "Stage owls.txt now."], []])
def test_list_of_invented_files_is_replaced_by_the_named_file(tmp_path, files):
    tool = Tool("git_add", "", {"properties": {"files": {}}, "required": ["files"]}, directories=(str(tmp_path),))
    call = resolve_paths(ToolCall(tool, {"files": files}), "Stage owls.txt now.", "Stage owls.txt now.")
    assert call.arguments == {"files": ["owls.txt"]}


@pytest.mark.parametrize(("value", "expected"), [(700_000, True), (700, True), (900, False)])
def test_amount_with_thousands_separator_is_grounded(value, expected):
    assert Grounding("A loan of $700,000, please").is_grounded(value) is expected


def test_edit_that_nobody_asked_for_is_dropped():
    requested_edit = {"oldText": "retries = 3", "newText": "retries = 8"}
    edits = [{"oldText": "host = perch", "newText": "host = perch.example"}, requested_edit]
    grounding = Grounding("Change retries to 8.\nhost = perch\nretries = 3")
    assert grounding.drop_invented_items(ToolCall(Tool("edit", "", {}), {"edits": edits})).arguments == {
        "edits": [requested_edit]
    }


@pytest.mark.parametrize(
    ("directories", "expected"), [((), "target time: 11:15\ndays 1 name: Sunday"), (("/files",), None)]
)
def test_json_result_is_flattened_unless_it_may_be_a_file(directories, expected):
    text = json.dumps({"target": {"time": "11:15"}, "days": [{"name": "Sunday"}]})
    observation = Observation("", ToolCall(Tool("get", "", {}, directories=directories), {}), text)
    assert observation.prompt_text == (expected or text)


@pytest.mark.parametrize(
    ("request_text", "content", "expected"),
    [
        ("Make a copy of todo.txt called old.txt", "with this content:\nSow", "Sow\nWeed\n"),
        ("Append Rake to todo.txt", "Rake", "Sow\nWeed\nRake\n"),
        ("Add Rake to todo.txt", "Rake\nSow\nWeed", "Rake\nSow\nWeed"),
        (
            "Add Rake to the end of todo.txt",
            [{"oldText": "Sow", "newText": "Rake"}, {"oldText": "", "newText": "Weed"}],
            [{"oldText": "Weed", "newText": "Weed\nRake"}],
        ),
        ("Replace todo.txt with Rake", "Rake", "Rake"),
    ],
)
def test_copy_or_insertion_keeps_the_existing_content(request_text, content, expected):
    read_call = ToolCall(Tool("read", "", {}, is_read_only=True), {"path": "todo.txt"})
    tool = Tool("write", "", {"properties": {"path": {}, "content": {}}, "required": ["path", "content"]})
    call = ToolCall(tool, {"path": "todo.txt", "content": content})
    call = preserve_file_content(call, request_text, Observation("", read_call, "Sow\nWeed\n"))
    assert call.arguments["content"] == expected


@pytest.mark.parametrize(
    ("request_text", "earlier_text", "generated_zones", "expected_zones"),
    [
        ("What is 9:00 in Dubai in Lima?", "", ["America/New_York", "America/Lima"], ["Asia/Dubai", "America/Lima"]),
        ("What is it in Lima when it's 9:00 in Dubai?", "", *[["Asia/Dubai", "America/Lima"]] * 2),
        ("What is that in Lima?", "At 9:00 Asia/Tokyo", ["America/Lima", "Asia/Tokyo"], ["Asia/Tokyo", "America/Lima"]),
        ("What is 9:00 here in Lima?", "", *[["Etc/UTC", "America/Lima"]] * 2),
    ],
)
def test_time_zones_are_those_that_the_text_names(request_text, earlier_text, generated_zones, expected_zones):
    names = ["source_timezone", "target_timezone"]
    tool = Tool("convert_time", "", {"properties": dict.fromkeys(names, True), "required": names}, server="Time")
    call = ToolCall(tool, dict(zip(names, generated_zones, strict=True)))
    assert list(resolve_time_zones(call, request_text, earlier_text).arguments.values()) == expected_zones


def test_description_of_a_past_action_is_not_a_step(registry):
    steps = plan_steps("I've staged two files. Commit them as 'Tidy'.", registry.tools, registry.relevance.rank_tools)
    assert [step.tools[0].name for step in steps] == ["git_commit"]
