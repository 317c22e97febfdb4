"""The system clipboard, with all of its formats."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from assistant.errors import HarkenError

MAX_CLIPBOARD_BYTES = 64_000_000
NO_RESPONSE_MESSAGE = "The app that holds the clipboard isn't answering."
_POLL_INTERVAL_SECONDS = 0.01

type ClipboardContents = Mapping[str, bytes]  # The data of each format, by the platform's name for the format.


class SystemClipboard(Protocol):
    def read_contents(self) -> ClipboardContents:
        """Return every format. Raise HarkenError if together they exceed `MAX_CLIPBOARD_BYTES`."""

    def write_contents(self, contents: ClipboardContents) -> Callable[[], bool]:
        """Replace the contents. Return a predicate: whether an application has read them, or True if unknown."""

    def watch_changes(self) -> AbstractContextManager[Callable[[], bool]]:
        """Yield a predicate: whether the contents have been set since the context was entered."""

    def encode_text(self, text: str) -> ClipboardContents: ...

    def decode_text(self, contents: ClipboardContents) -> str:
        """Return the plain text of `contents`, with "\\n" line endings, or "" if there is none."""

    def mark_private(self, contents: ClipboardContents) -> ClipboardContents:
        """Add the format that tells clipboard managers not to record `contents`."""

    def close(self) -> None:
        """Make the contents that this process wrote outlive it."""


def collect_formats(names: Collection[str], read_format: Callable[[str], bytes | None]) -> ClipboardContents:
    """Read the formats in `names`. `read_format` returns None for one that is unavailable."""
    contents, byte_count = {}, 0
    for name in names:
        # Toolkits offer an image in a dozen raster formats, and encode each one on request.
        is_redundant = "image/png" in names and name.startswith("image/") and name not in ("image/png", "image/svg+xml")
        if not is_redundant and (data := read_format(name)) is not None:
            contents[name] = data
            check_size(byte_count := byte_count + len(data))
    return contents


def check_size(byte_count: int) -> None:
    if byte_count > MAX_CLIPBOARD_BYTES:
        raise HarkenError(f"The clipboard holds over {MAX_CLIPBOARD_BYTES // 10**6} MB, too much for me to put back.")


def poll_until(predicate: Callable[[], bool], timeout_seconds: float) -> bool:
    """Return whether `predicate` became true within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_INTERVAL_SECONDS)
    return True
