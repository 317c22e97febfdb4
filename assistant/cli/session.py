"""Open an assistant whose events are printed, for the duration of one CLI command."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from assistant.cli.event_printer import EventPrinter
from assistant.errors import HarkenError
from assistant.settings.overrides import Options

if TYPE_CHECKING:
    from assistant.app import Assistant


@contextmanager
def open_session(
    options: Options, as_json: bool = False, print_transcripts: bool = False
) -> Iterator[tuple[Assistant, EventPrinter]]:
    if options.now and not options.dry_run:
        raise HarkenError("--now needs --dry-run.")
    from assistant.app import Assistant

    with (
        closing(EventPrinter(as_json, print_transcripts)) as printer,
        closing(Assistant(options, printer.handle_event)) as harken,
    ):
        harken.models.validate_model_choices()
        for problem in harken.settings_problems:
            print(problem, file=sys.stderr)
        yield harken, printer
    if printer.failures:  # After closing, which waits for commands that outlasted their turn.
        sys.exit(1)
