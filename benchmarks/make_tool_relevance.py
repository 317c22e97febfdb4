"""Train the relevance model of `assistant/tools/relevance.py`, and print its cross-validated scores.

python -m benchmarks.make_tool_relevance

The data, beside the model-written requests in tool_data/relevance.toml and tool_examples.toml:
- BFCL (Patil et al., Apache-2.0), from row 100 of each file. The first 100 rows are kept for evaluation, so a later row
  that repeats one of their requests or functions is left out.
- Requests for no tool: Self-Instruct's seed tasks (Wang et al., Apache-2.0) and CLINC150's out-of-scope training set
  (Larson et al., CC BY 3.0).
"""

import json
import random
import re
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from assistant.embeddings.encoder import Encoder
from assistant.evaluation.tool_calling import read_examples
from assistant.language.en.tool_cues import is_lookup
from assistant.settings.chat_schema import ToolServer
from assistant.tools.mcp_client import McpConnection
from assistant.tools.planner import JOB_THRESHOLD
from assistant.tools.relevance import WEIGHTS_PATH, RelevanceModel, load_examples
from assistant.tools.specs import Tool, split_identifier
from benchmarks.common import DATA_DIRECTORY
from benchmarks.reference_servers import build_server_settings
from tests.support import models

HELD_OUT_ROWS = 100
L2_PENALTY = 0.02
FOLD_COUNT = 5
NEGATIVE_WEIGHT = (
    0.25  # For a wrong tool beside the right one, so that many distractors do not lower every probability.
)


def list_reference_tools():
    with tempfile.TemporaryDirectory() as workspace:
        subprocess.run(["git", "init", "-q", workspace], check=True)
        connections = [McpConnection(ToolServer(**server), print) for server in build_server_settings(workspace)]
        tools = []
        for connection in connections:
            connection.startup_finished.wait()
            tools += connection.tools
            connection.close()
    return tools


def build_tool(signature, description):
    name, *parameters = re.findall(r"#?\w+", signature)
    properties = {item.lstrip("#"): {"type": "number" if "#" in item else "string"} for item in parameters}
    schema = {"properties": properties, "required": [*properties]}
    return Tool(name, description, schema, "example", is_read_only=is_lookup(split_identifier(name)))


def iter_examples():
    """Yield the source, the request, the offered tools and the names of the right ones."""
    files = read_examples(DATA_DIRECTORY / "text" / "bfcl")
    held_out = [row for rows in files.values() for row in rows[:HELD_OUT_ROWS]]
    held_out_texts = {row.request for row in held_out} | {tool.description for row in held_out for tool in row.tools}
    for stem, rows in files.items():
        for row in rows[HELD_OUT_ROWS:]:
            tools = [tool for tool in row.tools if tool.description not in held_out_texts]
            names = {name for name, _ in row.expected_calls}
            if tools and names <= {tool.name for tool in tools} and row.request not in held_out_texts:
                yield stem, row.request, tools, names
    data = tomllib.loads(Path(__file__).with_name("tool_data").joinpath("relevance.toml").read_text("utf-8"))
    tools = [*list_reference_tools(), *(build_tool(*item) for item in data["tools"].items())]
    for name, requests in data["requests"].items():
        for request in requests:
            yield ("near misses", request, tools, set()) if name == "none" else ("other tools", request, tools, {name})
    examples = load_examples()
    for request in dict.fromkeys(request for requests in examples.values() for request in requests):
        yield "reference tools", request, tools, {name for name in examples if request in examples[name]}
    clinc = json.loads((DATA_DIRECTORY / "text" / "clinc150" / "data_full.json").read_text("utf-8"))
    seed_lines = (DATA_DIRECTORY / "text" / "self_instruct" / "seed_tasks.jsonl").read_text("utf-8").splitlines()
    for request in [
        *(text for text, _ in clinc["oos_train"]),
        *(json.loads(line)["instruction"] for line in seed_lines),
    ]:
        yield "chat", request, tools, set()


def fit_weights(groups):
    """Fit a logistic regression on `groups`: one feature matrix and one label vector per request."""
    features = np.vstack([matrix for matrix, _ in groups])
    labels = np.concatenate([group_labels for _, group_labels in groups])
    sample_weights = np.concatenate(
        [np.where(y, 1 / max(1, y.sum()), NEGATIVE_WEIGHT if len(y) > 1 else 2.0) for _, y in groups]
    )

    def compute_loss(weights):
        logits = features @ weights
        loss = sample_weights @ (np.logaddexp(0, logits) - labels * logits) + L2_PENALTY * weights @ weights
        return loss, features.T @ (sample_weights * (expit(logits) - labels)) + 2 * L2_PENALTY * weights

    return minimize(compute_loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x


def print_cross_validation(sources, groups):
    folds = [random.Random(index).randrange(FOLD_COUNT) for index in range(len(groups))]
    correct_counts = Counter()
    for fold in range(FOLD_COUNT):
        weights = fit_weights([group for group, group_fold in zip(groups, folds, strict=True) if group_fold != fold])
        for source, (matrix, labels), group_fold in zip(sources, groups, folds, strict=True):
            probabilities = expit(matrix @ weights)
            is_accepted = probabilities.max() >= JOB_THRESHOLD
            is_correct = is_accepted and labels[probabilities.argmax()] if labels.any() else not is_accepted
            correct_counts[source] += bool(is_correct) and group_fold == fold
    for source, row_count in Counter(sources).items():
        print(f"{source}: {correct_counts[source]} of {row_count} get the right tool first, or rightly none")


def main():
    model = RelevanceModel(Encoder(models.fetch_encoder()), weights={})
    sources, groups = [], []
    for source, request, tools, names in iter_examples():
        rows = model.extract_features(request, tools, is_training=True)
        sources.append(source)
        groups.append((np.array([[*row.values()] for row in rows], float), np.array([t.name in names for t in tools])))
    print_cross_validation(sources, groups)
    weights = dict(zip(rows[0], fit_weights(groups).round(3).tolist(), strict=True))
    WEIGHTS_PATH.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
