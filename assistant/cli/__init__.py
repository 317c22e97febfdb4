"""The command line."""

import gc
import multiprocessing
import sys


def main() -> None:
    # Every worker process re-imports this module, so the imports are deferred until this call.
    multiprocessing.freeze_support()
    # Startup allocates many objects and little garbage; at the default threshold, collection takes 10% of its time.
    gc.set_threshold(50_000)
    from assistant.cli.commands import app
    from assistant.errors import HarkenError, install_exception_hooks
    from assistant_models import ModelError

    install_exception_hooks()
    try:
        app(prog_name="harken")
    except (HarkenError, ModelError) as error:
        sys.exit(f"harken: {error}")
    finally:
        gc.freeze()  # Skips the garbage collection at interpreter exit.
