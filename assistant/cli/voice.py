"""`harken voice`: enrol and erase the voice that may command Harken."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.progress import show_stage_progress
from assistant.cli.session import open_session
from assistant.errors import HarkenError
from assistant.runtime import control_socket
from assistant.settings.overrides import Options

if TYPE_CHECKING:
    from assistant.app import Assistant
    from assistant.audio.frames import Samples

app = typer.Typer(help="Enrol your voice, so that Harken ignores other voices.", no_args_is_help=True)


@app.command("enroll")
@app.command("enrol", hidden=True)
def enroll_voice(
    recordings: Annotated[
        list[Path] | None, typer.Argument(help="Recordings to use instead of the microphone.")
    ] = None,
) -> None:
    """Learn your voice from about fifteen seconds of speech. No sound is kept."""
    with open_session(Options()) as (harken, _):
        harken.voice_enrollment.enroll_voice(_read_recordings(recordings) if recordings else _record_passage(harken))
    control_socket.send_command("reload-voice")
    typer.echo("Your voice is enrolled. Other voices now need the talk key.")


@app.command("status")
def show_status() -> None:
    """Say whether a voice is enrolled."""
    from assistant.app.voice_enrollment import get_profile_path

    path = get_profile_path()
    typer.echo(f"A voice is enrolled, in {path}." if path.exists() else "No voice is enrolled.")


@app.command("erase")
def erase_voice() -> None:
    """Erase the enrolled voice, and answer anyone again."""
    with open_session(Options()) as (harken, _):
        was_enrolled = harken.voice_enrollment.is_enrolled
        harken.voice_enrollment.erase_voice()
    control_socket.send_command("reload-voice")
    typer.echo("Erased." if was_enrolled else "No voice is enrolled.")


def _read_recordings(recordings: list[Path]) -> Samples:
    import numpy as np

    from assistant.audio.files import read_audio_file

    return np.concatenate([read_audio_file(path) for path in recordings])


def _record_passage(harken: Assistant) -> Samples:
    from assistant.app.voice_enrollment import ENROLLMENT_PASSAGE, record_speech

    if control_socket.send_command("ping"):
        raise HarkenError("Harken is running. Enrol in its window under Settings, Listening, or give a recording.")
    with harken.record_microphone() as read_audio:
        typer.echo(f"Read this aloud, from where you usually speak:\n\n{ENROLLMENT_PASSAGE}\n")
        with show_stage_progress() as report_progress:
            return record_speech(read_audio, lambda fraction: report_progress("Listening", fraction), lambda: False)
