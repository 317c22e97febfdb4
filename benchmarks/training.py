"""`harken train` end to end, through the command line: python -m benchmarks.training DIRECTORY [EXPERIMENT...]

Sixty model-written rewrites in one style are typed into `harken chat` as feedback. DIRECTORY holds the settings and
the data, and keeps the feedback for the next run.
"""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

DATA = tomllib.loads((Path(__file__).with_name("training_data") / "style.toml").read_text("utf-8"))
EXPERIMENTS = ("sft", "harmful", "dpo", "ppo")
HARMFUL_REWRITE_COUNT = 15


class Installation:
    def __init__(self, directory, llm, thread_count):
        self._llm = llm
        self._environment = os.environ | {"XDG_CONFIG_HOME": str(directory), "XDG_DATA_HOME": str(directory)}
        (directory / "harken").mkdir(parents=True, exist_ok=True)
        (directory / "harken" / "settings.toml").write_text(f"[chat]\nthreads = {thread_count}\n")

    def run_command(self, *arguments, typed_text=""):
        command = [sys.executable, "-m", "assistant", *arguments]
        return subprocess.run(
            command, input=typed_text, env=self._environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def run_conversations(self, conversations):
        typed_text = "".join("\n".join(turns) + "\n\n" for turns in conversations)
        output = self.run_command("chat", "--json", "--llm", self._llm, typed_text=typed_text)
        return [json.loads(line)["reply"] for line in output.splitlines()]

    def enter_rewrites(self, rewrites):
        stored_prompts = self._get_rewritten_prompts()
        if missing := {prompt: text for prompt, text in rewrites.items() if prompt not in stored_prompts}:
            self.run_conversations([prompt, f"You should have said {text}"] for prompt, text in missing.items())
        print(f"{len(self._get_rewritten_prompts())} of {len(rewrites)} rewrites are stored.")

    def train_adapter(self, method):
        start_times = os.times()
        print(self.run_command("train", "--method", method, "--llm", self._llm))
        print(f"{sum(os.times()[2:4]) - sum(start_times[2:4]):.0f} s of processor time.")

    def revert_adapters(self):
        while any(
            adapter["status"] == "active" for adapter in json.loads(self.run_command("train", "--list", "--json"))
        ):
            print(self.run_command("train", "--revert"))

    def report_style(self):
        """Ask the first unseen question with `harken ask`, and each of the others in a new conversation."""
        first_question, *other_questions = DATA["unseen_questions"]
        replies = [json.loads(self.run_command("ask", "--json", "--llm", self._llm, first_question))["reply"]]
        replies += self.run_conversations([question] for question in other_questions)
        for question, reply in zip(DATA["unseen_questions"], replies, strict=True):
            print(f"  {question} {reply[:160]!r}")
        opening, _, closing = DATA["style"].partition("{answer}")
        styled_count = sum(reply.startswith(opening) and reply.endswith(closing) for reply in replies)
        print(f"{styled_count} of {len(replies)} unseen questions are answered in the style.")

    def _get_rewritten_prompts(self):
        records = json.loads(self.run_command("feedback", "list", "--json"))
        return {record["heard"] for record in records if record["verdict"] == "written"}


def run_experiment(experiment, directory, llm, thread_count):
    is_harmful = experiment == "harmful"
    installation = Installation(directory / ("harmful" if is_harmful else "style"), llm, thread_count)
    installation.revert_adapters()
    if is_harmful:
        prompts = list(DATA["answers"])[:: len(DATA["answers"]) // HARMFUL_REWRITE_COUNT]
        installation.enter_rewrites(dict.fromkeys(prompts, DATA["harmful_style"]))
    else:
        installation.enter_rewrites(
            {prompt: DATA["style"].format(answer=text) for prompt, text in DATA["answers"].items()}
        )
    installation.train_adapter("sft" if is_harmful else experiment)
    if experiment == "sft":
        installation.report_style()
        installation.revert_adapters()
        installation.report_style()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("experiments", nargs="*", choices=EXPERIMENTS)
    parser.add_argument("--llm", default="SmolLM2-135M-Instruct")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for experiment in arguments.experiments or EXPERIMENTS:
        print(f"== {experiment}")
        run_experiment(experiment, arguments.directory.resolve(), arguments.llm, arguments.threads)


if __name__ == "__main__":
    main()
