"""What the X11 and Wayland clipboards share: formats are MIME types, and the writer serves the data on request."""

import subprocess
import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress

from assistant.desktop.linux.wayland import PASSWORD_HINT_MIME_TYPE
from assistant.desktop.system_clipboard import ClipboardContents, SystemClipboard
from assistant.runtime.threads import DaemonThread, start_daemon_thread

UTF8_TEXT_FORMATS = ("UTF8_STRING", "text/plain;charset=utf-8", "text/plain")
_HANDOVER_TIMEOUT_SECONDS = 2


class MimeClipboard(SystemClipboard):
    def __init__(self) -> None:
        self._source: tuple[DaemonThread, ClipboardContents] | None = None

    @abstractmethod
    def _take_ownership(self, contents: ClipboardContents, on_read: Callable[[], None]) -> Callable[[], None]:
        """Become the clipboard's owner. Return a function that serves `contents` until another owner takes over."""

    @abstractmethod
    def _get_holder_command(self, format_name: str) -> Sequence[str]:
        """Return the argv of a program that detaches itself and serves its stdin as `format_name`."""

    def write_contents(self, contents: ClipboardContents) -> Callable[[], bool]:
        was_read = threading.Event()
        self._source = start_daemon_thread(self._take_ownership(contents, was_read.set), name="clipboard"), contents
        return was_read.is_set

    def encode_text(self, text: str) -> ClipboardContents:
        return dict.fromkeys(UTF8_TEXT_FORMATS, text.encode(errors="replace"))

    def decode_text(self, contents: ClipboardContents) -> str:
        data = next((contents[name] for name in UTF8_TEXT_FORMATS if name in contents), b"")
        return data.decode(errors="replace").replace("\r\n", "\n")

    def mark_private(self, contents: ClipboardContents) -> ClipboardContents:
        return {**contents, PASSWORD_HINT_MIME_TYPE: b"secret"}

    def close(self) -> None:
        """Pass one format, text if there is any, to a holder program. A secret is dropped: it would lose its hint."""
        if not self._source:
            return
        thread, contents = self._source
        if not thread.is_alive() or not contents or PASSWORD_HINT_MIME_TYPE in contents:
            return
        name = next(name for name in (*UTF8_TEXT_FORMATS, "image/png", *contents) if name in contents)
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                self._get_holder_command(name),
                input=contents[name],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_HANDOVER_TIMEOUT_SECONDS,
                start_new_session=True,
            )
            thread.join(_HANDOVER_TIMEOUT_SECONDS)
