"""The user-facing exception type, and privacy-preserving logging of unexpected exceptions."""

import logging
import sys
import threading
import traceback

_logger = logging.getLogger(__name__)


class HarkenError(Exception):
    """A user-facing error whose message is one plain sentence that names the cause."""


class NotFoundError(HarkenError):
    """The requested object does not exist. This is an answer to the request, not an operational failure."""


def log_failure(operation: str, error: BaseException | None) -> None:
    """Log the type and traceback of `error`. Omit its message, which may contain user text or a secret."""
    lines = [f"{operation} failed"]
    while error and len(lines) < 10:  # The exception chain can be cyclic.
        lines.append(f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}")
        error = error.__cause__ or error.__context__
    _logger.error("%s", " from ".join(lines).rstrip())


def format_user_error(error: BaseException) -> str:
    """Return the user-facing message for `error`, and log it unless it is a `HarkenError`."""
    if isinstance(error, HarkenError):
        return str(error)
    log_failure("Harken", error)
    return f"Something went wrong inside Harken ({type(error).__name__})."


def install_exception_hooks() -> None:
    """Route uncaught exceptions to `log_failure`: by default their messages reach stderr and the system journal."""
    sys.excepthook = lambda _exception_type, error, _traceback: log_failure("Harken", error)
    sys.unraisablehook = lambda hook_args: log_failure("A finalizer", hook_args.exc_value)
    threading.excepthook = _log_thread_exception


def _log_thread_exception(hook_args: threading.ExceptHookArgs) -> None:
    if hook_args.exc_type is not SystemExit:
        log_failure("A thread", hook_args.exc_value)
