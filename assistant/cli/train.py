"""`harken train`: tune the local language model on the feedback, and choose among the resulting adapters."""

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assistant.cli.model_options import LlmOption
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.errors import HarkenError

if TYPE_CHECKING:
    from assistant.training.adapters import Adapter
    from assistant.training.run import TrainingOptions

_METRIC_TITLES = {
    "dpo_accuracy": "Pairs that DPO's implicit reward orders as you did",
    "dpo_margin": "Its margin, which starts at 0",
    "reward_accuracy": "Pairs that the reward model orders as you did",
    "reward_before": "Mean reward of the SFT model",
    "reward_after": "Mean reward after RLOO",
    "kl_divergence": "KL divergence from the SFT model, per token",
}


def train_model(
    method: Annotated[
        Literal["sft", "dpo", "ppo"],
        typer.Option(help="sft imitates your replies. dpo and ppo then learn your preferences; ppo runs TRL's RLOO."),
    ] = "sft",
    llm: LlmOption = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Steps in each stage. By default, by the examples.")] = None,
    self_instruct: Annotated[bool, typer.Option(help="Add model-written examples if yours are few.")] = True,
    accelerate_config: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Train through `accelerate launch`, with this file."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Reject an adapter that loses even one probe.")] = False,
    only_estimate: Annotated[bool, typer.Option("--estimate", help="Show the time and memory, and stop.")] = False,
    should_list: Annotated[bool, typer.Option("--list", help="Show the adapters.")] = False,
    use: Annotated[str | None, typer.Option(metavar="NAME", help="Put this adapter in use.")] = None,
    revert: Annotated[bool, typer.Option("--revert", help="Go back to what was in use before.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the adapter, or the list, as JSON.")] = False,
) -> None:
    """Tune the local language model on your feedback. The result is used only if it proves better."""
    from assistant.training.adapters import AdapterService

    if sum([only_estimate, should_list, use is not None, revert]) > 1:
        raise HarkenError("Give only one of --estimate, --list, --use and --revert.")
    service = AdapterService()
    if should_list:
        _print_adapter_list(service.list_adapters(), as_json)
    elif use is not None:
        typer.echo(service.use_adapter(use))
    elif revert:
        typer.echo(service.revert_adapter())
    else:
        from assistant.training.run import TrainingOptions

        if adapter := _run_training(
            TrainingOptions(method, steps, self_instruct, accelerate_config, strict), llm, only_estimate
        ):
            typer.echo(json.dumps(_convert_to_json(adapter)) if as_json else _format_outcome(adapter))


def _run_training(options: TrainingOptions, llm: str | None, only_estimate: bool) -> Adapter | None:
    from assistant.feedback.records import FeedbackStore
    from assistant.paths import get_models_directory
    from assistant.settings import toml_file
    from assistant.settings.overrides import Options
    from assistant.storage.collections import Store
    from assistant.training.run import open_training_run
    from assistant_models import ModelKind, ModelStore

    settings = Options(llm=llm).apply_overrides(toml_file.load()[0])
    models = ModelStore(get_models_directory()).with_language(settings.models.language)

    def fetch_model(kind: ModelKind, choice: str) -> Path:
        with show_download_progress() as callbacks:
            return models.fetch_model(kind, choice, *callbacks)

    with (
        contextlib.closing(Store.open_default(lambda problem: typer.echo(problem, err=True))) as store,
        open_training_run(options, settings, FeedbackStore(store), fetch_model) as run,
    ):
        estimate = run.estimate_cost()
        typer.echo(f"{run.describe_plan()}\n{estimate.format_sentence()}", err=not only_estimate)
        run.check_resources(estimate)
        if only_estimate:
            return None
        with show_stage_progress() as on_progress:
            return run.train_adapter(on_progress)


def _format_outcome(adapter: Adapter) -> str:
    if not (report := adapter.report):
        return f"{adapter.name} was retired, because feedback that it was trained on has been erased."
    lines = [f"{adapter.name}: {report.format_origin()}", ""]
    for comparison in report.replies:
        lines += [comparison.prompt, f"  Before: {comparison.before}", f"  After:  {comparison.after}"]
    lines += ["", *(f"{_METRIC_TITLES[name]} (held out): {value:.2f}" for name, value in report.metrics.items())]
    lines += [
        f"{'pass' if check.is_passed else 'FAIL'}  {check.name}: {check.format_result()}" for check in report.checks
    ]
    if report.is_accepted:
        return "\n".join([*lines, "", f"{adapter.name} is now in use. `harken train --revert` undoes that."])
    return "\n".join([*lines, "", f"{adapter.name} was rejected, and nothing has changed. {report.format_rejection()}"])


def _print_adapter_list(adapters: list[Adapter], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(list(map(_convert_to_json, adapters))))
        return
    for adapter in adapters:
        origin = adapter.report.format_origin() if adapter.report else "Feedback that it was trained on was erased."
        typer.echo(f"{adapter.name:8}  {adapter.status:8}  {origin}")
    if not adapters:
        typer.echo("There are no adapters. `harken train` makes one from your feedback.")


def _convert_to_json(adapter: Adapter) -> dict[str, object]:
    from pydantic_core import to_jsonable_python

    return {"name": adapter.name, "status": adapter.status, **(to_jsonable_python(adapter.report) or {})}
