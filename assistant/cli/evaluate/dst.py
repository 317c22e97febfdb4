"""`harken eval state`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from assistant import paths
from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.evaluation.report import Column, Report, Table
from assistant_models import AUTO, ModelStore


def run_state_evaluation(
    directory: Annotated[
        Path, typer.Argument(metavar="folder", help="Schema-Guided Dialogue data, in the folders train, dev and test.")
    ],
    split: Annotated[Literal["dev", "test"], typer.Option(help="The dialogues to score.")] = "test",
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Follow recorded dialogues with Harken's own tracker, and score its state. Your own assistant is not changed."""
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation.dst import evaluate_state_tracking, read_splits

    output = ReportOutput("Dialogue state tracking", as_json, html_path, baseline_path)
    train_corpus, eval_corpus = read_splits(directory, split)
    with show_download_progress() as (on_download, on_notice):
        encoder = Encoder(ModelStore(paths.get_models_directory()).fetch_model("encoder", AUTO, on_download, on_notice))
    with show_stage_progress() as on_progress:
        report = evaluate_state_tracking(
            directory.resolve().name, split, train_corpus, eval_corpus, encoder, on_progress
        )
    scores = {name + " (unseen)" * (name in report.unseen_services): each for name, each in report.services.items()}
    table = Table(
        f"{report.data_set}: joint goal accuracy in %, on {report.dialogues:,} {split} dialogues",
        "Service",
        [Column.for_count("Turns"), *map(Column, ("Harken", "Word lookup", "Empty state"))],
        {
            name: [score.turns, score.harken, score.lookup, score.empty]
            for name, score in {**scores, "All": report.joint_goal_accuracy}.items()
        },
        report.note,
    )
    output.write_results(report, Report(output.title, "Frame tracker", [table], report.cases))
