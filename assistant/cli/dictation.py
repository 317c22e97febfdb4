"""`harken dictation`: import and export the user's replacements and snippets."""

import csv
import io
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from assistant.cli.output_file import ForceOption, check_overwrite
from assistant.errors import HarkenError

app = typer.Typer(help="Import and export dictation's replacements and snippets.", no_args_is_help=True)

_SKILL_NAME = "dictation"
_TABLE_NAMES = ("replacements", "snippets")


@app.command("export")
def export_tables(
    path: Annotated[Path | None, typer.Argument(help="The JSON file to write. Without it, prints the JSON.")] = None,
    force: ForceOption = False,
) -> None:
    """Write the replacements and snippets as JSON."""
    from assistant.settings import toml_file

    values = toml_file.load()[0].skills.get(_SKILL_NAME, {})
    text = json.dumps({name: values.get(name, {}) for name in _TABLE_NAMES}, ensure_ascii=False, indent=2)
    if path is None:
        typer.echo(text)
        return
    check_overwrite(path, force)
    try:
        path.write_text(f"{text}\n", "utf-8")
    except OSError as error:
        raise HarkenError(f"{path} could not be written: {error.strerror}.") from error


@app.command("import")
def import_tables(
    path: Annotated[Path, typer.Argument(help="An exported JSON file, or a CSV file of replacements: spoken,typed.")],
) -> None:
    """Add the replacements and snippets of a file to your own. An entry with the same spoken phrase is replaced."""
    from assistant.runtime import control_socket
    from assistant.settings import toml_file

    tables = _read_tables(path)
    settings = toml_file.load()[0]
    values = dict(settings.skills.get(_SKILL_NAME, {}))
    for name, entries in tables.items():
        values[name] = _merge_entries(name, values.get(name, {}), entries)
    if len(json.dumps(values)) > toml_file.MAX_FILE_BYTES // 2:
        raise HarkenError(f"The replacements and snippets would exceed {toml_file.MAX_FILE_BYTES // 2:,} bytes.")
    toml_file.save(settings, settings.model_copy(update={"skills": {**settings.skills, _SKILL_NAME: values}}))
    typer.echo(f"Imported {', '.join(f'{name}: {len(entries)}' for name, entries in tables.items())}.")
    if control_socket.send_command("ping"):
        typer.echo("Harken is running. Restart it to use them.", err=True)


def _read_tables(path: Path) -> dict[str, dict[str, str]]:
    from pydantic import ValidationError

    from assistant.builtin_skills.dictation.settings import Settings
    from assistant.settings.encoding import decode_text
    from assistant.settings.toml_file import MAX_FILE_BYTES

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes long")
        text = decode_text(path.read_bytes())
        tables = {"replacements": _parse_csv(text)} if path.suffix.lower() == ".csv" else json.loads(text)
        if not (isinstance(tables, dict) and tables and tables.keys() <= set(_TABLE_NAMES)):
            raise ValueError('expected an object with only the keys "replacements" and "snippets"')
        return Settings.model_validate(tables).model_dump(include=set(tables))
    except OSError as error:
        raise HarkenError(f"{path} could not be read: {error.strerror}.") from error
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"][:2]))
        raise HarkenError(f"{path} was not imported: {location}: {first_error['msg']}.") from error
    except (ValueError, csv.Error) as error:
        raise HarkenError(f"{path} was not imported: {error}.") from error


def _parse_csv(text: str) -> dict[str, str]:
    """Parse rows of two columns. Spreadsheets in many locales separate them with a semicolon."""
    for delimiter in ",;\t":
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if any(row)]
        if all(len(row) == 2 for row in rows):
            return {spoken.strip(): typed.strip() for spoken, typed in rows}
    raise ValueError("expected two columns in every row")


def _merge_entries(table_name: str, existing_entries: Any, new_entries: dict[str, str]) -> dict[str, str]:
    from assistant.text.spelling import make_spelling_key

    if not isinstance(existing_entries, dict):
        raise HarkenError(f"The setting skills.{_SKILL_NAME}.{table_name} must be a table.")
    new_keys = set(map(make_spelling_key, new_entries))
    return {key: text for key, text in existing_entries.items() if make_spelling_key(key) not in new_keys} | new_entries
