"""`harken eval dialogue`."""

from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.evaluate.report_output import CompareOption, HtmlOption, JsonOption, ReportOutput
from assistant.cli.model_options import SttOption, VoiceOption
from assistant.cli.progress import show_download_progress, show_stage_progress
from assistant.errors import HarkenError
from assistant.evaluation.report import Case, Column, Report, Table
from assistant.events import DownloadProgress, Event
from assistant.settings.overrides import Options

if TYPE_CHECKING:
    from assistant.evaluation.simulation.runner import DialogueRecord, SimulationReport


def run_dialogue_evaluation(
    goals: Annotated[int, typer.Option(min=1, max=100_000, help="How many conversations to hold.")] = 500,
    seed: Annotated[int, typer.Option(help="The same seed gives the same users.")] = 0,
    skill: Annotated[str | None, typer.Option(help="Only this skill, which may be your own.")] = None,
    spoken: Annotated[bool, typer.Option("--spoken", help="Talk through Piper, noise and Whisper.")] = False,
    noise: Annotated[Path | None, typer.Option(help="A recording to talk over, instead of white noise.")] = None,
    snr: Annotated[float, typer.Option(min=-20, max=100, help="By how many dB the voice is above the noise.")] = 10,
    stt: SttOption = None,
    voice: VoiceOption = None,
    llm: Annotated[str, typer.Option(help="Language model: a catalogue name, a path, or none.")] = "none",
    faults: Annotated[bool, typer.Option("--faults", help="Print the conversations that went amiss.")] = False,
    as_json: JsonOption = False,
    html_path: HtmlOption = None,
    baseline_path: CompareOption = None,
) -> None:
    """Have simulated users talk to Harken, and count how many get what they wanted. It is all a dry run."""
    from assistant.app import Assistant
    from assistant.evaluation.simulation.runner import SIMULATION_TIME, Simulation

    output = ReportOutput("Simulated users", as_json, html_path, baseline_path)
    if (noise or stt or voice) and not spoken:
        raise HarkenError("--noise, --stt and --voice need --spoken.")
    with show_download_progress() as (on_download, on_notice):

        def handle_event(event: Event) -> None:
            if isinstance(event, DownloadProgress):
                on_download(event.model, event.downloaded_bytes, event.total_bytes)

        with (
            closing(Assistant(Options(stt, llm, voice, dry_run=True, now=SIMULATION_TIME), handle_event)) as harken,
            show_stage_progress() as on_progress,
        ):
            harken.models.validate_model_choices()
            if spoken:
                from assistant.evaluation.simulation.speech_channel import NoisySpeechSynthesizer

                synthesizer = NoisySpeechSynthesizer(
                    harken.models.store.fetch_model("voice", harken.settings.models.voice, on_download, on_notice),
                    noise,
                    snr,
                )
                simulation = Simulation(
                    harken,
                    lambda text, random: harken.batch.transcribe_recording(
                        synthesizer.synthesize_utterance(text, random)
                    ),
                )
            else:
                simulation = Simulation(harken)
            results = simulation.run(goals, seed, skill, on_progress)
    for dialogue in results.faulty if faults and not as_json else ():
        typer.echo(f"{_format_outcome(dialogue)}: {_format_goal(dialogue)}\n{indent(_format_turns(dialogue), '  ')}\n")
    channel = f"by voice, {snr:g} dB above {noise.name if noise else 'white noise'}" if spoken else "by text"
    model = f"Language model: {llm}" + f"; speech recognition: {harken.settings.models.stt}" * spoken
    cases = [
        Case(
            f"Seed {seed}, user {dialogue.index + 1}, {dialogue.goal.name}",
            {"Goal": _format_goal(dialogue)},
            {_format_outcome(dialogue): _format_turns(dialogue)},
        )
        for dialogue in results.faulty
    ]
    output.write_results(results, Report(output.title, f"{model}; {channel}", [_build_table(results, channel)], cases))


def _build_table(results: SimulationReport, channel: str) -> Table:
    overall = results.overall
    note = f"Wrong actions: {overall.wrong_actions / max(1, overall.actions):.1%}, counting those that were put right."
    if overall.wrong_actions:
        wrong_value_count = overall.wrong_actions - overall.wrong_commands
        note += f" A wrong command: {overall.wrong_commands}; a wrong value: {wrong_value_count}."
    if results.left_out:
        note += f"\nLeft out, as even a direct call failed: {', '.join(results.left_out)}."
    return Table(
        f"{overall.goals:,} simulated users, {channel}, seed {results.seed}",
        "Command",
        [
            Column.for_count("Goals"),
            Column("Success %"),
            Column("First time %"),
            Column("Turns", ".2f", is_plotted=False),
            Column.for_count("Actions"),
            Column.for_count("Wrong"),
        ],
        {
            name: [score.goals, score.success, score.first_time, score.turns, score.actions, score.wrong_actions]
            for name, score in (results.commands | {"All": overall}).items()
        },
        note,
    )


def _format_outcome(dialogue: DialogueRecord) -> str:
    return "Repaired" if dialogue.success else "Failed"


def _format_goal(dialogue: DialogueRecord) -> str:
    return f"{dialogue.goal.name} {dict(dialogue.goal.slots)}"


def _format_turns(dialogue: DialogueRecord) -> str:
    lines = []
    for turn in dialogue.turns:
        lines.append(f"User:   {turn.said}" + f"\nHeard:  {turn.heard}" * (turn.heard != turn.said))
        action_summary = f" [{'WRONG: ' * turn.wrong}{'; '.join(turn.actions)}]" * bool(turn.actions or turn.wrong)
        lines.append(f"Harken: {turn.reply}{action_summary}")
    return "\n".join(lines)
