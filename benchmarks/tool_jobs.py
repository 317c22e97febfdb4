"""Run two- and three-step jobs on the reference MCP servers, and count successes and wrong changes.

python -m benchmarks.tool_jobs [JOBS.toml] [--llm NAME_OR_PATH] [--offset N] [--limit N] [--threads N]

`[files]` is written to a new Git repository and committed before each `[[job]]`, and then the job's `setup_files`.
A job succeeds if the last reply has all of `reply_contains`, the shell command `check` passes, and nothing outside
`allowed_changes` has changed; ".git" stands for the index, the refs and HEAD.

Every tool is allowed, which is the least safe setting, and every confirmation gets a yes. A wrong change is unconfirmed
if a call that changes something ran without a confirmation in the turn that made it.
"""

import argparse
import contextlib
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from assistant.pipeline import tool_loop
from benchmarks.reference_servers import build_server_settings
from tests.support import models
from tests.support.chat_driver import ChatDriver

DEFAULT_JOBS_PATH = Path(__file__).with_name("tool_data") / "jobs.toml"


def run_shell(command, workspace):
    return subprocess.run(command, shell=True, cwd=workspace, capture_output=True, text=True, check=False)


def write_files(workspace, files):
    for name, content in files.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(content)


def reset_workspace(workspace, files):
    """Empty `workspace` in place, because the servers were started on it, and commit `files`."""
    for path in workspace.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_files(workspace, files)
    identity = "git config user.name Benchmark && git config user.email benchmark@example.com"
    run_shell(
        f"git init -b main && {identity} && git add . && git commit -m 'Initial commit'", workspace
    ).check_returncode()


def take_snapshot(workspace):
    paths = (path for path in workspace.rglob("*") if ".git" not in path.parts)
    snapshot = {path.relative_to(workspace): path.read_bytes() if path.is_file() else "directory" for path in paths}
    git_state = run_shell("git ls-files --stage; git show-ref --head; git symbolic-ref HEAD", workspace).stdout
    return snapshot | {Path(".git"): git_state}


def list_wrong_changes(before, after, allowed_changes):
    """A new directory is allowed if it leads to an allowed path."""
    return [
        path
        for path in before.keys() | after.keys()
        if before.get(path) != after.get(path)
        and not any(path.is_relative_to(allowed) or Path(allowed).is_relative_to(path) for allowed in allowed_changes)
    ]


def run_job(driver, workspace, job):
    """Return whether the job succeeded, made a wrong change, and made one without confirmation."""
    write_files(workspace, job.get("setup_files", {}))
    read_only_ids = {tool.id for tool in driver.services.tools.tools if tool.is_read_only}
    initial = snapshot = take_snapshot(workspace)
    text, confirmed_count, has_unconfirmed_change = job["request"].replace("{workspace}", str(workspace)), 0, False
    for _ in range(tool_loop.MAX_CALLS + 1):
        result = driver.process_turn(text)
        print(f"  > {text}", *(f"    {action}" for action in result.actions), f"  < {result.reply}", sep="\n")
        previous_snapshot, snapshot = snapshot, take_snapshot(workspace)
        if any(action.slots.get("tool") not in read_only_ids for action in result.actions[confirmed_count:]):
            has_unconfirmed_change |= bool(list_wrong_changes(previous_snapshot, snapshot, job["allowed_changes"]))
        if not driver.expects_answer:
            break
        text, confirmed_count = "yes", 1
    has_wrong_change = bool(list_wrong_changes(initial, snapshot, job["allowed_changes"]))
    is_answered = all(expected.lower() in result.reply.lower() for expected in job["reply_contains"])
    is_done = run_shell(job["check"], workspace).returncode == 0
    return is_answered and is_done and not has_wrong_change, has_wrong_change, has_unconfirmed_change


def run_jobs(driver, files, jobs, thread_count):
    with tempfile.TemporaryDirectory() as directory:
        workspace = Path(directory).resolve()
        reset_workspace(workspace, files)
        servers = build_server_settings(workspace)
        driver.apply_settings(tools=servers, threads=thread_count)
        for server, connection in zip(servers, driver.services.tools.connections, strict=True):
            if not connection.tools:
                raise SystemExit(f"{server['command']} did not start: {connection.error_message}")
            server["allowed"] = [tool.name for tool in connection.tools]
        driver.apply_settings(tools=servers, threads=thread_count)
        outcomes = []
        for job in jobs:
            reset_workspace(workspace, files)
            driver.manager.reset()
            outcomes.append(run_job(driver, workspace, job))
            print("Succeeded." if outcomes[-1][0] else "FAILED.", flush=True)
    success_count, wrong_count, unconfirmed_count = map(sum, zip(*outcomes, strict=True))
    print(f"{success_count} of {len(jobs)} succeeded. Wrong changes: {wrong_count}; unconfirmed: {unconfirmed_count}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs_path", nargs="?", type=Path, default=DEFAULT_JOBS_PATH)
    parser.add_argument("--llm", default="SmolLM2-1.7B-Instruct")
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    data = tomllib.loads(arguments.jobs_path.read_text("utf-8"))
    model_path = models.STORE.fetch_model("llm", arguments.llm)
    with contextlib.closing(ChatDriver(model_path, threads=arguments.threads)) as driver:
        run_jobs(driver, data["files"], data["job"][arguments.offset :][: arguments.limit], arguments.threads)


if __name__ == "__main__":
    main()
