"""`harken eval multiwoz`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from assistant import paths
from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.evaluation.report import Column, Report, Table
from assistant_models import AUTO, ModelStore

_COMPARABILITY_NOTE = (
    "Harken learns from the dev split alone, where published trackers learn from 8,400 training dialogues. "
    "It gets the user's words, and the recorded system turns with their labelled acts."
)


def run_multiwoz_evaluation(
    directory: Annotated[Path, typer.Argument(help="MultiWOZ 2.1: val.json and test.json, zipped or not, and db.")],
    split: Annotated[
        Literal["dev", "test"], typer.Option(help="The dialogues to score. dev holds out a fifth of that split.")
    ] = "test",
    limit: Annotated[int | None, typer.Option(min=1, help="Score only this many dialogues.")] = None,
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Run Harken's tracker, policy and skills on MultiWOZ. Your own assistant is not changed."""
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation.multiwoz import evaluate_multiwoz, read_splits

    output = ReportOutput("MultiWOZ", as_json, html_path, baseline_path)
    splits = read_splits(directory, split, limit)
    with show_download_progress() as callbacks:
        encoder = Encoder(ModelStore(paths.get_models_directory()).fetch_model("encoder", AUTO, *callbacks))
    with show_stage_progress() as on_progress:
        results = evaluate_multiwoz(splits, encoder, on_progress)
    table = Table(
        f"MultiWOZ, {split} split",
        "Domain",
        [
            *map(Column.for_count, ("Dialogues", "Turns")),
            *(Column(heading, ".1%") for heading in ("Joint goal accuracy", "Inform", "Success")),
        ],
        {
            name: [scores.dialogues, scores.turns, scores.joint_goal_accuracy, scores.inform, scores.success]
            for name, scores in {**results.domains, "All": results}.items()
        },
        _COMPARABILITY_NOTE,
    )
    model = f"Frame tracker trained on {results.training_dialogues:,} dialogues"
    output.write_results(results, Report(output.title, model, [table], results.cases))
