"""The subcommands and their options."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from assistant.cli import dictation, doctor, evaluate, export, feedback, models, teach, train, transcribe
from assistant.cli.model_options import LlmOption, SttOption, VoiceOption
from assistant.cli.session import open_session
from assistant.cli.voice import app as voice_app
from assistant.errors import HarkenError
from assistant.runtime import control_socket
from assistant.settings.overrides import Options
from assistant.settings.schema import ListeningMode
from assistant.text.limits import check_text_length

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.add_typer(models.app, name="models")
app.add_typer(teach.app, name="teach")
app.add_typer(dictation.app, name="dictation")
app.add_typer(feedback.app, name="feedback")
app.add_typer(voice_app, name="voice")
app.add_typer(evaluate.app, name="eval")
app.command("doctor")(doctor.run_doctor)
app.command("export")(export.export_to_file)
app.command("train")(train.train_model)
app.command("transcribe")(transcribe.transcribe_files)

JsonOption = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each turn.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Change nothing outside this process.")]
NowOption = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"], help="Stop the clock here (with --dry-run)."),
]


@app.callback(invoke_without_command=True)
def open_window(
    context: typer.Context,
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
    dry_run: DryRunOption = False,
    hidden: Annotated[bool, typer.Option("--hidden", help="Start in the tray, where there is one.")] = False,
) -> None:
    """A voice assistant that runs wholly on your own computer. With no command, opens the window."""
    options = Options(stt, llm, voice, dry_run=dry_run, hidden=hidden)
    if context.invoked_subcommand is None:
        import assistant_gui

        raise typer.Exit(assistant_gui.main(options))
    if options != Options():
        raise HarkenError(f"Options go after the command: harken {context.invoked_subcommand} --...")


@app.command("ask")
def answer_request(
    text: Annotated[list[str] | None, typer.Argument(help="What to say.")] = None,
    audio: Annotated[Path | None, typer.Option(help="An audio or video recording to answer instead.")] = None,
    speak_to: Annotated[Path | None, typer.Option(help="Save the spoken reply as this WAV file.")] = None,
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
    as_json: JsonOption = False,
    dry_run: DryRunOption = False,
    now: NowOption = None,
) -> None:
    """Answer one thing, typed or recorded."""
    if bool(text) == bool(audio):
        raise HarkenError("Give either some text or --audio FILE.")
    check_text_length(typed_text := " ".join(text or []))
    options = Options(stt, llm, voice, None, dry_run, now)
    with open_session(options, as_json, print_transcripts=bool(audio)) as (harken, printer):
        batch = harken.batch
        outcome = (
            batch.process_transcript(batch.transcribe_recording(audio)) if audio else batch.process_text(typed_text)
        )
        printer.print_turn_notices(outcome, harken.options)
        if speak_to:
            harken.batch.synthesize_to_file(speak_to, outcome.spoken or outcome.reply)


@app.command("chat")
def run_text_chat(
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
    as_json: JsonOption = False,
    dry_run: DryRunOption = False,
    now: NowOption = None,
) -> None:
    """Hold a typed conversation, a turn a line. A blank line starts a new one."""
    with open_session(Options(stt, llm, voice, None, dry_run, now), as_json) as (harken, printer):
        for line in printer.read_lines():
            if line:
                printer.print_turn_notices(harken.batch.process_text(line), harken.options)
            else:
                harken.reset_conversation()


@app.command("listen")
def run_voice_chat(
    mode: Annotated[ListeningMode, typer.Option(help="How to be heard.")] = "open-microphone",
    stt: SttOption = None,
    llm: LlmOption = None,
    voice: VoiceOption = None,
    as_json: JsonOption = False,
    dry_run: DryRunOption = False,
    now: NowOption = None,
) -> None:
    """Talk in the terminal, until Ctrl+C."""
    if control_socket.send_command("ping"):
        raise HarkenError("Harken is already running.")
    options = Options(stt, llm, voice, mode, dry_run, now)
    with open_session(options, as_json, print_transcripts=True) as (harken, printer):
        harken.start()
        printer.listen_until_terminated(harken)


@app.command("ptt")
def send_push_to_talk(
    order: Literal["start", "stop", "toggle"],
    is_dictation: Annotated[bool, typer.Option("--dictation", help="Use the dictation key instead.")] = False,
) -> None:
    """Press or release the talk key of the running Harken, from any desktop's own shortcuts."""
    command: control_socket.ControlCommand = order
    if is_dictation and order != "stop":
        command = "dictation-start" if order == "start" else "dictation-toggle"
    if not control_socket.send_command(command):
        raise HarkenError("Harken is not running.")
