"""The `--force` option of the commands that write a file."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.errors import HarkenError

ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


def check_overwrite(path: Path, force: bool) -> None:
    """Raise HarkenError if writing `path` would destroy data and `force` is False."""
    if not force and path.is_file() and path.stat().st_size:
        raise HarkenError(f"{path} already exists. Add --force to replace it.")
