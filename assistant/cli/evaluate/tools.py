"""`harken eval tools`."""

import contextlib
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from assistant import paths
from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.model_options import LlmOption
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.errors import HarkenError
from assistant.evaluation.report import Column, Report, Table
from assistant.settings import toml_file
from assistant_models import AUTO, ModelStore


def run_tool_evaluation(
    directory: Annotated[Path, typer.Argument(help="Files in BFCL's layout, with their answers in possible_answer.")],
    llm: LlmOption = None,
    plain: Annotated[bool, typer.Option("--plain", help="Also score the same model with a plain prompt.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Score only this many rows of each file.")] = None,
    offset: Annotated[
        int, typer.Option(help="Start at this row of each file. A negative one counts from the end.")
    ] = 0,
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Score the calls that Harken writes with the local language model. No tool is run."""
    from assistant.embeddings.encoder import Encoder
    from assistant.evaluation import tool_calling
    from assistant.llm.manager import LanguageModelManager
    from assistant.skills.scheduler import get_local_time
    from assistant.tools.relevance import RelevanceModel

    output = ReportOutput("Tool calling", as_json, html_path, baseline_path)
    all_examples = tool_calling.read_examples(directory)
    examples = {stem: selected for stem, rows in all_examples.items() if (selected := rows[offset:][:limit])}
    if not examples:
        raise HarkenError(f"No file in {directory} has a row at offset {offset}.")
    settings = toml_file.load()[0]
    if (choice := llm or settings.models.llm) == "none":
        raise HarkenError("This needs a language model. Name one with --llm.")
    with show_download_progress() as callbacks:
        store = ModelStore(paths.get_models_directory())
        relevance = RelevanceModel(Encoder(store.fetch_model("encoder", AUTO, *callbacks)))
        model_path = store.fetch_model("llm", choice, *callbacks)
    models = LanguageModelManager(settings, emit=lambda event: None, on_ready=lambda: None)
    with contextlib.closing(models), show_stage_progress() as on_progress:
        models.load_model(model_path)
        if not models.local.wait_until_ready():
            raise HarkenError(f"The language model {model_path} could not be loaded.")
        predict = partial(tool_calling.predict_calls, models.local, relevance, get_local_time())
        predict_plain = partial(tool_calling.predict_plain_calls, models.local) if plain else None
        results = tool_calling.evaluate_tool_calling(model_path.stem, examples, predict, predict_plain, on_progress)
    accuracies = {"Harken": results.accuracy} | ({"Plain prompt": results.plain_accuracy} if plain else {})
    table = Table(
        f"{results.model}: rows with the right calls, in %",
        "File",
        [Column.for_count("Rows"), *map(Column, accuracies)],
        {
            stem: [row_count, *(100 * accuracy[stem] for accuracy in accuracies.values())]
            for stem, row_count in results.rows.items()
        },
    )
    output.write_results(results, Report(output.title, results.model, [table], results.cases))
