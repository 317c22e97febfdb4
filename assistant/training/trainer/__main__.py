"""Runs each unfinished stage of the job in the directory that the first argument names."""

import os
import sys
from pathlib import Path

from assistant.runtime.threads import start_daemon_thread
from assistant.training.job import EXIT_ON_EOF_VARIABLE


def _exit_on_eof() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    if os.environ.get(EXIT_ON_EOF_VARIABLE):
        start_daemon_thread(_exit_on_eof)
    from assistant.training.trainer.stages import run_stages  # Takes seconds, during which Harken may be killed.

    run_stages(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
