"""Writes the mean and the standard deviation of each metric of the combined chat score, on model-written replies.

python -m benchmarks.make_chat_metric_scales
"""

import json
import tomllib
from pathlib import Path
from statistics import fmean, pstdev

from assistant.cli.evaluate.chat import DEFAULT_JUDGE_MODEL, open_scorer
from assistant.evaluation.response_quality.rating_datasets import Exchange
from assistant.evaluation.response_quality.scoring import METRICS, SCALES_PATH
from assistant.settings import toml_file


def write_scales() -> None:
    conversations = tomllib.loads(Path(__file__).with_name("chat_reference_replies.toml").read_text("utf-8"))
    exchanges = [
        Exchange(tuple(conversation["context"]), reply, conversation["fact"])
        for conversation in conversations["conversation"]
        for reply in conversation["replies"]
    ]
    with open_scorer(DEFAULT_JUDGE_MODEL, toml_file.load()[0], uses_all_metrics=False) as (_, scorer):
        scores = scorer.score_replies(exchanges, "", lambda *_: None)
    columns = {name: [row.values[name] for row in scores] for name, metric in METRICS.items() if metric.weight}
    scales = {name: [round(fmean(column), 2), round(pstdev(column), 2)] for name, column in columns.items()}
    SCALES_PATH.write_text(json.dumps(scales) + "\n")


if __name__ == "__main__":
    write_scales()
