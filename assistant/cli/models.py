"""`harken models`: list, download and remove models."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, get_args

import typer

from assistant import paths
from assistant.cli.model_options import LlmOption, SttOption, VoiceOption
from assistant.cli.progress import show_download_progress
from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread
from assistant.settings import toml_file
from assistant.settings.languages import ENGLISH
from assistant.settings.overrides import Options
from assistant.settings.schema import ModelSettings
from assistant_models import (
    AUTO,
    MODEL_KINDS,
    MULTILINGUAL_ENCODER,
    CatalogEntry,
    ModelError,
    ModelKind,
    ModelStore,
    format_size,
)

app = typer.Typer(help="See, download and remove models.", no_args_is_help=True)


@dataclass(frozen=True)
class _ModelRow:
    name: str
    kind: ModelKind
    path: str | None
    active: bool
    recommended: bool = False
    size: int | None = None
    licence: str | None = None


@app.command("list")
def list_models(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON array.")] = False,
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
) -> None:
    """Show the catalogue, with what is installed and what is in use."""
    settings = _load_model_settings(Options(stt, llm, voice))
    store, choices = ModelStore(paths.get_models_directory(), language=settings.language), _get_model_choices(settings)
    rows = [row for kind in get_args(ModelKind) for row in _build_rows(store, kind, choices.get(kind))]
    if as_json:
        typer.echo(json.dumps([asdict(row) for row in rows]))
        return
    name_width = max(len(row.name) for row in rows)
    for row in rows:
        state = ("in use" if row.path else "to be downloaded") if row.active else "installed" if row.path else ""
        notes = ", ".join(filter(None, [state, "suits this computer" if row.recommended else ""]))
        size = format_size(row.size) if row.size else ""
        typer.echo(f"{row.kind:13} {row.name:{name_width}} {size:>7}  {row.licence or '':10}  {notes}".rstrip())


@app.command("get")
def download_models(
    names: Annotated[list[str] | None, typer.Argument(help="By default, those that the settings call for.")] = None,
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
) -> None:
    """Download models, or check and repair them, and print where each is."""
    training_thread = None
    settings = _load_model_settings(Options(stt, llm, voice))
    for store, kind, choice in _list_downloads(settings, names or ()):
        if isinstance(model := store.resolve_choice(kind, choice), CatalogEntry):
            store.invalidate_if_corrupt(model)
        with show_download_progress() as (on_progress, on_notice):
            path = store.fetch_model(kind, choice, on_progress, on_notice)
        typer.echo(path)
        if kind == "encoder" and not training_thread:
            training_thread = start_daemon_thread(_train_nlu)
    if training_thread and training_thread.is_alive():
        typer.echo("Preparing the command classifier.", err=True)
        training_thread.join()


@app.command("remove")
def remove_models(names: list[str]) -> None:
    """Delete downloaded models. Your own files are never touched."""
    store = ModelStore(paths.get_models_directory())
    for entry in [store.get_entry(name) for name in names]:
        typer.echo(f"Removed {entry.name}." if store.remove(entry.name) else f"{entry.name} is not installed.")


def _train_nlu() -> None:
    from assistant.app.nlu_training import train_nlu

    try:
        train_nlu()
    except HarkenError as error:
        typer.echo(f"The command classifier could not be trained. {error}", err=True)


def _load_model_settings(options: Options) -> ModelSettings:
    return options.apply_overrides(toml_file.load()[0]).models


def _list_downloads(settings: ModelSettings, names: Sequence[str]) -> list[tuple[ModelStore, ModelKind, str]]:
    """Return the models in `names`, or else those that `settings` needs, each with the store that resolves it."""
    store = ModelStore(paths.get_models_directory(), language=settings.language)
    if names:
        return [(store, entry.kind, entry.name) for entry in map(store.get_entry, names)]
    english_voice, foreign_voice = store.assign_voice(settings.voice, settings.language)
    downloads: list[tuple[ModelStore, ModelKind, str]] = [
        (store.with_language(ENGLISH), kind, english_voice) if kind == "voice" else (store, kind, choice)
        for kind, choice in _get_model_choices(settings).items()
    ]
    if toml_file.load()[0].chat.folders:
        downloads += [(store, entry.kind, entry.name) for entry in store.list_entries("cross-encoder")]
    return downloads if settings.language == ENGLISH else [*downloads, (store, "voice", foreign_voice)]


def _get_model_choices(settings: ModelSettings) -> dict[ModelKind, str]:
    choices = {kind: getattr(settings, kind, AUTO) for kind in MODEL_KINDS}
    if settings.language != ENGLISH:
        choices["multilingual"] = MULTILINGUAL_ENCODER
    return {kind: choice for kind, choice in choices.items() if (kind, choice) != ("llm", "none")}


def _build_rows(store: ModelStore, kind: ModelKind, choice: str | None) -> Iterator[_ModelRow]:
    try:
        active_model = store.resolve_choice(kind, choice) if choice else None
    except ModelError as error:  # Still print the list, which shows the valid names.
        typer.echo(error, err=True)
        active_model = None
    recommended_entry = None
    if kind in MODEL_KINDS:
        with contextlib.suppress(ModelError):  # Not every language has a voice.
            recommended_entry = store.get_recommended_entry(kind)
    for entry in store.list_entries(kind):
        path = store.get_installed_path(entry)
        yield _ModelRow(
            entry.name,
            kind,
            str(path) if path else None,
            entry == active_model,
            entry == recommended_entry,
            entry.size,
            entry.licence,
        )
    if choice and active_model and active_model not in store.list_entries(kind):
        path = store.find_model(kind, choice)
        yield _ModelRow(choice, kind, str(path) if path else None, active=True)
