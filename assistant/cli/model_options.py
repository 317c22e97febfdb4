"""Shared options that override the models named in the settings."""

from typing import Annotated

import typer

SttOption = Annotated[str | None, typer.Option(help="Speech recognition model: a catalogue name or a path.")]
LlmOption = Annotated[str | None, typer.Option(help="Language model: a catalogue name, a path, or none.")]
VoiceOption = Annotated[str | None, typer.Option(help="Voice: a catalogue name or a path.")]
