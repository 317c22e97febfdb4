"""`harken eval nlu`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from assistant import paths
from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.evaluation.report import Column, Report, Table
from assistant_models import AUTO, ModelStore

_METRIC_TITLES = {
    "intent_accuracy": "Intent accuracy",
    "out_of_scope_recall": "Out-of-scope recall",
    "slot_f1": "Slot F1",
    "slot_f1_mean_of_slots": "Slot F1, mean of the slots",
}


def run_nlu_evaluation(
    directory: Annotated[
        Path,
        typer.Argument(metavar="folder", help="CLINC150, HWU64, Banking77, SNIPS, ATIS or Restaurant8k, or alike."),
    ],
    split: Annotated[Literal["dev", "test"], typer.Option(help="The rows to score.")] = "test",
    train: Annotated[str | None, typer.Option(help="A smaller training split, such as train_10.")] = None,
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Train Harken's classifier and tagger on a data set, and score them. Your own assistant is not changed."""
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation.datasets import read_data_set
    from assistant.evaluation.nlu import evaluate_nlu

    output = ReportOutput("Intents and slots", as_json, html_path, baseline_path)
    data_set = read_data_set(directory, train)
    with show_download_progress() as (on_download, on_notice):
        encoder = Encoder(ModelStore(paths.get_models_directory()).fetch_model("encoder", AUTO, on_download, on_notice))
    with show_stage_progress() as on_progress:
        results = evaluate_nlu(data_set, encoder, split, on_progress)
    table = Table(
        f"{results.data_set}: trained on {results.trained_on:,} rows, scored on {results.scored_on:,} {split} rows",
        "Measure",
        [Column("%")],
        {_METRIC_TITLES[name]: [score] for name, score in results.scores.items()},
    )
    model = f"Harken's NLU, trained on {results.trained_on:,} rows of {results.data_set}"
    output.write_results(results, Report(output.title, model, [table], results.cases))
