"""`harken feedback`: list, export and delete ratings and rewrites of chat replies."""

import json
from pathlib import Path
from typing import Annotated

import typer

from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackStore
from assistant.storage.collections import Store

app = typer.Typer(help="See, export and erase your feedback on replies.", no_args_is_help=True)

_NO_FEEDBACK_MESSAGE = (
    'There is no feedback. After a reply, say "good answer", "try again" or "you should have said ...".'
)


@app.command("list")
def list_feedback(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON array.")] = False) -> None:
    """Show each reply that you have judged, oldest first."""
    records = _open_feedback().get_records()
    if as_json:
        rows = [
            {"id": record_id, "at": record.at.isoformat(), "verdict": record.verdict, "context": record.context}
            | {"heard": record.heard, "reply": record.reply}
            for record_id, record in records.items()
        ]
        typer.echo(json.dumps(rows))
        return
    for record_id, record in records.items():
        typer.echo(
            f"{record_id}  {record.at:%Y-%m-%d %H:%M}  {record.verdict}\n"
            f"  You: {record.heard}\n  Harken: {record.reply}"
        )
    if not records:
        typer.echo(_NO_FEEDBACK_MESSAGE)


@app.command("export")
def export_feedback(
    output_directory: Annotated[Path, typer.Argument(metavar="folder", help="It is made if need be.")] = Path(
        "harken-feedback"
    ),
) -> None:
    """Write JSON Lines for TRL: demonstrations for SFT, preferences for DPO or a reward model, ratings for KTO."""
    row_counts = _open_feedback().export_datasets(output_directory.expanduser())
    for name, row_count in row_counts.items():
        typer.echo(f"{output_directory / name}: {row_count:,} row{'s' * (row_count != 1)}")
    if not row_counts:
        typer.echo(_NO_FEEDBACK_MESSAGE)


@app.command("remove")
def remove_feedback(ids: Annotated[list[int], typer.Argument(help="As `harken feedback list` shows them.")]) -> None:
    """Erase some of it."""
    feedback = _open_feedback()
    if unknown_ids := [record_id for record_id in ids if record_id not in feedback.get_records()]:
        raise HarkenError(f"There is no feedback with the id {unknown_ids[0]}.")
    feedback.remove(*ids)
    typer.echo("Erased.")


@app.command("clear")
def clear_feedback() -> None:
    """Erase all of it, and with it all that was learnt from it, trained adapters included."""
    _open_feedback().clear()
    typer.echo("Erased.")


def _open_feedback() -> FeedbackStore:
    return FeedbackStore(Store.open_default(lambda problem: typer.echo(problem, err=True)))
