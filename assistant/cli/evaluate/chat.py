"""`harken eval chat` and `harken eval reward`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assistant import paths
from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.model_options import LlmOption
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.errors import HarkenError
from assistant.evaluation.report import Column, Report, Table
from assistant.evaluation.response_quality.rating_datasets import RatedDataSet, read_rated_data_set
from assistant.settings import toml_file
from assistant.settings.schema import Settings
from assistant_models import AUTO, ModelKind, ModelStore

if TYPE_CHECKING:
    from assistant.evaluation.response_quality.scoring import ReplyScorer

DEFAULT_JUDGE_MODEL = "SmolLM2-360M-Instruct"  # Fixed, so that scores are comparable across machines.
_DIRECTORIES_HELP = "Directories of replies that people rated: FED, USR's Topical-Chat, or GRADE."


def run_chat_evaluation(
    directories: Annotated[list[Path] | None, typer.Argument(help=_DIRECTORIES_HELP)] = None,
    llm: LlmOption = None,
    judge: Annotated[
        str | None,
        typer.Option(
            help=f"The language model that scores: {DEFAULT_JUDGE_MODEL}, or with directories --llm. Or none."
        ),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=2, help="Score only this many replies of each set.")] = None,
    split: Annotated[
        Literal["all", "dev", "test"], typer.Option(help="The rated replies to score. The metrics were chosen on dev.")
    ] = "all",
    uses_all_metrics: Annotated[
        bool, typer.Option("--all-metrics", help="Also compute the metrics that are not in the combined score.")
    ] = False,
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Score a language model's replies without references. With directories, compare such scores with people's."""
    from assistant.evaluation.response_quality import model_replies, rating_agreement

    settings = toml_file.load()[0]
    output = ReportOutput(
        "Chat scores and people's ratings" if directories else "Chat replies", as_json, html_path, baseline_path
    )
    if directories:
        if llm and judge:
            raise HarkenError("The replies in a directory are written already, so give either --llm or --judge.")
        samples = {data_set.name: data_set.sample_replies(split, limit) for data_set in _read_data_sets(directories)}
        with (
            open_scorer(judge or llm or DEFAULT_JUDGE_MODEL, settings, uses_all_metrics) as (judge_name, scorer),
            show_stage_progress() as on_progress,
        ):
            scored_replies = {
                name: list(zip(replies, scorer.score_replies(replies, f"Scoring {name}", on_progress), strict=True))
                for name, replies in samples.items()
            }
        agreement = rating_agreement.correlate_with_ratings(judge_name, scored_replies)
        output.write_results(
            agreement, rating_agreement.build_agreement_report(output.title, agreement, scored_replies)
        )
        return
    if split != "all":
        raise HarkenError("--split needs a directory of rated replies.")
    if (model_choice := llm or settings.models.llm) == "none":
        raise HarkenError("This needs a language model. Name one with --llm.")
    model_path = _fetch_model("llm", model_choice)
    with show_stage_progress() as on_progress:
        replies_by_prompt = model_replies.generate_replies(model_path, settings, limit, on_progress)
    with (
        open_scorer(judge or DEFAULT_JUDGE_MODEL, settings, uses_all_metrics) as (judge_name, scorer),
        show_stage_progress() as on_progress,
    ):
        results = model_replies.score_model_replies(model_path.stem, judge_name, replies_by_prompt, scorer, on_progress)
    output.write_results(results, model_replies.build_model_report(output.title, results))


def run_reward_evaluation(
    directories: Annotated[list[Path], typer.Argument(help=_DIRECTORIES_HELP)],
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Train the reward model on people's ratings, and score it on held-out pairs. Your own is not changed."""
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation.response_quality.reward_accuracy import evaluate_reward_model

    output = ReportOutput("Reward model", as_json, html_path, baseline_path)
    data_sets = _read_data_sets(directories)
    encoder = Encoder(_fetch_model("encoder", AUTO))
    with show_stage_progress() as on_progress:
        results = evaluate_reward_model(data_sets, encoder, on_progress)
    table = Table(
        "Held-out pairs put in people's order, in %",
        "Data set",
        [Column.for_count("Pairs"), Column("Reward model"), Column("Longer is better"), Column("Chance")],
        {name: [row.pairs, row.reward_model, row.longer, row.chance] for name, row in results.data_sets.items()},
        "Each pair is scored by a model that saw nothing of its conversations.",
    )
    output.write_results(results, Report(output.title, "Harken's reward model", [table], results.cases))


@contextlib.contextmanager
def open_scorer(judge_choice: str, settings: Settings, uses_all_metrics: bool) -> Iterator[tuple[str, ReplyScorer]]:
    """Fetch and load the models of the metrics, and yield the judge's name with the scorer."""
    from assistant.embeddings.cross_encoders import EntailmentModel
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation.response_quality.bert import PretrainedBert
    from assistant.evaluation.response_quality.encoder_metrics import EncoderMetrics
    from assistant.evaluation.response_quality.judge import open_judge
    from assistant.evaluation.response_quality.scoring import ReplyScorer

    judge_path = None if judge_choice == "none" else _fetch_model("llm", judge_choice)
    encoders = EncoderMetrics(
        Encoder(_fetch_model("encoder", AUTO)),
        PretrainedBert(_fetch_model("evaluation", PretrainedBert.catalog_name)),
        EntailmentModel(_fetch_model("cross-encoder", EntailmentModel.catalog_name)),
    )
    with open_judge(judge_path, settings) if judge_path else contextlib.nullcontext() as judge:
        yield judge_path.stem if judge_path else "none", ReplyScorer(encoders, judge, uses_all_metrics)


def _read_data_sets(directories: list[Path]) -> list[RatedDataSet]:
    data_sets = [read_rated_data_set(directory) for directory in directories]
    if len({data_set.name for data_set in data_sets}) < len(data_sets):
        raise HarkenError("The results are keyed by directory name, so the directories need different names.")
    return data_sets


def _fetch_model(kind: ModelKind, choice: str) -> Path:
    with show_download_progress() as (on_download, on_notice):
        return ModelStore(paths.get_models_directory()).fetch_model(kind, choice, on_download, on_notice)
