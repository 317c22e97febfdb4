"""`harken doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from assistant.cli.model_options import LlmOption, SttOption, VoiceOption
from assistant.settings import toml_file
from assistant.settings.overrides import Options

_STATUS_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def run_doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON array.")] = False,
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
) -> None:
    """Check the settings, microphone, speaker, hotkey, GPU and models; name each fault and its fix."""
    from assistant.diagnostics import run_checks

    settings, _ = toml_file.load()
    checks = []
    for check in run_checks(Options(stt, llm, voice).apply_overrides(settings)):
        checks.append(check)
        if not as_json:
            typer.echo(
                f"{typer.style(check.status.ljust(8), _STATUS_COLOURS[check.status])}{check.name}: {check.detail}"
            )
            if check.fix:
                typer.echo(f"{'':8}Fix: {check.fix}")
    if as_json:
        typer.echo(json.dumps([asdict(check) for check in checks]))
    if any(check.status == "fault" for check in checks):
        raise typer.Exit(1)
