"""The general pasteboard. A format's name is the item's index and a uniform type identifier: "0 public.html"."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from assistant.desktop.macos import scripts
from assistant.desktop.system_clipboard import ClipboardContents, SystemClipboard, collect_formats

_TEXT_FORMAT = "0 public.utf8-plain-text"
_PRIVATE_FORMAT = "0 org.nspasteboard.TransientType"

_CHANGE_COUNT_SCRIPT = "return Number($.NSPasteboard.generalPasteboard.changeCount);"
_READ_SCRIPT = """
const contents = {};
($.NSPasteboard.generalPasteboard.pasteboardItems.js ?? []).forEach((item, index) => {
    for (const type of ObjC.deepUnwrap(item.types)) {
        const data = item.dataForType(type);
        if (!data.isNil()) contents[`${index} ${type}`] = data.base64EncodedStringWithOptions(0).js;
    }
});
return contents;
"""
# The contents arrive on stdin, because they can exceed the size limit of the environment.
_WRITE_SCRIPT = """
const stdin = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
const contents = JSON.parse($.NSString.alloc.initWithDataEncoding(stdin, $.NSUTF8StringEncoding).js);
const items = {};
for (const [name, encoded] of Object.entries(contents)) {
    const [, index, type] = name.match(/^(\\d+) (.*)$/);
    items[index] = items[index] ?? $.NSPasteboardItem.alloc.init;
    items[index].setDataForType($.NSData.alloc.initWithBase64EncodedStringOptions(encoded, 0), type);
}
$.NSPasteboard.generalPasteboard.clearContents;
$.NSPasteboard.generalPasteboard.writeObjects($(Object.values(items)));
"""


class MacClipboard(SystemClipboard):
    def read_contents(self) -> ClipboardContents:
        encoded_contents = scripts.run_script(_READ_SCRIPT)
        return collect_formats(encoded_contents, lambda name: base64.b64decode(encoded_contents[name]))

    def write_contents(self, contents: ClipboardContents) -> Callable[[], bool]:
        encoded_contents = {name: base64.b64encode(data).decode() for name, data in contents.items()}
        scripts.run_script(_WRITE_SCRIPT, json.dumps(encoded_contents))
        return lambda: True

    @contextmanager
    def watch_changes(self) -> Iterator[Callable[[], bool]]:
        initial_count = scripts.run_script(_CHANGE_COUNT_SCRIPT)
        yield lambda: bool(scripts.run_script(_CHANGE_COUNT_SCRIPT) != initial_count)

    def encode_text(self, text: str) -> ClipboardContents:
        return {_TEXT_FORMAT: text.encode(errors="replace")}

    def decode_text(self, contents: ClipboardContents) -> str:
        return contents.get(_TEXT_FORMAT, b"").decode(errors="replace").replace("\r\n", "\n")

    def mark_private(self, contents: ClipboardContents) -> ClipboardContents:
        return {**contents, _PRIVATE_FORMAT: b""}

    def close(self) -> None:
        """Do nothing: the system holds the data."""
